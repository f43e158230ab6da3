"""All that a run keeps in its folder beside its checkpoints. A report needs nothing else."""

import io
import json
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ..agents.result import Result
from ..authoring.views import Picture, Plot, View
from ..drawing.formats import MOST_NODES, draw
from ..errors import FlowError, blaming
from ..graph.graph import Graph
from ..graph.record import GraphRecord, decoded
from ..running.flow import Flow
from ..storage.atomic import replacing
from ..storage.container import parse
from ..storage.folder import RunFolder
from .recorder import Entry, Recorder, parse_tracks, recording
from .stopwatch import Stopwatch
from .tracks import Track, charted
from .versions import versions

log = logging.getLogger("sapience_flow")

FORMAT = 1
FACTS, VIEWS, GRAPH, DIAGRAM = "run.json", "views.npz", "graph.yaml", "graph.dot"
TIMES, MOVING = "(time)", "(moving)"
_LAP, _SAMPLED = 250, 31


@dataclass
class Episodes:
    returns: list[float]
    ends: list[int]


@dataclass
class Facts:
    """A run as of its last save. `episodes` has an entry for each agent."""

    format: int
    body: str | None
    seed: int
    agents: int | None
    vary: dict[str, list[Any]]
    device: str
    versions: dict[str, str]
    parameters: dict[str, Any]
    charts: dict[str, str]
    ticks: int = 0
    seconds: float = 0.0
    episodes: list[Episodes] = field(default_factory=list)


@contextmanager
def keeping(
    folder: RunFolder, flow: Flow, record: Sequence[str], tick: int, body: str | None
) -> Iterator[Journal]:
    """Record from `tick` on. The nodes of an agent in a body are timed too."""
    tracks = {port: Track(port) for port in charted(flow.graph.plan)} | parse_tracks(record, flow)
    with recording(flow, folder.path, tracks, tick) as recorder:
        journal = Journal(folder, flow, recorder, body)
        if body is None:
            yield journal
            return
        if flow.agents:
            everyone, entry = np.ones(flow.agents, bool), Entry(tick, 1, ["moving"])
            recorder.add(MOVING, lambda: flow._moving & everyone, everyone, entry)
        with Stopwatch(flow, _SAMPLED) as watch:
            laps = Entry(tick + _LAP - 1, _LAP, watch.labels)
            recorder.add(TIMES, watch.lap, watch.lap(), laps)
            yield journal


class Journal:
    def __init__(self, folder: RunFolder, flow: Flow, recorder: Recorder, body: str | None) -> None:
        self.folder, self.flow, self.recorder = folder, flow, recorder
        parameters, charts = (
            decoded(GraphRecord.of(flow.graph).parameters),
            charted(flow.graph.plan),
        )
        run = body, flow.seed, flow.agents, flow.vary, flow.device
        self.facts = Facts(FORMAT, *run, versions(), parameters, charts)
        self.viewed = flow.ticks if (folder.path / VIEWS).exists() else None

    def save(self, ticks: int, checkpoint: Callable[[Path], None], result: Result | None) -> None:
        """Recordings reach the disk first, so that they are never behind a checkpoint."""
        self.recorder.publish(durably=True)
        try:
            self.folder.add(ticks, checkpoint)
        finally:  # A flow that has failed cannot be saved, but its run can still be reported.
            self._write_facts(ticks, result)

    def look(self) -> None:
        """Keep this tick's views, unless they were kept before an episode's end cleared them."""
        if self.viewed != self.flow.ticks:
            self.viewed = self.flow.ticks
            try:
                _save_views(self.flow.views(), self.folder.path / VIEWS)
            except FlowError as error:
                log.warning("The run goes on without views. %s", error)

    def _write_facts(self, ticks: int, result: Result | None) -> None:
        path, self.facts.ticks = self.folder.path, ticks
        if result:
            self.facts.seconds = result.seconds
            self.facts.episodes = [Episodes(r.returns, r.ends) for r in result.each or [result]]
        if not (path / GRAPH).exists():
            _save_graph(self.flow.graph, path)
        with replacing(path / FACTS) as file:
            file.write(json.dumps(asdict(self.facts)).encode())
        self.look()


def read_facts(folder: Path) -> Facts:
    if not (folder / FACTS).is_file():
        raise FlowError(f"{folder} is not a run's folder: it has no {FACTS}.")
    with blaming(f"{folder / FACTS} cannot be read"):
        data = json.loads((folder / FACTS).read_bytes())
        if data["format"] != FORMAT:
            raise FlowError("it is from a newer version of Sapience Flow.")
        return parse(Facts, data)


def read_views(folder: Path) -> list[View]:
    if not (folder / VIEWS).exists():
        return []
    with blaming(f"{folder / VIEWS} cannot be read"):
        arrays = np.load(io.BytesIO((folder / VIEWS).read_bytes()))
        views: list[View] = []
        for number, (title, names) in enumerate(json.loads(arrays["index"].item())):
            array, x = arrays[str(number)], arrays.get(f"{number}x")
            if names is None:
                views.append(Picture(title, array))
            else:
                views.append(Plot(title, dict(zip(names, array, strict=True)), x))
        return views


def _save_views(views: list[View], path: Path) -> None:
    arrays: dict[str, Any] = {}
    for number, view in enumerate(views):
        arrays[str(number)] = view.pixels if isinstance(view, Picture) else [*view.series.values()]
        if isinstance(view, Plot) and view.x is not None:
            arrays[f"{number}x"] = view.x
    index = [(view.title, [*view.series] if isinstance(view, Plot) else None) for view in views]
    with replacing(path) as file:
        np.savez_compressed(file, index=json.dumps(index), **arrays)


def _save_graph(graph: Graph, folder: Path) -> None:
    if len(graph.plan.nodes) <= MOST_NODES:
        draw(graph.plan, folder / DIAGRAM, brief=True)
    graph.save(folder / GRAPH)
