"""Loops over vectors that several parts share."""

import math

import numpy as np

import sapience_flow as sf

COUNT = (0, 2**62)
"""The range of a counter, which no life can bring near to overflow."""

STRETCH = 32
LOG_2 = math.log(2)
FAINTEST = -20.0
"""The least log weight in a softmax. Fainter ones would lead to slow subnormal floats."""


def copy(source: sf.Array, target: sf.Array) -> None:
    for i in sf.lanes(len(source)):
        target[i] = source[i]


def fill(target: sf.Array, value: float) -> None:
    for i in sf.lanes(len(target)):
        target[i] = value


def copy_sparse(source: sf.Sparse, target: sf.Sparse) -> None:
    copy(source.indices, target.indices)
    copy(source.values, target.values)


def stretches(length: int, each: int) -> int:
    return (length + each - 1) // each


def pack(dense: sf.Array, gain: float, sparse: sf.Sparse, room: int, tallies: sf.Array) -> None:
    """Write `gain` times a dense vector into the first `room` slots of a sparse one.

    There is a tally for each `STRETCH` of the vector, so that all can find their slots at once.
    """
    indices, values = sparse
    for k in sf.lanes(room):
        indices[k], values[k] = 0, 0.0
    for stretch in sf.lanes(stretches(len(dense), STRETCH)):
        count = 0
        for i in range(STRETCH * stretch, min(STRETCH * (stretch + 1), len(dense))):
            count += int(dense[i] != 0.0)
        tallies[stretch] = count
    for stretch in sf.lanes(stretches(len(dense), STRETCH)):
        if tallies[stretch] > 0:
            used = 0
            for earlier in range(stretch):
                used += tallies[earlier]
            for i in range(STRETCH * stretch, min(STRETCH * (stretch + 1), len(dense))):
                if dense[i] != 0.0 and used < room:
                    indices[used], values[used] = i, gain * dense[i]
                    used += 1


def next_active(values: sf.Array, start: int) -> int:
    """The first position from `start` on that is not zero, or else the length."""
    while start < len(values) and values[start] == 0.0:
        stop = min(start + 8 * STRETCH, len(values))
        found = stop
        for i in sf.lanes(start, stop):
            found = min(found, stop if values[i] == 0.0 else i)
        start = sf.smallest(found)
    return start


def track_median(median: float, size: float, rate: float) -> float:
    """A running median of sizes, moved by a share of itself. It stays at least 0.001."""
    step = rate * (float(size > median) - float(size < median))
    return max(median * (1.0 + step), 1e-3)


def decay(exponent: float) -> float:
    """exp(x) for x from FAINTEST to 0, as exp(x / 64) ** 64. Unlike math.exp, it vectorises."""
    x = min(max(exponent, FAINTEST), 0.0) / 64.0
    y = 1.0 + x * (1.0 + x * (1.0 / 2.0 + x * (1.0 / 6.0 + x * (1.0 / 24.0 + x / 120.0))))
    for _ in range(6):
        y *= y
    return y


def surprise(chance: float) -> float:
    """-log(chance) for a chance up to 1, from its exponent and a series. It vectorises too."""
    bits = sf.float_bits(min(max(chance, 1e-30), 1.0))
    fraction = float(np.int32(bits & 0x7FFFFF)) / 8388608.0
    s = fraction / (2.0 + fraction)
    t = s * s
    series = 2.0 + t * (2.0 / 3.0 + t * (2.0 / 5.0 + t * (2.0 / 7.0 + t * (2.0 / 9.0 + t * 0.2))))
    return max(float(np.int32(127 - (bits >> 23))) * LOG_2 - s * series, 0.0)


def softmax(logits: sf.Array, sharpness: float, first: int, last: int, out: sf.Array) -> None:
    """out = exp(sharpness logits), normalised, from `first` to `last`."""
    best = -math.inf
    for i in sf.lanes(first, last):
        best = max(best, logits[i])
    best = sf.largest(best)
    for i in sf.lanes(first, last):
        out[i] = decay(sharpness * (logits[i] - best))
    normalise(out, first, last, 1.0)


def normalise(weights: sf.Array, first: int, last: int, total: float) -> None:
    """Scale the weights from `first` to `last` to a total, unless they are all zero."""
    mass = 0.0
    for i in sf.lanes(first, last):
        mass += weights[i]
    scale = total / max(sf.total(mass), 1e-30)
    for i in sf.lanes(first, last):
        weights[i] *= scale
