"""How a run went."""

from dataclasses import dataclass, field
from statistics import fmean

from .agent import Agent

WINDOW = 20


@dataclass
class Result:
    """How a run went, or is going. `ends` has the tick at which each episode ended.

    For a population, `each` has every agent's own result. `returns` and `ends` then pool their
    episodes, and `ticks` is the least that any of them has taken.
    """

    agent: Agent
    ticks: int = 0
    seconds: float = 0.0
    returns: list[float] = field(default_factory=list)
    ends: list[int] = field(default_factory=list)
    each: list[Result] = field(default_factory=list)
    missed: int = 0
    """The deadlines that this call has missed, if it keeps a `rate`."""

    def recent_return(self, window: int = WINDOW) -> float | None:
        """The mean return of the last episodes, if any has ended. Agents count equally."""
        means = [fmean(own.returns[-window:]) for own in self.each or [self] if own.returns]
        return fmean(means) if means else None

    def ticks_to(self, bar: float, window: int = WINDOW) -> int | None:
        """The first tick by which the mean of `window` returns had reached the bar, for all."""
        if self.each:
            reached = [own.ticks_to(bar, window) for own in self.each]
            return None if None in reached else max(filter(None, reached))
        return first_reaching(bar, self.returns, self.ends, window)

    def add_episode(self, earned: float, end: int) -> None:
        self.returns.append(earned)
        self.ends.append(end)


def first_reaching(bar: float, returns: list[float], ends: list[int], window: int) -> int | None:
    for count in range(window, len(returns) + 1):
        if fmean(returns[count - window : count]) >= bar:
            return ends[count - 1]
    return None
