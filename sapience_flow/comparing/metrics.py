"""The numbers by which a life can be judged."""

import math
from collections.abc import Callable
from numbers import Real
from statistics import fmean
from typing import NamedTuple

from ..agents.result import WINDOW, first_reaching
from ..errors import FlowError, suggest
from .trial import Outcome

TO_BAR = "ticks_to_bar"

_METRICS: dict[str, Callable[[Outcome], float]] = {
    "final_return": lambda life: fmean(life.returns[-WINDOW:] or [life.reward]),
    "mean_return": lambda life: fmean(life.returns or [life.reward]),
    "total_reward": lambda life: life.reward,
}


class Metric(NamedTuple):
    name: str
    score: Callable[[Outcome], float]
    bar: float | None

    @classmethod
    def of(cls, metric: str | Callable[[Outcome], float] | None, bar: float | None) -> Metric:
        if not (bar is None or (isinstance(bar, Real) and math.isfinite(bar))):
            raise FlowError(f"The bar is a return to reach, not {bar!r}.")
        metric = metric or ("final_return" if bar is None else TO_BAR)
        if callable(metric):
            return cls(getattr(metric, "__name__", "metric"), metric, bar)
        if str(metric) in _METRICS:
            return cls(metric, _METRICS[metric], bar)
        if metric != TO_BAR:
            raise FlowError(
                f"There is no metric '{metric}'. {suggest(metric, [*_METRICS, TO_BAR])}"
            )
        if bar is None:
            raise FlowError(f"{TO_BAR} needs the return to reach. Give a --bar.")
        return cls(metric, lambda life: _solved_at(life, bar) or life.ticks, bar)

    @property
    def less_is_better(self) -> bool:
        return self.name == TO_BAR

    def solved(self, life: Outcome) -> bool | None:
        return None if self.bar is None else _solved_at(life, self.bar) is not None


def _solved_at(life: Outcome, bar: float) -> int | None:
    return first_reaching(bar, life.returns, life.ends, WINDOW)
