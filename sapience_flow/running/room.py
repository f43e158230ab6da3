"""Saying what takes the room, when memory runs out on the host or on the GPU."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from ..errors import FlowError
from ..graph.limits import bytes_of
from ..graph.plan import Plan
from .memory import needs

_NAMED = 3
_CUDA_OUT_OF_MEMORY = 2
"""The status of that error in both CUDA's runtime and its driver."""


@contextmanager
def needing_room(plan: Plan, agents: int) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if not _ran_out(error.__cause__ if isinstance(error, FlowError) else error):
            raise
        raise FlowError(f"{_largest(plan, agents)} {error}".rstrip()) from None


def _ran_out(error: BaseException | None) -> bool:
    """CuPy's allocator raises a `MemoryError`. Loading code onto a full card does not."""
    if type(error).__name__ in ("CUDARuntimeError", "CUDADriverError"):
        return getattr(error, "status", None) == _CUDA_OUT_OF_MEMORY
    return isinstance(error, MemoryError)


def _largest(plan: Plan, agents: int) -> str:
    totals: Counter[str] = Counter()
    arrays = {}
    for need in sorted(needs(plan), key=lambda need: bytes_of(need.type)):
        if need.owner:
            totals[need.owner] += agents * bytes_of(need.type)
            arrays[need.owner] = f"{need.name}, {need.type}"
    nodes = (f"{n} with {_amount(size)} ({arrays[n]})" for n, size in totals.most_common(_NAMED))
    whose = f" for {agents:,} agents" if agents > 1 else ""
    return (
        f"There is no room for {_amount(totals.total())} of arrays{whose}. "
        f"The largest nodes, each with its largest array: {'; '.join(nodes)}."
    )


def _amount(size: int) -> str:
    for unit, scale in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if size >= scale:
            return f"{size / scale:,.1f} {unit}"
    return f"{size} bytes"
