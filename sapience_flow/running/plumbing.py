"""The engine's own work (delays, joins, phases, checks), as kernels like any other.

Data moves as bytes, so these few kernels serve every dtype and shape.
"""

import math

from ..authoring.component import Component
from ..authoring.intrinsics import lanes, total
from ..authoring.members import Input, Output, State
from ..authoring.steps import kernel


class Splice(Component):
    """Copies each row of `source` into the same row of `target`, from column `start` on."""

    start: int = 0
    source = Input("uint8[rows, width]")
    target = Output("uint8[rows, room]")

    @kernel
    def step(self) -> None:
        for row in range(len(self.source)):
            for i in lanes(self.source.shape[1]):
                self.target[row, self.start + i] = self.source[row, i]


class SpliceIndices(Component):
    """A splice of sparse indices, which move up by the `shift` entries joined before them."""

    start: int = 0
    shift: int = 0
    source = Input("int32[rows, width]")
    target = Output("int32[rows, room]")

    @kernel
    def step(self) -> None:
        for row in range(len(self.source)):
            for i in lanes(self.source.shape[1]):
                self.target[row, self.start + i] = self.source[row, i] + self.shift


class Tape(Component):
    """A ring of values, one for each `time`: a delay line, or the data of a run."""

    time = Input("int64[]")
    tape = State("uint8[length, width]")
    value = State("uint8[width]")

    @kernel
    def play(self) -> None:
        row = self.time % len(self.tape)
        for i in lanes(len(self.value)):
            self.value[i] = self.tape[row, i]

    @kernel
    def record(self) -> None:
        row = self.time % len(self.tape)
        for i in lanes(len(self.value)):
            self.tape[row, i] = self.value[i]


class Clock(Component):
    time = State("int64[]")

    @kernel
    def step(self) -> None:
        self.time += 1


class Metronome(Component):
    """Opens for one pass on every n-th tick."""

    period: int = 1
    time = Input("int64[]")
    open = State("bool[]")

    @kernel
    def step(self) -> None:
        self.open = not self.open and self.time % self.period == 0


class PhaseGate(Component):
    """Stays open while a phase is due, has passes left, and need not wait."""

    passes: int = 1
    learns: bool = False
    due = Input("bool[]")
    earlier_unfinished = Input("bool[]")
    unfinished = Output("bool[]")
    open = State("bool[]")
    used = State("int64[]")

    @kernel
    def step(self) -> None:
        waits = self.earlier_unfinished or (self.learns and not self.learning)
        self.unfinished = waits or self.due
        self.open = self.due and not waits and self.used < self.passes
        self.used = self.used + 1 if self.open else 0


class RunGate(Component):
    """Stays open for `ticks` ticks, or until a fault."""

    ticks = Input("int64[]")
    time = Input("int64[]")
    fault = Input("bool[]")
    open = State("bool[]")

    @kernel
    def step(self) -> None:
        self.open = self.time < self.ticks and not self.fault


class Guard(Component):
    """Raises the fault flag on an infinity, or on a NaN where there may be no gaps."""

    gaps: bool = False
    values = Input("float32[n]")
    fault = State("bool[]")

    @kernel
    def step(self) -> None:
        bad = 0
        for i in lanes(len(self.values)):
            value = self.values[i]
            bad += not (math.isfinite(value) or (self.gaps and math.isnan(value)))
        if total(bad) > 0:
            self.fault = True


class WideGuard(Guard):
    values = Input("float64[n]")


ALL = (Splice, SpliceIndices, Tape, Clock, Metronome, PhaseGate, RunGate, Guard, WideGuard)
