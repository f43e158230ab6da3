import math

import numpy as np

import sapience_flow as sf

from ..motor.variables import bounds
from ..segments import is_image, starts
from ..vectors import COUNT, copy, stretches

OPENING = 5
"""Statistics start from this many readings, less their least and greatest, which may be spikes."""
STREAK = 5
"""This many far readings in a row are a real change."""
BLOCK = 256
"""The readings that one team scales."""


class Scaler(sf.Component):
    """Standardises readings, z = (x - mean) / deviation, on a scale that changes only on `commit`.

    A one-hot reading passes as it is, and an image's pixels share one deviation. A constant reading
    gives zero, as does every number until it is `ready`. A spike is a reading more than `limit`
    deviations out, and not within finite bounds that the body gives. It counts as missing.
    """

    memory: sf.Count = 100_000
    """The statistics follow about this many readings."""
    limit: sf.Positive = 100.0
    """The largest |z|."""

    reading = sf.Input("float32[n]", gaps=True)
    scaled = sf.Output("float32[n]", gaps=True)
    ready = sf.Output("bool[]", learned=True)
    samples = sf.Input("float32[sample_count, n]", gaps=True, neutral=0)
    scaled_samples = sf.Output("float32[sample_count, n]", learned=True, gaps=True)
    batch = sf.Input("float32[batch_rows, n]", gaps=True)
    scaled_batch = sf.Output("float32[batch_rows, n]", learned=True, gaps=True)

    trusted = sf.Table("float32[2, n]")
    one_hot = sf.Table("bool[n]")
    first_entry = sf.Table("int64[modalities + 1]")
    pooled = sf.Table("bool[modalities]")

    count = sf.State("int64[n]", learned=True, within=COUNT)
    streak = sf.State("int64[n]", learned=True, within=COUNT)
    opening = sf.State(f"float32[n, {OPENING}]", learned=True)
    mean = sf.State("float64[n]", learned=True)
    variance = sf.State("float64[n]", learned=True, within=(0, None))
    offset = sf.State("float32[n]", learned=True)
    gain = sf.State("float32[n]", learned=True)
    new_offset = sf.State("float32[n]", learned=True)
    new_gain = sf.State("float32[n]", learned=True)

    @property
    def modalities(self) -> int:
        return len(self.sizes["n"].segments)

    def setup(self) -> None:
        self.first_entry = starts(self.sizes["n"])
        for modality, (segment, span) in enumerate(self.sizes["n"].spans()):
            self.one_hot[span], self.pooled[modality] = segment.kind == "choice", is_image(segment)
            ends = np.reshape(bounds(segment), (-1, 2))
            ends[np.isinf(ends).any(axis=1)] = (1, 0)  # An empty range: nothing is trusted.
            always = segment.kind == "choice" or is_image(segment)
            self.trusted[:, span] = [[-3e38], [3e38]] if always else ends.T
        self.gain = self.one_hot

    @sf.kernel
    def step(self) -> None:
        for block in sf.teams(stretches(len(self.reading), BLOCK)):
            first, last = BLOCK * block, min(BLOCK * (block + 1), len(self.reading))
            for i in sf.lanes(first, last):
                self.scaled[i] = self.standard(self.reading[i], i, self.offset, self.gain)
            for i in sf.lanes(first, last):
                if not math.isnan(self.reading[i]):
                    self.note(self.reading[i], i)

    @sf.kernel
    def refresh(self) -> None:
        """Fix the next scale, and put a sleep's samples on it."""
        for modality in range(len(self.pooled)):
            first, last, shared = self.first_entry[modality], self.first_entry[modality + 1], 0.0
            for i in sf.lanes(first, last):
                shared += self.variance[i]
            shared = sf.total(shared) / float(max(last - first, 1))
            for i in sf.lanes(first, last):
                variance = shared if self.pooled[modality] else self.variance[i]
                deviation = 1.0 if self.one_hot[i] else math.sqrt(variance)
                self.new_offset[i] = 0.0 if self.one_hot[i] else self.mean[i]
                self.new_gain[i] = 1.0 / deviation if deviation > 1e-30 else 0.0
        self.preview(self.samples, self.scaled_samples)

    @sf.kernel
    def recode(self) -> None:
        """Put a batch of archived readings on the next scale."""
        self.preview(self.batch, self.scaled_batch)

    @sf.kernel
    def commit(self) -> None:
        copy(self.new_offset, self.offset)
        copy(self.new_gain, self.gain)
        self.ready = True

    def note(self, reading: float, i: int) -> None:
        self.streak[i] = self.streak[i] + 1 if math.isnan(self.scaled[i]) else 0
        if self.count[i] < OPENING:
            self.begin(reading, i)
        elif self.streak[i] == 0 or self.streak[i] >= STREAK:
            self.count[i] += 1
            self.absorb(reading, i, min(self.count[i] - 2, self.memory))

    def begin(self, reading: float, i: int) -> None:
        """Keep the opening readings in order, and take in the middle ones once all have come."""
        at, opening = self.count[i], self.opening[i]
        while at > 0 and opening[at - 1] > reading:
            opening[at] = opening[at - 1]
            at -= 1
        opening[at] = reading
        self.count[i] += 1
        if self.count[i] == OPENING:
            for middle in range(1, OPENING - 1):
                self.absorb(opening[middle], i, middle)

    def absorb(self, reading: float, i: int, count: int) -> None:
        rate, surprise = 1.0 / float(max(count, 1)), reading - self.mean[i]
        self.mean[i] += rate * surprise
        self.variance[i] = (1.0 - rate) * (self.variance[i] + rate * surprise * surprise)

    def is_spike(self, reading: float, i: int) -> bool:
        surprise, variance = reading - self.mean[i], self.limit * self.limit * self.variance[i]
        outside = (reading < self.trusted[0, i]) | (reading > self.trusted[1, i])
        return bool(outside & (variance > 0.0) & (variance < surprise * surprise))

    def preview(self, readings: sf.Array, scaled: sf.Array) -> None:
        for row in sf.lanes(len(readings)):
            for i in range(readings.shape[1]):
                scaled[row, i] = self.standard(readings[row, i], i, self.new_offset, self.new_gain)

    def standard(self, reading: float, i: int, offset: sf.Array, gain: sf.Array) -> float:
        z = min(max((float(reading) - offset[i]) * gain[i], -self.limit), self.limit)
        return math.nan if math.isnan(reading) | self.is_spike(reading, i) else float(z)
