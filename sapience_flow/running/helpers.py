"""The threads that help with a CPU program, while it is slow enough to gain from them."""

import ctypes
import os
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property, partial

import numpy as np

from ..authoring.types import Array
from ..kernels import threads
from ..kernels.cpu import native
from .device import cpu_threads
from .plain import Action

SECONDS_FOR_EACH = 1e-4
"""The work that pays for waking one more thread."""

_Native = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int64)


def bound(function: int, frame: Array) -> Action:
    """A call of compiled code, during which other Python threads run."""
    return partial(_Native(function), frame.ctypes.data_as(ctypes.c_void_p), ctypes.c_int64(0))


class Helped:
    """A program whose last run says how many helpers the next gets. Results never depend on it."""

    def __init__(self, program: Action, population: bool) -> None:
        self.program, self.population = program, population
        self.helpers, self.wanted = 0, np.zeros(1, np.int64)

    def __call__(self) -> None:
        self.wanted[0] = 1
        for _ in range(self.helpers):
            _pool(os.getpid()).submit(self.serve)
        long_loops, started = threads.board[threads.LONG_LOOPS], time.perf_counter()
        try:
            self.program()
        finally:
            self.wanted[0] = 0
        work = (time.perf_counter() - started) * (1 + self.helpers)
        divides = self.population or threads.board[threads.LONG_LOOPS] > long_loops
        self.helpers = (
            max(min(int(work / SECONDS_FOR_EACH), cpu_threads()) - 1, 0) if divides else 0
        )

    @cached_property
    def serve(self) -> Action:
        return bound(native(threads.serve, "the helping threads"), self.wanted)


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """A forked process has none of its parent's threads, so each process has its own pool."""
    return ThreadPoolExecutor(threads.SHARES, "sapience_flow")
