"""One example for a check: a graph, a seed, a few ticks, and perhaps a state to start from."""

import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from hypothesis import reject
from hypothesis import strategies as st

from ..authoring.component import Component
from ..authoring.members import Input, Output, State
from ..authoring.types import Array
from ..errors import FlowError, suggest
from ..graph.graph import Graph
from ..graph.limits import bytes_of
from ..graph.plan import Port
from ..running.flow import Flow
from . import strategies
from .annotations import SPAN
from .strategies import Choices

LARGEST_BYTES = 1_000_000
"""An array larger than this is seen only through its effect on others."""

Picture = dict[str, Array]


@dataclass(repr=False)
class Case:
    graph: Graph
    seed: int
    ticks: list[dict[str, Array]]
    title: str
    state: Picture = field(default_factory=dict)

    def flow(self, **options: Any) -> Flow:
        flow = Flow(self.graph, **{"seed": self.seed, "device": "cpu", **options})
        for path, value in self.state.items():
            flow[path] = value
        return flow

    def play(self, flow: Flow, ticks: list[dict[str, Array]] | None = None) -> Iterator[Picture]:
        """Everything in the flow, after each tick."""
        for inputs in self.ticks if ticks is None else ticks:
            flow.tick(**inputs)
            yield picture(flow)

    def __repr__(self) -> str:
        def line(label: str, arrays: Picture) -> str:
            values = (f"{name}={_as_text(array)}" for name, array in arrays.items())
            return f"  {label}: {' '.join(', '.join(values).split())}"

        start = [line("from the state", self.state)] if self.state else []
        ticks = (line(f"tick {i}", inputs) for i, inputs in enumerate(self.ticks))
        return "\n".join([f"  {self.title}, seed {self.seed}", *start, *ticks])


def _as_text(array: Array) -> str:
    if not np.ma.is_masked(array):
        return np.array2string(np.asarray(array), threshold=20, separator=", ")
    return _as_text(np.ma.filled(array, np.nan)).replace("nan", "None")


def picture(flow: Flow) -> Picture:
    return {port.path: flow[port.path] for port in watched(flow.graph)}


def watched(graph: Graph) -> list[Port]:
    dense = ((port, port.type.with_axes(port.type.shape)) for port in graph.plan.ports.values())
    return [port for port, type in dense if bytes_of(replace(type, sparse=False)) <= LARGEST_BYTES]


Source = Callable[[st.DrawFn], tuple[Graph, str]]


@st.composite
def cases(draw: st.DrawFn, source: Source, *, any_state: bool) -> Case:
    graph, title = source(draw)
    state = {
        port.path: draw(strategies.port_values(port.type, port.limits, gaps=port.gaps))
        for port in (watched(graph) if any_state else ())
        if isinstance(port.member, Output | State)
    }
    return Case(
        graph, draw(st.integers(0, 9)), draw(strategies.tick_sequences(graph)), title, state
    )


def of_component(
    kind: type[Component], parameters: Choices, sizes: Choices, refusals: list[str]
) -> Source:
    optional = [name for name, m in kind._members.items() if isinstance(m, Input) and m.optional]

    def source(draw: st.DrawFn) -> tuple[Graph, str]:
        try:
            component = kind(**draw(strategies.parameters(kind, parameters)))
            chosen = draw(strategies.sizes(component, sizes))
            unwired = [name for name in optional if draw(st.booleans())]
            graph = strategies.alone(component, chosen, unwired)
            _refuse_in_setup(graph)
        except FlowError as error:  # A component may refuse some of what its annotations allow.
            refusals.append(str(error))
            reject()
        without = f", and {' and '.join(unwired)} unwired" if unwired else ""
        return graph, f"{component!r} with sizes {chosen}{without}"

    return source


def _refuse_in_setup(graph: Graph) -> None:
    """Pass on a `FlowError` that `setup` itself raises. Any other error is a fault for a check."""
    try:
        Flow(graph, device="python").close()
    except FlowError as error:
        cause = error.__cause__
        if (
            isinstance(cause, FlowError)
            and traceback.extract_tb(cause.__traceback__)[-1].name == "setup"
        ):
            raise


def of_graph(graph: Graph, shapes: Choices) -> Source:
    """What the graph leaves open is drawn: first its inputs' sizes, then any that remain."""
    ports = graph.plan.inputs | graph.plan.outputs
    for name in (shapes or {}).keys() - ports.keys():
        raise FlowError(f"The graph has no input or output '{name}'. {suggest(name, ports)}")

    def source(draw: st.DrawFn) -> tuple[Graph, str]:
        sized, chosen = graph, {}
        for side in ("inputs", "outputs"):
            for name in getattr(graph.plan, side):
                port = getattr(sized.plan, side)[name]
                if name in (shapes or ()) or not port.is_sized:
                    axes = port.type.axes[: port.type.rank]
                    drawn = tuple(
                        a if isinstance(a, int) else draw(st.integers(1, SPAN)) for a in axes
                    )
                    chosen[name] = (shapes or {}).get(name, drawn)
                    sized = sized.sized(**{side: {name: chosen[name]}})
        return sized, f"{graph!r} with shapes {chosen}"

    return source
