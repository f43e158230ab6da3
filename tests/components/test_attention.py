import gymnasium
import numpy as np
import pytest
from numpy.testing import assert_allclose

import sapience_flow as sf

from parts import one_node, softmax
from tasks import resensed, with_extras


def test_the_gradients_are_those_of_a_read_out_but_for_the_grain():
    settings = {"direct": 2, "leaf_gain": 0, "root_kernels": 6, "root_kept": 6}
    inputs = {"reading": "float32[2]", "stakes": "float32[2, 6]"}
    flow, rng = (
        one_node("BeliefNetwork", "sense attend", inputs, settings),
        np.random.default_rng(0),
    )
    centres, weights = flow["it.centres"][0].reshape(2, 6).T.astype(float), rng.normal(size=(2, 6))

    def chances(z):
        return softmax(-((centres - z) ** 2).sum(1) / (2 * 0.75**2))

    z = np.array([0.3, -0.2])
    flow.tick(reading=z, stakes=weights[:, np.argsort(-chances(z))])
    slopes = [weights @ (chances(z + step) - chances(z - step)) / 2e-5 for step in 1e-5 * np.eye(2)]
    assert_allclose(flow["it.gradients"].T, np.array(slopes) * 0.75**2 / (0.75**2 + 0.1), atol=1e-5)


@pytest.mark.parametrize("drift", [0, 0.98])
def test_noise_random_walks_and_constants_lose_their_focus_and_their_pairs(drift):
    body = with_extras(with_extras(gymnasium.make("MountainCar-v0"), 3, 1, drift), 3, 0)
    body = gymnasium.wrappers.TransformObservation(body, np.flip, body.observation_space)
    flows = [sf.run("sapience_plus", body, ticks=3000, seed=seed).agent.flow for seed in range(3)]
    focus = np.median([flow["beliefs.focus"][0] for flow in flows], axis=0)
    assert focus[:6].max() < 0.3 < 0.5 < focus[6:].min()
    assert all(set(flow["beliefs.partners"][0, :2]) == {6, 7} for flow in flows)


def test_a_noisy_sensor_keeps_its_focus():
    rng = np.random.default_rng(0)
    body = resensed(gymnasium.make("MountainCar-v0"), lambda x: x + rng.normal(0, [0.03, 0]))
    assert sf.run("sapience_plus", body, ticks=3000).agent.flow["beliefs.focus"][0].min() > 0.7


def test_only_the_leaves_with_the_most_focus_are_heard():
    body = with_extras(gymnasium.make("MountainCar-v0"), 4, 1)
    body = gymnasium.wrappers.TransformObservation(body, np.flip, body.observation_space)
    graph = sf.load_graph("sapience_plus", overrides={"beliefs.heard_leaves": 2})
    flow = sf.run(graph, body, ticks=2000).agent.flow
    first = flow.graph.plan.nodes["beliefs"].component.first_leaf
    assert np.flatnonzero(flow["beliefs.emphasis"][0, first : first + 6]).tolist() == [4, 5]
