"""A component's parameters: their types, and their validation."""

import json
from collections.abc import Iterable, Mapping
from types import GenericAlias
from typing import Annotated, Any, ClassVar, get_origin, get_type_hints

import numpy as np
from annotated_types import Ge, Gt, Le
lazy from pydantic import ConfigDict, PydanticUserError, TypeAdapter, ValidationError
lazy from pydantic_core import PydanticSerializationError, to_jsonable_python

from ..errors import blaming, suggest
from ..memo import memoised
from .members import Member

Fraction = Annotated[float, Ge(0), Le(1)]
Positive = Annotated[float, Gt(0)]
NonNegative = Annotated[float, Ge(0)]
Count = Annotated[int, Ge(1)]


@memoised
def declared_parameters(component: type) -> dict[str, Any]:
    """The type of each parameter, which is any annotated class attribute."""
    with blaming(f"An annotation of {component.__name__}"):
        hints = get_type_hints(component, include_extras=True)
    return {
        name: hint
        for name, hint in hints.items()
        if ClassVar not in (hint, get_origin(hint))
        and not name.startswith("_")
        and not isinstance(getattr(component, name, None), Member)
    }


def validate(
    component: type, given: Mapping[str, Any], other_keys: Iterable[str] = ()
) -> tuple[dict[str, Any], dict[str, str]]:
    """The values of the sound parameters, defaults included, and what is wrong with the rest."""
    declared = declared_parameters(component)
    values, faults = {}, {}
    for name in given.keys() - declared.keys():
        unannotated = isinstance(getattr(component, str(name), None), int | float)
        hint = (
            "Annotate it in the class." if unannotated else suggest(name, [*declared, *other_keys])
        )
        faults[name] = f"{component.__name__} has no parameter '{name}'. {hint}"
    for name in declared:
        if name not in given and not hasattr(component, name):
            faults[name] = f"{component.__name__} needs the parameter '{name}'. Give it a value."
            continue
        value = given[name] if name in given else getattr(component, name)
        try:
            # Going through JSON reads lists as tuples, and admits only what a file can hold.
            text = json.dumps([value], default=_as_builtin)
            (values[name],) = _adapter(component, name).validate_json(text, strict=True)
        except ValidationError as error:
            faults[name] = f"{name} is {value!r}. {error.errors()[0]['msg']}."
        except PydanticUserError:
            faults[name] = f"A file cannot hold the type of {name}. Annotate an array as a tuple."
        except TypeError:
            faults[name] = f"{name} is {value!r}. Use numbers, text, or lists of them."
    return values, faults


def as_written(component: type, name: str, value: object) -> Any:
    """A validated value as a graph file holds it."""
    (written,) = _adapter(component, name).dump_python([value], mode="json")
    return sorted(written, key=repr) if isinstance(value, set | frozenset) else written


def parameter_schema(component: type, name: str) -> dict[str, Any]:
    """A parameter's JSON Schema, with its default. One that needs definitions allows anything."""
    whole = _adapter(component, name).json_schema()
    schema: dict[str, Any] = {} if "$defs" in whole else whole["items"]
    if hasattr(component, name):
        schema["default"] = _as_builtin(getattr(component, name))
    return schema


def _as_builtin(value: object) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    try:
        return to_jsonable_python(value)
    except PydanticSerializationError as error:
        raise TypeError from error


@memoised
def _adapter(component: type, name: str) -> TypeAdapter[Any]:
    # A list of one, since pydantic would refuse a configuration for a bare dataclass.
    hint: Any = GenericAlias(list, declared_parameters(component)[name])
    return TypeAdapter(hint, config=ConfigDict(allow_inf_nan=False))
