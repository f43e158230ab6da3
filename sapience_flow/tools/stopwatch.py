"""Where a tick's time goes. The same operations run in the same order, so results do not change."""

from collections.abc import Iterable
from functools import partial
from itertools import chain, groupby
from time import perf_counter
from typing import Self

import numpy as np

from ..authoring.types import Array
from ..running.flow import Flow
from ..running.plain import Action, in_turn
from ..running.schedule import DELAYS, Operation

PHASES, CHECKS = "(phases)", "(checks)"


class Stopwatch:
    """It times each node on every n-th tick. Phases are rare and long, so it times them always."""

    def __init__(self, flow: Flow, every: int) -> None:
        self.flow, self.every, plan = flow, every, flow.graph.plan
        nodes = dict.fromkeys(step.node.path for step in plan.wake)
        self.labels = [*nodes, DELAYS, PHASES if plan.phases else CHECKS]
        self.seconds = [0.0] * len(self.labels)
        self.ticks = self.sampled = 0
        self.schedule: object = None

    def __enter__(self) -> Self:
        self.attach()
        self.flow._watchers.append(self.attach)
        return self

    def __exit__(self, *_: object) -> None:
        self.flow._watchers.remove(self.attach)
        if self.flow._program == self.tick:
            self.flow._program = self.untimed

    def attach(self) -> None:
        """Take the place of the flow's program, and do so again whenever it gets a new one."""
        if self.schedule is self.flow._schedule:
            return
        self.schedule = schedule = self.flow._schedule
        waking, rest = schedule.stages()
        self.steps = [
            (self.labels.index(label), self._program(operations for _, operations in run))
            for label, run in groupby(waking, lambda part: part[0])
        ]
        self.waking = self._program(operations for _, operations in waking)
        self.rest = self._program([rest])
        self.untimed, self.flow._program = self.flow._program, self.tick

    def tick(self) -> None:
        if self.ticks % self.every:
            self.waking()
        else:
            self.sampled += 1
            for column, program in self.steps:
                self._time(column, program)
        self._time(-1, self.rest)
        self.ticks += 1

    def lap(self) -> Array:
        """Each label's mean µs a tick, since the last lap."""
        counts = np.full(len(self.labels), max(self.sampled, 1))
        counts[-1] = max(self.ticks, 1)
        means = 1e6 * np.array(self.seconds) / counts
        self.seconds, self.ticks, self.sampled = [0.0] * len(self.labels), 0, 0
        return np.asarray(means, np.float32)

    def _time(self, column: int, program: Action) -> None:
        started = perf_counter()
        program()
        self.seconds[column] += perf_counter() - started

    def _program(self, parts: Iterable[list[Operation]]) -> Action:
        """On the GPU it ends by reading the fault flags, and so waits for its own work."""
        program = self.flow._device.program([*chain.from_iterable(parts)], self.flow.agents or 1)
        waits = self.flow.device == "cuda"
        return partial(in_turn, [program, self.flow._faults]) if waits else program
