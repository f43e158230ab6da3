"""One block of bytes, with a row for each agent, cut into typed arrays."""

import math
import mmap
from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

import numpy as np

from ..authoring.foreign import library_of
from ..authoring.types import Array, PortType
from ..graph import limits

Parts = tuple[Any, ...]
"""The agent-first arrays that store one value: one array, or indices and values."""

_LINE = 64


class Need(NamedTuple):
    """A value to be stored. It counts towards the size of its `owner`, a node or an input."""

    key: Hashable
    owner: str
    name: str
    type: PortType
    initial: float = 0
    learned: bool = False


class Arena:
    """What an episode's end resets comes first in each row, so that one copy resets it."""

    def __init__(self, needs: Iterable[Need], agents: int) -> None:
        needs = sorted(needs, key=lambda need: need.learned)
        self._layout: dict[Hashable, list[tuple[int, int, str, tuple[int, ...]]]] = {}
        end = self._episodic = 0
        for need in needs:
            for dtype, shape in need.type.parts:
                size = math.prod(shape) * np.dtype(dtype).itemsize
                start = _round_up(end, _LINE if size >= _LINE else 8)
                end = start + size
                self._layout.setdefault(need.key, []).append((start, end, dtype, shape))
            self._episodic = self._episodic if need.learned else end
        self._view(_zeros(agents, _round_up(end, _LINE)))
        for need in needs:
            if need.initial:
                self.parts[need.key][0][...] = need.initial

    def _view(self, rows: Any) -> None:
        self.rows = rows
        self.parts: dict[Hashable, Parts] = {
            key: tuple(
                rows[:, start:end].view(dtype).reshape(len(rows), *shape)
                for start, end, dtype, shape in blocks
            )
            for key, blocks in self._layout.items()
        }

    def settle(self, xp: Any) -> None:
        """Take the present values as an episode's first, and move to `xp`'s device."""
        if xp is not np:
            rows = xp.empty(self.rows.shape, np.uint8)
            rows.set(self.rows)
            self._view(rows)
        self._episode = self.rows[:, : self._episodic]
        self._episode_start = self._episode.copy()

    def reset_episode(self, agents: Array | None) -> None:
        """For the agents with these numbers, or for all."""
        if self._episodic:
            which = ... if agents is None else library_of(self.rows).asarray(agents)
            self._episode[which] = self._episode_start[which]


def _zeros(rows: int, width: int) -> Array:
    if rows * width > limits.ARRAY_BYTES:
        raise MemoryError
    try:
        # NumPy would ask for huge pages, and the first touch of those stalls a tick.
        pages = mmap.mmap(-1, rows * width or 1, access=mmap.ACCESS_COPY)
    except OSError as error:
        raise MemoryError from error
    return np.ndarray((rows, width), np.uint8, pages)


def _round_up(size: int, unit: int) -> int:
    return -(-size // unit) * unit
