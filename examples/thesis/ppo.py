"""Stable-Baselines3's PPO on the reaching task, with the senses that Sapience has."""

import math
from dataclasses import dataclass
from pathlib import Path

import gymnasium
import numpy as np
from gymnasium import wrappers
lazy import torch
lazy from stable_baselines3 import PPO
lazy from stable_baselines3.common.monitor import Monitor
lazy from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

import sapience_flow as sf

from reachers import BODY, EPISODE, SENSES

BODIES, DISCOUNT = 8, 0.9
SETTINGS = {"n_steps": 256, "batch_size": 256, "n_epochs": 5, "gae_lambda": 0.9, "gamma": DISCOUNT}
SETTINGS |= {"learning_rate": 1e-3, "device": "cpu"}


@dataclass
class Ppo:
    """With `gaze`, it gets Sapience's four spots in place of the pixels. It cannot be resumed."""

    name: str
    gaze: bool

    def live(self, ticks: int, seed: int, folder: Path) -> list[float]:
        torch.set_num_threads(1)
        bodies = [Monitor(self.open()) for _ in range(BODIES)]
        together = DummyVecEnv([lambda own=own: own for own in bodies])
        scaled = VecNormalize(together, gamma=DISCOUNT)
        # Its bodies' seeds count up from this one, and must not be another life's.
        learner = PPO("MlpPolicy", scaled, seed=BODIES * seed, **SETTINGS)
        learner.learn(BODIES * EPISODE * math.ceil(ticks / (BODIES * EPISODE)))
        together.close()
        return np.ravel([own.get_episode_rewards() for own in bodies], order="F").tolist()

    def open(self) -> gymnasium.Env:
        body = gymnasium.make(BODY, **SENSES)
        flat = wrappers.FlattenObservation(with_spots(body) if self.gaze else body)
        return wrappers.RescaleAction(flat, np.float32(-1), np.float32(1))


def with_spots(body: gymnasium.Env) -> gymnasium.Env:
    graph = sf.Graph(
        inputs={"vision": "float32[32, 32]"},
        nodes={"gaze": {"type": "Gaze"}},
        edges=["vision -> gaze.observation"],
        outputs={"vision": "gaze.spots"},
    )
    gaze, spots = sf.Flow(graph), gymnasium.spaces.Box(0, 1, (4,))
    senses = gymnasium.spaces.Dict({**body.observation_space, "vision": spots})
    return wrappers.TransformObservation(body, lambda o: o | gaze.tick(vision=o["vision"]), senses)
