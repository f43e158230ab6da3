"""All of a flow's state as named arrays, out to a checkpoint and back in."""

import json
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from itertools import chain
from typing import Annotated, Any

import numpy as np
from annotated_types import MaxLen, Predicate

from ..authoring.assignment import on_host
from ..authoring.component import Component
from ..authoring.foreign import copy_into, library_of
from ..authoring.ranges import finite_fault, range_fault
from ..authoring.types import Array, Sparse
from ..authoring.values import as_numbers, conform
from ..errors import FlowError, blaming
from ..graph.plan import Node, Port
from ..graph.record import GraphRecord, decoded
from ..storage import container
from .memory import Parts
from .schedule import Schedule
lazy from .flow import Flow

BESIDE = "+"
"""Starts the name of an array that is not the flow's, such as a body's."""


@dataclass
class Header:
    graph: GraphRecord
    seed: Annotated[str, Predicate(str.isdecimal), MaxLen(1000)]
    agents: int | None
    learning: bool
    versions: dict[str, int]
    generators: dict[str, list[str]]
    """The state of each node's `rng`, as JSON for each agent, if it has been used."""
    vary: str = "{}"
    """Each agent's own parameters, as JSON."""

    @classmethod
    def read(cls, reader: container.Reader) -> Header:
        return container.parse(cls, reader.header.get("flow"))

    def options(self) -> dict[str, Any]:
        """The keywords with which the flow was built, other than its device."""
        return {"seed": int(self.seed), "agents": self.agents, "vary": decoded(self.vary)}


def save(
    flow: Flow,
    path: str | os.PathLike[str],
    notes: Mapping[str, Any],
    beside: Mapping[str, Array],
) -> None:
    schedule = flow._schedule
    outside = exported(schedule)
    unsound = (f"In {name}, {fault}." for name in outside if (fault := finite_fault(outside[name])))
    if fault := next(chain(_faults(schedule), unsound), None):
        raise FlowError(f"Nothing was saved, since the state is unsound. {fault}")
    versions = {path: node.component.version for path, node in schedule.plan.nodes.items()}
    record, generators = GraphRecord.of(flow.graph), generator_states(schedule)
    vary = json.dumps(flow.vary)
    header = Header(record, str(flow.seed), flow.agents, flow.learning, versions, generators, vary)
    arrays = _declared(schedule) | outside
    arrays |= {BESIDE + name: array for name, array in beside.items()}
    container.write(path, {"flow": asdict(header), **notes}, arrays)


def restore(schedule: Schedule, header: Header, reader: container.Reader) -> dict[str, Array]:
    """Put a checkpoint's state into a new flow, and return the arrays that were beside it."""
    outdated = _outdated(schedule, header.versions)
    declared = _declared(schedule)
    targets, loose, faults = dict(declared), {}, []
    old: defaultdict[str, dict[str, Array]] = defaultdict(dict)
    for entry in reader.entries:
        node, _, member = entry.name.rpartition(".")
        target = targets.pop(entry.name, None)
        if entry.name.startswith(BESIDE) or "@" in entry.name:
            loose[entry.name] = reader.load(entry)
        elif node in outdated and "#" not in member:
            old[node][member] = reader.load(entry)
        elif target is not None and (target.dtype.str, target.shape) == entry[1:]:
            reader.into(target, library_of(target))
        else:
            saved, here = _describe(reader.load(entry)), _describe(target)
            faults.append(f"{entry.name} is {saved} in the file, and {here} in this graph.")
    missing = (name for name in targets if name.rpartition(".")[0] not in outdated)
    faults += [f"{name} is missing from the file." for name in missing]
    saved_by, kept_by = (
        {n.partition("@")[0] for n in names if n[0] != BESIDE}
        for names in (loose, exported(schedule))
    )
    wrappers = {node.path for node, _, _ in _wrappers(schedule)}
    for path in sorted(((saved_by - wrappers) | (kept_by - saved_by)) - outdated.keys()):
        faults.append(f"{path} has outside state in only one of the file and this graph.")
    if faults:
        raise FlowError(" ".join(faults[:5]) + " To take what matches, use flow.learn_from.")
    for path in outdated:
        _migrate(schedule, outdated[path], header.versions[path], old[path], declared)
    if fault := next(_faults(schedule), None):
        raise FlowError(f"its state is impossible. {fault}")
    if not 0 <= schedule.memory.clock.min() <= schedule.memory.clock.max() < 2**62:
        raise FlowError("its clock is impossible.")
    set_generator_states(schedule, header.generators)
    import_all(schedule, loose)
    return {name[1:]: array for name, array in loose.items() if name.startswith(BESIDE)}


