"""An agent's life in a body, from start to finish."""

import os
import time
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field
from statistics import fmean
from typing import TYPE_CHECKING, Any

from ..errors import FlowError, describe
from ..graph.graph import Graph, as_graph
from ..running.flow import whole_number
from .agent import Agent

if TYPE_CHECKING:
    from .bodies import Body

TICKS = 30_000
WINDOW = 20
_SECONDS_BETWEEN_REPORTS = 0.1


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


def run(
    graph: Graph | str | os.PathLike[str],
    body: "Body | str",
    *,
    ticks: int = TICKS,
    seed: int = 0,
    device: str = "auto",
    body_args: Mapping[str, Any] | None = None,
    progress: Callable[[Result], None] | None = None,
) -> Result:
    """Let a new agent live in a body for `ticks` of the body's steps.

    A body given by name, as a Gymnasium id or `file.py:Class`, is opened with `body_args` and is
    closed at the end. `progress` is called at the start, after each episode and ten times a second.
    """
    from .bodies import open_body, require_body

    ticks, graph = whole_number("ticks", ticks, least=0), as_graph(graph)
    if body_args and not isinstance(body, str):
        raise FlowError("body_args are for a body given by name. This one is already open.")
    opening = (
        open_body(body, body_args) if isinstance(body, str) else nullcontext(require_body(body))
    )
    with opening as env:
        agent = Agent(graph, env.observation_space, env.action_space, seed=seed, device=device)
        try:
            return _live(agent, env, ticks, progress or (lambda _: None))
        except BaseException:
            agent.close()
            raise


def _live(agent: Agent, body: "Body", ticks: int, progress: Callable[[Result], None]) -> Result:
    result, earned, over = Result(agent), 0.0, True
    progress(result)
    started = reported = time.perf_counter()
    while result.ticks < ticks:
        if over:
            try:
                first: Any = body.reset(seed=None if result.ticks else agent.flow.seed)
                if not (isinstance(first, tuple) and len(first) == 2):
                    raise FlowError("it must return (observation, info).")
            except Exception as error:
                raise _body_failure("reset", result, error) from error
            action = agent.step(first[0])
        try:
            observation, reward, terminated, truncated, _ = body.step(action)
            earned += float(reward)
        except Exception as error:
            raise _body_failure("step", result, error) from error
        action = agent.step(observation, reward, terminated, truncated)
        result.ticks += 1
        if over := terminated or truncated:
            result.returns.append(earned)
            result.ends.append(result.ticks)
            earned = 0.0
        now = time.perf_counter()
        if over or now > reported + _SECONDS_BETWEEN_REPORTS or result.ticks == ticks:
            result.seconds, reported = now - started, now
            progress(result)
    agent.flow.reset(episode=True)
    return result


def _body_failure(method: str, result: Result, error: Exception) -> FlowError:
    return FlowError(f"The body's {method} failed at tick {result.ticks}: {describe(error)}")
