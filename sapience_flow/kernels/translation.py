"""A kernel as closed functions that either compiler accepts.

They refer to nothing but their arguments and the vocabulary, so their text says everything about
what they compute, and can be the key of a cache.
"""

import ast
from dataclasses import dataclass, field
from functools import cached_property
from types import FunctionType

from ..authoring.component import Component
from ..errors import FlowError
from .slots import Slot
from .source import look_up


@dataclass
class Function:
    """A translated function. Its own arguments are followed by its stream, then its slots.

    Its name ends in a hash of its text, and so stands for all that it computes.
    """

    tree: ast.FunctionDef
    text: str
    file: str
    slots: list[Slot]
    draws: bool


@dataclass(eq=False)
class Translation:
    """A kernel as closed functions, callees first and the kernel itself last."""

    component: type[Component]
    step: str
    functions: dict[tuple[FunctionType, bool], Function] = field(default_factory=dict)
    lookups: dict[tuple[object, tuple[str, ...]], object] = field(default_factory=dict)
    debugging: str | None = None
    """Where it calls `print` or `breakpoint`, which only plain Python can."""

    def require_compilable(self) -> None:
        if self.debugging:
            raise FlowError(
                f'{self.debugging}: To print or break in a kernel, use device "python".'
            )

    @property
    def title(self) -> str:
        return f"{self.component.__name__}.{self.step}"

    @property
    def entry(self) -> Function:
        return next(reversed(self.functions.values()))

    @property
    def real(self) -> str:
        """The dtype of float literals and parameters: float32, unless an array is float64."""
        wide = any(slot.dtype == "float64" and not slot.constant for slot in self.entry.slots)
        return "float64" if wide else "float32"

    @cached_property
    def text(self) -> str:
        texts = (function.text for function in self.functions.values())
        return "\n\n".join([*texts, f"# {self.entry.slots}\n"])

    def look_up(self, scope: object, dotted: tuple[str, ...]) -> object:
        return self.lookups.setdefault((scope, dotted), look_up(scope, dotted))

    def include(self, helper: Translation) -> Function:
        self.functions |= helper.functions
        self.lookups |= helper.lookups
        self.debugging = self.debugging or helper.debugging
        return helper.entry

    def is_current(self) -> bool:
        """Whether every helper and constant is still the one that was translated."""
        return all(look_up(*where) is value for where, value in self.lookups.items())
