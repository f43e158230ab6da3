"""Graded groups of options, which stand for every point of a range.

Such a group has three options: the range's low end, its middle and its high end, at the places
-1, 0 and 1. A choice names the nearest, and its value is 1 plus the way from there. The preference
for any place lies on the parabola through the three options' preferences.
"""

import math

import sapience_flow as sf

VALUES = ((0.5,) * 3, (1.5,) * 3)
NEAR = 0.3
"""Places count as equally near if their shares differ by less than this, squared."""


def group(name: str) -> sf.Segment:
    return sf.Segment(name, (3,), "real", *VALUES)


def is_graded(segment: sf.Segment) -> bool:
    return (segment.low, segment.high) == VALUES


def clipped(place: float) -> float:
    return min(max(place, -1.0), 1.0)


def place_of(first: int, option: int, value: float) -> float:
    return clipped(float(option - first - 2) + value)


def choice_at(first: int, place: float) -> tuple[int, float]:
    """The option and the value that stand for a place."""
    level = int(place > 0.5) - int(place < -0.5)
    return first + 1 + level, 1.0 + clipped(place) - float(level)


def share(first: int, option: int, place: float) -> float:
    """How much an option's preference counts at a place: its Lagrange polynomial."""
    level = float(option - first - 1)
    return 1.0 - place * place if level == 0.0 else 0.5 * place * (place + level)


def bell(preferences: sf.Array, first: int, temperature: float) -> tuple[float, float]:
    """The softmax of a parabola is normal: its centre, and its deviation, held to at most 1."""
    low, middle, high = preferences[first], preferences[first + 1], preferences[first + 2]
    curvature = max(2.0 * middle - low - high, temperature, 1e-30)
    return 0.5 * (high - low) / curvature, math.sqrt(temperature / curvature)


def draw_place(preferences: sf.Array, first: int, temperature: float) -> float:
    centre, deviation = bell(preferences, first, temperature)
    return centre + deviation * sf.normal()


def expect(preferences: sf.Array, first: int, temperature: float, shares: sf.Array) -> None:
    """Each option's mean share in a drawn place, by Gauss-Hermite quadrature on three points."""
    centre, deviation = bell(preferences, first, temperature)
    reach = math.sqrt(3.0) * deviation
    low, middle, high = clipped(centre - reach), clipped(centre), clipped(centre + reach)
    mean = (low + 4.0 * middle + high) / 6.0
    square = (low * low + 4.0 * middle * middle + high * high) / 6.0
    shares[first] = 0.5 * (square - mean)
    shares[first + 1] = 1.0 - square
    shares[first + 2] = 0.5 * (square + mean)
