"""How much a graph may ask for. Each limit is far above real use, and is checked early."""

import math

import numpy as np

from ..authoring.types import PortType
from .document import Document
from .plan import Plan
from .text import Problems

INCLUDES = 32
"""Files, or graphs written in place, each included by the one before."""
SUBGRAPH_DEPTH = 16
NODES = 100_000
ARRAY_BYTES = 256 * 10**9


def bytes_of(type: PortType) -> int:
    return sum(math.prod(shape) * np.dtype(dtype).itemsize for dtype, shape in type.parts)


def check_extent(document: Document, problems: Problems) -> None:
    """Subgraphs can multiply, so they are counted before they are expanded."""
    counted: dict[int, tuple[int, int]] = {}

    def measure(graph: Document) -> tuple[int, int]:
        if id(graph) not in counted:
            inner = [measure(node["graph"]) for node in graph.nodes.values() if "graph" in node]
            count = len(graph.nodes) + sum(count for count, _ in inner)
            counted[id(graph)] = count, max((depth + 1 for _, depth in inner), default=0)
        return counted[id(graph)]

    count, depth = measure(document)
    if count > NODES or depth > SUBGRAPH_DEPTH:
        message = f"It has {count:,} nodes, in subgraphs {depth} deep. "
        message += f"The limits are {NODES:,} and {SUBGRAPH_DEPTH}."
        problems.add(document.nodes, "nodes", message)
        problems.raise_any()


def check_memory(plan: Plan, problems: Problems) -> None:
    own = [(bytes_of(p.type), p.written, p.path) for p in plan.ports.values() if not p.wires]
    lines = [(bytes_of(w.source.type) * w.delay, w.written, str(w)) for w in plan.wires]
    if (total := sum(size for size, *_ in own + lines)) > ARRAY_BYTES:
        _, written, subject = max(own + lines)
        message = f"This is the largest of {total // 10**9:,} GB of arrays. "
        problems.add(written, subject, f"{message}The limit is {ARRAY_BYTES // 10**9} GB.")
