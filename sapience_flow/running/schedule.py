"""A tick as a list of operations that any device can run."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from ..authoring.assignment import on_host
from ..authoring.component import Component
from ..authoring.foreign import copy_into, library_of
from ..authoring.members import Input, Output, State
from ..authoring.types import Array
from ..graph.plan import Node, Phase, Plan, Port, Step, Wire
from ..kernels.slots import STREAM, Slot, frames
from . import plumbing
from .memory import Memory, Parts, is_joined
from .plain import Action, check_sparse

DELAYS = "(delays)"


@dataclass
class Kernel:
    """Call a kernel. `values` are its agent-first arrays; `constants` has its parameters."""

    constants: Component
    method: str
    values: dict[str, Any]
    instances: Sequence[Component] = ()
    """Each agent's own component, if the kernel is a node's."""
    varied: bool = False
    """Whether those differ in their parameters."""

    def frames(self, slots: Sequence[Slot], agents: int) -> Array:
        owners = self.instances if self.varied else [self.constants]
        return frames(slots, owners, self.values, agents)


@dataclass
class Plain:
    """Call a plain Python step, given bound to each agent's own component."""

    steps: list[Action]


@dataclass
class While:
    """Run `gate`, then `body` if it has opened, over and over until it stays shut."""

    gate: Kernel
    body: list[Operation]

    @property
    def flag(self) -> Any:
        return self.gate.values["open"]


Operation = Kernel | Plain | While
Components = Mapping[Node, Sequence[Component]]
Tapes = Iterable[tuple[Port, Parts]]


