"""What the bundled agent is compared with: PPO from Stable-Baselines3, and tabular Q-learning."""

import itertools
from statistics import median

import numpy as np

from tasks import TASKS, Score, Scored

# The RL Zoo's for the first four, the defaults for LunarLander, and the best of four for Catch.
PPO_SETTINGS = {
    "CartPole": {
        "bodies": 8, "budget": 100_000, "n_steps": 32, "batch_size": 256, "gae_lambda": 0.8,
        "gamma": 0.98, "n_epochs": 20, "learning_rate": lambda left: 1e-3 * left,
        "clip_range": lambda left: 0.2 * left,
    },
    "Acrobot": {
        "bodies": 16, "normalised": True, "n_steps": 256, "gae_lambda": 0.94, "n_epochs": 4,
    },
    "MountainCar": {
        "bodies": 16, "normalised": True, "n_steps": 16, "gae_lambda": 0.98, "n_epochs": 4,
    },
    "Pendulum": {
        "bodies": 4, "n_steps": 1024, "gamma": 0.9, "learning_rate": 1e-3, "use_sde": True,
        "sde_sample_freq": 4,
    },
    "LunarLander": {"normalised": True},
    "Catch": {
        "bodies": 8, "normalised": True, "n_steps": 64, "batch_size": 128, "learning_rate": 1e-3,
        "gamma": 0.95,
    },
}  # fmt: skip
Q_GRID = {
    "rate": (0.5, 1.0),
    "epsilon": (0.0, 0.01, 0.1),
    "discount": (0.9, 0.99, 1.0),
    "start": (0, 10),
}


def ppo(name: str, seed: int) -> Score:
    import torch
    from stable_baselines3 import PPO
    from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

    torch.set_num_threads(1)
    task, settings = TASKS[name], dict(PPO_SETTINGS[name])
    score, budget = Score(task.bar), settings.pop("budget", 400_000)
    bodies = DummyVecEnv([lambda: Scored(task.open(), score)] * settings.pop("bodies", 1))
    if settings.pop("normalised", False):
        bodies = VecNormalize(bodies)
    learner = PPO("MlpPolicy", bodies, seed=seed, device="cpu", **settings)
    score.restart()
    learner.learn(budget, callback=lambda *_: not score.solved)
    return score


def q_learning(
    name: str, seed: int, rate: float, epsilon: float, discount: float, start: float
) -> Score:
    task, rng = TASKS[name], np.random.default_rng(seed)
    score = Score(task.bar)
    body = Scored(task.open(), score)
    values = np.full((body.observation_space.n, body.action_space.n), float(start))
    state = body.reset(seed=seed)[0]
    while not score.solved and score.steps < task.budget:
        row = values[state]
        options = np.flatnonzero((row == row.max()) | (rng.random() < epsilon))
        action = int(options[rng.integers(len(options))])
        state, reward, terminated, truncated, _ = body.step(action)
        future = 0.0 if terminated else discount * values[state].max()
        row[action] += rate * (reward + future - row[action])
        if terminated or truncated:
            state = body.reset()[0]
    return score


def tune_q_learning(name: str) -> dict[str, float]:
    """The best of the grid on seeds 0 to 2."""
    grid = [dict(zip(Q_GRID, row, strict=True)) for row in itertools.product(*Q_GRID.values())]
    return min(grid, key=lambda s: median(q_learning(name, k, **s).steps_to_bar for k in range(3)))
