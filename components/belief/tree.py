"""The belief network's nodes and their kernels, packed into arrays."""

import math
from functools import cached_property
from itertools import product
from typing import Annotated

import numpy as np
from annotated_types import Ge

import sapience_flow as sf

from ..motor.variables import Range, Variable, variables
from ..segments import NONE, starts
from . import kmer
from .layout import Layout, Level

AWAKE, SHADOW = 0, 1
"""The two banks of all that is learned: the one in use, and the one that a sleep fills."""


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
    pair_gain: sf.NonNegative = 1.0
    gist_kernels: sf.Count = 10
    gist_kept: sf.Count = 3
    gist_overlap: sf.Positive = 0.5
    gist_gain: sf.NonNegative = 0.0

    patch_side: sf.Count = 8
    group_size: sf.Count = 1
    """The variables of a vector that share a leaf."""
    direct: int = 0
    """If there are no more variables than this, the root sees them itself, not through leaves.
    Each variable then gets a side node, unless leaves have no gain."""
    pairs: Annotated[int, Ge(0)] = 0
    """The most side nodes over two of those variables."""
    largest_table: Annotated[int, Ge(0)] = 1_024
    """A node that sees only choices has a kernel for each combination, up to this many."""
    unbounded: Range = (-1.0, 1.0)
    """The range of a motor for which the body gives none."""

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
    first_of_tier = sf.Table("int64[tiers + 1]")
    children = sf.Table("int64[root]")
    parent = sf.Table("int64[nodes]")
    uplink = sf.Table("int64[nodes]")
    """The first of the parent's links that a node's message fills."""
    overlaps = sf.Table("float32[nodes]")
    gains = sf.Table("float32[nodes]")
    tabular = sf.Table("bool[nodes]")

    centres = sf.State("float32[2, coordinates]", learned=True)
    radii = sf.State("float32[2, nodes, widest]", initial=1, learned=True)
    means = sf.State("float32[2, coordinates]", learned=True)
    """What each link has been, on average, when each kernel won. Stored kernel by kernel."""
    focus = sf.State("float32[2, n + m]", initial=1, learned=True, within=(1e-6, 1))
    """What each reading is multiplied by, on its way to a link."""
    partners = sf.State("int32[2, n]", learned=True, within=(0, "n - 1"))
    """The reading that pair nodes see in each one's place."""
    emphasis = sf.State("float32[2, nodes]", initial=1, learned=True, within=(0, None))
    """What each node's gain is multiplied by."""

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
        layout = Layout(
            levels, self.patch_side, self.group_size, self.direct, self.pairs, self.largest_table
        )
        layout.lay_out(self.sizes["n"], self.motors)
        return layout

    @property
    def groups(self) -> int:
        return len(self.motors)

    @property
    def nodes(self) -> int:
        return len(self.layout.nodes)

    @property
    def tiers(self) -> int:
        return len(self.layout.tiers()) - 1

    @property
    def root(self) -> int:
        return self.layout.root

    @property
    def first_leaf(self) -> int:
        return self.layout.first_leaf

    @property
    def first_pair(self) -> int:
        return self.layout.first_pair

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

    def setup(self) -> None:
        nodes, links = self.layout.nodes, [*map(self.layout.links, self.layout.nodes)]
        self.first_kernel, self.first_kept = starts(self.kernels), starts(self.kept)
        self.first_of_tier = self.layout.tiers()
        self.first_link[1:] = np.cumsum(links)
        self.first_centre[1:] = np.cumsum(links * np.diff(self.first_kernel))
        self.first_child[1:] = np.cumsum([len(node.children) for node in nodes])
        self.children = np.array([child for node in nodes for child in node.children], int)
        self.overlaps, self.gains = [node.level.overlap for node in nodes], self.layout.gains()
        self.tabular = [bool(node.choices) for node in nodes]
        self.partners[:] = np.arange(self.sizes["n"])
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
        if node.choices:
            return np.array([*map(np.hstack, product(*map(np.eye, node.choices)))]), 0.5
        if number < len(self.motors):
            motor = self.motors[number]
            even = np.linspace(motor.low, motor.high, kernels)[:, None]
            spacing = max((motor.high - motor.low) / kernels, kmer.SMALLEST_RADIUS)
            return even, spacing
        blocks = [self.rng.normal(0, 0.5, (kernels, len(node.inputs)))]
        blocks += [
            self.rng.dirichlet(np.ones(self.layout.nodes[child].level.kernels), kernels)
            for child in node.children
        ]
        return np.hstack(blocks), math.sqrt(max(len(node.inputs) + len(node.children) / 2, 1) / 2)

    def source(self, bank: int, link: int) -> int:
        """Where a link's value lies in the readings and then the pose."""
        source = self.link_input[link]
        paired = link >= self.first_link[self.first_pair]
        return int(self.partners[bank, source] if paired else source)

    def tier(self, tier: int) -> tuple[int, int]:
        return self.first_of_tier[tier], self.first_of_tier[tier + 1]

    def place(self, node: int) -> kmer.Place:
        first, last = self.first_link[node], self.first_link[node + 1]
        return self.first_centre[node], self.size(node), first, last

    def size(self, node: int) -> int:
        return int(self.first_kernel[node + 1] - self.first_kernel[node])

    def row(self, node: int, kernel: int) -> int:
        """Add a link to this, to find the kernel's mean for it."""
        first, last = self.first_link[node], self.first_link[node + 1]
        return int(self.first_centre[node] + kernel * (last - first) - first)
