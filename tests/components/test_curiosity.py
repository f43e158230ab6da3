import numpy as np
import pytest
from numpy.testing import assert_allclose

from parts import groups, one_node

NODES = groups(3, 4, names=["leaf", "root"])
INPUTS = {
    "likelihood": ("float32[7 of n]", (NODES,)),
    "prior": "float32[7]",
    "reading": "float32[3]",
    "forecast": "float32[3]",
    "external": "float32[]",
}


def moment(rng):
    likelihood, prior = (np.append(*(rng.dirichlet(np.ones(n)) for n in (3, 4))) for _ in "ab")
    reading = np.ma.MaskedArray(rng.normal(size=3), [0, 0, rng.random() < 0.5])
    given = likelihood, prior, reading, rng.normal(size=3), 5 * rng.normal()
    return dict(zip(INPUTS, given, strict=True))


def kl(p, q):
    return np.sum(p * np.log(p / q))


@pytest.mark.parametrize("over", ["root", "all"])
@pytest.mark.parametrize("divergence", ["kl", "js"])
def test_information_gain_equals_its_definition(divergence, over, device):
    flow = one_node(
        "InformationGain", "step", INPUTS, {"divergence": divergence, "over": over}, device=device
    )
    flow.tick(**(given := moment(np.random.default_rng(0))))
    gains = []
    for node in [slice(3), slice(3, 7)][over == "root" :]:
        prior = given["prior"][node]
        posterior = prior * given["likelihood"][node] / (prior @ given["likelihood"][node])
        middle = (prior + posterior) / 2
        js = (kl(posterior, middle) + kl(prior, middle)) / 2
        gains.append(js if divergence == "js" else kl(posterior, prior))
    assert flow["it.measure"] == pytest.approx(np.mean(gains), rel=1e-4)


@pytest.mark.parametrize("kind", ["PredictionError", "Novelty"])
def test_the_reward_equals_a_float64_calculation(kind):
    flow, rng = one_node(kind, "step", INPUTS), np.random.default_rng(0)
    weights, mean, deviation, stakes = np.zeros((7, 2)), 0, 0, 0
    for count in range(1, 30):
        flow.tick(**(given := moment(rng)))
        x, error = given["likelihood"], ((given["reading"] - given["forecast"]) ** 2).mean()
        expected, familiarity = x @ weights
        novelty = np.exp(-max(familiarity, 0))
        change = max(0.1, novelty) * (error - expected), np.log1p(novelty)
        weights += np.outer(x, change) / (x @ x)
        interest = np.exp(-error / 0.25) * np.sqrt(novelty) if kind == "Novelty" else error
        mean += (interest - mean) / count
        deviation += (abs(interest - mean) - deviation) / count
        stakes = max(stakes, abs(given["external"]))
        assert flow["it.measure"] == pytest.approx(error, rel=1e-5)
        assert_allclose(flow["it.weights"][:, :2], weights, atol=1e-4)
        reward = 0.01 * stakes * np.clip((interest - mean) / max(deviation, 1e-12), -10, 10)
        assert flow["it.reward"] == pytest.approx(reward, abs=1e-4)


def test_venture_tries_each_option_once_in_each_situation_and_again_when_renewed():
    inputs = {
        "belief": "float32[1 of 2]",
        "done": ("float32[1 of n]", (groups(3),)),
        "renewed": "bool[]",
    }
    flow = one_node("Venture", "step", inputs)
    for _ in range(2):
        tried = np.zeros((2, 3))
        for tick in range(20):
            flow.tick(belief=np.eye(2)[tick % 2], done=flow["it.choice"], renewed=tick == 0)
            tried[tick % 2] += flow["it.choice"]
        assert (tried == 1).all()
