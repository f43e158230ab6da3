"""Whether an agent keeps what it has learned, follows a change, and goes on at a steady cost.

Usage: lifelong.py [TABLE ...]
"""

import resource
import time
from functools import partial

import numpy as np
from gymnasium import spaces

import sapience_flow as sf

from tables import SEEDS, heading, main, over_seeds, row, steps
from tasks import TARGETED, TASKS, Mirrored, Score, Scored, live

CHANGE_AT = 200_000


def begin(name: str, seed: int) -> tuple[sf.Agent, Scored, Score]:
    body = Scored(TASKS[name].open(), score := Score(TASKS[name].bar))
    return (
        sf.Agent("sapience_plus", body.observation_space, body.action_space, seed=seed),
        body,
        score,
    )


def stays(name: str, seed: int) -> bool:
    agent, body, score = begin(name, seed)
    live(agent, body, seed, lambda: score.solved or score.steps >= TASKS[name].budget)
    if score.solved:
        live(agent, body, seed + 1, lambda: score.steps >= 10 * score.steps_to_bar)
    return score.above_bar


def staying_solved() -> None:
    heading("Task", "Seeds above the bar at ten times their steps")
    for name in sorted(TARGETED, key=lambda name: name == "LunarLander"):
        row(name, f"{sum(over_seeds(partial(stays, name)))} of {len(SEEDS)}")


def recovery(name: str, seed: int) -> tuple[float, float, bool]:
    """The steps to the bar from birth and from the change, and whether it forgot before that."""
    agent, body, score = begin(name, seed)
    live(agent, body, seed, lambda: score.steps >= CHANGE_AT)
    fresh, too_soon = score.steps_to_bar, agent.flow["archive.written"] < score.steps
    score.restart()
    live(agent, Mirrored(body), seed + 1, lambda: score.solved or score.steps >= TASKS[name].budget)
    return fresh, score.steps_to_bar, bool(too_soon)


def mirrored_controls() -> None:
    heading("Task", "Steps from birth", "From the change", "Seeds that started again before it")
    for name in ("CartPole", "Acrobot", "MountainCar", "Pendulum"):
        fresh, again, alarms = zip(*over_seeds(partial(recovery, name), SEEDS[:6]), strict=True)
        row(name, steps(fresh), steps(again), sum(alarms))


def long_life() -> None:
    """Pendulum with no time limit, so in one episode, with sleep spread out."""
    body, graph = (
        TASKS["Pendulum"].open().unwrapped,
        sf.load_graph("sapience_plus", overrides={"passes": 1}),
    )
    agent, stretch = sf.Agent(graph, body.observation_space, body.action_space), 400_000
    observation, reward, seconds = body.reset(seed=0)[0], 0.0, np.zeros(stretch)
    heading("Steps", "µs a step", "Longest step, ms", "Peak MB", "Mean reward")
    for end in range(stretch, 2_000_001, stretch):
        earned = 0.0
        for step in range(stretch):
            started = time.perf_counter()
            action = agent.step(observation, reward)
            seconds[step] = time.perf_counter() - started
            observation, reward, *_ = body.step(action)
            earned += reward
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
        figures = (1e6 * seconds.mean(), 1e3 * seconds.max(), peak, earned / stretch)
        row(f"{end:,}", *(f"{figure:.3g}" for figure in figures))


def growing_bodies() -> None:
    """The first 5,000 steps on smooth random readings and rewards."""
    heading("Readings", "Motors", "µs a step")
    for readings, motors in (
        (6, 1),
        (12, 1),
        (25, 1),
        (50, 1),
        (100, 1),
        (12, 4),
        (12, 16),
        (12, 32),
    ):
        rng = np.random.default_rng(0)
        agent = sf.Agent(
            "sapience_plus", spaces.Box(-1, 1, (readings,)), spaces.Box(-1, 1, (motors,))
        )
        waves = np.sin(np.arange(5_000)[:, None] * rng.uniform(0.02, 0.3, readings))
        started = time.perf_counter()
        for observation in waves:
            agent.step(observation, observation[0])
        row(readings, motors, f"{(time.perf_counter() - started) / len(waves) * 1e6:.0f}")


if __name__ == "__main__":
    main(staying_solved, mirrored_controls, long_life, growing_bodies)
