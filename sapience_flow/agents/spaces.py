"""Gymnasium spaces as flat vectors with named segments, and back."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from ..authoring.gaps import has_gaps, separate
from ..authoring.types import Array, Segment
from ..authoring.values import as_numbers, conform
from ..errors import FlowError

BOUNDED_ENTRIES = 4096
"""The largest box of observations whose segment lists its bounds."""


class Codec(NamedTuple):
    """`encode` makes a vector of a value. `decode` makes a valid value of any finite vector.

    A box's entries stay as they are, and a discrete choice is one-hot. What is missing is masked.
    """

    segments: tuple[Segment, ...]
    encode: Callable[[Any], Array]
    decode: Callable[[Array], Any]


def codec(space: spaces.Space[Any], name: str, bounded: float = math.inf) -> Codec:
    """The segment of a box with more than `bounded` entries has no bounds."""
    match space:
        case spaces.Box():
            return _box(name, space.low, space.high, bounded)
        case spaces.MultiBinary():
            low = np.zeros(space.shape, space.dtype)
            return _box(name, low, np.ones_like(low), bounded)
        case spaces.Discrete():
            return _choice(name, int(space.n), int(space.start), np.dtype(space.dtype).type)
        case spaces.MultiDiscrete():
            return _choices(name, space)
        case spaces.Dict():
            keys = list(space.spaces)
            parts = [codec(space[key], f"{name}.{key}", bounded) for key in keys]
            return _sequence(
                parts,
                lambda value: [entry(name, value, key) for key in keys],
                lambda values: dict(zip(keys, values, strict=True)),
            )
        case spaces.Tuple():
            parts = [codec(part, f"{name}.{i}", bounded) for i, part in enumerate(space.spaces)]
            return _sequence(parts, lambda value: _items(name, value, len(parts)), tuple)
    raise FlowError(
        f"The {name} space is {space!r}. An agent takes Box, Discrete, MultiDiscrete, "
        "MultiBinary, Dict and Tuple spaces."
    )


def entry(name: str, value: object, key: str) -> Any:
    if value is None:
        return None
    if not isinstance(value, Mapping) or key not in value:
        raise FlowError(f"{name}: expected a dict with the key '{key}', got {value!r:.60}.")
    return value[key]


def _items(name: str, value: Any, count: int) -> Any:
    if value is None:
        return [None] * count
    ordered = isinstance(value, tuple | list) or (isinstance(value, np.ndarray) and value.ndim)
    if not ordered or len(value) != count:
        raise FlowError(f"{name}: expected a tuple of {count}, got {value!r:.60}.")
    return value


def _numbers(name: str, value: object, shape: tuple[int, ...], dtype: Any = None) -> Array:
    try:
        if has_gaps(value, len(shape)):
            return np.ma.MaskedArray(*separate(value, shape))
        array = as_numbers(value)
        return conform(array, dtype or array.dtype, shape)
    except FlowError as error:
        raise FlowError(f"{name}: {error}") from None


def _box(name: str, low: Array, high: Array, bounded: float) -> Codec:
    shape, dtype, whole = low.shape, low.dtype, low.dtype.kind != "f"
    floor, ceiling = low.ravel(), high.ravel()
    bounds = (
        tuple(bound.astype(float).tolist()) for bound in (floor, ceiling) if low.size <= bounded
    )
    segment = Segment(name, shape, "integer" if whole else "real", *bounds)

    def encode(value: Any) -> Array:
        usual = type(value) is np.ndarray and value.shape == shape and value.dtype is dtype
        return (value if usual else _numbers(name, value, shape)).ravel()

    def decode_real(vector: Array) -> Array:
        return np.minimum(np.maximum(vector, floor), ceiling).astype(dtype).reshape(shape)

    def decode_whole(vector: Array) -> Array:
        # Python's integers compare exactly, where a bound near 2**63 would round as a float.
        entries = zip(vector.tolist(), floor.tolist(), ceiling.tolist(), strict=True)
        return np.array([min(max(round(x), a), b) for x, a, b in entries], dtype).reshape(shape)

    return Codec((segment,), encode, decode_whole if whole else decode_real)


def _choice(name: str, count: int, start: int, scalar: Callable[[int], Any]) -> Codec:
    def encode(value: Any) -> Array:
        number = _numbers(name, value, (), np.int64)
        if type(number) is not np.ndarray:
            return np.ma.MaskedArray(np.zeros(count, bool), True)
        index = int(number) - start
        if not 0 <= index < count:
            raise FlowError(f"{name}: expected {start} to {start + count - 1}, got {value}.")
        vector = np.zeros(count, bool)  # This converts to whichever dtype the port has.
        vector[index] = 1
        return vector

    segment = Segment(name, (count,), "choice")
    return Codec((segment,), encode, lambda vector: scalar(start + int(vector.argmax())))


def _choices(name: str, space: spaces.MultiDiscrete) -> Codec:
    ranges = zip(space.nvec.ravel().tolist(), space.start.ravel().tolist(), strict=True)
    return _sequence(
        [_choice(f"{name}.{i}", count, start, int) for i, (count, start) in enumerate(ranges)],
        lambda value: _numbers(name, value, space.shape).ravel(),
        lambda values: np.array(values, space.dtype).reshape(space.shape),
    )


def _sequence(
    parts: list[Codec], split: Callable[[Any], Any], assemble: Callable[[list[Any]], Any]
) -> Codec:
    """Several codecs end to end."""
    ends = np.cumsum([sum(segment.size for segment in part.segments) for part in parts]).tolist()
    spans = [slice(start, end) for start, end in zip([0, *ends], ends, strict=False)]

    def encode(value: Any) -> Array:
        vectors = [part.encode(item) for part, item in zip(parts, split(value), strict=True)]
        whole = np.concatenate(vectors or [np.zeros(0)])
        if type(whole) is np.ndarray:
            return whole
        return np.ma.MaskedArray(
            np.asarray(whole), np.concatenate([*map(np.ma.getmaskarray, vectors)])
        )

    def decode(vector: Array) -> Any:
        return assemble([part.decode(vector[at]) for part, at in zip(parts, spans, strict=True)])

    return Codec(tuple(segment for part in parts for segment in part.segments), encode, decode)
