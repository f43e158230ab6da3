import math

import sapience_flow as sf


class Sparsify(sf.Component):
    """Hands readings, and a constant one, straight to a decider. A missing reading is zero."""

    reading = sf.Input("float32[n]", gaps=True)
    belief = sf.Output("float32[n + 1 of n + 1]")
    batch = sf.Input("float32[batch_rows, n]", gaps=True)
    batch_beliefs = sf.Output("float32[batch_rows, n + 1 of n + 1]")

    @sf.kernel
    def step(self) -> None:
        _spell_out(self.reading, self.belief)

    @sf.kernel
    def recode(self) -> None:
        for row in sf.lanes(len(self.batch)):
            _spell_out(self.batch[row], self.batch_beliefs[row])


def _spell_out(reading: sf.Array, belief: sf.Sparse) -> None:
    indices, values = belief
    for i in sf.lanes(len(values)):
        value = reading[i] if i < len(reading) else 1.0
        indices[i], values[i] = i, 0.0 if math.isnan(value) else value
