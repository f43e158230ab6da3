import math
from typing import ClassVar, Literal

import sapience_flow as sf

from ..segments import starts
from ..vectors import fill, normalise
from .curiosity import Curiosity

LEAST = 1e-30


class InformationGain(Curiosity):
    """Curiosity as the divergence of the posterior from the prior, in nats (section 4.7.2).

    It works the posterior out from the prior and the likelihood, so that an agent cannot reward
    itself by recalling or deciding things. Like prediction error, it is drawn to noise.
    """

    charted: ClassVar = {**Curiosity.charted, "measure": "Model improvement, as information gain"}

    divergence: Literal["kl", "js"] = "kl"
    """Kullback-Leibler (equation 6), or Jensen-Shannon (equations 13 and 14)."""
    over: Literal["root", "all"] = "root"

    first_kernel = sf.Table("int64[nodes + 1]")
    counted = sf.Table("bool[nodes]")
    before = sf.State("float32[kernels]")
    after = sf.State("float32[kernels]")

    @property
    def nodes(self) -> int:
        return len(self.sizes["kernels"].segments)

    @property
    def symmetric(self) -> bool:
        return self.divergence == "js"

    def setup(self) -> None:
        self.first_kernel = starts(self.sizes["kernels"])
        names = [node.name for node in self.sizes["kernels"].segments]
        self.counted = [self.over == "all" or name == "root" or len(names) == 1 for name in names]
        if not self.counted.any():
            raise sf.FlowError("The likelihood has no node named 'root'. Set `over: all`.")

    def gauge(self) -> float:
        fill(self.after, 0.0)
        for i in sf.lanes(len(self.prior)):
            self.before[i] = self.prior[i] + LEAST
        for k in range(len(self.likelihood.values)):
            kernel = self.likelihood.indices[k]
            self.after[kernel] += self.likelihood.values[k] * self.before[kernel]
        gain, nodes = 0.0, 0.0
        for node in range(len(self.counted)):
            if self.counted[node]:
                gain += self.diverge(self.first_kernel[node], self.first_kernel[node + 1])
                nodes += 1.0
        return gain / nodes

    def diverge(self, first: int, last: int) -> float:
        """A node that has seen nothing has gained nothing."""
        normalise(self.before, first, last, 1.0)
        normalise(self.after, first, last, 1.0)
        gain, seen = 0.0, 0.0
        for i in sf.lanes(first, last):
            p, q = self.after[i], self.before[i]
            middle = 0.5 * (p + q)
            gain += 0.5 * (_term(p, middle) + _term(q, middle)) if self.symmetric else _term(p, q)
            seen += p
        return sf.total(gain) if sf.total(seen) > 0.0 else 0.0


def _term(p: float, q: float) -> float:
    return p * math.log(p / max(q, LEAST)) if p > LEAST else 0.0
