"""Every array of a flow, with the agent axis first."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..authoring.foreign import copy_into
from ..authoring.members import State
from ..authoring.steps import ANYTHING
from ..authoring.types import Array, PortType
from ..graph.plan import Node, Plan, Port, Wire
from ..kernels import streams
from ..kernels.slots import PROVIDED, STREAM
from .arena import Arena, Need
from .arena import Parts as Parts


class Memory:
    """One arena on the flow's device, and one for the state that never leaves the host.

    An input with one undelayed source has no array of its own: it reads the source's. An input
    of the graph keeps its last value from one episode to the next.
    """

    def __init__(self, plan: Plan, seed: int, agents: int) -> None:
        self.agents = agents
        staying = set(filter(_stays_on_host, plan.ports.values()))
        wanted = list(needs(plan))
        self._main = Arena((need for need in wanted if need.key not in staying), agents)
        self._host = Arena((need for need in wanted if need.key in staying), agents)
        self._gather()
        for node in plan.nodes.values():
            self.stream(node)[:, 0] = [streams.key(seed + k, node.path) for k in range(agents)]

    def _gather(self) -> None:
        self.arena = self._main.rows
        self._parts = self._main.parts | self._host.parts
        (self.clock,), (self.learning,) = self._parts["clock"], self._parts["learning"]

    def settle(self, xp: Any) -> None:
        """Take the present values as an episode's first, and move to `xp`'s device."""
        self._main.settle(xp)
        self._host.settle(np)
        self._gather()

    def reset_episode(self, agents: Array | None = None) -> None:
        self._main.reset_episode(agents)
        self._host.reset_episode(agents)

    def copy_from(self, other: Memory) -> None:
        """Take all that a memory of the same plan holds, on whichever device."""
        copy_into(self._main.rows, other._main.rows)
        copy_into(self._host.rows, other._host.rows)

    def own(self, port: Port) -> Parts | None:
        """A port's arrays, unless it reads another's."""
        return self._parts.get(port)

    def delay_line(self, wire: Wire) -> tuple[Parts, Parts]:
        """The values on their way along a delayed wire, and the one that has arrived."""
        return self._parts[wire, "line"], self._parts[wire]

    def stream(self, node: Node) -> Any:
        return self._parts[node][0]


def needs(plan: Plan) -> Iterator[Need]:
    yield Need("clock", "", "the clock", PortType("int64", ()), learned=True)
    yield Need("learning", "", "the learning flag", PortType("bool", ()), True, learned=True)
    for node in plan.nodes.values():
        yield Need(node, node.path, "its random stream", PROVIDED[STREAM].type, learned=True)
    given = set(plan.inputs.values())
    for port in plan.ports.values():
        owner = (port.node or port).path
        if not port.wires or is_joined(port):
            lasting = port.member.learned or port.member.constant or port in given
            yield Need(port, owner, port.path, port.type, port.member.initial, lasting)
        for wire in port.wires:
            if wire.delay:
                type, initial = wire.source.type, wire.first_value
                line = type.with_axes([wire.delay, *type.axes])
                yield Need(wire, owner, str(wire), type, initial)
                yield Need((wire, "line"), owner, str(wire), line, initial)


def is_joined(port: Port) -> bool:
    """Whether an input is put together from its sources, rather than being one of them."""
    return len(port.wires) > 1 or any(w.source.type.rank != port.type.rank for w in port.wires)


def _stays_on_host(port: Port) -> bool:
    """Whether it is a host-only component's state, which none of its kernels uses."""
    if not (port.node and port.node.component.host_only and isinstance(port.member, State)):
        return False
    return not {port.name, ANYTHING} & port.node.component._read_by_kernels()
