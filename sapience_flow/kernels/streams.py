"""Counter-based random streams, written as kernel helpers.

A draw is a hash of where it happens: the node's key, the number of the kernel call, the place in
the source and the turn of each loop around it. So it cannot depend on how lanes share the work.
"""

import hashlib
import math
from typing import Any

import numpy as np


def key(seed: int, node: str) -> int:
    """The 64-bit key of a node's streams."""
    return int.from_bytes(hashlib.blake2b(f"{seed}/{node}".encode(), digest_size=8).digest())


def branch(stream: Any, index: int) -> Any:
    """The `index`-th stream below this one (the SplitMix64 generator's output at that count)."""
    bits = stream + np.uint64(index + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


def random(stream: Any) -> float:
    return float(stream >> np.uint64(40)) / 16777216.0


def normal(stream: Any) -> float:
    """The Box-Muller transform."""
    radius = math.sqrt(-2.0 * math.log(1.0 - random(stream)))
    return radius * math.cos(math.tau * random(branch(stream, 0)))


def random_below(stream: Any, count: int) -> int:
    return int(stream % np.uint64(count))
