"""The commands that measure: `report`, `compare` and `bench`."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..agents.run import TICKS
from ..comparing import compare as comparing
from ..errors import blaming
from ..graph.graph import Graph, load_graph
from ..tools import bench as benching
from . import options
lazy from ..tools.report import report as write_report


def report(folder: Annotated[Path, Argument(metavar="DIR", help="A run's folder.")]) -> None:
    """Write one self-contained page about a run, into its folder."""
    print(write_report(folder))


def compare(
    graphs: Annotated[list[str], Argument(metavar="GRAPH...", help="The first is the reference.")],
    body: Annotated[str, Option(metavar="ID", help=options.BODY_HELP)],
    seeds: Annotated[int, Option(min=1, help="Runs of each graph.")] = comparing.SEEDS,
    seed: Annotated[int, Option(min=0, help="The first seed.")] = 0,
    ticks: Annotated[int, Option(min=1, help="Steps in each run.")] = TICKS,
    metric: Annotated[
        str | None, Option(help="final_return, mean_return, total_reward or ticks_to_bar.")
    ] = None,
    bar: Annotated[float | None, Option(help="The return at which a task is solved.")] = None,
    grid: Annotated[
        list[str] | None, Option(metavar="NAME=A,B,...", help="Like --set, for each value in turn.")
    ] = None,
    baseline: Annotated[bool, Option(help="Add a contender that acts at random.")] = True,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="For table.txt, plot.svg and seeds.csv.")
    ] = None,
    workers: Annotated[int | None, Option(min=1, help="Runs at once: one for each core.")] = None,
    cluster: Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler.")] = None,
    device: options.Device = "auto",
    components: options.ComponentFiles = None,
    settings: options.Settings = None,
    body_args: options.BodyArguments = None,
    as_json: options.Json = False,
) -> None:
    """Find out which graph does better in a body, and whether that is beyond noise."""
    with options.reporting(as_json) as result:
        kinds, overrides = options.components_in(components), options.pairs("--set", settings)
        named: dict[str, Graph] = {}
        for name in graphs:
            graph = load_graph(name, components=kinds, overrides=overrides)
            named[comparing.unused(name, named)] = graph
        if out:
            with blaming(f"Cannot use the folder {out}"):
                out.mkdir(parents=True, exist_ok=True)
        comparison = comparing.compare(
            named,
            body,
            seeds=seeds,
            seed=seed,
            ticks=ticks,
            metric=metric,
            bar=bar,
            grid=options.lists("--grid", grid),
            baseline=baseline,
            body_args=options.pairs("--body-arg", body_args),
            device=device,
            workers=workers,
            cluster=cluster,
            progress=lambda done, total: print(f"{done} of {total} runs done", file=sys.stderr),
        )
        if out:
            comparison.save(out)
        standings = [asdict(own) | {"failed": own.failed} for own in comparison.standings]
        result.data = {"metric": comparison.metric.name, "standings": standings}
        result.text = str(comparison)
    if any(own.failed for own in comparison.standings):
        sys.exit(1)


def bench(
    graph: options.GraphName,
    body: Annotated[
        str | None, Option(metavar="ID", help=f"Or else made-up inputs. {options.BODY_HELP}")
    ] = None,
    ticks: Annotated[int, Option(min=1, help="How many to time.")] = benching.TICKS,
    fit_rate: Annotated[
        float | None, Option(metavar="HZ", help="Find the largest sizes that keep up with this.")
    ] = None,
    grow: Annotated[
        list[str] | None, Option(metavar="NODE.PARAMETER", help="A size to fit, instead of all.")
    ] = None,
    device: options.Device = "auto",
    components: options.ComponentFiles = None,
    settings: options.Settings = None,
    body_args: options.BodyArguments = None,
    as_json: options.Json = False,
) -> None:
    """Time each node of a graph on this machine."""
    with options.reporting(as_json) as result:
        timing = benching.bench(
            options.load(graph, components, settings),
            body,
            ticks=ticks,
            device=device,
            body_args=options.pairs("--body-arg", body_args),
            fit_rate=fit_rate,
            grow=grow or (),
        )
        result.data, result.text = asdict(timing), str(timing)
