"""Some of a population's agents: naming them, and ticking them while the rest wait."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ..authoring.foreign import copy_into
from ..authoring.types import Array
from ..authoring.values import as_numbers
from ..errors import FlowError, blaming
from .device import Device
from .plain import Action
from .schedule import Schedule


def chosen_agents(which: Any, agents: int | None) -> Array:
    """The agents' numbers, given those or a flag for each agent."""
    if agents is None:
        raise FlowError("Only a population has agents to choose from. Build it with agents=N.")
    with blaming("Cannot choose those agents"):
        array = as_numbers(which)
        if array.dtype == bool and array.shape == (agents,):
            return np.flatnonzero(array)
        if array.ndim > 1 or (array.size and array.dtype.kind not in "iu"):
            raise FlowError(f"give their numbers, or {agents} flags, not {which!r:.60}.")
        for number in array[(array < 0) | (array >= agents)]:
            raise FlowError(f"there is no agent {number}. They are 0 to {agents - 1}.")
    return np.unique(array).astype(np.int64)


class PartialTick:
    """A tick that passes some agents by. It is a run of one tick, or of none, for each."""

    def __init__(self, schedule: Schedule, device: Device) -> None:
        self.schedule = schedule
        self.time, self.ticks = schedule.blank("int64"), schedule.blank("int64")
        loop = schedule.run((), (), self.time, self.ticks)
        self.loop = device.program([loop], schedule.memory.agents)

    @contextmanager
    def only(self, moving: Array) -> Iterator[Action]:
        """The tick for these flags. The others get their last inputs back when the block ends."""
        memory, waiting = self.schedule.memory, self.schedule.xp.asarray(np.flatnonzero(~moving))
        inputs = (
            part for port in self.schedule.plan.inputs.values() for part in memory.own(port) or ()
        )
        kept = [(array, array[waiting]) for array in inputs if array.size]
        copy_into(self.ticks, moving.astype(np.int64))
        try:
            yield self._tick
        finally:
            for array, rows in kept:
                array[waiting] = rows

    def _tick(self) -> None:
        self.time[...] = 0
        self.loop()
