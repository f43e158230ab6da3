"""Taking a value that is already on the GPU, and checking it there.

The checks only say whether all is well. A value that fails is taken to the host to be explained.
"""

from typing import Any

import numpy as np

from ..authoring.foreign import library_of
from ..authoring.ranges import UNLIMITED, stored_limits
from ..authoring.values import packed
from ..graph.plan import Port
from .memory import Parts

Checks = list[Any]
"""Flags on the GPU, which the host has yet to read."""


def suits(array: Any, port: Port, shape: tuple[int, ...]) -> bool:
    """Whether its shape and dtype will do, and it has entries to check."""
    kinds = "biuf" if port.type.dtype.startswith("float") else "biu"
    return bool(array.shape == shape and array.dtype.kind in kinds and array.size)


def convert(array: Any, port: Port, checks: Checks, *, copy: bool) -> Parts:
    """The arrays that store a CuPy array that `suits`. They are sound if all `checks` hold."""
    xp, dtype = library_of(array), np.dtype(port.type.dtype)
    numbers = array.astype(dtype, copy=copy)
    if dtype.kind == "f":
        checks.append(xp.isfinite(numbers).all())
    else:
        checks.append((numbers == array).all())
    if port.index_limits != UNLIMITED:
        low, high = map(np.float64, stored_limits(port.type, port.index_limits))
        checks.append(((numbers >= low) & (numbers <= high)).all())
    if not port.type.sparse:
        return (numbers,)
    room = int(port.type.axes[-1])
    checks.append(((numbers != 0).sum(axis=-1) <= room).all())
    return tuple(packed(numbers, room, xp))


def all_hold(checks: Checks) -> bool:
    """It waits for the GPU once, however many there are."""
    return not checks or bool(library_of(checks[0]).stack(checks).get().all())
