"""How the belief network's kernels learn from one sample, as from the live stream in step 1e."""

import math
from typing import Literal

import sapience_flow as sf

from ..vectors import COUNT, copy
from . import kmer
from .inference import Inference
from .tree import AWAKE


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

    plastic = sf.Input("bool[]", neutral=True)
    """Whether motor kernels may move. That changes what each option means."""

    age = sf.State("int64[]", learned=True, within=COUNT)
    wins = sf.State("float32[2, kernels]", learned=True, within=(0, None))

    @property
    def fuzzy(self) -> bool:
        return self.rule == "fuzzy"

    @sf.learns
    @sf.kernel
    def learn(self) -> None:
        """1e: one kMER step for each node, on what was sensed rather than on what is believed."""
        copy(self.sensed, self.point)
        for tier in range(self.tiers):
            first, last = self.tier(tier)
            for node in sf.teams(first, last):
                if not self.gappy or self.has_sensed(node):
                    self.learn_node(node, self.rate / (1.0 + float(self.age) / self.settling))
        self.age += 1

    def has_sensed(self, node: int) -> bool:
        """On a tick with gaps. Side nodes then saw guesses."""
        first, last = self.first_link[node], self.first_link[node + 1]
        return node <= self.root and self.present(first, last) > 0.0

    def learn_node(self, node: int, rate: float) -> None:
        _, kernels, first, last = self.place(node)
        if self.movable(node):
            square = self.lattice == 2 and last - first > 1
            side = math.ceil(math.sqrt(float(kernels))) if square else kernels
            ordered = self.lattice == 0 or node < self.groups
            age = 1.0 if ordered else float(self.age) / float(self.ordering)
            self.adapt(AWAKE, node, side, kmer.reach(side, age), rate)
        for k in range(self.first_kept[node], self.first_kept[node + 1]):
            self.average(AWAKE, node, min(self.sensed_best[k], kernels - 1), self.sensed_chances[k])

    def movable(self, node: int) -> bool:
        return bool((node >= self.groups or self.plastic) and not self.tabular[node])

    def adapt(self, bank: int, node: int, side: int, reach: float, rate: float) -> None:
        """One kMER step towards `point`, whose distances are in `squares`."""
        place, radii, squares = self.place(node), self.radii[bank, node], self.squares[node]
        _, kernels, first, last = place
        rate /= math.sqrt(float(max(last - first, 1)))
        kmer.share(squares, radii, kernels, side, reach, self.scratch[node])
        kmer.move(self.centres[bank], place, radii, self.scratch[node], self.point, rate)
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
