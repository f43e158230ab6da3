"""Short forms of benchmarks/learning.py and lifelong.py: one graph in unlike tasks, for life."""

from statistics import median

import gymnasium
import numpy as np
import pytest

import sapience_flow as sf

from tasks import Mirrored, Score, Scored, learn, live

SEEDS = range(3)


@pytest.mark.parametrize(
    ("task", "steps"),
    [("CliffWalking", 1_200), ("MountainCarContinuous", 10_000), ("Catch", 15_000)],
)
def test_it_learns_tables_sparse_rewards_and_pixels(task, steps):
    assert median(learn(task, seed).steps_to_bar for seed in range(5)) < steps


@pytest.mark.parametrize(
    "disguise", ["Rewards times 0.001", "8 readings of noise", "4 random walks"]
)
def test_units_and_noise_do_not_matter(disguise):
    assert median(learn("MountainCar", s, disguise=disguise).steps_to_bar for s in SEEDS) < 8_000


def test_actions_are_finer_than_three_levels():
    def miss(levels):
        graph = sf.load_graph("sapience_plus", overrides={"motor.levels": levels})
        return -sf.run(graph, "sapience/Aim-v0", ticks=10_000).recent_return() / 100

    assert miss(None) < 0.08 < 0.2 < miss(3)


def test_it_starts_again_when_its_controls_are_mirrored_and_not_before():
    body = Scored(gymnasium.make("MountainCar-v0"), score := Score(-130))
    agent = sf.Agent("sapience_plus", body.observation_space, body.action_space)
    live(agent, body, 0, lambda: score.steps > 20_000)
    assert score.solved
    assert agent.flow["archive.written"] > 20_000
    score.restart()
    live(agent, Mirrored(body), 1, lambda: score.solved or score.steps > 15_000)
    assert score.solved
    assert agent.flow["archive.written"] < score.steps


@pytest.mark.parametrize("age", [2**24, 2**31])
def test_no_counter_stalls_or_wraps(age):
    graph = sf.load_graph("sapience_plus", overrides={"archive.megabytes": 1})
    body = Scored(gymnasium.make("MountainCar-v0"), score := Score(-130))
    agent = sf.Agent(graph, body.observation_space, body.action_space)
    live(agent, body, 0, lambda: score.steps > 3_000)
    flow, counters = agent.flow, ["decider.ticks", "handover.age", "archive.written"]
    for name in (*counters, "archive.last_sleep", "archive.recoded"):
        flow[name] = age - 100
    before, weights = flow.ticks, flow["decider.weights"]
    live(agent, body, 1, lambda: score.steps > 7_000)
    assert [flow[name] for name in counters] == [age - 100 + flow.ticks - before] * 3
    assert flow["archive.last_sleep"] > age
    assert np.abs(flow["decider.weights"] - weights).max() > 0.1
