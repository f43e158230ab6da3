"""How the belief network's kernels learn: from the live stream (step 1e), or afresh in sleep."""

import math
from typing import Literal

import sapience_flow as sf

from ..segments import NONE
from ..vectors import COUNT, copy, fill
from . import kmer, seeding
from .inference import Inference
from .tree import AWAKE, SHADOW


class Learning(Inference):
    rule: Literal["kmer", "fuzzy"] = "kmer"
    """Whether radii equalise how often each kernel is active, or its fuzzy membership."""
    rate: sf.Fraction = 0.1
    """The length of a centre's step, as a share of its radius."""
    settling: sf.Positive = 500.0
    """Awake, the rate falls as 1 / (1 + ticks / settling)."""
    lattice: Literal[0, 1, 2] = 2
    """The dimensions of the lattice that orders kernels while awake. One input gets a line."""
    ordering: sf.Count = 1_000
    """The ticks over which the neighbourhood shrinks to nothing."""
    mean_rate: sf.Fraction = 0.05
    samples_per_kernel: sf.Count = 8
    """A sleep seeds a node from this many, as far as its samples go."""
    activations: sf.NonNegative = 20.0
    """A sleep takes kMER steps until each kernel has been active about this often."""

    plastic = sf.Input("bool[]", neutral=True)
    """Whether motor kernels may move. That changes what each option means."""

    samples = sf.Input("float32[sample_count, n]", gaps=True)
    sample_poses = sf.Input("float32[sample_count, m]", neutral=0, gaps=True)
    tiling = sf.Output("bool[]", learned=True)
    batch = sf.Input("float32[batch_rows, n]", gaps=True)
    batch_poses = sf.Input("float32[batch_rows, m]", neutral=0, gaps=True)
    batch_count = sf.Input("int64[]")
    batch_beliefs = sf.Output("float32[batch_rows, kept of kernels]", learned=True)
    batch_rarities = sf.Output("float32[batch_rows]", learned=True)

    age = sf.State("int64[]", learned=True, within=COUNT)
    wins = sf.State("float32[2, kernels]", learned=True, within=(0, None))
    pool = sf.State("float32[links * sample_count]", learned=True, gaps=True)
    tiled = sf.State("int64[]", learned=True, within=(0, "nodes - 1"))
    distances = sf.State("float32[2, sample_count]", learned=True)

    @property
    def fuzzy(self) -> bool:
        return self.rule == "fuzzy"

    @sf.learns
    @sf.kernel
    def learn(self) -> None:
        """1e: one kMER step for each node, on what was sensed rather than on what is believed."""
        rate = self.rate / (1.0 + float(self.age) / self.settling)
        copy(self.sensed, self.point)
        for node in range(self.root + 1 if self.gappy else self.nodes):  # Side nodes saw guesses.
            _, kernels, first, last = self.place(node)
            if not self.gappy or self.present(first, last) > 0.0:
                if self.movable(node):
                    square = self.lattice == 2 and last - first > 1
                    side = math.ceil(math.sqrt(float(kernels))) if square else kernels
                    ordered = self.lattice == 0 or node < self.groups
                    age = 1.0 if ordered else float(self.age) / float(self.ordering)
                    self.adapt(AWAKE, node, side, kmer.reach(side, age), rate)
                for k in range(self.first_kept[node], self.first_kept[node + 1]):
                    kernel = self.likelihood.indices[k] - self.first_kernel[node]
                    chance = self.likelihood.values[k] / max(self.gains[node], 1e-30)
                    self.average(AWAKE, node, min(max(kernel, 0), kernels - 1), chance)
        self.age += 1

    @sf.learns
    @sf.kernel
    def gather(self) -> None:
        """Take in a sleep's samples."""
        count, readings = self.sizes["sample_count"], self.samples.shape[1]
        for link in range(len(self.link_input)):
            source = self.link_input[link]
            for sample in sf.lanes(0 if source == NONE else count):
                self.pool[link * count + sample] = (
                    self.samples[sample, source]
                    if source < readings
                    else self.sample_poses[sample, source - readings]
                )
        fill(self.wins[SHADOW], 0.0)
        self.tiled, self.tiling = 0, True

    @sf.learns
    @sf.kernel
    def tile(self) -> None:
        """Give the next node new kernels: seeded from the samples, and refined by kMER.

        A motor leaf starts from the kernels that it has, so that its options keep their meaning.
        """
        if self.sizes["sample_count"] == 0:
            return
        node = self.tiled
        place, overlap = self.place(node), self.overlaps[node]
        kernels = self.size(node)
        centres, radii = self.centres[SHADOW], self.radii[SHADOW, node]
        if node >= self.groups:
            count = min(
                int(float(self.samples_per_kernel * kernels) / min(overlap, 1.0)),
                self.sizes["sample_count"],
            )
            seeding.seed(
                centres, place, radii, overlap, self.pool, count, self.point, self.distances
            )
        for _ in range(
            int(self.activations * float(kernels) / overlap) if self.movable(node) else 0
        ):
            self.load(node, sf.random_below(self.sizes["sample_count"]))
            kmer.measure(centres, place, self.point, self.squares[node])
            self.adapt(SHADOW, node, kernels, 0.0, self.rate)
        self.describe_samples(node)
        self.tiled = (node + 1) % self.nodes
        self.tiling = self.tiled > 0

    @sf.learns
    @sf.kernel
    def recode(self) -> None:
        """Encode a batch of archived readings with the new kernels."""
        for row in range(min(self.batch_count, len(self.batch))):
            self.batch_rarities[row] = self.ascend(SHADOW, self.batch[row], self.batch_poses[row])
            self.publish(self.batch_beliefs.indices[row], self.batch_beliefs.values[row], True)

    @sf.learns
    @sf.kernel
    def commit(self) -> None:
        copy(self.centres[SHADOW], self.centres[AWAKE])
        copy(self.means[SHADOW], self.means[AWAKE])
        copy(self.wins[SHADOW], self.wins[AWAKE])
        for node in range(self.nodes):
            copy(self.radii[SHADOW, node], self.radii[AWAKE, node])

    def movable(self, node: int) -> bool:
        return bool(node >= self.groups or (self.plastic and not self.discrete[node]))

    def adapt(self, bank: int, node: int, side: int, reach: float, rate: float) -> None:
        """One kMER step towards `point`, whose distances are in `squares`."""
        place, radii, squares = self.place(node), self.radii[bank, node], self.squares[node]
        _, kernels, first, last = place
        rate /= math.sqrt(float(max(last - first, 1)))
        kmer.share(squares, radii, kernels, side, reach, self.scratch)
        kmer.move(self.centres[bank], place, radii, self.scratch, self.point, rate)
        kmer.resize(radii, squares, kernels, self.overlaps[node], rate, self.fuzzy)

    def average(self, bank: int, node: int, kernel: int, chance: float) -> None:
        """means += chance max(1 / wins, mean_rate) (point - means)"""
        self.wins[bank, self.first_kernel[node] + kernel] += max(chance, 0.0)
        wins = max(self.wins[bank, self.first_kernel[node] + kernel], 1.0)
        rate = chance * max(1.0 / wins, self.mean_rate if bank == AWAKE else 0.0)
        means, row = self.means[bank], self.row(node, kernel)
        for link in sf.lanes(self.first_link[node], self.first_link[node + 1]):
            gap = self.point[link] - means[row + link]
            means[row + link] += 0.0 if math.isnan(gap) else rate * gap

    def load(self, node: int, sample: int) -> None:
        for link in sf.lanes(self.first_link[node], self.first_link[node + 1]):
            self.point[link] = self.pool[link * self.sizes["sample_count"] + sample]

    def describe_samples(self, node: int) -> None:
        """Find a newly tiled node's means, and what it would tell its parent of each sample."""
        at, kernels, first, last = self.place(node)
        for kernel in sf.lanes(kernels):
            for link in range(first, last):
                centre = self.centres[SHADOW, at + (link - first) * kernels + kernel]
                self.means[SHADOW, self.row(node, kernel) + link] = centre
        uplink, alone = self.uplink[node], self.first_message[node] == last
        for sample in range(0 if alone and uplink == NONE else self.sizes["sample_count"]):
            self.load(node, sample)
            self.appraise(SHADOW, node, self.squares[node])
            self.decide(node, self.costs[node])
            self.tell_parent(node)
            for k in range(
                self.first_kept[node], 0 if self.blank[node] else self.first_kept[node + 1]
            ):
                self.average(SHADOW, node, self.best[k], self.chances[k])
            for link in sf.lanes(uplink, uplink if uplink == NONE else uplink + kernels):
                self.pool[link * self.sizes["sample_count"] + sample] = self.point[link]
