"""Values crossing between the caller and a port: checked on the way in, copied on the way out."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ..authoring.gaps import HINT, has_gaps, separate
from ..authoring.ranges import UNLIMITED, range_fault
from ..authoring.types import Array
from ..authoring.values import SAFE_SCALARS, conform, from_parts, require_finite, to_parts
from ..errors import FlowError
from ..graph.plan import Port
from .device import Device
from .memory import Parts

UNCHANGED = object()
"""As a value: whatever the port already holds."""


class Exchange:
    """The caller's view of a port: dense, on the host, with an agent axis only in a population."""

    def __init__(self, port: Port, parts: Parts, device: Device, population: bool) -> None:
        self.port, self.type, self.device = port, port.type, device
        self.hint = HINT if port.gaps or not port.node else ""
        self.arrays = parts if population else tuple(part[0, ...] for part in parts)
        self.shape = (*parts[0].shape[:population], *port.type.shape)
        self.dtype = np.dtype(port.type.dtype)
        self._direct = device.xp is np and not port.type.sparse
        self._limits = port.index_limits
        self._unchecked = self._direct and self._limits == UNLIMITED
        lone = self._unchecked and not self.shape
        self._scalars = SAFE_SCALARS.get(self.dtype.kind, ()) if lone else ()
        self.read: Callable[[], Array] = self.arrays[0].copy if self._direct else self._download
        self.write: Callable[[Any], None] = (
            partial(self.arrays[0].__setitem__, ...) if self._direct else self._upload
        )

    def accept(self, value: Any) -> Any:
        """What to `write` for this value. Nothing has changed yet if it is refused."""
        if type(value) is np.ndarray:
            usual = self._unchecked and value.dtype is self.dtype and value.shape == self.shape
            if usual and 0 not in np.isfinite(value).tobytes():
                return value
        elif isinstance(value, self._scalars) and -3e38 < value < 3e38:
            return value
        elif value is UNCHANGED:
            return self.arrays[0] if self._direct else self.arrays
        numbers, missing = self.numbers(value, self.shape)
        parts = self.split(require_finite(numbers, self.hint), missing)
        return parts[0] if self._direct else parts

    def put(self, dense: Array) -> None:
        """Write a value that is known to suit a dense port."""
        self.write(dense if self._direct else (dense,))

    def numbers(self, value: Any, shape: tuple[int, ...]) -> tuple[Array, Array | None]:
        """A value in the port's dtype, and a mask of what is missing from it if anything is."""
        if not has_gaps(value, len(shape)):
            return conform(value, self.dtype, shape), None
        if not self.port.gaps:
            refuser = self.port.refuser or self.port
            mend = "Fill them in"
            mend += ", or declare it with gaps=True" if refuser.node else ""
            raise FlowError(
                f"got None or masked values, and {refuser.path} cannot take gaps. {mend}."
            )
        numbers, missing = separate(value, shape)
        return conform(numbers, self.dtype, shape), missing

    def split(self, dense: Array, missing: Array | None) -> Parts:
        """The arrays that store a dense value, or many of them, if it is in range."""
        parts = to_parts(dense if missing is None else np.where(missing, np.nan, dense), self.type)
        if fault := self._limits != UNLIMITED and range_fault(parts, self.type, self._limits):
            raise FlowError(f"{fault}.")
        return parts

    def _upload(self, parts: Parts) -> None:
        for array, part in zip(self.arrays, parts, strict=True):
            array[...] = self.device.xp.asarray(part)

    def _download(self) -> Array:
        return from_parts(tuple(map(self.device.download, self.arrays)), self.type)
