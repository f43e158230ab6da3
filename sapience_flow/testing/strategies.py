"""Hypothesis strategies for parameters, sizes, port values, ticks and whole graphs."""

import inspect
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from ..authoring.component import Component
from ..authoring.members import Input, Output
from ..authoring.parameters import declared_parameters
from ..authoring.ranges import UNLIMITED, Limits
from ..authoring.sizes import Sizes
from ..authoring.types import Array, PortType, symbols
from ..graph.graph import Graph
from ..graph.plan import Port
from .annotations import SPAN, from_annotation

Choices = Mapping[str, Any] | None
"""For some names, a value or a strategy to use in place of the derived one."""

NODE = "it"
MAGNITUDE = 100


def parameters(
    component: type[Component], choices: Choices = None
) -> st.SearchStrategy[dict[str, Any]]:
    """Keyword arguments that the component's annotations allow, starting with its defaults."""
    derived = {
        name: from_annotation(hint, inspect.getattr_static(component, name, None))
        for name, hint in declared_parameters(component).items()
    }
    required = {name: drawn for name, drawn in derived.items() if not hasattr(component, name)}
    as_shipped, varied = (
        st.fixed_dictionaries(d | _strategies(choices)) for d in (required, derived)
    )
    return as_shipped | varied


def sizes(component: Component, choices: Choices = None) -> st.SearchStrategy[dict[str, int]]:
    """A value for each size that the component leaves to its edges."""
    free = filter(Sizes(component._size_names, component).is_free, sorted(component._size_names))
    return st.fixed_dictionaries(dict.fromkeys(free, st.integers(1, SPAN)) | _strategies(choices))


def port_values(
    type: str | PortType,
    within: Limits = UNLIMITED,
    *,
    distribution: bool = False,
    gaps: bool = False,
) -> st.SearchStrategy[Array]:
    """Dense values of a sized type, such as "float32[2 of 5]". An open end stops at about 100.

    With `gaps`, some are masked arrays.
    """
    type = PortType.parse(type) if isinstance(type, str) else type
    low, high = (0, 1) if distribution else within
    reach: float = 255 if type.dtype == "uint8" else MAGNITUDE
    low, high = max(low, min(high, 0) - reach), min(high, max(low, 0) + reach)
    entries: st.SearchStrategy[Any] = st.booleans()
    if type.dtype.startswith("float"):
        # Sixty-fourths of the range: exact ends and ties come up, and nothing underflows.
        steps = st.integers(-64, 64).map(lambda step: step / 64)
        middle, reach = (high + low) / 2, (high - low) / 2
        entries = steps.map(lambda x: middle + reach * x)
        if low < 0 < high:
            entries = steps.map(lambda x: x**3 * (high if x > 0 else -low))
        entries = entries.map(np.dtype(type.dtype).type)
    elif type.dtype != "bool":
        entries = st.integers(
            int(max(low, np.iinfo(type.dtype).min)), int(min(high, np.iinfo(type.dtype).max))
        )
    dense = arrays(type.dtype, type.shape, elements=entries)
    if type.sparse:
        dense = st.builds(_thinned, dense, st.just(int(type.axes[-1])), st.integers(0, 1000))
    dense = dense.map(_normalised) if distribution else dense
    masks = arrays(bool, type.shape) | st.just(True)
    return dense | st.builds(np.ma.MaskedArray, dense, masks) if gaps else dense


def tick_sequences(graph: Graph, most: int = 6) -> st.SearchStrategy[list[dict[str, Array]]]:
    """The keyword arguments of a few ticks, within the ranges that the graph's nodes declare."""
    wires, tick = graph.plan.wires, {}
    for name, port in graph.plan.inputs.items():
        readers = [port]
        for reader in readers:
            readers += [wire.target for wire in wires if wire.source is reader]
        lows, highs = zip(*(reader.limits for reader in readers), strict=True)
        distribution = any(reader.member.distribution for reader in readers)
        limits = (max(lows), min(highs))
        tick[name] = port_values(port.type, limits, distribution=distribution, gaps=port.gaps)
    return st.lists(st.fixed_dictionaries(tick), min_size=1, max_size=most)


