"""How contenders did beside the first of them: as numbers, words, a plot and a CSV file."""

import math
import os
import textwrap
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
lazy from matplotlib.figure import Figure

from ..errors import FlowError, blaming
from ..storage.atomic import replacing
from ..tools.charts import chart, encoded
from ..tools.tables import printable, table, to_csv
from .intervals import LEAST_SEEDS, LEVEL, difference_interval, interquartile_mean
from .metrics import TO_BAR, Metric
from .trial import Outcome


@dataclass
class Standing:
    """One contender. `scores` has those seeds that did not fail, and `score` is their IQM.

    `difference`, `interval` and `verdict` are against the first contender.
    """

    name: str
    outcomes: dict[int, Outcome]
    scores: dict[int, float]
    score: float | None
    unsolved: int | None
    difference: float | None = None
    interval: tuple[float, float] | None = None
    verdict: str | None = None
    """One of "better", "worse" and "within noise", if there are enough seeds to tell."""

    @property
    def failed(self) -> int:
        return len(self.outcomes) - len(self.scores)


class Comparison:
    """`reused` counts the runs that had been done before."""

    def __init__(self, lives: dict[str, dict[int, Outcome]], metric: Metric, reused: int) -> None:
        self.metric, self.reused = metric, reused
        self.standings = [self._standing(name, outcomes) for name, outcomes in lives.items()]
        for other in self.standings[1:]:
            self._judge(other, self.standings[0])

    def __repr__(self) -> str:
        first, *others = self.standings
        titles = [
            "",
            self.metric.name,
            "Difference",
            f"{1 - LEVEL:.0%} interval",
            "Seeds",
            "Failed",
        ]
        titles += ["Unsolved"] * (self.metric.bar is not None)
        rows = [
            [
                own.name,
                _number(own.score),
                _number(own.difference, "+"),
                " to ".join(_number(end, "+") for end in own.interval or ()),
                len(own.outcomes),
                own.failed,
                own.unsolved,
            ][: len(titles)]
            for own in self.standings
        ]
        notes = ["Scores are interquartile means over seeds."]
        notes += [f"The {len(others)} intervals hold together."] * (len(others) > 1)
        notes += ["An unsolved seed counts as the whole budget."] * (self.metric.name == TO_BAR)
        sentences = [*(_verdict(own, first) for own in others), *self._failures(), " ".join(notes)]
        return table(titles, rows) + "\n\n" + "\n".join(map(printable, sentences))

    def plot(self) -> Figure:
        """The seeds' scores with their interquartile mean, and each difference's interval."""
        names = [textwrap.fill(printable(own.name), 36) for own in self.standings]
        with chart(9, 1.1 + 0.45 * len(names), columns=2) as (figure, scores):
            gaps = figure.axes[1]
            for row, own in enumerate(self.standings):
                values = [*own.scores.values()]
                scores.plot(values, row + np.linspace(-0.15, 0.15, len(values)), ".", color="0.6")
                if own.score is not None:
                    scores.plot(own.score, row, "C0|", markersize=20, markeredgewidth=2.5)
                if own.interval and own.difference is not None:
                    colour = {"better": "C2", "worse": "C3"}.get(str(own.verdict), "0.4")
                    gaps.plot(own.interval, [row, row], color=colour, linewidth=2.5)
                    gaps.plot(own.difference, row, "o", color=colour)
            gaps.axvline(0, color="0.3", linestyle=":")
            gaps.set_xlabel(f"Difference from the first, with its {1 - LEVEL:.0%} interval")
            scores.set_yticks(range(len(names)), names)
            scores.set_xlabel(f"{self.metric.name}: each seed, and the interquartile mean")
            scores.set_ylim(len(names) - 0.5, -0.5)
        return figure

    def to_csv(self) -> str:
        """A row for each seed of each contender."""
        rows = (
            [own.name, seed, own.scores.get(seed)]
            + (
                [None] * 3
                if life.error
                else [self.metric.solved(life), len(life.ends), life.seconds]
            )
            + [life.error]
            for own in self.standings
            for seed, life in own.outcomes.items()
        )
        titles = ["contender", "seed", self.metric.name, "solved", "episodes", "seconds", "error"]
        return to_csv(titles, rows)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write table.txt, plot.svg and seeds.csv."""
        files = {"table.txt": f"{self}\n".encode(), "seeds.csv": self.to_csv().encode()}
        with blaming(f"Cannot use the folder {folder}"):
            Path(folder).mkdir(parents=True, exist_ok=True)
        for name, content in (files | {"plot.svg": encoded(self.plot(), "svg")}).items():
            with replacing(Path(folder, name)) as file:
                file.write(content)

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        return {"image/svg+xml": encoded(self.plot(), "svg").decode()}

    def _standing(self, name: str, outcomes: dict[int, Outcome]) -> Standing:
        sound = {seed: life for seed, life in outcomes.items() if life.error is None}
        with blaming(f"The metric {self.metric.name}"):
            scores = {seed: float(self.metric.score(life)) for seed, life in sound.items()}
            if not all(map(math.isfinite, scores.values())):
                raise FlowError("it must give finite numbers.")
        score = float(interquartile_mean([*scores.values()])) if scores else None
        unsolved = sum(not self.metric.solved(life) for life in sound.values())
        return Standing(
            name, outcomes, scores, score, None if self.metric.bar is None else unsolved
        )

    def _judge(self, own: Standing, first: Standing) -> None:
        if own.score is not None and first.score is not None:
            own.difference = own.score - first.score
        if min(len(own.scores), len(first.scores)) >= LEAST_SEEDS:
            sides = [*own.scores.values()], [*first.scores.values()]
            low, high = own.interval = difference_interval(*sides, len(self.standings) - 1)
            better = high < 0 if self.metric.less_is_better else low > 0
            own.verdict = "within noise" if low <= 0 <= high else "better" if better else "worse"

    def _failures(self) -> Iterator[str]:
        for own in self.standings:
            errors = Counter(life.error for life in own.outcomes.values() if life.error)
            for error, count in errors.most_common(3):
                yield f"{own.name} failed on {count} of its seeds, which are left out: {error}"


def _verdict(own: Standing, first: Standing) -> str:
    if own.verdict is None:
        return f"To judge {own.name} against {first.name}, each needs {LEAST_SEEDS} finished seeds."
    if own.verdict == "within noise":
        return f"{own.name} does not differ from {first.name} beyond noise."
    return f"{own.name} is {own.verdict} than {first.name}, beyond noise."


def _number(value: float | None, sign: str = "") -> str:
    return (
        ""
        if value is None
        else f"{value:{sign},.0f}"
        if abs(value) >= 1e3
        else f"{value:{sign}.4g}"
    )
