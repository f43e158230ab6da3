"""Calling plain Python steps, and catching what they do wrong without raising."""

from collections.abc import Callable, Iterable

from ..authoring.assignment import on_host
from ..authoring.component import Component
from ..authoring.ranges import UNLIMITED, duplicate_fault, range_fault

Action = Callable[[], object]


class StepError(Exception):
    """A fault that the engine found in what a component's step has just done."""

    def __init__(self, component: object, message: str) -> None:
        super().__init__(message)
        self.component = component


def in_turn(actions: Iterable[Action]) -> None:
    for action in actions:
        if action() is not None:
            message = "a step returns and yields nothing. Assign its result to an output."
            raise StepError(getattr(action, "__self__", None), message)


def check_sparse(component: Component, names: list[str]) -> None:
    """Kernels trust sparse indices, so those that a plain step has written are checked."""
    for name in names:
        target = component._targets[name]
        parts = tuple(map(on_host, target.array))
        if fault := range_fault(parts, target.type, UNLIMITED) or duplicate_fault(*parts):
            raise StepError(component, f"in '{name}', {fault}.")
