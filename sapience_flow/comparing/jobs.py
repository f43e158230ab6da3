"""Running trials through joblib, here or on a Dask cluster, and keeping those that finish."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from pathlib import Path

lazy import distributed
lazy import joblib

from .. import extras
from ..errors import FlowError, blaming, describe
from ..kernels.cache import cache_folder
from ..storage.atomic import replacing
from ..storage.container import parse
from .parcel import Parcel
from .trial import Outcome, attempt

Jobs = Mapping[str, tuple[Parcel, int]]
"""A setting and a seed for each key. The key is a digest of all that the outcome depends on."""


def finished(key: str) -> Outcome | None:
    try:
        return parse(Outcome, json.loads(_path(key).read_bytes()))
    except OSError, ValueError, FlowError:
        return None


def run_all(
    jobs: Jobs, workers: int | None, cluster: str | None, done: Callable[[str, Outcome], None]
) -> None:
    """A trial that kills its worker stops the whole batch. Halving the rest then singles it out."""
    waiting = dict(jobs)

    def run(keys: list[str]) -> None:
        for key, outcome in _batch({key: jobs[key] for key in keys}, workers, cluster):
            del waiting[key]
            if outcome.error is None:
                with replacing(_path(key)) as file:
                    file.write(json.dumps(asdict(outcome)).encode())
            done(key, outcome)
        left = [key for key in keys if key in waiting]
        for half in filter(None, (left[: len(left) // 2], left[len(left) // 2 :])):
            run(half)

    with _backend(cluster):
        run([*jobs])


def _batch(jobs: Jobs, workers: int | None, cluster: str | None) -> Iterator[tuple[str, Outcome]]:
    """With one worker joblib would run them in this process, so it is given two and fed singly."""
    count = workers or (-1 if cluster else joblib.cpu_count())
    pool = joblib.Parallel(
        2 if count == 1 else count,
        batch_size=1,
        pre_dispatch=1 if count == 1 else "2 * n_jobs",
        return_as="generator_unordered",
    )
    try:
        yield from pool(joblib.delayed(attempt)(key, *job) for key, job in jobs.items())
    except Exception as error:
        if len(jobs) == 1:
            cause = describe(error).splitlines()[0]
            yield next(iter(jobs)), Outcome(error=f"Its worker was lost. {cause}")


@contextmanager
def _backend(cluster: str | None) -> Iterator[None]:
    with ExitStack() as opened:
        if cluster is not None:
            extras.require("distributed")
            with blaming(f"Cannot reach the Dask scheduler at {cluster}"):
                opened.enter_context(distributed.Client(cluster))
            opened.enter_context(joblib.parallel_config("dask"))
        yield


def _path(key: str) -> Path:
    (folder := cache_folder() / "runs").mkdir(exist_ok=True)
    return folder / f"{key}.json"
