from typing import Any

import numpy as np
from gymnasium import spaces

from .task import Array, Task


class Aim(Task):
    """Each tick shows a mark, and costs the distance from the action to 0.7 times it, plus 0.2.

    Three fixed levels of action would miss by about 0.25.
    """

    saved = ("mark",)

    def __init__(self) -> None:
        self.observation_space = spaces.Box(-1, 1, (1,))
        self.action_space = spaces.Box(-1, 1, (1,))

    def begin(self) -> None:
        self.mark = float(self.np_random.uniform(-1, 1))

    def observe(self) -> Array:
        return np.array([self.mark])

    def act(self, action: Any) -> tuple[float, bool]:
        miss = abs(float(action[0]) - (0.7 * self.mark + 0.2))
        self.begin()
        return -miss, False
