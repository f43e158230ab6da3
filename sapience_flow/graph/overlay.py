"""Lay a variant's changes over the graph that it extends."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from ..authoring.steps import MAIN
from ..authoring.types import symbols
from ..errors import suggest
from .bundles import covers
from .document import REST, Document, Edge
from .text import Problems, Text, key_in, place_of


def overlay(base: Document, changes: Document, problems: Problems) -> Document:
    """`base` with things added, removed, retuned, replaced and rewired."""
    layer = _Layer(base, changes, problems)
    merged = Document(
        params=_merge(base.params, changes.params, "param", problems),
        inputs=_merge(base.inputs, changes.inputs, "input", problems),
        nodes=layer.nodes(),
        edges=layer.edges(),
        order=layer.order(),
        phases=layer.phases(),
        outputs=layer.outputs(),
    )
    _check_stranded(base, merged, problems)
    return merged


class _Layer:
    def __init__(self, base: Document, changes: Document, problems: Problems) -> None:
        self.base, self.changes, self.problems = base, changes, problems
        self.removed = {name for name, node in changes.nodes.items() if node is None}

    def survives(self, port: object) -> bool:
        name, dot, _ = str(port).partition(".")
        return name not in self.removed if dot else self.changes.inputs.get(name, "") is not None

    def remaining(self, order: list[str]) -> list[str]:
        return [entry for entry in order if entry.partition(".")[0] not in self.removed]

    def nodes(self) -> dict[str, Any]:
        nodes = _merge(self.base.nodes, self.changes.nodes, "node", self.problems)
        for name, node in self.changes.nodes.items():
            if node is None or node.keys() & {"type", "graph"}:
                continue
            if name in self.base.nodes:
                nodes[name] = _updated(self.base.nodes[name], node)
            else:
                nodes[name] = {"type": None}
                self.problems.add(name, name, _typeless(name, node, self.base))
        return nodes

    def edges(self) -> list[Edge]:
        """An edge with no source stays only to keep its target out of a bundle."""
        fed = {edge.target for edge in self.base.edges}
        bundled = _bundled([*self.base.edges, *self.changes.edges])
        for target in (edge.target for edge in self.changes.edges if edge.source is None):
            if target not in fed and not bundled(target):
                self.problems.add(target, target, f"No edge feeds it. {suggest(target, fed)}")
        rewired = {edge.target for edge in self.changes.edges}
        kept = [
            edge
            for edge in self.base.edges
            if edge.target not in rewired and all(map(self.survives, (edge.source, edge.target)))
        ]
        bundled = _bundled(edges := kept + self.changes.edges)
        return [edge for edge in edges if edge.source is not None or bundled(edge.target)]

    def order(self) -> list[str] | None:
        if self.changes.order is not None or self.base.order is None:
            return self.changes.order
        order = self.remaining(self.base.order)
        added = self.changes.nodes.keys() - self.base.nodes.keys()
        return [*order, REST] if added and REST not in order else order

    def phases(self) -> dict[str, Any]:
        before, kept, edited = self.base.phases, {}, {}
        for name, phase in before.items():
            order = self.remaining(phase.get("order", []))
            if name in self.changes.phases or (order and self.survives(phase.get("while"))):
                kept[name] = phase | {"order": order}
        for name, phase in self.changes.phases.items():
            if phase is not None and before and name not in before and "while" not in phase:
                self.problems.add(name, name, f"There is no such phase. {suggest(name, before)}")
            else:
                edited[name] = None if phase is None else _updated(kept.get(name, {}), phase)
        phases = _merge(kept, edited, "phase", self.problems)
        return {name: _skip_dropped(phase, before, phases) for name, phase in phases.items()}

    def outputs(self) -> dict[str, Any]:
        outputs = _merge(self.base.outputs, self.changes.outputs, "output", self.problems)
        for name, port in self.base.outputs.items():
            if name not in self.changes.outputs and not self.survives(port):
                at = key_in(self.changes.nodes | self.changes.inputs, port.partition(".")[0])
                message = f"An empty entry removes it, but the output '{name}' is {port}. "
                self.problems.add(at, at, message + "Give that another port, or null.")
                del outputs[name]
        return outputs


def _bundled(edges: list[Edge]) -> Callable[[str], bool]:
    """A test of whether a bundle among these edges may feed an input."""
    patterns = {edge.target for edge in edges if edge.source and edge.target.endswith("*")}
    return lambda target: any(covers(pattern, target) for pattern in patterns)


def _check_stranded(base: Document, merged: Document, problems: Problems) -> None:
    """A node that ran only in a phase must not start to run on every tick when that phase goes."""

    def listed(document: Document) -> list[str]:
        phases = (phase.get("order", []) for phase in document.phases.values())
        return [entry for order in (document.order or [], *phases) for entry in order]

    def is_node(document: Document, path: str) -> bool:
        name, _, rest = path.partition(".")
        inner = document.nodes.get(name, {}).get("graph")
        return name in document.nodes and (
            rest in ("", MAIN) or bool(inner and is_node(inner, rest))
        )

    if merged.order is None or REST in merged.order:
        still = {*listed(merged), *(base.order or ())}
        for entry in listed(base):
            if entry not in still and is_node(merged, entry):
                message = (
                    "It ran only in a phase that has lost it. Remove it, or put it in an order."
                )
                problems.add(entry, entry, message)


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


def _merge(
    base: dict[str, Any], changes: dict[str, Any], kind: str, problems: Problems
) -> dict[str, Any]:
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
