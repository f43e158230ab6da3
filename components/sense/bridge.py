import math

import sapience_flow as sf

from ..vectors import fill, track_median

LEVEL, CHANGE, TREND, AGE = range(4)
"""A reading's track: its last value, last change and recent change, and the ticks since seen."""
NEVER = 1e9
TREND_RATE, MEDIAN_RATE = 0.3, 0.05


class Bridge(sf.Component):
    """Bridges short gaps in a reading by dead reckoning. Other gaps stay, to be inferred.

    It learns each reading's change as linear in its last change, its trend and the action. The
    delta rule works in units of the median change, and clips errors, so a collision teaches little.
    A gap is bridged while its length times that guess's mean error is within `tolerance`.
    """

    tolerance: sf.NonNegative = 0.8
    """In the readings' own units, which after a Scaler are deviations."""
    longest: sf.Count = 5
    rate: sf.Fraction = 0.1

    reading = sf.Input("float32[n]", gaps=True)
    executed = sf.Input("float32[m]", neutral=0, gaps=True)
    bridged = sf.Output("float32[n]", gaps=True)
    foreseen = sf.Output("float32[n]", gaps=True)
    """The change in each reading that it expected on this tick."""
    batch = sf.Input("float32[batch_rows, n]", gaps=True)
    batch_poses = sf.Input("float32[batch_rows, m]", neutral=0, gaps=True)
    batch_follows = sf.Input("bool[batch_rows]")
    batch_count = sf.Input("int64[]")
    bridged_batch = sf.Output("float32[batch_rows, n]", learned=True, gaps=True)

    momentum = sf.State("float32[n, 2]", learned=True)
    response = sf.State("float32[n, m]", learned=True)
    median = sf.State("float32[n]", initial=0.1, learned=True, within=(0, None))
    mean_error = sf.State("float32[n]", learned=True)
    track = sf.State("float32[n, 4]", initial=NEVER)
    new_track = sf.State("float32[n, 4]", initial=NEVER, learned=True)

    @sf.kernel
    def step(self) -> None:
        for i in sf.lanes(len(self.reading)):
            self.foreseen[i] = 0.0
            if self.track[i, AGE] == 0.0:
                self.foreseen[i] = self.reckon(i, self.executed, self.track[i])
                self.correct(i, self.track[i])
            self.bridged[i] = self.follow(i, self.reading[i], self.executed, self.track[i])

    @sf.learns
    @sf.kernel
    def recode(self) -> None:
        for row in range(min(self.batch_count, len(self.batch))):
            for i in sf.lanes(len(self.new_track)):
                if not self.batch_follows[row]:
                    fill(self.new_track[i], NEVER)
                reading, action = self.batch[row, i], self.batch_poses[row]
                self.bridged_batch[row, i] = self.follow(i, reading, action, self.new_track[i])

    def reckon(self, i: int, action: sf.Array, track: sf.Array) -> float:
        change = self.momentum[i, 0] * track[CHANGE] + self.momentum[i, 1] * track[TREND]
        for j in range(len(action)):
            change += self.response[i, j] * action[j]
        return float(change)

    def correct(self, i: int, track: sf.Array) -> None:
        change = self.reading[i] - track[LEVEL]
        error = change - self.foreseen[i]
        if math.isfinite(error):
            unit = track_median(self.median[i], abs(change), MEDIAN_RATE)
            self.median[i] = unit
            energy = 1.0 + (track[CHANGE] * track[CHANGE] + track[TREND] * track[TREND]) / unit**2
            for j in range(len(self.executed)):
                energy += self.executed[j] * self.executed[j]
            step = self.rate * min(max(error, -2.0 * unit), 2.0 * unit) / energy
            for k in range(2):
                momentum = self.momentum[i, k] + step * track[CHANGE + k] / unit**2
                self.momentum[i, k] = min(max(momentum, -1.0), 1.0)
            for j in range(len(self.executed)):
                self.response[i, j] += step * self.executed[j]
            self.mean_error[i] += 0.1 * self.rate * (abs(error) - self.mean_error[i])

    def follow(self, i: int, reading: float, action: sf.Array, track: sf.Array) -> float:
        """Bring a track up to date, and return the reading or what may stand in for it."""
        if not math.isnan(reading):
            if track[AGE] < NEVER:
                track[CHANGE] = reading - track[LEVEL]
                track[TREND] += TREND_RATE * (track[CHANGE] - track[TREND])
            else:
                track[CHANGE], track[TREND] = 0.0, 0.0
            track[LEVEL], track[AGE] = reading, 0.0
            return reading
        change, age = self.reckon(i, action, track), track[AGE] + 1.0
        if (
            age > float(self.longest)
            or age * self.mean_error[i] > self.tolerance
            or math.isnan(change)
        ):
            track[AGE] = NEVER
            return math.nan
        track[LEVEL], track[CHANGE], track[AGE] = track[LEVEL] + change, change, age
        return float(track[LEVEL])
