"""Which belief nodes a body's senses and motors get, and what each one sees."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass, field, replace
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

import sapience_flow as sf

from ..motor.variables import Variable
from ..segments import is_image

FAN_IN = 4
"""A parent has up to this many children along each side of an image, and its square elsewhere."""


@dataclass(frozen=True)
class Level:
    """What the nodes of one level share. `gain` is spread over them all."""

    name: str
    kernels: int
    kept: int
    overlap: float
    gain: float


@dataclass(frozen=True)
class Node:
    """`inputs` are positions in the readings and then the pose. `children` are earlier nodes.

    A node over `choices` alone is a table, with a fixed kernel for each combination of them.
    """

    name: str
    level: Level
    inputs: Sequence[int] = ()
    children: Sequence[int] = ()
    choices: Sequence[int] = ()


class Sense(NamedTuple):
    """A variable of a vector: one number, or a one-hot choice as a whole."""

    name: str
    entries: range
    is_choice: bool


@dataclass
class Layout:
    """Motor leaves come first, then each modality's tree, then the root, then the side nodes.

    Those are the gist, then a leaf for each variable, then the pairs.
    """

    levels: dict[str, Level]
    patch_side: int
    group_size: int
    direct: int
    pairs: int
    largest_table: int
    nodes: list[Node] = field(default_factory=list)
    root: int = 0
    first_leaf: int = 0
    first_pair: int = 0
    numbers: list[int] = field(default_factory=list)
    """The readings that the root sees directly, other than choices."""

    def lay_out(self, readings: sf.Size, motors: list[Variable]) -> None:
        tops = [self.motor_leaf(motor, readings) for motor in motors]
        vectors = [list(_variables(*part)) for part in readings.spans() if not is_image(part[0])]
        seen = [v for vector in vectors for v in vector]
        seen = seen if len(seen) <= self.direct else []
        tops += [self.image_tree(*part) for part in readings.spans() if is_image(part[0])]
        tops += [self.vector_tree(vector) for vector in vectors if vector and not seen]
        self.numbers = [sense.entries.start for sense in seen if not sense.is_choice]
        root = self.over("root", self.levels["root"], seen, 0 if tops else self.largest_table)
        self.root = self.add(replace(root, children=tops))
        if (gist := self.levels["gist"]).gain:
            node = self.over("gist", gist, seen, gist.kernels)
            self.add(replace(node, inputs=node.inputs or range(readings)))
        self.first_leaf = len(self.nodes)
        for sense in seen if self.levels["leaf"].gain and (len(seen) > 1 or self.numbers) else ():
            self.add(self.over(sense.name, self.levels["leaf"], [sense], self.largest_table))
        self.first_pair = len(self.nodes)
        for a, b in sorted(combinations(range(len(self.numbers)), 2), key=sum)[: self.pairs]:
            inputs = (self.numbers[a], self.numbers[b])
            self.add(Node(f"pair {a + 1} & {b + 1}", self.levels["pair"], inputs))

    def over(self, name: str, level: Level, senses: Sequence[Sense], largest_table: int) -> Node:
        inputs = [entry for sense in senses for entry in sense.entries]
        choices = [len(sense.entries) for sense in senses if sense.is_choice]
        if not senses or len(choices) < len(senses) or math.prod(choices) > largest_table:
            return Node(name, level, inputs)
        table = replace(level, kernels=math.prod(choices), kept=1, overlap=0.5)
        return Node(name, table, inputs, choices=choices)

    def gains(self) -> list[float]:
        counts = Counter(node.level.name for node in self.nodes)
        return [node.level.gain / math.sqrt(counts[node.level.name]) for node in self.nodes]

    def tiers(self) -> list[int]:
        """Where each run of nodes starts that hear nothing from one another, and where all end."""
        starts = [0]
        for number, node in enumerate(self.nodes):
            if number == self.root + 1 or any(child >= starts[-1] for child in node.children):
                starts.append(number)
        return [*starts, len(self.nodes)]

    def links(self, node: Node) -> int:
        return len(node.inputs) + sum(self.nodes[child].level.kernels for child in node.children)

    def add(self, node: Node) -> int:
        name, kernels, kept, overlap, _ = astuple(node.level)
        if not overlap < kernels >= kept:
            raise sf.FlowError(
                f"A node of {kernels} kernels cannot keep {kept} with an overlap of {overlap}. "
                f"Raise `{name}_kernels`."
            )
        self.nodes.append(node)
        return len(self.nodes) - 1

    def motor_leaf(self, motor: Variable, readings: int) -> int:
        entries = range(readings + motor.entries.start, readings + motor.entries.stop)
        sense = Sense(f"motor {motor.name}", entries, motor.kind == "choice")
        return self.add(self.over(sense.name, self.levels["leaf"], [sense], len(entries)))

    def image_tree(self, image: sf.Segment, span: range) -> int:
        cells = np.reshape(span, image.shape)
        cells = cells if cells.ndim == 2 or cells.shape[2] <= 4 else np.moveaxis(cells, 0, 2)
        return self.pyramid(image.name, self.layer(image.name, cells, self.patch_side, leaves=True))

    def vector_tree(self, variables: list[Sense]) -> int:
        groups = [
            variables[start : start + self.group_size]
            for start in range(0, len(variables), self.group_size)
        ]
        leaves = [
            self.add(self.over(group[0].name, self.levels["leaf"], group, self.largest_table))
            for group in groups
        ]
        return self.pyramid(variables[0].name.rpartition("[")[0], np.array([leaves]))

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


def _variables(segment: sf.Segment, span: range) -> Iterator[Sense]:
    is_choice = segment.kind == "choice"
    width = max(len(span), 1) if is_choice else 1
    for start in span[::width]:
        yield Sense(f"{segment.name}[{start - span.start}]", range(start, start + width), is_choice)
