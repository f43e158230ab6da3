from typing import Any

import numpy as np
from gymnasium import spaces

from .task import Array, Task


class CuedResponse(Task):
    """One of two cues shows for a tick. After a blank delay, a third light asks which it was.

    An episode is one trial of Streeter's section 10.4.2, and ends with +1 or -1. Only the action
    that answers the third light counts. Each of the three sensors has Gaussian `noise`.
    """

    saved = ("cue", "tick", "question")

    def __init__(self, shortest: int = 5, longest: int = 20, noise: float = 0.1) -> None:
        if not 0 <= shortest <= longest or noise < 0:
            raise ValueError("It needs 0 <= shortest <= longest, and noise of 0 or more.")
        self.shortest, self.longest, self.noise = shortest, longest, noise
        self.observation_space = spaces.Box(-1, 2, (3,))
        self.action_space = spaces.Discrete(2)

    def begin(self) -> None:
        self.cue, self.tick = int(self.np_random.integers(2)), 0
        self.question = 1 + int(self.np_random.integers(self.shortest, self.longest + 1))

    def observe(self) -> Array:
        lights = [self.tick == 0 and self.cue == side for side in (0, 1)]
        noise = self.np_random.normal(0, self.noise, 3)
        return np.add(noise, [*lights, self.tick == self.question]).clip(-1, 2)

    def act(self, action: Any) -> tuple[float, bool]:
        self.tick += 1
        if self.tick <= self.question:
            return 0.0, False
        return (1.0 if action == self.cue else -1.0), True
