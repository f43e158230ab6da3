"""Which readings matter to the decider, and so how much each counts in the belief network."""

import math
from typing import Annotated

import numpy as np
from annotated_types import Gt, Le

import sapience_flow as sf

from ..vectors import fill
from .learning import Learning
from .tree import AWAKE, SHADOW

VALUE, PREFERENCE, SPREAD, FLICKER, FORESEEN, MISTAKEN, STILL, TICKS = range(8)
"""What is summed for each reading."""
SWITCH = 0.7
"""The gradient that a number is given if it almost never changes, as a share of the greatest."""
LAWFUL, LAWLESS = 0.35, 0.45
"""Trust falls from 1 to 0 as this share of a number's foreseen change goes the wrong way."""
GRAIN = 0.1
"""Gradients are blurred by this variance, or a switch's needle-thin kernels would swamp them."""


class Attention(Learning):
    """Each number that the root sees directly has a `focus`, which multiplies it in all distances.

    Awake, `attend` sums the gradients of the decider's value and preference along each number. The
    next sleep then sets focus = sqrt(trust gradient), as a share of the greatest. Trust is low for
    a number that flickers like noise, or drifts in a way that cannot be foreseen. One that seldom
    changes, such as a switch, may have no gradient to show, so it is given one. The pair nodes go
    to the numbers with the most focus.
    """

    least_focus: Annotated[float, Gt(0), Le(1)] = 0.03
    least_trust: sf.Fraction = 0.02
    heard_leaves: sf.Count | None = None
    """Given this and `stakes`, only so many numbers have their side leaves heard, by focus."""

    stakes = sf.Input("float32[2, context]", neutral=0)
    """The decider's weights for each slot of its context, which begins with the likelihood."""
    foreseen = sf.Input("float32[n]", neutral=0, gaps=True)
    """The change in each reading that was expected on this tick."""
    attended = sf.Output("float32[numbers]", gaps=True)
    """The numbers that the root sees, each times its share of the focus."""

    number_at = sf.Table("int32[numbers]")
    gradients = sf.State("float32[2, n]")
    last_reading = sf.State("float32[n]", gaps=True, initial=math.nan)
    sums = sf.State("float64[8, n]", learned=True, within=(0, None))
    shares = sf.State("float32[2, numbers]", learned=True, initial=1)

    @property
    def numbers(self) -> int:
        return len(self.layout.numbers)

    @property
    def heard(self) -> int:
        return self.heard_leaves or self.numbers

    def setup(self) -> None:
        super().setup()
        self.number_at = np.array(self.layout.numbers, int)

    @sf.kernel
    def heed(self) -> None:
        self.show(AWAKE, self.reading, self.attended)

    @sf.learns
    @sf.kernel
    def attend(self) -> None:
        if self.gappy or self.stakes.shape[1] < len(self.best):
            return
        for row in range(2):
            fill(self.gradients[row], 0.0)
            for node in range(self.root, self.nodes):
                self.differentiate(node, self.stakes[row], self.gradients[row])
        for k in sf.lanes(len(self.number_at)):
            i = self.number_at[k]
            reading, change = self.reading[i], self.reading[i] - self.last_reading[i]
            self.last_reading[i] = reading
            foreseen = self.foreseen[i]
            if not math.isnan(change * foreseen):
                self.sums[VALUE, i] += abs(self.gradients[VALUE, i])
                self.sums[PREFERENCE, i] += abs(self.gradients[PREFERENCE, i])
                self.sums[SPREAD, i] += reading * reading
                self.sums[FLICKER, i] += change * change
                self.sums[FORESEEN, i] += abs(foreseen)
                self.sums[MISTAKEN, i] += abs(foreseen) * float(change * foreseen < 0.0)
                self.sums[STILL, i] += float(change == 0.0)
                self.sums[TICKS, i] += 1.0

    def differentiate(self, node: int, weights: sf.Array, gradient: sf.Array) -> None:
        """gradient += gain sum of chance (weight - mean weight) (centre - input) / deviation^2"""
        if self.tabular[node]:
            return
        at, kernels, first, _ = self.place(node)
        mean, gain = 0.0, self.gains[node] * self.emphasis[AWAKE, node]
        for k in range(self.first_kept[node], self.first_kept[node + 1]):
            mean += self.sensed_chances[k] * weights[k]
        for link in sf.lanes(first, self.first_message[node]):
            source, pull = self.source(AWAKE, link), 0.0
            focus = self.focus[AWAKE, source]
            for k in range(self.first_kept[node], self.first_kept[node + 1]):
                kernel = min(self.sensed_best[k], kernels - 1)
                gap = (
                    self.centres[AWAKE, at + (link - first) * kernels + kernel] - self.sensed[link]
                )
                deviation = self.width * self.radii[AWAKE, node, kernel]
                blurred = deviation * deviation + GRAIN * focus * focus
                pull += self.sensed_chances[k] * (weights[k] - mean) * gap / max(blurred, 1e-12)
            gradient[source] += gain * focus * pull

    def show(self, bank: int, reading: sf.Array, attended: sf.Array) -> None:
        for k in sf.lanes(len(attended)):
            attended[k] = self.shares[bank, k] * reading[self.number_at[k]]

    def refocus(self) -> None:
        """Work out the shadow's focus, and let what has been summed so far fade."""
        count, focus = len(self.number_at), self.focus[SHADOW]
        value, preference, greatest = self.most(VALUE), self.most(PREFERENCE), 0.0
        for k in sf.lanes(count):
            i = self.number_at[k]
            gradient = max(self.sums[VALUE, i] / value, self.sums[PREFERENCE, i] / preference, 1e-3)
            gradient = max(gradient, SWITCH * self.sums[STILL, i] / max(self.sums[TICKS, i], 1.0))
            focus[i] = math.sqrt(self.trust(i) * gradient) if self.sums[SPREAD, i] > 0.0 else 1e-3
            greatest = max(greatest, focus[i])
        greatest, energy = max(sf.largest(greatest), 1e-3), 0.0
        for k in sf.lanes(count):
            i = self.number_at[k]
            focus[i] = max(focus[i] / greatest, self.least_focus)
            energy += focus[i] * focus[i]
            for row in range(len(self.sums)):
                self.sums[row, i] *= 0.5
        typical = math.sqrt(max(sf.total(energy), 1e-30) / float(max(count, 1)))
        for k in sf.lanes(count):
            self.shares[SHADOW, k] = focus[self.number_at[k]] / typical
            self.partners[SHADOW, self.number_at[self.rank(self.number_at[k])]] = self.number_at[k]
        self.emphasise(self.first_leaf, self.first_pair, 0.5)
        self.emphasise(self.first_pair, self.nodes, 1.0)

    def trust(self, i: int) -> float:
        steady = 2.0 - self.sums[FLICKER, i] / max(self.sums[SPREAD, i], 1e-30)
        mistaken = self.sums[MISTAKEN, i] / max(self.sums[FORESEEN, i], 1e-30)
        lawful = (LAWLESS - mistaken) / (LAWLESS - LAWFUL)
        return float(min(max(min(steady, lawful), self.least_trust), 1.0))

    def most(self, row: int) -> float:
        greatest = 1e-300
        for k in sf.lanes(len(self.number_at)):
            greatest = max(greatest, self.sums[row, self.number_at[k]])
        return sf.largest(greatest)

    def rank(self, i: int) -> int:
        """How many numbers come before one, in order of focus."""
        own, ahead = self.focus[SHADOW, i], 0
        for k in range(len(self.number_at)):
            focus = self.focus[SHADOW, self.number_at[k]]
            ahead += int(focus > own or (focus == own and self.number_at[k] < i))
        return ahead

    def is_silenced(self, node: int) -> bool:
        links = self.first_message[node] - self.first_link[node]
        lone = node < self.first_pair and links == 1 and not self.tabular[node]
        guided = self.stakes.shape[1] >= len(self.best)
        return bool(
            guided and lone and self.rank(self.link_input[self.first_link[node]]) >= self.heard
        )

    def emphasise(self, first: int, last: int, power: float) -> None:
        """Share a level's gain among its nodes, by the product of each one's focus to a power."""
        emphasis, energy = self.emphasis[SHADOW], 0.0
        for node in sf.lanes(first, last):
            logarithm = 0.0
            for link in range(self.first_link[node], self.first_message[node]):
                logarithm += math.log(max(self.focus[SHADOW, self.source(SHADOW, link)], 1e-6))
            emphasis[node] = (
                0.0 if self.is_silenced(node) else math.exp(power * min(logarithm, 0.0))
            )
            energy += emphasis[node] * emphasis[node]
        typical = math.sqrt(max(sf.total(energy), 1e-30) / float(max(last - first, 1)))
        for node in sf.lanes(first, last):
            emphasis[node] /= typical
