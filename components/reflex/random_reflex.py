import math
from functools import cached_property
from typing import Annotated

import numpy as np
from annotated_types import Ge

import sapience_flow as sf

from ..motor.variables import Range, Variable, variables


class RandomReflex(sf.Component):
    """A random single-layer reflex (section 4.9), drawn afresh for each short bout.

    Each variable of the action leans to tanh(gain (w.z + bias b) / sqrt(n) + noise e), with its
    range or its choices spread evenly over [-1, 1], and with w, b and e standard normal. Until the
    readings are `ready`, it is uniform.
    """

    gain: sf.NonNegative = 2.0
    bias: sf.NonNegative = 0.3
    noise: sf.NonNegative = 0.45
    bout: sf.Positive = 80.0
    """The mean ticks between draws. Each episode also starts with one."""
    levels: Annotated[int, Ge(2)] = 1000
    """A number takes one of this many evenly spaced values."""
    unbounded: Range = (-1.0, 1.0)

    reading = sf.Input("float32[n]", gaps=True)
    ready = sf.Input("bool[]", neutral=True)
    wanted = sf.Input("bool[]", neutral=True)
    """While this is false it rests, and costs nothing."""
    action = sf.Output("float32[m]")
    new_bout = sf.Output("bool[]")
    able = sf.Table("bool[]")
    """Whether it has any readings to react to."""

    first_entry = sf.Table("int64[groups + 1]")
    ranges = sf.Table("float32[groups, 2]")
    weights = sf.State("float32[groups, n + 1]")
    known = sf.State("float32[n]")
    drawn = sf.State("bool[]")

    @cached_property
    def layout(self) -> list[Variable]:
        return variables(self.sizes["m"], self.unbounded)

    @property
    def groups(self) -> int:
        return len(self.layout)

    def setup(self) -> None:
        self.able = self.sizes["n"] > 0
        self.first_entry[1:] = [variable.entries.stop for variable in self.layout]
        ends = [(1, 1) if v.kind == "choice" else (v.low, v.high) for v in self.layout]
        self.ranges = np.reshape(ends, (-1, 2))

    @sf.kernel
    def step(self) -> None:
        if self.wanted:
            self.react()

    def react(self) -> None:
        self.new_bout = not self.drawn or sf.random() * self.bout < 1.0
        self.drawn = True
        if self.new_bout:
            self.draw()
        inputs = len(self.reading)
        for i in sf.lanes(inputs):
            self.known[i] = 0.0 if math.isnan(self.reading[i]) else self.reading[i]
        for group in sf.teams(len(self.weights)):
            weights, drive = self.weights[group], 0.0
            for k in sf.lanes(inputs):
                drive += weights[k] * self.known[k]
            drive = sf.total(drive) + self.bias * weights[inputs]
            drive *= self.gain / math.sqrt(float(max(inputs, 1)))
            self.move(group, math.tanh(drive + self.noise * sf.normal()))

    def draw(self) -> None:
        for group in sf.teams(len(self.weights)):
            for i in sf.lanes(self.weights.shape[1]):
                self.weights[group, i] = sf.normal()

    def move(self, group: int, lean: float) -> None:
        first, last = self.first_entry[group], self.first_entry[group + 1]
        levels = last - first if last - first > 1 else self.levels
        level = int(0.5 * (lean + 1.0) * float(levels - 1) + 0.5)
        level = min(max(level, 0), levels - 1) if self.ready else sf.random_below(levels)
        if last - first > 1:
            for entry in sf.lanes(first, last):
                self.action[entry] = float(entry == first + level)
        else:
            low, high = self.ranges[group, 0], self.ranges[group, 1]
            self.action[first] = low + (high - low) * float(level) / float(levels - 1)
