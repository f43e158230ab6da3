"""From a resolved document to a plan, with every fault found on the way."""

from collections.abc import Mapping
from typing import NamedTuple

from ..authoring.members import Input
from ..authoring.sizes import Sizes
from ..authoring.types import Size
from ..errors import FlowError, suggest
from . import limits
from .catalogue import Catalogue
from .document import Document
from .flatten import Flattener
from .gaps import check_gaps
from .inference import check_sized, infer_sizes
from .ordering import order_steps
from .plan import Plan, Port
from .ranges import check_ranges
from .text import Problems

Shapes = Mapping[str, tuple[int, ...]]


class Pins(NamedTuple):
    """Sizes from outside a graph: its inputs' and outputs' shapes, and any `node.size`."""

    inputs: Shapes
    outputs: Shapes
    sizes: Mapping[str, int]


def make_plan(document: Document, catalogue: Catalogue, pins: Pins, problems: Problems) -> Plan:
    """A checked plan. Sizes may stay open only if an input or output of the graph is open."""
    limits.check_extent(document, problems)
    flattener = Flattener(catalogue, problems)
    top, plan = flattener.scope(document), flattener.plan
    plan.inputs = {name: port for name, port in top.inputs.items() if port}
    plan.outputs = {name: port for name, port in top.outputs.items() if port}
    order_steps(plan, top, problems)
    _check_wiring(plan, flattener.attempted, problems)
    check_gaps(plan, problems)
    shapes = [
        *_pins(plan.inputs, pins.inputs, "input"),
        *_pins(plan.outputs, pins.outputs, "output"),
    ]
    _pin_sizes(plan, pins.sizes)
    infer_sizes(plan, shapes, problems)
    if not problems and all(p.is_sized for p in (*plan.inputs.values(), *plan.outputs.values())):
        check_sized(plan, problems)
    if not problems and all(port.is_sized for port in plan.ports.values()):
        limits.check_memory(plan, problems)
        check_ranges(plan, problems)
    problems.raise_any()
    return plan


def _pins(ports: dict[str, Port], shapes: Shapes, side: str) -> list[tuple[Port, tuple[int, ...]]]:
    for name, shape in shapes.items():
        if name not in ports:
            raise FlowError(f"The graph has no {side} '{name}'. {suggest(name, ports)}")
        if not isinstance(shape, tuple) or not all(map(_is_size, shape)):
            raise FlowError(f"The shape of '{name}' must be a tuple of ints, not {shape!r}.")
    return [(ports[name], shape) for name, shape in shapes.items()]


def _pin_sizes(plan: Plan, sizes: Mapping[str, int]) -> None:
    free = {
        f"{path}.{name}": (own, name)
        for path, node in (plan.nodes.items() if sizes else ())
        if isinstance(own := node.component.sizes, Sizes)
        for name in filter(own.is_free, own)
    }
    for path, size in sizes.items():
        if path not in free or not _is_size(size):
            raise FlowError(f"'{path}' is not a size that can be {size!r}. {suggest(path, free)}")
        own, name = free[path]
        own.known[name] = Size.wrap(size)


def _is_size(size: object) -> bool:
    return isinstance(size, int) and 0 <= size <= limits.ARRAY_BYTES


def _check_wiring(plan: Plan, attempted: set[Port], problems: Problems) -> None:
    """Every input that is read has a source, and no live edge leads to a step that never runs."""
    read = {port for step in plan.steps for port in plan.reads(step)}
    live = {*plan.inputs.values(), *(port for step in plan.steps for port in plan.writes(step))}
    running = {step.node for step in plan.steps}
    for port in plan.ports.values():
        if not isinstance(port.member, Input) or port in live:
            continue
        if port not in attempted and not port.member.optional and (port in read or not port.node):
            message = f"This input is not wired. Add an edge such as `source -> {port.path}`."
            problems.add(port.written, port.path, message)
        elif port.node in running and port not in read:
            for wire in port.wires:
                if wire.source in live:
                    message = "Only a step that is in no order reads this. List it as `node.step`."
                    problems.add(wire.written, port.path, message)
