"""Timing a graph's nodes."""

from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import cycle, islice
from time import perf_counter
from typing import Any

import numpy as np

from ..agents.agent import Agent
from ..authoring.values import whole_number
from ..errors import FlowError
from ..graph.graph import Graph, GraphSource, as_graph
from ..running.flow import Flow
from .fitting import fit
from .pace import period_of
from .stopwatch import Stopwatch
from .tables import table
lazy from ..agents.embodiment import Embodiment
lazy from ..agents.life import Life
lazy from ..agents.opening import Env, living_in, measure_body

TICKS = 1_000
_LATE = 0.01
"""The share of ticks that may miss a rate which counts as met."""


@dataclass
class Timing:
    """Times are in µs. `mean`, `p99` and `longest` are of whole steps, with the body if any.

    After a fit, `sizes` has the overrides that were timed, and `limit` what kept them from growing.
    """

    nodes: dict[str, float]
    mean: float
    p99: float
    longest: float
    sizes: dict[str, int] = field(default_factory=dict)
    limit: str = ""

    def __repr__(self) -> str:
        total = sum(self.nodes.values())
        ranked = sorted(self.nodes.items(), key=lambda entry: -entry[1])
        rows = [(name, f"{cost:,.1f}", f"{cost / total:.0%}") for name, cost in ranked]
        text = table(("Node", "µs a tick", "Share"), rows)
        text += f"\n\nA whole step takes {self.mean:,.0f} µs, or {1e6 / self.mean:,.0f} a second. "
        text += f"99% take under {self.p99:,.0f} µs, and the longest took {self.longest:,.0f}."
        if self.sizes:
            options = " ".join(f"--set {name}={size}" for name, size in self.sizes.items())
            text += f"\n\nThese are the largest sizes. {self.limit}\n{options}"
        return text


def bench(
    graph: GraphSource,
    body: Env | str | None = None,
    *,
    ticks: int = TICKS,
    device: str = "auto",
    body_args: Mapping[str, Any] | None = None,
    fit_rate: float | None = None,
    grow: Sequence[str] = (),
) -> Timing:
    """Time each node over the first `ticks` of a life in a body, or of made-up inputs.

    `fit_rate` first scales the parameters in `grow`, or else all that enlarge what is learned, by
    the greatest factor at which 99% of the steps keep up with that many a second.
    """
    graph, ticks = as_graph(graph), whole_number("ticks", ticks, least=1)
    if body_args and not isinstance(body, str):
        raise FlowError("--body-arg needs a body that is given by name.")
    grow = [grow] if isinstance(grow, str) else grow
    if grow and fit_rate is None:
        raise FlowError("Parameters grow only to fit a rate. Give --fit-rate too.")
    with ExitStack() as opened:
        env = None if body is None else opened.enter_context(living_in(body, body_args, None))
        if env is not None:
            graph = Embodiment(graph, *measure_body(env)[:2]).graph
        elif not all(port.is_sized for port in graph.plan.inputs.values()):
            raise FlowError("This graph leaves the sizes of its inputs open. Give it a --body.")
        trial = _Trial(env, device, ticks)
        sizes, limit = dict[str, int](), ""
        if fit_rate is not None:
            sizes, limit = fit(graph, grow, fit_rate, partial(trial.keeps_up, period_of(fit_rate)))
        graph = Graph(extends=graph, overrides=sizes)
        seconds = 1e6 * np.fromiter(trial.seconds(graph), float)
        with trial.stepping(graph) as (flow, step), Stopwatch(flow, every=1) as watch:
            for _ in range(ticks):
                step()
            nodes = dict(zip(watch.labels, watch.lap().tolist(), strict=True))
    return Timing(nodes, seconds.mean(), np.quantile(seconds, 0.99), seconds.max(), sizes, limit)


@dataclass
class _Trial:
    body: Any
    device: str
    ticks: int

    @contextmanager
    def stepping(self, graph: Graph) -> Iterator[tuple[Flow, Callable[[], object]]]:
        """A new flow that has taken its first step, and a function that takes the next."""
        step: Callable[[], object]
        if self.body is None:
            flow = Flow(graph, device=self.device)
            step = _on_waves(flow)
        else:
            agent = Agent.for_body(graph, self.body, device=self.device)
            flow, life = agent.flow, Life(agent, self.body, "")
            step = partial(life.step, self.ticks)
        with flow:
            step()
            yield flow, step

    def seconds(self, graph: Graph) -> Generator[float]:
        with self.stepping(graph) as (_, step):
            for _tick in range(self.ticks):
                started = perf_counter()
                step()
                yield perf_counter() - started

    def keeps_up(self, period: float, graph: Graph) -> bool:
        """It stops as soon as too many steps have been late."""
        with closing(self.seconds(graph)) as steps:
            late = (seconds for seconds in steps if seconds > period)
            return next(islice(late, int(_LATE * self.ticks), None), None) is None


def _on_waves(flow: Flow, period: int = 64) -> Callable[[], object]:
    """Ticks with each float input on a wave from 0 to 1, and all others at zero."""
    rng, frames = np.random.default_rng(0), [dict[str, Any]() for _ in range(period)]
    for name, port in flow.graph.plan.inputs.items():
        waves = port.type.may_have_gaps
        phases = rng.uniform(0, 2 * np.pi, port.type.shape)
        for tick, frame in enumerate(frames):
            value = waves * (0.5 + 0.5 * np.sin(phases + 2 * np.pi * tick / period))
            frame[name] = np.asarray(value).astype(port.type.dtype)
    turns = cycle(frames)
    return lambda: flow.tick(**next(turns))