def alone(component: Component, sizes: Mapping[str, int], unwired: Collection[str] = ()) -> Graph:
    """A graph of one node, "it", that runs each step in turn. Each input is one of the graph's."""
    inputs = {
        n: m.type
        for n, m in component._members.items()
        if isinstance(m, Input) and n not in unwired
    }
    outputs = {n: m.type for n, m in component._members.items() if isinstance(m, Output)}

    def sizes_in(types: Iterable[PortType]) -> set[str]:
        return {name for type in types for axis in type.axes for name in symbols(axis)}

    empty = sizes_in(component._members[name].type for name in unwired)
    empty -= sizes_in([*inputs.values(), *outputs.values()])
    return Graph(
        inputs={
            n: str(t.with_axes(f"{n}_{i}" for i in range(len(t.axes)))) for n, t in inputs.items()
        },
        nodes={NODE: component},
        edges=[f"{name} -> {NODE}.{name}" for name in inputs],
        order=[f"{NODE}.{step}" for step in component._steps],
        outputs={n: f"{NODE}.{n}" for n in outputs},
        sizes={f"{NODE}.{name}": size for name, size in sizes.items() if name not in empty},
    )


@st.composite
def graphs(draw: st.DrawFn, components: Sequence[Component], most: int = 5) -> Graph:
    """Well-typed graphs of these components, with delays, loops and inputs drawn at random."""
    width = draw(st.integers(1, SPAN))
    chosen = draw(st.lists(st.sampled_from(components), min_size=1, max_size=most))
    nodes = {f"n{i}": component for i, component in enumerate(chosen)}
    ports: dict[str, Port] = {}
    pinned: dict[str, int] = {}
    for name, component in nodes.items():
        own = dict.fromkeys(draw(sizes(component)), width)
        pinned |= {f"{name}.{size}": value for size, value in own.items()}
        plan = alone(component, own).plan
        ports |= {f"{name}.{port.name}": port for port in plan.ports_of(plan.nodes[NODE])}
    outputs = [path for path, port in ports.items() if isinstance(port.member, Output)]
    inputs, edges = {}, []
    for target, port in ports.items():
        if isinstance(port.member, Input):
            fitting = [path for path in outputs if _can_feed(ports[path], port)]
            source = draw(st.sampled_from([target.replace(".", "_"), *fitting]))
            if source not in fitting:
                inputs[source] = str(port.type)
            backward = source in fitting and _rank(source) >= _rank(target)
            delay = draw(st.integers(backward, 3))
            initial = {"initial": _nearest_zero(port.limits)} if delay else {}
            edges.append({"from": source, "to": target, "delay": delay, **initial})
    return Graph(
        inputs=inputs,
        nodes=nodes,
        edges=edges,
        order=[f"{name}.{step}" for name, node in nodes.items() for step in node._steps],
        outputs={path.replace(".", "_"): path for path in outputs},
        sizes=pinned,
    )


def _rank(path: str) -> int:
    return int(path[1:].partition(".")[0])


def _nearest_zero(limits: Limits) -> float:
    return min(max(0, limits[0]), limits[1])


def _can_feed(source: Port, target: Port) -> bool:
    inside = target.limits[0] <= source.limits[0] and source.limits[1] <= target.limits[1]
    return (
        source.type == target.type
        and inside
        and source.member.distribution >= target.member.distribution
        and source.gaps <= target.gaps
    )


def _strategies(choices: Choices) -> dict[str, st.SearchStrategy[Any]]:
    given = (choices or {}).items()
    return {name: c if isinstance(c, st.SearchStrategy) else st.just(c) for name, c in given}


def _thinned(dense: Array, room: int, shift: int) -> Array:
    """The first `room` non-zero entries of each row, counting from `shift`."""
    kept = np.cumsum(dense != 0, axis=-1) <= room
    return np.roll(np.where(kept, dense, np.zeros_like(dense)), shift, axis=-1)


def _normalised(weights: Array) -> Array:
    weights = weights.copy()
    weights[..., :1] += ~weights.any(axis=-1, keepdims=True)
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True), weights.dtype)
