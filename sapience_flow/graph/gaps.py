"""Work out which ports may hold missing values, and keep those from readers that cannot."""

from collections import defaultdict

from .plan import Plan, Port
from .text import Problems


def check_gaps(plan: Plan, problems: Problems) -> None:
    """An input of the graph has gaps if all its readers take them. A subgraph's relays them."""
    targets: defaultdict[Port, list[Port]] = defaultdict(list)
    for wire in plan.wires:
        targets[wire.source].append(wire.target)
    shown = set(plan.outputs.values())
    for port in plan.ports.values():
        port.gaps = port.member.gaps
    for port in plan.inputs.values():
        readers = [reader for reader in _reached(port, targets) if reader.node]
        port.refuser = next((reader for reader in readers if not reader.gaps), None)
        only_shown = port in shown and not readers
        port.gaps = port.type.may_have_gaps and not (port.refuser or only_shown)
    for source in [port for port in plan.ports.values() if port.gaps]:
        reached = _reached(source, targets)
        for port in reached:
            port.gaps |= not port.node
        carriers = {source, *(port for port in reached if not port.node)}
        for wire in (w for port in reached if not port.gaps for w in port.wires):
            if wire.source in carriers:
                message = (
                    f"It cannot take gaps, and {source.path} may have them. "
                    "Declare it with gaps=True, or put a node that fills them between."
                )
                problems.add(wire.written, wire.target.path, message)


def _reached(source: Port, targets: defaultdict[Port, list[Port]]) -> list[Port]:
    """The inputs that a port feeds, and those behind any that are a subgraph's."""
    reached = list(targets[source])
    for port in reached:
        reached += targets[port]
    return reached
