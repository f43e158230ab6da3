"""The device "python": the CPU, with components' kernels left uncompiled for a debugger."""

import traceback
from collections.abc import Callable
from functools import partial

from ..errors import describe
from ..kernels.python import as_function
from ..kernels.translate import translate
from .cpu import Cpu
from .plain import Action, StepError
from .schedule import Kernel, Operation, Plain, While


class KernelError(StepError):
    """Compiled, the kernel would have gone on with no error."""


def one_lane(kernel: Kernel, agent: int) -> Action:
    translation = translate(type(kernel.constants), kernel.method, parallel=False)
    return as_function(translation, kernel.instances[agent], kernel.values, agent)


class Python(Cpu):
    name = "python"

    def __init__(self, bind: Callable[[Kernel, int], Action] = one_lane) -> None:
        self.bind = bind

    def program(self, operations: list[Operation], agents: int) -> Action:
        return super().program([*map(self.uncompiled, operations)], agents)

    def uncompiled(self, operation: Operation) -> Operation:
        if isinstance(operation, While):
            return While(operation.gate, [*map(self.uncompiled, operation.body)])
        if isinstance(operation, Kernel) and operation.instances:
            agents = enumerate(operation.instances)
            return Plain([partial(_blamed, c, self.bind(operation, k)) for k, c in agents])
        return operation


def _blamed(component: object, action: Action) -> None:
    try:
        action()
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        line = next((f for f in reversed(frames) if f.name.startswith("sf_")), frames[-1])
        raise KernelError(component, f"{line.filename}:{line.lineno}: {describe(error)}") from error
