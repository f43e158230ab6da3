import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.utils.env_checker import data_equivalence
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import sapience_flow as sf
from sapience_flow.agents.spaces import codec

from parts import AWKWARD_SPACES, ECHO

shapes = array_shapes(min_dims=0, max_dims=2, max_side=3)
bounds = st.sampled_from([(-1, 1), (0.1, 0.3), (5, 5), (-np.inf, np.inf), (2, np.inf)])
any_space = st.recursive(
    st.builds(spaces.Discrete, st.integers(1, 5), start=st.integers(-3, 3))
    | st.builds(spaces.MultiDiscrete, st.lists(st.integers(1, 4), min_size=1, max_size=3))
    | st.builds(spaces.MultiBinary, st.integers(1, 3))
    | st.builds(
        lambda ends, shape, dtype: spaces.Box(*ends, shape, dtype),
        bounds,
        shapes,
        st.sampled_from([np.float16, np.float32, np.float64]),
    )
    | st.builds(spaces.Box, st.just(-np.inf), st.integers(0, 9), shapes, st.just(np.int64)),
    lambda parts: (
        st.builds(spaces.Tuple, st.lists(parts, min_size=1, max_size=3))
        | st.builds(spaces.Dict, st.dictionaries(st.sampled_from("bac"), parts, min_size=1))
    ),
    max_leaves=4,
)


@pytest.mark.parametrize("space", AWKWARD_SPACES, ids=str)
def test_every_value_round_trips(space):
    agent = sf.Agent(ECHO, space, space)
    space.seed(0)
    for _ in range(50):
        value = space.sample()
        assert data_equivalence(agent.step(value), value, exact=True)


@given(any_space, st.data())
def test_any_finite_output_is_a_valid_action(space, data):
    motor = codec(space, "action")
    size = sum(segment.size for segment in motor.segments)
    finite = st.floats(width=32, allow_nan=False, allow_infinity=False)
    assert motor.decode(data.draw(arrays(np.float32, size, elements=finite))) in space


@settings(max_examples=25)
@given(any_space, any_space)
def test_sapience_plus_lives_in_any_body(observations, actions):
    overrides = {"archive.first_sleep": 8, "archive.megabytes": 1, "beliefs.root_kernels": 32}
    overrides |= {"archive.sample_count": 256, "archive.rows_per_feature": 1}
    agent = sf.Agent(sf.load_graph("sapience_plus", overrides=overrides), observations, actions)
    observations.seed(0)
    for tick in range(20):
        assert agent.step(observations.sample(), tick % 3, tick == 12) in actions
    assert agent.flow["scaler.ready"]
    assert np.isfinite(agent.flow["decider.weights"]).all()


def test_a_dict_is_wired_by_name():
    image, switch = spaces.Box(0, 9, (2, 2)), spaces.Discrete(2)
    graph = sf.Graph(
        inputs={"b": "float32[n]", "a": "float32[rows, columns]"},
        outputs={"flag": "b", "picture": "a"},
    )
    agent = sf.Agent(graph, spaces.Dict(a=image, b=switch), spaces.Dict(picture=image, flag=switch))
    action = agent.step({"b": 1, "a": [[1, 2], [3, 4]]})
    assert (action["flag"], action["picture"].tolist()) == (1, [[1, 2], [3, 4]])


@pytest.mark.parametrize(
    ("space", "value", "message"),
    [
        (spaces.Discrete(3, start=-1), 2, "expected -1 to 1, got 2"),
        (spaces.Discrete(3), 1.5, "expected int64"),
        (spaces.Box(0, 1, (2, 3)), np.zeros((3, 2)), r"expected shape \(2, 3\)"),
        (spaces.Box(0, 1, (2,)), (np.zeros(2), {}), "expected an array of numbers"),
        (spaces.Dict(a=spaces.Discrete(2)), {"b": 0}, "with the key 'a'"),
        (spaces.Tuple([spaces.Discrete(2)] * 2), (0,), "a tuple of 2"),
    ],
)
def test_an_observation_that_does_not_fit_is_refused(space, value, message):
    with pytest.raises(sf.FlowError, match=f"tick 0: observation.*{message}"):
        sf.Agent(ECHO, space, space).step(value)


@pytest.mark.parametrize(
    ("graph", "space", "message"),
    [
        (ECHO, spaces.Text(3), "An agent takes Box"),
        (sf.Graph(inputs={"obsrvation": "float32[n]"}), spaces.Discrete(2), "'observation'"),
        (sf.Graph(), spaces.Discrete(2), "needs an output named 'action'"),
        (ECHO, spaces.Discrete(3), r"float64\[3\], but float64\[2\] is asked"),
    ],
)
def test_a_graph_that_does_not_fit_the_body_is_refused(graph, space, message):
    with pytest.raises(sf.FlowError, match=message):
        sf.Agent(graph, space, spaces.Discrete(2))


def test_a_key_named_observation_does_not_hide_the_others():
    space = spaces.Dict(observation=spaces.Box(-1, 1, (2,)), goal=spaces.Box(-1, 1, (3,)))
    parts = sf.Graph(extends=ECHO, inputs={"goal": "float64[m]"})
    assert sf.Agent(ECHO, space, space).flow["observation"].shape == (5,)
    assert sf.Agent(parts, space, space["observation"]).flow["observation"].shape == (2,)


@pytest.mark.parametrize("signal", [{"reward": np.nan}, {"terminated": np.array([0, 1])}])
def test_a_signal_is_checked_even_if_the_graph_does_not_take_it(signal):
    graph = sf.Graph(extends=ECHO, inputs={"observation": "uint8[n]"})
    agent = sf.Agent(graph, spaces.Discrete(2), spaces.Discrete(2))
    with pytest.raises(sf.FlowError, match=f"tick 0: {next(iter(signal))}"):
        agent.step(1, **signal)
    assert agent.step(1) == 1
