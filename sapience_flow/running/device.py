"""What a device must do for a flow, and the choice among those that there are."""

from typing import Any, Protocol

from ..authoring.component import Component
from ..authoring.types import Array
from ..errors import FlowError, suggest
from .plain import Action
from .schedule import Operation

DEVICES = ("auto", "cpu", "cuda", "python")


class Device(Protocol):
    name: str
    xp: Any

    def program(self, operations: list[Operation], agents: int) -> Action:
        """A function that runs the operations for every agent."""

    def download(self, array: Any) -> Array:
        """A NumPy copy of one of this device's arrays."""

    def adopt(self, component: Component) -> None:
        """Ready a component, after its setup, for plain steps on this device."""


def choose_device(name: str) -> Device:
    """The named device. `auto` is the CPU."""
    if name not in DEVICES:
        raise FlowError(f"There is no device '{name}'. {suggest(name, DEVICES)}")
    if name == "cuda":
        if obstacle := gpu_obstacle():
            raise FlowError(obstacle)
        from .cuda import Cuda

        return Cuda()
    from .cpu import Cpu
    from .python import Python

    return Python() if name == "python" else Cpu()


def gpu_obstacle() -> str | None:
    """Why the GPU cannot be used, if it cannot."""
    try:
        import cupy
    except ImportError:
        return "The GPU needs CuPy. Install this project's cuda12 or cuda13 extra."
    try:
        cupy.cuda.runtime.getDeviceCount()
    except cupy.cuda.runtime.CUDARuntimeError as error:
        return f"The GPU needs an NVIDIA card and its driver. CUDA says: {error}"
    return None
