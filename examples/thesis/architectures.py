"""Which of the three versions of Sapience learn to reach, and does the third need its gaze?"""

from pathlib import Path

import sapience_flow as sf

import reachers
from reachers import AGENT, SHORT, Reacher

GRAPHS = [
    AGENT,
    Reacher("no_gaze", "no_gaze"),
    # It has so many features on the arm that a sleep would otherwise take minutes.
    Reacher("sapience_2020", "sapience_2020", {"archive.rows_per_feature": 0}),
    Reacher("sapience_2009", "sapience_2009"),
]


def main(quick: bool, out: Path, ticks: int = SHORT, seeds: int = 3) -> dict[str, sf.Array]:
    ticks, seeds = (200, 1) if quick else (ticks, seeds)
    return reachers.compare(GRAPHS, ticks, seeds, out / "architectures.png")


if __name__ == "__main__":
    main(**reachers.options(__doc__))
