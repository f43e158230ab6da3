"""Carrying what nodes have learned from one flow into another."""

from dataclasses import dataclass, field
from typing import Any

from ..authoring.assignment import on_host
from ..authoring.foreign import copy_into
from ..errors import FlowError, blaming
from ..graph.plan import Node, Port
from .schedule import Schedule
from .snapshot import export_one


@dataclass
class Transfer:
    """The nodes whose learning was taken, and the reason for each that was not."""

    taken: list[str] = field(default_factory=list)
    left: dict[str, str] = field(default_factory=dict)

    def __str__(self) -> str:
        lines = [f"{path}: taken" for path in self.taken]
        return "\n".join(
            lines + [f"{path}: not taken, as {why}" for path, why in self.left.items()]
        )


def transfer(source: Schedule, target: Schedule) -> Transfer:
    """A node is taken whole, if its name, its type and the shapes of what it learns all match."""
    agents = source.memory.agents
    if agents not in (1, target.memory.agents):
        raise FlowError(
            f"{agents} agents cannot teach {target.memory.agents}. Use as many, or one."
        )
    report = Transfer()
    for path in sorted(source.plan.nodes.keys() | target.plan.nodes.keys()):
        old, new = source.plan.nodes.get(path), target.plan.nodes.get(path)
        if not (_learns(source, old) or _learns(target, new)):
            continue
        if not (old and new):
            report.left[path] = f"only the {'source' if old else 'new graph'} has it"
        elif obstacle := _obstacle(source, old, target, new):
            report.left[path] = obstacle
        else:
            _copy(source, old, target, new)
            report.taken.append(path)
    return report


def _learned(schedule: Schedule, node: Node) -> dict[str, Port]:
    return {port.name: port for port in schedule.plan.ports_of(node) if port.member.learned}


def _learns(schedule: Schedule, node: Node | None) -> bool:
    return node is not None and (bool(_learned(schedule, node)) or node.component._wraps_state())


def _obstacle(source: Schedule, old: Node, target: Schedule, new: Node) -> str | None:
    was, now = (f"{type(n.component).__name__} version {n.component.version}" for n in (old, new))
    if was != now:
        return f"it was {was} and is {now}"
    before, after = _learned(source, old), _learned(target, new)
    for name in sorted(before.keys() | after.keys()):
        was, now = (_form(ports.get(name)) for ports in (before, after))
        if was != now:
            return f"{name} was {was} and is {now}"
    for table in (port for port in target.plan.ports_of(new) if port.member.constant):
        twin = source.plan.ports.get(table.path)
        if not (twin and _same(source.storage(twin)[-1], target.storage(table)[-1])):
            return f"its table {table.name} differs"
    saved, own = (export_one(n, s.components[n][0]) for s, n in ((source, old), (target, new)))
    for key, array in own.items():  # An empty one is a buffer that has yet to grow.
        shape = saved[key].shape if key in saved else "absent"
        if array.size and shape != array.shape:
            return f"{key} was {shape} and is {array.shape}"
    return None


def _same(one: Any, many: Any) -> bool:
    """Whether two agent-first arrays agree. One agent's is compared with each of the other's."""
    return bool(one.shape[1:] == many.shape[1:] and (on_host(one) == on_host(many)).all())


def _form(port: Port | None) -> str:
    if port is None:
        return "absent"
    low, high = port.index_limits
    return str(port.type) + (f" up to {high}" if high - low < float("inf") else "")


def _copy(source: Schedule, old: Node, target: Schedule, new: Node) -> None:
    before = _learned(source, old)
    for name, port in _learned(target, new).items():
        for array, value in zip(target.storage(port), source.storage(before[name]), strict=True):
            copy_into(array, value)
    teachers = source.components[old]
    for agent, component in enumerate(target.components[new]):
        if component._wraps_state():
            state = export_one(old, teachers[agent % len(teachers)])
            with blaming(f"{new.path}.import_state"):
                component.import_state({key: array.copy() for key, array in state.items()})
