"""Graded groups of options, which stand for every point of a range.

Such a group has three options: the range's low end, its middle and its high end, at the places
-1, 0 and 1. A choice names the nearest, and its value is 1 plus the way from there. The preference
for any place lies on the parabola through the three options' preferences.
"""

import math

import sapience_flow as sf

VALUES = ((0.5,) * 3, (1.5,) * 3)
NEAR = 0.05
"""Places count as equally near if their shares differ by less than this, squared."""


def group(name: str) -> sf.Segment:
    return sf.Segment(name, (3,), "real", *VALUES)


def is_graded(segment: sf.Segment) -> bool:
    return (segment.low, segment.high) == VALUES


def place_of(first: int, option: int, value: float) -> float:
    return min(max(float(option - first - 2) + value, -1.0), 1.0)


def choice_at(first: int, place: float) -> tuple[int, float]:
    """The option and the value that stand for a place."""
    level = int(place > 0.5) - int(place < -0.5)
    return first + 1 + level, 1.0 + min(max(place, -1.0), 1.0) - float(level)


def share(first: int, option: int, place: float) -> float:
    """How much an option's preference counts at a place: its Lagrange polynomial."""
    level = float(option - first - 1)
    return 1.0 - place * place if level == 0.0 else 0.5 * place * (place + level)


def shape(preferences: sf.Array, first: int) -> tuple[float, float]:
    """The slope and the bend in: preference = middle + slope place - bend place^2."""
    low, middle, high = preferences[first], preferences[first + 1], preferences[first + 2]
    return 0.5 * (high - low), middle - 0.5 * (low + high)


def best_place(preferences: sf.Array, first: int) -> float:
    slope, bend = shape(preferences, first)
    if abs(slope) < 2.0 * bend:
        return slope / (2.0 * bend)
    return float(slope > 0.0) - float(slope < 0.0)


def draw_place(preferences: sf.Array, first: int, temperature: float) -> float:
    """The softmax of a parabola is normal. Its deviation is held to at most half the range."""
    slope, bend = shape(preferences, first)
    twice_bend = max(2.0 * bend, temperature, 1e-30)
    return slope / twice_bend + math.sqrt(temperature / twice_bend) * sf.normal()
