"""One node's kernels: spheres that tile its inputs so that each is equally often active.

This is the kernel-based maximum entropy rule (kMER) of Streeter's section 4.5. Points are stored
as columns, so that the inner loops run along kernels or samples.
"""

import math

import sapience_flow as sf

SMALLEST_RADIUS = 1e-3
JITTER = 0.01


def measure(
    points: sf.Array, count: int, others: sf.Array, other: int, first: int, last: int, out: sf.Array
) -> None:
    """Squared distances from `count` points to one other, over rows `first` to `last`."""
    for i in sf.lanes(count):
        out[i] = 0.0
    for row in range(first, last):
        coordinate = others[row, other]
        for i in sf.lanes(count):
            gap = points[row, i] - coordinate
            out[i] += gap * gap


def draw_weighted(weights: sf.Array, count: int) -> int:
    """One of the first `count` positions, in proportion to its weight."""
    mass = 0.0
    for i in sf.lanes(count):
        mass += weights[i]
    remaining = sf.total(mass) * sf.random()
    for i in range(count):
        remaining -= weights[i]
        if remaining < 0.0:
            return i
    return sf.random_below(count)


def radius_holding(squares: sf.Array, count: int, wanted: float) -> float:
    """The radius within which `wanted` of these squared distances lie, to half a percent."""
    low, high = SMALLEST_RADIUS, 1e5
    for _ in range(12):
        middle = math.sqrt(low * high)
        inside = 0.0
        for i in sf.lanes(count):
            inside += 1.0 if squares[i] <= middle * middle else 0.0
        if sf.total(inside) < wanted:
            low = middle
        else:
            high = middle
    return high


def adapt(
    centres: sf.Array,
    radii: sf.Array,
    kernels: int,
    samples: sf.Array,
    sample: int,
    first: int,
    last: int,
    squares: sf.Array,
    overlap: float,
    rate: float,
) -> None:
    """One step of equations 11 and 12, with steps in proportion to each radius.

        centre_i += rate radius_i sign(sample - centre_i) / active     if kernel i is active
        log radius_i += -rate if kernel i is active, else rate overlap / (kernels - overlap)

    If no kernel is active, the nearest one's centre moves.
    """
    measure(centres, kernels, samples, sample, first, last, squares)
    active, nearest = 0.0, math.inf
    for i in sf.lanes(kernels):
        active += 1.0 if squares[i] <= radii[i] * radii[i] else 0.0
        nearest = min(nearest, squares[i])
    active, nearest = sf.total(active), sf.smallest(nearest)
    shrink, grow = math.exp(-rate), math.exp(rate * overlap / (float(kernels) - overlap))
    for i in sf.lanes(kernels):
        inside = squares[i] <= radii[i] * radii[i]
        if inside or (active == 0.0 and squares[i] == nearest):
            stride = rate * radii[i] / max(active, 1.0)
            for row in range(first, last):
                gap = samples[row, sample] - centres[row, i]
                centres[row, i] += stride * (float(gap > 0.0) - float(gap < 0.0))
        radii[i] = max(radii[i] * (shrink if inside else grow), SMALLEST_RADIUS)
