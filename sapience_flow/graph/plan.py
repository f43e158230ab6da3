"""A graph with its subgraphs flattened: nodes, ports, wires and steps, named by dotted paths."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ..authoring.component import Component
from ..authoring.members import Input, Member, Output
from ..authoring.ranges import UNLIMITED, Limits
from ..authoring.sizes import Sizes
from ..authoring.steps import ANYTHING, MAIN, is_kernel, mentions, only_learns
from ..authoring.types import PortType
from ..errors import FlowError, suggest
from ..memo import memoised


@dataclass(eq=False)
class Node:
    """A component in a graph. `written` is the name as the file has it, with its place."""

    path: str
    written: str
    component: Component
    every: int = 1

    @property
    def main(self) -> Step:
        steps = self.component._steps
        return Step(self, MAIN if MAIN in steps else next(iter(steps)))


@dataclass(eq=False)
class Port:
    """A node's port or state or, if it has no node, an input of the graph or of a subgraph."""

    path: str
    written: str
    member: Member
    sizes: Sizes
    type: PortType
    node: Node | None = None
    wires: list[Wire] = field(default_factory=list)
    limits: Limits = UNLIMITED
    gaps: bool = False
    """Whether it may hold NaN for a missing value."""
    refuser: Port | None = None
    """For an input of the graph, a reader that cannot take gaps."""

    @property
    def name(self) -> str:
        return self.path.rpartition(".")[2]

    @property
    def is_sized(self) -> bool:
        return all(isinstance(axis, int) for axis in self.type.axes)

    @property
    def index_limits(self) -> Limits:
        """The limits that the engine enforces: those of whole numbers, which may be indices."""
        return UNLIMITED if self.type.dtype.startswith("float") else self.limits

    def origins(self) -> Iterator[Wire]:
        """The undelayed wires that bring this port its value, from behind subgraph inputs too."""
        for wire in self.wires:
            if not wire.delay:
                yield from wire.source.origins() if wire.source.wires else [wire]


@dataclass(eq=False)
class Wire:
    source: Port
    target: Port
    written: str
    delay: int = 0
    initial: float | None = None

    @property
    def first_value(self) -> float:
        """What a delayed wire carries until the first value arrives."""
        reader = self.target.member
        if self.initial is not None:
            return self.initial
        optional = isinstance(reader, Input) and reader.optional
        return (reader if optional else self.source.member).initial

    @property
    def gaps(self) -> bool:
        """Whether it may carry NaN: its source's, or its reader's neutral value at first."""
        return self.source.gaps or (self.target.gaps and math.isnan(self.first_value))

    def __str__(self) -> str:
        return f"{self.source.path} -> {self.target.path}"


class Step(NamedTuple):
    node: Node
    method: str

    def __str__(self) -> str:
        return self.node.path if self == self.node.main else f"{self.node.path}.{self.method}"

    @property
    def is_kernel(self) -> bool:
        return is_kernel(self.node.component._steps[self.method])

    @property
    def only_learns(self) -> bool:
        return only_learns(self.node.component._steps[self.method])

    @property
    def members(self) -> tuple[str, ...]:
        """The ports and state that it uses. Those that no step mentions count as the main one's."""
        return _members_by_step(type(self.node.component), self.node.main.method)[self.method]


@dataclass(eq=False)
class Phase:
    """Steps that repeat after the waking ones while `condition` holds, `passes` times at most."""

    name: str
    condition: Port
    passes: int
    after: Phase | None
    learns: bool
    steps: list[Step] = field(default_factory=list)


@dataclass
class Plan:
    nodes: dict[str, Node] = field(default_factory=dict)
    ports: dict[str, Port] = field(default_factory=dict)
    inputs: dict[str, Port] = field(default_factory=dict)
    outputs: dict[str, Port] = field(default_factory=dict)
    aliases: dict[str, Port] = field(default_factory=dict)
    """The outputs of the graph and of its subgraphs, by their own paths."""
    wake: list[Step] = field(default_factory=list)
    phases: list[Phase] = field(default_factory=list)

    @property
    def steps(self) -> list[Step]:
        """Every step, in the order of a tick."""
        return [*self.wake, *(step for phase in self.phases for step in phase.steps)]

    @property
    def wires(self) -> list[Wire]:
        return [wire for port in self.ports.values() for wire in port.wires]

    def port(self, path: str) -> Port:
        if port := self.ports.get(path) or self.aliases.get(path):
            return port
        raise FlowError(f"There is no port or state '{path}'. {suggest(path, self.ports)}")

    def ports_of(self, node: Node) -> list[Port]:
        return [self.ports[f"{node.path}.{name}"] for name in node.component._members]

    def reads(self, step: Step) -> list[Port]:
        return self._used(step, Input)

    def writes(self, step: Step) -> list[Port]:
        return self._used(step, Output)

    def _used(self, step: Step, kind: type[Member]) -> list[Port]:
        ports = (self.ports[f"{step.node.path}.{name}"] for name in step.members)
        return [port for port in ports if isinstance(port.member, kind)]


@memoised
def _members_by_step(component: type[Component], main: str) -> dict[str, tuple[str, ...]]:
    used = {method: mentions(component, method) for method in component._steps}
    used[main] |= component._members.keys() - set().union(*used.values())
    return {
        step: tuple(name for name in component._members if name in names or ANYTHING in names)
        for step, names in used.items()
    }
