"""Put the steps in order, and refuse undelayed edges that loop or run against it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise

import networkx as nx

from ..errors import FlowError, suggest
from .document import REST
from .flatten import Scope
from .plan import Node, Plan, Step, Wire
from .text import Problems, place_of


@dataclass
class _Group:
    """Steps that run together, and the written orders that bind some of them."""

    steps: set[Step] = field(default_factory=set)
    chains: list[list[Step]] = field(default_factory=list)


def order_steps(plan: Plan, top: Scope, problems: Problems) -> None:
    """Fill in the waking order, and each phase's."""
    orderer = _Orderer(plan, problems)
    plan.wake = orderer.sort(orderer.waking(top))


class _Orderer:
    def __init__(self, plan: Plan, problems: Problems) -> None:
        self.plan, self.problems = plan, problems
        self.groups: dict[str, _Group] = {}

    def waking(self, scope: Scope) -> _Group:
        """What a graph runs each tick. Its phases are ordered on the way."""
        inner = {name: self.group_of(child) for name, child in scope.children.items()}
        listed: set[Step] = set()
        for name, phase in scope.phases.items():
            chain = self.chain(scope, scope.document.phases[name]["order"])
            phase.steps = self.sort(_Group(set(chain), [chain]))
            listed.update(chain)
        order = scope.document.order
        chain = self.chain(scope, order or ())
        listed.update(chain)
        group = _Group(set(chain), [chain])
        placed = {_child_name(scope, step) for step in listed}
        for name, child in inner.items():
            if order is None or REST in order:
                unlisted = child.steps - listed
                group.steps |= unlisted
                group.chains += [[s for s in chain if s in unlisted] for chain in child.chains]
            elif child.steps and name not in placed:
                message = "It is in no order, so it would never run. Add it to `order`."
                self.problems.add(name, scope.prefix + name, message)
        self.groups[scope.prefix] = group
        return group

    def group_of(self, child: Node | Scope | None) -> _Group:
        if isinstance(child, Scope):
            return self.groups.get(child.prefix) or self.waking(child)
        return _Group({child.main} if child else set())

    def chain(self, scope: Scope, entries: Iterable[str]) -> list[Step]:
        """The steps that a written order names."""
        chain: dict[Step, None] = {}
        for entry in (entry for entry in entries if entry != REST):
            try:
                steps = self.named(scope, entry)
                if any(step in chain for step in steps):
                    raise FlowError("It is in this order twice. Keep one.")
                chain |= dict.fromkeys(steps)
            except FlowError as error:
                self.problems.add(entry, scope.prefix + entry, str(error))
        return list(chain)

    def named(self, scope: Scope, entry: str) -> list[Step]:
        name, dot, rest = entry.partition(".")
        if name not in scope.children:
            raise FlowError(f"There is no node '{name}'. {suggest(name, scope.children)}")
        child = scope.children[name]
        if child is None:
            return []
        if isinstance(child, Scope):
            return self.named(child, rest) if dot else self.sort(self.group_of(child))
        if dot and rest not in child.component._steps:
            raise FlowError(
                f"'{name}' has no step '{rest}'. {suggest(rest, child.component._steps)}"
            )
        return [Step(child, rest) if dot else child.main]

    def sort(self, group: _Group) -> list[Step]:
        """The written orders, merged with the edges. Names break ties, never the file's layout."""
        flow = self.dependencies(group)
        self.cut_loops(flow)
        for chain in group.chains:
            rank = {step: position for position, step in enumerate(chain)}
            for writer, reader in list(flow.edges(chain)):
                wire = flow.edges[writer, reader].get("wire")
                if wire and rank.get(reader, len(chain)) < rank[writer]:
                    flow.remove_edge(writer, reader)
                    self.problems.add(
                        wire.written,
                        str(wire),
                        f"This edge runs against the order, in which {reader} comes before "
                        f"{writer}. Swap them, or add `delay: 1` to read the previous tick.",
                    )
            flow.add_edges_from(pairwise(chain))
        self.cut_loops(flow)
        return list(nx.lexicographical_topological_sort(flow, key=str))

    def dependencies(self, group: _Group) -> nx.DiGraph[Step]:
        """An edge to each reader from the first step in the group that writes what it reads."""
        flow: nx.DiGraph[Step] = nx.DiGraph()
        chained = (step for chain in group.chains for step in chain)
        steps = list(dict.fromkeys([*chained, *sorted(group.steps, key=str)]))
        flow.add_nodes_from(steps)
        writers = {port: step for step in reversed(steps) for port in self.plan.writes(step)}
        for reader in steps:
            for port in self.plan.reads(reader):
                for wire in port.origins():
                    if wire.source in writers:
                        flow.add_edge(writers[wire.source], reader, wire=wire)
        return flow

    def cut_loops(self, flow: nx.DiGraph[Step]) -> None:
        """Report one loop in each knot of steps, and untie the knot."""
        for knot in list(nx.strongly_connected_components(flow)):
            start = min(knot, key=str)
            if len(knot) > 1 or flow.has_edge(start, start):
                tangle = flow.subgraph(knot)
                self.report_loop(
                    [flow.edges[e].get("wire") for e in nx.find_cycle(tangle, start)], start
                )
                flow.remove_edges_from(list(tangle.edges))

    def report_loop(self, links: list[Wire | None], start: Step) -> None:
        wires = [wire for wire in links if wire]
        edges = "".join(f"\n    {wire}  {place_of(wire.written)}".rstrip() for wire in wires)
        cause = "These edges" if all(links) else "With the written order, these edges"
        self.problems.add(
            wires[0].written if wires else start.node.written,
            str(start),
            f"{cause} form a loop with no delay. Give one of them `delay: 1`:{edges}",
        )


def _child_name(scope: Scope, step: Step) -> str:
    return step.node.path.removeprefix(scope.prefix).partition(".")[0]
