"""Run a schedule on the CPU, each stretch of kernels from one compiled loop."""

import ctypes
from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import groupby
from typing import Any

import numpy as np

from ..authoring.component import Component
from ..authoring.types import Array
from ..kernels.cpu import compile_kernel, interpreter
from ..kernels.slots import address
from ..kernels.translate import translate, translate_all
from ..memo import memoised
from . import plumbing
from .plain import Action, in_turn
from .schedule import Kernel, Operation, Plain, While


class Cpu:
    name = "cpu"
    xp: Any = np
    download: Callable[[Any], Array] = staticmethod(np.ndarray.copy)

    def program(self, operations: list[Operation], agents: int) -> Action:
        _compile_plumbing()
        by_agent = _Assembler(agents).actions(operations)
        actions = [action for agent in by_agent for action in agent]
        return actions[0] if len(actions) == 1 else partial(in_turn, actions)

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
        self.agents = agents
        self.translate = memoised(partial(translate, parallel=False))

    def actions(self, operations: list[Operation]) -> list[list[Action]]:
        """For each agent, what to call in turn."""
        columns: list[Sequence[Action]] = []
        for compiled, group in groupby(operations, _is_compiled):
            alike = list(group)
            columns += [self.stretch(alike)] if compiled else map(self.interpreted, alike)
        return [[column[agent] for column in columns] for agent in range(self.agents)]

    def interpreted(self, operation: Operation) -> Sequence[Action]:
        if isinstance(operation, Plain):
            return operation.steps
        assert isinstance(operation, While)
        gates, bodies = self.stretch([operation.gate]), self.actions(operation.body)
        flags = operation.flag
        return [partial(_loop, gates[k], flags[k, ...], bodies[k]) for k in range(self.agents)]

    def stretch(self, operations: list[Operation]) -> list[Action]:
        """Operations as a program for `machine.interpret`."""
        listing: list[tuple[Kernel | None, Any, int]] = []
        _lay_out(operations, listing)
        program = np.zeros((self.agents, 1 + 4 * len(listing)), np.int64)
        program[:, 0] = len(listing)
        agents, alive = np.arange(self.agents), [program, operations]
        for at, (kernel, flag, jump) in enumerate(listing):
            instruction = program[:, 1 + 4 * at :]
            if kernel:
                translation = self.translate(type(kernel.constants), kernel.method)
                frame = kernel.frames(translation.entry.slots, self.agents)
                alive.append(frame)
                instruction[:, 0] = compile_kernel(translation)
                instruction[:, 1] = address(frame) + agents * frame.strides[0]
            if flag is not None:
                instruction[:, 2] = address(flag) + agents * flag.strides[0]
            instruction[:, 3] = jump
        actions = [partial(interpreter(), ctypes.c_void_p(address(row))) for row in program]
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
