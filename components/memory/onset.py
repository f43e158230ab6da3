import math

import sapience_flow as sf

from ..vectors import fill


class Onset(sf.Component):
    """Notices when a reading jumps: by more than `least`, and by `ratio` times its median change.

    After a jump away from zero, which is a scaled reading's mean, something has appeared that may
    be worth remembering. So it has on an episode's first tick. Until a jump either way has
    `interrupted` the episode, nothing has gone out of sight.
    """

    least: sf.NonNegative = 2.0
    """In the readings' own units, which after a Scaler are deviations."""
    ratio: sf.NonNegative = 4.0
    rate: sf.Fraction = 0.01
    """The step of the running median, as a share of it."""

    reading = sf.Input("float32[n]", gaps=True)
    changed = sf.Output("bool[]")
    interrupted = sf.Output("bool[]")
    batch = sf.Input("float32[batch_rows, n]", gaps=True)
    batch_follows = sf.Input("bool[batch_rows]")
    batch_count = sf.Input("int64[]")
    batch_interrupted = sf.Output("bool[batch_rows]", learned=True)

    median = sf.State("float32[n]", initial=0.1, learned=True, within=(0, None))
    last = sf.State("float32[n]", gaps=True)
    mid_episode = sf.State("bool[]")
    new_last = sf.State("float32[n]", learned=True, gaps=True)
    new_interrupted = sf.State("bool[]", learned=True)

    @sf.kernel
    def step(self) -> None:
        if not self.mid_episode:
            fill(self.last, math.nan)
        for i in sf.lanes(len(self.reading)):
            change = abs(self.reading[i] - self.last[i])
            step = self.rate * (float(change > self.median[i]) - float(change < self.median[i]))
            self.median[i] = max(self.median[i] * (1.0 + step), 1e-3)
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
            jumped = abs(reading[i] - last[i]) > max(self.least, self.ratio * self.median[i])
            jumps += jumped
            onsets += jumped and abs(reading[i]) > abs(last[i])
            last[i] = reading[i]
        return sf.total(jumps), sf.total(onsets)
