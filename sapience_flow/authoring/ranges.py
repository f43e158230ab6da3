"""Whether the arrays that store a value hold what was declared."""

import math

import numpy as np

from .gaps import present
from .types import Array, PortType

Limits = tuple[float, float]
UNLIMITED = (-math.inf, math.inf)


def stored_limits(type: PortType, limits: Limits) -> Limits:
    """A sparse value holds zeros, whatever its declared range."""
    return (min(limits[0], 0), max(limits[1], 0)) if type.sparse else limits


def range_fault(parts: tuple[Array, ...], type: PortType, limits: Limits) -> str | None:
    """An index or a value out of its range, if there is one. It needs no spare memory."""
    *indices, values = parts
    if not values.size:
        return None
    if indices and not 0 <= indices[0].min() <= indices[0].max() < max(type.shape[-1], 1):
        return f"an index lies outside {type}"
    low, high = stored_limits(type, limits)
    for value in (values.min().item(), values.max().item()) if limits != UNLIMITED else ():
        if not low <= value <= high:
            return f"{value} lies outside its declared range, {limits[0]} to {limits[1]}"
    return None


def finite_fault(values: Array, allowed: float = 0, *, gaps: bool = False) -> str | None:
    """A NaN where there may be no `gaps`, or an infinity other than the one `allowed`."""
    values = present(values) if gaps else values
    for value in (values.min(), values.max()) if values.size and values.dtype.kind == "f" else ():
        if not math.isfinite(value) and value != allowed:
            return f"it holds {value}"
    return None


def duplicate_fault(indices: Array, values: Array) -> str | None:
    used = np.sort(np.where(values != 0, indices, -1 - np.arange(indices.shape[-1])))
    return "an index is used twice" if (np.diff(used) == 0).any() else None
