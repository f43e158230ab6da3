"""Which belief nodes a body's senses get, and what each one sees."""

import math
from itertools import combinations
from typing import NamedTuple

import sapience_flow as sf


class Level(NamedTuple):
    """What the nodes of one level share. `gain` is spread over them all."""

    kernels: int
    kept: int
    overlap: float
    gain: float


class Node(NamedTuple):
    name: str
    inputs: tuple[int, ...]
    level: Level
    gain: float


def lay_out(readings: sf.Size, leaf: Level, pair: Level, root: Level, most: int) -> list[Node]:
    """A node for each variable, one for each pair of them, and last a root over all.

    A level that would have more than `most` nodes is left out, as is one with no gain.
    """
    variables = _variables(readings)
    count = len(variables)
    nodes = []
    for level, size in ((leaf, 1), (pair, 2)):
        if level.gain and size <= count and math.comb(count, size) <= most:
            gain = level.gain / math.sqrt(math.comb(count, size))
            for names in combinations(variables, size):
                inputs = tuple(i for name in names for i in variables[name])
                nodes.append(Node(" & ".join(names), inputs, level, gain))
    nodes.append(Node("root", tuple(range(readings)), root, root.gain))
    for node in nodes:
        if not node.level.overlap < node.level.kernels >= node.level.kept:
            raise sf.FlowError(
                f"A node of {node.level.kernels} kernels cannot keep {node.level.kept} with an "
                f"overlap of {node.level.overlap}. Give it more kernels."
            )
    return nodes


def _variables(readings: sf.Size) -> dict[str, range]:
    """Each number is a variable, except that a one-hot choice is one as a whole."""
    variables = {}
    for segment, span in readings.spans():
        width = len(span) if segment.kind == "choice" else 1
        for start in span[::width]:
            variables[f"{segment.name}[{start}]"] = range(start, start + width)
    return variables
