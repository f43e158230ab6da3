"""The public face of a graph: load it, build it, vary it and write it back."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

from ..authoring.component import Component
from ..authoring.parameters import as_written, declared_parameters
from ..errors import FlowError
from ..storage.atomic import replacing
from .catalogue import Catalogue
from .check import Pins, Shapes, make_plan
from .document import FORMAT, Document
from .overlay import as_overlay
from .resolve import Resolver
from .text import Problems, write_yaml
lazy from ..drawing import formats

Components = Iterable[type[Component]]
Overrides = Mapping[str, Any] | None

_NO_PINS = Pins({}, {}, {})


class Graph:
    """A checked architecture, which never changes. The keywords are a graph file's sections.

    A node is a component, another graph, or a mapping as in a file. `extends` is a graph, a path
    or an installed graph's name, `overrides` are like the command's `--set`, and `sizes` are as
    in `sized`.
    """

    _pins: Pins

    def __init__(
        self,
        *,
        extends: Graph | str | os.PathLike[str] | None = None,
        params: Mapping[str, Any] | None = None,
        inputs: Mapping[str, str | None] | None = None,
        nodes: Mapping[str, Component | Graph | Mapping[str, Any] | None] | None = None,
        edges: Sequence[str | Mapping[str, Any]] | None = None,
        order: Sequence[str] | None = None,
        phases: Mapping[str, Mapping[str, Any] | None] | None = None,
        outputs: Mapping[str, str | None] | None = None,
        components: Components = (),
        overrides: Overrides = None,
        sizes: Mapping[str, int] | None = None,
    ) -> None:
        catalogue, problems = Catalogue(components), Problems()
        data: dict[str, Any] = {"extends": extends, "params": params, "inputs": inputs}
        data |= {"nodes": nodes, "edges": edges, "order": order}
        data |= {"phases": phases, "outputs": outputs}
        document = Resolver(problems).data(_as_data(data, catalogue))
        pins = extends._pins if isinstance(extends, Graph) else _NO_PINS
        kept = Pins(
            {name: shape for name, shape in pins.inputs.items() if name not in (inputs or ())},
            {name: shape for name, shape in pins.outputs.items() if name not in (outputs or ())},
            {n: size for n, size in pins.sizes.items() if n.partition(".")[0] in document.nodes}
            | dict(sizes or {}),
        )
        self._check(document, catalogue, overrides, problems, kept)

    def _check(
        self,
        document: Document,
        catalogue: Catalogue,
        overrides: Overrides,
        problems: Problems,
        pins: Pins,
    ) -> Self:
        if not isinstance(overrides, Mapping | None):
            raise FlowError('Give overrides as a mapping, such as {"fast.rate": 0.2}.')
        if overrides:
            changes = as_overlay(document, _as_data(overrides, catalogue), problems)
            document = Resolver(problems).data(changes, document)
        self._document, self._catalogue, self._pins = document, catalogue, pins
        self.plan = make_plan(document, catalogue, pins, problems)
        return self

    def sized(
        self,
        inputs: Shapes | None = None,
        outputs: Shapes | None = None,
        sizes: Mapping[str, int] | None = None,
    ) -> Graph:
        """This graph with what it leaves open: shapes of inputs and outputs, or any `node.size`."""
        old = self._pins
        pins = Pins(
            {**old.inputs, **(inputs or {})},
            {**old.outputs, **(outputs or {})},
            {**old.sizes, **(sizes or {})},
        )
        return build(self._document, self._catalogue.own.values(), None, Problems(), pins)

    def to_yaml(self) -> str:
        """One self-contained file, with what it extends and its subgraphs written in."""
        return write_yaml({"format": FORMAT, **self._document.as_data()})

    def save(self, path: str | os.PathLike[str]) -> None:
        with replacing(path) as file:
            file.write(self.to_yaml().encode())

    def draw(self, path: str | os.PathLike[str], *, brief: bool = False) -> None:
        """Write its diagram as .svg, .png, .dot or .mmd (Mermaid). A `brief` one has no ports."""
        formats.draw(self.plan, path, brief=brief)

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        return formats.for_notebook(self.plan)

    def __repr__(self) -> str:
        return f"<Graph of {len(self.plan.nodes)} nodes and {len(self.plan.wires)} edges>"


GraphSource = Graph | str | os.PathLike[str]


def load_graph(
    source: str | os.PathLike[str], *, components: Components = (), overrides: Overrides = None
) -> Graph:
    """Read and check a graph file, given its path or the name of an installed graph."""
    if not isinstance(source, str | os.PathLike):
        raise FlowError(f"A graph is an sf.Graph, a path or an installed name, not {source!r:.60}.")
    problems = Problems()
    document = Resolver(problems).file(os.fspath(source))
    return build(document, components, overrides, problems)


def parse_graph(text: str, *, components: Components = (), overrides: Overrides = None) -> Graph:
    """Read and check the text of a graph file."""
    problems = Problems()
    document = Resolver(problems).text(text, "<text>")
    return build(document, components, overrides, problems)


def as_graph(graph: GraphSource) -> Graph:
    return graph if isinstance(graph, Graph) else load_graph(graph)


def build(
    document: Document,
    components: Components,
    overrides: Overrides,
    problems: Problems,
    pins: Pins = _NO_PINS,
) -> Graph:
    """The graph of a resolved document."""
    return object.__new__(Graph)._check(document, Catalogue(components), overrides, problems, pins)


def written(component: Component) -> dict[str, Any]:
    """All of a component's parameters, as a file holds them."""
    kind = type(component)
    names = declared_parameters(kind)
    return {name: _escaped(as_written(kind, name, getattr(component, name))) for name in names}


def _as_data(value: Any, catalogue: Catalogue, key: object = None) -> Any:
    """Python objects as a file would hold them. The types among them join the catalogue."""
    if isinstance(value, Graph):
        for component in value._catalogue.own.values():
            catalogue.add(component)
        return value._document if key in ("extends", "graph") else {"graph": value._document}
    if isinstance(value, Component):
        return {"type": catalogue.add(type(value)), **written(value)}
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
