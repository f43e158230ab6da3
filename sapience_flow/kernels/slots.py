"""A kernel's arguments, and the frame of integers that hands them to compiled code."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np

from ..authoring.component import Component
from ..authoring.members import Input, Member, State
from ..authoring.parameters import declared_parameters
from ..authoring.types import Array
from ..errors import FlowError, blaming

SIZE = 2
"""The `part` of a slot that holds a named size. Parts 0 and 1 are a member's own arrays."""
STREAM = "_stream"
PROVIDED: dict[str, Member] = {
    "learning": Input("bool[]"),
    STREAM: State("uint64[2]", learned=True),  # The node's key, and its count of kernel calls.
}
"""The arrays that the engine gives to every node."""


@dataclass(frozen=True, order=True)
class Slot:
    """One argument: an array (one half, if it is sparse), or a number that never changes."""

    member: str
    part: int
    dtype: str
    rank: int = 0
    writable: bool = False
    constant: bool = False

    @property
    def name(self) -> str:
        return f"self_{self.member}_{self.part}"

    @property
    def ndim(self) -> int:
        """Compiled code sees a scalar array as a vector of one."""
        return max(self.rank, 1)

    @property
    def width(self) -> int:
        """Its length in a frame: a value, or else an address and a shape."""
        return 1 if self.constant else 1 + self.ndim


def slots_of(component: type[Component], name: str) -> tuple[Slot, ...]:
    """The slots behind `self.name`, or none if a kernel cannot take it."""
    if member := component._members.get(name) or PROVIDED.get(name):
        type = member.type
        dtypes = ("int32", type.dtype) if type.sparse else (type.dtype,)
        writable = not (isinstance(member, Input) or member.constant)
        return tuple(Slot(name, i, dtype, type.rank, writable) for i, dtype in enumerate(dtypes))
    attribute, hint = inspect.getattr_static(component, name, None), None
    if name in declared_parameters(component):
        hint = get_type_hints(component)[name]
    elif isinstance(attribute, property | cached_property):
        getter = attribute.fget if isinstance(attribute, property) else attribute.func
        hint = get_type_hints(getter).get("return")
    kinds = _kinds(hint) - {NoneType}
    for dtype, holds in (("bool", (bool,)), ("int64", (int,)), ("float64", (int, float))):
        if kinds and all(inspect.isclass(kind) and issubclass(kind, holds) for kind in kinds):
            return (Slot(name, 0, dtype, constant=True),)
    return ()


def _kinds(hint: Any) -> set[Any]:
    """The types that a value with this annotation can have."""
    if get_origin(hint) is Literal:
        return {type(value) for value in get_args(hint)}
    return (
        set().union(*map(_kinds, get_args(hint)))
        if get_origin(hint) in (Union, UnionType)
        else {hint}
    )


def offsets(slots: Sequence[Slot]) -> list[tuple[Slot, int]]:
    """Each slot with where it starts in a frame."""
    return [(slot, sum(before.width for before in slots[:i])) for i, slot in enumerate(slots)]


def frames(
    slots: Sequence[Slot], owners: Sequence[Component], arrays: dict[str, Any], agents: int
) -> Array:
    """One frame for each agent, from agent-first arrays and one owner of parameters, or each's."""
    table = np.empty((agents, sum(slot.width for slot in slots)), np.int64)
    for slot, at in offsets(slots):
        if slot.constant:
            table[:, at] = np.array([constant_of(slot, owner) for owner in owners]).view(np.int64)
        else:
            array = array_of(slot, arrays)
            table[:, at] = address(array) + np.arange(agents) * array.strides[0]
            table[:, at + 1 : at + slot.width] = array.shape[1:] or 1
    return table


def array_of(slot: Slot, arrays: Mapping[str, Any]) -> Any:
    value = arrays[slot.member]
    return value[slot.part] if isinstance(value, tuple) else value


def constant_of(slot: Slot, owner: Component) -> np.float64 | np.int64:
    with blaming(f"{type(owner).__name__}.{slot.member}, which is read before any tick"):
        value = owner.sizes[slot.member] if slot.part == SIZE else getattr(owner, slot.member)
        if not isinstance(value, int | float | np.number | np.bool_):
            raise FlowError(f"a kernel needs it to be a number, not {value!r}.")
        return np.float64(value) if slot.dtype == "float64" else np.int64(value)


def address(array: Any) -> int:
    """Where a NumPy or CuPy array starts."""
    return int(array.ctypes.data if isinstance(array, np.ndarray) else array.data.ptr)
