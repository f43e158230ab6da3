import math
from functools import cached_property

import numpy as np

import sapience_flow as sf

from ..vectors import copy
from . import kmer
from .layout import Level, Node, lay_out
from .posterior import keep_cheapest, softmin


class BeliefNetwork(sf.Component):
    """Turns readings into a sparse belief: the posteriors of many kMER nodes, end to end.

    A node's posterior is the softmax, over its best few kernels, of
    -|reading - centre|^2 / (2 (width radius)^2) (Streeter's section 4.4). The kernels stay fixed
    while awake. A sleep tiles every node afresh in a shadow copy, and commits them together.
    """

    leaf_kernels: sf.Count = 12
    leaf_kept: sf.Count = 4
    leaf_overlap: sf.Positive = 2.0
    """How many of a leaf's kernels are active at once, on average: kMER's rho."""
    leaf_gain: sf.NonNegative = 0.2
    pair_kernels: sf.Count = 48
    pair_kept: sf.Count = 6
    pair_overlap: sf.Positive = 3.0
    pair_gain: sf.NonNegative = 0.6
    root_kernels: sf.Count = 512
    root_kept: sf.Count = 16
    root_overlap: sf.Positive = 8.0
    root_gain: sf.Positive = 1.0
    most_per_level: sf.Count = 64
    """Leaves, or pairs, are left out if there would be more of them than this."""
    width: sf.Positive = 0.75
    samples_per_kernel: sf.Count = 8
    activations: sf.NonNegative = 20.0
    """A sleep takes kMER steps until each kernel has been active about this often."""
    rate: sf.Fraction = 0.1
    rarity_power: sf.NonNegative = 1.5

    reading = sf.Input("float32[n]")
    belief = sf.Output("float32[kept of kernels]")
    rarity = sf.Output("float32[]", initial=1)
    """The radius of the root's best kernel, to `rarity_power`: large where readings are rare."""
    ready = sf.Output("bool[]", learned=True)
    samples = sf.Input("float32[sample_count, n]")
    tiling = sf.Output("bool[]", learned=True)
    batch = sf.Input("float32[batch_rows, n]")
    batch_count = sf.Input("int64[]")
    batch_beliefs = sf.Output("float32[batch_rows, kept of kernels]", learned=True)
    batch_rarities = sf.Output("float32[batch_rows]", learned=True)

    # A link is one input of one node. Node j has those from first_link[j] to first_link[j + 1].
    link_input = sf.Table("int32[links]")
    first_link = sf.Table("int64[nodes + 1]")
    first_kernel = sf.Table("int64[nodes + 1]")
    first_kept = sf.Table("int64[nodes + 1]")
    overlaps = sf.Table("float32[nodes]")
    gains = sf.Table("float32[nodes]")

    centres = sf.State("float32[links, widest]", learned=True)
    radii = sf.State("float32[nodes, widest]", initial=1, learned=True)
    new_centres = sf.State("float32[links, widest]", learned=True)
    new_radii = sf.State("float32[nodes, widest]", initial=1, learned=True)
    pool = sf.State("float32[links, sample_count]", learned=True)
    tiled = sf.State("int64[]", learned=True, within=(0, "nodes - 1"))

    point = sf.State("float32[links, 1]")
    ranks = sf.State("int32[widest]")
    costs = sf.State("float32[sample_count]")
    nearest = sf.State("float32[sample_count]")

    @cached_property
    def layout(self) -> list[Node]:
        leaf = Level(self.leaf_kernels, self.leaf_kept, self.leaf_overlap, self.leaf_gain)
        pair = Level(self.pair_kernels, self.pair_kept, self.pair_overlap, self.pair_gain)
        root = Level(self.root_kernels, self.root_kept, self.root_overlap, self.root_gain)
        return lay_out(self.sizes["n"], leaf, pair, root, self.most_per_level)

    @property
    def nodes(self) -> int:
        return len(self.layout)

    @property
    def links(self) -> int:
        return sum(len(node.inputs) for node in self.layout)

    @property
    def kernels(self) -> sf.Size:
        return sf.Size.of(sf.Segment(node.name, (node.level.kernels,)) for node in self.layout)

    @property
    def kept(self) -> int:
        return sum(node.level.kept for node in self.layout)

    @property
    def widest(self) -> int:
        return max(node.level.kernels for node in self.layout)

    @property
    def sample_count(self) -> int:
        return self.samples_per_kernel * self.widest

    def setup(self) -> None:
        self.link_input = np.array([i for node in self.layout for i in node.inputs], np.int32)
        self.first_link[1:] = np.cumsum([len(node.inputs) for node in self.layout])
        self.first_kernel[1:] = np.cumsum([node.level.kernels for node in self.layout])
        self.first_kept[1:] = np.cumsum([node.level.kept for node in self.layout])
        self.overlaps = [node.level.overlap for node in self.layout]
        self.gains = [node.gain for node in self.layout]

    @sf.kernel
    def step(self) -> None:
        if self.ready:
            self.rarity = self.encode(
                self.reading, self.centres, self.radii, self.belief.indices, self.belief.values
            )

    @sf.kernel
    def gather(self) -> None:
        """Take in a sleep's samples."""
        for link in range(self.links):
            for sample in sf.lanes(len(self.samples)):
                self.pool[link, sample] = self.samples[sample, self.link_input[link]]
        self.tiled = 0
        self.tiling = True

    @sf.kernel
    def tile(self) -> None:
        """Give the next node new kernels: seed them from the samples, then refine them by kMER."""
        node = self.tiled
        first, last = self.first_link[node], self.first_link[node + 1]
        kernels = self.first_kernel[node + 1] - self.first_kernel[node]
        radii, overlap = self.new_radii[node], self.overlaps[node]
        self.seed(radii, kernels, first, last, overlap)
        rate = self.rate / math.sqrt(float(max(last - first, 1)))
        for _ in range(int(self.activations * float(kernels) / overlap)):
            sample = sf.random_below(self.sample_count)
            kmer.adapt(
                self.new_centres,
                radii,
                kernels,
                self.pool,
                sample,
                first,
                last,
                self.costs,
                overlap,
                rate,
            )
        self.tiled = (node + 1) % self.nodes
        self.tiling = self.tiled > 0

    @sf.kernel
    def recode(self) -> None:
        """Encode a batch of archived readings with the new kernels."""
        for row in range(min(self.batch_count, len(self.batch))):
            indices, values = self.batch_beliefs.indices[row], self.batch_beliefs.values[row]
            self.batch_rarities[row] = self.encode(
                self.batch[row], self.new_centres, self.new_radii, indices, values
            )

    @sf.kernel
    def commit(self) -> None:
        for link in range(self.links):
            copy(self.new_centres[link], self.centres[link])
        for node in range(self.nodes):
            copy(self.new_radii[node], self.radii[node])
        self.ready = True

    def encode(
        self,
        reading: sf.Array,
        centres: sf.Array,
        radii: sf.Array,
        indices: sf.Array,
        values: sf.Array,
    ) -> float:
        """Write a reading's belief, and return its rarity."""
        for link in sf.lanes(self.links):
            self.point[link, 0] = reading[self.link_input[link]]
        radius = 1.0
        for node in range(self.nodes):
            kernels = self.first_kernel[node + 1] - self.first_kernel[node]
            links, end = self.first_link[node], self.first_link[node + 1]
            first, last = self.first_kept[node], self.first_kept[node + 1]
            kmer.measure(centres, kernels, self.point, 0, links, end, self.costs)
            for i in sf.lanes(kernels):
                spread = self.width * radii[node, i]
                self.costs[i] /= 2.0 * spread * spread
            keep_cheapest(self.costs, self.ranks, kernels, indices, first, last)
            softmin(self.costs, indices, values, first, last, self.gains[node])
            radius = radii[node, indices[first]]
            for k in sf.lanes(first, last):
                indices[k] += self.first_kernel[node]
        return math.exp(self.rarity_power * math.log(radius))

    def seed(self, radii: sf.Array, kernels: int, first: int, last: int, overlap: float) -> None:
        """Place centres by k-means++, with radii that hold `overlap / kernels` of the samples."""
        count = self.samples_per_kernel * kernels
        for sample in sf.lanes(count):
            self.nearest[sample] = 1e30
        for i in range(kernels):
            chosen = kmer.draw_weighted(self.nearest, count)
            for link in sf.lanes(first, last):
                self.new_centres[link, i] = self.pool[link, chosen] + kmer.JITTER * sf.normal()
            kmer.measure(self.pool, count, self.new_centres, i, first, last, self.costs)
            for sample in sf.lanes(count):
                self.nearest[sample] = min(self.nearest[sample], self.costs[sample])
            wanted = overlap * float(self.samples_per_kernel)
            radii[i] = kmer.radius_holding(self.costs, count, wanted)
