"""What a drawing of a graph shows, whatever its format."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ..graph.plan import Node, Plan, Port, Wire

Kind = Literal["node", "input", "output"]


class Row(NamedTuple):
    """A port. It is `asleep` if only the steps of phases read it."""

    name: str
    type: str
    sources: list[str]
    asleep: bool


@dataclass(eq=False)
class Box:
    """A node, or an input or output of the graph or of a subgraph."""

    id: str
    path: str
    kind: Kind
    subtitle: str
    steps: list[int] = field(default_factory=list)
    """Its places in the order of a tick, counted from 1."""
    inputs: list[Row] = field(default_factory=list)
    outputs: list[Row] = field(default_factory=list)

    @property
    def title(self) -> str:
        return self.path.rpartition(".")[2]

    @property
    def order(self) -> str:
        """Such as "3-5, 9"."""
        firsts = [n for n in self.steps if n - 1 not in self.steps]
        lasts = [n for n in self.steps if n + 1 not in self.steps]
        runs = zip(firsts, lasts, strict=True)
        return ", ".join(str(a) if a == b else f"{a}-{b}" for a, b in runs)


class Arrow(NamedTuple):
    """All the edges that run alike from one box to another."""

    source: Box
    target: Box
    delay: int
    asleep: bool

    @property
    def lateness(self) -> str:
        return f"{self.delay} ticks" if self.delay > 1 else ""


@dataclass
class Group:
    """The graph, or a subgraph."""

    boxes: list[Box] = field(default_factory=list)
    groups: dict[str, Group] = field(default_factory=dict)

    def add(self, box: Box) -> None:
        group = self
        for name in box.path.split(".")[:-1]:
            group = group.groups.setdefault(name, Group())
        group.boxes.append(box)


class Diagram:
    """Arrows join whole boxes, and the boxes list their wired ports unless it is `brief`."""

    def __init__(self, plan: Plan, *, brief: bool) -> None:
        self.plan, self.root = plan, Group()
        self.boxes: dict[Node | Port | str, Box] = {}
        self.arrows: dict[Arrow, list[str]] = {}
        """With the edges that each stands for."""
        for port in (port for port in plan.ports.values() if not port.node):
            self._add(port, port.path, "input", str(port.type))
        for node in dict.fromkeys([*(step.node for step in plan.steps), *plan.nodes.values()]):
            every = f", every {node.every} ticks" if node.every > 1 else ""
            self._add(node, node.path, "node", type(node.component).__name__ + every)
        for number, step in enumerate(plan.wake, 1):
            self.boxes[step.node].steps.append(number)
        for name, port in plan.outputs.items():
            box = self._add(name, name, "output", str(port.type))
            self.arrows[Arrow(self._box(port), box, 0, False)] = [f"{port.path} -> {name}"]

        read_awake = {port for step in plan.wake for port in plan.reads(step)}
        awake = [wire for wire in plan.wires if wire.target in read_awake or not wire.target.node]
        for wire in awake if brief else awake + [w for w in plan.wires if w not in awake]:
            arrow = Arrow(self._box(wire.source), self._box(wire.target), wire.delay, False)
            if arrow not in self.arrows:
                arrow = arrow._replace(asleep=wire not in awake)
            self.arrows.setdefault(arrow, []).append(str(wire))
        if not brief:
            self._list_ports(awake)

    def _add(self, key: Node | Port | str, path: str, kind: Kind, subtitle: str) -> Box:
        self.boxes[key] = box = Box(f"n{len(self.boxes)}", path, kind, subtitle)
        self.root.add(box)
        return box

    def _box(self, port: Port) -> Box:
        return self.boxes[port.node or port]

    def _list_ports(self, awake: list[Wire]) -> None:
        used_awake = {
            *self.plan.outputs.values(),
            *(p for w in awake for p in (w.source, w.target)),
        }
        sources = {*self.plan.outputs.values(), *(wire.source for wire in self.plan.wires)}
        for port in sorted(self.plan.ports.values(), key=lambda port: port not in used_awake):
            if port.node and (port.wires or port in sources):
                feeds = [w.source.path + (f" (-{w.delay})" if w.delay else "") for w in port.wires]
                row = Row(port.name, str(port.type), feeds, port not in used_awake)
                (self._box(port).inputs if feeds else self._box(port).outputs).append(row)
