import numpy as np
import pytest
from gymnasium import spaces
from numpy.testing import assert_allclose

import sapience_flow as sf

from parts import one_node

INPUTS = {
    "observation": "float32[1]",
    **dict.fromkeys(("reward", "rarity"), "float32[]"),
    **dict.fromkeys(("terminated", "truncated"), "bool[]"),
    **dict.fromkeys(("choice", "context"), "float32[1 of 7]"),
}
NAP = {"nap": {"while": "it.tired", "order": ["it.sample", "it.wake"]}}
FIFTY_ROWS = 0.0031


def archive(phases=None, **parameters):
    """An archive in which all that tick t brings is marked with t."""
    flow = one_node("DataArchive", "step replay", INPUTS, parameters, phases=phases)

    def tick(t, rarity=1, missing=False):
        hot, ends = np.eye(7)[t % 7], {"terminated": t % 20 == 9, "truncated": t % 20 == 19}
        observation = None if missing else [t]
        flow.tick(
            observation=observation, reward=t, rarity=rarity, choice=hot, context=t * hot, **ends
        )

    return flow, tick


@pytest.mark.parametrize("order", ["uniform", "backward", "weighted"])
def test_replay_sends_true_steps_from_the_newest_rows_that_fit(order):
    flow, tick = archive(megabytes=FIFTY_ROWS, order=order)
    capacity, replayed = len(flow["it.rewards"]), set()
    assert capacity == 50
    for now in range(400):
        if now == 205:
            flow.reset(episode=True)
        tick(now)
        ticks = flow["it.replay_rewards"].astype(int)
        for row in np.flatnonzero(flow["it.replay_follows"]):
            t = ticks[row]
            assert now - capacity < ticks[row - 1] == t - 1
            assert flow["it.replay_terminal"][row] == (t % 20 == 9)
            assert flow["it.replay_choices"][row].argmax() == t % 7
            assert flow["it.replay_contexts"][row, t % 7] == t
            replayed.add(t)
    assert replayed == {t for t in range(400) if t % 10 and t != 205}


def test_its_rows_take_no_more_than_the_megabytes_given():
    def taken(megabytes):
        ports = archive(megabytes=megabytes)[0].graph.plan.ports.values()
        return sum(
            np.prod(shape) * np.dtype(dtype).itemsize
            for port in ports
            for dtype, shape in port.type.parts
        )

    assert taken(3) - taken(1) == pytest.approx(2e6, abs=100)


def test_backward_replay_sweeps_from_the_newest_row_to_the_oldest():
    flow, tick = archive(megabytes=1, order="backward", replays=1, replay_steps=10)
    ends = []
    for t in range(100):
        tick(t)
        ends.append(int(flow["it.replay_rewards"][21]))
    start = next(t for t in range(60, 100) if ends[t] == t)
    assert ends[start : start + 6] == list(range(start, start - 60, -10))


def test_weighted_replay_draws_rows_by_their_errors_and_corrects_for_it():
    inputs = {"observation": "float32[1]", "reward": "float32[]", "replay_errors": "float32[2002]"}
    settings = {"megabytes": 0.00042, "order": "weighted", "replays": 1000, "replay_steps": 1}
    flow = one_node("DataArchive", "reprioritise step replay", inputs, settings)
    capacity, counts, weights = len(flow["it.rewards"]), np.zeros(2), np.zeros(2)
    assert capacity == 11
    for t in range(200):
        errors = np.where(flow["it.replay_rewards"] % 2, -8, 1)
        flow.tick(observation=[0], reward=t, replay_errors=errors)
        ticks, heed = (flow[f"it.replay_{name}"][3::2] for name in ("rewards", "weights"))
        settled = flow["it.replay_follows"][3::2] & (t - 9 <= ticks) & (ticks < t - 1) & (t > 50)
        for parity in (0, 1):
            counts[parity] += (settled & (ticks % 2 == parity)).sum()
            weights[parity] += heed[settled & (ticks % 2 == parity)].sum()
    assert counts[1] / counts[0] == pytest.approx(8**0.6, rel=0.05)
    mean = (1 + 8**0.6) / 2
    assert_allclose(weights / counts, [1, (mean / 8**0.6) ** 0.4], atol=0.04)


def test_sleep_comes_ever_more_rarely_and_samples_whole_rare_rows():
    (flow, tick), sleeps = archive(NAP, first_sleep=4, megabytes=1, sample_count=100_000), set()
    for t in range(20):
        tick(t, rarity=1 + t % 2 * 2, missing=t == 18)
        sleeps.add(int(flow["it.last_sleep"]))
    assert sleeps == {0, 4, 6, 9, 13, 19}
    weights = np.append(1 + np.arange(18) % 2 * 2, 0.01)
    shares = np.bincount(np.nan_to_num(flow["it.samples"], nan=18).ravel().astype(int)) / 100_000
    assert_allclose(shares, weights / weights.sum(), atol=0.003)


def test_after_a_spread_out_sleep_every_cached_context_is_current():
    overrides = {"passes": 1, "archive.first_sleep": 100, "archive.megabytes": 0.05}
    overrides |= {"beliefs.root_kernels": 32, "archive.sleep_growth": 100}
    agent = sf.Agent(
        sf.load_graph("no_memory", overrides=overrides), spaces.Box(-9, 9, (2,)), spaces.Discrete(2)
    )
    for observation in np.random.default_rng(0).normal(size=(200, 2)):
        agent.step(observation)
    flow = agent.flow
    assert flow["archive.bank"] == 1
    assert len(flow["archive.rewards"]) < 120
    agent.freeze()
    for observation, cached in zip(
        flow["archive.observations"], flow["archive.contexts"][1], strict=True
    ):
        agent.step(observation)
        assert_allclose(cached, flow["decider.context"], atol=1e-5)


def test_replay_is_eager_while_rows_are_few():
    flow, tick = archive(
        megabytes=1, replays=1, eager_replays=8, eager_halflife=100, replay_steps=1
    )
    stretches = []
    for t in range(1000):
        tick(t)
        stretches.append(flow["it.replay_follows"][3::2].sum() / 0.9)
    expected = 1 + 8 / (1 + np.arange(1000) / 100)
    assert_allclose(
        np.reshape(stretches, (4, -1)).mean(1), expected.reshape(4, -1).mean(1), rtol=0.1
    )


def test_sleep_comes_at_least_whenever_all_its_rows_are_new():
    (flow, tick), sleeps = (
        archive(NAP, first_sleep=100, sleep_growth=9, megabytes=FIFTY_ROWS),
        set(),
    )
    for t in range(260):
        tick(t)
        sleeps.add(int(flow["it.last_sleep"]))
    assert sleeps == {0, 100, 150, 200, 250}
