"""A whole run: opening the body and the folder, saving as it goes, and stopping safely."""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any

from ..authoring.values import whole_number
from ..errors import FlowError
from ..graph.graph import GraphSource, as_graph
from ..graph.variation import Vary
from ..interrupts import deferred_interrupts
from ..storage.folder import open_folder
from ..tools.pace import Pace
from .agent import Agent
from .result import Result
lazy from ..tools.journal import Journal, keeping
lazy from ..tools.probe import probing
lazy from ..tools.report import conclude
lazy from .life import Life
lazy from .lives import Lives
lazy from .opening import Body, body_name, living_in

TICKS = 30_000
SAVE_EVERY = 60.0
_REPORT_EVERY = 0.1


def run(
    graph: GraphSource,
    body: Body | str,
    *,
    ticks: int = TICKS,
    seed: int = 0,
    device: str = "auto",
    agents: int | None = None,
    vary: Vary = None,
    body_args: Mapping[str, Any] | None = None,
    out: str | os.PathLike[str] | None = None,
    resume: bool = False,
    save_every: float = SAVE_EVERY,
    record: Sequence[str] = (),
    probe: bool | int = False,
    rate: float | None = None,
    progress: Callable[[Result], None] = lambda _: None,
) -> Result:
    """Let an agent live in a body until the body has taken `ticks` steps in all.

    A body given by name, as a Gymnasium id or `file.py:Class`, is opened with `body_args` and is
    closed at the end. The folder `out` gets a checkpoint every `save_every` seconds and however the
    run ends; `resume` goes on from its last. `progress` is called at the start, after each episode
    and ten times a second.

    `record` adds to what the folder records, as `PORT[:REDUCTION][@N]`. `probe` serves a live page,
    on that port if it is a number. With a `rate`, the body takes that many steps a second.

    A population lives in a vector environment, or in `agents` copies of a named body. Each agent
    takes `ticks` steps, and its episodes do not call `progress`.
    """
    ticks, graph = whole_number("ticks", ticks, least=0), as_graph(graph)
    agents = None if agents is None else whole_number("agents", agents, least=1)
    if body_args and not isinstance(body, str):
        raise FlowError("body_args are for a body given by name. This one is already open.")
    if not isinstance(save_every, int | float):
        raise FlowError(f"save_every is a number of seconds, not {save_every!r}.")
    if (resume or record) and out is None:
        raise FlowError(f"To {'resume' if resume else 'record'}, give the run's folder as --out.")
    pace = None if rate is None else Pace(rate)
    # A signal is delivered last, so that even one that kills the process finds the body closed.
    with ExitStack() as last, ExitStack() as opened, ExitStack() as on_failure:
        folder = None if out is None else opened.enter_context(open_folder(out, resume=resume))
        env = opened.enter_context(living_in(body, body_args, agents))
        agent = Agent.for_body(graph, env, seed=seed, device=device, agents=agents, vary=vary)
        on_failure.callback(agent.close)
        name = body_name(body, body_args)
        life = (Lives if agent.flow.agents else Life)(agent, env, name)
        heard = last.enter_context(deferred_interrupts())
        if probe is not False:
            opened.enter_context(probing(agent.flow, probe, heard, env, paced=bool(pace)))
        journal = None
        if folder:
            tick = life.resume(folder.checkpoints()[-1]) if resume else 0
            journal = opened.enter_context(keeping(folder, agent.flow, record, tick, name))
            if not resume:
                _save(life, journal)
            opened.enter_context(agent.flow._watched(partial(_look_at_last, life, ticks, journal)))
        try:
            _live(life, ticks, heard, progress, partial(_save, life, journal), save_every, pace)
        except Exception:
            with suppress(FlowError):  # If it is the flow that failed, the last checkpoint stands.
                _save(life, journal, with_body=False)
            raise
        _save(life, journal)
        if out is not None and not heard:
            conclude(out)
        agent.flow.reset(episode=True)
        on_failure.pop_all()
    return life.result


def _live(
    life: Life,
    ticks: int,
    heard: list[int],
    progress: Callable[[Result], None],
    save: Callable[[], None],
    save_every: float,
    pace: Pace | None,
) -> None:
    result = life.result
    progress(result)
    reported = saved = time.perf_counter()
    started = saved - result.seconds
    while result.ticks < ticks and not heard:
        if pace:
            pace.wait(heard)
            result.missed = pace.missed
        news, now = life.step(ticks), time.perf_counter()
        result.seconds = now - started
        if news or now > reported + _REPORT_EVERY or result.ticks == ticks:
            reported = now
            progress(result)
        if now > saved + save_every:
            save()
            saved = time.perf_counter()


def _look_at_last(life: Life, ticks: int, journal: Journal) -> None:
    if life.result.ticks >= ticks - 1:
        journal.look()


def _save(life: Life, journal: Journal | None, *, with_body: bool = True) -> None:
    if journal:
        checkpoint = partial(life.save, recorded=journal.recorder.tick, with_body=with_body)
        journal.save(life.result.ticks, checkpoint, life.result)
