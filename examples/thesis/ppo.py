"""Stable-Baselines3's PPO on the reaching task, with the senses that Sapience has."""

from pathlib import Path

import gymnasium
import numpy as np
from gymnasium import wrappers
lazy import torch
lazy from stable_baselines3 import PPO
lazy from stable_baselines3.common.monitor import Monitor
lazy from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from reachers import BODY, SENSES

BODIES, DISCOUNT = 8, 0.9
SETTINGS = {
    "n_steps": 256,
    "batch_size": 256,
    "n_epochs": 5,
    "gae_lambda": 0.9,
    "learning_rate": 1e-3,
}


class Ppo:
    """A life that is stopped starts again."""

    name = "PPO"

    def live(self, ticks: int, seed: int, folder: Path) -> list[float]:
        torch.set_num_threads(1)
        bodies = [Monitor(self.open()) for _ in range(BODIES)]
        together = VecNormalize(
            DummyVecEnv([lambda own=own: own for own in bodies]), gamma=DISCOUNT
        )
        # Its bodies' seeds count up from this one, and must not be another life's.
        learner = PPO(
            "MlpPolicy", together, gamma=DISCOUNT, seed=BODIES * seed, device="cpu", **SETTINGS
        )
        learner.learn(ticks)
        together.close()
        return np.ravel([own.get_episode_rewards() for own in bodies], order="F").tolist()

    def open(self) -> gymnasium.Env:
        flat = wrappers.FlattenObservation(gymnasium.make(BODY, **SENSES))
        return wrappers.RescaleAction(flat, np.float32(-1), np.float32(1))
