"""Run a schedule on the GPU: one launch for each kernel, and one block for each agent."""

from collections.abc import Callable
from functools import cache, partial
from itertools import compress
from typing import Any

import cupy
import numpy as np

from ..authoring.assignment import on_host
from ..authoring.component import Component
from ..authoring.types import Array
from ..kernels.cache import announce, path_for
from ..kernels.cuda import LANES, OPTIONS, cuda_source, entry_name
from ..kernels.slots import address
from ..kernels.translate import translate, translate_all
from ..kernels.translation import Translation
from . import plumbing
from .plain import Action, in_turn
from .schedule import Kernel, Operation, Plain


class Cuda:
    name = "cuda"
    xp: Any = cupy

    def program(self, operations: list[Operation], agents: int) -> Action:
        return _bind(operations, agents, None)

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


def _bind(operations: list[Operation], agents: int, mask: Any) -> Action:
    """The operations, for the agents whose `mask` is set, or for all if there is none."""
    return partial(in_turn, [_action(operation, agents, mask) for operation in operations])


def _action(operation: Operation, agents: int, mask: Any) -> Action:
    if isinstance(operation, Kernel):
        return _launch(operation, agents, mask)
    if isinstance(operation, Plain):
        return partial(_call_each, operation.steps, mask)
    gate, body = (
        _launch(operation.gate, agents, mask),
        _bind(operation.body, agents, operation.flag),
    )

    def loop() -> None:
        gate()
        while operation.flag.get().any():
            body()
            gate()

    return loop


def _call_each(steps: list[Action], mask: Any) -> None:
    in_turn(steps if mask is None else compress(steps, mask.get()))


def _launch(kernel: Kernel, agents: int, mask: Any) -> Action:
    translation = translate(type(kernel.constants), kernel.method, parallel=True)
    frame = cupy.asarray(kernel.frames(translation.entry.slots, agents))
    masking = (0, 0) if mask is None else (address(mask), mask.strides[0])
    arguments = (frame, *map(np.int64, (frame.shape[1], *masking)))
    family = plumbing.ALL if translation.component in plumbing.ALL else [translation.component]
    module = _compile(tuple(translate_all(family, parallel=True)))
    launch = partial(module.get_function(entry_name(translation)), (agents,), (LANES,), arguments)
    vars(launch)["alive"] = kernel  # The frames hold bare addresses into its arrays.
    return launch


@cache
def _compile(kernels: tuple[Translation, ...]) -> Any:
    """CuPy keeps the machine code. An anchor of ours remembers that it has been asked to."""
    source = cuda_source(kernels)
    if not (anchor := path_for(source)).exists():
        announce(kernels[0].component.__name__, "GPU")
    module = cupy.RawModule(code=source, options=OPTIONS)
    module.compile()
    anchor.touch()
    return module
