"""Each agent's own component for every node: made, given its arrays, set up and closed."""

import copy
from contextlib import ExitStack
from typing import Any

import numpy as np

from ..authoring.assignment import Target, TargetWithGaps
from ..authoring.component import Component
from ..authoring.members import Input
from ..authoring.parameters import declared_parameters
from ..authoring.types import Sparse
from ..errors import blaming
from ..graph.plan import Plan
from ..kernels import streams
from .schedule import Components, Schedule


def instantiate(plan: Plan, seed: int, agents: int) -> Components:
    components = {
        node: [copy.copy(node.component) for _ in range(agents)] for node in plan.nodes.values()
    }
    for node, instances in components.items():
        for agent, component in enumerate(instances):
            parameters = {n: getattr(component, n) for n in declared_parameters(type(component))}
            vars(component).update(
                copy.deepcopy(parameters), _key=streams.key(seed + agent, node.path)
            )
    return components


def attach(schedule: Schedule, *, for_setup: bool = False) -> None:
    """Give every component its own agent's view of its arrays."""
    for node, instances in schedule.components.items():
        ports = schedule.plan.ports_of(node)
        for agent, component in enumerate(instances):
            arrays, targets = {}, {}
            for port in ports:
                reads = isinstance(port.member, Input) or (port.member.constant and not for_setup)
                parts = [_view(part, agent, reads) for part in schedule.storage(port)]
                arrays[port.name] = array = Sparse(*parts) if port.type.sparse else parts[0]
                if not reads:
                    kind = TargetWithGaps if port.gaps else Target
                    targets[port.name] = kind(array, port.type, schedule.xp)
            vars(component).update(
                arrays,
                learning=_view(schedule.memory.learning, agent, read_only=True),
                _targets=targets,
                _quick={name: target.quickest() for name, target in targets.items()},
            )


def set_up(components: Components, closing: ExitStack) -> None:
    """Run each `setup`, and leave the matching `close` on the stack."""
    for node in sorted(components, key=lambda node: node.path):
        for component in components[node]:
            with blaming(f"{node.path}.setup"):
                component.setup()
            vars(component)["_sealed"] = True
            if type(component).close is not Component.close:
                closing.callback(blaming(f"{node.path}.close")(component.close))


def _view(array: Any, agent: int, read_only: bool) -> Any:
    view = array[agent, ...]
    if read_only and isinstance(view, np.ndarray):
        view.flags.writeable = False
    return view
