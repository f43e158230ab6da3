"""The bytes of a checkpoint: a stream of msgpack objects.

They are `[MAGIC, FORMAT]`; a header; a table of `[name, dtype, shape]`; each array's blocks in that
order, as bytes, or as nil where all are zero; and last the CRC-32 of all that went before.
"""

import math
import os
import re
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, BinaryIO, NamedTuple

import msgpack
import numpy as np
from annotated_types import Ge
lazy from pydantic import TypeAdapter, ValidationError

from ..authoring.assignment import on_host
from ..authoring.types import Array
from ..errors import FlowError, describe
from ..graph import limits
from .atomic import replacing

MAGIC, FORMAT = "sapience-flow", 1
_BLOCK = 1 << 20
_TRAILER = len(msgpack.packb(bytes(4)))


class Entry(NamedTuple):
    name: str
    dtype: str
    shape: tuple[Annotated[int, Ge(0)], ...]


def write(path: str | os.PathLike[str], header: object, arrays: Mapping[str, Any]) -> None:
    """Save NumPy or CuPy arrays, a block at a time."""
    table = [(name, array.dtype.str, array.shape) for name, array in arrays.items()]

    def objects() -> Iterator[object]:
        yield from ((MAGIC, FORMAT), header, table)
        for array in arrays.values():
            for block in map(on_host, _blocks(array)):
                yield np.ascontiguousarray(block).data if block.any() else None

    with replacing(path) as file:
        checksum = 0
        for data in map(msgpack.packb, objects()):
            checksum = zlib.crc32(data, checksum)
            file.write(data)
        file.write(msgpack.packb(checksum.to_bytes(4)))


@contextmanager
def read(path: str | os.PathLike[str]) -> Iterator[Reader]:
    """A checkpoint whose format and checksum are sound. Any fault inside the block names it."""
    try:
        with Path(path).open("rb") as file:
            _verify(file)
            yield Reader(file)
    except OSError as error:
        raise FlowError(f"Cannot load {path}: {error.strerror}.") from error
    except FlowError as error:
        raise FlowError(f"Cannot load {path}: {error}") from error


def parse[Record](kind: type[Record], data: object) -> Record:
    """Part of a header, checked against its type."""
    try:
        return TypeAdapter(kind).validate_python(data)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        raise FlowError(f"its header is malformed at '{where}': {first['msg']}.") from None


class Reader:
    """Take each of `entries` in turn, with `into` or `load`."""

    def __init__(self, file: BinaryIO) -> None:
        size = os.fstat(file.fileno()).st_size
        self._objects = msgpack.Unpacker(file, max_buffer_size=max(size, _BLOCK), read_size=_BLOCK)
        self._next()
        self.header = parse(dict[str, Any], self._next())
        self.entries = parse(list[Entry], self._next())
        if len({entry.name for entry in self.entries}) < len(self.entries):
            raise FlowError("it lists an array twice.")

    def into(self, array: Any, xp: Any = np) -> None:
        """Fill an array that has the next entry's dtype and shape."""
        for block in _blocks(array):
            data = self._next()
            if isinstance(data, bytes) and len(data) == block.size:
                block[...] = xp.asarray(np.frombuffer(data, np.uint8).reshape(block.shape))
            elif data is not None:
                raise FlowError("an array's bytes do not match its shape.")
            elif block.any():  # Memory that was never written then stays unused.
                block[...] = 0

    def load(self, entry: Entry) -> Array:
        """The next entry, as a new array."""
        try:
            numeric = re.fullmatch(r"[<>|][biuf](\d)", entry.dtype)
            if not numeric or math.prod(entry.shape) * int(numeric[1]) > limits.ARRAY_BYTES:
                raise ValueError
            array = np.zeros(entry.shape, entry.dtype)
        except TypeError, ValueError, MemoryError:
            raise FlowError(f"'{entry.name}' cannot be {entry.dtype} of {entry.shape}.") from None
        self.into(array)
        return array

    def _next(self) -> Any:
        try:
            return self._objects.unpack()
        except (ValueError, msgpack.UnpackException) as error:
            raise FlowError(f"its contents are malformed ({describe(error)}).") from None


def _blocks(array: Any) -> Iterator[Any]:
    """Views of an array's bytes. Only its first axis may have gaps, as the agent axis does."""
    if not array.size:
        return
    rows = array.reshape(len(array) if array.ndim else 1, -1).view(np.uint8)
    together = max(_BLOCK // rows.shape[1], 1)
    for row in range(0, len(rows), together):
        for column in range(0, rows.shape[1], _BLOCK):
            yield rows[row : row + together, column : column + _BLOCK]


def _verify(file: BinaryIO) -> None:
    opening = msgpack.packb((MAGIC, FORMAT))
    if (found := file.read(len(opening))) != opening:
        if found[:-1] == opening[:-1] and found[-1] > FORMAT:
            raise FlowError(f"it is newer than format {FORMAT}, which this version reads. Upgrade.")
        raise FlowError("it is not a Sapience Flow checkpoint.")
    remaining, checksum = file.seek(0, os.SEEK_END) - _TRAILER, 0
    file.seek(0)
    while remaining and (data := file.read(min(_BLOCK, remaining))):
        remaining, checksum = remaining - len(data), zlib.crc32(data, checksum)
    if file.read() != msgpack.packb(checksum.to_bytes(4)):
        raise FlowError(
            "its checksum is wrong, so it has been cut short or altered. Use an older one."
        )
    file.seek(0)
