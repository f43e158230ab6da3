"""A column of pictures and plots in the probe's page."""

import math
from collections.abc import Iterable
from contextlib import AbstractContextManager
from itertools import cycle
from typing import Any

import numpy as np

from ..authoring.types import Array
from ..authoring.views import Picture, Plot, View
from .charts import as_rgb

WIDTH = 400
_COLOURS = ("#1f77b4", "#ff7f0e", "#2ca02c", "#d62728", "#9467bd", "#8c564b", "#e377c2", "#7f7f7f")
_PLOT_HEIGHT, _AFTER_THE_CONTROLS = 150, 10**6


class Panel:
    """With `lines`, even a plot that gives its places joins its points."""

    def __init__(self, gui: Any, container: AbstractContextManager[Any], *, lines: bool) -> None:
        self.gui, self.container, self.lines = gui, container, lines
        self.shown: dict[tuple[object, ...], Any] = {}

    def show(self, views: Iterable[View]) -> None:
        wanted = {
            (place, *(_labels(view) if isinstance(view, Plot) else [view.title])): view
            for place, view in enumerate(views, _AFTER_THE_CONTROLS)
        }
        for key in self.shown.keys() - wanted.keys():
            self.shown.pop(key).remove()
        for key, view in wanted.items():
            if key not in self.shown:
                with self.container:
                    self.shown[key] = self._add(view, order=key[0])
            elif isinstance(view, Picture):
                self.shown[key].image = as_rgb(view.pixels, WIDTH)
            else:
                self.shown[key].data = _scaled(view)[1]

    def _add(self, view: View, order: object) -> Any:
        if isinstance(view, Picture):
            image = as_rgb(view.pixels, WIDTH)
            return self.gui.add_image(image, label=view.title, format="png", order=order)
        dots = {"width": 0, "points": {"show": True, "size": 4}}
        series = (
            {"label": name, "stroke": colour} | ({} if self.lines or view.x is None else dots)
            for name, colour in zip(view.series, cycle(_COLOURS), strict=False)
        )
        title, columns = _scaled(view)
        return self.gui.add_uplot(
            columns,
            ({"label": "at"}, *series),
            title=title,
            scales={"x": {"time": False}},
            axes=({}, {"size": 58}),
            legend={"show": len(view.series) > 1, "live": False},
            height=_PLOT_HEIGHT,
            padding=(8, 16, 0, 0),
            order=order,
        )


def _labels(plot: Plot) -> list[str]:
    """A plot is made anew when one of these changes."""
    return [_scaled(plot)[0], *plot.series]


def _scaled(plot: Plot) -> tuple[str, tuple[Array, ...]]:
    """The page wants its places in order, and its axes have room for only a few digits."""
    series = np.array([*plot.series.values()], float)
    x = np.arange(series.shape[1], dtype=float) if plot.x is None else plot.x.astype(float)
    peak = np.abs(series).max(initial=0, where=np.isfinite(series))
    unit = 1 if peak == 0 or 0.1 <= peak < 1e3 else 1000 ** math.floor(math.log(peak, 1000))
    title = plot.title if unit == 1 else f"{plot.title}, in units of {unit:g}"
    return title, tuple(np.vstack([x, series / unit])[:, np.argsort(x)])
