"""What the tasks share."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


class Task(gymnasium.Env[Any, Any]):
    """A task whose whole state is the attributes named in `saved`, so that a run can resume."""

    saved: tuple[str, ...] = ()

    def begin(self) -> None:
        """Set up an episode."""
        raise NotImplementedError

    def observe(self) -> Any:
        raise NotImplementedError

    def act(self, action: Any) -> tuple[float, bool]:
        """Carry an action out. Return its reward, and whether the episode has ended."""
        raise NotImplementedError

    def facts(self) -> dict[str, Any]:
        """Each step's `info`."""
        return {}

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.begin()
        return self._observation(), self.facts()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        reward, terminated = self.act(action)
        return self._observation(), reward, terminated, False, self.facts()

    def export_state(self) -> dict[str, Array]:
        return {name: np.asarray(getattr(self, name)) for name in self.saved}

    def import_state(self, arrays: Mapping[str, Array]) -> None:
        for name, array in arrays.items():
            setattr(self, name, array.copy() if array.ndim else array.item())

    def _observation(self) -> Any:
        sensed = self.observe()
        return sensed if isinstance(sensed, dict) else sensed.astype(np.float32)
