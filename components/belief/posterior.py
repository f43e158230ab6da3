"""From a node's costs, which are negative log likelihoods, to its sparse posterior."""

import numpy as np

import sapience_flow as sf

from ..vectors import decay, normalise

NO_RANK = 0x7FFFFFFF


def keep_cheapest(
    costs: sf.Array, ranks: sf.Array, count: int, indices: sf.Array, first: int, last: int
) -> None:
    """Fill `indices[first:last]` with the positions of the lowest costs, lowest first."""
    room = 1
    while room < count:
        room *= 2
    for i in sf.lanes(count):
        # A position takes the place of its cost's last bits, so no two ranks are equal.
        ranks[i] = (sf.float_bits(costs[i]) & (NO_RANK - room + 1)) | i
    rank = -1
    for k in range(first, last):
        gap = np.int32(NO_RANK)
        for i in sf.lanes(count):  # Ranks already taken wrap round to gaps above all the others.
            gap = min(gap, np.int32((ranks[i] - rank - 1) & NO_RANK))
        rank += int(sf.smallest(gap)) + 1
        indices[k] = rank & (room - 1)


def softmin(costs: sf.Array, indices: sf.Array, values: sf.Array, first: int, last: int) -> None:
    """exp(-cost), normalised over the positions that were kept."""
    lowest = costs[indices[first]]
    for k in sf.lanes(first, last):
        values[k] = decay(lowest - costs[indices[k]])
    normalise(values, first, last, 1.0)
