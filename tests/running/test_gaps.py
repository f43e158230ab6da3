import math

import numpy as np
import pytest
from gymnasium import spaces
from numpy.testing import assert_array_equal

import sapience_flow as sf

from parts import Leaky, problems

NAN = math.nan


class Hold(sf.Component):
    """Passes its input on, and holds the last of each entry that was there."""

    x = sf.Input("float32[n]", gaps=True, neutral=NAN, within=(-9, 9))
    raw = sf.Output("float32[n]", gaps=True, within=(-9, 9))
    held = sf.Output("float32[n]")
    act = sf.Output("float32[1]")

    @sf.kernel
    def step(self):
        for i in sf.lanes(len(self.x)):
            self.raw[i] = self.x[i]
            if not math.isnan(self.x[i]):
                self.held[i] = self.x[i]


def holding(name="x", type="float32[2]"):
    return sf.Graph(
        inputs={name: type},
        nodes={"hold": Hold()},
        edges=[f"{name} -> hold.x"],
        outputs={"raw": "hold.raw", "held": "hold.held", "action": "hold.act"},
    )


def and_leaky(source, graph=None):
    return sf.Graph(extends=graph or holding(), nodes={"l": Leaky()}, edges=[f"{source} -> l.x"])


@pytest.mark.parametrize("type", ["int32[2]", "float32[1 of 2]"])
def test_only_dense_floats_have_gaps(type):
    with pytest.raises(sf.FlowError, match="cannot have gaps"):
        sf.State(type, gaps=True)


def test_gaps_cannot_be_wired_to_a_reader_that_does_not_take_them():
    (problem,) = problems(and_leaky, "hold.raw")
    assert "l.x: It cannot take gaps, and hold.raw may have them. Declare it with gaps" in problem
    nested = {"nodes": {"sub": and_leaky("x")}, "edges": ["hold.raw -> sub.x"]}
    (problem,) = problems(sf.Graph, extends=holding(), **nested)
    assert "sub.l.x: It cannot take gaps, and hold.raw" in problem


MISSING = [
    (None, [NAN, NAN]),
    ([None, 2], [NAN, 2]),
    (np.array([1, None]), [1, NAN]),
    (np.ma.masked_invalid([NAN, 2]), [NAN, 2]),
    (np.ma.array([1, 2], np.uint8, mask=[0, 1]), [1, NAN]),
    (np.ma.array([1, 1e300], mask=[0, 1]), [1, NAN]),
    ((np.ma.masked, 2), [NAN, 2]),
]


@pytest.mark.parametrize(("given", "seen"), MISSING)
def test_what_is_missing_arrives_as_nan(given, seen, device):
    flow = sf.Flow(holding(), device=device)
    assert_array_equal(flow.tick(x=given)["raw"], seen)
    assert_array_equal(flow.run(x=[[3, 4], given])["raw"], [[3, 4], seen])
    population = sf.Flow(holding(), agents=2, device=device)
    assert_array_equal(population.run(x=[[given, [3, 4]]])["raw"], [[seen, [3, 4]]])


def test_a_whole_run_may_be_masked_or_missing():
    flow = sf.Flow(holding())
    assert flow.run(x=np.ma.masked_equal([[1, 2], [0, 3]], 0))["held"].tolist() == [[1, 2], [1, 3]]
    assert flow.run(2, x=None)["held"].tolist() == [[1, 3]] * 2
    with pytest.raises(sf.FlowError, match="say how long to run"):
        flow.run(x=None)


@pytest.mark.parametrize(
    ("graph", "given", "message"),
    [
        *((and_leaky("x"), given, "l.x cannot take gaps") for given, _ in MISSING),
        (holding(), np.array([NAN, 1], np.float32), "with None or a mask"),
        (holding(), [None, math.inf], "with None or a mask"),
        (holding(), np.ma.array([1, NAN], mask=[1, 0]), "with None or a mask"),
        (holding(), [None], "expected shape"),
        (holding(), [None, [1]], "expected shape"),
        (holding(), [None, "1"], "expected real numbers"),
    ],
)
def test_a_refused_value_changes_nothing(graph, given, message):
    flow = sf.Flow(graph)
    with pytest.raises(sf.FlowError, match=message):
        flow.tick(x=given)
    with pytest.raises(sf.FlowError, match=message):
        flow.run(x=[[1, 1], given])
    assert flow.ticks == 0
    assert not flow["x"].any()


