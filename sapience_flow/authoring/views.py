"""What a component can show of itself, in the probe and in a run's report."""

from collections.abc import Mapping
from typing import NamedTuple

from .types import Array


class Picture(NamedTuple):
    """Rows of grey or RGB values, on any scale. NaN is drawn in blue, as for a border."""

    title: str
    pixels: Array


class Plot(NamedTuple):
    """A line for each named vector or, if their places `x` are given, points."""

    title: str
    series: Mapping[str, Array]
    x: Array | None = None


View = Picture | Plot
