import math

import sapience_flow as sf

from ..vectors import group_starts


class RandomReflex(sf.Component):
    """A random single-layer reflex (section 4.9), drawn afresh for each short bout.

    Each motor group takes the option nearest to tanh(gain (w.z + bias b) / sqrt(n) + noise e),
    with its options spread evenly over [-1, 1] and with w, b and e standard normal. Until the
    readings are `ready`, it picks uniformly.
    """

    gain: sf.NonNegative = 2.0
    bias: sf.NonNegative = 0.3
    noise: sf.NonNegative = 0.45
    bout: sf.Positive = 80.0
    """The mean ticks between draws. Each episode also starts with one."""

    reading = sf.Input("float32[n]")
    ready = sf.Input("bool[]", neutral=True)
    choice = sf.Output("float32[groups of options]")
    new_bout = sf.Output("bool[]")

    starts = sf.Table("int64[groups + 1]")
    weights = sf.State("float32[groups, n + 1]")
    drawn = sf.State("bool[]")

    def setup(self) -> None:
        self.starts = group_starts(self.sizes["options"])

    @sf.kernel
    def step(self) -> None:
        self.new_bout = not self.drawn or sf.random() * self.bout < 1.0
        self.drawn = True
        inputs = len(self.reading)
        for group in sf.lanes(len(self.weights)):
            weights = self.weights[group]
            if self.new_bout:
                for i in range(inputs + 1):
                    weights[i] = sf.normal()
            drive = self.bias * weights[inputs]
            for i in range(inputs):
                drive += weights[i] * self.reading[i]
            drive *= self.gain / math.sqrt(float(max(inputs, 1)))
            lean = math.tanh(drive + self.noise * sf.normal())
            options = self.starts[group + 1] - self.starts[group]
            level = int(0.5 * (lean + 1.0) * float(options - 1) + 0.5)
            level = min(max(level, 0), options - 1) if self.ready else sf.random_below(options)
            self.choice.indices[group], self.choice.values[group] = self.starts[group] + level, 1.0
