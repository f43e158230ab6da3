"""Arrays that are not NumPy's: CuPy's, and any that speak DLPack, such as PyTorch's and JAX's."""

from typing import Any

import numpy as np

from ..errors import blaming

_GPU_MEMORY = (2, 13)
"""DLPack's codes for CUDA memory, plain and managed."""

_UNREADABLE = "its array cannot be read"


def on_gpu(value: Any) -> bool:
    if isinstance(value, np.ndarray) or not hasattr(value, "__dlpack_device__"):
        return False
    with blaming(_UNREADABLE):
        return value.__dlpack_device__()[0] in _GPU_MEMORY


def as_cupy(value: Any) -> Any:
    """Any library's GPU array as a CuPy array over the same memory."""
    with blaming(_UNREADABLE):
        import cupy

        return value if isinstance(value, cupy.ndarray) else cupy.from_dlpack(value)


def as_numpy(value: Any) -> Any:
    """A foreign array in a form that `np.asarray` takes, and anything else as it is."""
    if not hasattr(value, "__dlpack__"):
        return value
    if on_gpu(value):
        return as_cupy(value).get()
    if hasattr(value, "__array__"):
        return value
    with blaming(_UNREADABLE):
        return np.from_dlpack(value)


def library_of(array: Any) -> Any:
    """NumPy or CuPy, whichever one of a flow's own arrays belongs to."""
    if isinstance(array, np.ndarray):
        return np
    import cupy

    return cupy


def copy_into(target: Any, source: Any) -> None:
    """Copy between NumPy and CuPy arrays, in any direction."""
    xp = library_of(target)
    target[...] = as_numpy(source) if xp is np else xp.asarray(source)
