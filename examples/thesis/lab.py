"""What the experiments share: their command line, their intervals and their plots."""

import argparse
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike
from scipy import stats

HERE = Path(__file__).parent
FIRST_SEED = 8000
"""No setting was chosen on the seeds from here on."""


def options(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--quick", action="store_true", help="a few seconds' worth, as a check")
    parser.add_argument("--out", type=Path, default=Path("runs/thesis"), help="for plots and runs")
    return parser


def seeds(count: int) -> range:
    return range(FIRST_SEED, FIRST_SEED + count)


def summary(scores: ArrayLike, digits: int = 3) -> str:
    """The mean over seeds, with Student's 95% interval."""
    scores = np.asarray(scores, float)
    mean = f"{scores.mean():.{digits}f}"
    if len(scores) < 2:
        return mean
    reach = stats.t.ppf(0.975, len(scores) - 1) * stats.sem(scores)
    return f"{mean} ± {reach:.{digits}f}"


def print_table(titles: list[str], rows: list[list[Any]]) -> None:
    for row in (titles, ["---"] * len(titles), *rows):
        print("| " + " | ".join(map(str, row)) + " |")
    print()


@contextmanager
def plotting(path: Path, rows: int = 1, columns: int = 1, **figure: Any) -> Iterator[Any]:
    """Axes, which are saved when the block ends."""
    page = Figure(**{"figsize": (1 + 4.5 * columns, 3.4 * rows), "layout": "constrained"} | figure)
    yield page.subplots(rows, columns)
    path.parent.mkdir(parents=True, exist_ok=True)
    page.savefig(path, dpi=100)


def draw_curves(axes: Any, ticks: ArrayLike, curves: Mapping[str, ArrayLike], label: str) -> None:
    """Each curve has a row for each seed. Its line is their median, and its band their range."""
    for name, rows in curves.items():
        least, median, most = np.percentile(rows, [0, 50, 100], axis=0)
        own = np.asarray(ticks)[: len(median)]
        (line,) = axes.plot(own, median, label=name)
        axes.fill_between(own, least, most, color=line.get_color(), alpha=0.15, linewidth=0)
    axes.set(xlabel="Ticks", ylabel=label)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
