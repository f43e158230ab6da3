"""Which of the three versions of Sapience learn to reach, and does the third need its gaze?"""

from pathlib import Path

import sapience_flow as sf

import lab
import reachers
from reachers import Reacher

GRAPHS = [
    Reacher(name, name) for name in ("sapience_plus", "no_gaze", "sapience_2020", "sapience_2009")
]


def main(
    quick: bool, out: Path, ticks: int = reachers.SHORT, seeds: int = 5
) -> dict[str, sf.Array]:
    ticks, seeds = (200, 1) if quick else (ticks, seeds)
    tables = reachers.touch_rates(GRAPHS, ticks, seeds, out)
    with lab.plotting(out / "architectures.png") as axes:
        reachers.draw(axes, tables, ticks)
    reachers.print_rates(tables)
    return tables


if __name__ == "__main__":
    main(**reachers.options(__doc__, reachers.SHORT))
