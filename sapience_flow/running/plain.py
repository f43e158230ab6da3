"""Calling plain Python steps, and catching what they do wrong without raising."""

from collections.abc import Callable, Iterable

from ..authoring.component import Component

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
        if fault := component._targets[name].sparse_fault():
            raise StepError(component, f"in '{name}', {fault}.")
