import math
from collections.abc import Iterator
from functools import cached_property
from typing import Annotated, NamedTuple

import numpy as np
from annotated_types import Ge

import sapience_flow as sf


class Group(NamedTuple):
    """Options of which one is chosen. Each sets one entry of the action to one command."""

    name: str
    entries: list[int]
    commands: list[float]


class MotorOutput(sf.Component):
    """Turns one chosen option in each motor group into the body's action (section 4.8).

    A discrete action is a group of its choices. Each number in a box is a group of `levels`
    evenly spaced commands, ends included; an unbounded range is taken to be two units long.
    """

    levels: Annotated[int, Ge(2)] = 3

    choice = sf.Input("float32[groups of options]")
    action = sf.Output("float32[n]")

    entries = sf.Table("int32[options]")
    commands = sf.Table("float32[options]")

    @cached_property
    def layout(self) -> list[Group]:
        return [g for segment, span in self.sizes["n"].spans() for g in self.split(segment, span)]

    @property
    def groups(self) -> int:
        return len(self.layout)

    @property
    def options(self) -> sf.Size:
        return sf.Size.of(sf.Segment(g.name, (len(g.entries),), "choice") for g in self.layout)

    def setup(self) -> None:
        self.entries = np.array([entry for group in self.layout for entry in group.entries], int)
        self.commands = [command for group in self.layout for command in group.commands]

    @sf.kernel
    def step(self) -> None:
        for i in sf.lanes(len(self.action)):
            self.action[i] = 0.0
        for group in range(len(self.choice.indices)):
            if self.choice.values[group] != 0.0:
                option = self.choice.indices[group]
                self.action[self.entries[option]] = self.commands[option]

    def split(self, segment: sf.Segment, span: range) -> Iterator[Group]:
        if segment.kind == "choice":
            yield Group(segment.name, list(span), [1.0] * len(span))
            return
        for i, entry in enumerate(span):
            low, high = (segment.low[i], segment.high[i]) if segment.low else (-math.inf, math.inf)
            commands = np.linspace(*_finite(low, high), self.levels)
            commands = np.unique(commands.round() if segment.kind == "integer" else commands)
            yield Group(f"{segment.name}[{i}]", [entry] * len(commands), commands.tolist())


def _finite(low: float, high: float) -> tuple[float, float]:
    """Bodies also write "no bound" as their dtype's largest number."""
    below, above = low > -1e18, high < 1e18
    if below and above:
        return low, high
    return (low, low + 2) if below else (high - 2, high) if above else (-1, 1)
