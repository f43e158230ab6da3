"""Missing values: `None` or a mask to a caller, and NaN in an array declared with `gaps`."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ..errors import FlowError
from .types import Array
from .values import as_numbers, conform

HINT = "Mark a missing value with None or a mask."

_NUMBERS = {float, int, bool}


def has_gaps(value: Any, rank: int) -> bool:
    """Whether a value that is meant to have `rank` axes is missing, wholly or in part."""
    if isinstance(value, np.ndarray):
        if value.dtype.kind == "O":
            return has_gaps(value.tolist(), rank)
        return hasattr(value, "mask") and bool(np.ma.is_masked(value))
    if rank and isinstance(value, list | tuple) and not _NUMBERS.issuperset(map(type, value)):
        return any(has_gaps(item, rank - 1) for item in value)
    return value is None


def separate(value: Any, shape: tuple[int, ...]) -> tuple[Array, Array]:
    """A value's numbers, with zero for each that is missing, and a mask of those."""
    if isinstance(value, np.ndarray) and value.dtype.kind == "O":
        value = value.tolist()
    if value is None or value is np.ma.masked:
        return np.zeros(shape, bool), np.ones(shape, bool)
    if isinstance(value, list | tuple) and has_gaps(value, len(shape)):
        if len(value) != shape[0]:
            raise FlowError(f"expected shape {shape}, got a list of {len(value)}.")
        rows, masks = zip(*(separate(item, shape[1:]) for item in value), strict=True)
        return np.array(rows), np.array(masks)
    numbers = as_numbers(np.ma.filled(value, 0) if np.ma.isMaskedArray(value) else value)
    numbers = conform(numbers, numbers.dtype, shape)
    return numbers, np.zeros(shape, bool) | np.ma.getmask(value)


def with_nan(value: Any, dtype: DTypeLike, shape: tuple[int, ...]) -> Array:
    """A value as an array with gaps holds it."""
    numbers, missing = separate(value, shape)
    return np.where(missing, np.nan, conform(numbers, dtype, shape))


def present(values: Array) -> Array:
    """The entries that are not missing, as a vector."""
    return np.ravel(values[~np.isnan(values)])
