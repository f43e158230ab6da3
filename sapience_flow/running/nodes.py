"""Each agent's own component for every node: made, given its arrays, set up and closed."""

import copy
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np

from ..authoring.assignment import Target, TargetWithGaps, on_host
from ..authoring.component import Component
from ..authoring.members import Input
from ..authoring.parameters import declared_parameters
from ..authoring.steps import is_kernel
from ..authoring.types import Sparse
from ..errors import blaming
from ..graph.plan import Node, Plan
from ..kernels import streams
from .device import Device
from .memory import Parts
from .schedule import Components, Schedule

_HOOKS = ("export_state", "migrate", "close")
_IMMUTABLE = (int, float, str, type(None))


def instantiate(
    plan: Plan, seed: int, agents: int, varied: Mapping[Node, Sequence[Component]]
) -> Components:
    return {
        node: [
            _instance(model, streams.key(seed + agent, node.path))
            for agent, model in enumerate(varied.get(node) or [node.component] * agents)
        ]
        for node in plan.nodes.values()
    }


def set_up(schedule: Schedule, closing: ExitStack) -> None:
    """Run each `setup` on the host, and leave the matching `close` on the stack."""
    for node in sorted(schedule.components, key=lambda node: node.path):
        instances, has_setup = schedule.components[node], _defines(node, "setup")
        if has_setup or _defines(node, "close"):
            _attach(schedule, node, for_setup=True)
        for component in instances:
            if has_setup:
                with blaming(f"{node.path}.setup"):
                    component.setup()
            vars(component)["_sealed"] = True
            if _defines(node, "close"):
                closing.callback(blaming(f"{node.path}.close")(component.close))
        if has_setup and not _runs_python(node):
            _detach(node, instances)


def adopt(components: Components, device: Device) -> None:
    for node, instances in components.items():
        if _runs_python(node) and not node.component.host_only:
            for component in instances:
                device.adopt(component)


def attach(schedule: Schedule, device: Device) -> None:
    """Give each component its own agent's arrays, if any code of its will look at them."""
    for node in schedule.components:
        if _runs_python(node) or device.name == "python":
            _attach(schedule, node, for_setup=False)


def _instance(model: Component, key: int) -> Component:
    component, attributes = object.__new__(type(model)), vars(model)
    names = declared_parameters(type(model))
    mutable = {n: attributes[n] for n in names if not isinstance(attributes[n], _IMMUTABLE)}
    vars(component).update(attributes, **copy.deepcopy(mutable) if mutable else {}, _key=key)
    return component


def _defines(node: Node, method: str) -> bool:
    return getattr(type(node.component), method) is not getattr(Component, method)


def _runs_python(node: Node) -> bool:
    """Whether it has code other than kernels to run after its setup."""
    plain = not all(map(is_kernel, node.component._steps.values()))
    return plain or any(_defines(node, hook) for hook in _HOOKS)


def _attach(schedule: Schedule, node: Node, *, for_setup: bool) -> None:
    xp, learning = schedule.xp, schedule.memory.learning
    if node.component.host_only:
        xp, learning = np, on_host(learning)
    readable, writable = {"learning": (_read_only(learning),)}, []
    for port in schedule.plan.ports_of(node):
        stored = schedule.mirrors.get(port) or schedule.storage(port)
        if isinstance(port.member, Input) or (port.member.constant and not for_setup):
            readable[port.name] = tuple(map(_read_only, stored))
        else:
            writable.append((port.name, stored, TargetWithGaps if port.gaps else Target, port.type))
    for agent, component in enumerate(schedule.components[node]):
        targets = {name: kind(_row(parts, agent), type, xp) for name, parts, kind, type in writable}
        vars(component).update(
            {name: _row(parts, agent) for name, parts in readable.items()},
            **{name: target.array for name, target in targets.items()},
            _targets=targets,
            _quick={} if for_setup else {n: target.quickest() for n, target in targets.items()},
        )


def _detach(node: Node, instances: Iterable[Component]) -> None:
    """Views would keep the host's arena alive after it has moved to the GPU."""
    for component in instances:
        for name in (*node.component._members, "learning", "_targets", "_quick"):
            del vars(component)[name]


def _row(parts: Parts, agent: int) -> Any:
    if len(parts) == 1:
        return parts[0][agent, ...]
    return Sparse(*(part[agent, ...] for part in parts))


def _read_only(array: Any) -> Any:
    if isinstance(array, np.ndarray):
        array = array.view()
        array.flags.writeable = False
    return array
