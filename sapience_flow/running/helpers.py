"""The threads that help with a CPU program, while it is slow enough to gain from them."""

import ctypes
import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from itertools import count

import numba

from ..authoring.types import Array
from ..kernels import threads
from ..kernels.cpu import native
from .plain import Action

SECONDS_FOR_EACH = 1e-4
"""The work that pays for waking one more thread."""
TRIAL, REST = 0.05, 2.0
"""Helpers that got under half their cores in this many seconds are left out for that many."""

_Native = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int64)
_shifts = count(1)


def cpu_threads() -> int:
    """How many threads may share a CPU program: `NUMBA_NUM_THREADS`, or one for each core."""
    return int(numba.config.NUMBA_NUM_THREADS)


def bound(function: int, frame: Array) -> Action:
    """A call of compiled code, during which other Python threads run."""
    return partial(_Native(function), frame.ctypes.data_as(ctypes.c_void_p), ctypes.c_int64(0))


class Helped:
    """A program whose last run says how many helpers the next gets. Results never depend on it."""

    def __init__(self, program: Action, population: bool) -> None:
        self.program, self.population, self.helpers = program, population, 0
        self.elapsed = self.spare = self.resting_until = 0.0

    def __call__(self) -> None:
        long_loops, started = threads.board[threads.LONG_LOOPS], time.perf_counter()
        if self.helpers:
            _serve()  # Loading it is no part of the trial.
            started, used = time.perf_counter(), time.process_time()
            self._run_with_helpers()
            self._judge(time.perf_counter() - started, time.process_time() - used)
        else:
            self.program()
        shareable = self.population or threads.board[threads.LONG_LOOPS] > long_loops
        if shareable and started >= self.resting_until:
            work = (time.perf_counter() - started) * (1 + self.helpers)
            wanted = min(int(work / SECONDS_FOR_EACH), cpu_threads(), threads.SHARES)
            self.helpers = max(wanted - 1, 0)
        else:
            self.helpers = 0

    def _judge(self, elapsed: float, used: float) -> None:
        """On busy cores, a helper that is put to sleep in mid-turn holds every thread up."""
        self.elapsed += elapsed
        self.spare += used - elapsed * (1 + self.helpers / 2)
        if self.elapsed > TRIAL:
            self.resting_until = time.perf_counter() + REST if self.spare < 0 else 0.0
            self.elapsed = self.spare = 0.0

    def _run_with_helpers(self) -> None:
        try:
            threads.board[threads.SHIFT] = shift = next(_shifts)
            for helper in range(1, 1 + self.helpers):
                seat = threads.SHARES * helper // (1 + self.helpers)
                _pool(os.getpid()).submit(_serve(), None, shift * threads.SHARES + seat)
            self.program()
        finally:
            threads.board[threads.SHIFT] = 0


@cache
def _serve() -> Callable[[None, int], None]:
    return _Native(native(threads.serve, "the helping threads"))


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """A forked process has none of its parent's threads, so each process has its own pool."""
    return ThreadPoolExecutor(threads.SHARES, "sapience_flow")
