import gymnasium
import numpy as np
import pytest
from numpy.testing import assert_allclose

import sapience_flow as sf

from parts import one_node

ACTION = sf.Size.of(
    [sf.Segment("gear", (3,), "choice"), sf.Segment("torque", (), "real", (0,), (4,))]
)
REFLEX_ALONE = """
format: 1
inputs: {observation: "float32[n]"}
nodes:
  scaler: {type: Scaler}
  reflex: {type: RandomReflex}
edges: [observation -> scaler.reading, scaler.scaled -> reflex.reading]
order: [scaler, scaler.refresh, scaler.commit, reflex]
outputs: {action: reflex.action}
"""


def history(flow, port, **inputs):
    values = []
    for given in zip(*inputs.values(), strict=True):
        flow.tick(**dict(zip(inputs, given, strict=True)))
        values.append(flow[f"it.{port}"])
    return np.array(values)


def test_the_reflex_follows_its_drive_and_is_redrawn_in_bouts():
    flow = one_node(
        "RandomReflex",
        "step",
        {"reading": "float32[4]"},
        {"noise": 0, "bout": 10},
        sizes={"m": ACTION},
    )
    bouts, previous = 0, None
    for z in np.random.default_rng(0).normal(size=(1000, 4)):
        flow.tick(reading=[*z[:3], None])
        weights, action = flow["it.weights"], flow["it.action"]
        lean = np.tanh(2 * (weights[:, :3] @ z[:3] + 0.3 * weights[:, 4]) / 2)
        assert action[:3].tolist() == np.eye(3)[np.abs(lean[0] - [-1, 0, 1]).argmin()].tolist()
        assert action[3] == pytest.approx(2 + 2 * lean[1], abs=0.003)
        assert flow["it.new_bout"] == (weights.tolist() != previous)
        bouts, previous = bouts + flow["it.new_bout"], weights.tolist()
    assert bouts == pytest.approx(100, abs=30)


def test_the_reflex_is_uniform_until_the_senses_are_ready():
    inputs = {"reading": "float32[1]", "ready": "bool[]"}
    flow = one_node("RandomReflex", "step", inputs, {"bout": 1e9}, sizes={"m": ACTION})
    actions = history(flow, "action", reading=np.full((4000, 1), 50), ready=np.zeros(4000, bool))
    assert_allclose(actions.mean(0), [1 / 3, 1 / 3, 1 / 3, 2], rtol=0.08)


def test_an_evolved_reflex_swings_a_car_further_than_a_random_one():
    def swing(kind, seed):
        body, places = gymnasium.make("MountainCar-v0"), []
        body = gymnasium.wrappers.TransformObservation(
            body, lambda x: places.append(x[0]) or x, None
        )
        sf.run(
            sf.parse_graph(REFLEX_ALONE.replace("RandomReflex", kind)), body, ticks=6000, seed=seed
        )
        return np.std(places[3000:])

    evolved, random = (
        [swing(kind, seed) for seed in range(4)] for kind in ("EvolvedReflex", "RandomReflex")
    )
    assert np.mean(evolved) > 1.2 * np.mean(random)


def fade(signal, **parameters):
    types = {
        "reward": "float32[]",
        "terminated": "bool[]",
        "voluntary": "float32[1]",
        "reflex": "float32[1]",
    }
    inputs = {"reward": np.append(0, np.full(3999, -1)), "terminated": np.zeros(4000, bool)}
    inputs[signal][1000] = 1
    flow = one_node("Handover", "step", types, {"fade": 2000, "patience": 1e9, **parameters})
    return history(
        flow, "action", **inputs, voluntary=np.zeros((4000, 1)), reflex=np.ones((4000, 1))
    )[:, 0]


@pytest.mark.parametrize("signal", ["reward", "terminated"])
def test_the_fade_starts_only_once_there_is_something_to_learn_from(signal):
    reflexive = fade(signal)
    assert set(reflexive) == {0, 1}
    assert reflexive[:1000].all()
    assert not reflexive[3000:].any()
    assert_allclose(reflexive[1000:3000].reshape(2, -1).mean(1), [0.75, 0.25], atol=0.05)


def test_a_blend_ramps_evenly_from_birth():
    assert_allclose(
        fade("reward", blends=True, waits=False),
        np.maximum(1 - np.arange(1, 4001) / 2000, 0),
        atol=1e-6,
    )


def test_the_cost_of_an_action_is_nothing_to_learn_from_but_patience_runs_out():
    inputs = {"reward": "float32[]", "reflex": "float32[1]"}
    flow = one_node("Handover", "step", inputs, {"fade": 10, "patience": 1000})
    actions = np.random.default_rng(0).integers(-1, 2, (1100, 1))
    fading = []
    for action in actions:
        flow.tick(reflex=action, reward=-0.1 * flow["it.action"][0] ** 2)
        fading.append(flow["it.fading"])
    assert sum(fading) == 999
