"""Checking a value from outside against the array that is to hold it."""

import operator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ..errors import FlowError, blaming
from .foreign import as_numpy
from .types import Array, PortType, Sparse

SAFE_SCALARS: dict[str, Any] = {"f": (float, int, np.float32), "b": (bool, np.bool_)}
"""For each kind of dtype, the types of scalar that it takes with no further check."""


def conform(value: object, dtype: DTypeLike, shape: tuple[int, ...]) -> Array:
    """`value` as an array of exactly this dtype and shape, losing nothing but precision."""
    array, dtype = as_numbers(value), np.dtype(dtype)
    if array.shape != shape:
        raise FlowError(f"expected shape {shape}, got {array.shape}.")
    if array.dtype == dtype:
        return array
    if array.dtype.kind == "f" and dtype.kind != "f":
        raise FlowError(f"expected {dtype}, got {array.dtype}. Round it and convert it first.")
    with np.errstate(over="ignore"):
        converted = array.astype(dtype)
    if dtype.kind != "f" and (converted != array).any():
        raise FlowError(f"{array[converted != array].flat[0]} does not fit in {dtype}.")
    return converted


def as_numbers(value: object) -> Array:
    """`value` as an array of real numbers."""
    if hasattr(value, "mask") and np.ma.is_masked(value):
        raise FlowError("got a masked array. Fill in its missing values first.")
    try:
        array = np.asarray(value if type(value) is np.ndarray else as_numpy(value))
    except (TypeError, ValueError, RuntimeError) as error:
        raise FlowError(f"expected an array of numbers: {error}") from error
    if array.dtype.kind not in "biuf":
        raise FlowError(f"expected real numbers, got {value!r:.60}.")
    return array


def whole_number(name: str, value: Any, *, least: int) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__") or value < least:
        raise FlowError(f"{name} must be a whole number, {least} or more, not {value!r}.")
    return operator.index(value)


def first_non_finite(array: Array, *, gaps: bool = False) -> tuple[int, ...] | None:
    """The position of the first infinity, or NaN if there may be no `gaps`."""
    finite = ~np.isinf(array) if gaps else np.isfinite(array)
    return None if finite.all() else tuple(map(int, np.argwhere(~finite)[0]))


def require_finite(array: Array, hint: str = "") -> Array:
    if (at := first_non_finite(array)) is not None:
        position = f" at {list(at)}" if at else ""
        message = f"got {array[at]}{position}. Values must be finite as {array.dtype}. {hint}"
        raise FlowError(message.rstrip())
    return array


def to_parts(dense: Array, type: PortType) -> tuple[Array, ...]:
    """The arrays that store a dense value, which may have further leading axes."""
    if not type.sparse:
        return (dense,)
    room, most = int(type.axes[-1]), np.count_nonzero(dense, axis=-1).max(initial=0)
    if most > room:
        raise FlowError(f"got {most} non-zero entries, and {type} holds at most {room}.")
    return packed(dense, room, np)


def packed(dense: Array, room: int, xp: Any) -> Sparse:
    """The first `room` non-zero entries of each row."""
    padded = xp.concatenate([dense, xp.zeros((*dense.shape[:-1], room), dense.dtype)], axis=-1)
    order = xp.argsort(padded == 0, axis=-1, kind="stable")[..., :room]
    values = xp.take_along_axis(padded, order, axis=-1)
    return Sparse((order * (values != 0)).astype(np.int32), values)


def from_parts(parts: tuple[Array, ...], type: PortType) -> Array:
    """The dense value that these arrays store."""
    if not type.sparse:
        return parts[0]
    indices, values = parts
    dense = np.zeros((*values.shape[:-1], type.shape[-1]), values.dtype)
    with blaming(f"A kernel has written an index outside {type}"):
        np.add.at(dense, (*np.indices(values.shape)[:-1], indices), values)
    return dense
