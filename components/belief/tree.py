"""The belief network's nodes, packed into arrays, and the upward pass that all its steps share."""

import math
from functools import cached_property
from typing import Literal

import numpy as np

import sapience_flow as sf

from ..motor.variables import Range, Variable, variables
from ..segments import NONE, starts
from . import kmer
from .layout import Layout, Level
from .posterior import keep_cheapest, softmin

AWAKE, SHADOW = 0, 1
"""The two banks of all that is learned: the one in use, and the one that a sleep fills."""

LEAST_CHANCE = 1e-30


class Tree(sf.Component):
    """The levels are: `leaf`, for a group of variables or a motor; `patch`, for a patch of an image
    or a parent; `root`; and beside the tree, `pair` and `gist`. Each has its `kernels`, how many of
    them a posterior `kept`, their `overlap` (kMER's rho), and its `gain` in the belief vector.
    """

    freezes_itself = True

    leaf_kernels: sf.Count = 9
    leaf_kept: sf.Count = 2
    leaf_overlap: sf.Positive = 2.0
    leaf_gain: sf.NonNegative = 1.0
    patch_kernels: sf.Count = 36
    patch_kept: sf.Count = 2
    patch_overlap: sf.Positive = 2.0
    patch_gain: sf.NonNegative = 1.0
    root_kernels: sf.Count = 100
    root_kept: sf.Count = 4
    root_overlap: sf.Positive = 3.0
    root_gain: sf.Positive = 1.0
    pair_kernels: sf.Count = 48
    pair_kept: sf.Count = 6
    pair_overlap: sf.Positive = 3.0
    pair_gain: sf.NonNegative = 0.0
    gist_kernels: sf.Count = 10
    gist_kept: sf.Count = 3
    gist_overlap: sf.Positive = 0.5
    gist_gain: sf.NonNegative = 0.0

    patch_side: sf.Count = 8
    group_size: sf.Count = 1
    """The variables of a vector that share a leaf."""
    direct: int = 0
    """If there are no more variables than this, the root sees them itself, not through leaves.
    Each variable and each pair then gets a side node, unless that level has no gain."""
    most_per_level: sf.Count = 64
    """A level of side nodes is left out if it would be larger."""
    unbounded: Range = (-1.0, 1.0)
    """The range of a motor for which the body gives none."""

    messages: Literal["thesis", "kernel", "exact"] = "kernel"
    width: sf.Positive = 0.75
    """A kernel's deviation, as a share of its radius."""
    normalised: bool = False
    """Whether a kernel's density has the factor 1 / deviation^inputs, as in equation 3."""
    faint: sf.Fraction = 0.05
    """A kernel below this share of its node's greatest chance is left out of outputs and priors."""
    rarity_power: sf.NonNegative = 1.5

    pose = sf.Input("float32[m]", neutral=0, gaps=True)
    """The sensed value of each motor variable."""

    # A link is one input of one node: first its readings, then each of its children's kernels.
    link_input = sf.Table("int32[links]")
    first_link = sf.Table("int64[nodes + 1]")
    first_message = sf.Table("int64[nodes]")
    first_centre = sf.Table("int64[nodes + 1]")
    first_kernel = sf.Table("int64[nodes + 1]")
    first_kept = sf.Table("int64[nodes + 1]")
    first_child = sf.Table("int64[nodes + 1]")
    children = sf.Table("int64[root]")
    parent = sf.Table("int64[nodes]")
    uplink = sf.Table("int64[nodes]")
    """The first of the parent's links that a node's message fills."""
    overlaps = sf.Table("float32[nodes]")
    gains = sf.Table("float32[nodes]")

    centres = sf.State("float32[2, coordinates]", learned=True)
    radii = sf.State("float32[2, nodes, widest]", initial=1, learned=True)
    means = sf.State("float32[2, coordinates]", learned=True)
    """What each link has been, on average, when each kernel won. Stored kernel by kernel."""

    point = sf.State("float32[links]", gaps=True)
    squares = sf.State("float32[nodes, widest]")
    costs = sf.State("float32[nodes, widest]")
    gappy = sf.State("bool[]")
    blank = sf.State("bool[nodes]")
    ranks = sf.State("int32[widest]")
    best = sf.State("int32[kept]", within=(0, "widest - 1"))
    chances = sf.State("float32[kept]")
    guesses = sf.State("float32[n + m]")

    @cached_property
    def motors(self) -> list[Variable]:
        return variables(self.sizes["m"], self.unbounded)

    @cached_property
    def layout(self) -> Layout:
        keys = ("kernels", "kept", "overlap", "gain")
        levels = {
            name: Level(name, *(getattr(self, f"{name}_{key}") for key in keys))
            for name in ("leaf", "patch", "root", "pair", "gist")
        }
        layout = Layout(levels, self.patch_side, self.group_size, self.direct, self.most_per_level)
        layout.lay_out(self.sizes["n"], self.motors)
        return layout

    @property
    def groups(self) -> int:
        return len(self.motors)

    @property
    def nodes(self) -> int:
        return len(self.layout.nodes)

    @property
    def root(self) -> int:
        return self.layout.root

    @property
    def links(self) -> int:
        return sum(map(self.layout.links, self.layout.nodes))

    @property
    def coordinates(self) -> int:
        return sum(self.layout.links(node) * node.level.kernels for node in self.layout.nodes)

    @property
    def kernels(self) -> sf.Size:
        return sf.Size.of(sf.Segment(n.name, (n.level.kernels,)) for n in self.layout.nodes)

    @property
    def kept(self) -> sf.Size:
        return sf.Size.of(sf.Segment(n.name, (n.level.kept,)) for n in self.layout.nodes)

    @property
    def widest(self) -> int:
        return max(node.level.kernels for node in self.layout.nodes)

    @property
    def exact(self) -> bool:
        return self.messages == "exact"

    def setup(self) -> None:
        nodes, links = self.layout.nodes, [*map(self.layout.links, self.layout.nodes)]
        self.first_kernel, self.first_kept = starts(self.kernels), starts(self.kept)
        self.first_link[1:] = np.cumsum(links)
        self.first_centre[1:] = np.cumsum(links * np.diff(self.first_kernel))
        self.first_child[1:] = np.cumsum([len(node.children) for node in nodes])
        self.children = np.array([child for node in nodes for child in node.children], int)
        self.overlaps, self.gains = [node.level.overlap for node in nodes], self.layout.gains()
        self.link_input, self.parent, self.uplink = NONE, NONE, NONE
        for number, node in enumerate(nodes):
            link = self.first_message[number] = self.first_link[number] + len(node.inputs)
            self.link_input[self.first_link[number] : link] = node.inputs
            for child in node.children:
                self.parent[child], self.uplink[child] = number, link
                link += nodes[child].level.kernels
            centres, self.radii[:, number] = self.first_kernels(number)
            block = slice(*self.first_centre[number : number + 2])
            self.centres[:, block], self.means[:, block] = centres.T.ravel(), centres.ravel()

    def first_kernels(self, number: int) -> tuple[sf.Array, float]:
        """Centres and a radius: even over a motor's range, and otherwise wide and near the mean."""
        node = self.layout.nodes[number]
        kernels = node.level.kernels
        if number < len(self.motors):
            motor = self.motors[number]
            even = np.linspace(motor.low, motor.high, kernels)[:, None]
            spacing = max((motor.high - motor.low) / kernels, kmer.SMALLEST_RADIUS)
            return (np.eye(kernels), 0.5) if motor.kind == "choice" else (even, spacing)
        blocks = [self.rng.normal(0, 0.5, (kernels, len(node.inputs)))]
        blocks += [
            self.rng.dirichlet(np.ones(self.layout.nodes[child].level.kernels), kernels)
            for child in node.children
        ]
        return np.hstack(blocks), math.sqrt(max(len(node.inputs) + len(node.children) / 2, 1) / 2)

    def place(self, node: int) -> kmer.Place:
        first, last = self.first_link[node], self.first_link[node + 1]
        return self.first_centre[node], self.size(node), first, last

    def size(self, node: int) -> int:
        return int(self.first_kernel[node + 1] - self.first_kernel[node])

    def row(self, node: int, kernel: int) -> int:
        """Add a link to this, to find the kernel's mean for it."""
        first, last = self.first_link[node], self.first_link[node + 1]
        return int(self.first_centre[node] + kernel * (last - first) - first)

    def ascend(self, bank: int, reading: sf.Array, pose: sf.Array) -> float:
        """Pass likelihoods from the leaves to the root, and return the reading's rarity."""
        gaps = 0
        for node in range(self.nodes):
            for link in sf.lanes(self.first_link[node], self.first_message[node]):
                source = self.link_input[link]
                value = reading[source] if node >= self.groups else pose[source - len(reading)]
                self.point[link] = value
                gaps += math.isnan(value)
        self.gappy = sf.total(gaps) > 0
        for node in range(self.nodes):
            if self.gappy and node == self.root + 1:
                self.fill_side_nodes(bank)
            self.appraise(bank, node, self.squares[node])
            self.decide(node, self.costs[node])
            self.tell_parent(node)
        radius = self.radii[bank, self.root, self.best[self.first_kept[self.root]]]
        return math.exp(self.rarity_power * math.log(max(radius, kmer.SMALLEST_RADIUS)))

    def appraise(self, bank: int, node: int, squares: sf.Array) -> None:
        """Each kernel's cost: minus the log likelihood of what the node's links hold."""
        at, kernels, first, last = self.place(node)
        costs, radii = self.costs[node], self.radii[bank, node]
        kmer.measure(self.centres[bank], (at, kernels, first, last), self.point, squares)
        self.blank[node] = (self.gappy or bank == SHADOW) and self.present(first, last) == 0.0
        if self.exact:
            last = self.first_message[node]
            kmer.measure(self.centres[bank], (at, kernels, first, last), self.point, costs)
        for i in sf.lanes(kernels):
            costs[i] = self.gaussian(costs[i] if self.exact else squares[i], radii[i])
        inputs = self.present(first, last) if self.normalised else 0.0
        for i in sf.lanes(kernels if self.normalised else 0):
            costs[i] += inputs * _log_size(radii[i])
        for k in range(self.first_child[node], self.first_child[node + 1] if self.exact else 0):
            for i in sf.lanes(kernels):
                costs[i] += self.child_cost(bank, node, i, self.children[k])

    def present(self, first: int, last: int) -> float:
        count = 0.0
        for link in sf.lanes(first, last):
            count += 0.0 if math.isnan(self.point[link]) else 1.0
        return sf.total(count)

    def gaussian(self, square: float, radius: float) -> float:
        deviation = self.width * max(radius, kmer.SMALLEST_RADIUS)
        return square / (2.0 * deviation * deviation)

    def child_cost(self, bank: int, node: int, kernel: int, child: int) -> float:
        """The part of a kernel's cost that one child's message accounts for."""
        first, count = self.uplink[child], self.size(child)
        if math.isnan(self.point[first]):
            return 0.0
        total = 0.0
        if self.exact:
            for link in range(first, first + count):
                total += self.means[bank, self.row(node, kernel) + link] * self.point[link]
            return -math.log(min(max(total, LEAST_CHANCE), 1.0))
        at, kernels, first_link, _ = self.place(node)
        for link in range(first, first + count):
            gap = self.centres[bank, at + (link - first_link) * kernels + kernel] - self.point[link]
            total += gap * gap
        radius = self.radii[bank, node, kernel]
        return self.gaussian(total, radius) + (
            float(count) * _log_size(radius) if self.normalised else 0.0
        )

    def decide(self, node: int, costs: sf.Array) -> None:
        """Put the node's cheapest kernels in `best`, with their `chances`."""
        first, last = self.first_kept[node], self.first_kept[node + 1]
        keep_cheapest(costs, self.ranks, self.size(node), self.best, first, last)
        softmin(costs, self.best, self.chances, first, last)

    def tell_parent(self, node: int) -> None:
        """A node that has seen nothing is itself missing to its parent."""
        first, blank = self.uplink[node], self.blank[node]
        if first != NONE:
            for link in sf.lanes(first, first + self.size(node)):
                self.point[link] = math.nan if blank else 0.0
            for k in range(self.first_kept[node], 0 if blank else self.first_kept[node + 1]):
                self.point[first + self.best[k]] = self.chances[k]

    def guess(self, bank: int, node: int) -> None:
        """What the node's best kernels make of each of its readings."""
        for link in sf.lanes(self.first_link[node], self.first_message[node]):
            mean = 0.0
            for k in range(self.first_kept[node], self.first_kept[node + 1]):
                mean += self.chances[k] * self.means[bank, self.row(node, self.best[k]) + link]
            self.guesses[self.link_input[link]] = mean

    def fill_side_nodes(self, bank: int) -> None:
        """Side nodes get no messages, so they see the root's guess at a missing reading."""
        self.guess(bank, self.root)
        direct = self.first_message[self.root] > self.first_link[self.root]
        for link in sf.lanes(self.first_link[self.root + 1], len(self.point)):
            if direct and not self.blank[self.root] and math.isnan(self.point[link]):
                self.point[link] = self.guesses[self.link_input[link]]

    def publish(self, indices: sf.Array, values: sf.Array, hide_blanks: bool) -> None:
        """Write every node's best kernels, times its gain, as one sparse vector."""
        for node in sf.lanes(self.nodes):
            gain = 0.0 if hide_blanks and self.blank[node] else self.gains[node]
            for k in range(self.first_kept[node], self.first_kept[node + 1]):
                indices[k] = self.first_kernel[node] + self.best[k]
                heard = self.chances[k] >= self.faint * self.chances[self.first_kept[node]]
                values[k] = gain * self.chances[k] if heard else 0.0


def _log_size(radius: float) -> float:
    """Equation 3's normaliser for one input, less a constant so that no cost is negative."""
    return math.log(max(radius / kmer.SMALLEST_RADIUS, 1.0))
