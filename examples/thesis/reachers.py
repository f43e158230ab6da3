"""Lives on the reaching task. Each has its own folder, so one that was stopped goes on."""

from argparse import SUPPRESS
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from joblib import Parallel, delayed

import sapience_flow as sf

import lab

BODY, EPISODE = "sapience_flow.bodies:sapience/ArmReach-v0", 200
LONG, SHORT = 200_000, 20_000
"""The ticks of a life in the main experiment, and in the others."""
SENSES = {"skin": 0}
"""The camera and proprioception alone."""


@dataclass
class Reacher:
    """A graph in the arm. Experiments share the lives of those with the same `name`."""

    name: str
    graph: str | Path
    overrides: Mapping[str, Any] = field(default_factory=dict)
    body_args: Mapping[str, Any] = field(default_factory=dict)

    def load(self) -> sf.Graph:
        return sf.load_graph(self.graph, overrides=self.overrides)

    def live(self, ticks: int, seed: int, folder: Path) -> list[float]:
        """The touches in each episode."""
        graph = self.load()
        return sf.run(
            graph,
            BODY,
            body_args={**SENSES, **self.body_args},
            ticks=ticks,
            seed=seed,
            out=folder,
            resume=any(folder.glob("*.sflow")),
            record=["habits.share"] if "habits" in graph.plan.nodes else [],
        ).returns


AGENT = Reacher("sapience_plus", "sapience_plus")


@dataclass
class Script:
    """A rule from the body and its joints' angles to an action."""

    name: str
    act: Callable[[Any, sf.Array], sf.Array]

    def live(self, ticks: int, seed: int, folder: Path) -> list[float]:
        with gymnasium.make(BODY, pixels=0, **SENSES) as body:
            body.action_space.seed(seed)
            touches = [0.0] * (ticks // EPISODE)
            for episode in range(len(touches)):
                senses, _ = body.reset(seed=None if episode else seed)
                for _ in range(EPISODE):
                    senses, reward, *_ = body.step(self.act(body.unwrapped, senses["angles"]))
                    touches[episode] += float(reward)
        return touches


def options(description: str | None) -> dict[str, Any]:
    parser = lab.options(description)
    parser.add_argument("--ticks", type=int, default=SUPPRESS, help="in each life")
    parser.add_argument("--seeds", type=int, default=SUPPRESS)
    return vars(parser.parse_args())


def folder_of(reacher: Any, seed: int, out: Path) -> Path:
    return out / "reaching" / reacher.name / str(seed)


def touch_rates(reachers: list[Any], ticks: int, seeds: int, out: Path) -> dict[str, sf.Array]:
    """Touches in 1,000 ticks, with a row for each seed and a column for each episode."""
    jobs = [delayed(rates)(own, ticks, seed, out) for own in reachers for seed in lab.seeds(seeds)]
    rows = Parallel(n_jobs=-1 if seeds > 1 else 1)(jobs)
    tables = np.reshape(rows, (len(reachers), seeds, -1))
    return {own.name: table for own, table in zip(reachers, tables, strict=True)}


def rates(reacher: Any, ticks: int, seed: int, out: Path) -> sf.Array:
    folder, episodes = folder_of(reacher, seed, out), ticks // EPISODE
    kept = folder.with_suffix(".npy")
    if (graph := folder / "graph.yaml").exists() and sf.diff(graph, reacher.load()):
        raise sf.FlowError(f"{folder} has a life of another graph. Choose a new --out.")
    if not kept.exists() or len(np.load(kept)) < episodes:
        touches = reacher.live(ticks, seed, folder)
        kept.parent.mkdir(parents=True, exist_ok=True)
        np.save(kept, touches)
    return np.load(kept)[:episodes] * 1_000 / EPISODE


def grown(reacher: Reacher, ticks: int, seed: int, out: Path) -> sf.Agent:
    """The agent at the end of a life of at least this many ticks."""
    rates(reacher, ticks, seed, out)
    return sf.Agent.load(max(folder_of(reacher, seed, out).glob("*.sflow")))


def living(agent: sf.Agent, body: gymnasium.Env, ticks: int, seed: int) -> Iterator[float]:
    """Each tick's reward."""
    action = agent.step(body.reset(seed=seed)[0])
    for _ in range(ticks):
        senses, reward, terminated, truncated, _ = body.step(action)
        action = agent.step(senses, reward, terminated, truncated)
        yield float(reward)
        if terminated or truncated:
            action = agent.step(body.reset()[0])


def in_stretches(table: sf.Array, count: int = 20) -> sf.Array:
    """The means of each row's equal parts."""
    parts = np.array_split(table, min(count, table.shape[1]), axis=1)
    return np.column_stack([part.mean(axis=1) for part in parts])


def at_last(table: sf.Array) -> sf.Array:
    """Each seed's mean over the last tenth."""
    return in_stretches(table, 10)[:, -1]


def draw(axes: Any, tables: Mapping[str, sf.Array], ticks: int, label: str = "") -> None:
    curves = {name: in_stretches(table) for name, table in tables.items()}
    ends = np.linspace(0, ticks, next(iter(curves.values())).shape[1] + 1)[1:]
    lab.draw_curves(axes, ends, curves, label or "Touches in 1,000 ticks")


def compare(reachers: list[Reacher], ticks: int, seeds: int, plot: Path) -> dict[str, sf.Array]:
    """Plot their touch rates, and print each beside the first, seed by seed."""
    tables = touch_rates(reachers, ticks, seeds, plot.parent)
    with lab.plotting(plot) as axes:
        draw(axes, tables, ticks)
    first, rows = next(iter(tables.values())).mean(axis=1), []
    for name, table in tables.items():
        whole = table.mean(axis=1)
        rows.append([name, *(lab.summary(x, 1) for x in (at_last(table), whole, whole - first))])
    lab.print_table(["Touches in 1,000 ticks", "Last tenth", "Whole life", "Less the first"], rows)
    return tables
