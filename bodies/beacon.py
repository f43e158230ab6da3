from typing import Any

import numpy as np
from gymnasium import spaces

from .task import Array, Task

STRIDE = 0.05


class Beacon(Task):
    """A cart on a line senses how far off a beacon is, and sets its own speed.

    Each step earns the distance gained on the beacon, in full strides. Touching the beacon puts it
    somewhere else, on either side.
    """

    saved = ("offset",)

    def __init__(self) -> None:
        self.observation_space = spaces.Box(-1, 1, (1,))
        self.action_space = spaces.Box(-1, 1, (1,))

    def begin(self) -> None:
        self.offset = float(self.np_random.choice([-1, 1]) * self.np_random.uniform(0.3, 1))

    def observe(self) -> Array:
        return np.array([self.offset])

    def act(self, action: Any) -> tuple[float, bool]:
        before, speed = abs(self.offset), min(max(float(action[0]), -1), 1)
        self.offset = min(max(self.offset - STRIDE * speed, -1), 1)
        gained = (before - abs(self.offset)) / STRIDE
        if abs(self.offset) < 2 * STRIDE:
            self.begin()
        return gained, False
