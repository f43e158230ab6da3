"""Run a schedule on the CPU, each stretch of kernels from one compiled loop."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import chain, groupby
from typing import Any

import numpy as np

from ..authoring.component import Component
from ..authoring.types import Array
from ..kernels import machine
from ..kernels.cpu import compile_kernel, fork_address, native
from ..kernels.slots import address
from ..kernels.translate import translate, translate_all
from ..memo import memoised
from . import plumbing
from .helpers import Helped, bound
from .plain import Action, in_turn
from .schedule import Kernel, Operation, Plain, While


class Cpu:
    name = "cpu"
    xp: Any = np
    download: Callable[[Any], Array] = staticmethod(np.ndarray.copy)

    def program(self, operations: list[Operation], agents: int) -> Action:
        _compile_plumbing()
        assembler = _Assembler(agents)
        if together := all(map(_is_compiled, operations)):
            (action,) = assembler.stretch(operations, [(0, agents)])
        else:
            action = partial(in_turn, [*chain.from_iterable(assembler.actions(operations))])
        population = together and agents > 1
        return Helped(action, population) if population or assembler.has_teams else action

    def adopt(self, component: Component) -> None:
        pass


@cache
def _compile_plumbing() -> None:
    """All of it at once, so that no later rewiring has to wait for the compiler."""
    for kernel in translate_all(plumbing.ALL, parallel=False):
        compile_kernel(kernel)


def _loop(gate: Action, flag: Array, body: Sequence[Action]) -> None:
    gate()
    while flag:
        in_turn(body)
        gate()


def _is_compiled(operation: Operation) -> bool:
    if isinstance(operation, While):
        return all(map(_is_compiled, operation.body))
    return isinstance(operation, Kernel)


class _Assembler:
    def __init__(self, agents: int) -> None:
        self.agents, self.has_teams = agents, False
        self.one_by_one = [(agent, agent + 1) for agent in range(agents)]
        self.translate = memoised(partial(translate, parallel=False))

    def actions(self, operations: list[Operation]) -> list[list[Action]]:
        """For each agent, what to call in turn."""
        columns: list[Sequence[Action]] = []
        for compiled, group in groupby(operations, _is_compiled):
            alike = list(group)
            columns += (
                [self.stretch(alike, self.one_by_one)] if compiled else map(self.interpreted, alike)
            )
        return [[column[agent] for column in columns] for agent in range(self.agents)]

    def interpreted(self, operation: Operation) -> Sequence[Action]:
        if isinstance(operation, Plain):
            return operation.steps
        assert isinstance(operation, While)
        gates = self.stretch([operation.gate], self.one_by_one)
        flags, bodies = operation.flag, self.actions(operation.body)
        return [partial(_loop, gates[k], flags[k, ...], bodies[k]) for k in range(self.agents)]

    def stretch(self, operations: list[Operation], spans: list[tuple[int, int]]) -> list[Action]:
        """Operations as programs for `machine.interpret`, and a job for each span of agents."""
        listing: list[tuple[Kernel | None, Any, int]] = []
        _lay_out(operations, listing)
        program = np.zeros((self.agents, 1 + 4 * len(listing)), np.int64)
        program[:, 0] = len(listing)
        scheduler = native(machine.interpret, "the scheduler")
        jobs = np.array([(scheduler, address(program), *span) for span in spans], np.int64)
        agents, alive = np.arange(self.agents), [program, jobs, operations]
        for at, (kernel, flag, jump) in enumerate(listing):
            instruction = program[:, 1 + 4 * at :]
            if kernel:
                translation = self.translate(type(kernel.constants), kernel.method)
                frame = kernel.frames(translation.entry.slots, self.agents)
                alive.append(frame)
                self.has_teams |= "sf_turns" in translation.text
                instruction[:, 0] = compile_kernel(translation)
                instruction[:, 1] = address(frame) + agents * frame.strides[0]
            if flag is not None:
                instruction[:, 2] = address(flag) + agents * flag.strides[0]
            instruction[:, 3] = jump
        actions = [bound(fork_address(), job) for job in jobs]
        for action in actions:
            vars(action)["alive"] = alive  # The program holds bare addresses into all of these.
        return [*actions]


def _lay_out(operations: list[Operation], listing: list[tuple[Kernel | None, Any, int]]) -> None:
    """Append each operation as a kernel to call, a flag to test and a place to jump to."""
    for operation in operations:
        start = len(listing)
        if isinstance(operation, While):
            listing.append((None, None, 0))
            _lay_out(operation.body, listing)
            listing.append((None, None, start))
            listing[start] = (operation.gate, operation.flag, len(listing))
        else:
            assert isinstance(operation, Kernel)
            listing.append((operation, None, start + 1))
