from typing import Any

import numpy as np
from gymnasium import spaces

from .task import Array, Task


class Signals(Task):
    """One of several lights is on, and each has its own lever.

    A light stays on for `hold` ticks. The lever held on the last of them earns +1 if it is the
    right one and -1 if not. After `swap_at` steps of its life, each light wants the next lever.
    """

    saved = ("light", "tick", "age")

    def __init__(
        self, lights: int = 2, hold: int = 1, noise: float = 0.05, swap_at: int | None = None
    ) -> None:
        if lights < 2 or hold < 1 or noise < 0:
            raise ValueError(
                "It needs two lights or more, a hold of 1 or more, and noise of 0 or more."
            )
        self.lights, self.hold, self.noise, self.swap_at = lights, hold, noise, swap_at
        self.observation_space = spaces.Box(-1, 2, (lights,))
        self.action_space = spaces.Discrete(lights)
        self.age = 0

    def begin(self) -> None:
        self.light, self.tick = int(self.np_random.integers(self.lights)), 0

    def observe(self) -> Array:
        noise = self.np_random.normal(0, self.noise, self.lights)
        return np.asarray(noise + (np.arange(self.lights) == self.light)).clip(-1, 2)

    def act(self, action: Any) -> tuple[float, bool]:
        swapped = self.swap_at is not None and self.age >= self.swap_at
        self.tick, self.age = self.tick + 1, self.age + 1
        if self.tick < self.hold:
            return 0.0, False
        right = action == (self.light + swapped) % self.lights
        self.begin()
        return (1.0 if right else -1.0), False
