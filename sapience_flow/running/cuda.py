"""Run a schedule on the GPU, each stretch of kernels as one captured CUDA graph."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from itertools import compress, groupby
from typing import Any

import cupy
import numpy as np

from ..authoring.assignment import on_host
from ..authoring.component import Component
from ..authoring.types import Array
from . import plumbing
from .launches import Launch, compile_all
from .plain import Action, in_turn
from .schedule import Kernel, Operation, Plain


class Cuda:
    name = "cuda"
    xp: Any = cupy

    def program(self, operations: list[Operation], agents: int) -> Action:
        binder = _Binder(agents)
        program = _in_stretches([*binder.bind(operations, None)])
        compile_all(binder.launches)
        return program

    def download(self, array: Any) -> Array:
        return np.asarray(array.get())

    def adopt(self, component: Component) -> None:
        vars(component).update(xp=cupy, rng=_DrawsOnDevice(component.rng))


class _DrawsOnDevice:
    """A node's generator, with the same numbers as on the CPU, returned as CuPy arrays."""

    def __init__(self, generator: np.random.Generator) -> None:
        self._generator, self.bit_generator = generator, generator.bit_generator

    def __getattr__(self, name: str) -> Callable[..., Any]:
        def draw(*arguments: Any, **options: Any) -> Any:
            drawn = method(*map(on_host, arguments), **{k: on_host(v) for k, v in options.items()})
            return cupy.asarray(drawn) if isinstance(drawn, np.ndarray) else drawn

        if name == "shuffle":
            raise AttributeError("rng.shuffle cannot reach a GPU array. Use rng.permutation.")
        method = getattr(self._generator, name)
        return draw


class _Binder:
    def __init__(self, agents: int) -> None:
        self.agents = agents
        self.launches: list[Launch] = []

    def bind(self, operations: list[Operation], mask: Any) -> Iterator[Action]:
        """The operations, for the agents whose `mask` is set, or for all if there is none."""
        for operation in operations:
            if isinstance(operation, Kernel):
                self.launches.append(launch := Launch(operation, self.agents, mask))
                yield launch
            elif isinstance(operation, Plain):
                yield partial(_call_each, operation.steps, mask)
            else:
                (gate,) = self.bind([operation.gate], mask)
                turn = [*self.bind(operation.body, operation.flag), gate]
                yield gate
                if isinstance(operation.gate.constants, plumbing.Metronome):
                    yield from turn  # It opens once at most, so the host need not look.
                else:
                    yield partial(_repeat, operation.flag, _in_stretches(turn))


def _in_stretches(actions: list[Action]) -> Action:
    stretches: list[Action] = []
    for are_launches, group in groupby(actions, lambda action: isinstance(action, Launch)):
        alike = list(group)
        stretches += [_Captured(alike)] if are_launches else alike
    return partial(in_turn, stretches)


class _Captured:
    def __init__(self, launches: list[Action]) -> None:
        self.launches = launches

    @cached_property
    def graph(self) -> Any:
        with cupy.cuda.Stream(non_blocking=True) as stream:
            stream.begin_capture()
            in_turn(self.launches)
            return stream.end_capture()

    def __call__(self) -> None:
        self.graph.launch()


def _repeat(flag: Any, turn: Action) -> None:
    while 1 in flag.tobytes():
        turn()


def _call_each(steps: list[Action], mask: Any) -> None:
    in_turn(steps if mask is None else compress(steps, mask.get()))
