"""The public face of a graph: load it, build it, vary it and write it back."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from ..authoring.component import Component
from ..authoring.parameters import as_written, declared_parameters
from ..errors import FlowError
from .catalogue import Catalogue
from .check import Shapes, make_plan
from .document import FORMAT, Document
from .overlay import as_overlay
from .resolve import Resolver
from .text import Problems, write_yaml

Components = Iterable[type[Component]]
Overrides = Mapping[str, Any] | None


class Graph:
    """A checked architecture, which never changes. The keywords are a graph file's sections.

    A node is a component, another graph, or a mapping as in a file. `extends` is a graph, a path
    or an installed graph's name, and `overrides` are like the command's `--set`.
    """

    _shapes: tuple[Shapes, Shapes]

    def __init__(
        self,
        *,
        extends: "Graph | str | os.PathLike[str] | None" = None,
        params: Mapping[str, Any] | None = None,
        inputs: Mapping[str, str | None] | None = None,
        nodes: Mapping[str, "Component | Graph | Mapping[str, Any] | None"] | None = None,
        edges: Sequence[str | Mapping[str, Any]] | None = None,
        order: Sequence[str] | None = None,
        phases: Mapping[str, Mapping[str, Any] | None] | None = None,
        outputs: Mapping[str, str | None] | None = None,
        components: Components = (),
        overrides: Overrides = None,
    ) -> None:
        catalogue, problems = Catalogue(components), Problems()
        data: dict[str, Any] = {"extends": extends, "params": params, "inputs": inputs}
        data |= {"nodes": nodes, "edges": edges, "order": order}
        data |= {"phases": phases, "outputs": outputs}
        document = Resolver(problems).data(_as_data(data, catalogue))
        inputs_, outputs_ = extends._shapes if isinstance(extends, Graph) else ({}, {})
        shapes = (
            {name: shape for name, shape in inputs_.items() if name not in (inputs or ())},
            {name: shape for name, shape in outputs_.items() if name not in (outputs or ())},
        )
        self._check(document, catalogue, overrides, problems, shapes)

    def _check(
        self,
        document: Document,
        catalogue: Catalogue,
        overrides: Overrides,
        problems: Problems,
        shapes: tuple[Shapes, Shapes] = ({}, {}),
    ) -> Self:
        if not isinstance(overrides, Mapping | None):
            raise FlowError('Give overrides as a mapping, such as {"fast.rate": 0.2}.')
        if overrides:
            changes = as_overlay(document, _as_data(overrides, catalogue), problems)
            document = Resolver(problems).data(changes, document)
        self._document, self._catalogue, self._shapes = document, catalogue, shapes
        self.plan = make_plan(document, catalogue, *shapes, problems)
        return self

    def sized(self, inputs: Shapes | None = None, outputs: Shapes | None = None) -> "Graph":
        """This graph with shapes for inputs and outputs that it leaves open."""
        shapes = ({**self._shapes[0], **(inputs or {})}, {**self._shapes[1], **(outputs or {})})
        return _blank()._check(self._document, self._catalogue, None, Problems(), shapes)

    def to_yaml(self) -> str:
        """One self-contained file, with what it extends and its subgraphs written in."""
        return write_yaml({"format": FORMAT, **self._document.as_data()})

    def save(self, path: str | os.PathLike[str]) -> None:
        try:
            Path(path).write_text(self.to_yaml(), encoding="utf-8")
        except OSError as error:
            raise FlowError(f"Cannot write {path}: {error.strerror}.") from error

    def __repr__(self) -> str:
        return f"<Graph of {len(self.plan.nodes)} nodes and {len(self.plan.wires)} edges>"


def load_graph(
    source: str | os.PathLike[str], *, components: Components = (), overrides: Overrides = None
) -> Graph:
    """Read and check a graph file, given its path or the name of an installed graph."""
    if not isinstance(source, str | os.PathLike):
        raise FlowError(f"A graph is an sf.Graph, a path or an installed name, not {source!r:.60}.")
    problems = Problems()
    document = Resolver(problems).file(os.fspath(source))
    return _blank()._check(document, Catalogue(components), overrides, problems)


def parse_graph(text: str, *, components: Components = (), overrides: Overrides = None) -> Graph:
    """Read and check the text of a graph file."""
    problems = Problems()
    document = Resolver(problems).text(text, "<text>")
    return _blank()._check(document, Catalogue(components), overrides, problems)


def as_graph(graph: Graph | str | os.PathLike[str]) -> Graph:
    return graph if isinstance(graph, Graph) else load_graph(graph)


def _blank() -> Graph:
    return object.__new__(Graph)


def _as_data(value: Any, catalogue: Catalogue, key: object = None) -> Any:
    """Python objects as a file would hold them. The types among them join the catalogue."""
    if isinstance(value, Graph):
        for component in value._catalogue.own.values():
            catalogue.add(component)
        return value._document if key in ("extends", "graph") else {"graph": value._document}
    if isinstance(value, Component):
        kind = type(value)
        written = {n: as_written(kind, n, getattr(value, n)) for n in declared_parameters(kind)}
        return {"type": catalogue.add(kind), **_escaped(written)}
    if isinstance(value, type):
        return catalogue.add(value) if key == "type" else {"type": catalogue.add(value)}
    if isinstance(value, Mapping):
        return {name: _as_data(item, catalogue, name) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_as_data(item, catalogue) for item in value]
    return value.tolist() if hasattr(value, "tolist") else value


def _escaped(value: Any) -> Any:
    """A component's own text never means a `$param`."""
    if isinstance(value, dict):
        return {key: _escaped(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_escaped(item) for item in value]
    return f"${value}" if isinstance(value, str) and value.startswith("$") else value
