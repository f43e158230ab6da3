import math

import sapience_flow as sf

from ..vectors import COUNT, copy


class Scaler(sf.Component):
    """Standardises readings, z = (x - mean) / deviation, on a scale that changes only in sleep.

    The statistics follow the last `memory` readings. A one-hot reading is only centred, and a
    constant one gives zero, as does every reading until the first sleep has ended.
    """

    memory: sf.Count = 100_000
    limit: sf.Positive = 100.0
    """The largest |z|."""

    reading = sf.Input("float32[n]")
    scaled = sf.Output("float32[n]")
    samples = sf.Input("float32[sample_count, n]")
    scaled_samples = sf.Output("float32[sample_count, n]", learned=True)
    batch = sf.Input("float32[batch_rows, n]")
    scaled_batch = sf.Output("float32[batch_rows, n]", learned=True)

    one_hot = sf.Table("bool[n]")
    count = sf.State("int64[]", learned=True, within=COUNT)
    mean = sf.State("float64[n]", learned=True)
    variance = sf.State("float64[n]", learned=True, within=(0, None))
    offset = sf.State("float32[n]", learned=True)
    gain = sf.State("float32[n]", learned=True)
    new_offset = sf.State("float32[n]", learned=True)
    new_gain = sf.State("float32[n]", learned=True)

    def setup(self) -> None:
        for segment, span in self.sizes["n"].spans():
            self.one_hot[span] = segment.kind == "choice"

    @sf.kernel
    def step(self) -> None:
        self.standardise(self.reading, self.offset, self.gain, self.scaled)
        self.count += 1
        rate = 1.0 / min(self.count, self.memory)
        for i in sf.lanes(len(self.reading)):
            surprise = self.reading[i] - self.mean[i]
            self.mean[i] += rate * surprise
            self.variance[i] = (1.0 - rate) * (self.variance[i] + rate * surprise * surprise)

    @sf.kernel
    def refresh(self) -> None:
        """Fix the next scale, and put the sleep's samples on it."""
        for i in sf.lanes(len(self.mean)):
            deviation = 1.0 if self.one_hot[i] else math.sqrt(self.variance[i])
            self.new_offset[i] = self.mean[i]
            self.new_gain[i] = 1.0 / deviation if deviation > 1e-30 else 0.0
        self.preview(self.samples, self.scaled_samples)

    @sf.kernel
    def rescale(self) -> None:
        """Put a batch of archived readings on the next scale."""
        self.preview(self.batch, self.scaled_batch)

    @sf.kernel
    def commit(self) -> None:
        copy(self.new_offset, self.offset)
        copy(self.new_gain, self.gain)

    def preview(self, readings: sf.Array, scaled: sf.Array) -> None:
        for row in sf.lanes(len(readings)):
            self.standardise(readings[row], self.new_offset, self.new_gain, scaled[row])

    def standardise(
        self, reading: sf.Array, offset: sf.Array, gain: sf.Array, scaled: sf.Array
    ) -> None:
        for i in sf.lanes(len(reading)):
            scaled[i] = min(max((reading[i] - offset[i]) * gain[i], -self.limit), self.limit)
