"""Marking methods as steps, and finding what each one uses."""

import dis
import inspect
from collections.abc import Callable
from functools import cache
from itertools import pairwise
from types import CodeType
from typing import Any

from ..errors import FlowError

MAIN = "step"
ANYTHING = "*"
_MARK = "_sapience_flow_compiled"
_LEARNS = "_sapience_flow_learns"


def step[Method: Callable[..., Any]](method: Method) -> Method:
    """Make a method a further step, which a graph lists as `node.method`."""
    setattr(method, _MARK, False)
    return method


def kernel[Method: Callable[..., Any]](method: Method) -> Method:
    """Make a method a step that is compiled, from this one source, for the CPU and the GPU."""
    setattr(method, _MARK, True)
    return method


def learns[Method: Callable[..., Any]](method: Method) -> Method:
    """Mark a step that does nothing but learn, so that a frozen flow skips it."""
    setattr(method, _LEARNS, True)
    return method


def only_learns(method: object) -> bool:
    return getattr(method, _LEARNS, False)


def is_kernel(method: object) -> bool:
    return getattr(method, _MARK, False)


def find_steps(component: type) -> dict[str, Callable[..., Any]]:
    """The main step, the marked methods, and the methods that override those."""
    names = (
        name
        for base in reversed(component.__mro__)
        for name, attribute in vars(base).items()
        if name == MAIN or (inspect.isfunction(attribute) and hasattr(attribute, _MARK))
    )
    methods = {name: getattr(component, name) for name in names}
    steps: dict[str, Callable[..., Any]]
    steps = {name: method for name, method in methods.items() if inspect.isfunction(method)}
    for name, method in steps.items():
        if not is_kernel(method) and len(inspect.signature(method).parameters) != 1:
            raise FlowError(f"{component.__name__}.{name} takes only self. Read ports as self.x.")
    return steps


def mentions(component: type, method: str) -> set[str]:
    """Every `name` that a method uses as `self.name`, itself or through methods and properties.

    It includes `ANYTHING` if `self` is handed on, where its use cannot be followed.
    """
    found: set[str] = set()
    pending = [method]
    while pending:
        name = pending.pop()
        for base in component.__mro__:
            attribute = vars(base).get(name)
            function = attribute.fget if isinstance(attribute, property) else attribute
            if inspect.isfunction(function):
                used = _uses_of_self(inspect.unwrap(function).__code__)
                if is_kernel(function):
                    used |= set(inspect.signature(function).parameters)
                pending += used - found
                found |= used
                if "super" not in used:
                    break
    return found


@cache
def _uses_of_self(code: CodeType) -> frozenset[str]:
    skipped = ("EXTENDED_ARG", "COPY")
    instructions = (op for op in dis.get_instructions(code) if op.opname not in skipped)
    # Where `self` is a cell, only LOAD_DEREF reads it. The rest build closures, which come below.
    loads = "LOAD_DEREF" if "self" in (*code.co_cellvars, *code.co_freevars) else "LOAD_FAST"
    names = set(code.co_names) if "super" in code.co_names else set()
    for load, use in pairwise(instructions):
        # One instruction may load two locals, and an attribute is then the second one's.
        *first, last = (
            load.argval if isinstance(load.argval, tuple) and load.argval else [load.argval]
        )
        if loads in load.opname and "self" in (*first, last):
            named = not first.count("self") and use.opname.endswith(("_ATTR", "_METHOD"))
            names.add(use.argval if named else ANYTHING)
    nested = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return frozenset(names.union(*map(_uses_of_self, nested)))
