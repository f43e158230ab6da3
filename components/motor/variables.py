"""The variables of an action: each number of a box, and each discrete choice as a whole."""

import math
from typing import NamedTuple

import numpy as np

import sapience_flow as sf

Range = tuple[float, float]


class Variable(NamedTuple):
    name: str
    entries: range
    kind: str
    low: float = 0.0
    high: float = 1.0

    def levels(self, count: int) -> sf.Array:
        """A row of entries for each choice, or for `count` even levels with the ends included."""
        if self.kind == "choice":
            return np.eye(len(self.entries))
        levels = np.linspace(self.low, self.high, count)
        return np.unique(levels.round() if self.kind == "integer" else levels)[:, None]


def variables(action: sf.Size, unbounded: Range) -> list[Variable]:
    """`unbounded` stands in for a range that the body leaves open."""
    if not unbounded[0] < unbounded[1]:
        raise sf.FlowError(f"`unbounded` is a range, low end first, unlike {list(unbounded)}.")
    found = []
    for segment, span in action.spans():
        if segment.kind == "choice":
            found.append(Variable(segment.name, span, "choice"))
            continue
        for i, (low, high) in enumerate(bounds(segment)):
            name, ends = f"{segment.name}[{i}]", _finite(low, high, unbounded)
            found.append(Variable(name, span[i : i + 1], segment.kind, *ends))
    return found


def bounds(segment: sf.Segment) -> list[Range]:
    """Each entry's range. Bodies also write "no bound" as their dtype's largest number."""
    if not segment.low:
        return [(-math.inf, math.inf)] * segment.size
    return [
        (low if low > -1e18 else -math.inf, high if high < 1e18 else math.inf)
        for low, high in zip(segment.low, segment.high, strict=True)
    ]


def _finite(low: float, high: float, unbounded: Range) -> Range:
    length = unbounded[1] - unbounded[0]
    if math.isinf(low):
        return unbounded if math.isinf(high) else (high - length, high)
    return (low, low + length) if math.isinf(high) else (low, high)
