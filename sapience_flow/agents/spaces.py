"""Gymnasium spaces as flat vectors with named segments, and back."""

import math
from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from ..authoring.gaps import has_gaps, separate
from ..authoring.types import Array, Segment
from ..authoring.values import as_numbers, conform
from ..errors import FlowError

BOUNDED_ENTRIES = 4096
"""The largest box of observations whose segment lists its bounds."""

Batch = tuple[int, ...]
"""The axes that come before a value's own: none for a lone agent, and one for a population."""


class Codec(NamedTuple):
    """`encode` makes a vector of a value. `decode` makes a valid value of any finite vector.

    A box's entries stay as they are, and a discrete choice is one-hot. What is missing is masked.
    A population's values are batched as in Gymnasium, or are an array of objects with one each.
    """

    segments: tuple[Segment, ...]
    encode: Callable[[Any], Array]
    decode: Callable[[Array], Any]


def codec(
    space: spaces.Space[Any], name: str, bounded: float = math.inf, batch: Batch = ()
) -> Codec:
    """The segment of a box with more than `bounded` entries has no bounds."""
    match space:
        case spaces.Box():
            return _box(name, space.low, space.high, bounded, batch)
        case spaces.MultiBinary():
            low = np.zeros(space.shape, space.dtype)
            return _box(name, low, np.ones_like(low), bounded, batch)
        case spaces.Discrete():
            return _choice(name, int(space.n), int(space.start), np.dtype(space.dtype), batch)
        case spaces.MultiDiscrete():
            return _choices(name, space, batch)
        case spaces.Dict():
            keys = list(space.spaces)
            return _sequence(
                [codec(space[key], f"{name}.{key}", bounded, batch) for key in keys],
                lambda value: [entry(name, value, key) for key in keys],
                lambda values: dict(zip(keys, values, strict=True)),
                batch,
            )
        case spaces.Tuple():
            parts = [codec(s, f"{name}.{i}", bounded, batch) for i, s in enumerate(space.spaces)]
            return _sequence(
                parts, lambda value: _items(name, value, len(parts), batch), tuple, batch
            )
    raise FlowError(
        f"The {name} space is {space!r}. An agent takes Box, Discrete, MultiDiscrete, "
        "MultiBinary, Dict and Tuple spaces."
    )


def one_each(values: Collection[Any]) -> Array:
    """Each agent's value as it is, in an array of objects."""
    return np.fromiter(values, object, len(values))


def is_one_each(value: object) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind == "O" and value.ndim == 1


def entry(name: str, value: Any, key: str) -> Any:
    if isinstance(value, Mapping) and key in value:
        return value[key]
    if is_one_each(value):
        return one_each([entry(name, own, key) for own in value])
    if value is not None:
        raise FlowError(f"{name}: expected a dict with the key '{key}', got {value!r:.60}.")
    return None


def _items(name: str, value: Any, count: int, batch: Batch = ()) -> Any:
    if value is None:
        return [None] * count
    if batch and is_one_each(value) and len(value):
        return map(one_each, zip(*(_items(name, own, count) for own in value), strict=True))
    ordered = isinstance(value, tuple | list) or (isinstance(value, np.ndarray) and value.ndim)
    if not ordered or len(value) != count:
        raise FlowError(f"{name}: expected a tuple of {count}, got {value!r:.60}.")
    return value


def _numbers(name: str, value: Any, shape: tuple[int, ...], dtype: Any = None) -> Array:
    try:
        if has_gaps(value, len(shape)):
            return np.ma.MaskedArray(*separate(value, shape))
        array = as_numbers(value.tolist() if shape and is_one_each(value) else value)
        return conform(array, dtype or array.dtype, shape)
    except FlowError as error:
        raise FlowError(f"{name}: {error}") from None


