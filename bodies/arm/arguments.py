"""Checks of what a user gives a body."""

from collections.abc import Collection
from numbers import Integral, Real


def whole(name: str, value: object, least: int, most: int) -> int:
    if not isinstance(value, Integral) or not least <= int(value) <= most:
        raise ValueError(f"{name} must be a whole number from {least} to {most:,}, not {value!r}.")
    return int(value)


def require_within(name: str, value: object, low: float, high: float) -> None:
    if not isinstance(value, Real) or not low - 1e-3 <= float(value) <= high + 1e-3:
        raise ValueError(f"{name} must be from {low:.3g} to {high:.3g}, not {value!r}.")


def require_among(kind: str, name: str, names: Collection[str]) -> None:
    if name not in names:
        raise ValueError(f"The robot has no {kind} {name!r}. It has: {', '.join(names)}.")
