"""The arrays that a component declares: inputs, outputs and state."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ..errors import FlowError, blaming
from .types import PortType, measure
from .values import conform

Bound = float | str | None
Within = tuple[Bound, Bound]


class Member:
    """A declared array. In a running flow, the array itself takes the declaration's place.

    `within` gives its least and greatest values, each a number, an expression over sizes, or
    `None`. A `distribution` has no negative entry, and its last axis sums to one. With `gaps`
    it may hold NaN, which means "missing".
    """

    constant = False

    def __init__(
        self,
        type: str,
        *,
        initial: float = 0,
        learned: bool = False,
        within: Within = (None, None),
        distribution: bool = False,
        gaps: bool = False,
    ) -> None:
        self.type = PortType.parse(str(type))
        with blaming(f"The first value of {type} must be one number, which setup can replace"):
            conform(initial, self.type.dtype, ())
        if self.type.sparse and initial:
            raise FlowError(f"{type} is sparse, so it can only start at zero.")
        if gaps and not self.type.may_have_gaps:
            raise FlowError(f"{type} cannot have gaps, which are NaN. Use a dense float type.")
        pair = isinstance(within, tuple) and len(within) == 2
        if not (pair and all(isinstance(end, int | float | str | None) for end in within)):
            raise FlowError(f'`within` is a pair such as (0, 1) or (0, "n - 1"), not {within!r}.')
        self.initial, self.learned, self.distribution = initial, learned, distribution
        self.within, self.gaps = (0, 1) if distribution else within, bool(gaps)

    def limits(self, sizes: Mapping[str, int]) -> tuple[float, float]:
        """`within`, as numbers. An index into an empty axis may still be the least value."""
        low, high = (
            open_end if end is None else measure(end, sizes) if isinstance(end, str) else end
            for end, open_end in zip(self.within, (-math.inf, math.inf), strict=True)
        )
        return low, max(low, high)

    if TYPE_CHECKING:

        def __get__(self, instance: object, owner: type) -> Any: ...
        def __set__(self, instance: object, value: Any) -> None: ...


class Input(Member):
    """A port that a component reads.

    With a `neutral` value it may be left unwired, and then holds that value. With `join` it
    takes several edges, laid end to end on its last axis in the order that they are written. A
    dense join of one axis takes sources of any shape, flattened.
    """

    def __init__(
        self,
        type: str,
        *,
        neutral: float | None = None,
        join: bool = False,
        within: Within = (None, None),
        distribution: bool = False,
        gaps: bool = False,
    ) -> None:
        initial = 0 if neutral is None else neutral
        super().__init__(type, initial=initial, within=within, distribution=distribution, gaps=gaps)
        self.optional = neutral is not None
        self.join = join
        if join and not self.type.rank:
            raise FlowError(f"{type} has no axis to join along. Give it one, as in float32[n].")


class Output(Member):
    """A port that a component writes. It keeps its value from tick to tick.

    It returns to `initial` when an episode ends, unless it is `learned`.
    """


class State(Member):
    """A component's private array. It is reset with each episode, unless it is `learned`."""


class Table(Member):
    """An array that `setup` fills, and that never changes. It is made afresh rather than saved.

    An edge may start from it, as from an output.
    """

    constant = True

    def __init__(self, type: str, *, within: Within = (None, None)) -> None:
        super().__init__(type, within=within)
