"""A single layer over a sparse input. Weights are stored by input, so only active rows are read."""

import sapience_flow as sf


def read_out(indices: sf.Array, values: sf.Array, weights: sf.Array, out: sf.Array) -> None:
    """out = input . weights"""
    for column in sf.lanes(len(out)):
        total = 0.0
        for k in range(len(indices)):
            total += values[k] * weights[indices[k], column]
        out[column] = total


def nudge(indices: sf.Array, values: sf.Array, weights: sf.Array, change: sf.Array) -> None:
    """Move this input's read-out by exactly `change`: weights += input change / |input|^2."""
    energy = 0.0
    for k in sf.lanes(len(values)):
        energy += values[k] * values[k]
    energy = sf.total(energy)
    for k in sf.lanes(len(indices)):
        if values[k] != 0.0:
            share = values[k] / energy
            for column in range(len(change)):
                weights[indices[k], column] += share * change[column]
