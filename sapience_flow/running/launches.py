"""Kernels on the card: compiled side by side, and each given as many threads as it can use."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from os import cpu_count
from typing import Any

import cupy
import numpy as np

from ..kernels.cache import announce, path_for
from ..kernels.cuda import (
    BOARD_BYTES,
    ENTRY,
    MOST_THREADS,
    OPTIONS,
    WARP,
    can_be_helped,
    cuda_source,
)
from ..kernels.slots import address, array_of
from ..kernels.translate import translate
from .schedule import Kernel

THREADS_TO_A_PROCESSOR = 1024
"""As many as have room for their registers."""
LARGE = 1 << 14
"""The entries that one of a kernel's arrays needs, for more blocks than one to be of use."""

_compiled: dict[tuple[int, str], Any] = {}


class Launch:
    """A kernel for the agents whose `mask` is set, or for all if there is none."""

    def __init__(self, kernel: Kernel, agents: int, mask: Any) -> None:
        translation = translate(type(kernel.constants), kernel.method, parallel=True)
        slots, card = translation.entry.slots, cupy.cuda.Device()
        arrays = [array_of(slot, kernel.values) for slot in slots if not slot.constant]
        largest = max((array.size // agents for array in arrays), default=1)
        processors = card.attributes["MultiProcessorCount"]
        threads = min(processors * THREADS_TO_A_PROCESSOR // agents, largest, MOST_THREADS)
        divides = largest >= LARGE and can_be_helped(translation)
        blocks = processors // agents if divides and processors >= 3 * agents else 1
        self.grid, self.block = (agents, blocks), (1 << max(threads, WARP).bit_length() - 1,)
        self.title = translation.title
        self.key = card.id, cuda_source(translation, helped=blocks > 1)

        frames = cupy.asarray(kernel.frames(slots, agents))
        masking = (0, 0) if mask is None else (address(mask), mask.strides[0])
        boards = cupy.zeros((agents if blocks > 1 else 0, BOARD_BYTES), np.uint8)
        self.arguments = (frames, *map(np.int64, (frames.shape[1], *masking)), boards)
        self.alive = kernel, mask  # The arguments hold bare addresses into these.

    def __call__(self) -> None:
        # An agent's blocks wait for one another, so the driver must run them all at once.
        together = self.grid[1] > 1
        _compiled[self.key](self.grid, self.block, self.arguments, 0, None, together)


def compile_all(launches: Iterable[Launch]) -> None:
    """CuPy keeps the machine code. An anchor of ours remembers that it has been asked to."""
    titles = {launch.key: launch.title for launch in launches if launch.key not in _compiled}
    anchors = {key: path_for(key[1]) for key in titles}
    for key in (key for key in titles if not anchors[key].exists()):
        announce(titles[key], "GPU")
    with ThreadPoolExecutor(cpu_count()) as pool:
        _compiled.update(zip(titles, pool.map(lambda key: _compile(*key), titles), strict=True))
    for anchor in anchors.values():
        anchor.touch()


def _compile(card: int, source: str) -> Any:
    with cupy.cuda.Device(card):
        return cupy.RawKernel(source, ENTRY, OPTIONS).kernel
