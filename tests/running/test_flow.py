import copy
import signal

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import sapience_flow as sf
from sapience_flow.running.device import gpu_obstacle

from parts import (
    SMOOTH,
    Add,
    Leaky,
    LeakyKernel,
    Learner,
    Noise,
    NoiseKernel,
    alone,
    parse,
    ramp,
)


def state(flow):
    return {path: flow[path].tolist() for path in flow.graph.plan.ports}


@pytest.fixture
def learning():
    """A learner inside a subgraph, behind a delay, with noise from both kinds of step."""
    inner = sf.Graph(
        inputs={"x": "float32[3]"},
        nodes={"learner": Learner(), "a": Noise(), "b": NoiseKernel(), "sum": Add(), "all": Add()},
        edges=[
            {"from": "x", "to": "learner.x", "delay": 2},
            *("a.y -> sum.x", "b.y -> sum.extra", "sum.y -> all.x", "learner.y -> all.extra"),
        ],
        outputs={"y": "all.y"},
    )
    sections = {"inputs": {"x": "float32[3]"}, "edges": ["x -> in.x"], "outputs": {"y": "in.y"}}
    return sf.Graph(nodes={"in": inner}, **sections)


@pytest.mark.parametrize("kind", [Leaky, LeakyKernel])
def test_a_long_run_matches_the_closed_form(kind, device):
    ticks = 6000 if device == "cpu" else 300
    outputs = alone(kind(rate=0.001), device, x="float32[2]").run(x=np.ones((ticks, 2)))
    assert_allclose(outputs["y"][:, 1], 1 - 0.999 ** np.arange(1, ticks + 1), rtol=1e-4)


def test_a_full_reset_equals_a_fresh_build(learning, device):
    flow = sf.Flow(learning, seed=3, device=device)
    first = flow.run(x=ramp(5, 3))["y"]
    flow.reset()
    assert state(flow) == state(sf.Flow(learning, seed=3, device=device))
    assert_array_equal(flow.run(x=ramp(5, 3))["y"], first)


def test_an_episode_reset_clears_traces_and_delays_and_keeps_what_was_learned(learning, device):
    flow = sf.Flow(learning, device=device)
    start = flow["in.learner.weights"]
    flow.run(x=np.ones((5, 3)))
    flow.reset(episode=True)
    flow.run(x=np.zeros((3, 3)))
    assert not flow["in.learner.trace"].any()
    assert_allclose(flow["in.learner.weights"], start + 3, rtol=1e-6)


def test_a_copy_goes_on_exactly_as_the_original_and_apart_from_it(learning, device):
    flow = sf.Flow(learning, device=device)
    flow.run(x=ramp(4, 3))
    twin = flow.copy()
    assert_array_equal(twin.run(x=ramp(6, 3))["y"], flow.run(x=ramp(6, 3))["y"])


def test_an_agent_in_a_population_is_the_lone_agent_with_its_seed(learning, device):
    inputs = ramp(6, 24).reshape(6, 8, 3)
    together = sf.Flow(learning, seed=10, agents=8, device=device).run(x=inputs)["y"]
    lone = sf.Flow(learning, seed=13, device=device).run(x=inputs[:, 3])["y"]
    assert_array_equal(together[:, 3], lone)


@pytest.mark.parametrize("kind", [Noise, NoiseKernel])
def test_a_nodes_numbers_depend_on_its_name_and_the_seed_alone(kind):
    def draws(names, seed=0):
        graph = sf.Graph(nodes=dict.fromkeys(names, kind()), outputs={n: f"{n}.y" for n in names})
        return {name: y.tolist() for name, y in sf.Flow(graph, seed=seed).run(4).items()}

    two = draws("mz")
    assert two.items() <= draws("zamq").items()
    assert not np.isin(two["m"], [two["z"], draws("m", seed=1)["m"]]).any()


def test_arrays_given_and_returned_belong_to_the_caller():
    graph = sf.Graph(extends=parse(SMOOTH), outputs={"echo": "signal", "fast": "fast.y"})
    flow, buffer = sf.Flow(graph), np.ones(2, np.float32)
    kept, probed = flow.tick(signal=buffer), flow["fast.y"]
    buffer[:] = 9
    assert flow["signal"].tolist() == [1, 1]
    probed[:] = 100
    later = flow.tick(signal=buffer)
    assert (kept["echo"].tolist(), kept["fast"].tolist()) == ([1, 1], [0.5, 0.5])
    assert later["fast"].tolist() == [4.75, 4.75]


