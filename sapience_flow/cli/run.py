"""The `run` command, and its progress bar."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Option
lazy from rich.console import Console
lazy from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

from ..agents import run as running
from ..agents.result import WINDOW, Result
from ..errors import FlowError
from . import options
from .recorded import as_csv, run_recorded

_MILESTONES = 10


def run(
    graph: options.GraphName,
    body: Annotated[str | None, Option(metavar="ID", help=options.BODY_HELP)] = None,
    inputs: Annotated[
        list[str] | None,
        Option(
            "--input", metavar="NAME=FILE", help="Recorded data (.npy, .npz, CSV), for no body."
        ),
    ] = None,
    ticks: Annotated[
        int | None, Option(min=0, help=f"Steps in all: {running.TICKS:,}, or all of the data.")
    ] = None,
    seed: Annotated[int, Option(min=0, help="Seeds the first agent and its body.")] = 0,
    device: options.Device = "auto",
    agents: options.Agents = None,
    vary: Annotated[
        list[str] | None,
        Option(metavar="NAME=A,B,...", help="Like --set, with a value for each agent."),
    ] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="A new folder for the run.")] = None,
    resume: Annotated[bool, Option("--resume", help="Go on with the run in --out.")] = False,
    save_every: Annotated[
        float, Option(min=0, metavar="SECONDS", help="How often to save a checkpoint.")
    ] = running.SAVE_EVERY,
    record: Annotated[
        list[str] | None,
        Option(metavar="PORT[:REDUCTION][@N]", help="A port or state to record in --out."),
    ] = None,
    probe: Annotated[bool, Option("--probe", help="Serve a live page about the run.")] = False,
    rate: Annotated[float | None, Option(metavar="HZ", help="Keep to real time.")] = None,
    components: options.ComponentFiles = None,
    settings: options.Settings = None,
    body_args: options.BodyArguments = None,
    as_json: options.Json = False,
) -> None:
    """Let an agent live and learn in a body, or run a graph over recorded data."""
    with options.reporting(as_json) as report:
        loaded = options.load(graph, components, settings)
        build: dict[str, Any] = {"seed": seed, "device": device, "agents": agents}
        build["vary"] = options.lists("--vary", vary)
        watch: dict[str, Any] = {"record": record or (), "probe": probe, "rate": rate}
        if body is None:
            if resume or body_args:
                raise FlowError("--resume and --body-arg need a --body.")
            files = options.texts("--input", inputs, once=True)
            flow, outputs, missed = run_recorded(
                loaded, files, ticks, out=out, save_every=save_every, **watch, **build
            )
            print(f"Ran {graph} for {flow.ticks:,} ticks. Device: {flow.device}.")
            if rate:
                print(_lateness(missed, flow.ticks))
            if out:
                report.data = written = {name: str(out / f"{name}.npy") for name in outputs}
                report.text = "\n".join(written.values())
            elif as_json:
                report.data = {name: array.tolist() for name, array in outputs.items()}
            else:
                report.text = as_csv(outputs)
            return
        if inputs:
            raise FlowError("Give a --body or --input, not both.")
        ticks = running.TICKS if ticks is None else ticks
        with _Display(f"{graph} in {body}", ticks) as display:
            result = running.run(
                loaded,
                body,
                ticks=ticks,
                body_args=options.pairs("--body-arg", body_args),
                out=out,
                resume=resume,
                save_every=save_every,
                progress=display.update,
                **watch,
                **build,
            )
        result.agent.close()
        report.data = {
            "graph": graph,
            "body": body,
            "seed": seed,
            "device": result.agent.flow.device,
            "ticks": result.ticks,
            "seconds": result.seconds,
            **_episodes(result),
        }
        lines = [f"{result.ticks:,} ticks in {result.seconds:.1f} s. {_standing(result)}."]
        if rate:
            report.data["missed"] = result.missed
            lines.append(_lateness(result.missed, result.ticks))
        if agents:
            report.data |= {"vary": build["vary"], "each": [*map(_episodes, result.each)]}
            lines += [f"Agent {k}: {_standing(own)}." for k, own in enumerate(result.each)]
        report.text = "\n".join(lines)


def _lateness(missed: int, ticks: int) -> str:
    return f"Deadlines missed: {missed:,} of {ticks:,}."


def _episodes(result: Result) -> dict[str, Any]:
    return {"recent_return": result.recent_return(), "returns": result.returns, "ends": result.ends}


def _standing(result: Result) -> str:
    if not (episodes := len(result.returns)):
        return "No episode has ended"
    if result.each:
        span = f"each agent's last {WINDOW} episodes at most"
    else:
        span = f"the last {min(episodes, WINDOW)} of {episodes} episodes"
    return f"Mean return {result.recent_return():.1f} over {span}"


class _Display:
    """A live bar on a terminal, and a line at each tenth of the run, which stays."""

    def __init__(self, title: str, ticks: int) -> None:
        self.title, self.ticks, self.milestone = title, ticks, -1
        console = Console(file=sys.stderr, markup=False, highlight=False, soft_wrap=True)
        self.bar = Progress(
            BarColumn(),
            TextColumn("{task.completed:,} ticks  {task.description}"),
            TimeRemainingColumn(),
            console=console,
            transient=True,
            disable=not console.is_terminal,
        )
        self.task = self.bar.add_task("", total=ticks)

    def __enter__(self) -> _Display:
        return self

    def __exit__(self, *_: object) -> None:
        if self.bar.live.is_started:
            self.bar.stop()

    def update(self, result: Result) -> None:
        milestone = _MILESTONES * result.ticks // max(self.ticks, 1)
        if self.milestone < 0:
            self.bar.console.print(f"Running {self.title}. Device: {result.agent.flow.device}.")
            self.bar.start()
        elif milestone > self.milestone:
            self.bar.console.print(f"{result.ticks:>10,} ticks  {_standing(result)}")
        self.milestone = milestone
        recent = result.recent_return()
        label = "" if recent is None else f"return {recent:.1f}"
        self.bar.update(self.task, completed=result.ticks, description=label)
