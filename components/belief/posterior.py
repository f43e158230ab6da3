"""From a node's costs, which are negative log likelihoods, to its sparse posterior."""

import math

import numpy as np

import sapience_flow as sf

from ..vectors import decay, normalise

NO_RANK = 0x7FFFFFFF


def keep_cheapest(
    costs: sf.Array, ranks: sf.Array, count: int, indices: sf.Array, first: int, last: int
) -> int:
    """Fill `indices[first:last]` with where the lowest costs are, in order. Give the last rank."""
    mask = position(NO_RANK, count)
    for i in sf.lanes(count):
        # A position takes the place of its cost's last bits, so no two ranks are equal.
        ranks[i] = (sf.float_bits(costs[i]) & (NO_RANK - mask)) | i
    rank = -1
    for k in range(first, last):
        rank = next_rank(ranks, count, rank)
        indices[k] = rank & mask
    return rank


def next_rank(ranks: sf.Array, count: int, rank: int) -> int:
    gap = np.int32(NO_RANK)
    for i in sf.lanes(count):  # Ranks already taken wrap round to gaps above all the others.
        gap = min(gap, np.int32((ranks[i] - rank - 1) & NO_RANK))
    return rank + int(sf.smallest(gap)) + 1


def position(rank: int, count: int) -> int:
    room = 1
    while room < count:
        room *= 2
    return rank & (room - 1)


def softmin(
    costs: sf.Array, cut_off: float, indices: sf.Array, values: sf.Array, first: int, last: int
) -> None:
    """exp(-cost) - exp(-cut_off), normalised over the positions that were kept."""
    lowest = costs[indices[first]]
    base = 0.999 * decay(lowest - cut_off) if cut_off < math.inf else 0.0  # A tie leaves something.
    for k in sf.lanes(first, last):
        values[k] = max(decay(lowest - costs[indices[k]]) - base, 0.0)
    normalise(values, first, last, 1.0)
