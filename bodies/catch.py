from typing import Any

import numpy as np
from gymnasium import spaces

from .task import Array, Task


class Catch(Task):
    """A ball of one pixel falls from a random column, and a paddle of three moves along the floor.

    The agent sees only the picture. It moves left, stays or moves right, and earns +1 for a catch
    and -1 for a miss.
    """

    saved = ("row", "column", "paddle")

    def __init__(self, side: int = 16) -> None:
        if side < 6:
            raise ValueError("It needs a side of six pixels or more.")
        self.side = side
        self.observation_space = spaces.Box(0, 1, (side, side))
        self.action_space = spaces.Discrete(3)

    def begin(self) -> None:
        self.row, self.column = 0, int(self.np_random.integers(self.side))
        self.paddle = int(self.np_random.integers(1, self.side - 1))

    def observe(self) -> Array:
        picture = np.zeros((self.side, self.side))
        picture[self.row, self.column] = picture[-1, self.paddle - 1 : self.paddle + 2] = 1
        return picture

    def act(self, action: Any) -> tuple[float, bool]:
        self.paddle = min(max(self.paddle + int(action) - 1, 1), self.side - 2)
        self.row += 1
        if self.row < self.side - 1:
            return 0.0, False
        return (1.0 if abs(self.column - self.paddle) <= 1 else -1.0), True
