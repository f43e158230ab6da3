"""Keeping a fixed rate in real time (the thesis's footnote 5)."""

import math
from collections.abc import Sized
from numbers import Real
from time import perf_counter, sleep

from ..errors import FlowError

_NAP = 0.05
_SLACK = 0.1
"""The share of a period by which a nap may overrun, and still be made up for."""


def period_of(rate: float) -> float:
    if isinstance(rate, bool) or not isinstance(rate, Real) or not 0 < rate < math.inf:
        raise FlowError(f"A rate is a positive number of ticks a second, not {rate!r}.")
    return 1 / rate


class Pace:
    """A tick that starts late moves all later ones, so that they never come in a burst."""

    def __init__(self, rate: float) -> None:
        self.period, self.missed = period_of(rate), 0
        self.due: float | None = None

    def wait(self, interrupts: Sized) -> None:
        """Until the next tick is due, or there is an interrupt."""
        now = perf_counter()
        due = now if self.due is None else self.due
        overran = now > due
        while now < due and not interrupts:
            sleep(min(due - now, _NAP))
            now = perf_counter()
        self.missed += overran or now > due + self.period
        self.due = (now if overran or now > due + _SLACK * self.period else due) + self.period
