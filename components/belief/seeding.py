"""A node's first kernels, placed among samples."""

import math

import sapience_flow as sf

from . import kmer

JITTER = 0.01


def seed(
    centres: sf.Array,
    place: kmer.Place,
    radii: sf.Array,
    overlap: float,
    pool: sf.Array,
    count: int,
    point: sf.Array,
    distances: sf.Array,
) -> None:
    """Place centres by k-means++, with radii that hold `overlap / kernels` of `count` samples."""
    at, kernels, first, last = place
    squares, nearest, stride = distances[0], distances[1], distances.shape[1]
    for sample in sf.lanes(count):
        nearest[sample] = 1e30
    for i in range(kernels):
        chosen = draw_weighted(nearest, count)
        for link in sf.lanes(first, last):
            coordinate = pool[link * stride + chosen]
            point[link] = (0.0 if math.isnan(coordinate) else coordinate) + JITTER * sf.normal()
            centres[at + (link - first) * kernels + i] = point[link]
        for sample in sf.lanes(count):
            squares[sample] = 0.0
        for link in range(first, last):
            for sample in sf.lanes(count):
                gap = pool[link * stride + sample] - point[link]
                squares[sample] += 0.0 if math.isnan(gap) else gap * gap
        for sample in sf.lanes(count):
            nearest[sample] = min(nearest[sample], squares[sample])
        radii[i] = radius_holding(squares, count, overlap * float(count) / float(kernels))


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
    low, high = kmer.SMALLEST_RADIUS, 1e5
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