def test_a_reader_cannot_add_in_place():
    class Meddler(Leaky):
        def step(self):
            x = self.x
            x += 1

    with pytest.raises(sf.FlowError, match=r"it\.step.*read-only"):
        alone(Meddler(), x="float32[2]").tick(x=[0, 0])


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (np.array([0, np.nan], np.float32), r"got nan at \[1\]"),
        ([-np.inf, 0], r"got -inf at \[0\]"),
        ([0, 1e300], "must be finite as float32"),
        (np.zeros((2, 1), np.float32), r"expected shape \(2,\), got \(2, 1\)"),
        (0.0, r"expected shape \(2,\), got \(\)"),
        (["1", "2"], "expected real numbers"),
        ([1j, 0], "expected real numbers"),
        (None, "it.extra cannot take gaps"),
        ([[1], [2, 3]], "expected an array of numbers"),
        (np.ma.array([1.0, 2.0], mask=[0, 1]), "masked"),
    ],
)
def test_bad_input_is_named_and_leaves_all_state_as_it_was(bad, message):
    flow = alone(Add(), x="float32[2]", extra="float32[2]")
    flow.run(x=ramp(7, 2), extra=ramp(7, 2))
    before = state(flow)
    with pytest.raises(sf.FlowError, match=f"Input 'extra' at tick 7: .*{message}"):
        flow.tick(x=[50, 50], extra=bad)
    assert (state(flow), flow.ticks) == (before, 7)
    assert flow.tick(x=[1, 1], extra=[1, 1])["y"].tolist() == [2, 2]


def test_a_run_is_checked_whole_before_its_first_tick():
    flow, xs = alone(Add(), x="float32[2]", extra="float32[2]"), ramp(10, 2)
    with pytest.raises(sf.FlowError, match=r"'extra' over time: expected shape \(10, 2\)"):
        flow.run(x=xs, extra=xs[:9])
    with pytest.raises(sf.FlowError, match="'extra' at tick 7: got nan"):
        flow.run(x=xs, extra=np.where(xs == 15, np.nan, xs))
    assert flow.ticks == 0


def test_wrong_input_names_are_refused():
    flow = sf.Flow(parse(SMOOTH))
    with pytest.raises(sf.FlowError, match="Did you mean 'signal'"):
        flow.tick(singal=[0, 0])
    with pytest.raises(sf.FlowError, match="Missing: signal"):
        flow.run(3)


def test_a_nan_made_inside_is_traced_to_its_node_and_stops_the_flow(device):
    class Root(Leaky):
        @sf.kernel
        def step(self):
            self.y[0] = np.sqrt(self.x[0])

    graph = sf.Graph(extends=parse(SMOOTH), nodes={"fast": Root()}, edges=["fast.y -> slow.x"])
    flow = sf.Flow(graph, device=device)
    with pytest.raises(sf.FlowError, match=r"fast\.y became nan at tick 7"):
        flow.run(signal=13 - ramp(20, 2))
    with pytest.raises(sf.FlowError, match=r"has failed.*flow\.reset"):
        flow.tick(signal=[1, 1])
    flow.reset()
    assert flow.tick(signal=[1, 1])["smooth"][0] == np.float32(0.01)


def test_assignment_is_checked(device):
    flow = sf.Flow(parse(SMOOTH), device=device)
    flow["fast.y"] = [2, 4]
    flow.tick(signal=[0, 0])
    assert flow["fast.y"].tolist() == [1, 2]
    for path, value, message in [
        ("fast.y", [1, 2, 3], "expected shape"),
        ("fast.y", np.nan, "must be finite"),
        ("fast.x", [1, 2], "Use flow.clamp"),
        ("fsat.y", [1, 2], "Did you mean 'fast.y'"),
    ]:
        with pytest.raises(sf.FlowError, match=message):
            flow[path] = value


def test_a_clamp_holds_an_output_for_all_readers_and_an_input_for_its_own(device):
    graph = sf.Graph(
        inputs={"u": "float32[1]"},
        nodes={name: Add(amount=1) for name in "abc"},
        edges=["u -> a.x", "a.y -> b.x", "a.y -> c.x"],
        outputs={"b": "b.y", "c": "c.y"},
    )
    flow = sf.Flow(graph, device=device)
    with flow.clamp({"a.y": 10}):
        assert flow.tick(u=[0]) == {"b": [11], "c": [11]}
        with flow.clamp({"c.x": [20]}):
            flow.reset(episode=True)
            assert flow.run(u=[[0]]) == {"b": [[11]], "c": [[21]]}
    assert flow.tick(u=[0]) == {"b": [2], "c": [2]}


