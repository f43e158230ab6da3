"""A population's bodies: Gymnasium's vector environments, and copies of one body."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import Env
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space, iterate

from ..authoring.types import Array
from ..errors import FlowError, describe
from .spaces import one_each


def require_next_step(vector: VectorEnv[Any, Any, Any]) -> None:
    """In no other mode does each agent see just what it would see alone."""
    mode = vector.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP)
    if mode not in (AutoresetMode.NEXT_STEP, AutoresetMode.NEXT_STEP.value):
        raise FlowError(
            f"This vector environment's autoreset_mode is {mode}. Agents must see each episode's "
            "last observation and then the next one's first, so use AutoresetMode.NEXT_STEP."
        )


class Copies:
    """Bodies that are stepped in turn, as a vector environment with next-step auto-reset is.

    Unlike a `SyncVectorEnv`, it can leave some bodies waiting, and it hands on observations and
    executed actions as they are, missing values included.
    """

    def __init__(self, bodies: Sequence[Env[Any, Any]]) -> None:
        self.bodies, self.num_envs = bodies, len(bodies)
        self.single_observation_space = bodies[0].observation_space
        self.single_action_space = bodies[0].action_space
        for body in bodies:
            spaces = body.observation_space, body.action_space
            if spaces != (self.single_observation_space, self.single_action_space):
                raise FlowError("The bodies of a population must all have the same spaces.")
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._observations = np.empty(self.num_envs, object)

    def reset(self, *, seed: int) -> tuple[Any, dict[str, Any]]:
        for k, body in enumerate(self.bodies):
            self._observations[k] = first_observation(body, seed + k)
        return self._observations, {}

    def advance(self, actions: Any, moving: Array, ended: Array) -> tuple[Any, ...]:
        """Step the bodies that are `moving`, or reset those whose episode has `ended`."""
        outcomes: list[tuple[Any, ...]] = [(0, False, False, None)] * self.num_envs
        try:
            for k, action in enumerate(iterate(self.action_space, actions)):
                if moving[k] and ended[k]:
                    self._observations[k] = first_observation(self.bodies[k], None)
                elif moving[k]:
                    self._observations[k], *outcome, info = self.bodies[k].step(action)
                    reward, terminated, truncated = outcome
                    outcomes[k] = reward, terminated, truncated, executed_in(info)
        except Exception as error:
            raise FlowError(f"for agent {k}, {describe(error)}") from error
        *signals, executed = zip(*outcomes, strict=True)
        return self._observations, *signals, {"executed": one_each(executed)}


def first_observation(body: Any, seed: int | None) -> Any:
    first = body.reset(seed=seed)
    if not (isinstance(first, tuple) and len(first) == 2):
        raise FlowError("it must return (observation, info).")
    return first[0]


def executed_in(info: object) -> Any:
    return info.get("executed") if isinstance(info, Mapping) else None