def _box(name: str, low: Array, high: Array, bounded: float, batch: Batch) -> Codec:
    shape, flat = (*batch, *low.shape), (*batch, low.size)
    dtype, whole = low.dtype, low.dtype.kind != "f"
    floor, ceiling = low.ravel(), high.ravel()
    bounds = (
        tuple(bound.astype(float).tolist()) for bound in (floor, ceiling) if low.size <= bounded
    )
    segment = Segment(name, low.shape, "integer" if whole else "real", *bounds)

    def encode(value: Any) -> Array:
        usual = type(value) is np.ndarray and value.shape == shape and value.dtype is dtype
        numbers: Array = value if usual else _numbers(name, value, shape)
        return numbers.reshape(flat) if batch else numbers.ravel()

    def decode_real(vector: Array) -> Array:
        return np.minimum(np.maximum(vector, floor), ceiling).astype(dtype).reshape(shape)

    def decode_whole(vector: Array) -> Array:
        return decode_real(np.rint(vector))

    def decode_huge(vector: Array) -> Array:
        # The bounds are picked, not cast, since one near 2**63 would round as a float.
        rounded = np.rint(vector) if vector.dtype.kind == "f" else vector
        under, over = rounded <= floor, rounded >= ceiling
        inside = np.where(under | over, 0, rounded).astype(dtype)
        return np.where(under, floor, np.where(over, ceiling, inside)).reshape(shape)

    if not whole:
        return Codec((segment,), encode, decode_real)
    huge = np.abs([floor, ceiling], dtype=float).max(initial=0) >= 2**53
    return Codec((segment,), encode, decode_huge if huge else decode_whole)


def _choice(name: str, count: int, start: int, dtype: np.dtype[Any], batch: Batch) -> Codec:
    """Its one-hots are flags, which convert to whichever dtype the port has."""
    options = np.arange(start, start + count)
    actions, usual = options.astype(dtype), () if batch else (int, dtype.type)

    def encode(value: Any) -> Array:
        if type(value) in usual and start <= value < start + count:
            vector = np.zeros(count, bool)
            vector[int(value) - start] = True
            return vector
        numbers = _numbers(name, value, batch, np.int64)
        if type(numbers) is not np.ndarray:
            missing = np.ma.getmaskarray(numbers)
            given = encode(np.where(missing, options[0], np.ma.getdata(numbers)))
            return np.ma.MaskedArray(given, np.repeat(missing[..., None], count, axis=-1))
        hot: Array = numbers[..., None] == options
        if np.count_nonzero(hot) < numbers.size:
            stray = numbers[~hot.any(axis=-1)][0]
            raise FlowError(f"{name}: expected {start} to {start + count - 1}, got {stray}.")
        return hot

    segment = Segment(name, (count,), "choice")
    return Codec((segment,), encode, lambda vector: actions[vector.argmax(-1)])


def _choices(name: str, space: spaces.MultiDiscrete, batch: Batch) -> Codec:
    shape, dtype = (*batch, *space.shape), np.dtype(space.dtype)
    ranges = enumerate(zip(space.nvec.ravel().tolist(), space.start.ravel().tolist(), strict=True))
    return _sequence(
        [_choice(f"{name}.{i}", count, start, dtype, batch) for i, (count, start) in ranges],
        lambda value: _numbers(name, value, shape).reshape(*batch, space.nvec.size).T,
        lambda values: np.array(values, dtype).T.reshape(shape),
        batch,
    )


def _sequence(
    parts: list[Codec],
    split: Callable[[Any], Any],
    assemble: Callable[[list[Any]], Any],
    batch: Batch,
) -> Codec:
    """Several codecs end to end."""
    ends = np.cumsum([sum(segment.size for segment in part.segments) for part in parts]).tolist()
    spans = [(..., slice(start, end)) for start, end in zip([0, *ends], ends, strict=False)]

    def encode(value: Any) -> Array:
        vectors = [part.encode(item) for part, item in zip(parts, split(value), strict=True)]
        whole = np.concatenate(vectors or [np.zeros((*batch, 0))], axis=-1)
        if type(whole) is np.ndarray:
            return whole
        missing = np.concatenate([*map(np.ma.getmaskarray, vectors)], axis=-1)
        return np.ma.MaskedArray(np.asarray(whole), missing)

    def decode(vector: Array) -> Any:
        return assemble([part.decode(vector[at]) for part, at in zip(parts, spans, strict=True)])

    return Codec(tuple(segment for part in parts for segment in part.segments), encode, decode)
