"""A population and its bodies, stepping together."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from ..authoring.types import Array
from ..authoring.values import as_numbers, conform
from ..errors import FlowError
from ..running.snapshot import by_prefix
from .agent import Agent
from .body_state import export_body, import_body
from .life import Life, Record, record_of
from .result import Result
from .spaces import is_one_each
from .vectors import Copies, executed_in


class Lives(Life):
    """A reset takes a tick but is no step, so agents' counts of steps drift apart.

    Those that have taken all their steps wait for the rest, and so end just as they would alone.
    """

    def __init__(self, agent: Agent, body: Any, name: str) -> None:
        super().__init__(agent, body, name)
        self.result.each = [Result(agent) for _ in range(body.num_envs)]
        self.steps = np.zeros(body.num_envs, np.int64)
        self.earnings = np.zeros(body.num_envs)
        self.ended = np.ones(body.num_envs, bool)
        """Which agents are between episodes."""

    def step(self, until: int) -> bool:
        """One tick of each agent that has yet to take `until` steps."""
        if self.reseed:
            self.steps[:] = [own.ticks for own in self.result.each]
        moving = self.steps < until
        if self.reseed:
            observations = self._reset()
            with self._only(moving):
                self.action = self.agent.step(observations)
            self.ended = ~moving
            return False
        stepping = moving & ~self.ended
        try:
            observations, *signals, info = self._advance(moving)
            rewards, terminated, truncated = (_only_for(stepping, signal) for signal in signals)
        except Exception as error:
            raise self._failure("step", error) from error
        with self._only(moving):
            self.action = self.agent.step(
                observations, rewards, terminated, truncated, **self._executed(info, stepping)
            )
        over = np.logical_or(terminated, truncated)
        self.ended = over | (self.ended & ~moving)
        self.steps += stepping
        self.earnings += rewards
        self._tally(over)
        return False  # Episodes end too often to be news.

    def _only(self, moving: Array) -> AbstractContextManager[None]:
        return nullcontext() if moving.all() else self.agent.flow._only(moving)

    def _advance(self, moving: Array) -> Any:
        if isinstance(self.body, Copies):
            return self.body.advance(self.action, moving, self.ended)
        return self.body.step(self.action)

    def _executed(self, info: Any, stepping: Array) -> dict[str, Any]:
        """What the bodies say they did. A vector's `_executed` flags those that have said."""
        if not self.agent._body.tracks_execution or (executed := executed_in(info)) is None:
            return {}
        reported = stepping & info.get("_executed", True)
        if is_one_each(executed):
            reported &= np.array([action is not None for action in executed])
        return {"executed": executed, "reported": reported} if reported.any() else {}

    def _tally(self, over: Array) -> None:
        whole = self.result
        for own, steps in zip(whole.each, self.steps.tolist(), strict=True):
            own.ticks, own.seconds = steps, whole.seconds
        whole.ticks = int(self.steps.min())
        for k in np.flatnonzero(over):
            for result in (whole, whole.each[k]):
                result.add_episode(float(self.earnings[k]), whole.each[k].ticks)
        self.earnings[over] = 0

    def _record(self) -> Record:
        record = super()._record()
        record.each = [
            record_of(own, "", None if ended else float(earned))
            for own, ended, earned in zip(self.result.each, self.ended, self.earnings, strict=True)
        ]
        return record

    def _export_body(self) -> dict[str, Array]:
        states = [*map(export_body, self.body.bodies)] if isinstance(self.body, Copies) else []
        arrays = {f"{k}/{name}": own[name] for k, own in enumerate(states) for name in own}
        return arrays if all(states) else {}

    def _go_on(self, record: Record, body: Mapping[str, Array]) -> None:
        if not isinstance(self.body, Copies):
            raise FlowError("That run saved its bodies one by one, and this vector hides them.")
        states = by_prefix(body)
        for k, own in enumerate(record.each):
            import_body(self.body.bodies[k], states[str(k)])
            self.steps[k], self.earnings[k] = own.ticks, own.earned or 0.0
            self.ended[k] = own.earned is None


def _only_for(agents: Array, signal: Any) -> Array:
    """A reward or a flag for each agent, which is zero for all but these."""
    values = as_numbers(signal)
    return np.where(agents, conform(values, values.dtype, agents.shape), values.dtype.type(0))
