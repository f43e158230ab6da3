"""How a sleep gives the belief network new kernels, in a shadow copy."""

import sapience_flow as sf

from ..segments import NONE
from ..vectors import copy, fill
from . import kmer, seeding
from .attention import Attention
from .tree import AWAKE, SHADOW


class Sleep(Attention):
    samples_per_kernel: sf.Count = 8
    """A sleep seeds a node from this many, as far as its samples go."""
    activations: sf.NonNegative = 20.0
    """A sleep takes kMER steps until each kernel has been active about this often."""

    samples = sf.Input("float32[sample_count, n]", gaps=True)
    sample_poses = sf.Input("float32[sample_count, m]", neutral=0, gaps=True)
    tiling = sf.Output("bool[]", learned=True)
    batch = sf.Input("float32[batch_rows, n]", gaps=True)
    batch_poses = sf.Input("float32[batch_rows, m]", neutral=0, gaps=True)
    batch_count = sf.Input("int64[]")
    batch_beliefs = sf.Output("float32[batch_rows, kept of kernels]", learned=True)
    batch_attended = sf.Output("float32[batch_rows, numbers]", learned=True, gaps=True)
    batch_rarities = sf.Output("float32[batch_rows]", learned=True)

    pool = sf.State("float32[links * sample_count]", learned=True, gaps=True)
    tiled = sf.State("int64[]", learned=True, within=(0, "nodes - 1"))
    spans = sf.State("float32[2, sample_count]", learned=True)

    @sf.learns
    @sf.kernel
    def gather(self) -> None:
        """Take in a sleep's samples."""
        self.refocus()
        count, readings = self.sizes["sample_count"], self.samples.shape[1]
        for link in range(len(self.link_input)):
            source = self.source(SHADOW, link)
            if source >= readings:
                for sample in sf.lanes(count):
                    self.pool[link * count + sample] = self.sample_poses[sample, source - readings]
            elif source != NONE:
                focus = self.focus[SHADOW, source]
                for sample in sf.lanes(count):
                    self.pool[link * count + sample] = focus * self.samples[sample, source]
        fill(self.wins[SHADOW], 0.0)
        self.tiled, self.tiling = 0, True

    @sf.learns
    @sf.kernel
    def tile(self) -> None:
        """Give the next node new kernels: seeded from the samples, and refined by kMER.

        A motor leaf starts from the kernels that it has, so that its options keep their meaning.
        """
        node, samples = self.tiled, self.sizes["sample_count"]
        if samples == 0:
            return
        place, kernels, overlap = self.place(node), self.size(node), self.overlaps[node]
        centres, radii = self.centres[SHADOW], self.radii[SHADOW, node]
        if node >= self.groups and not self.tabular[node]:
            count = min(int(float(self.samples_per_kernel * kernels) / min(overlap, 1.0)), samples)
            seeding.seed(centres, place, radii, overlap, self.pool, count, self.point, self.spans)
        if self.movable(node):
            for _ in range(int(self.activations * float(kernels) / overlap)):
                self.load(node, sf.random_below(samples))
                kmer.measure(centres, place, self.point, self.squares[node])
                self.adapt(SHADOW, node, kernels, 0.0, self.rate)
        self.take_centres_as_means(node)
        if self.uplink[node] != NONE or self.first_child[node] < self.first_child[node + 1]:
            for sample in range(samples):
                self.describe(node, sample)
        self.tiled = (node + 1) % self.nodes
        self.tiling = self.tiled > 0

    @sf.learns
    @sf.kernel
    def recode(self) -> None:
        """Encode a batch of archived readings with the new kernels."""
        for row in range(min(self.batch_count, len(self.batch))):
            self.batch_rarities[row] = self.ascend(SHADOW, self.batch[row], self.batch_poses[row])
            self.publish(SHADOW, self.batch_beliefs[row], True)
            self.show(SHADOW, self.batch[row], self.batch_attended[row])

    @sf.learns
    @sf.kernel
    def commit(self) -> None:
        copy(self.centres[SHADOW], self.centres[AWAKE])
        copy(self.means[SHADOW], self.means[AWAKE])
        copy(self.wins[SHADOW], self.wins[AWAKE])
        copy(self.focus[SHADOW], self.focus[AWAKE])
        copy(self.shares[SHADOW], self.shares[AWAKE])
        copy(self.emphasis[SHADOW], self.emphasis[AWAKE])
        copy(self.partners[SHADOW], self.partners[AWAKE])
        for node in range(self.nodes):
            copy(self.radii[SHADOW, node], self.radii[AWAKE, node])

    def load(self, node: int, sample: int) -> None:
        for link in sf.lanes(self.first_link[node], self.first_link[node + 1]):
            self.point[link] = self.pool[link * self.sizes["sample_count"] + sample]

    def take_centres_as_means(self, node: int) -> None:
        at, kernels, first, last = self.place(node)
        for kernel in sf.lanes(kernels):
            for link in range(first, last):
                centre = self.centres[SHADOW, at + (link - first) * kernels + kernel]
                self.means[SHADOW, self.row(node, kernel) + link] = centre

    def describe(self, node: int, sample: int) -> None:
        """Add a sample to a newly tiled node's means, and pool its message for the parent."""
        self.load(node, sample)
        self.appraise(SHADOW, node, self.squares[node])
        self.decide(node, self.costs[node])
        if not self.blank[node]:
            for k in range(self.first_kept[node], self.first_kept[node + 1]):
                self.average(SHADOW, node, self.best[k], self.chances[k])
        if self.uplink[node] != NONE:
            self.tell_parent(node)
            for link in sf.lanes(self.uplink[node], self.uplink[node] + self.size(node)):
                self.pool[link * self.sizes["sample_count"] + sample] = self.point[link]
