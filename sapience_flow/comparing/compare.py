"""Which of several graphs does best in a body."""

import hashlib
import json
import math
import uuid
from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import astuple, replace
from functools import partial
from itertools import product
from typing import Any

lazy import gymnasium
lazy from gymnasium.envs.registration import load_env_creator

from ..agents.run import TICKS
from ..authoring.values import whole_number
from ..errors import FlowError, blaming
from ..graph.graph import Graph, GraphSource, as_graph
from ..graph.record import GraphRecord
from ..running.device import require_known
from ..tools.versions import versions
from .comparison import Comparison
from .jobs import finished, run_all
from .metrics import Metric
from .parcel import Parcel
from .sources import Sources
from .trial import Outcome, Setting
lazy from ..agents.embodiment import Embodiment
lazy from ..agents.opening import body_maker, opened

SEEDS, MOST_RUNS = 10, 100_000
RANDOM = "random actions"
_TWIN_SEEDS = 1_000_000


def compare(
    graphs: Sequence[GraphSource] | Mapping[str, GraphSource],
    body: str,
    *,
    seeds: int = SEEDS,
    seed: int = 0,
    ticks: int = TICKS,
    metric: str | Callable[[Outcome], float] | None = None,
    bar: float | None = None,
    grid: Mapping[str, Sequence[Any]] | None = None,
    baseline: bool = True,
    body_args: Mapping[str, Any] | None = None,
    device: str = "auto",
    workers: int | None = None,
    cluster: str | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Comparison:
    """Let each graph live for `ticks` steps on each of `seeds` seeds, and judge it by the first.

    Each graph runs with every combination of the overrides in `grid`. `baseline` adds random
    actions. Runs go to local `workers`, or to the Dask scheduler at `cluster`. One that has
    finished before is not run again.
    """
    seeds, ticks = whole_number("seeds", seeds, least=1), whole_number("ticks", ticks, least=1)
    workers = None if workers is None else whole_number("workers", workers, least=1)
    first_seed, judge = whole_number("seed", seed, least=0), Metric.of(metric, bar)
    require_known(device)
    tell = progress or (lambda done, total: None)
    contenders: list[tuple[str, Graph | None]] = [*_contenders(graphs, grid or {}, seeds)]
    make, identity, body_code = _body(body, body_args, contenders)
    contenders += [(RANDOM, None)] * bool(baseline)

    keys: dict[str, dict[int, str]] = {}
    jobs: dict[str, tuple[Parcel, int]] = {}
    twins: Counter[str] = Counter()
    for name, graph in contenders:
        nodes = graph.plan.nodes.values() if graph else ()
        kinds = dict.fromkeys(type(node.component) for node in nodes)
        record, sources = GraphRecord.of(graph) if graph else None, Sources([*kinds, *body_code])
        setting = Setting(record, [*kinds], make, ticks, device, versions())
        with blaming(f"{name} cannot be sent to a worker"):
            parcel = Parcel.of(setting, sources)
        depends = record and astuple(record), sources.digest(), identity, ticks, device, versions()
        # The same graph given twice gets other seeds, or it would only ever tie with itself.
        start = first_seed + _TWIN_SEEDS * twins[repr(depends)]
        twins[repr(depends)] += 1
        name = unused(name, keys)
        keys[name] = {s: _digest(depends, s) for s in range(start, start + seeds)}
        jobs |= {key: (parcel, s) for s, key in keys[name].items()}

    outcomes = {key: outcome for key in jobs if (outcome := finished(key))}
    tell(reused := len(outcomes), len(jobs))

    def done(key: str, outcome: Outcome) -> None:
        outcomes[key] = outcome
        tell(len(outcomes), len(jobs))

    if waiting := {key: job for key, job in jobs.items() if key not in outcomes}:
        run_all(waiting, workers, cluster, done)
    lives = {name: {s: outcomes[key] for s, key in own.items()} for name, own in keys.items()}
    return Comparison(lives, judge, reused)


def unused(name: str, taken: Container[str]) -> str:
    return unused(f"{name} again", taken) if name in taken else name


def _contenders(
    graphs: Sequence[GraphSource] | Mapping[str, GraphSource],
    grid: Mapping[str, Sequence[Any]],
    seeds: int,
) -> Iterator[tuple[str, Graph]]:
    graphs = graphs if isinstance(graphs, Iterable) and not isinstance(graphs, str) else [graphs]
    if isinstance(graphs, Mapping):
        named = [(str(name), graph) for name, graph in graphs.items()]
    else:
        named = [
            (f"graph {n}" if isinstance(g, Graph) else str(g), g) for n, g in enumerate(graphs, 1)
        ]
    if not isinstance(grid, Mapping):
        raise FlowError('A grid maps names to lists, as in {"decider.trace": [0.5, 0.9]}.')
    for name, values in grid.items():
        if isinstance(values, str) or not hasattr(values, "__len__") or not len(values):
            raise FlowError(f"The grid needs a list of values for {name}, not {values!r}.")
    if not 0 < (runs := len(named) * math.prod(map(len, grid.values())) * seeds) <= MOST_RUNS:
        raise FlowError(f"That makes {runs:,} runs. A comparison has from 1 to {MOST_RUNS:,}.")
    for name, source in named:
        graph = as_graph(source)
        for values in product(*grid.values()):
            overrides = dict(zip(grid, values, strict=True))
            label = " ".join([name, *(f"{key}={value}" for key, value in overrides.items())])
            yield label, Graph(extends=graph, overrides=overrides) if overrides else graph


def _body(
    name: str, arguments: Mapping[str, Any] | None, contenders: list[tuple[str, Graph | None]]
) -> tuple[Callable[[], Any], str, list[Any]]:
    """How a worker makes it, what tells it from others, and its code. Every graph must fit it."""
    if not isinstance(name, str):
        raise FlowError("Each run opens its own body, so name it: a Gymnasium id or file.py:Class.")
    make = body_maker(name, arguments)
    with opened(name, make) as body:
        for graph in filter(None, (graph for _, graph in contenders)):
            Embodiment(graph, body.observation_space, body.action_space)
        code: list[Any] = [make.func, type(getattr(body, "unwrapped", body)), type(body)]
        identity: Any = [name.rpartition(":")[2], arguments]
        if make.func is gymnasium.make:  # A worker may not know the id.
            spec = gymnasium.spec(str(getattr(body.unwrapped.spec, "id", name)))
            creator = spec.entry_point
            code.append(load_env_creator(creator) if isinstance(creator, str) else creator)
            make = partial(gymnasium.make, replace(spec, entry_point=code[-1]), **make.keywords)
            identity.append(vars(spec) | {"entry_point": None})
    return make, json.dumps(identity, sort_keys=True, default=_as_data), code


def _as_data(value: Any) -> Any:
    """What JSON cannot hold is taken to differ every time, so that nothing stale is reused."""
    return value.tolist() if hasattr(value, "tolist") else uuid.uuid4().hex


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]
