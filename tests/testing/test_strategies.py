from dataclasses import dataclass
from typing import Annotated, Literal

import networkx as nx
import numpy as np
import pytest
from annotated_types import Gt, Lt
from hypothesis import find, given
from hypothesis import strategies as st
from pydantic import Field

import sapience_flow as sf
from sapience_flow import testing
from sapience_flow.components.wiring.densify import Densify

from parts import Add, Leaky, LeakyKernel, Noise, Sleeper


@dataclass(frozen=True)
class Window:
    low: sf.Fraction = 0.5


class Picky(sf.Component):
    needed: sf.Count
    open_unit: Annotated[float, Gt(0), Lt(1)] = 0.5
    negative: Annotated[int, Field(lt=0)] = -3
    positive: sf.Positive = 1e-3
    mode: Literal["a", "b"] = "a"
    maybe: float | None = None
    window: Window = Window()
    chances = sf.Input("float32[rows, 2 of n]", distribution=True)
    pick = sf.Input("int32[needed]", within=(0, "n - 1"))
    level = sf.Input("float64[]", within=(2, None))

    def step(self):
        pass


@given(st.data())
def test_what_is_drawn_keeps_to_the_declarations(data):
    component = Picky(**data.draw(testing.parameters(Picky)))
    sizes = data.draw(testing.sizes(component))
    assert sizes.keys() == {"rows", "n"}
    graph = testing.alone(component, sizes)
    for tick in data.draw(testing.tick_sequences(graph)):
        sf.Flow(graph).tick(**tick)
        np.testing.assert_allclose(tick["chances"].sum(axis=1), 1, rtol=1e-6)
        assert tick["chances"].min() >= 0
        assert tick["pick"].shape == (component.needed,)
        assert tick["level"] >= 2


@pytest.mark.parametrize("end", [-3, 0, 7])
def test_values_reach_the_ends_of_their_range(end):
    assert find(testing.port_values("float32[]", (-3, 7)), lambda value: value == end) == end


GRAPHS = testing.graphs([Leaky(), LeakyKernel(), Add(), Noise(), Sleeper(), Densify()])


@given(st.data())
def test_a_random_graph_runs(data):
    graph = data.draw(GRAPHS)
    flow = sf.Flow(graph)
    for tick in data.draw(testing.tick_sequences(graph)):
        assert flow.tick(**tick).keys() == graph.plan.outputs.keys()


def test_random_graphs_have_loops():
    def has_loop(graph):
        wires = [w for w in graph.plan.wires if w.source.node and w.source.node != w.target.node]
        return any(nx.simple_cycles(nx.DiGraph((w.source.node, w.target.node) for w in wires)))

    assert len(find(GRAPHS, has_loop).plan.nodes) >= 2
