"""What the benchmarks of learning share: fresh seeds, a pool of processes and Markdown rows."""

import math
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from statistics import median

SEEDS = range(6000, 6010)
"""These played no part in choosing any default."""


def over_seeds(trial: Callable[[int], object], seeds: range = SEEDS) -> list:
    with ProcessPoolExecutor() as pool:
        return list(pool.map(trial, seeds))


def heading(*titles: str) -> None:
    print()
    row(*titles)
    print("|---" * len(titles) + "|")


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def steps(counts: list[float]) -> str:
    """The median, and how many runs got there if not all did."""
    middle, reached = median(counts), sum(count < math.inf for count in counts)
    text = f"{middle:,.0f}" if middle < math.inf else "not reached"
    return text if reached == len(counts) else f"{text} ({reached} of {len(counts)})"


def main(*tables: Callable[[], None]) -> None:
    """Print the tables named on the command line, or all of them."""
    by_name = {table.__name__: table for table in tables}
    if unknown := set(sys.argv[1:]) - by_name.keys():
        sys.exit(f"There is no table {unknown.pop()!r}. There are {', '.join(by_name)}.")
    for name in sys.argv[1:] or by_name:
        by_name[name]()
