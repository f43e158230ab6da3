"""Running a graph over recorded data, with no body."""

import csv
import io
import math
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from ..authoring.types import Array, PortType
from ..errors import FlowError, suggest
from ..graph.graph import Graph
from ..running.flow import Flow
from ..storage.atomic import replacing
from ..storage.recorded import read_recording


def run_recorded(
    graph: Graph,
    files: Mapping[str, str],
    ticks: int | None,
    seed: int,
    device: str,
    out: Path | None,
) -> tuple[Flow, dict[str, Array]]:
    """Run to the end of the data, or for `ticks`. A folder gets the outputs and the final state."""
    from ..storage.folder import open_folder

    inputs = {name: _read(graph, name, file)[:ticks] for name, file in files.items()}
    if missing := [name for name in graph.plan.inputs if name not in inputs]:
        raise FlowError(f"Give a --body, or --input NAME=FILE for each of: {', '.join(missing)}.")
    if not inputs and ticks is None:
        raise FlowError("This graph has no inputs, so say how long to run with --ticks.")
    graph = graph.sized({name: array.shape[1:] for name, array in inputs.items()})
    with ExitStack() as opened:
        folder = out and opened.enter_context(open_folder(out, resume=False))
        flow = opened.enter_context(Flow(graph, seed=seed, device=device))
        outputs = flow.run(ticks, **inputs)
        if folder:
            for name, array in outputs.items():
                with replacing(folder.path / f"{name}.npy") as file:
                    np.save(file, array)
            graph.save(folder.path / "graph.yaml")
            folder.add(flow.ticks, flow.save)
    return flow, outputs


def as_csv(outputs: Mapping[str, Array]) -> str:
    """A column for each entry of each output, and a row for each tick."""
    columns = {
        name + "".join(f"[{i}]" for i in at): array[:, *at]
        for name, array in outputs.items()
        for at in np.ndindex(array.shape[1:])
    }
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerows([columns, *zip(*(map(str, c) for c in columns.values()), strict=True)])
    return text.getvalue().removesuffix("\n")


def _read(graph: Graph, name: str, file: str) -> Array:
    ports = graph.plan.inputs
    if name not in ports:
        raise FlowError(f"The graph has no input '{name}'. {suggest(name, ports)}")
    type = ports[name].type
    known = all(isinstance(axis, int) for axis in type.axes[: type.rank])
    array = read_recording(file, name, math.prod(type.shape) if known else None)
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
