"""The upward pass, from readings to each node's likelihood, which waking and sleep share."""

import math
from typing import Literal

import sapience_flow as sf

from ..segments import NONE
from . import kmer
from .posterior import keep_cheapest, next_rank, position, softmin
from .tree import SHADOW, Tree

LEAST_CHANCE = 1e-30


class Ascent(Tree):
    messages: Literal["thesis", "kernel", "exact"] = "kernel"
    width: sf.Positive = 0.75
    """A kernel's deviation, as a share of its radius."""
    normalised: bool = False
    """Whether a kernel's density has the factor 1 / deviation^inputs, as in equation 3."""
    tapered: bool = False
    """Whether kept chances are lowered by the next best, so that none jumps as it is dropped."""
    faint: sf.Fraction = 0.05
    """A kernel below this share of its node's greatest chance is left out of outputs and priors."""
    rarity_power: sf.NonNegative = 1.5

    point = sf.State("float32[links]", gaps=True)
    squares = sf.State("float32[nodes, widest]")
    costs = sf.State("float32[nodes, widest]")
    gappy = sf.State("bool[]")
    blank = sf.State("bool[nodes]")
    ranks = sf.State("int32[nodes, widest]")
    best = sf.State("int32[kept]", within=(0, "widest - 1"))
    chances = sf.State("float32[kept]")
    guesses = sf.State("float32[n + m]")

    @property
    def exact(self) -> bool:
        return self.messages == "exact"

    def ascend(self, bank: int, reading: sf.Array, pose: sf.Array) -> float:
        """Pass likelihoods from the leaves to the root, and return the reading's rarity."""
        for link in sf.lanes(len(self.point)):
            source = self.source(bank, link)
            if source != NONE:
                value = reading[source] if source < len(reading) else pose[source - len(reading)]
                self.point[link] = value * self.focus[bank, source]
        self.gappy = count_gaps(reading) + count_gaps(pose) > 0
        for tier in range(self.tiers):
            first, last = self.tier(tier)
            if self.gappy and first == self.root + 1:
                self.fill_side_nodes(bank)
            for node in sf.teams(first, last):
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
        if self.exact:  # Only the node's own readings are Gaussian.
            last = self.first_message[node]
            kmer.measure(self.centres[bank], (at, kernels, first, last), self.point, costs)
        for i in sf.lanes(kernels):
            costs[i] = self.gaussian(costs[i] if self.exact else squares[i], radii[i])
        if self.normalised:
            inputs = self.present(first, last)
            for i in sf.lanes(kernels):
                costs[i] += inputs * _log_size(radii[i])
        if self.exact:
            for k in range(self.first_child[node], self.first_child[node + 1]):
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
        normaliser = float(count) * _log_size(radius) if self.normalised else 0.0
        return self.gaussian(total, radius) + normaliser

    def decide(self, node: int, costs: sf.Array) -> None:
        """Put the node's cheapest kernels in `best`, with their `chances`."""
        first, last = self.first_kept[node], self.first_kept[node + 1]
        count, cut_off = self.size(node), math.inf
        rank = keep_cheapest(costs, self.ranks[node], count, self.best, first, last)
        if self.tapered and last - first < count:
            cut_off = costs[position(next_rank(self.ranks[node], count, rank), count)]
        softmin(costs, cut_off, self.best, self.chances, first, last)

    def tell_parent(self, node: int) -> None:
        """A node that has seen nothing is itself missing to its parent."""
        first, blank = self.uplink[node], self.blank[node]
        if first == NONE:
            return
        for link in sf.lanes(first, first + self.size(node)):
            self.point[link] = math.nan if blank else 0.0
        if not blank:
            for k in range(self.first_kept[node], self.first_kept[node + 1]):
                self.point[first + self.best[k]] = self.chances[k]

    def guess(self, bank: int, node: int) -> None:
        """What the node's best kernels make of each of its readings."""
        for link in sf.lanes(self.first_link[node], self.first_message[node]):
            mean = 0.0
            for k in range(self.first_kept[node], self.first_kept[node + 1]):
                mean += self.chances[k] * self.means[bank, self.row(node, self.best[k]) + link]
            source = self.link_input[link]
            self.guesses[source] = mean / self.focus[bank, source]

    def fill_side_nodes(self, bank: int) -> None:
        """Side nodes get no messages, so they see the root's guess at a missing reading."""
        self.guess(bank, self.root)
        direct = self.first_message[self.root] > self.first_link[self.root]
        for link in sf.lanes(self.first_link[self.root + 1], len(self.point)):
            if direct and not self.blank[self.root] and math.isnan(self.point[link]):
                source = self.source(bank, link)
                self.point[link] = self.guesses[source] * self.focus[bank, source]

    def publish(self, bank: int, belief: sf.Sparse, hide_blanks: bool) -> None:
        """Write every node's best kernels, times its gain, as one sparse vector."""
        indices, values = belief
        for node in sf.lanes(self.nodes):
            hidden = hide_blanks and self.blank[node]
            gain = 0.0 if hidden else self.gains[node] * self.emphasis[bank, node]
            for k in range(self.first_kept[node], self.first_kept[node + 1]):
                indices[k] = self.first_kernel[node] + self.best[k]
                heard = self.chances[k] >= self.faint * self.chances[self.first_kept[node]]
                values[k] = gain * self.chances[k] if heard else 0.0


def count_gaps(values: sf.Array) -> int:
    gaps = 0
    for i in sf.lanes(len(values)):
        gaps += math.isnan(values[i])
    return sf.total(gaps)


def _log_size(radius: float) -> float:
    """Equation 3's normaliser for one input, less a constant so that no cost is negative."""
    return math.log(max(radius / kmer.SMALLEST_RADIUS, 1.0))
