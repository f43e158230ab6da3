"""An agent and its body, stepping together. The pair can be saved between any two steps."""

import logging
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from ..authoring.types import Array
from ..errors import FlowError, describe
from ..storage.container import parse
from .agent import Agent
from .body_state import export_body, import_body
from .result import Result
from .vectors import executed_in, first_observation

log = logging.getLogger("sapience_flow")


@dataclass
class Record:
    """A run as a checkpoint holds it. A population's has a record for `each` agent."""

    body: str
    ticks: int
    seconds: float
    returns: list[float]
    ends: list[int]
    earned: float | None
    each: list[Record] = field(default_factory=list)
    recorded: int = 0


class Life:
    """`name` tells this body from others, so that a run is not resumed in the wrong one."""

    def __init__(self, agent: Agent, body: Any, name: str) -> None:
        self.agent, self.body, self.name = agent, body, name
        self.result = Result(agent)
        self.earned: float | None = None
        """The present episode's return so far. None between episodes."""
        self.reseed = True
        self.action: Any = None

    def step(self, until: int) -> bool:
        """One step of the body, after a reset if one is due. Says if there is news to report."""
        if self.earned is None:
            self.action, self.earned = self.agent.step(self._reset()), 0.0
        try:
            observation, reward, terminated, truncated, info = self.body.step(self.action)
            earned = self.earned + float(reward)
        except Exception as error:
            raise self._failure("step", error) from error
        executed = executed_in(info) if self.agent._body.tracks_execution else None
        self.action = self.agent.step(observation, reward, terminated, truncated, executed=executed)
        self.result.ticks += 1
        self.earned = None if terminated or truncated else earned
        if self.earned is None:
            self.result.add_episode(earned, self.result.ticks)
        return self.earned is None

    def save(self, path: str | os.PathLike[str], recorded: int, *, with_body: bool = True) -> None:
        """`recorded` counts the flow's ticks in this run, those for which agents waited too."""
        try:
            body = self._export_body() if with_body and not self.reseed else {}
        except FlowError as error:
            log.warning("Saving the agent without its body. %s", error)
            body = {}
        self.agent._save(path, {"run": asdict(self._record()) | {"recorded": recorded}}, body)

    def resume(self, path: str | os.PathLike[str]) -> int:
        """Go on from this run's checkpoint, with a new episode if it lacks the body.

        Return the ticks that had been recorded by then.
        """
        notes, body = self.agent._restore_same(path)
        record = parse(Record, notes.get("run"))
        if record.body != self.name:
            raise FlowError(f"{path} is a run in {record.body}, not in {self.name}.")
        if len(record.each) != len(self.result.each):
            raise FlowError(f"{path} lacks the record of some agents.")
        if body:
            self._reset()  # With the run's first seed, so that what it fixed then is as it was.
        self.result = self._result(record)
        if body:
            self._go_on(record, body)
            self.action = self.agent._last_action()
        elif self.agent.flow.ticks:
            self.agent.flow.reset(episode=True)
            log.warning("The checkpoint has no state for the body, so a new episode starts.")
        return record.recorded or self.agent.flow.ticks

    def _record(self) -> Record:
        return record_of(self.result, self.name, self.earned)

    def _result(self, record: Record) -> Result:
        each = [*map(self._result, record.each)]
        return Result(self.agent, record.ticks, record.seconds, record.returns, record.ends, each)

    def _export_body(self) -> dict[str, Array]:
        return export_body(self.body)

    def _go_on(self, record: Record, body: Mapping[str, Array]) -> None:
        """Take up the episode that was under way."""
        import_body(self.body, body)
        self.earned = record.earned

    def _reset(self) -> Any:
        seed = self.agent.flow.seed + self.result.ticks if self.reseed else None
        try:
            observation = first_observation(self.body, seed)
        except Exception as error:
            raise self._failure("reset", error) from error
        self.reseed = False
        return observation

    def _failure(self, method: str, error: Exception) -> FlowError:
        when = f"at tick {self.result.ticks}"
        return FlowError(f"The body's {method} failed {when}: {describe(error)}")


def record_of(result: Result, body: str, earned: float | None) -> Record:
    return Record(body, result.ticks, result.seconds, result.returns, result.ends, earned)
