"""The components of the files in storage/format_1, which every later version must open.

Change these only as an author who honours old checkpoints would.
"""

import numpy as np

import sapience_flow as sf


class Hiss(sf.Component):
    gain: float = 1.0
    plain = sf.Output("float32[2]")
    compiled = sf.Output("float32[2]")

    def step(self):
        self.plain = self.gain * self.rng.random(2)

    @sf.kernel
    def draw(self):
        for i in sf.lanes(2):
            self.compiled[i] = sf.random()


class Tally(sf.Component):
    """Keeps a learned sum, a ring with an index, a sparse port, and a count outside the flow."""

    x = sf.Input("float32[n]", join=True)
    total = sf.Output("float64[]", learned=True)
    largest = sf.Output("float32[1 of n]")
    ring = sf.State("float32[3]")
    head = sf.State("int64[]", within=(0, 2))

    def setup(self):
        self.calls = np.zeros((), int)

    def step(self):
        self.calls[...] += 1
        self.ring[self.head] = self.x[0]
        self.head = (self.head + 1) % 3
        self.total += float(self.x.astype(float).sum()) + float(self.ring[self.head]) + self.calls
        self.largest = sf.Sparse(self.x.argmax(), self.x.max())

    def export_state(self):
        return {"calls": self.calls}

    def import_state(self, arrays):
        self.calls[...] = arrays["calls"]


ALL = [Hiss, Tally]
