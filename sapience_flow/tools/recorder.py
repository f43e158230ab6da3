"""Recordings: a folder with a growing .npy file for each track, and an index of them."""

import json
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..authoring.types import Array
from ..errors import FlowError, blaming
from ..running.flow import Flow
from ..storage.atomic import as_path, replacing
from ..storage.container import parse
from ..storage.folder import open_folder
from ..storage.growing import GrowingArray
from .tracks import Track

SUBFOLDER, _INDEX = "recordings", "index.json"
_PUBLISH_SECONDS = 1.0

Source = Callable[[], Array]


@dataclass
class Entry:
    """Row i is the value at the end of tick `first + i * every`, counted from 0."""

    first: int
    every: int
    columns: list[str] = field(default_factory=list)

    def rows_before(self, tick: int) -> int:
        return max(-((self.first - tick) // self.every), 0)


class Recording(NamedTuple):
    """`values` has a row for each of the `ticks`. It is mapped from disk, and read-only."""

    ticks: range
    values: Array
    columns: list[str]


def recordings(folder: str | os.PathLike[str]) -> dict[str, Recording]:
    """All that a run has recorded, even if it is still going or has crashed."""
    path, found = as_path(folder) / SUBFOLDER, {}
    if not (path / _INDEX).is_file():
        raise FlowError(f"There are no recordings in {folder}.")
    for name, entry in _read_index(path).items():
        with blaming(f"The recording of {name} in {folder} cannot be read"):
            values = np.asarray(np.load(_file(path, name), mmap_mode="r"))
        ticks = range(entry.first, entry.first + len(values) * entry.every, entry.every)
        found[name] = Recording(ticks, values, entry.columns)
    return found


@contextmanager
def record(flow: Flow, folder: str | os.PathLike[str], tracks: Sequence[str]) -> Iterator[None]:
    """Record each `PORT[:REDUCTION][@N]` into a new folder, for the length of a `with` block."""
    if not isinstance(flow, Flow):
        raise FlowError("It is a flow that is recorded, such as agent.flow.")
    wanted = parse_tracks(tracks, flow)
    with open_folder(folder, resume=False) as own, recording(flow, own.path, wanted, flow.ticks):
        yield


def parse_tracks(texts: Sequence[str], flow: Flow) -> dict[str, Track]:
    tracks: dict[str, Track] = {}
    listed: Any = texts if isinstance(texts, list | tuple | set) else [texts] * bool(texts)
    for text in listed:
        track = Track.parse(text, flow.graph.plan)
        if tracks.setdefault(track.name, track) != track:
            raise FlowError(f"{track.name} is recorded twice, at different intervals.")
    return tracks


@contextmanager
def recording(flow: Flow, folder: Path, tracks: dict[str, Track], tick: int) -> Iterator[Recorder]:
    """Whatever the folder already records goes on from `tick`, at its own interval."""
    with ExitStack() as opened:
        recorder = Recorder(flow, folder / SUBFOLDER, tick, opened)
        earlier = (name for name, entry in recorder.index.items() if not entry.columns)
        for name, track in (parse_tracks([*earlier], flow) | tracks).items():
            recorder.add(name, track, track.value(flow), Entry(tick, track.every))
        with flow._watched(recorder.take):
            yield recorder


class Recorder:
    def __init__(self, flow: Flow, path: Path, tick: int, closing: ExitStack) -> None:
        self.flow, self.path, self.tick, self.closing = flow, path, tick, closing
        self.index = _read_index(path) if (path / _INDEX).exists() else {}
        self.open: list[tuple[Entry, GrowingArray, Track | Source]] = []
        self.schedule: object = None
        self.published = time.monotonic()

    def add(self, name: str, source: Track | Source, example: Array, entry: Entry) -> None:
        known = self.index.get(name)
        entry = self.index[name] = known if known and known.first <= self.tick else entry
        with blaming(f"Cannot record {name} in {self.path}"):
            self.path.mkdir(exist_ok=True)
            rows = entry.rows_before(self.tick)
            array = GrowingArray(_file(self.path, name), example.dtype.name, example.shape, rows)
        self.closing.callback(blaming(f"Cannot write to {self.path}")(array.close))
        self.open.append((entry, array, source))
        self.schedule = None
        with replacing(self.path / _INDEX) as file:
            file.write(json.dumps({n: asdict(e) for n, e in self.index.items()}).encode())

    def take(self) -> None:
        """Called after each tick."""
        if self.schedule is not self.flow._schedule:
            self._bind()
        try:
            for append, read in self.always:
                append(read())
            for entry, append, read in self.sometimes:
                if self.tick >= entry.first and (self.tick - entry.first) % entry.every == 0:
                    append(read())
        except OSError as error:
            raise FlowError(f"Cannot write to {self.path}: {error.strerror}.") from error
        self.tick += 1
        if time.monotonic() > self.published + _PUBLISH_SECONDS:
            self.publish()

    def publish(self, *, durably: bool = False) -> None:
        with blaming(f"Cannot write to {self.path}"):
            for _, array, _ in self.open:
                array.publish(durably=durably)
        self.published = time.monotonic()

    def _bind(self) -> None:
        self.schedule = self.flow._schedule
        bound = [(entry, array.append, self._reader(source)) for entry, array, source in self.open]
        self.always = [(append, read) for entry, append, read in bound if entry.every == 1]
        self.sometimes = [each for each in bound if each[0].every > 1]

    def _reader(self, source: Track | Source) -> Callable[[], bytes]:
        return source.reader(self.flow) if isinstance(source, Track) else lambda: source().tobytes()


def _read_index(path: Path) -> dict[str, Entry]:
    with blaming(f"{path / _INDEX} cannot be read"):
        return parse(dict[str, Entry], json.loads((path / _INDEX).read_bytes()))


def _file(path: Path, name: str) -> Path:
    return path / f"{Path(name).name.replace(':', '~')}.npy"
