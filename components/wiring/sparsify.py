import math

import sapience_flow as sf


class Sparsify(sf.Component):
    """Hands readings straight to a decider, as gain [readings / sqrt(n), 1/2], within 3 gains.

    A missing reading is zero. With no readings at all, so is the constant.
    """

    gain: sf.NonNegative = 1.0

    reading = sf.Input("float32[n]", gaps=True)
    belief = sf.Output("float32[n + 1 of n + 1]")
    batch = sf.Input("float32[batch_rows, n]", gaps=True)
    batch_beliefs = sf.Output("float32[batch_rows, n + 1 of n + 1]")

    @sf.kernel
    def step(self) -> None:
        self.spell_out(self.reading, self.belief)

    @sf.kernel
    def recode(self) -> None:
        for row in sf.lanes(len(self.batch)):
            self.spell_out(self.batch[row], self.batch_beliefs[row])

    def spell_out(self, reading: sf.Array, belief: sf.Sparse) -> None:
        indices, values = belief
        count = len(reading)
        for i in sf.lanes(count):
            value = min(max(reading[i] / math.sqrt(float(count)), -3.0), 3.0)
            indices[i], values[i] = i, 0.0 if math.isnan(reading[i]) else self.gain * value
        indices[count], values[count] = count, 0.5 * self.gain * float(count > 0)
