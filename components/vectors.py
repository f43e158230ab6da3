"""Helpers that several parts share."""

import numpy as np

import sapience_flow as sf

COUNT = (0, 2**62)
"""The range of a counter, which no life can bring near to overflow."""


def copy(source: sf.Array, target: sf.Array) -> None:
    for i in sf.lanes(len(source)):
        target[i] = source[i]


def group_starts(options: sf.Size) -> sf.Array:
    """Where each motor group's options start, and lastly where they all end."""
    return np.cumsum([0, *(group.size for group in options.segments)])
