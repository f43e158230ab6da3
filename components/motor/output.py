import math
from functools import cached_property
from typing import Annotated

import numpy as np
from annotated_types import Ge

import sapience_flow as sf

from .. import graded
from ..segments import owners, positions, starts, take
from ..vectors import fill
from .variables import Range, Variable, variables


class MotorOutput(sf.Component):
    """Fixed motor kernels: turns the option picked in each motor group into the body's action.

    A discrete action is a group of its choices. Each number in a box is a graded group, which can
    take any value in its range. A group keeps its option until another is picked.
    """

    levels: Annotated[int, Ge(2)] | None = None
    """If given, a number has only this many evenly spaced commands, ends included."""
    unbounded: Range = (-1.0, 1.0)
    """The range of a number for which the body gives none."""

    choices = sf.Input("float32[picks of choosable]", join=True, neutral=0)
    """From any number of deciders. A later one overrules an earlier."""
    action = sf.Output("float32[n]")
    offered = sf.Table("float32[options]")
    executed = sf.Input("float32[n]")
    recognised = sf.Output("float32[groups of options]")

    option_of = sf.Table("int32[choosable]")
    group_of = sf.Table("int32[options]")
    first_option = sf.Table("int64[groups + 1]")
    entries = sf.Table("int32[options]")
    commands = sf.Table("float32[options]")
    graded = sf.Table("bool[groups]")
    picked = sf.State("float32[groups of options]")

    @cached_property
    def layout(self) -> list[tuple[Variable, sf.Segment, sf.Array]]:
        return [self.lay_out(variable) for variable in variables(self.sizes["n"], self.unbounded)]

    def lay_out(self, variable: Variable) -> tuple[Variable, sf.Segment, sf.Array]:
        """A variable, its group, and a row of entries for each option."""
        few = variable.high - variable.low <= (0 if variable.kind == "real" else 2)
        if self.levels or few:
            rows = variable.levels(self.levels or 3)
            return variable, sf.Segment(variable.name, (len(rows),), "choice"), rows
        rows = np.linspace(variable.low, variable.high, 3)[:, None]
        return variable, graded.group(variable.name), rows

    @property
    def groups(self) -> int:
        return len(self.layout)

    @property
    def options(self) -> sf.Size:
        return sf.Size.of(group for _, group, _ in self.layout)

    def setup(self) -> None:
        self.offered = 1
        self.option_of = positions(self.sizes["choosable"], self.options)
        self.group_of, self.first_option = owners(self.options), starts(self.options)
        self.graded = np.array([*map(graded.is_graded, self.options.segments)], bool)
        rows = [(variable, row) for variable, _, levels in self.layout for row in levels]
        self.entries = np.array([variable.entries[row.argmax()] for variable, row in rows], int)
        self.commands = [row.max() for _, row in rows]

    @sf.kernel
    def step(self) -> None:
        take(self.choices, self.option_of, self.group_of, self.picked)
        fill(self.action, 0.0)
        for group in range(len(self.graded)):
            option, value = self.picked.indices[group], self.picked.values[group]
            first, command = self.first_option[group], self.commands[option]
            if self.graded[group]:
                middle, high = self.commands[first + 1], self.commands[first + 2]
                command = middle + graded.place_of(first, option, value) * (high - middle)
            if value != 0.0:
                self.action[self.entries[option]] = command

    @sf.kernel
    def recognise(self) -> None:
        """Name the choice nearest to what the body did, whoever chose it."""
        options, values = self.recognised
        for group in sf.lanes(len(values)):
            first = self.first_option[group]
            if self.graded[group]:
                middle, high = self.commands[first + 1], self.commands[first + 2]
                place = (self.executed[self.entries[first]] - middle) / max(high - middle, 1e-30)
                options[group], values[group] = graded.choice_at(first, place)
            else:
                options[group], values[group] = self.nearest(group), 1.0

    def nearest(self, group: int) -> int:
        nearest, least = self.first_option[group], math.inf
        for option in range(self.first_option[group], self.first_option[group + 1]):
            gap = abs(self.executed[self.entries[option]] - self.commands[option])
            if gap < least:
                nearest, least = option, gap
        return int(nearest)
