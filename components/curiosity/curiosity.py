"""The ports of every kind of curiosity, and how a measure becomes a reward (section 4.7.3)."""

import math
from typing import ClassVar

import sapience_flow as sf

from ..linear import LinearLearner, nudge
from ..segments import up_to_root
from ..vectors import COUNT

MEASURE, FAMILIARITY = 0, 1


class Curiosity(LinearLearner):
    """Learns what its measure tends to be in each context, and log(1 + visits) to it.

    The reward is its interest, less the mean, in units of the mean deviation, times `gain` and the
    largest external reward so far (or 1). A replayed context earns what it would be likely to now.
    """

    charted: ClassVar = {
        "reward": "Curiosity reward",
        "measure": "Model improvement, as prediction error",
    }

    gain: sf.NonNegative = 0.01
    rate: sf.Fraction = 0.1
    memory: sf.Count = 5_000

    likelihood = sf.Input("float32[kept of kernels]", within=(0, None))
    prior = sf.Input("float32[kernels]", neutral=1, within=(0, 1))
    reading = sf.Input("float32[n]", gaps=True, neutral=0)
    forecast = sf.Input("float32[n]", neutral=0)
    external = sf.Input("float32[]", neutral=0)
    measure = sf.Output("float32[]")
    reward = sf.Output("float32[]")
    replay_contexts = sf.Input("float32[replay_rows, room of archived]")
    replay_follows = sf.Input("bool[replay_rows]")
    replay_curiosity = sf.Output("float32[replay_rows]")

    count = sf.State("int64[]", learned=True, within=COUNT)
    mean = sf.State("float32[]", learned=True)
    deviation = sf.State("float32[]", learned=True)
    stakes = sf.State("float32[]", learned=True)

    @property
    def units(self) -> int:
        return 2

    @property
    def active(self) -> int:
        return up_to_root(self.sizes["kept"])

    def gauge(self) -> float:
        """This tick's measure."""
        raise NotImplementedError

    def interest(self, measure: float, familiarity: float) -> float:
        return measure

    @sf.kernel
    def step(self) -> None:
        """1f: reward this tick."""
        self.consult(self.likelihood)
        self.measure, familiarity = self.gauge(), max(self.outputs[FAMILIARITY], 0.0)
        if self.learning:
            novelty = math.exp(-familiarity)
            self.change[MEASURE] = max(self.rate, novelty) * (self.measure - self.outputs[MEASURE])
            self.change[FAMILIARITY] = math.log1p(novelty)
            nudge(self.likelihood, self.active, self.weights, self.change)
            self.stakes = max(self.stakes, abs(self.external))
        self.reward = self.worth(self.interest(self.measure, familiarity))

    @sf.learns
    @sf.kernel
    def replay(self) -> None:
        for row in range(len(self.replay_follows)):
            if self.replay_follows[row]:
                self.consult(self.replay_contexts[row])
                measure, familiarity = self.outputs[MEASURE], self.outputs[FAMILIARITY]
                interest = self.interest(max(measure, 0.0), max(familiarity, 0.0))
                self.replay_curiosity[row] = self.worth(interest)

    def worth(self, interest: float) -> float:
        if self.learning:
            self.count += 1
            rate = 1.0 / float(min(max(self.count, 1), self.memory))
            self.mean += rate * (interest - self.mean)
            self.deviation += rate * (abs(interest - self.mean) - self.deviation)
        scale = self.gain * (self.stakes if self.stakes > 0.0 else 1.0)
        return float(
            scale * min(max((interest - self.mean) / max(self.deviation, 1e-12), -10.0), 10.0)
        )
