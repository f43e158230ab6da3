"""Lay a variant's changes over the graph that it extends."""

from collections.abc import Iterator, Mapping
from typing import Any

from ..authoring.types import symbols
from ..errors import suggest
from .document import REST, Document
from .text import Problems, Text, place_of


def overlay(base: Document, changes: Document, problems: Problems) -> Document:
    """`base` with things added, removed, retuned, replaced and rewired."""
    nodes = _merge(base.nodes, changes.nodes, "node", problems)
    removed = {name for name, node in changes.nodes.items() if node is None}
    for name, node in changes.nodes.items():
        if node is not None and name in base.nodes and not node.keys() & {"type", "graph"}:
            nodes[name] = _updated(base.nodes[name], node)
        elif node is not None and "type" not in node and "graph" not in node:
            nodes[name] = {"type": None}
            problems.add(name, name, _typeless(name, node, base))

    def survives(path: str | None) -> bool:
        name, dot, _ = (path or "").partition(".")
        return name not in removed if dot else changes.inputs.get(name, "kept") is not None

    def without_removed(order: list[str]) -> list[str]:
        return [entry for entry in order if entry.partition(".")[0] not in removed]

    fed = {edge.target for edge in base.edges}
    for edge in changes.edges:
        if edge.source is None and edge.target not in fed:
            problems.add(edge.target, edge.target, f"No edge feeds it. {suggest(edge.target, fed)}")
    rewired = {edge.target for edge in changes.edges}
    kept = [e for e in base.edges if e.target not in rewired and survives(e.source)]
    edges = [e for e in kept if survives(e.target)] + [
        e for e in changes.edges if e.source is not None
    ]

    order = changes.order
    if order is None and base.order is not None:
        order = without_removed(base.order)
        if REST not in order and nodes.keys() - base.nodes.keys():
            order.append(REST)

    phases = {
        name: phase | {"order": without_removed(phase.get("order", []))}
        for name, phase in base.phases.items()
        if name in changes.phases or survives(str(phase.get("while")))
    }
    phases = {n: phase for n, phase in phases.items() if phase["order"] or n in changes.phases}
    for name, phase in changes.phases.items():
        if phase is not None and name not in base.phases and "while" not in phase and base.phases:
            problems.add(name, name, f"There is no such phase. {suggest(name, base.phases)}")
    edited = {n: p and _updated(phases.get(n, {}), p) for n, p in changes.phases.items() if p != {}}
    phases = _merge(phases, edited, "phase", problems)
    for name, phase in phases.items():
        phases[name] = _skip_dropped(phase, base.phases, phases)

    return Document(
        params=_merge(base.params, changes.params, "param", problems),
        inputs=_merge(base.inputs, changes.inputs, "input", problems),
        nodes=nodes,
        edges=edges,
        order=order,
        phases=phases,
        outputs=_merge(base.outputs, changes.outputs, "output", problems),
    )


def as_overlay(base: Document, settings: Mapping[str, Any], problems: Problems) -> dict[str, Any]:
    """Overrides such as `rate`, `fast.rate` and `sleep.passes`, as the sections of an overlay."""
    sections: dict[str, Any] = {"params": {}, "nodes": {}, "phases": {}}
    for path, value in settings.items():
        name, dot, key = (Text.at(place_of(path), part) for part in str(path).partition("."))
        if not dot and name in base.params:
            sections["params"][name] = value
        elif dot and (name in base.nodes or name in base.phases):
            section = sections["nodes" if name in base.nodes else "phases"]
            section.setdefault(name, {})[key] = value
        else:
            known = [*base.nodes, *base.phases] if dot else base.params
            kind = "node or phase" if dot else "param"
            hint = suggest(name, known) if known or dot else "Name it as node.parameter."
            problems.add(path, path, f"There is no {kind} '{name}'. {hint}")
    return sections


def check_new_params(base: Document, merged: Document, problems: Problems) -> None:
    """A param that an overlay adds and nothing uses is a misspelling of one it meant to set."""
    users = [merged.inputs, merged.nodes, merged.phases, [edge.options for edge in merged.edges]]
    used = {word for text in _strings(users) for word in _words(text)}
    for name in merged.params:
        if name not in base.params and name not in used:
            problems.add(name, name, f"Nothing uses this param. {suggest(name, base.params)}")


def _merge(base: dict[str, Any], changes: dict[str, Any], kind: str, problems: Problems) -> Any:
    for name, value in changes.items():
        if value is None and name not in base:
            hint = suggest(name, base) if base else "Give it a value."
            problems.add(
                name, name, f"This is empty, but there is no such {kind} to remove. {hint}"
            )
    return {name: value for name, value in _updated(base, changes).items() if value is not None}


def _updated(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """`base | changes`, in which a changed key points to the line that changed it."""
    newest = {key: key for key in changes}
    return {newest.get(key, key): value for key, value in (base | changes).items()}


def _typeless(name: str, node: dict[str, Any], base: Document) -> str:
    for key in node:
        if (hint := suggest(key, ("type", "graph"))).startswith("Did"):
            return f"There is no key '{key}' here. {hint}"
    inherited = f" To retune a node, use its name. {suggest(name, base.nodes)}"
    return "A new node needs a `type` or a `graph`." + (inherited if base.nodes else "")


def _skip_dropped(
    phase: dict[str, Any], before: dict[str, Any], remaining: dict[str, Any]
) -> dict[str, Any]:
    """A phase that came after a removed one now comes after whatever that one followed."""
    for name in reversed(before):
        if phase.get("after") == name and name not in remaining:
            phase = phase | {"after": before[name].get("after")}
    return phase


def _strings(data: object) -> Iterator[str]:
    if isinstance(data, str):
        yield data
    elif isinstance(data, dict | list | tuple):
        for item in data.values() if isinstance(data, dict) else data:
            yield from _strings(item)


def _words(text: str) -> list[str]:
    """The params that a string refers to: as `$name`, or as a size in a port type."""
    return [text[1:]] if text.startswith("$") else symbols(text.partition("[")[2])
