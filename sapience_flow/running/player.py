"""Many ticks at a time, with inputs and outputs on tapes so that Python stays out of the loop."""

import time
from collections.abc import Callable, Mapping

import numpy as np

from ..authoring.types import Array
from ..authoring.values import from_parts
from ..errors import blaming
from ..graph.limits import bytes_of
from ..graph.plan import Port
from ..interrupts import deferred_interrupts
from .device import Device
from .memory import Parts
from .plain import Action
from .schedule import Schedule

_AGENT_BYTES = 1 << 18
_POPULATION_BYTES = 1 << 25
_LONGEST_TAPE = 512
_SECONDS_BETWEEN_BREAKS = 0.05


class Player:
    def __init__(self, schedule: Schedule, device: Device) -> None:
        self.device, plan = device, schedule.plan
        ports = (*plan.inputs.values(), *plan.outputs.values())
        room = min(_AGENT_BYTES, _POPULATION_BYTES // schedule.memory.agents)
        tick = sum(bytes_of(port.type) for port in ports)
        self.length = min(max(room // (tick + 1), 1), _LONGEST_TAPE)

        def tape(port: Port) -> tuple[Port, Parts]:
            parts = port.type.parts
            return port, tuple(schedule.blank(dtype, self.length, *shape) for dtype, shape in parts)

        self.inputs = {name: tape(port) for name, port in plan.inputs.items()}
        self.outputs = {name: tape(port) for name, port in plan.outputs.items()}
        self.time, self.ticks = schedule.blank("int64"), schedule.blank("int64")
        loop = schedule.run(self.inputs.values(), self.outputs.values(), self.time, self.ticks)
        self.program = device.program([loop], schedule.memory.agents)

    def _stop_early(self) -> None:
        """A lone agent stops after this tick. Agents take turns, so several must end the batch."""
        if len(self.ticks) == 1:
            self.ticks[...] = 0

    def play(
        self,
        ticks: int,
        inputs: Mapping[str, Parts],
        execute: Callable[[Action], None],
        singly: bool,
    ) -> dict[str, Array]:
        """Run on inputs, and return outputs, whose axes are time, agent and the port's own."""
        with blaming(f"There is no room for the outputs of {ticks:,} ticks"):
            results = {
                name: np.empty((ticks, len(self.time), *port.type.shape), port.type.dtype)
                for name, (port, _) in self.outputs.items()
            }
        done, batch = 0, 1
        while done < ticks:
            count = min(batch, ticks - done)
            for name, (_, tapes) in self.inputs.items():
                for tape, part in zip(tapes, inputs[name], strict=True):
                    tape[:, :count] = self.device.xp.asarray(
                        part[done : done + count].swapaxes(0, 1)
                    )
            self.time[...], self.ticks[...] = 0, count
            started = time.perf_counter()
            with deferred_interrupts(self._stop_early):
                execute(self.program)
            count = int(self.time[0])
            # Batches grow while they are quick, and so stay short enough for Ctrl-C to be heard.
            quick = time.perf_counter() - started < _SECONDS_BETWEEN_BREAKS
            batch = min(4 * batch, 1 if singly else self.length) if quick else max(batch // 2, 1)
            for name, (port, tapes) in self.outputs.items():
                parts = tuple(self.device.download(tape[:, :count]) for tape in tapes)
                results[name][done : done + count] = from_parts(parts, port.type).swapaxes(0, 1)
            done += count
        return results
