"""A strategy for a parameter, from its annotation and its default."""

import math
from dataclasses import fields, is_dataclass
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

from hypothesis import strategies as st

SPAN = 6
"""Whole numbers are drawn up to this far above their least, since they are often sizes."""


def from_annotation(hint: Any, default: Any = None) -> st.SearchStrategy[Any]:
    """Valid values of a sensible scale. A float with an open end stays near its default."""
    kind, *notes = get_args(hint) if get_origin(hint) is Annotated else (hint,)
    origin, arguments = get_origin(kind), get_args(kind)
    if kind in (int, float):
        bounds = _bounds(notes)
        default = default if isinstance(default, int | float) else 1
        return _integers(bounds, default) if kind is int else _floats(bounds, default)
    if origin in (Union, UnionType):
        return st.one_of([from_annotation(argument, default) for argument in arguments])
    if origin is Literal or kind in (bool, NoneType):
        return st.from_type(kind)
    if origin in (tuple, list) and default is None:
        if origin is tuple and ... not in arguments:
            return st.tuples(*map(from_annotation, arguments))
        return st.lists(from_annotation(arguments[0]), min_size=1, max_size=3)
    if is_dataclass(kind) and isinstance(kind, type):
        hints = get_type_hints(kind, include_extras=True)
        parts = {
            f.name: from_annotation(hints[f.name], getattr(default, f.name, None))
            for f in fields(kind)
        }
        return st.fixed_dictionaries(parts)
    return st.from_type(kind) if default is None else st.just(default)


def _bounds(notes: list[Any]) -> dict[str, Any]:
    """From `annotated_types`, or from the same inside a pydantic `Field`."""
    notes = [inner for note in notes for inner in getattr(note, "metadata", [note])]
    found = ((end, getattr(note, end, None)) for note in notes for end in ("gt", "ge", "lt", "le"))
    return {end: value for end, value in found if value is not None}


def _integers(bounds: dict[str, Any], default: float) -> st.SearchStrategy[int]:
    high = bounds.get("le", bounds.get("lt", math.inf) - 1)
    low = bounds.get("ge", bounds.get("gt", min(default, high, 1) - 1) + 1)
    return st.integers(int(low), int(min(high, low + SPAN)))


def _floats(bounds: dict[str, Any], default: float) -> st.SearchStrategy[float]:
    low, high = bounds.get("ge", bounds.get("gt")), bounds.get("le", bounds.get("lt"))
    if low is not None and high is not None:
        margin = (high - low) / 1000
        low, high = low + margin * ("gt" in bounds), high - margin * ("lt" in bounds)
        return st.integers(0, 1000).map(lambda step: min(low + (high - low) * step / 1000, high))
    edge = low if low is not None else high if high is not None else 0
    gap = (default - edge) or (1 if high is None else -1)
    return st.floats(0.25, 2).map(lambda factor: edge + factor * gap)
