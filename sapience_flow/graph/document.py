"""The shape of a graph file: its sections, and what each may hold."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from ..errors import suggest
from .text import Problems, Text, key_in, place_of

FORMAT = 1
REST = "..."
"""In an order: every other node, each wherever its edges put it."""

SECTIONS = ("params", "inputs", "nodes", "edges", "order", "phases", "outputs")
EDGE_KEYS = ("from", "to", "delay", "initial")
PHASE_KEYS = ("while", "order", "passes", "after", "learns")

_NAME = re.compile(r"\w[\w-]*")


@dataclass(frozen=True)
class Edge:
    """An edge or a bundle as written. One with no source only removes what fed its target."""

    source: str | None
    target: str
    options: dict[str, Any] = field(default_factory=dict)


@dataclass
class Document:
    """The sections of a graph file. In an overlay, an entry that is `None` removes its name."""

    params: dict[str, Any] = field(default_factory=dict)
    inputs: dict[str, Any] = field(default_factory=dict)
    nodes: dict[str, Any] = field(default_factory=dict)
    edges: list[Edge] = field(default_factory=list)
    order: list[str] | None = None
    phases: dict[str, Any] = field(default_factory=dict)
    outputs: dict[str, Any] = field(default_factory=dict)

    def as_data(self) -> dict[str, Any]:
        """The sections as a file holds them, with subgraphs written in place."""
        data = {section: getattr(self, section) for section in SECTIONS}
        data["nodes"] = {
            name: node | {"graph": node["graph"].as_data()} if "graph" in node else node
            for name, node in self.nodes.items()
        }
        data["edges"] = [
            {"from": edge.source, "to": edge.target, **edge.options}
            if edge.options
            else f"{edge.source or 'null'} -> {edge.target}"
            for edge in self.edges
        ]
        kept = (s for s in SECTIONS if data[s] or (s == "order" and self.order is not None))
        return {section: data[section] for section in kept}


def read_document(data: dict[str, Any], problems: Problems) -> Document:
    """The well-formed parts of a file. The rest become problems."""
    known_keys(data, ("format", "extends", *SECTIONS), "", problems)

    def section(name: str, kind: type, example: str) -> Any:
        if isinstance(data.get(name), kind):
            return data[name]
        if data.get(name) is not None:
            problems.add(key_in(data, name), name, f"Write this section like {example}.")
        return kind()

    def named(name: str, kind: type, example: str) -> dict[str, Any]:
        entries = {}
        for key, value in section(name, dict, example).items():
            if not isinstance(key, str) or not _NAME.fullmatch(key):
                problems.add(key, key, "A name is letters, digits, _ and -. Rename it.")
            elif value is None or isinstance(value, kind):
                entries[key] = value
            else:
                problems.add(key, key, f"Write this entry like {example}.")
        return entries

    phases = named("phases", dict, "`sleep: {while: node.tired, order: [node.dream]}`")
    for name, phase in phases.items():
        if phase:
            phases[name] = phase = known_keys(phase, PHASE_KEYS, name, problems)
            if "order" in phase:
                phase["order"] = _read_order(key_in(phase, "order"), phase["order"], problems)
    edges = section("edges", list, "`- a.y -> b.x`, one edge to a line")
    order = data.get("order")
    return Document(
        params=named("params", object, "`rate: 0.1`"),
        inputs=named("inputs", str, "`signal: float32[16]`"),
        nodes=named("nodes", dict, "`fast: {type: Leaky, rate: 0.5}`"),
        edges=[edge for e in edges if (edge := _read_edge(key_in(data, "edges"), e, problems))],
        order=None if order is None else _read_order(key_in(data, "order"), order, problems),
        phases=phases,
        outputs=named("outputs", str, "`smooth: slow.y`"),
    )


def known_keys(
    mapping: dict[str, Any], known: Collection[str], owner: str, problems: Problems
) -> dict[str, Any]:
    """The entries whose keys are known. Each of the others is a problem."""
    for key in mapping.keys() - set(known):
        problems.add(key, owner, f"There is no key '{key}' here. {suggest(key, known)}")
    return {key: value for key, value in mapping.items() if key in known}


def _read_order(at: str, entries: object, problems: Problems) -> list[str]:
    if isinstance(entries, list | tuple) and all(isinstance(entry, str) for entry in entries):
        return list(entries)
    problems.add(at, "order", "Write a list of names, like [fast, slow.learn]. Quote a number.")
    return [REST]


def _read_edge(at: str, entry: object, problems: Problems) -> Edge | None:
    if isinstance(entry, str) and entry.count("->") == 1:
        source, target = (Text.at(place_of(entry), end.strip()) for end in entry.split("->"))
        return Edge(None if source == "null" else source, target)
    if isinstance(entry, dict):
        options = known_keys(entry, EDGE_KEYS, "edge", problems)
        misspelt = len(options) < len(entry)
        source, target = options.pop("from", 0), options.pop("to", 0)
        if isinstance(source, str | None) and isinstance(target, str):
            return Edge(source, target, options)
        if misspelt:
            return None
    problems.add(
        entry if place_of(entry).line else at,
        "edge",
        f"Cannot read {entry!r:.80}. Write `a.y -> b.x` or `{{from: a.y, to: b.x, delay: 1}}`.",
    )
    return None
