import math

import sapience_flow as sf

from ..vectors import copy, fill
from .random_reflex import RandomReflex


class EvolvedReflex(RandomReflex):
    """A reflex that evolves, bout by bout, to sweep the widest range of readings (footnote 16).

    Each bout tries a mutant of the best reflex so far. Its fitness is the sum of the ranges that
    the readings covered. The best one's fitness wanes, so that a lucky bout is not kept for ever.
    """

    mutation: sf.Fraction = 0.5
    """A mutant is sqrt(1 - mutation^2) best + mutation noise. At 1, nothing is inherited."""
    waning: sf.Fraction = 0.02

    in_control = sf.Input("bool[]", neutral=True)
    """Whether the reflex moved the body on the last tick. Only then is it scored."""

    weights = sf.State("float32[groups, n + 1]", learned=True)
    best = sf.State("float32[groups, n + 1]", learned=True)
    fitness = sf.State("float32[]", learned=True)
    highest = sf.State("float32[n]", learned=True)
    lowest = sf.State("float32[n]", learned=True)

    @sf.kernel
    def step(self) -> None:
        if self.wanted:
            self.react()
            self.score()

    def score(self) -> None:
        """Widen the ranges that this bout has covered."""
        for i in sf.lanes(len(self.reading)):
            if self.in_control and not math.isnan(self.reading[i]):
                self.highest[i] = max(self.highest[i], self.reading[i])
                self.lowest[i] = min(self.lowest[i], self.reading[i])

    def draw(self) -> None:
        covered = 0.0
        for i in sf.lanes(len(self.highest)):
            covered += max(self.highest[i] - self.lowest[i], 0.0)
        covered = sf.total(covered)
        self.fitness *= 1.0 - self.waning * float(covered > 0.0)
        if covered > self.fitness:
            self.fitness = covered
            for group in range(len(self.weights)):
                copy(self.weights[group], self.best[group])
        fill(self.highest, -1e30)
        fill(self.lowest, 1e30)
        mutation = self.mutation if self.fitness > 0.0 else 1.0
        inherited = math.sqrt(1.0 - mutation * mutation)
        for group in sf.lanes(len(self.weights)):
            for i in range(self.weights.shape[1]):
                self.weights[group, i] = inherited * self.best[group, i] + mutation * sf.normal()
