"""One tick of `thesis_runtime`, beside the bare dense arithmetic of a tick at the same sizes.

It needs SciPy, for BLAS.
"""

import os
import time
from collections.abc import Callable

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
from scipy.linalg import blas

import sapience_flow as sf

from scenes import by_tick, film

WARM_UP, ROUNDS, TICKS = 5_000, 7, 300


def dense_tick() -> Callable[[dict], None]:
    """The matrix work alone, in float32, with no normalising, delay line or Working Memory."""
    rng = np.random.default_rng(0)

    def array(*shape: int) -> np.ndarray:
        return rng.random(shape, np.float32)

    leaves = [(array(16, 9, 64), array(16, 1, 64)), (array(42, 9), array(42, 1))]
    root, below, context = array(400, 387), array(387), array(2415)
    predictor, habits = array(400, 553), array(438, 1862)
    actor, eligibility = array(498, 2415), array(498, 2415)
    error, gradient = array(400) / 1e6, array(498) / 1e6

    def tick(_: dict) -> None:
        patches, joints = ((centres - point) ** 2 for centres, point in leaves)
        np.exp(-patches.sum(-1)), np.exp(-joints)
        root @ below, error @ root
        root[:2] += 1e-6 * np.sign(below - root[:2])
        predictor @ context[:553], actor @ context, habits @ context[:1862]
        blas.sger(1, context[:553], error, a=predictor.T, overwrite_a=True)
        eligibility[...] *= np.float32(0.9)
        blas.sger(1, context, gradient, a=eligibility.T, overwrite_a=True)
        blas.saxpy(eligibility.ravel(), actor.ravel(), a=1e-6)
        habits[0] += 1e-6 * context[:1862]

    return tick


def microseconds(tick: Callable[[dict], object], ticks: list[dict]) -> float:
    start = time.perf_counter()
    for inputs in ticks:
        tick(inputs)
    return (time.perf_counter() - start) / len(ticks) * 1e6


def main() -> None:
    flow, dense = sf.Flow("thesis_runtime"), dense_tick()
    ticks = by_tick(film(0, WARM_UP + ROUNDS * TICKS))
    for inputs in ticks[:WARM_UP]:
        flow.tick(**inputs)
    ours, theirs = [], []
    for start in range(WARM_UP, len(ticks), TICKS):
        stretch = ticks[start : start + TICKS]
        ours.append(microseconds(lambda inputs: flow.tick(**inputs), stretch))
        theirs.append(microseconds(dense, stretch))
    tick, baseline = np.median(ours), np.median(theirs)
    print(f"thesis_runtime {tick:.0f} µs, dense {baseline:.0f} µs, ratio {tick / baseline:.3f}")
    for port in ("beliefs.belief", "memory.contents", "sequence.history", "decider.context"):
        print(f"{port}: {np.count_nonzero(flow[port])} of {flow[port].size} active")


if __name__ == "__main__":
    main()
