import numpy as np
import pytest
from numpy.testing import assert_allclose

from sapience_flow.components.decision.actor_critic import ActorCritic
from sapience_flow.components.decision.pvlv import Pvlv

from parts import groups, one_node, softmax

ROWS, KERNELS = 9, 12
CONTEXTS = f"float32[{ROWS}, 4 of {KERNELS}]"
LIVE = {"belief": f"float32[4 of {KERNELS}]", "reward": "float32[]", "terminated": "bool[]"}


def decider(steps, inputs, options=(2, 3), device="cpu", **parameters):
    sizes = {"options": groups(*options), "kernels": KERNELS, "kept": 4}
    if "step" in steps:
        inputs = inputs | {"offered": ("float32[n]", (sizes.pop("options"),))}
    return one_node("ActorCritic", steps, inputs, parameters, sizes=sizes, device=device)


def contexts(rng, rows=ROWS):
    return rng.permuted(np.tile(np.arange(KERNELS) < 4, (rows, 1)), axis=1) * rng.random(
        (rows, KERNELS)
    )


def padded(weights):
    return np.pad(weights, [(0, 0), (0, -weights.shape[1] % 4)])


def policy(preferences, temperature, splits):
    return np.concatenate([softmax(part) for part in np.split(preferences / temperature, splits)])


def test_the_two_learners_have_the_same_ports_and_steps():
    def interface(kind):
        ports = {n: m for n, m in kind._members.items() if type(m).__name__ in ("Input", "Output")}
        return ports, kind._steps.keys()

    assert interface(ActorCritic) == interface(Pvlv)


@pytest.mark.parametrize("sizes", [(2, 3), (1, 1), (9, 40)])
@pytest.mark.parametrize("plus", [False, True])
def test_replay_equals_a_float64_calculation(sizes, plus, device):
    rng, options = np.random.default_rng(0), sum(sizes)
    phi, (rewards, bonus), heed = contexts(rng), rng.normal(size=(2, ROWS)), rng.random(ROWS)
    done = np.eye(options)[rng.integers([0, sizes[0]], [sizes[0], options], size=(ROWS, 2))].sum(1)
    done[3, : sizes[0]] = 0
    terminal, follows = np.arange(ROWS) == 4, ~np.isin(np.arange(ROWS), [0, 5])
    given = {"contexts": phi, "choices": done, "rewards": rewards, "curiosity": bonus}
    given |= {"weights": heed, "terminal": terminal, "follows": follows}
    types = [
        CONTEXTS,
        f"float32[{ROWS}, 2 of {options}]",
        *[f"float32[{ROWS}]"] * 3,
        *[f"bool[{ROWS}]"] * 2,
    ]
    given = {f"replay_{name}": value for name, value in given.items()}
    recipe = (
        {"doubt_rate": 0.1, "table_rate": 0.6, "table_halflife": 50, "cooling": 300} if plus else {}
    )
    inputs = dict(zip(given, types, strict=True))
    flow = decider("learn", inputs, sizes, device, rate_halflife=100, **recipe)
    weights, mean_error, updates = rng.normal(size=(KERNELS, options + 2)), 5.0, 3
    weights[:, -1] += 3
    flow["it.weights"], flow["it.mean_error"] = padded(weights), mean_error
    flow["it.updates"], flow["it.ticks"], pace = updates, 100, 0.5
    flow.tick(**given)

    carry = 0.0
    for t in reversed(range(ROWS - 1)):
        if not follows[t + 1]:
            carry = 0.0
            continue
        *h, value, doubt = phi[t] @ weights
        heat = 0.2 * (0.75 * max(doubt, 0.03 * mean_error) if plus else mean_error)
        pi = policy(np.array(h), heat, sizes[:1])
        gradient = done[t + 1] - pi * np.repeat([t != 2, True], sizes)
        future = 0 if terminal[t + 1] else phi[t + 1] @ weights[:, -2] + carry
        error = rewards[t + 1] + bonus[t + 1] + 0.993 * future - value - 0.3 * gradient @ h
        alone = phi[t][phi[t] > 0][0] ** 2 / (phi[t] @ phi[t])
        boldness, rate = plus * 0.6 / 3 * alone**4, pace * heed[t + 1]
        actor_rate, critic_rate = 0.03 + boldness / (2 * 0.3), 0.25 * (1 + boldness)
        step = rate * error * np.append(actor_rate * gradient / done[t + 1].sum(), critic_rate)
        step = np.append(step, plus * 0.1 * (abs(error) - doubt))
        weights += np.outer(phi[t], step) / (phi[t] @ phi[t])
        carry = 0.9 * pi[done[t + 1] > 0].prod() * (1 - critic_rate * rate) * error
        updates += 1
        mean_error += (abs(error) - mean_error) / updates
        assert flow["it.replay_errors"][t + 1] == pytest.approx(error, abs=1e-4)
    assert_allclose(flow["it.weights"], padded(weights), atol=1e-5)


