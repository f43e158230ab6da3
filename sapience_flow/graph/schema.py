"""A JSON Schema of graph files, with which editors complete and check them."""

from typing import Any

from ..authoring.component import Component
from ..authoring.parameters import declared_parameters, parameter_schema
from ..authoring.types import DTYPES
from .catalogue import Catalogue, graph_names
from .document import FORMAT
from .graph import Components

Schema = dict[str, Any]

_TEXT, _NULL = {"type": "string"}, {"type": "null"}
_PARAM = {"$ref": "#/$defs/param"}


def schema(components: Components = ()) -> Schema:
    """It knows the installed types and these. What depends on other files is left open."""
    catalogue = Catalogue(components)
    kinds = {name: catalogue[name] for name in catalogue.names()}
    order = {"type": ["array", "null"], "items": _TEXT}
    edge = {"from": _or_null(_TEXT), "to": _TEXT, "delay": _whole(0)}
    edge |= {"initial": _or_param({"type": ["number", "boolean"]})}
    phase = {"while": _TEXT, "order": order, "passes": _whole(1), "after": _or_null(_TEXT)}
    phase |= {"learns": _or_param({"type": "boolean"})}
    edges = {"anyOf": [_TEXT | {"pattern": "->"}, _closed(edge) | {"required": ["from", "to"]}]}
    sections = {
        "format": {"const": FORMAT},
        "extends": _graph("A file or an installed graph, of which this is a variant."),
        "params": _named({}, "Values to use as $name."),
        "inputs": _named(_TEXT | {"pattern": rf"^\s*({'|'.join(DTYPES)})\s*\["}, "As float32[n]."),
        "nodes": _named(_node(kinds), "Each has a `type` and its parameters, or a `graph`."),
        "edges": {"type": ["array", "null"], "items": edges, "description": "As a.y -> b.x."},
        "order": order | {"description": "The steps of a tick, as node or node.step."},
        "phases": _named(_closed(phase), "Steps that repeat after a tick, while a port is true."),
        "outputs": _named(_TEXT, "The ports that a tick returns."),
    }
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "A Sapience Flow graph",
        "allOf": [{"$ref": "#/$defs/graph"}],
        "required": ["format"],
        "$defs": {"graph": _closed(sections), "param": _TEXT | {"pattern": r"^\$"}},
    }


def _node(kinds: dict[str, type[Component]]) -> Schema:
    """Other types are allowed, since a user may pass their own."""
    keys = {
        "type": {"anyOf": [{"enum": [*kinds]}, _TEXT]},
        "graph": _graph("A whole graph, as one node."),
        "every": _whole(1),
    }
    cases = [
        {
            "if": {"properties": {"type": {"const": name}}, "required": ["type"]},
            "then": _closed({"type": {}, "every": {}} | _parameters(kind))
            | {"description": (kind.__doc__ or "").strip().partition("\n")[0]},
        }
        for name, kind in kinds.items()
    ]
    return {"type": "object", "properties": keys, "allOf": cases}


def _parameters(kind: type[Component]) -> Schema:
    return {name: _or_param(parameter_schema(kind, name)) for name in declared_parameters(kind)}


def _graph(description: str) -> Schema:
    forms = [{"enum": graph_names()}, _TEXT, {"$ref": "#/$defs/graph"}]
    return {"anyOf": forms, "description": description}


def _named(entry: Schema, description: str) -> Schema:
    entries = {"additionalProperties": _or_null(entry), "description": description}
    return {"type": ["object", "null"], **entries}


def _closed(keys: Schema) -> Schema:
    return {"type": "object", "properties": keys, "additionalProperties": False}


def _whole(least: int) -> Schema:
    return _or_param({"type": "integer", "minimum": least})


def _or_param(value: Schema) -> Schema:
    return {"anyOf": [value, _PARAM]}


def _or_null(value: Schema) -> Schema:
    return {"anyOf": [value, _NULL]}
