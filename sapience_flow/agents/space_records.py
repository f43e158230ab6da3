"""Gymnasium spaces as a checkpoint holds them."""

import math
from typing import Any

import numpy as np
from gymnasium import spaces

from ..authoring.types import Array
from ..errors import FlowError
from .spaces import BOUNDED_ENTRIES

_MOST_ENTRIES = 1 << 27
"""Of a box whose bounds are single numbers, which a small file could otherwise make huge."""


def to_record(space: spaces.Space[Any]) -> list[Any]:
    match space:
        case spaces.Box():
            return ["Box", _brief(space.low), _brief(space.high), space.shape, space.low.dtype.name]
        case spaces.Discrete():
            return ["Discrete", int(space.n), int(space.start), str(space.dtype)]
        case spaces.MultiDiscrete():
            return ["MultiDiscrete", space.nvec.tolist(), space.start.tolist(), str(space.dtype)]
        case spaces.MultiBinary():
            return ["MultiBinary", space.n]
        case spaces.Dict():
            if not all(type(key) in (str, int) for key in space.spaces):
                raise FlowError("Only a Dict space whose keys are text or integers can be saved.")
            return ["Dict", [(key, to_record(part)) for key, part in space.spaces.items()]]
    assert isinstance(space, spaces.Tuple)
    return ["Tuple", [to_record(part) for part in space.spaces]]


def from_record(record: Any) -> spaces.Space[Any]:
    match record:
        case ["Box", low, high, shape, dtype]:
            low, high = (_in_full(np.array(end, dtype), shape) for end in (low, high))
            return spaces.Box(low, high, dtype=dtype)
        case ["Discrete", count, start, dtype]:
            return spaces.Discrete(count, start=start, dtype=dtype)
        case ["MultiDiscrete", counts, starts, dtype]:
            return spaces.MultiDiscrete(counts, dtype, start=starts)
        case ["MultiBinary", shape]:
            return spaces.MultiBinary(shape)
        case ["Dict", parts]:
            return spaces.Dict([(key, from_record(part)) for key, part in parts])
        case ["Tuple", parts]:
            return spaces.Tuple(map(from_record, parts))
    raise ValueError(f"{record!r:.60} is not a space")


def _brief(bound: Array) -> Any:
    """One number stands for a large bound that is the same throughout, such as an image's."""
    even = BOUNDED_ENTRIES < bound.size <= _MOST_ENTRIES and bound.min() == bound.max()
    return bound.item(0) if even else bound.tolist()


def _in_full(bound: Array, shape: list[int]) -> Array:
    even = not bound.ndim and math.prod(map(float, shape)) <= _MOST_ENTRIES
    return np.full(shape, bound) if even else bound.reshape(shape)
