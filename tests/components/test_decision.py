import numpy as np
import pytest
from numpy.testing import assert_allclose

import sapience_flow as sf
from sapience_flow.components.decision.actor_critic import ActorCritic

ROWS, KERNELS = 9, 12
REPLAY = {
    "replay_beliefs": f"float32[{ROWS}, 4 of {KERNELS}]",
    "replay_choices": f"int32[{ROWS}, 2]",
    "replay_rewards": f"float32[{ROWS}]",
    "replay_terminal": f"bool[{ROWS}]",
    "replay_follows": f"bool[{ROWS}]",
}


def decider(steps, inputs, sizes=(2, 3), device="cpu", **parameters):
    options = sf.Size.of(sf.Segment(f"group{i}", (n,), "choice") for i, n in enumerate(sizes))

    class Sized(ActorCritic):
        groups, kernels, kept, replay_rows, batch_rows = 2, KERNELS, 4, ROWS, ROWS

    Sized.options = options
    graph = sf.Graph(
        inputs=inputs,
        nodes={"d": Sized(**parameters)},
        edges=[f"{name} -> d.{name}" for name in inputs],
        order=steps,
        outputs={"choice": "d.choice"},
    )
    return sf.Flow(graph, device=device)


def beliefs(rng):
    return rng.permuted(np.tile(np.arange(KERNELS) < 4, (ROWS, 1)), axis=1) * rng.random(
        (ROWS, KERNELS)
    )


def padded(weights):
    return np.pad(weights, [(0, 0), (0, -weights.shape[1] % 4)])


def policy(preferences, temperature, split):
    groups = np.split(np.exp(preferences / temperature), [split])
    return np.concatenate([group / group.sum() for group in groups])


@pytest.mark.parametrize("sizes", [(2, 3), (1, 1), (9, 40)])
def test_learning_equals_a_float64_calculation(sizes, device):
    rng = np.random.default_rng(0)
    flow = decider(["d.learn"], REPLAY, sizes, device, rate_halflife=100)
    weights, mean_error, updates = rng.normal(size=(KERNELS, sum(sizes) + 1)), 5.0, 3
    flow["d.weights"], flow["d.mean_error"], flow["d.updates"] = (
        padded(weights),
        mean_error,
        updates,
    )
    flow["d.ticks"], pace = 100, 0.5
    phi, rewards = beliefs(rng), rng.normal(size=ROWS)
    chosen = rng.integers([0, sizes[0]], [sizes[0], sum(sizes)], size=(ROWS, 2))
    terminal, follows = np.arange(ROWS) == 4, ~np.isin(np.arange(ROWS), [0, 5])
    flow.tick(**dict(zip(REPLAY, (phi, chosen, rewards, terminal, follows), strict=True)))

    carry = 0.0
    for t in reversed(range(ROWS - 1)):
        if not follows[t + 1]:
            carry = 0.0
            continue
        value, h = phi[t] @ weights[:, -1], phi[t] @ weights[:, :-1]
        pi = policy(h, 0.2 * mean_error, sizes[0])
        future = 0 if terminal[t + 1] else phi[t + 1] @ weights[:, -1] + carry
        error = rewards[t + 1] + 0.993 * future - value - 0.3 * (h[chosen[t]].sum() - pi @ h)
        gradient = np.isin(np.arange(sum(sizes)), chosen[t]) - pi
        step = pace * error * np.append(0.03 / 2 * gradient, 0.25)
        weights += np.outer(phi[t], step) / (phi[t] @ phi[t])
        carry = 0.9 * pi[chosen[t]].prod() * error
        updates += 1
        mean_error += (abs(error) - mean_error) / updates
    assert_allclose(flow["d.weights"], padded(weights), atol=1e-5)


def test_choices_follow_each_groups_softmax():
    inputs = {"belief": f"float32[4 of {KERNELS}]"}
    flow = decider(["d"], inputs, exploration=0.2, exploration_halflife=1e9)
    weights = np.random.default_rng(0).normal(size=(KERNELS, 8))
    flow["d.weights"], flow["d.mean_error"] = weights, 2.0
    choices = flow.run(belief=np.tile(np.eye(KERNELS)[3], (20_000, 1)))["choice"]
    expected = 0.8 * policy(weights[3, :5], 0.4, 2) + 0.2 / np.array([2, 2, 3, 3, 3])
    assert_allclose(choices.mean(0), expected, atol=0.012)


def test_refitting_carries_the_outputs_over_to_new_beliefs():
    rng = np.random.default_rng(0)
    batch = REPLAY["replay_beliefs"]
    inputs = {"old_beliefs": batch, "new_beliefs": batch, "rehearsed": "float32[]"}
    flow = decider(["d.refit"], inputs)
    flow["d.weights"] = weights = rng.normal(size=(KERNELS, 8))
    old, new = beliefs(rng), beliefs(rng)
    for rehearsed in np.linspace(0, 1, 1000):
        flow.tick(old_beliefs=old, new_beliefs=new, rehearsed=rehearsed)
    assert_allclose(new @ flow["d.new_weights"], old @ weights, atol=0.01)
    assert_allclose(flow["d.weights"], weights, rtol=1e-6)
