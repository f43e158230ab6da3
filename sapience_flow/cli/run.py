"""The `run` command, and its progress bar."""

import sys
from typing import Annotated

from typer import Option

from ..agents import run as running
from . import options

_MILESTONES = 10


def run(
    graph: options.GraphName,
    body: Annotated[str, Option(metavar="ID", help=options.BODY_HELP)],
    ticks: Annotated[int, Option(min=0, help="How many steps the body takes.")] = running.TICKS,
    seed: Annotated[int, Option(min=0, help="Seeds the agent and the body.")] = 0,
    device: Annotated[str, Option(help="auto, cpu or cuda.")] = "auto",
    components: options.ComponentFiles = None,
    settings: options.Settings = None,
    body_args: options.BodyArguments = None,
    as_json: options.Json = False,
) -> None:
    """Let a new agent live and learn in a body."""
    with options.reporting(as_json) as report:
        with _Display(f"{graph} in {body}", ticks) as display:
            result = running.run(
                options.load(graph, components, settings),
                body,
                ticks=ticks,
                seed=seed,
                device=device,
                body_args=options.pairs("--body-arg", body_args),
                progress=display.update,
            )
        result.agent.close()
        report.data = {
            "graph": graph,
            "body": body,
            "seed": seed,
            "device": result.agent.flow.device,
            "ticks": result.ticks,
            "seconds": result.seconds,
            "recent_return": result.recent_return(),
            "returns": result.returns,
            "ends": result.ends,
        }
        report.text = f"{result.ticks:,} ticks in {result.seconds:.1f} s. {_standing(result)}."


def _standing(result: running.Result) -> str:
    if not (episodes := len(result.returns)):
        return "No episode has ended"
    window = min(episodes, running.WINDOW)
    return f"Mean return {result.recent_return():.1f} over the last {window} of {episodes} episodes"


class _Display:
    """A live bar on a terminal, and a line at each tenth of the run, which stays."""

    def __init__(self, title: str, ticks: int) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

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

    def __enter__(self) -> "_Display":
        return self

    def __exit__(self, *_: object) -> None:
        if self.bar.live.is_started:
            self.bar.stop()

    def update(self, result: running.Result) -> None:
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
