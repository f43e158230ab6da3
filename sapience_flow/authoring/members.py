"""The arrays that a component declares: inputs, outputs and state."""

from typing import TYPE_CHECKING, Any

from ..errors import FlowError, blaming
from .types import PortType
from .values import conform


class Member:
    """A declared array. In a running flow, the array itself takes the declaration's place."""

    def __init__(self, type: str, *, initial: float = 0, learned: bool = False) -> None:
        self.type = PortType.parse(str(type))
        with blaming(f"The first value of {type} must be one number, which setup can replace"):
            conform(initial, self.type.dtype, ())
        self.initial = initial
        self.learned = learned
        if self.type.sparse and initial:
            raise FlowError(f"{type} is sparse, so it can only start at zero.")

    if TYPE_CHECKING:

        def __get__(self, instance: object, owner: type) -> Any: ...
        def __set__(self, instance: object, value: Any) -> None: ...


class Input(Member):
    """A port that a component reads.

    With a `neutral` value it may be left unwired, and then holds that value. With `join` it
    takes several edges, laid end to end on its last axis in the order that they are written.
    """

    def __init__(self, type: str, *, neutral: float | None = None, join: bool = False) -> None:
        super().__init__(type, initial=neutral or 0)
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
