"""The errors that a user can cause."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from difflib import get_close_matches
from typing import NamedTuple


class FlowError(Exception):
    """A mistake in a graph, a component, a body or a value, with how to mend it."""


class Place(NamedTuple):
    """Where something was written. Line 0 stands for no line in particular."""

    file: str
    line: int = 0

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


@dataclass(frozen=True, order=True)
class Problem:
    """One fault in a graph. `subject` is the node, port or key at fault."""

    place: Place
    subject: str
    message: str

    def __str__(self) -> str:
        return ": ".join(part for part in (str(self.place), self.subject, self.message) if part)


class GraphError(FlowError):
    """Every fault found in a graph, in file order."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = tuple(sorted(set(problems)))
        super().__init__(self.problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


def suggest(name: object, known: Iterable[str]) -> str:
    """A sentence that points from a misspelt name to the valid ones."""
    names = sorted(known)
    if close := get_close_matches(str(name), names, n=1):
        return f"Did you mean '{close[0]}'?"
    if not names:
        return "There are none to choose from."
    return f"Choose from: {', '.join(names[:12])}{', ...' if len(names) > 12 else ''}."


def describe(error: BaseException) -> str:
    """An exception as part of a message."""
    return str(error) if isinstance(error, FlowError) else f"{type(error).__name__}: {error}"


@contextmanager
def blaming(culprit: str) -> Iterator[None]:
    """Turn a failure in a user's own code into a `FlowError` that says whose it was."""
    try:
        yield
    except Exception as error:
        raise FlowError(f"{culprit}: {describe(error)}") from error
