"""Checks of what a user gives a body."""

from collections.abc import Collection
from numbers import Integral


def whole(name: str, value: object, least: int, most: int) -> int:
    if not isinstance(value, Integral) or not least <= int(value) <= most:
        raise ValueError(f"{name} must be a whole number from {least} to {most:,}, not {value!r}.")
    return int(value)


def require_among(kind: str, name: str, names: Collection[str]) -> None:
    if name not in names:
        raise ValueError(f"The robot has no {kind} {name!r}. It has: {', '.join(names)}.")
