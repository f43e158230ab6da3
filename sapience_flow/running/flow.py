"""A graph that is running."""

import os
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import replace
from typing import Any, NoReturn, Self

import numpy as np

from ..authoring.foreign import as_numpy
from ..authoring.members import Input
from ..authoring.types import Array
from ..authoring.values import whole_number
from ..authoring.views import View
from ..errors import FlowError, suggest
from ..graph.graph import Components, GraphSource, as_graph
from ..graph.inference import check_sized
from ..graph.plan import Port
from ..graph.text import Problems
from ..graph.variation import Variation, Vary
from ..storage import container
from . import card, nodes, snapshot, viewing
from .choice import choose
from .device import open_device
from .exchange import Exchange
from .faults import trace_exception, trace_non_finite
from .memory import Memory, Parts
from .plain import Action
from .player import Player
from .room import needing_room
from .schedule import Schedule
from .subsets import PartialTick, chosen_agents
from .transfer import Transfer, transfer

_CLOSED = "This flow is closed."
_RECOVERY = "Go on with what it has learned by flow.reset(episode=True), or anew by flow.reset()."


class Flow:
    """A graph with its state, ready to tick.

    With `agents=N` every array has a leading agent axis, and agent k is the lone agent with seed
    `seed + k` and, as overrides, the k-th of each list in `vary`. `device` is "cpu", "cuda" or
    "auto", or "python" to leave kernels uncompiled.
    """

    _halt: str
    """Why it cannot tick, if it cannot."""
    _inputs: dict[str, Exchange]
    _player: Player | None
    _partial: PartialTick | None
    _moving: Array | bool = True
    """Which agents the present tick is for."""

    def __init__(
        self,
        graph: GraphSource,
        *,
        seed: int = 0,
        device: str = "auto",
        agents: int | None = None,
        vary: Vary = None,
    ) -> None:
        self.graph = as_graph(graph)
        self.seed = whole_number("seed", seed, least=0)
        self.agents = None if agents is None else whole_number("agents", agents, least=1)
        self._plan = self.graph.plan
        check_sized(self._plan, problems := Problems())
        problems.raise_any()
        self._variation = Variation(self.graph, vary, self.agents)
        if device == "auto":
            device = choose(self._plan, self.agents or 1).device
        self._device = open_device(device)
        self._closing = ExitStack()
        self._watchers: list[Action] = []
        self._start(frozen=False, clamped={})

    @property
    def device(self) -> str:
        """Where it runs: "cpu", "cuda" or "python"."""
        return self._device.name

    @property
    def vary(self) -> dict[str, list[Any]]:
        """Each agent's value of every `node.parameter` that is varied."""
        return {name: list(values) for name, values in self._variation.values.items()}

    @property
    def ticks(self) -> int:
        """How many ticks have run since it was built or wholly reset."""
        return int(self._memory.clock.max())

    @property
    def learning(self) -> bool:
        """Set it to False to keep all learned state as it is."""
        return not self._schedule.frozen

    @learning.setter
    def learning(self, value: bool) -> None:
        if value != self.learning:
            self._use(replace(self._schedule, frozen=not value))

    def tick(self, /, *unnamed: NoReturn, **inputs: Any) -> dict[str, Array]:
        """Run one tick, and return a copy of each output."""
        if unnamed or self._halt or inputs.keys() != self._inputs.keys():
            self._refuse(inputs)
        accepted = []
        checks: card.Checks = []
        try:
            for name, exchange in self._inputs.items():
                accepted.append((exchange.write, exchange.accept(inputs[name], checks)))
        except FlowError as error:
            raise FlowError(f"Input '{name}' at tick {self.ticks}: {error}") from None
        if checks and not card.all_hold(checks):  # The host says what is wrong.
            return self.tick(**{name: as_numpy(value) for name, value in inputs.items()})
        for write, value in accepted:
            write(value)
        self._execute(self._program)
        outputs = {}
        for name, read in self._outputs:
            outputs[name] = read()
        return outputs

    def run(self, ticks: int | None = None, /, **inputs: Any) -> dict[str, Array]:
        """Run many ticks. Inputs and outputs have time first; with no inputs, give `ticks`."""
        if ticks is None and "ticks" not in self._inputs:
            ticks = inputs.pop("ticks", None)
        if self._halt or inputs.keys() != self._inputs.keys():
            self._refuse(inputs)
        if ticks is None and not inputs:
            raise FlowError("This graph has no inputs, so say how long to run: flow.run(100).")
        count = None if ticks is None else whole_number("ticks", ticks, least=0)
        sequences, first_tick = {}, self.ticks
        for name in sorted(inputs, key=lambda name: inputs[name] is None):
            sequences[name] = self._inputs[name].sequence(inputs[name], count, first_tick)
            count = len(sequences[name][0])
        if not self._player:
            with self._needing_room():
                self._player = Player(self._schedule, self._device)
        outputs = self._player.play(count or 0, sequences, self._execute, bool(self._watchers))
        return outputs if self.agents else {name: array[:, 0] for name, array in outputs.items()}

    def __getitem__(self, path: str) -> Array:
        """A dense copy of any port or state, such as `flow["fast.y"]`."""
        port = self._plan.port(path)
        return self._exchange(port, self._schedule.storage(port)).read()

    def __setitem__(self, path: str, value: Any) -> None:
        port = self._plan.port(path)
        if isinstance(port.member, Input) and (port.wires or not port.node):
            raise FlowError(f"'{path}' is an input that each tick overwrites. Use flow.clamp.")
        if port in self._schedule.clamped:
            raise FlowError(f"'{path}' is clamped. Assign to it after the clamp has ended.")
        self._store(path, self._schedule.storage(port), value)

    @contextmanager
    def clamp(self, values: Mapping[str, Any]) -> Iterator[Self]:
        """Hold ports or state at these values, for the length of a `with` block."""
        if not isinstance(values, Mapping):
            raise FlowError('Say what to hold each port at, as in flow.clamp({"fast.y": 0}).')
        before, held = self._schedule.clamped, {}
        for path, value in values.items():
            port = self._plan.port(path)
            held[port] = self._schedule.blank_like(port)
            self._store(path, held[port], value)
        self._use(replace(self._schedule, clamped={**before, **held}))
        try:
            yield self
        finally:
            self._use(replace(self._schedule, clamped=before))

    def reset(self, *, episode: bool = False, agents: Any = None) -> None:
        """Start again as if just built or, with `episode`, keep what was learned.

        An episode may end for only some `agents`, given by their numbers or by a flag for each.
        """
        if agents is not None:
            if not episode:
                raise FlowError("Some agents can only end their episode. Add episode=True.")
            self._require_sound()
            agents = chosen_agents(agents, self.agents)
        if not episode:
            self.close()
            self._start(self._schedule.frozen, self._schedule.clamped)
            return
        self._memory.reset_episode(agents)
        self._schedule.apply_clamps()
        if self._halt not in ("", _CLOSED):
            self._use(replace(self._schedule))  # A broken tick may have left a gate open.
            self._halt = ""

    def views(self, agent: int = 0) -> list[View]:
        """What its components show of themselves just now, as in the probe."""
        if whole_number("agent", agent, least=0) >= (self.agents or 1):
            raise FlowError(f"There is no agent {agent}.")
        return [*viewing.views(self._schedule, agent)]

    def copy(self) -> Flow:
        """An independent flow with the same state and random streams, and no clamps."""
        self._require_sound()
        twin = Flow(
            self.graph, seed=self.seed, device=self.device, agents=self.agents, vary=self.vary
        )
        twin._memory.copy_from(self._memory)
        snapshot.set_generator_states(twin._schedule, snapshot.generator_states(self._schedule))
        snapshot.import_all(twin._schedule, snapshot.exported(self._schedule))
        twin.learning = self.learning
        return twin

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the graph and all its state to one file, whole or not at all."""
        self._save(path, {}, {})

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        *,
        components: Components = (),
        graph: GraphSource | None = None,
        device: str = "auto",
    ) -> Self:
        """A saved flow, which goes on exactly as it would have.

        A `graph` takes the place of the saved one, and must have all the same arrays.
        """
        with container.read(path) as reader, ExitStack() as on_failure:
            header = snapshot.Header.read(reader)
            graph = header.graph.graph(components) if graph is None else graph
            flow = cls(graph, device=device, **header.options())
            on_failure.callback(flow.close)
            flow._restore(header, reader)
            on_failure.pop_all()
        return flow

    def learn_from(self, source: Flow) -> Transfer:
        """Take over what matching nodes of another flow have learned, and say which did."""
        if not isinstance(source, Flow):
            raise FlowError("A flow learns from another, such as agent.flow or sf.Flow.load(path).")
        source._require_sound()
        return transfer(source._schedule, self._schedule)

    def __deepcopy__(self, _: object) -> Flow:
        return self.copy()

    def __reduce__(self) -> NoReturn:
        raise FlowError("A flow cannot be pickled. Use flow.copy(), or send its graph and seed.")

    def close(self) -> None:
        """Call each component's `close`."""
        self._halt = _CLOSED
        self._closing.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _save(
        self, path: str | os.PathLike[str], notes: Mapping[str, Any], beside: Mapping[str, Array]
    ) -> None:
        self._require_sound()
        snapshot.save(self, path, notes, beside)

    def _restore(self, header: snapshot.Header, reader: container.Reader) -> dict[str, Array]:
        beside = snapshot.restore(self._schedule, header, reader)
        self.learning = header.learning
        return beside

    def _require_sound(self) -> None:
        if self._halt:
            raise FlowError(self._halt)

    def _needing_room(self) -> AbstractContextManager[None]:
        return needing_room(self._plan, self.agents or 1)

    def _start(self, frozen: bool, clamped: Mapping[Port, Parts]) -> None:
        plan, agents, varied = self._plan, self.agents or 1, self._variation.components
        with self._needing_room(), ExitStack() as closing:
            self._memory = memory = Memory(plan, self.seed, agents)
            components = nodes.instantiate(plan, self.seed, agents, varied)
            nodes.set_up(Schedule(plan, memory, components, np), closing)
            memory.settle(self._device.xp)
            nodes.adopt(components, self._device)
            self._use(Schedule(plan, memory, components, self._device.xp, frozen, clamped, varied))
            self._closing = closing.pop_all()
        self._halt = ""

    def _use(self, schedule: Schedule) -> None:
        """Bind components, programs and the caller's ports to a schedule."""
        with self._needing_room():
            self._program = self._device.program(schedule.tick(), self._memory.agents)
        self._schedule = schedule
        self._player = self._partial = None
        self._faults = schedule.fault.tobytes
        self._memory.learning[...] = not schedule.frozen
        nodes.attach(schedule, self._device)
        schedule.apply_clamps()
        self._inputs = {
            name: self._exchange(port, self._memory.own(port) or ())
            for name, port in self._plan.inputs.items()
        }
        self._outputs = [
            (name, self._exchange(port, schedule.storage(port)).read)
            for name, port in self._plan.outputs.items()
        ]

    @contextmanager
    def _only(self, moving: Array) -> Iterator[None]:
        """In this block, `tick` passes by each agent whose flag is false."""
        self._partial = self._partial or PartialTick(self._schedule, self._device)
        whole, self._moving = self._program, moving
        try:
            with self._partial.only(moving) as self._program:
                yield
        finally:
            self._program, self._moving = whole, True

    @contextmanager
    def _watched(self, watcher: Action) -> Iterator[None]:
        """In this block, each sound tick ends with a call of the watcher."""
        self._watchers.append(watcher)
        try:
            yield
        finally:
            self._watchers.remove(watcher)

    def _exchange(self, port: Port, parts: Parts) -> Exchange:
        return Exchange(port, parts, self._device, self.agents is not None)

    def _store(self, path: str, parts: Parts, value: object) -> None:
        try:
            self._exchange(self._plan.port(path), parts).assign(value)
        except FlowError as error:
            raise FlowError(f"Cannot set '{path}': {error}") from None

    def _refuse(self, inputs: Mapping[str, object]) -> NoReturn:
        self._require_sound()
        for name in inputs.keys() - self._inputs.keys():
            raise FlowError(f"The graph has no input '{name}'. {suggest(name, self._inputs)}")
        missing = ", ".join(name for name in self._inputs if name not in inputs)
        raise FlowError(f"Give every input, and by name. Missing: {missing or 'none'}.")

    def _execute(self, program: Action) -> None:
        try:
            program()
        except Exception as error:
            self._fail(trace_exception(self._schedule, error), error)
        except KeyboardInterrupt:
            if self.device != "cpu" or not all(step.is_kernel for step in self._plan.steps):
                self._halt = f"This flow was interrupted in mid-tick. {_RECOVERY}"
            raise
        if 1 in self._faults():
            self._fail(trace_non_finite(self._schedule))
        for watcher in self._watchers:
            watcher()

    def _fail(self, message: str, cause: Exception | None = None) -> NoReturn:
        self._halt = f"This flow has failed: {message} {_RECOVERY}"
        raise FlowError(message) from cause
