from typing import Any

import numpy as np
from gymnasium import spaces

from .task import Array, Task

MOVES = np.array([(1, 0), (-1, 0), (0, 1), (0, -1)])
TV = 0.3


class TvRoom(Task):
    """A square room with no reward, and a television that shows noise in one corner.

    The agent senses its position, and a third reading that is noise in 9% of the floor and zero
    elsewhere. `info["watching"]` says whether it is there.
    """

    saved = ("position",)

    def __init__(self, stride: float = 0.05) -> None:
        self.stride = stride
        self.observation_space = spaces.Box(-1, 1, (3,))
        self.action_space = spaces.Discrete(len(MOVES))

    def begin(self) -> None:
        self.position = self.np_random.random(2)

    def observe(self) -> Array:
        return np.append(self.position, self.np_random.uniform(-1, 1) * self.facts()["watching"])

    def act(self, action: Any) -> tuple[float, bool]:
        self.position = np.clip(self.position + self.stride * MOVES[action], 0, 1)
        return 0.0, False

    def facts(self) -> dict[str, Any]:
        return {"watching": bool(self.position.max() < TV)}
