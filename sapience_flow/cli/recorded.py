"""Running a graph over recorded data, with no body."""

import math
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import numpy as np

from ..authoring.types import Array, PortType
from ..errors import FlowError, suggest
from ..graph.graph import Graph
from ..interrupts import deferred_interrupts
from ..running.exchange import Exchange
from ..running.flow import Flow
from ..storage.atomic import replacing
from ..storage.folder import open_folder
from ..storage.recorded import read_recording
from ..tools.pace import Pace
from ..tools.tables import to_csv
lazy from ..tools.journal import keeping
lazy from ..tools.probe import probing
lazy from ..tools.report import conclude

_BATCH_SECONDS = 0.1


def run_recorded(
    graph: Graph,
    files: Mapping[str, str],
    ticks: int | None,
    *,
    out: Path | None,
    save_every: float,
    record: Sequence[str] = (),
    probe: bool = False,
    rate: float | None = None,
    **build: Any,
) -> tuple[Flow, dict[str, Array], int]:
    """Run to the end of the data, or for `ticks`. A folder gets what has run, on Ctrl-C too.

    `build` has the flow's keywords. Every agent of a population gets the same data. Return
    the flow, its outputs, and the deadlines that it missed.
    """
    if record and out is None:
        raise FlowError("To record, give the run's folder as --out.")
    pace = None if rate is None else Pace(rate)
    inputs = {name: _read(graph, name, file)[:ticks] for name, file in files.items()}
    if missing := [name for name in graph.plan.inputs if name not in inputs]:
        raise FlowError(f"Give a --body, or --input NAME=FILE for each of: {', '.join(missing)}.")
    if not inputs and ticks is None:
        raise FlowError("This graph has no inputs, so say how long to run with --ticks.")
    ticks = len(next(iter(inputs.values()))) if ticks is None else ticks
    for name in (name for name in inputs if len(inputs[name]) < ticks):
        raise FlowError(
            f"{files[name]} has {len(inputs[name]):,} rows, too few for {ticks:,} ticks."
        )
    graph = graph.sized({name: array.shape[1:] for name, array in inputs.items()})
    with ExitStack() as last, Flow(graph, **build) as flow, ExitStack() as opened:
        for name, values in inputs.items():
            port = graph.plan.inputs[name]  # A fault in the last row stops the first tick.
            lone = Exchange(port, flow._schedule.storage(port), flow._device, population=False)
            lone.sequence(values, ticks, 0)
        heard = last.enter_context(deferred_interrupts())
        if probe:
            opened.enter_context(probing(flow, probe, heard, paced=bool(pace)))
        folder = out and opened.enter_context(open_folder(out, resume=False))
        journal = folder and opened.enter_context(keeping(folder, flow, record, 0, None))
        pieces = [_play(flow, inputs, 0)]

        def save() -> None:
            pieces[:] = [{name: np.concatenate([p[name] for p in pieces]) for name in pieces[0]}]
            if journal:
                for name, array in pieces[0].items():
                    with replacing(journal.folder.path / f"{name}.npy") as file:
                        np.save(file, array)
                journal.save(flow.ticks, flow.save, None)

        save()
        batch, saved = 1, time.monotonic()
        while flow.ticks < ticks and not heard:
            if pace:
                pace.wait(heard)
                batch = 1
            started = time.monotonic()
            try:
                pieces.append(_play(flow, inputs, min(batch, ticks - flow.ticks)))
            except FlowError:
                with suppress(FlowError):  # The flow itself cannot be saved, but its outputs can.
                    save()
                raise
            batch = 2 * batch if time.monotonic() < started + _BATCH_SECONDS else max(batch // 2, 1)
            if time.monotonic() > saved + save_every:
                save()
                saved = time.monotonic()
        save()
        if out and not heard:
            conclude(out)
    return flow, pieces[0], pace.missed if pace else 0


def _play(flow: Flow, inputs: Mapping[str, Array], count: int) -> dict[str, Array]:
    """Run on the next rows."""
    rows = {name: values[flow.ticks :][:count] for name, values in inputs.items()}
    if flow.agents:
        rows = {name: values[:, None].repeat(flow.agents, 1) for name, values in rows.items()}
    return flow.run(count, **rows)


def as_csv(outputs: Mapping[str, Array]) -> str:
    """A column for each entry of each output, and a row for each tick."""
    columns = {
        name + "".join(f"[{i}]" for i in at): array[:, *at]
        for name, array in outputs.items()
        for at in np.ndindex(array.shape[1:])
    }
    return to_csv([*columns], zip(*columns.values(), strict=True)).removesuffix("\n")


def _read(graph: Graph, name: str, file: str) -> Array:
    ports = graph.plan.inputs
    if name not in ports:
        raise FlowError(f"The graph has no input '{name}'. {suggest(name, ports)}")
    type = ports[name].type
    known = all(isinstance(axis, int) for axis in type.axes[: type.rank])
    width = math.prod(type.shape) if known else None
    array = read_recording(file, name, width, gaps=ports[name].gaps)
    if not array.ndim:
        raise FlowError(f"{file} holds one number, and needs an axis for time.")
    return _shaped(array, type, known)


def _shaped(array: Array, type: PortType, known: bool) -> Array:
    """A flat row takes its port's shape, and whole numbers written as floats take its dtype."""
    if array.ndim <= 2 and known and math.prod(array.shape[1:]) == math.prod(type.shape):
        array = array.reshape(len(array), *type.shape)
    elif array.ndim == type.rank == 1:
        array = array[:, None]
    if (
        array.dtype.kind == "f"
        and not type.dtype.startswith("float")
        and (np.abs(array) < 2**53).all()
        and (array % 1 == 0).all()
    ):
        return array.astype(np.int64)
    return array
