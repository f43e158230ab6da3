"""Carrying what nodes have learned from one flow into another."""

from dataclasses import dataclass, field

from ..authoring.assignment import on_host
from ..errors import FlowError
from ..graph.plan import Node, Port
from .schedule import Schedule
from .snapshot import wraps_state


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
    return node is not None and (bool(_learned(schedule, node)) or wraps_state(node.component))


def _obstacle(source: Schedule, old: Node, target: Schedule, new: Node) -> str | None:
    was, now = (f"{type(n.component).__name__} version {n.component.version}" for n in (old, new))
    if was != now:
        return f"it was {was} and is {now}"
    before, after = _learned(source, old), _learned(target, new)
    for name in sorted(before.keys() | after.keys()):
        was, now = (_form(ports.get(name)) for ports in (before, after))
        if was != now:
            return f"{name} was {was} and is {now}"
    if wraps_state(new.component):
        states = (s.components[n][0].export_state() for s, n in ((source, old), (target, new)))
        saved, own = ({key: array.shape for key, array in state.items()} for state in states)
        if changed := next((key for key in own if saved.get(key) != own[key]), None):
            return f"{changed} was {saved.get(changed)} and is {own[changed]}"
    return None


def _form(port: Port | None) -> str:
    if port is None:
        return "absent"
    low, high = port.index_limits
    return str(port.type) + (f" up to {high}" if high - low < float("inf") else "")


def _copy(source: Schedule, old: Node, target: Schedule, new: Node) -> None:
    before = _learned(source, old)
    for name, port in _learned(target, new).items():
        for array, value in zip(target.storage(port), source.storage(before[name]), strict=True):
            array[...] = target.xp.asarray(on_host(value))
    teachers = source.components[old]
    for agent, component in enumerate(target.components[new] if wraps_state(new.component) else ()):
        state = teachers[agent % len(teachers)].export_state()
        component.import_state({key: array.copy() for key, array in state.items()})
