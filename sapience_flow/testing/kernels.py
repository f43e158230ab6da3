"""Checks that only kernels need. Each docstring says how to mend a failure."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from ..errors import FlowError
from ..running.flow import Flow
from ..running.python import KernelError, Python
from .cases import Case, picture
from .lockstep import in_lockstep


def in_bounds(case: Case) -> None:
    """Keep each index inside its array. If one comes from a port or state, declare it `within`."""
    with _kernel_errors(), case.flow(device="python") as flow:
        list(case.play(flow))


def no_lane_races(case: Case) -> None:
    """A parallel loop's turns must be independent, and each lane's part of a sum start at 0."""
    with case.flow(device="python") as one, case.flow(device="python") as many:
        many._device = Python(in_lockstep)
        many._use(many._schedule)
        with _kernel_errors():
            _require_close(case, one, many, "on several lanes")


def cpu_equals_gpu(case: Case) -> None:
    """Look for integers that overflow, and for results that hang on the order of a sum."""
    with case.flow() as cpu, case.flow(device="cuda") as gpu:
        _require_close(case, cpu, gpu, "on the GPU")


@contextmanager
def _kernel_errors() -> Iterator[None]:
    """Fail on any error from an uncompiled kernel. Any other is for another check to explain."""
    try:
        yield
    except FlowError as error:
        if isinstance(error.__cause__, KernelError):
            raise AssertionError(str(error)) from error


def _require_close(case: Case, reference: Flow, other: Flow, where: str) -> None:
    """Each tick starts from the same state, so that rounding cannot build up."""
    for tick, inputs in enumerate(case.ticks):
        other._memory.arena[...] = other._device.xp.asarray(reference._memory.arena)
        for flow in (reference, other):
            flow.tick(**inputs)
        expected, found = picture(reference), picture(other)
        for path, value in expected.items():
            scale = np.abs(value[np.isfinite(value)].astype(float)).max(initial=1)
            if not np.allclose(found[path], value, rtol=0, atol=1e-3 * scale, equal_nan=True):
                raise AssertionError(
                    f"{path} is {value} on tick {tick}, but {found[path]} {where}."
                )
