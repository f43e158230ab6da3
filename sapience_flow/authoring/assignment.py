"""What `self.y = value` does in a plain step: a checked copy into the declared array."""

from typing import Any

import numpy as np

from .gaps import has_gaps, with_nan
from .types import PortType, Sparse
from .values import SAFE_SCALARS, conform, to_parts


class Target:
    """An output or state array, or the two of a sparse one. `target[:] = value` copies into it."""

    def __init__(self, array: Any, type: PortType, xp: Any) -> None:
        self.array, self.type, self.xp = array, type, xp

    def quickest(self) -> Target | memoryview:
        """A vector's memoryview copies only from its own dtype and shape, and is far faster."""
        return self.array.data if type(self.array) is np.ndarray and self.array.ndim == 1 else self

    def __setitem__(self, _: slice, value: Any) -> None:
        if value is self.array:
            return
        if not self.type.sparse:
            self.array[...] = self._fit(value, self.array)
            return
        if not isinstance(value, Sparse):
            value = np.full(self.type.shape, value) if np.isscalar(value) else on_host(value)
            value = to_parts(conform(value, self.type.dtype, self.type.shape), self.type)
        fitted = map(self._fit, value, self.array, strict=True)
        self.array.indices[...], self.array.values[...] = fitted

    def _fit(self, value: Any, array: Any) -> Any:
        """The value if it plainly suits the array, else a checked conversion. A scalar fills it."""
        if type(value) is type(array):
            if value.dtype == array.dtype and value.shape == array.shape:
                return value
        elif isinstance(value, SAFE_SCALARS.get(array.dtype.kind, bool)):
            return value
        scalar = np.isscalar(value) or getattr(value, "ndim", None) == 0
        return self.xp.asarray(conform(on_host(value), array.dtype, () if scalar else array.shape))


class TargetWithGaps(Target):
    """It takes `None` and masked arrays too. A memoryview would copy what lies under a mask."""

    def quickest(self) -> Target:
        return self

    def _fit(self, value: Any, array: Any) -> Any:
        if has_gaps(value, array.ndim):
            return self.xp.asarray(with_nan(value, array.dtype, array.shape))
        return super()._fit(value, array)


def on_host(value: Any) -> Any:
    """A GPU array as a NumPy array, and anything else as it is."""
    return value.get() if hasattr(value, "__cuda_array_interface__") else value
