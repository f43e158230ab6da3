"""What classes and functions are in memory, in terms that are the same in the next process.

A file may have been edited since it was imported, and a global may have been set since.
"""

import hashlib
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from ..authoring.members import Member

_DERIVED = re.compile(r"__(?!init__|call__)\w+__|_abc_impl|_size_names|_members|_steps")
"""Attributes of a class that say nothing of its own."""


class Likeness:
    """It looks into what the `own` modules define. All else counts by its name or its repr."""

    def __init__(self, own: Collection[str]) -> None:
        self.own = own
        self.reached: dict[int, object] = {}

    def of(self, value: Any) -> object:
        module = getattr(value, "__module__", None)
        name = f"{module}.{getattr(value, '__qualname__', '')}"
        match value:
            case None | int() | float() | complex() | str() | bytes() | Path() | np.generic():
                return repr(value)
            case np.ndarray():
                return value.shape, value.dtype.str, hashlib.sha256(value.tobytes()).hexdigest()
            case ModuleType():
                return value.__name__
            case type() | FunctionType() if module not in self.own:
                return name
            case CodeType():
                return value.co_code, value.co_names, [*map(self.of, value.co_consts)]
            case set() | frozenset():
                return sorted(repr(self.of(item)) for item in value)
            case tuple():
                return [*map(self.of, value)]
        if id(value) in self.reached:
            return name
        self.reached[id(value)] = value
        return name, [*map(self.of, self._contents(value))]

    def _contents(self, value: Any) -> Iterable[object]:
        match value:
            case FunctionType():
                cells = (cell.cell_contents for cell in value.__closure__ or ())
                defaults = value.__defaults__, value.__kwdefaults__
                return value.__code__, defaults, *cells, *self._globals(value)
            case type():
                own = (entry for entry in vars(value).items() if not _DERIVED.fullmatch(entry[0]))
                return *value.__bases__, *own
            case Mapping():
                return value.items()
            case list():
                return value
            case property():
                return [value.fget]
            case cached_property():
                return [value.func]
        if hasattr(value, "__wrapped__"):
            return [value.__wrapped__]
        if isinstance(value, Member) or type(value).__module__ in self.own:
            return type(value), getattr(value, "__dict__", repr(value))
        return [re.sub(r"0x\w+", "", repr(value))]

    def _globals(self, function: FunctionType) -> Iterator[object]:
        """Those that it names, in its own module or as attributes of the user's others."""
        names = sorted(_names(function.__code__))
        for value in (function.__globals__[n] for n in names if n in function.__globals__):
            yield value
            if isinstance(value, ModuleType) and value.__name__ in self.own:
                yield from (vars(value)[name] for name in names if name in vars(value))


def _names(code: CodeType) -> set[str]:
    inner = (_names(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return {*code.co_names}.union(*inner)
