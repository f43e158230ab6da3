import numpy as np
from gymnasium import spaces
from numpy.testing import assert_allclose

import sapience_flow as sf
from sapience_flow.components.archive.data_archive import DataArchive


class Sized(DataArchive):
    sample_count = 100_000


def archive(phases=None, **parameters):
    """An archive in which all that tick t brings is marked with t."""
    inputs = {
        "observation": "float32[1]",
        **dict.fromkeys(("reward", "rarity"), "float32[]"),
        **dict.fromkeys(("terminated", "truncated"), "bool[]"),
        **dict.fromkeys(("choice", "belief"), "float32[1 of 7]"),
    }
    graph = sf.Graph(
        inputs=inputs,
        nodes={"a": Sized(**parameters)},
        edges=[f"{name} -> a.{name}" for name in inputs],
        order=["a", "a.replay"],
        phases=phases,
    )
    flow = sf.Flow(graph)

    def tick(t, rarity=1):
        hot, ends = np.eye(7)[t % 7], {"terminated": t % 20 == 9, "truncated": t % 20 == 19}
        flow.tick(observation=[t], reward=t, rarity=rarity, choice=hot, belief=t * hot, **ends)

    return flow, tick


def test_replay_sends_true_steps_from_the_newest_rows_that_fit():
    flow, tick = archive(megabytes=0.0021)
    capacity, replayed = len(flow["a.rewards"]), set()
    assert capacity == 50
    for now in range(400):
        if now == 205:
            flow.reset(episode=True)
        tick(now)
        ticks = flow["a.replay_rewards"].astype(int)
        for row in np.flatnonzero(flow["a.replay_follows"]):
            t = ticks[row]
            assert now - capacity < ticks[row - 1] == t - 1
            assert flow["a.replay_terminal"][row] == (t % 20 == 9)
            assert flow["a.replay_choices"][row] == t % 7
            assert flow["a.replay_beliefs"][row, t % 7] == t
            replayed.add(t)
    assert replayed == {t for t in range(400) if t % 10 and t != 205}


def test_sleep_comes_ever_more_rarely_and_samples_by_rarity():
    phases = {"nap": {"while": "a.tired", "order": ["a.sample", "a.wake"]}}
    (flow, tick), sleeps = archive(phases, first_sleep=4, megabytes=1), set()
    for t in range(20):
        tick(t, rarity=1 + t % 2 * 2)
        sleeps.add(int(flow["a.last_sleep"]))
    assert sleeps == {0, 4, 6, 9, 13, 19}
    weights = 1 + np.arange(19) % 2 * 2
    shares = np.bincount(flow["a.samples"].ravel().astype(int)) / 100_000
    assert_allclose(shares, weights / weights.sum(), atol=0.003)


def test_after_a_spread_out_sleep_every_cached_belief_is_current():
    overrides = {"passes": 1, "archive.first_sleep": 100, "archive.megabytes": 0.05}
    overrides |= {"beliefs.root_kernels": 32, "archive.sleep_growth": 100}
    graph = sf.load_graph("sapience_plus", overrides=overrides)
    agent = sf.Agent(graph, spaces.Box(-9, 9, (2,)), spaces.Discrete(2))
    for observation in np.random.default_rng(0).normal(size=(200, 2)):
        agent.step(observation)
    flow = agent.flow
    assert flow["archive.bank"] == 1
    assert len(flow["archive.rewards"]) < 120
    agent.freeze()
    for observation, cached in zip(
        flow["archive.observations"], flow["archive.beliefs"][1], strict=True
    ):
        agent.step(observation)
        assert_allclose(cached, flow["beliefs.belief"], atol=1e-5)
