"""Every array of a flow, in one arena with the agent axis first."""

import math
import mmap
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from ..authoring.types import PortType
from ..errors import FlowError
from ..graph import limits
from ..graph.plan import Node, Plan, Port, Wire
from ..kernels import streams
from ..kernels.slots import PROVIDED, STREAM

Parts = tuple[Any, ...]
"""The agent-first arrays that store one value: one array, or indices and values."""

_LINE = 64


class _Need(NamedTuple):
    key: Hashable
    owner: str
    type: PortType
    initial: float = 0
    learned: bool = False


class Memory:
    """The arena. What an episode's end resets comes first, so that one copy resets it.

    An input with one undelayed source has no array of its own: it reads the source's. An input
    of the graph keeps its last value from one episode to the next.
    """

    def __init__(self, plan: Plan, seed: int, agents: int) -> None:
        self.agents = agents
        needs = sorted(_needs(plan), key=lambda need: need.learned)
        self._layout: dict[Hashable, list[tuple[int, int, str, tuple[int, ...]]]] = {}
        end = self._episodic = 0
        for need in needs:
            for dtype, shape in need.type.parts:
                size = math.prod(shape) * np.dtype(dtype).itemsize
                start = _round_up(end, _LINE if size >= _LINE else 8)
                end = start + size
                self._layout.setdefault(need.key, []).append((start, end, dtype, shape))
            self._episodic = self._episodic if need.learned else end
        self._needs, self._width = needs, _round_up(end, _LINE)
        with self._needing_room():
            if agents * self._width > limits.ARRAY_BYTES:
                raise MemoryError
            # NumPy would ask for huge pages, and the first touch of those stalls a tick.
            pages = mmap.mmap(-1, agents * self._width or 1, access=mmap.ACCESS_COPY)
        self._view(np.ndarray((agents, self._width), np.uint8, pages))
        for need in needs:
            if need.initial:
                self._parts[need.key][0][...] = need.initial
        for node in plan.nodes.values():
            self.stream(node)[:, 0] = [streams.key(seed + k, node.path) for k in range(agents)]

    @contextmanager
    def _needing_room(self) -> Iterator[None]:
        try:
            yield
        except (MemoryError, OSError):
            largest = max(self._needs, key=lambda need: limits.bytes_of(need.type))
            raise FlowError(
                f"There is no room for {self.agents * self._width / 1e9:,.1f} GB of arrays. "
                f"The largest is {largest.owner}, of {largest.type}."
            ) from None

    def _view(self, arena: Any) -> None:
        self.arena = arena
        self._parts = {
            key: tuple(
                arena[:, start:end].view(dtype).reshape(self.agents, *shape)
                for start, end, dtype, shape in blocks
            )
            for key, blocks in self._layout.items()
        }
        (self.clock,), (self.learning,) = self._parts["clock"], self._parts["learning"]

    def settle(self, xp: Any) -> None:
        """Take the present values as an episode's first, and move to `xp`'s device."""
        if xp is not np:
            with self._needing_room():
                arena = xp.empty(self.arena.shape, np.uint8)
            arena.set(self.arena)
            self._view(arena)
        self._episode_start = self.arena[:, : self._episodic].copy()

    def reset_episode(self) -> None:
        self.arena[:, : self._episodic] = self._episode_start

    def own(self, port: Port) -> Parts | None:
        """A port's arrays, unless it reads another's."""
        return self._parts.get(port)

    def delay_line(self, wire: Wire) -> tuple[Parts, Parts]:
        """The values on their way along a delayed wire, and the one that has arrived."""
        return self._parts[wire, "line"], self._parts[wire]

    def stream(self, node: Node) -> Any:
        return self._parts[node][0]


def _needs(plan: Plan) -> Iterator[_Need]:
    yield _Need("clock", "the clock", PortType("int64", ()), learned=True)
    yield _Need("learning", "the learning flag", PortType("bool", ()), True, learned=True)
    for node in plan.nodes.values():
        yield _Need(node, node.path, PROVIDED[STREAM].type, learned=True)
    given = set(plan.inputs.values())
    for port in plan.ports.values():
        if not port.wires or is_joined(port):
            lasting = port.member.learned or port.member.constant or port in given
            yield _Need(port, port.path, port.type, port.member.initial, lasting)
        for wire in port.wires:
            if wire.delay:
                type, initial = wire.source.type, wire.first_value
                yield _Need(wire, str(wire), type, initial)
                yield _Need(
                    (wire, "line"), str(wire), type.with_axes([wire.delay, *type.axes]), initial
                )


def is_joined(port: Port) -> bool:
    """Whether an input is put together from its sources, rather than being one of them."""
    return len(port.wires) > 1 or any(w.source.type.rank != port.type.rank for w in port.wires)


def _round_up(size: int, unit: int) -> int:
    return -(-size // unit) * unit
