"""A diagram as a file, in the format that its suffix names."""

import os

lazy import pygraphviz

from .. import extras
from ..errors import FlowError
from ..graph.plan import Plan
from ..storage.atomic import as_path, replacing
from .diagram import Diagram
from .dot import to_dot
from .mermaid import to_mermaid

MOST_NODES = 500
"""Graphviz takes minutes to lay out many more."""

_TEXTS = {".dot": to_dot, ".mmd": to_mermaid}
_IMAGES = (".svg", ".png")


def draw(plan: Plan, path: str | os.PathLike[str], *, brief: bool) -> None:
    suffix = as_path(path).suffix.lower()
    if suffix not in (*_IMAGES, *_TEXTS):
        raise FlowError(f"Cannot draw {path}. Name it .svg, .png, .dot or, for Mermaid, .mmd.")
    if suffix in _IMAGES and len(plan.nodes) > MOST_NODES:
        raise FlowError(f"An image has at most {MOST_NODES} nodes. Draw this graph as .dot.")
    text = _TEXTS.get(suffix, to_dot)(Diagram(plan, brief=brief))
    content = render(text, suffix[1:]) if suffix in _IMAGES else text.encode()
    with replacing(path) as file:
        file.write(content)


def render(dot: str, format: str) -> bytes:
    extras.require("pygraphviz")
    return bytes(pygraphviz.AGraph(string=dot).draw(format=format, prog="dot"))


def for_notebook(plan: Plan) -> dict[str, str]:
    """Ports are left out of all but small graphs. Jupyter can draw Mermaid itself."""
    if len(plan.nodes) > MOST_NODES:
        return {}
    diagram = Diagram(plan, brief=len(plan.wires) > 20)
    if extras.missing("pygraphviz"):
        return {"text/vnd.mermaid": to_mermaid(diagram)}
    return {"image/svg+xml": render(to_dot(diagram), "svg").decode()}
