"""A graph as a checkpoint holds it: resolved, with every parameter and every size from outside."""

import json
from dataclasses import dataclass
from typing import Any

from ..authoring.types import Segment, Size
from ..errors import FlowError
from .check import Pins
from .document import SECTIONS
from .graph import Components, Graph, build, written
from .resolve import Resolver
from .text import Problems

Length = int | list[Segment]


@dataclass
class GraphRecord:
    """The document and the parameters are JSON, whose integers have no bound."""

    document: str
    parameters: str
    inputs: dict[str, list[Length]]
    outputs: dict[str, list[Length]]
    sizes: dict[str, Length]

    @classmethod
    def of(cls, graph: Graph) -> GraphRecord:
        """Defaults are written out, so a later change to one leaves this graph as it was."""
        parameters = {
            f"{path}.{name}": value
            for path, node in sorted(graph.plan.nodes.items())
            for name, value in written(node.component).items()
        }
        inputs, outputs, sizes = graph._pins
        return cls(
            json.dumps(graph._document.as_data()),
            json.dumps(parameters),
            {name: [*map(_stored, shape)] for name, shape in inputs.items()},
            {name: [*map(_stored, shape)] for name, shape in outputs.items()},
            {name: _stored(size) for name, size in sizes.items()},
        )

    def difference(self, other: GraphRecord) -> str | None:
        """One way in which another graph is not this one."""
        theirs = decoded(other.parameters)
        for name, value in decoded(self.parameters).items():
            if theirs.get(name, value) != value:
                return f"{name} was {value!r}, and is now {theirs[name]!r}"
        ours, theirs = decoded(self.document), decoded(other.document)
        changed = (section for section in SECTIONS if ours.get(section) != theirs.get(section))
        return next((f"its {section} section differs" for section in changed), None)

    def graph(self, components: Components) -> Graph:
        pins = Pins(
            {name: (*map(_size, shape),) for name, shape in self.inputs.items()},
            {name: (*map(_size, shape),) for name, shape in self.outputs.items()},
            {name: _size(size) for name, size in self.sizes.items()},
        )
        problems = Problems()
        document = Resolver(problems, folder=None).data(decoded(self.document))
        return build(document, components, decoded(self.parameters), problems, pins)


def decoded(text: str) -> dict[str, Any]:
    try:
        return dict(json.loads(text).items())
    except ValueError, AttributeError, RecursionError:
        raise FlowError("its graph is malformed.") from None


def _stored(size: int) -> Length:
    return list(size.segments) if isinstance(size, Size) else size


def _size(length: Length) -> int:
    return length if isinstance(length, int) else Size.of(length)
