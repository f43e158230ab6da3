"""The tasks that learning is measured on, and ways to disguise or change them."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from statistics import fmean

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.wrappers import TransformObservation, TransformReward

import sapience_flow as sf
import sapience_flow.bodies

WINDOW = 20


@dataclass(frozen=True)
class Task:
    """`target` is in steps, or None where it is half a peer's. A run gives up at `budget`."""

    id: str
    bar: float
    target: int | None
    budget: int
    options: dict = field(default_factory=dict)

    def open(self) -> gymnasium.Env:
        return gymnasium.make(self.id, **self.options)


TARGETED = {
    "CartPole": Task("CartPole-v1", 475, 12_700, 40_000),
    "Acrobot": Task("Acrobot-v1", -100, 4_300, 15_000),
    "MountainCar": Task("MountainCar-v0", -130, 4_300, 15_000),
    "Pendulum": Task("Pendulum-v1", -250, 5_600, 15_000),
    "LunarLander": Task("LunarLander-v3", 200, 55_000, 120_000),
    "MountainCarContinuous": Task("MountainCarContinuous-v0", 85, 10_000, 30_000),
    "Taxi": Task("Taxi-v4", 0, None, 100_000),
    "CliffWalking": Task("CliffWalking-v1", -20, None, 10_000, {"max_episode_steps": 200}),
    "RepeatFirstEasy": Task("popgym:popgym-RepeatFirstEasy-v0", 0.9, 100_000, 150_000),
    "Catch": Task("sapience/Catch-v0", 0.8, None, 100_000),
}
UNTARGETED = {
    "InvertedPendulum": Task("InvertedPendulum-v5", 950, None, 60_000),
    "Reacher": Task("Reacher-v5", -6, None, 60_000),
    "LunarLanderContinuous": Task("LunarLanderContinuous-v3", 200, None, 120_000),
}
"""These have no target, but played a part in choosing the defaults."""
HELD_OUT = {
    "FrozenLake": Task("FrozenLake-v1", 0.7, None, 60_000),
    "FrozenLake8x8, not slippery": Task(
        "FrozenLake8x8-v1", 0.9, None, 60_000, {"is_slippery": False}
    ),
    "InvertedDoublePendulum": Task("InvertedDoublePendulum-v5", 9_000, None, 60_000),
    "Hopper": Task("Hopper-v5", 1_000, None, 60_000),
    "PositionOnlyCartPole": Task("popgym:popgym-PositionOnlyCartPoleEasy-v0", 0.9, None, 60_000),
}
TASKS = TARGETED | UNTARGETED | HELD_OUT


class Score:
    """The steps and CPU seconds until the mean of the last 20 episodes reaches a bar."""

    def __init__(self, bar: float) -> None:
        self.bar = bar
        self.restart()

    def restart(self) -> None:
        self.steps, self.returns, self.started = 0, [], time.process_time()
        self.steps_to_bar = self.seconds_to_bar = math.inf

    @property
    def above_bar(self) -> bool:
        return len(self.returns) >= WINDOW and fmean(self.returns[-WINDOW:]) >= self.bar

    @property
    def solved(self) -> bool:
        return self.steps_to_bar < math.inf

    def end_episode(self, earned: float) -> None:
        self.returns.append(earned)
        if self.above_bar and not self.solved:
            self.steps_to_bar, self.seconds_to_bar = self.steps, time.process_time() - self.started


class Scored(gymnasium.Wrapper):
    """Adds to a score, whoever is learning. Several bodies may share one."""

    def __init__(self, body: gymnasium.Env, score: Score) -> None:
        super().__init__(body)
        self.score, self.earned = score, 0.0

    def step(self, action: object) -> tuple:
        outcome = _, reward, terminated, truncated, _ = self.env.step(action)
        self.score.steps += 1
        self.earned += reward
        if terminated or truncated:
            self.score.end_episode(self.earned)
            self.earned = 0.0
        return outcome


def live(agent: sf.Agent, body: gymnasium.Env, seed: int, until: Callable[[], bool]) -> None:
    """Whole episodes, until a condition holds."""
    observation = body.reset(seed=seed)[0]
    while not until():
        action, ended = agent.step(observation), False
        while not ended:
            observation, reward, terminated, truncated, _ = body.step(action)
            action = agent.step(observation, reward, terminated, truncated)
            ended = terminated or truncated
        observation = body.reset()[0]


class Mirrored(gymnasium.ActionWrapper):
    def action(self, action: object) -> object:
        discrete = isinstance(self.action_space, spaces.Discrete)
        return self.action_space.n - 1 - action if discrete else -action


def resensed(body: gymnasium.Env, change: Callable) -> gymnasium.Env:
    shape = change(np.zeros(body.observation_space.shape)).shape
    return TransformObservation(body, change, spaces.Box(-np.inf, np.inf, shape, np.float64))


def with_extras(body: gymnasium.Env, count: int, noise: float, drift: float = 0.0) -> gymnasium.Env:
    """Readings that have nothing to do with the task. Each keeps `drift` of its last value."""
    rng, extras = np.random.default_rng(0), np.zeros(count)

    def extend(observation: np.ndarray) -> np.ndarray:
        extras[:] = drift * extras + noise * rng.normal(size=count)
        return np.append(observation, 1 + extras)

    return resensed(body, extend)


DISGUISES = {
    "As it is": lambda body: body,
    "Readings times 1,000, plus 10,000": lambda body: resensed(body, lambda x: 1e3 * x + 1e4),
    "Readings times 0.001": lambda body: resensed(body, lambda x: 1e-3 * x),
    "Rewards times 1,000": lambda body: TransformReward(body, lambda reward: 1e3 * reward),
    "Rewards times 0.001": lambda body: TransformReward(body, lambda reward: 1e-3 * reward),
    "8 constant readings": lambda body: with_extras(body, 8, 0),
    "8 readings of noise": lambda body: with_extras(body, 8, 1),
    "4 random walks": lambda body: with_extras(body, 4, 1, 0.98),
}


def learn(name: str, seed: int, graph: str = "sapience_plus", disguise: str = "As it is") -> Score:
    """An agent's life in a task, until it reaches the bar or gives up."""
    task = TASKS[name]
    score = Score(task.bar)
    body = DISGUISES[disguise](Scored(task.open(), score))
    agent = sf.Agent(graph, body.observation_space, body.action_space, seed=seed)
    score.restart()
    live(agent, body, seed, lambda: score.solved or score.steps >= task.budget)
    return score
