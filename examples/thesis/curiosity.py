"""Section 10.3: does curiosity speed up learning to reach, and how much of it is best?"""

from pathlib import Path

import sapience_flow as sf

import reachers
from reachers import Reacher

GAIN = 0.03
"""Curiosity's mean size in a tick, at 1x: about a tick's external reward in so short a life."""
CURIOUS = [
    Reacher(f"curiosity {times}x", "sapience_plus", {"curiosity.gain": times * GAIN})
    for times in (0, 0.5, 1, 2)
]


def main(
    quick: bool, out: Path, ticks: int = reachers.SHORT, seeds: int = 3
) -> dict[str, sf.Array]:
    ticks, seeds = (200, 1) if quick else (ticks, seeds)
    contenders = CURIOUS[::2] if quick else [*CURIOUS, reachers.AGENT]
    return reachers.compare(contenders, ticks, seeds, out / "curiosity.png")


if __name__ == "__main__":
    main(**reachers.options(__doc__))
