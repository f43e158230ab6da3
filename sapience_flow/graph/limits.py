"""How much a graph may ask for. Each limit is far above real use, and is checked early."""

import math

import numpy as np

from ..authoring.types import PortType

FILE_BYTES = 8_000_000
NESTING = 64
VALUES = 1_000_000
"""In one file, once its aliases are expanded."""
INCLUDES = 32
"""Files, or graphs written in place, each included by the one before."""
SUBGRAPH_DEPTH = 16
NODES = 100_000
ARRAY_BYTES = 256 * 10**9
PROBLEMS = 50
"""Checking stops after finding this many faults."""


def bytes_of(type: PortType) -> int:
    return sum(math.prod(shape) * np.dtype(dtype).itemsize for dtype, shape in type.parts)