def generator_states(schedule: Schedule) -> dict[str, list[str]]:
    return {
        node.path: [
            json.dumps(c.rng.bit_generator.state, default=np.ndarray.tolist) for c in agents
        ]
        for node, agents in schedule.components.items()
        if any("rng" in vars(component) for component in agents)
    }


def set_generator_states(schedule: Schedule, states: Mapping[str, list[str]]) -> None:
    for node, agents in schedule.components.items():
        with blaming(f"The random stream of {node.path}"):
            for component, text in zip(
                agents, states.get(node.path, ()), strict=node.path in states
            ):
                state = json.loads(text)
                if not 0 <= state["buffer_pos"] <= len(state["buffer"]):
                    raise FlowError("it points outside its buffer.")
                component.rng.bit_generator.state = state


def exported(schedule: Schedule) -> dict[str, Array]:
    """What components keep outside the flow, named `node@agent/key`."""
    return {
        f"{node.path}@{agent}/{key}": array
        for node, agent, component in _wrappers(schedule)
        for key, array in export_one(node, component).items()
    }


def export_one(node: Node, component: Component) -> dict[str, Array]:
    with blaming(f"{node.path}.export_state"):
        state = component.export_state().items()
        return {key: np.asarray(as_numbers(on_host(value)), order="C") for key, value in state}


def import_all(schedule: Schedule, arrays: Mapping[str, Array]) -> None:
    by_owner = by_prefix({name: array.copy() for name, array in arrays.items()})
    for node, agent, component in _wrappers(schedule):
        with blaming(f"{node.path}.import_state"):
            component.import_state(by_owner[f"{node.path}@{agent}"])


def by_prefix(arrays: Mapping[str, Array]) -> defaultdict[str, dict[str, Array]]:
    """Arrays named `prefix/rest`, by those two parts."""
    groups: defaultdict[str, dict[str, Array]] = defaultdict(dict)
    for name, array in arrays.items():
        prefix, _, rest = name.partition("/")
        groups[prefix][rest] = array
    return groups


def _wrappers(schedule: Schedule) -> Iterator[tuple[Node, int, Component]]:
    for node, agents in schedule.components.items():
        if node.component._wraps_state():
            yield from ((node, agent, component) for agent, component in enumerate(agents))


def _values(schedule: Schedule) -> Iterator[tuple[str, Port, Parts]]:
    """Each stored value with the port whose declaration it must keep to."""
    for path, port in schedule.plan.ports.items():
        if (parts := schedule.memory.own(port)) and not port.member.constant:
            yield path, port, parts
        for i, wire in enumerate(port.wires):
            if wire.delay:
                line, arrived = schedule.memory.delay_line(wire)
                carried = replace(wire.source, gaps=wire.gaps)
                yield f"{path}#{i}/line", carried, line
                yield f"{path}#{i}/arrived", carried, arrived


def _declared(schedule: Schedule) -> dict[str, Any]:
    arrays = {"#clock": schedule.memory.clock}
    arrays |= {f"{n.path}#stream": schedule.memory.stream(n) for n in schedule.plan.nodes.values()}
    for name, port, parts in _values(schedule):
        names = [f"{name}/{half}" for half in Sparse._fields] if port.type.sparse else [name]
        arrays |= zip(names, parts, strict=True)
    return arrays


def _faults(schedule: Schedule) -> Iterator[str]:
    """Floats need only be finite: it is whole numbers that kernels use as indices."""
    for name, port, parts in _values(schedule):
        fault = finite_fault(parts[-1], port.member.initial, gaps=port.gaps)
        if fault := fault or range_fault(parts, port.type, port.index_limits):
            yield f"In {name}, {fault}."


def _outdated(schedule: Schedule, versions: Mapping[str, int]) -> dict[str, Node]:
    outdated = {}
    for path, node in schedule.plan.nodes.items():
        current = node.component.version
        if (saved := versions.get(path, current)) > current:
            kind = type(node.component).__name__
            raise FlowError(
                f"{path} has version {saved} of {kind}, and this is {current}. Upgrade."
            )
        if saved < current:
            outdated[path] = node
    return outdated


def _migrate(
    schedule: Schedule, node: Node, version: int, old: dict[str, Array], targets: dict[str, Any]
) -> None:
    with blaming(f"{node.path}.migrate"):
        for agent, component in enumerate(schedule.components[node]):
            state = component.migrate(version, {name: old[name][agent, ...] for name in old})
            for name, value in state.items():
                if (target := targets.get(f"{node.path}.{name}")) is None:
                    raise FlowError(f"'{name}' is not declared.")
                copy_into(target[agent, ...], conform(value, target.dtype, target.shape[1:]))


def _describe(array: Any) -> str:
    if array is None or not array.ndim:
        return "absent"
    agents = f" for {len(array)} agents" if len(array) != 1 else ""
    return f"{array.dtype}{list(array.shape[1:])}{agents}"
