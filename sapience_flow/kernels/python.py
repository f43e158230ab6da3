"""Run a translated kernel as plain Python, at its author's lines and with every index checked."""

import ast
import builtins
import copy
import math
import operator
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from ..authoring import intrinsics
from ..authoring.component import Component
from ..authoring.types import Array
from ..errors import FlowError
from .slots import Slot, array_of, constant_of
from .translation import Translation
from .vocabulary import BUILTINS, CASTS, TESTS, UFUNCS, call

Watcher = Callable[[str, tuple[int, ...], bool], None]
"""Told of each access: the array's name, the entry, and whether it is a write."""

_AS_COMPILED: dict[str, Any] = {"bool": bool, "uint8": np.int64, "int32": np.int64}
"""Compiled code counts with flags and widens small integers, where NumPy's scalars do neither."""


class OutOfBoundsError(FlowError):
    """Compiled, this access would have reached into another array."""


class Checked:
    """An array, or the row of it at `row`, that refuses an index outside it."""

    def __init__(
        self, array: Array, slot: Slot, watch: Watcher | None, row: tuple[int, ...] = ()
    ) -> None:
        self.array, self.slot, self.watch, self.row = array, slot, watch, row
        self.shape = array.shape[len(row) :]

    def __len__(self) -> int:
        return int(self.shape[0])

    def __repr__(self) -> str:
        return repr(self.array[self.row])

    def __getitem__(self, index: Any) -> Any:
        at = self._locate(index, writing=False)
        if len(at) < self.array.ndim:
            return Checked(self.array, self.slot, self.watch, at)
        return _AS_COMPILED.get(self.slot.dtype, lambda entry: entry)(self.array[at])

    def __setitem__(self, index: Any, value: Any) -> None:
        if not self.slot.writable:
            raise FlowError(f"'{self.slot.member}' is read-only.")
        self.array[self._locate(index, writing=True)] = np.asarray(value)

    def _locate(self, index: Any, *, writing: bool) -> tuple[int, ...]:
        at = (*self.row, *map(operator.index, index if isinstance(index, tuple) else (index,)))
        for position, length in zip(at, self.array.shape, strict=False):
            if not 0 <= position < length:
                shape = list(self.array.shape)
                raise OutOfBoundsError(f"{list(at)} is outside '{self.slot.member}', of {shape}.")
        if self.watch and len(at) == self.array.ndim:
            self.watch(self.slot.member + "'" * self.slot.part, at, writing)
        return at


def as_function(
    kernel: Translation,
    component: Component,
    arrays: Mapping[str, Any],
    agent: int,
    words: Mapping[str, Any] | None = None,
    watch: Watcher | None = None,
) -> Callable[[], None]:
    """The kernel for one agent. `words` add to the vocabulary, for running several lanes."""
    scope: dict[str, Any] = {}
    for source, _ in kernel.functions:
        scope |= source.__globals__  # These, and `self`, are for the author's print and debugger.
    scope |= {f"sf_{word}": value for word, value in _vocabulary(kernel.real, words or {}).items()}
    scope["self"] = component
    for function in kernel.functions.values():
        tree = ast.fix_missing_locations(_PlainFlags().visit(copy.deepcopy(function.tree)))
        exec(compile(ast.Module([tree], []), function.file, "exec"), scope)

    def argument(slot: Slot) -> Any:
        if slot.constant:
            dtype = kernel.real if slot.dtype == "float64" else slot.dtype
            return scope[f"sf_{dtype}"](constant_of(slot, component))
        return Checked(np.atleast_1d(array_of(slot, arrays)[agent, ...]), slot, watch)

    entry = partial(scope[kernel.entry.tree.name], *map(argument, kernel.entry.slots))

    def run() -> None:
        with np.errstate(all="ignore"):  # Compiled code overflows and divides by zero silently.
            entry()

    return run


class _PlainFlags(ast.NodeTransformer):
    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        return call("sf_bool", node)

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        """The author's own `print` stays as it is."""
        return self.generic_visit(node) if ast.unparse(node).startswith("sf_") else node


def _vocabulary(real: str, words: Mapping[str, Any]) -> dict[str, Any]:
    def cast(dtype: str) -> Callable[[Any], Any]:
        return lambda value: np.asarray(value).astype(dtype)[()]

    return {
        **{word: getattr(np, word) for word in UFUNCS},
        **{word: cast(word) for word in CASTS},
        **{word: getattr(math, word) for word in TESTS},
        "bool": bool,
        **{word: getattr(builtins, word) for word in BUILTINS},
        "real": getattr(np, real),
        "whole": operator.index,
        "turns": range,
        "float_bits": intrinsics.float_bits,
        **words,
    }
