"""Which belief nodes a body's senses and motors get, and what each one sees."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

import sapience_flow as sf

from ..motor.variables import Variable
from ..segments import is_image

FAN_IN = 4
"""A parent has up to this many children along each side of an image, and its square elsewhere."""


class Level(NamedTuple):
    """What the nodes of one level share. `gain` is spread over them all."""

    name: str
    kernels: int
    kept: int
    overlap: float
    gain: float


class Node(NamedTuple):
    """`inputs` are positions in the readings and then the pose. `children` are earlier nodes."""

    name: str
    level: Level
    inputs: Sequence[int] = ()
    children: Sequence[int] = ()


@dataclass
class Layout:
    """Motor leaves come first, then each modality's tree, then the root, then the side nodes."""

    levels: dict[str, Level]
    patch_side: int
    group_size: int
    direct: int
    most_per_level: int
    nodes: list[Node] = field(default_factory=list)
    root: int = 0

    def lay_out(self, readings: sf.Size, motors: list[Variable]) -> None:
        tops = [self.motor_leaf(motor, readings) for motor in motors]
        vectors = [list(_variables(*part)) for part in readings.spans() if not is_image(part[0])]
        seen = [v for vector in vectors for v in vector]
        seen = seen if len(seen) <= self.direct else []
        tops += [self.image_tree(*part) for part in readings.spans() if is_image(part[0])]
        tops += [self.vector_tree(vector) for vector in vectors if vector and not seen]
        inputs = _entries(seen)
        self.root = self.add(Node("root", self.levels["root"], inputs, tops))
        for level, size in (("leaf", 1), ("pair", 2)):
            if self.levels[level].gain and math.comb(len(seen), size) <= self.most_per_level:
                for group in combinations(seen, size):
                    name = " & ".join(name for name, _ in group)
                    self.add(Node(name, self.levels[level], _entries(group)))
        if self.levels["gist"].gain:
            self.add(Node("gist", self.levels["gist"], inputs or range(readings)))

    def gains(self) -> list[float]:
        counts = Counter(node.level.name for node in self.nodes)
        return [node.level.gain / math.sqrt(counts[node.level.name]) for node in self.nodes]

    def links(self, node: Node) -> int:
        return len(node.inputs) + sum(self.nodes[child].level.kernels for child in node.children)

    def add(self, node: Node) -> int:
        name, kernels, kept, overlap, _ = node.level
        if not overlap < kernels >= kept:
            raise sf.FlowError(
                f"A node of {kernels} kernels cannot keep {kept} with an overlap of {overlap}. "
                f"Raise `{name}_kernels`."
            )
        self.nodes.append(node)
        return len(self.nodes) - 1

    def motor_leaf(self, motor: Variable, readings: int) -> int:
        level = self.levels["leaf"]
        if motor.kind == "choice":
            choices = len(motor.entries)
            level = Level("leaf", choices, min(level.kept, choices), 0.5, level.gain)
        inputs = [readings + entry for entry in motor.entries]
        return self.add(Node(f"motor {motor.name}", level, inputs))

    def image_tree(self, image: sf.Segment, span: range) -> int:
        cells = np.reshape(span, image.shape)
        cells = cells if cells.ndim == 2 or cells.shape[2] <= 4 else np.moveaxis(cells, 0, 2)
        return self.pyramid(image.name, self.layer(image.name, cells, self.patch_side, leaves=True))

    def vector_tree(self, variables: list[tuple[str, range]]) -> int:
        groups = [
            variables[start : start + self.group_size]
            for start in range(0, len(variables), self.group_size)
        ]
        leaves = [self.add(Node(g[0][0], self.levels["leaf"], _entries(g))) for g in groups]
        return self.pyramid(variables[0][0].rpartition("[")[0], np.array([leaves]))

    def pyramid(self, name: str, nodes: sf.Array) -> int:
        """Put parents over a grid of nodes until one is left."""
        while nodes.size > 1:
            name = f"over {name}"
            nodes = self.layer(name, nodes, FAN_IN if len(nodes) > 1 else FAN_IN**2, leaves=False)
        return int(nodes.item())

    def layer(self, name: str, cells: sf.Array, side: int, *, leaves: bool) -> sf.Array:
        """A grid of nodes, each over one block of the cells."""
        rows, columns = (
            np.array_split(np.arange(length), -(-length // side)) for length in cells.shape[:2]
        )
        made = []
        for row, column in product(rows, columns):
            block = cells[np.ix_(row, column)].ravel().tolist()
            below = (block, ()) if leaves else ((), block)
            made.append(
                self.add(Node(f"{name}[{row[0]}, {column[0]}]", self.levels["patch"], *below))
            )
        return np.reshape(made, (len(rows), len(columns)))


def _variables(segment: sf.Segment, span: range) -> Iterator[tuple[str, range]]:
    """Each number is a variable, except that a one-hot choice is one as a whole."""
    width = max(len(span), 1) if segment.kind == "choice" else 1
    for start in span[::width]:
        yield f"{segment.name}[{start - span.start}]", range(start, start + width)


def _entries(variables: Sequence[tuple[str, range]]) -> list[int]:
    return [entry for _, entries in variables for entry in entries]
