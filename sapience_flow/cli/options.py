"""The options that commands share, and what they load."""

import inspect
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ..authoring.component import Component
from ..errors import FlowError, Place
from ..graph.graph import Graph, load_graph
from ..graph.text import Problems, Text, read_yaml
from ..scripts import import_file

BODY_HELP = "A Gymnasium id, or file.py:Class."

GraphName = Annotated[str, Argument(metavar="GRAPH", help="A file, or an installed graph's name.")]
ComponentFiles = Annotated[
    list[Path] | None,
    Option("--components", metavar="FILE", help="A Python file with components of your own."),
]
Settings = Annotated[
    list[str] | None,
    Option("--set", metavar="NAME=VALUE", help="Override a param, or a node.parameter."),
]
OptionalBody = Annotated[str | None, Option(metavar="ID", help=f"Size it for a body. {BODY_HELP}")]
BodyArguments = Annotated[
    list[str] | None,
    Option("--body-arg", metavar="NAME=VALUE", help="An argument for the body."),
]
Agents = Annotated[int | None, Option(min=1, metavar="N", help="A population of this many agents.")]
Device = Annotated[str, Option(help="auto, cpu, cuda or python.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]


def load(name: str, files: list[Path] | None, settings: list[str] | None) -> Graph:
    return load_graph(name, components=components_in(files), overrides=pairs("--set", settings))


def components_in(files: list[Path] | None) -> list[type[Component]]:
    """The component types that these files define or import."""
    found: dict[tuple[str, str], type[Component]] = {}
    for file in files or ():
        classes = [value for _, value in inspect.getmembers(import_file(file), inspect.isclass)]
        components = [kind for kind in classes if issubclass(kind, Component) and kind._steps]
        if not components:
            raise FlowError(f"{file} has no subclass of sf.Component with a step.")
        # A file that another one imports has run twice, and made each of its classes twice.
        found |= {(inspect.getfile(kind), kind.__name__): kind for kind in components}
    return list(found.values())


def texts(option: str, arguments: list[str] | None, *, once: bool = False) -> dict[str, str]:
    """Each `name=value`. A later one wins, unless a name may be given only `once`."""
    values: dict[str, str] = {}
    for argument in arguments or ():
        name, equals, value = argument.partition("=")
        if not equals or not value.strip():
            raise FlowError(f"{option} {argument}: write it as name=value.")
        if once and name.strip() in values:
            raise FlowError(f"{option} {name} is given twice.")
        values[Text.at(Place(option), name.strip())] = value
    return values


def pairs(option: str, arguments: list[str] | None) -> dict[str, Any]:
    """Each `name=value`, with the value read as in a graph file."""
    return _read(option, texts(option, arguments))


def lists(option: str, arguments: list[str] | None) -> dict[str, list[Any]]:
    """Each `name=a,b,c`, with or without brackets around the values."""
    given = {name: text.strip() for name, text in texts(option, arguments, once=True).items()}
    return _read(option, {n: t if t.startswith("[") else f"[{t}]" for n, t in given.items()})


def _read(option: str, given: dict[str, str]) -> dict[str, Any]:
    problems = Problems()
    values = {name: read_yaml(text, option, problems) for name, text in given.items()}
    problems.raise_any()
    return values


@contextmanager
def reporting(as_json: bool) -> Iterator[Report]:
    """Keep stdout for the result: whatever bodies and components print goes to stderr."""
    report = Report()
    with redirect_stdout(sys.stderr):
        yield report
    print(json.dumps(report.data, indent=2) if as_json else report.text)


class Report:
    """A command's result, for programs and for people."""

    data: object = None
    text = ""
