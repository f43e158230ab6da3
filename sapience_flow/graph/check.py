"""From a resolved document to a plan, with every fault found on the way."""

from collections.abc import Mapping
from typing import NamedTuple

from ..authoring.members import Input
from ..authoring.ranges import UNLIMITED
from ..authoring.sizes import Sizes, UnknownSizeError
from ..authoring.types import Size
from ..errors import FlowError, describe, suggest
from . import limits
from .catalogue import Catalogue
from .document import Document
from .flatten import Flattener
from .inference import check_sized, infer_sizes
from .ordering import order_steps
from .plan import Plan, Port
from .text import Problems

Shapes = Mapping[str, tuple[int, ...]]


class Pins(NamedTuple):
    """Sizes from outside a graph: its inputs' and outputs' shapes, and any `node.size`."""

    inputs: Shapes
    outputs: Shapes
    sizes: Mapping[str, int]


def make_plan(document: Document, catalogue: Catalogue, pins: Pins, problems: Problems) -> Plan:
    """A checked plan. Sizes may stay open only if an input or output of the graph is open."""
    _check_extent(document, problems)
    flattener = Flattener(catalogue, problems)
    top, plan = flattener.scope(document), flattener.plan
    plan.inputs = {name: port for name, port in top.inputs.items() if port}
    plan.outputs = {name: port for name, port in top.outputs.items() if port}
    order_steps(plan, top, problems)
    _check_wiring(plan, flattener.attempted, problems)
    shapes = [
        *_pins(plan.inputs, pins.inputs, "input"),
        *_pins(plan.outputs, pins.outputs, "output"),
    ]
    _pin_sizes(plan, pins.sizes)
    infer_sizes(plan, shapes, problems)
    if not problems and all(p.is_sized for p in (*plan.inputs.values(), *plan.outputs.values())):
        check_sized(plan, problems)
    if not problems and all(port.is_sized for port in plan.ports.values()):
        _check_memory(plan, problems)
        _check_ranges(plan, problems)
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


def _check_extent(document: Document, problems: Problems) -> None:
    """Subgraphs can multiply, so they are counted before they are expanded."""
    counted: dict[int, tuple[int, int]] = {}

    def measure(graph: Document) -> tuple[int, int]:
        if id(graph) not in counted:
            inner = [measure(node["graph"]) for node in graph.nodes.values() if "graph" in node]
            count = len(graph.nodes) + sum(count for count, _ in inner)
            counted[id(graph)] = count, max((depth + 1 for _, depth in inner), default=0)
        return counted[id(graph)]

    count, depth = measure(document)
    if count > limits.NODES or depth > limits.SUBGRAPH_DEPTH:
        message = f"It has {count:,} nodes, in subgraphs {depth} deep. "
        message += f"The limits are {limits.NODES:,} and {limits.SUBGRAPH_DEPTH}."
        problems.add(document.nodes, "nodes", message)
        problems.raise_any()


def _check_memory(plan: Plan, problems: Problems) -> None:
    own = [(limits.bytes_of(p.type), p.written, p.path) for p in plan.ports.values() if not p.wires]
    lines = [(limits.bytes_of(w.source.type) * w.delay, w.written, str(w)) for w in plan.wires]
    if (total := sum(size for size, *_ in own + lines)) > limits.ARRAY_BYTES:
        _, written, subject = max(own + lines)
        message = f"This is the largest of {total // 10**9:,} GB of arrays. "
        problems.add(written, subject, f"{message}The limit is {limits.ARRAY_BYTES // 10**9} GB.")


def _check_ranges(plan: Plan, problems: Problems) -> None:
    """Whole numbers may be indices, so an input's range must hold all that its sources can send."""
    for port in plan.ports.values():
        try:
            port.limits = port.member.limits(port.sizes)
        except (UnknownSizeError, SyntaxError, ValueError, ArithmeticError) as error:
            message = f"`within` must be made of numbers and known sizes. {describe(error)}"
            problems.add(port.written, port.path, message)
    pending = [wire for wire in plan.wires if wire.target.index_limits != UNLIMITED]
    for wire in pending:
        (low, high), source = wire.target.limits, wire.source
        if not source.node:  # An input of the graph is checked on each tick.
            source.limits = (max(low, source.limits[0]), min(high, source.limits[1]))
            pending += source.wires
        if not all(
            low <= end <= high for end in (*source.limits, *[wire.first_value][: wire.delay])
        ):
            message = f"It takes only {low} to {high}. Declare {source.path} `within` that."
            problems.add(wire.written, wire.target.path, message)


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
