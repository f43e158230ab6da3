"""One node's kernels: spheres that tile its inputs so that each is equally often active.

This is the kernel-based maximum entropy rule (kMER) of Streeter's section 4.5, with steps in
proportion to each radius. Centres are stored input by input, so that inner loops run along kernels.
A missing input adds nothing to a distance, and moves no centre.
"""

import math

import sapience_flow as sf

SMALLEST_RADIUS = 1e-3
LAST_REACH = 0.3

Place = tuple[int, int, int, int]
"""Where a node's centres start, how many there are, and its first and last inputs in a point."""


def measure(centres: sf.Array, place: Place, point: sf.Array, out: sf.Array) -> None:
    """Squared distances from the centres to a point. Inputs go four at a time where they can."""
    row, kernels, link, last = place
    for i in sf.lanes(kernels):
        out[i] = 0.0
    while link < last:
        a, b, c, d = point[link], math.nan, math.nan, math.nan
        if link + 4 <= last:
            b, c, d = point[link + 1], point[link + 2], point[link + 3]
        if not math.isnan(a + b + c + d):
            for i in sf.lanes(kernels):
                w, x = centres[row + i] - a, centres[row + kernels + i] - b
                y, z = centres[row + 2 * kernels + i] - c, centres[row + 3 * kernels + i] - d
                out[i] += w * w + x * x + y * y + z * z
            row, link = row + 4 * kernels, link + 4
        else:
            if not math.isnan(a):
                for i in sf.lanes(kernels):
                    w = centres[row + i] - a
                    out[i] += w * w
            row, link = row + kernels, link + 1


def nearest(squares: sf.Array, kernels: int) -> int:
    best = 0
    for i in range(1, kernels):
        best = i if squares[i] < squares[best] else best
    return best


def reach(side: int, age: float) -> float:
    """The neighbourhood's width, which shrinks from half the lattice at age 0 to nothing at 1."""
    first = 0.5 * float(side)
    return first * math.exp(age * math.log(LAST_REACH / first)) if age < 1.0 else 0.0


def count_active(squares: sf.Array, radii: sf.Array, kernels: int) -> float:
    active = 0.0
    for i in sf.lanes(kernels):
        active += 1.0 if squares[i] <= radii[i] * radii[i] else 0.0
    return sf.total(active)


def share(
    squares: sf.Array, radii: sf.Array, kernels: int, side: int, width: float, pull: sf.Array
) -> None:
    """How hard a sample pulls on each centre (equations 8 to 10), on a lattice `side` wide.

        pull_i = mean over active j of exp(-|site_i - site_j|^2 / (2 width^2))

    If no kernel is active, the nearest stands in.
    """
    active = count_active(squares, radii, kernels)
    stand_in = nearest(squares, kernels) if active == 0.0 else kernels
    each = 1.0 / max(active, 1.0)
    for i in sf.lanes(kernels):
        member = squares[i] <= radii[i] * radii[i] or i == stand_in
        pull[i] = each if member and width == 0.0 else 0.0
    if width == 0.0:
        return
    for j in range(kernels):
        if squares[j] <= radii[j] * radii[j] or j == stand_in:
            for i in sf.lanes(kernels):
                across, down = float(i % side - j % side), float(i // side - j // side)
                exponent = (across * across + down * down) / (2.0 * width * width)
                pull[i] += each * math.exp(-exponent) if exponent < 8.0 else 0.0


def move(
    centres: sf.Array, place: Place, radii: sf.Array, pull: sf.Array, point: sf.Array, rate: float
) -> None:
    """centre_i += rate radius_i pull_i sign(point - centre_i)  (equation 11)"""
    at, kernels, first, last = place
    for i in range(kernels):
        if pull[i] != 0.0:
            stride = rate * radii[i] * pull[i]
            for link in sf.lanes(first, last):
                entry = at + (link - first) * kernels + i
                gap = point[link] - centres[entry]
                centres[entry] += stride * (float(gap > 0.0) - float(gap < 0.0))


def resize(
    radii: sf.Array, squares: sf.Array, kernels: int, overlap: float, rate: float, fuzzy: bool
) -> None:
    """Equation 12, or with `fuzzy` the equal fuzzy membership rule of section 10.4.3.

    kMER:   log radius_i += rate (-1 if i is active, else overlap / (kernels - overlap))
    fuzzy:  log radius_i += rate (mean membership - membership_i + (overlap - active) / kernels)
    """
    inside, outside = -1.0, overlap / (float(kernels) - overlap)
    if fuzzy:
        active = count_active(squares, radii, kernels)
        outside = (min(active, 1.0) + overlap - active) / float(kernels)
        inside = outside - 1.0 / max(active, 1.0)
    shrink, grow = math.exp(rate * inside), math.exp(rate * outside)
    for i in sf.lanes(kernels):
        factor = shrink if squares[i] <= radii[i] * radii[i] else grow
        radii[i] = max(radii[i] * factor, SMALLEST_RADIUS)