def test_freezing_holds_the_learned_state_of_a_component_that_knows_nothing_of_it(device):
    flow = alone(Learner(), device, x="float32[2]")
    weights = flow["it.weights"]
    flow.learning = False
    flow.run(x=np.ones((3, 2)))
    assert_array_equal(flow["it.weights"], weights)
    assert flow["it.trace"].tolist() == [3, 3]
    flow.learning = True
    flow.tick(x=[1, 1])
    assert_array_equal(flow["it.weights"], weights + 1)


@pytest.mark.parametrize(
    "options", [{"seed": -1}, {"seed": 0.5}, {"agents": 0}, {"agents": True}, {"device": "gpu"}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(sf.FlowError, match=next(iter(options))):
        sf.Flow(parse(SMOOTH), **options)


@pytest.mark.skipif(gpu_obstacle() is None, reason="There is a GPU.")
def test_asking_for_a_missing_gpu_says_what_is_missing():
    with pytest.raises(sf.FlowError, match="The GPU needs"):
        sf.Flow(parse(SMOOTH), device="cuda")


def test_an_exception_names_the_agent_and_its_own_tick():
    class Picky(Leaky):
        def step(self):
            assert self.x[0] != 22

    graph = alone(Picky(), x="float32[1]").graph
    with pytest.raises(sf.FlowError, match="failed for agent 1 at tick 7: AssertionError"):
        sf.Flow(graph, agents=3).run(x=ramp(10, 3)[..., None])


def test_an_episode_reset_recovers_from_an_interruption_with_what_was_learned():
    class Interrupted(Learner):
        def step(self):
            if self.x[0] < 0:
                raise KeyboardInterrupt
            super().step()

    graph = alone(Interrupted(), x="float32[1]").graph
    flow = sf.Flow(sf.Graph(extends=graph, nodes={"it": {"every": 2}}))
    start = flow["it.weights"]
    with pytest.raises(KeyboardInterrupt):
        flow.run(x=[[1], [1], [-1]])
    with pytest.raises(sf.FlowError, match="interrupted in mid-tick"):
        flow.tick(x=[1])
    flow.reset(episode=True)
    flow.tick(x=[1])
    assert_allclose(copy.deepcopy(flow)["it.weights"], start + 2)


def test_a_nan_is_traced_back_over_a_delay():
    class Once(Leaky):
        def step(self):
            self.y = np.nan if self.x[0] == 2 else 0

    flow = sf.Flow(sf.Graph(extends=parse(SMOOTH), nodes={"fast": Once()}))
    with pytest.raises(sf.FlowError, match=r"fast\.y became nan at tick 1"):
        flow.run(signal=ramp(5, 2))


@pytest.mark.parametrize("agents", [None, 2])
def test_ctrl_c_stops_a_run_at_a_tick_boundary(agents):
    class Pressed(Add):
        def step(self):
            if self.x[0] == 30:
                signal.raise_signal(signal.SIGINT)
            super().step()

    nodes = {"fast": Pressed(), "slow": Add()}
    flow = sf.Flow(
        sf.Graph(extends=parse(SMOOTH), nodes=nodes, edges=["fast.y -> slow.x"]), agents=agents
    )
    inputs = ramp(5000, 2 * (agents or 1)).reshape(5000, *[2] * bool(agents), 2)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        flow.run(signal=inputs)
    signal.signal(signal.SIGINT, previous)
    assert flow.ticks < 30 if agents else flow.ticks == 16
    assert_array_equal(flow.copy()["slow.y"], inputs[flow.ticks - 1])


def test_a_frozen_flow_skips_a_step_that_only_learns(device):
    class Counts(sf.Component):
        freezes_itself = True
        count = sf.Output("int64[]", learned=True)

        @sf.learns
        @sf.kernel
        def step(self):
            self.count += 1

    flow, counts = alone(Counts(), device), []
    for learning in (True, False, True):
        flow.learning = learning
        counts.append(flow.tick()["count"])
    assert counts == [1, 1, 2]
