"""The commands that look without running: `check`, `show`, `diff`, `schema` and `list`."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ..errors import FlowError
from ..graph import difference
from ..graph.catalogue import Catalogue, find_graph, graph_names
from ..graph.graph import Graph, load_graph
from ..graph.outline import outline, outline_text
from ..graph.schema import schema as graph_schema
from ..kernels.translate import translate
from ..running.choice import choose
from . import options
lazy from ..agents.embodiment import Embodiment
lazy from ..agents.opening import open_body


def check(
    graph: options.GraphName,
    components: options.ComponentFiles = None,
    settings: options.Settings = None,
    body: options.OptionalBody = None,
    body_args: options.BodyArguments = None,
    as_json: options.Json = False,
) -> None:
    """Find every fault in a graph, without running it."""
    with options.reporting(as_json) as report:
        plan = _fitted(options.load(graph, components, settings), body, body_args).plan
        for step in plan.steps:
            kind = type(step.node.component)
            if step.is_kernel and not kind.__module__.startswith(
                "sapience_flow."
            ):  # Ours are sound.
                translate(kind, step.method, parallel=False)
        ends = plan.inputs | plan.outputs
        left_open = [name for name, port in ends.items() if not port.is_sized]
        report.data = {"nodes": len(plan.nodes), "edges": len(plan.wires), "open": left_open}
        report.text = f"{graph} is sound. Nodes: {len(plan.nodes)}. Edges: {len(plan.wires)}."
        if left_open:
            report.text += f"\nLeft open: the size of {', '.join(left_open)}. Check it with --body."


def show(
    graph: options.GraphName,
    components: options.ComponentFiles = None,
    settings: options.Settings = None,
    body: options.OptionalBody = None,
    body_args: options.BodyArguments = None,
    agents: options.Agents = None,
    out: Annotated[
        Path | None,
        Option("--out", "-o", metavar="FILE", help="Draw it, as .svg, .png, .dot or .mmd."),
    ] = None,
    brief: Annotated[bool, Option("--brief", help="Leave ports out of the drawing.")] = False,
    as_json: options.Json = False,
) -> None:
    """Print a tick's schedule, with its shapes and delays, and the device that would run it."""
    with options.reporting(as_json) as report:
        fitted = _fitted(options.load(graph, components, settings), body, body_args)
        if out:
            fitted.draw(out, brief=brief)
            report.data = report.text = str(out)
            return
        if brief:
            raise FlowError("--brief is for a drawing. Name its file with -o.")
        plan = fitted.plan
        report.data = data = outline(plan)
        report.text = outline_text(data)
        if all(port.is_sized for port in plan.ports.values()):
            device, reason = choose(plan, agents or 1)
            data["device"] = {"name": device, "reason": reason}
            report.text += f"\n\nDevice\n  {device}. {reason}"
        else:
            data["device"] = None
            report.text += "\n\nDevice\n  It depends on the sizes. Give a --body."


def diff(
    before: Annotated[str, Argument(metavar="GRAPH")],
    after: Annotated[str, Argument(metavar="VARIANT")],
    components: options.ComponentFiles = None,
    as_json: options.Json = False,
) -> None:
    """List what a variant adds, removes, replaces, retunes, rewires and reorders."""
    with options.reporting(as_json) as report:
        kinds = options.components_in(components)
        found = difference.diff(*(load_graph(name, components=kinds) for name in (before, after)))
        report.data, report.text = [change._asdict() for change in found.changes], str(found)


def schema(components: options.ComponentFiles = None) -> None:
    """Print the JSON Schema of graph files, with which an editor can complete them."""
    with options.reporting(as_json=False) as report:
        found = graph_schema(options.components_in(components))
        report.text = json.dumps(found, separators=(",", ":"))


def list_(components: options.ComponentFiles = None, as_json: options.Json = False) -> None:
    """List the installed graphs and component types."""
    with options.reporting(as_json) as report:
        catalogue = Catalogue(options.components_in(components))
        report.data = found = {
            "graphs": {name: _graph_summary(name) for name in graph_names()},
            "components": {name: _summary(catalogue, name) for name in catalogue.names()},
        }
        width = max(len(name) for entries in found.values() for name in entries)
        report.text = "\n\n".join(
            "\n".join([title.capitalize(), *(f"  {n:{width}}  {s}" for n, s in entries.items())])
            for title, entries in found.items()
        )


def _fitted(graph: Graph, body: str | None, body_args: list[str] | None) -> Graph:
    arguments: dict[str, Any] = options.pairs("--body-arg", body_args)
    if body is None:
        if arguments:
            raise FlowError("--body-arg needs a --body.")
        return graph
    with open_body(body, arguments) as env:
        return Embodiment(graph, env.observation_space, env.action_space).graph


def _summary(catalogue: Catalogue, name: str) -> str:
    try:
        return (catalogue[name].__doc__ or "").strip().partition("\n")[0]
    except FlowError as error:
        return str(error)


def _graph_summary(name: str) -> str:
    """The comment that opens its file."""
    try:
        line = find_graph(name, Path()).read_text(encoding="utf-8").partition("\n")[0]
    except (FlowError, OSError) as error:
        return str(error)
    return line.lstrip("# ") if line.startswith("#") else ""
