"""What a device must do for a flow, and the devices that there are."""

from typing import Any, Protocol

from ..authoring.component import Component
from ..authoring.types import Array
from ..errors import FlowError, suggest
from .plain import Action
from .schedule import Operation
lazy from .cpu import Cpu
lazy from .cuda import Cuda
lazy from .python import Python

DEVICES = ("auto", "cpu", "cuda", "python")
_NO_CARD = 100
"""CUDA's status when its driver finds no device."""


class Device(Protocol):
    name: str
    xp: Any

    def program(self, operations: list[Operation], agents: int) -> Action:
        """A function that runs the operations for every agent."""

    def download(self, array: Any) -> Array:
        """A NumPy copy of one of this device's arrays."""

    def adopt(self, component: Component) -> None:
        """Ready a component, after its setup, for plain steps on this device."""


def require_known(name: str) -> None:
    if name not in DEVICES:
        raise FlowError(f"There is no device '{name}'. {suggest(name, DEVICES)}")


def open_device(name: str) -> Device:
    require_known(name)
    if name == "cuda":
        if obstacle := gpu_obstacle():
            raise FlowError(obstacle)
        return Cuda()
    return Python() if name == "python" else Cpu()


def gpu_obstacle(room: int = 0) -> str | None:
    """Why the GPU cannot be used for `room` bytes of arrays, if it cannot."""
    try:
        import cupy
    except ImportError:
        return "The GPU needs CuPy. Install this project's cuda12 or cuda13 extra."
    try:
        cupy.cuda.runtime.getDeviceCount()
    except cupy.cuda.runtime.CUDARuntimeError as error:
        missing = "a card" if error.status == _NO_CARD else "NVIDIA's driver, or a newer one"
        return f"The GPU needs {missing}. CUDA says: {error}."
    if room and room > cupy.cuda.Device().mem_info[0] + cupy.get_default_memory_pool().free_bytes():
        return f"The card has no room for {room / 1e9:,.1f} GB."
    return None