@dataclass
class Schedule:
    """Builds the operations of a flow whose `clamped` ports are held at the values given."""

    plan: Plan
    memory: Memory
    components: Components
    xp: Any
    frozen: bool = False
    clamped: Mapping[Port, Parts] = field(default_factory=dict)
    varied: Collection[Node] = ()
    """The nodes whose parameters differ from agent to agent."""

    def __post_init__(self) -> None:
        self.fault = self.blank("bool")
        """Set for each agent that has put a NaN or an infinity in an output of the graph."""
        self.mirrors = {
            port: tuple(map(on_host, self.storage(port)))
            for port in self.plan.ports.values()
            if port.node and port.node.component.host_only
            if library_of(self.storage(port)[0]) is not np
        }
        """What host-only components see in place of their arrays that are on the GPU."""

    def blank(self, dtype: str, *shape: int) -> Any:
        return self.xp.zeros((self.memory.agents, *shape), dtype)

    def blank_like(self, port: Port) -> Parts:
        """Arrays for another value of a port, on the device that holds the port."""
        return tuple(library_of(a).zeros(a.shape, a.dtype) for a in self.storage(port))

    def storage(self, port: Port) -> Parts:
        """The arrays in which a port's readers find its value."""
        if port in self.clamped and isinstance(port.member, Input):
            return self.clamped[port]
        return self.memory.own(port) or self.arriving(port.wires[0])

    def arriving(self, wire: Wire) -> Parts:
        return self.memory.delay_line(wire)[1] if wire.delay else self.storage(wire.source)

    def apply_clamps(self) -> None:
        for port, held in self.clamped.items():
            for array, value in zip(self.storage(port), held, strict=True):
                array[...] = value

    def tick(self) -> list[Operation]:
        """Deliver delayed values, wake, run the phases that are due, and advance the delays."""
        waking, rest = self.stages()
        return [*(op for _, operations in waking for op in operations), *rest]

    def stages(self) -> tuple[list[tuple[str, list[Operation]]], list[Operation]]:
        """A tick's waking operations, each run of them with its node's path, and then the rest."""
        clock = self.memory.clock
        delayed = [(w, self.memory.delay_line(w)) for w in self.plan.wires if w.delay]
        unfinished = {phase: self.blank("bool") for phase in (None, *self.plan.phases)}
        arrivals = (op for _, (line, end) in delayed for op in _tape("play", line, end, clock))
        waking = [(step.node.path, self.step(step)) for step in self.plan.wake]
        return [(DELAYS, [*arrivals]), *waking], [
            *(self.phase(phase, unfinished) for phase in self.plan.phases),
            *(
                op
                for wire, (line, _) in delayed
                for op in _tape("record", line, self.storage(wire.source), clock)
            ),
            *self.guards(),
            Kernel(plumbing.Clock(), "step", {"time": clock}),
        ]

    def run(self, inputs: Tapes, outputs: Tapes, time: Any, ticks: Any) -> While:
        """Many ticks, played from one set of tapes and recorded on another."""
        gate = {"ticks": ticks, "time": time, "fault": self.fault, "open": self.blank("bool")}
        body: list[Operation] = []
        for port, tape in inputs:
            body += _tape("play", tape, self.memory.own(port) or (), time)
        body += self.tick()
        for port, tape in outputs:
            body += _tape("record", tape, self.storage(port), time)
        body.append(Kernel(plumbing.Clock(), "step", {"time": time}))
        return While(Kernel(plumbing.RunGate(), "step", gate), body)

    def phase(self, phase: Phase, unfinished: dict[Phase | None, Any]) -> While:
        values = {
            "due": self.storage(phase.condition)[0],
            "earlier_unfinished": unfinished[phase.after],
            "unfinished": unfinished[phase],
            "learning": self.memory.learning,
            "open": self.blank("bool"),
            "used": self.blank("int64"),
        }
        gate = Kernel(plumbing.PhaseGate(passes=phase.passes, learns=phase.learns), "step", values)
        return While(gate, [op for step in phase.steps for op in self.step(step)])

    def step(self, step: Step) -> list[Operation]:
        """A step, after its joins, and with whatever it must not change put back afterwards."""
        if self.frozen and step.only_learns:
            return []
        node = step.node
        before: list[Operation] = [op for port in self.plan.reads(step) for op in self.join(port)]
        after: list[Operation] = []
        freezes = self.frozen and not node.component.freezes_itself
        for port in self.plan.ports_of(node):
            parts = self.storage(port)
            if port in self.clamped and not isinstance(port.member, Input):
                after += self.copy(self.clamped[port], parts)
            elif freezes and port.member.learned and port.name in step.members:
                kept = self.blank_like(port)
                before += self.copy(parts, kept)
                after += self.copy(kept, parts)
        operations = [*before, *self.call(step), *after]
        if node.every == 1:
            return operations
        gate = {"time": self.memory.clock, "open": self.blank("bool")}
        return [While(Kernel(plumbing.Metronome(period=node.every), "step", gate), operations)]

    def call(self, step: Step) -> Iterator[Operation]:
        node, instances = step.node, self.components[step.node]
        ports = self.plan.ports_of(node)
        if step.is_kernel:
            values: dict[str, Any] = {port.name: self.storage(port) for port in ports}
            values |= {"learning": self.memory.learning, STREAM: self.memory.stream(node)}
            yield Kernel(node.component, step.method, values, instances, node in self.varied)
            return
        used = [port for port in ports if port.name in step.members and not port.member.constant]
        own = [port for port in used if isinstance(port.member, Output | State)]
        if fetched := [(self.storage(p), self.mirrors[p]) for p in used if p in self.mirrors]:
            yield _plain_copy(fetched)
        yield Plain([getattr(component, step.method) for component in instances])
        if sparse := [port.name for port in own if port.type.sparse]:
            yield Plain([partial(check_sparse, component, sparse) for component in instances])
        if sent := [(self.mirrors[p], self.storage(p)) for p in own if p in self.mirrors]:
            yield _plain_copy(sent)

    def copy(self, source: Parts, target: Parts) -> Iterator[Operation]:
        """By kernels, unless the arrays have stayed behind on the host."""
        if library_of(target[0]) is not self.xp:
            yield _plain_copy([(source, target)])
            return
        for old, new in zip(source, target, strict=True):
            ends = {"source": _as_bytes(old, 1), "target": _as_bytes(new, 1)}
            yield Kernel(plumbing.Splice(), "step", ends)

    def join(self, port: Port) -> Iterator[Kernel]:
        if not is_joined(port) or port in self.clamped:
            return
        *indices, values = self.storage(port)
        rows, start, shift = math.prod(port.type.shape[:-1]), 0, 0
        for wire in port.wires:
            *source_indices, source = self.arriving(wire)
            ends = {"source": _as_bytes(source, rows), "target": _as_bytes(values, rows)}
            yield Kernel(plumbing.Splice(start=start * values.itemsize), "step", ends)
            for pair in zip(source_indices, indices, strict=True):
                ends = dict(zip(ends, (_as_rows(array, rows) for array in pair), strict=True))
                yield Kernel(plumbing.SpliceIndices(start=start, shift=shift), "step", ends)
                shift += wire.source.type.shape[-1]
            start += _as_rows(source, rows).shape[-1]

    def guards(self) -> Iterator[Kernel]:
        for port in self.plan.outputs.values():
            if guard := {"float32": plumbing.Guard, "float64": plumbing.WideGuard}.get(
                port.type.dtype
            ):
                values = _as_rows(self.storage(port)[-1], 1)[:, 0]
                yield Kernel(guard(gaps=port.gaps), "step", {"values": values, "fault": self.fault})


def _plain_copy(moves: Iterable[tuple[Parts, Parts]]) -> Plain:
    """Copy each source to its target, wherever the two are."""
    pairs = [pair for source, target in moves for pair in zip(source, target, strict=True)]

    def copy(agent: int) -> None:
        for source, target in pairs:
            copy_into(target[agent, ...], source[agent, ...])

    return Plain([partial(copy, agent) for agent in range(len(pairs[0][0]))])


def _tape(method: str, tapes: Parts, values: Parts, time: Any) -> Iterator[Kernel]:
    for tape, value in zip(tapes, values, strict=True):
        arrays = {"tape": _as_bytes(tape, tape.shape[1]), "value": _as_bytes(value, 1)[:, 0]}
        yield Kernel(plumbing.Tape(), method, arrays | {"time": time})


def _as_rows(array: Any, rows: int) -> Any:
    return array.reshape(len(array), rows, math.prod(array.shape[1:]) // max(rows, 1))


def _as_bytes(array: Any, rows: int) -> Any:
    return _as_rows(array, rows).view("uint8")
