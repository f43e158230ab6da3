"""A run's folder: locked while in use, never shared, and holding the last two checkpoints."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

lazy from filelock import FileLock, Timeout

from ..errors import FlowError
from .atomic import UNFINISHED, as_path

_LOCK = ".lock"
_KEPT = 2


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def checkpoints(self) -> list[Path]:
        """Oldest first."""
        return sorted(self.path.glob(f"checkpoint-{'[0-9]' * 15}.sflow"))

    def add(self, ticks: int, save: Callable[[Path], None]) -> None:
        """Have a checkpoint saved, and only then let the oldest go."""
        save(self.path / f"checkpoint-{ticks:015}.sflow")
        for old in self.checkpoints()[:-_KEPT]:
            old.unlink()

    def require(self, *, resume: bool) -> None:
        if resume and not self.checkpoints():
            raise FlowError(f"There is no checkpoint in {self.path} to resume from.")
        files = self.path.iterdir() if self.path.exists() and not resume else ()
        if any(file.name != _LOCK and not file.match(UNFINISHED) for file in files):
            advice = "Go on with --resume, or choose" if self.checkpoints() else "Choose"
            raise FlowError(f"{self.path} is not empty. {advice} another folder.")


@contextmanager
def open_folder(path: str | os.PathLike[str], *, resume: bool) -> Iterator[RunFolder]:
    """A new or empty folder or, to resume, one with a checkpoint."""
    folder, lock = RunFolder(as_path(path)), FileLock(Path(path) / _LOCK, timeout=0)
    try:
        folder.require(
            resume=resume
        )  # Before the lock, so that a stranger's folder stays as it is.
        folder.path.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise FlowError(f"Another run is using {path}.") from None
    except OSError as error:
        raise FlowError(f"Cannot use the folder {path}: {error.strerror}.") from error
    try:
        folder.require(resume=resume)
        for leftover in folder.path.glob(UNFINISHED):
            leftover.unlink()
        yield folder
    finally:
        lock.release()
