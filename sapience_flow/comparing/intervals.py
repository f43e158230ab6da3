"""Interquartile means, and bootstrap intervals on their differences."""

from collections.abc import Sequence

import numpy as np

from ..authoring.types import Array

LEVEL = 0.05
LEAST_SEEDS = 5
"""With fewer, a bootstrap finds differences that are not there far more often than `LEVEL`."""
_RESAMPLES = 20_000


def interquartile_mean(scores: Sequence[float] | Array) -> Array:
    """Along the last axis. A score that straddles a quartile counts in part."""
    ranked = np.sort(scores, axis=-1)
    count = ranked.shape[-1]
    weights = 2 * np.diff(np.clip(np.arange(count + 1) / count, 0.25, 0.75))
    middle = ranked[..., count // 2]  # So that equal scores give exactly their own value.
    return np.asarray(middle + (ranked - middle[..., None]) @ weights)


def difference_interval(
    scores: Sequence[float], reference: Sequence[float], comparisons: int
) -> tuple[float, float]:
    """All of that many intervals hold together at `LEVEL`, by Bonferroni's correction."""
    rng, tail = np.random.default_rng(0), LEVEL / 2 / comparisons
    ours, theirs = (
        interquartile_mean(rng.choice(np.sort(side), (_RESAMPLES, len(side))))
        for side in (scores, reference)
    )
    low, high = np.quantile(ours - theirs, [tail, 1 - tail])
    return float(low), float(high)
