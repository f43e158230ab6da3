import math

import sapience_flow as sf

from ..vectors import fill, track_median


class Onset(sf.Component):
    """Notices when a reading jumps: by more than `least`, and by `ratio` times its median change.

    After a jump away from zero, which is a scaled reading's mean, something has appeared that may
    be worth remembering. So it has on an episode's first tick. Until a jump either way has
    `interrupted` the episode, nothing has gone out of sight.

    In a choice among a `few`, every change is a jump, and what appears is news if it is `rare`.
    A choice among more never jumps.
    """

    least: sf.NonNegative = 2.0
    """In the readings' own units, which after a Scaler are deviations."""
    ratio: sf.NonNegative = 4.0
    rate: sf.Fraction = 0.01
    """The step of the running median, as a share of it."""
    few: sf.Count = 10
    rare: sf.Fraction = 0.15
    """As a share of the ticks."""

    reading = sf.Input("float32[n]", gaps=True)
    changed = sf.Output("bool[]")
    interrupted = sf.Output("bool[]")
    batch = sf.Input("float32[batch_rows, n]", gaps=True)
    batch_follows = sf.Input("bool[batch_rows]")
    batch_count = sf.Input("int64[]")
    batch_interrupted = sf.Output("bool[batch_rows]", learned=True)

    thresholds = sf.Table("float32[2, n]")
    """For each reading, `least` and `ratio`."""
    one_hot = sf.Table("bool[n]")
    frequency = sf.State("float32[n]", learned=True)
    median = sf.State("float32[n]", initial=0.1, learned=True, within=(0, None))
    last = sf.State("float32[n]", gaps=True)
    mid_episode = sf.State("bool[]")
    new_last = sf.State("float32[n]", learned=True, gaps=True)
    new_interrupted = sf.State("bool[]", learned=True)

    def setup(self) -> None:
        self.thresholds[0], self.thresholds[1] = self.least, self.ratio
        for segment, span in self.sizes["n"].spans():
            if segment.kind == "choice":
                self.one_hot[span] = True
                self.thresholds[:, span] = [[0.5 if segment.size <= self.few else 2], [0]]

    @sf.kernel
    def step(self) -> None:
        if not self.mid_episode:
            fill(self.last, math.nan)
        for i in sf.lanes(len(self.reading)):
            change = abs(self.reading[i] - self.last[i])
            self.median[i] = track_median(self.median[i], change, self.rate)
            self.frequency[i] += self.rate * (float(self.reading[i] > 0.5) - self.frequency[i])
        jumps, onsets = self.compare(self.reading, self.last)
        self.changed = onsets > 0 or not self.mid_episode
        self.interrupted = jumps > 0 or self.interrupted
        self.mid_episode = True

    @sf.learns
    @sf.kernel
    def recode(self) -> None:
        for row in range(min(self.batch_count, len(self.batch))):
            if not self.batch_follows[row]:
                fill(self.new_last, math.nan)
                self.new_interrupted = False
            jumps, _ = self.compare(self.batch[row], self.new_last)
            self.new_interrupted = jumps > 0 or self.new_interrupted
            self.batch_interrupted[row] = self.new_interrupted

    def compare(self, reading: sf.Array, last: sf.Array) -> tuple[int, int]:
        """Count jumps and onsets since the last readings, and replace those. A gap is neither."""
        jumps, onsets = 0, 0
        for i in sf.lanes(len(reading)):
            least = max(self.thresholds[0, i], self.thresholds[1, i] * self.median[i])
            jumped = abs(reading[i] - last[i]) > least
            jumps += jumped
            common = self.one_hot[i] and self.frequency[i] > self.rare
            onsets += jumped and abs(reading[i]) > abs(last[i]) and not common
            last[i] = reading[i]
        return sf.total(jumps), sf.total(onsets)
