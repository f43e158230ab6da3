"""Marking methods as steps, and finding what each one uses."""

import dis
import inspect
from collections.abc import Callable
from itertools import pairwise
from types import CodeType
from typing import Any, TypeVar

Method = TypeVar("Method", bound=Callable[..., Any])

MAIN = "step"
_MARK = "_sapience_flow_compiled"


def step(method: Method) -> Method:
    """Make a method a further step, which a graph lists as `node.method`."""
    setattr(method, _MARK, False)
    return method


def kernel(method: Method) -> Method:
    """Make a method a step that is compiled, from this one source, for the CPU and the GPU."""
    setattr(method, _MARK, True)
    return method


def is_step(name: str, attribute: object) -> bool:
    return inspect.isfunction(attribute) and (name == MAIN or hasattr(attribute, _MARK))


def is_kernel(method: object) -> bool:
    return getattr(method, _MARK, False)


def mentions(component: type, method: str) -> set[str]:
    """Every `name` that a method uses as `self.name`, itself or through the methods it calls."""
    found: set[str] = set()
    pending = [method]
    while pending:
        name = pending.pop()
        for base in component.__mro__:
            function = vars(base).get(name)
            if inspect.isfunction(function):
                fresh = _attributes_of_self(inspect.unwrap(function).__code__) - found
                if is_kernel(function):
                    fresh |= set(inspect.signature(function).parameters)
                found |= fresh
                pending += fresh
    return found


def _attributes_of_self(code: CodeType) -> set[str]:
    instructions = (
        op for op in dis.get_instructions(code) if op.opname not in ("EXTENDED_ARG", "COPY")
    )
    names = {
        use.argval
        for load, use in pairwise(instructions)
        if use.opname in ("LOAD_ATTR", "LOAD_METHOD", "STORE_ATTR")
        # One instruction may load two locals, and the attribute is then the second one's.
        and "self" in (load.argval[-1:] if isinstance(load.argval, tuple) else [load.argval])
    }
    nested = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return names.union(*map(_attributes_of_self, nested))
