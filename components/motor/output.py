import math
from functools import cached_property
from typing import Annotated

import numpy as np
from annotated_types import Ge

import sapience_flow as sf

from ..segments import NONE, owners, positions, starts, take
from ..vectors import fill
from .variables import Range, Variable, variables


class MotorOutput(sf.Component):
    """Fixed motor kernels: turns the option picked in each motor group into the body's action.

    A discrete action is a group of its choices. Each number in a box is a group of `levels`
    evenly spaced commands, ends included. A group keeps its option until another is picked.
    """

    levels: Annotated[int, Ge(2)] = 3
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
    picked = sf.State("int32[groups]", initial=NONE, within=(NONE, "options - 1"))

    @cached_property
    def layout(self) -> list[tuple[Variable, sf.Array]]:
        return [(v, v.levels(self.levels)) for v in variables(self.sizes["n"], self.unbounded)]

    @property
    def groups(self) -> int:
        return len(self.layout)

    @property
    def options(self) -> sf.Size:
        return sf.Size.of(sf.Segment(v.name, (len(rows),), "choice") for v, rows in self.layout)

    def setup(self) -> None:
        self.offered = 1
        self.option_of = positions(self.sizes["choosable"], self.options)
        self.group_of, self.first_option = owners(self.options), starts(self.options)
        rows = [(variable, row) for variable, levels in self.layout for row in levels]
        self.entries = np.array([variable.entries[row.argmax()] for variable, row in rows], int)
        self.commands = [row.max() for _, row in rows]

    @sf.kernel
    def step(self) -> None:
        take(self.choices, self.option_of, self.group_of, self.picked)
        fill(self.action, 0.0)
        for group in range(len(self.picked)):
            if self.picked[group] != NONE:
                self.action[self.entries[self.picked[group]]] = self.commands[self.picked[group]]

    @sf.kernel
    def recognise(self) -> None:
        """Name the options nearest to what the body did, whoever chose it."""
        for group in sf.lanes(len(self.recognised.values)):
            nearest, least = self.first_option[group], math.inf
            for option in range(self.first_option[group], self.first_option[group + 1]):
                gap = abs(self.executed[self.entries[option]] - self.commands[option])
                if gap < least:
                    nearest, least = option, gap
            self.recognised.indices[group], self.recognised.values[group] = nearest, 1.0
