from statistics import median

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import sapience_flow as sf

ONE = spaces.Discrete(1)


@pytest.mark.parametrize(("ending", "value"), [("truncated", 10), ("terminated", 1 / (1 - 0.6))])
def test_a_time_limit_is_not_taken_for_an_ending(ending, value):
    """One state, reward 1, discount 0.9, three steps: two in three go on if the third ends it."""
    graph = sf.load_graph("sapience_plus", overrides={"decider.discount": 0.9, "decider.trace": 0})
    agent, values = sf.Agent(graph, ONE, ONE), []
    for _ in range(400):
        agent.step(0)
        values.append(agent.flow["decider.value"])
        agent.step(0, 1.0)
        agent.step(0, 1.0)
        agent.step(0, 1.0, **{ending: True})
    assert np.mean(values[-100:]) == pytest.approx(value, rel=0.1)


def learned(agent):
    ports = agent.flow.graph.plan.ports
    return {path: agent.flow[path].tobytes() for path in ports if ports[path].member.learned}


def small(**overrides):
    return sf.load_graph("sapience_plus", overrides={"archive.megabytes": 0.5, **overrides})


@pytest.mark.parametrize(
    ("observation", "reward", "culprit"),
    [([0, 0, np.nan, 0], 1.0, "observation"), ([0, 0, 0, 0], np.inf, "reward")],
)
def test_a_bad_value_is_named_and_changes_nothing(observation, reward, culprit):
    agent = sf.run(small(), "CartPole-v1", ticks=6).agent
    before = learned(agent)
    with pytest.raises(sf.FlowError, match=f"Input '{culprit}' at tick 7"):
        agent.step(observation, reward)
    assert learned(agent) == before


@pytest.mark.parametrize("ticks", [200, 400])
def test_a_frozen_agent_learns_nothing_even_in_mid_sleep(ticks):
    agent = sf.run(small(passes=1), "CartPole-v1", ticks=ticks).agent
    assert agent.flow["archive.asleep"] == (ticks == 400)
    agent.freeze()
    before = learned(agent)
    for observation in np.random.default_rng(0).normal(size=(700, 4)):
        agent.step(observation, 1.0)
    assert learned(agent) == before
    agent.unfreeze()
    agent.step(np.zeros(4), 1.0)
    assert learned(agent) != before


def test_a_run_is_repeatable_and_counts_the_bodys_steps():
    first, again, other = (sf.run(small(), "CartPole-v1", ticks=900, seed=s) for s in (1, 1, 2))
    assert first.returns == again.returns != other.returns
    assert (first.ticks, first.ends) == (900, np.cumsum(first.returns).tolist())


def test_ticks_to_a_bar_needs_a_full_window():
    result = sf.Result(agent=None, returns=[9, 0, 4, 6, 8], ends=[10, 20, 30, 40, 50])
    assert [result.ticks_to(bar, window=2) for bar in (4.5, 5, 9)] == [20, 40, None]


def test_a_body_is_closed_if_run_opened_it_however_it_ends():
    closed = []

    class Body(gymnasium.Env):
        action_space = ONE

        def __init__(self, space=ONE):
            self.observation_space = space

        def reset(self, *, seed=None, options=None):
            super().reset(seed=seed)
            return 0, {}

        def step(self, action):
            raise OSError("cable out")

        def close(self):
            closed.append(self.observation_space)

    gymnasium.register("Flaky-v0", Body, disable_env_checker=True)
    with pytest.raises(sf.FlowError, match="An agent takes Box"):
        sf.run("sapience_plus", "Flaky-v0", body_args={"space": spaces.Text(1)})
    with pytest.raises(sf.FlowError, match="step failed at tick 0: OSError: cable out"):
        sf.run("sapience_plus", "Flaky-v0")
    sf.run("sapience_plus", Body(), ticks=0)
    assert closed == [spaces.Text(1), ONE]


@pytest.mark.parametrize("passes", [10**6, 8])
def test_it_learns_with_sleep_at_once_or_spread_out_and_not_without_its_actor(passes):
    def final_return(seeds, **overrides):
        graph = sf.load_graph("sapience_plus", overrides={"passes": passes, **overrides})
        runs = (sf.run(graph, "MountainCar-v0", ticks=7000, seed=seed) for seed in seeds)
        return median(run.recent_return() for run in runs)

    assert final_return(range(5)) > -140
    assert final_return([0], **{"decider.actor_rate": 0, "decider.table_rate": 0}) < -190
