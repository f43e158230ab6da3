"""What each part of the architecture is for, as trials of a graph on one seed."""

from collections.abc import Iterator

import gymnasium
import numpy as np

import sapience_flow as sf
import sapience_flow.bodies

TASKS_OF_THE_THESIS = {"sapience/Signals-v0": {"hold": 5}, "sapience/Beacon-v0": {}}


def variant(base: str, **nodes: dict) -> sf.Graph:
    return sf.Graph(extends=sf.load_graph(base), nodes=nodes)


def life(graph: sf.Graph | str, body: gymnasium.Env, ticks: int, seed: int) -> Iterator[tuple]:
    """After each step: the agent, its reward and the body's `info`."""
    agent = sf.Agent(graph, body.observation_space, body.action_space, seed=seed)
    action = agent.step(body.reset(seed=seed)[0])
    for _ in range(ticks):
        observation, reward, terminated, truncated, info = body.step(action)
        action = agent.step(observation, reward, terminated, truncated)
        yield agent, reward, info
        if terminated or truncated:
            action = agent.step(body.reset()[0])


def cued_response(graph: str, seed: int) -> float:
    """The share of right answers in trials 401 to 500."""
    returns = sf.run(graph, "sapience/CuedResponse-v0", ticks=8_000, seed=seed).returns
    assert len(returns) >= 500
    return float(np.mean(np.array(returns[400:500]) > 0))


def hand_over(graph: str, seed: int) -> dict[str, float]:
    """Rewards are swapped at step 6,000. Shares are of the motor decisions."""
    body, habitual, rewards = gymnasium.make("sapience/Signals-v0", swap_at=6_000), [], []
    for agent, reward, _ in life(graph, body, 6_500, seed):
        has_habits = "habits" in agent.flow.graph.plan.nodes
        habitual.append(has_habits and agent.flow["habits.choice"][:2].any())
        rewards.append(reward)
    return {
        "share": np.mean(habitual[4_000:6_000]),
        "reward": np.mean(rewards[4_000:6_000]),
        "share after": np.mean(habitual[6_100:]),
    }


def time_at_the_tv(base: str, curiosity: dict, seed: int, ticks: int = 12_000) -> float:
    """Over the last two thirds of a life. With no reward to wait for, the reflex fades at once."""
    graph = variant(base, curiosity=curiosity, handover={"waits": False})
    steps = life(graph, gymnasium.make("sapience/TvRoom-v0"), ticks, seed)
    return float(np.mean([info["watching"] for _, _, info in steps][ticks // 3 :]))


def collapse(graph: str, seed: int) -> dict[str, float]:
    """After 10,000 steps of MountainCar: how much of the world the root still tells apart."""
    body = gymnasium.make("MountainCar-v0")
    result = sf.run(graph, body, ticks=10_000, seed=seed)
    agent, winners, actions = result.agent, set(), []
    agent.freeze()
    observation = body.reset()[0]
    for _ in range(200):
        actions.append(agent.step(observation))
        observation, _, terminated, *_ = body.step(actions[-1])
        if terminated:
            break
    root = agent.flow.graph.plan.nodes["beliefs"].component.root_kernels
    body.observation_space.seed(seed)
    for _ in range(1_000):
        agent.step(body.observation_space.sample())
        winners.add(agent.flow["beliefs.likelihood"][:root].argmax())
    return {
        "kernels in use": len(winners),
        "commonest action": np.bincount(actions).max() / len(actions),
        "return": result.recent_return(),
    }


class Unreliable(gymnasium.ObservationWrapper):
    """Each reading is missing one time in ten, and a million off one time in 500."""

    def __init__(self, body: gymnasium.Env, marks_gaps: bool = True) -> None:
        super().__init__(body)
        self.marks_gaps = marks_gaps

    def observation(self, observation: np.ndarray) -> np.ndarray:
        spiked, missing, sign = self.np_random.random((3, len(observation)))
        spikes = 1e6 * (spiked < 0.002) * np.sign(sign - 0.5)
        readings = np.ma.MaskedArray(observation + spikes, missing < 0.1)
        return readings if self.marks_gaps else readings.filled(0)


def unreliable_cartpole(graph: sf.Graph | str, seed: int, marks_gaps: bool = True) -> sf.Result:
    body = Unreliable(gymnasium.make("CartPole-v1"), marks_gaps)
    return sf.run(graph, body, ticks=20_000, seed=seed)


def late_return(graph: str | None, task: str, seed: int, ticks: int = 15_000) -> float:
    """The mean of the last 20 episodes. With no graph, of random actions."""
    body = gymnasium.make(task, **TASKS_OF_THE_THESIS.get(task, {}))
    if graph:
        return sf.run(graph, body, ticks=ticks, seed=seed).recent_return()
    body.action_space.seed(seed)
    total = 0.0
    for episode in range(20):
        body.reset(seed=20 * seed + episode)
        ended = False
        while not ended:
            _, reward, terminated, truncated, _ = body.step(body.action_space.sample())
            total, ended = total + reward, terminated or truncated
    return total / 20
