"""An array on disk that grows by rows. It is a sound .npy file at every moment."""

import math
import os
from pathlib import Path

import numpy as np
from numpy.lib import format as npy

from ..errors import FlowError


class GrowingArray:
    """An existing file keeps its first `rows`. Readers see the rows up to the last `publish`."""

    def __init__(self, path: Path, dtype: str, shape: tuple[int, ...], rows: int = 0) -> None:
        self.dtype, self.shape = np.dtype(dtype), shape
        self.row_bytes = math.prod(shape) * self.dtype.itemsize
        self.file = path.open("r+b" if rows else "wb")
        self.append = self.file.write
        self.start = self._write_header(rows)
        if self.file.seek(0, os.SEEK_END) < (end := self.start + rows * self.row_bytes):
            self.file.close()
            raise FlowError(f"{path} has been cut short.")
        self.file.truncate(self.file.seek(end))

    def publish(self, *, durably: bool = False) -> None:
        end = self.file.tell()
        self._write_header((end - self.start) // max(self.row_bytes, 1))
        self.file.seek(end)
        if durably:
            os.fsync(self.file.fileno())

    def close(self) -> None:
        with self.file:
            self.publish()

    def _write_header(self, rows: int) -> int:
        """NumPy pads a header so that its length stays the same as the first axis grows."""
        self.file.seek(0)
        header = {"descr": self.dtype.str, "fortran_order": False, "shape": (rows, *self.shape)}
        npy.write_array_header_1_0(self.file, header)
        self.file.flush()
        return self.file.tell()
