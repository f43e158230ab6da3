import numpy as np
import pytest
from numpy.testing import assert_allclose

from sapience_flow.components.reflex.handover import Handover
from sapience_flow.components.reflex.random_reflex import RandomReflex

from parts import alone


class ThreeLevels(RandomReflex):
    groups, options = 1, 3


def test_the_reflex_picks_the_level_nearest_its_drive_and_is_redrawn_in_bouts():
    flow = alone(ThreeLevels(noise=0, bout=10), reading="float32[4]")
    bouts, previous = 0, None
    for z in np.random.default_rng(0).normal(size=(1000, 4)):
        outputs, (weights,) = flow.tick(reading=z), flow["it.weights"]
        lean = np.tanh(2 * (weights[:4] @ z + 0.3 * weights[4]) / 2)
        assert outputs["choice"].argmax() == np.abs(lean - [-1, 0, 1]).argmin()
        assert outputs["new_bout"] == (weights.tolist() != previous)
        bouts, previous = bouts + outputs["new_bout"], weights.tolist()
    assert bouts == pytest.approx(100, abs=30)


def test_the_reflex_is_uniform_until_the_senses_are_ready():
    flow = alone(ThreeLevels(bout=1e9), reading="float32[1]", ready="bool[]")
    choices = flow.run(reading=np.full((6000, 1), 50), ready=np.zeros(6000, bool))["choice"]
    assert_allclose(choices.mean(0), 1 / 3, atol=0.03)


@pytest.mark.parametrize("signal", ["reward", "terminated"])
def test_the_fade_starts_only_once_there_is_something_to_learn_from(signal):
    choice = "float32[1 of 2]"
    types = {"reward": "float32[]", "terminated": "bool[]", "voluntary": choice, "reflex": choice}
    inputs = {"reward": np.append(0, np.full(3999, -1)), "terminated": np.zeros(4000, bool)}
    inputs[signal][1000] = 1
    inputs |= {"voluntary": np.tile([1, 0], (4000, 1)), "reflex": np.tile([0, 1], (4000, 1))}
    reflexive = alone(Handover(fade=2000), **types).run(**inputs)["choice"][:, 1]
    assert reflexive[:1000].all()
    assert not reflexive[3000:].any()
    assert_allclose(reflexive[1000:3000].reshape(2, -1).mean(1), [0.75, 0.25], atol=0.05)
