import sapience_flow as sf

from ..vectors import fill, normalise
from .sequential_memory import SequentialMemory


class NaiveMemory(SequentialMemory):
    """The naive prior of section 4.6, which predicts that nothing changes.

    Give it likelihoods, as section 10.1 does. With posteriors, as in 4.6, all past evidence
    multiplies up and the belief locks in.
    """

    def look_ahead(self, line: sf.Sparse, weights: sf.Array, out: sf.Array) -> None:
        fill(out, 0.0)
        for k in range(self.slots):
            out[line.indices[k] % len(out)] += abs(line.values[k])
        for link in range(len(self.first_kernel) - 1):
            normalise(out, self.first_kernel[link], self.first_kernel[link + 1], 1.0)

    def correct(self, line: sf.Sparse, expected: sf.Array, weights: sf.Array) -> None:
        """It has nothing to learn."""