def test_gaps_are_saved_on_their_way_along_delays_and_infinity_is_not(tmp_path, device):
    edges = [
        {"from": f"hold.{port}", "to": f"after_{port}.x", "delay": 2} for port in ("raw", "held")
    ]
    nodes = {"after_raw": Hold(), "after_held": Hold(), "unwired": Hold()}
    graph = sf.Graph(extends=holding(), nodes=nodes, edges=edges, sizes={"unwired.n": 1})
    flow = sf.Flow(graph, device=device)
    flow.tick(x=[None, 2])
    flow.save(path := tmp_path / "f.sflow")
    loaded = sf.Flow.load(path, components=[Hold], device=device)
    loaded.run(x=[[5, 5]] * 2)
    assert_array_equal(loaded["after_raw.raw"], [NAN, 2])
    flow._schedule.storage(graph.plan.ports["hold.raw"])[0][0, 1] = math.inf
    with pytest.raises(sf.FlowError, match=r"In hold\.raw, it holds inf"):
        flow.save(path)


class Careless(sf.Component):
    x = sf.Input("float32[n]", gaps=True)
    y = sf.Output("float32[n]")

    def step(self):
        self.y = self.x


class Masker(sf.Component):
    x = sf.Input("float32[n]")
    y = sf.Output("float32[n]", gaps=True)

    def step(self):
        self.y = np.ma.array(np.where(self.x > 1, np.inf, self.x), mask=self.x < 0)


def test_the_guard_passes_over_gaps_and_blames_the_port_that_may_have_none():
    changes = {"nodes": {"c": Careless()}, "edges": ["hold.raw -> c.x"], "outputs": {"y": "c.y"}}
    with pytest.raises(sf.FlowError, match=r"^c\.y became nan at tick 1"):
        sf.Flow(sf.Graph(extends=holding(), **changes)).run(x=[[1, 2], None])


def test_a_step_may_assign_a_masked_array_but_no_infinity():
    changes = {"nodes": {"m": Masker()}, "edges": ["x -> m.x"], "outputs": {"y": "m.y"}}
    flow = sf.Flow(sf.Graph(extends=holding(), **changes))
    assert_array_equal(flow.tick(x=[-1, 1])["y"], [NAN, 1])
    with pytest.raises(sf.FlowError, match=r"^m\.y became inf"):
        flow.tick(x=[-1, 2])


def test_setting_and_clamping_take_masked_values_where_there_are_gaps():
    flow = sf.Flow(holding())
    flow["hold.raw"] = np.ma.masked_equal([0, 1], 0)
    assert_array_equal(flow["hold.raw"], [NAN, 1])
    with flow.clamp({"hold.x": [None, 5]}):
        assert flow.tick(x=[1, 1])["held"].tolist() == [0, 5]
    with pytest.raises(sf.FlowError, match=r"hold\.held cannot take gaps"):
        flow["hold.held"] = None


BODY = spaces.Dict(
    a=spaces.Box(0, 255, (1, 2), np.uint8),
    b=spaces.Tuple([spaces.Discrete(2), spaces.MultiDiscrete([1, 2]), spaces.MultiBinary(1)]),
)
ACTIONS = spaces.Discrete(1)
IMAGE = np.array([[7, 8]], np.uint8)


@pytest.mark.parametrize(
    ("observation", "seen"),
    [
        (None, "--------"),
        ({"a": IMAGE, "b": None}, "78------"),
        ({"a": None, "b": (1, [0, 1], [1])}, "--011011"),
        ({"a": np.ma.masked_equal(IMAGE, 7), "b": (None, [0, None], [1])}, "-8--1--1"),
        ({"a": [[7, None]], "b": (0, np.ma.masked_equal([9, 0], 9), None)}, "7-10-10-"),
        ({"a": IMAGE, "b": (np.ma.masked, None, [None])}, "78------"),
    ],
)
def test_any_part_of_an_observation_may_be_missing(observation, seen):
    graph = holding("observation", "float32[n]")
    agent = sf.Agent(graph, BODY, ACTIONS)
    agent.step(observation)
    assert_array_equal(agent.flow["hold.raw"], [NAN if c == "-" else int(c) for c in seen])
    with pytest.raises(sf.FlowError, match=r"l\.x cannot take gaps"):
        sf.Agent(and_leaky("observation", graph), BODY, ACTIONS).step(observation)


def test_an_input_named_after_a_key_is_missing_with_the_whole_observation():
    agent = sf.Agent(holding("a", "float32[n]"), BODY, ACTIONS)
    agent.step(None)
    assert np.isnan(agent.flow["a"]).all()


def test_an_action_cannot_have_gaps():
    graph = sf.Graph(extends=holding("observation"), outputs={"action": "hold.raw"})
    with pytest.raises(sf.FlowError, match="an action cannot"):
        sf.Agent(graph, spaces.Discrete(2), spaces.Discrete(2))
