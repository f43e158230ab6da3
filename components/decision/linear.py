"""A single layer over a sparse input. Weights are stored by input, so only active rows are read.

Columns go four at a time, since with few actions a loop along a row costs more than its sums.
"""

import sapience_flow as sf


def padded(columns: int) -> int:
    return -(-columns // 4) * 4


def read_out(indices: sf.Array, values: sf.Array, weights: sf.Array, out: sf.Array) -> None:
    """out = input . weights"""
    for block in sf.lanes(len(out) // 4):
        at, a, b, c, d = 4 * block, 0.0, 0.0, 0.0, 0.0
        for k in range(len(indices)):
            row, value = weights[indices[k]], values[k]
            a, b = a + value * row[at], b + value * row[at + 1]
            c, d = c + value * row[at + 2], d + value * row[at + 3]
        out[at], out[at + 1], out[at + 2], out[at + 3] = a, b, c, d


def nudge(indices: sf.Array, values: sf.Array, weights: sf.Array, change: sf.Array) -> None:
    """Move this input's read-out by exactly `change`: weights += input change / |input|^2."""
    energy = 0.0
    for k in sf.lanes(len(values)):
        energy += values[k] * values[k]
    scale = 1.0 / max(sf.total(energy), 1e-12)
    for block in sf.lanes(len(change) // 4):
        at = 4 * block
        a, b, c, d = change[at], change[at + 1], change[at + 2], change[at + 3]
        for k in range(len(indices)):
            row, share = weights[indices[k]], scale * values[k]
            row[at], row[at + 1], row[at + 2], row[at + 3] = (
                row[at] + share * a,
                row[at + 1] + share * b,
                row[at + 2] + share * c,
                row[at + 3] + share * d,
            )
