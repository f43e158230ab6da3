"""Matplotlib figures in one style, in which a user's text stays text."""

import io
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

import numpy as np
lazy from matplotlib import colormaps, rc_context
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

from ..authoring.types import Array

_BLANK = (143, 177, 222)
_STYLE: Any = {
    "text.parse_math": False,
    "text.usetex": False,
    "svg.fonttype": "none",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.limits": (-4, 7),
    "legend.frameon": False,
    "lines.linewidth": 1.3,
}


@contextmanager
def chart(
    width: float = 5.6, height: float = 2.9, columns: int = 1
) -> Iterator[tuple[Figure, Axes]]:
    with rc_context(_STYLE):
        figure = Figure((width, height), layout="constrained")
        yield figure, figure.subplots(1, columns, sharey=True, squeeze=False)[0, 0]


def legend(axes: Axes, drawn: Mapping[str, Any]) -> None:
    axes.legend(drawn.values(), drawn.keys(), loc="upper left", bbox_to_anchor=(1, 1), fontsize=8)


def colours(count: int) -> list[Any]:
    return [colormaps["tab20"](2 * n % 20 + n // 10 % 2) for n in range(count)]


def encoded(figure: Figure, format: str) -> bytes:
    with rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # A browser has its own fonts.
        figure.savefig(file := io.BytesIO(), format=format)
    return file.getvalue()


def binned(times: Any, values: Array, most: int = 300) -> tuple[Array, Array]:
    """The means of at `most` so many runs of rows, which are read one run at a time."""
    edges = np.linspace(0, len(values), min(len(values), most) + 1).astype(int)
    spans = [*pairwise(edges)]
    means = [np.ma.masked_invalid(values[a:b]).mean(axis=0, dtype=float) for a, b in spans]
    middles = [(times[a] + times[b - 1]) / 2 for a, b in spans]
    return np.array(middles), np.array([np.ma.filled(mean, np.nan) for mean in means])


def as_rgb(pixels: Array, least_width: int = 320) -> Array:
    """Bytes from black to white over the picture's range, or over 0 to 1 if it is nearly that."""
    known = np.isfinite(pixels)
    low, high = (pixels[known].min(), pixels[known].max()) if known.any() else (0, 1)
    low, high = (0, 1) if low in (0, high) and 0.5 < high <= 1 else (low, high)
    shades = np.where(known, pixels - low, 0) / ((high - low) or 1) * 255
    shades, known = (np.atleast_3d(array) for array in (shades, known))
    zoom = max(min(-(-least_width // pixels.shape[1]), 2 * least_width // len(pixels)), 1)
    return np.where(known, shades, _BLANK).astype(np.uint8).repeat(zoom, 0).repeat(zoom, 1)
