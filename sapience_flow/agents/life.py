"""An agent and its body, stepping together. The pair can be saved between any two steps."""

import logging
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from statistics import fmean
from typing import TYPE_CHECKING, Any

from ..errors import FlowError, describe
from ..storage.container import parse
from .agent import Agent

if TYPE_CHECKING:
    from .opening import Body

WINDOW = 20

log = logging.getLogger("sapience_flow")


@dataclass
class Result:
    """How a run went, or is going. `ends` has the tick at which each episode ended."""

    agent: Agent
    ticks: int = 0
    seconds: float = 0.0
    returns: list[float] = field(default_factory=list)
    ends: list[int] = field(default_factory=list)

    def recent_return(self, window: int = WINDOW) -> float | None:
        """The mean return of the last episodes, if any has ended."""
        return fmean(self.returns[-window:]) if self.returns else None

    def ticks_to(self, bar: float, window: int = WINDOW) -> int | None:
        """The first tick at which the mean of the last `window` returns reached the bar."""
        for count in range(window, len(self.returns) + 1):
            if fmean(self.returns[count - window : count]) >= bar:
                return self.ends[count - 1]
        return None


@dataclass
class _Record:
    body: str
    ticks: int
    seconds: float
    returns: list[float]
    ends: list[int]
    earned: float | None


class Life:
    """`name` tells this body from others, so that a run is not resumed in the wrong one."""

    def __init__(self, agent: Agent, body: "Body", name: str) -> None:
        self.agent, self.body, self.name = agent, body, name
        self.result = Result(agent)
        self.earned: float | None = None
        """The present episode's return so far. None between episodes."""
        self.reseed = True
        self.action: Any = None

    def step(self) -> bool:
        """One step of the body, after a reset if one is due. Says if an episode has ended."""
        if self.earned is None:
            self.action, self.earned = self.agent.step(self._reset()), 0.0
        try:
            observation, reward, terminated, truncated, info = self.body.step(self.action)
            earned = self.earned + float(reward)
        except Exception as error:
            raise self._failure("step", error) from error
        reports = self.agent._body.tracks_execution and isinstance(info, Mapping)
        executed = info.get("executed") if reports else None
        self.action = self.agent.step(observation, reward, terminated, truncated, executed=executed)
        self.result.ticks += 1
        self.earned = None if terminated or truncated else earned
        if self.earned is None:
            self.result.returns.append(earned)
            self.result.ends.append(self.result.ticks)
        return self.earned is None

    def save(self, path: str | os.PathLike[str], *, with_body: bool = True) -> None:
        from .body_state import export_body

        result = self.result
        record = _Record(
            self.name, result.ticks, result.seconds, result.returns, result.ends, self.earned
        )
        try:
            body = export_body(self.body) if with_body and not self.reseed else {}
        except FlowError as error:
            log.warning("Saving the agent without its body. %s", error)
            body = {}
        self.agent._save(path, {"run": asdict(record)}, body)

    def resume(self, path: str | os.PathLike[str]) -> None:
        """Go on from a checkpoint of this same run, with a new episode if it lacks the body."""
        from .body_state import import_body

        notes, body = self.agent._restore_same(path)
        record = parse(_Record, notes.get("run"))
        if record.body != self.name:
            raise FlowError(f"{path} is a run in {record.body}, not in {self.name}.")
        if body:
            self._reset()  # With the run's first seed, so that what it fixed then is as it was.
        self.result = Result(self.agent, record.ticks, record.seconds, record.returns, record.ends)
        if body:
            import_body(self.body, body)
            self.earned, self.action = record.earned, self.agent._last_action()
        elif record.ticks:
            self.agent.flow.reset(episode=True)
            log.warning("The checkpoint has no state for the body, so a new episode starts.")

    def _reset(self) -> Any:
        seed = self.agent.flow.seed + self.result.ticks if self.reseed else None
        try:
            first: Any = self.body.reset(seed=seed)
            if not (isinstance(first, tuple) and len(first) == 2):
                raise FlowError("it must return (observation, info).")
        except Exception as error:
            raise self._failure("reset", error) from error
        self.reseed = False
        return first[0]

    def _failure(self, method: str, error: Exception) -> FlowError:
        when = f"at tick {self.result.ticks}"
        return FlowError(f"The body's {method} failed {when}: {describe(error)}")
