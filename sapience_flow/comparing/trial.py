"""One life of one contender, as it runs in a worker."""

import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..agents.agent import Agent
from ..agents.life import Life
from ..agents.vectors import first_observation
from ..errors import FlowError, describe
from ..graph.graph import Components
from ..graph.record import GraphRecord
from ..tools.versions import versions
from .parcel import Parcel


@dataclass
class Outcome:
    """`ends` has the step at which each episode ended. `reward` includes an unfinished one's."""

    ticks: int = 0
    reward: float = 0.0
    returns: list[float] = field(default_factory=list)
    ends: list[int] = field(default_factory=list)
    seconds: float = 0.0
    error: str | None = None


@dataclass
class Setting:
    """What all of a contender's seeds share. With no graph, it acts at random."""

    graph: GraphRecord | None
    components: Components
    make_body: Callable[[], Any]
    ticks: int
    device: str
    versions: dict[str, str]


def attempt(key: str, parcel: Parcel, seed: int) -> tuple[str, Outcome]:
    """A failure is an outcome too."""
    try:
        with parcel.opened() as setting:
            return key, _live(setting, seed)
    except (Exception, SystemExit) as error:
        return key, Outcome(error=describe(error))


def _live(setting: Setting, seed: int) -> Outcome:
    for library, version in versions().items():
        if (wanted := setting.versions[library]) != version:
            raise FlowError(f"The worker has {library} {version}, and the caller has {wanted}.")
    with closing(_Scored(setting.make_body())) as body:
        if setting.graph is None:
            _act_at_random(body, setting.ticks, seed)
        else:
            graph = setting.graph.graph(setting.components)
            spaces = body.observation_space, body.action_space
            with Agent(graph, *spaces, seed=seed, device=setting.device) as agent:
                life, body.started = Life(agent, body, ""), time.perf_counter()
                for _ in range(setting.ticks):
                    life.step(setting.ticks)
    if not np.isfinite(body.outcome.reward):
        raise FlowError("The body gave a reward that is not finite.")
    return body.outcome


def _act_at_random(body: Any, ticks: int, seed: int) -> None:
    body.action_space.seed(seed + 2**32)  # Otherwise its draws would be the body's own.
    first_observation(body, seed)
    for _ in range(ticks):
        if any(body.step(body.action_space.sample())[2:4]):
            body.reset()


class _Scored:
    """A body that keeps its own score, whoever acts in it."""

    def __init__(self, body: Any) -> None:
        self.body, self.outcome, self.earned = body, Outcome(), 0.0
        self.observation_space, self.action_space = body.observation_space, body.action_space
        self.reset, self.started = body.reset, time.perf_counter()

    def step(self, action: Any) -> Any:
        answer = _, reward, terminated, truncated, _ = self.body.step(action)
        self.outcome.ticks += 1
        self.outcome.reward += float(reward)
        self.earned += float(reward)
        if terminated or truncated:
            self.outcome.returns.append(self.earned)
            self.outcome.ends.append(self.outcome.ticks)
            self.earned = 0.0
        return answer

    def close(self) -> None:
        self.outcome.seconds = time.perf_counter() - self.started
        getattr(self.body, "close", lambda: None)()