@pytest.mark.parametrize("serial", [False, True])
def test_learning_from_the_live_stream_equals_a_float64_calculation(serial):
    rng, span, ticks = np.random.default_rng(0), 3, 10
    flow = decider("step criticise reinforce", LIVE, serial=serial, span=span, rate_halflife=1e12)
    weights, mean_error, updates = rng.normal(size=(KERNELS, 6)), 5.0, 3
    flow["it.weights"], flow["it.mean_error"], flow["it.updates"] = padded(weights), 5, 3
    phi, gradients, errors = contexts(rng, ticks), [], []
    for t, reward in enumerate(rng.normal(size=ticks)):
        last = t == ticks - 1
        flow.tick(belief=phi[t], reward=reward, terminated=last, offered=np.ones(5))
        pi = policy(phi[t] @ weights[:, :5], 0.2 * mean_error, [] if serial else [2])
        assert flow["it.choice"].sum() == (1 if serial else 2)
        gradients.append((flow["it.choice"] - pi) / flow["it.choice"].sum())
        if t:
            before = phi[t - 1]
            errors.append(reward + (0.993 * phi[t] * (not last) - before) @ weights[:, 5])
            weights[:, 5] += 0.25 * errors[-1] * before / (before @ before)
            updates += 1
            mean_error += (abs(errors[-1]) - mean_error) / updates
            assert flow["it.dopamine"] == pytest.approx(errors[-1], abs=1e-4)
        for then in range(max(t - span, 0), t if last else t - span + 1):
            credit = errors[then:] @ 0.9 ** np.arange(t - then)
            weights[:, :5] += (
                0.03 * credit * np.outer(phi[then], gradients[then]) / (phi[then] @ phi[then])
            )
    assert_allclose(flow["it.weights"], padded(weights), atol=1e-5)


@pytest.mark.parametrize("serial", [False, True])
def test_choices_follow_the_softmax(serial):
    flow = decider(
        "step", {"belief": LIVE["belief"]}, serial=serial, exploration=0.2, exploration_halflife=1e9
    )
    weights = np.random.default_rng(0).normal(size=(KERNELS, 8))
    flow["it.weights"], flow["it.mean_error"], counts = weights, 2.0, 0
    for _ in range(10_000):
        flow.tick(belief=np.eye(KERNELS)[3], offered=np.ones(5))
        counts += flow["it.choice"]
    uniform = 1 / np.array(5 if serial else [2, 2, 3, 3, 3])
    expected = 0.8 * policy(weights[3, :5], 0.4, [] if serial else [2]) + 0.2 * uniform
    assert_allclose(counts / 10_000, expected, atol=0.015)


def test_what_was_done_is_its_own_choice_unless_overruled_or_not_on_offer():
    inputs = {"belief": LIVE["belief"], "overruled": ("float32[1 of k]", (groups(3, names="b"),))}
    flow, belief = decider("step", inputs), np.eye(KERNELS)[0]
    flow.tick(belief=belief, offered=np.ones(5), overruled=[0, 0, 0])
    own = flow["it.choice"]
    other = np.roll(own[2:], 1)
    flow.tick(belief=belief, offered=[1, 1, 0, 0, 0], overruled=other)
    assert flow["it.done"].tolist() == [*own[:2], *other]
    own = flow["it.choice"]
    flow.tick(belief=belief, offered=np.ones(5), overruled=other)
    assert flow["it.done"].tolist() == own.tolist() == [*own[:2], 0, 0, 0]


def test_refitting_carries_the_outputs_over_to_new_contexts():
    rng = np.random.default_rng(0)
    flow = decider(
        "refit", {"old_contexts": CONTEXTS, "new_contexts": CONTEXTS, "rehearsed": "float32[]"}
    )
    flow["it.weights"] = weights = rng.normal(size=(KERNELS, 8))
    old, new = contexts(rng), contexts(rng)
    for rehearsed in np.linspace(0, 1, 1000):
        flow.tick(old_contexts=old, new_contexts=new, rehearsed=rehearsed)
    assert_allclose(new @ flow["it.new_weights"], old @ weights, atol=0.01)
    assert_allclose(flow["it.weights"], weights, rtol=1e-6)


@pytest.mark.parametrize(("value", "counted"), [(1000, 20), (7, 7), (-1000, -30)])
def test_a_bounded_critic_counts_no_more_future_than_the_rewards_allow(value, counted):
    flow = decider("step criticise", LIVE, bounded=True, discount=0.9, critic_rate=0)
    flow["it.weights"] = np.eye(KERNELS)[:, [1]] * np.eye(8)[5] * value
    for reward, kernel in ((0, 0), (2, 0), (-3, 0), (0, 1)):
        flow.tick(belief=np.eye(KERNELS)[kernel], reward=reward, terminated=False, offered=[1] * 5)
    assert flow["it.dopamine"] == pytest.approx(0.9 * counted)
