"""Asking components for their views."""

import copy
from collections.abc import Iterator

import numpy as np

from ..authoring.assignment import on_host
from ..authoring.component import Component
from ..authoring.types import Sparse
from ..authoring.views import Picture, Plot, View
from ..errors import FlowError, blaming
from .schedule import Schedule


def views(schedule: Schedule, agent: int) -> Iterator[View]:
    """Each comes from a copy of the component that has read-only host arrays."""
    for node, instances in schedule.components.items():
        if type(node.component).views is Component.views:
            continue
        viewer = copy.copy(instances[agent])
        vars(viewer).update(xp=np, _targets={}, _quick={})
        for port in schedule.plan.ports_of(node):
            parts = [on_host(part[agent, ...]).view() for part in schedule.storage(port)]
            for part in parts:
                part.flags.writeable = False
            vars(viewer)[port.name] = Sparse(*parts) if port.type.sparse else parts[0]
        with blaming(f"{node.path}.views"):
            found = [_checked(view, f"{node.path}: {view.title}") for view in viewer.views()]
        yield from found


def _checked(view: View, title: str) -> View:
    """With arrays of its own."""
    if isinstance(view, Picture):
        pixels = np.array(view.pixels, np.float32)
        if pixels.shape[2:] not in ((), (3,)) or pixels.ndim < 2 or not pixels.size:
            raise FlowError(f"a picture has rows of grey or RGB values, not shape {pixels.shape}.")
        return Picture(title, pixels)
    series = {str(name): np.array(line, float).ravel() for name, line in view.series.items()}
    x = None if view.x is None else np.array(view.x, float).ravel()
    if len({len(line) for line in series.values()} | ({len(x)} if x is not None else set())) != 1:
        raise FlowError("a plot needs one or more vectors, all of one length.")
    return Plot(title, series, x)
