"""What a kernel may call besides `math` and plain helper functions.

A kernel is a sequential program in which `lanes` and `teams` loops run in parallel. The bodies
below are the meaning for one lane, which is how the CPU runs it.
"""

from typing import Any, NoReturn

import numpy as np

from ..errors import FlowError


def lanes(*bounds: int) -> range:
    """`range(stop)` or `range(start, stop)`, for independent turns that GPU threads share."""
    return range(*bounds)


def teams(*bounds: int) -> range:
    """A `range` of larger independent turns, each with its own lanes. CPU threads share it too."""
    return range(*bounds)


def total[Number](part: Number) -> Number:
    """The sum over all lanes of what each has gathered in a `lanes` loop."""
    return part


def smallest[Number](part: Number) -> Number:
    """The minimum over all lanes of what each has gathered in a `lanes` loop."""
    return part


def largest[Number](part: Number) -> Number:
    """The maximum over all lanes of what each has gathered in a `lanes` loop."""
    return part


def sync() -> None:
    """Wait for all lanes. Each `lanes` loop, and each write outside one, already does."""


def float_bits(value: float) -> Any:
    """A float32's bits as an int32. Non-negative floats sort as their bits do, and faster."""
    return np.float32(value).view(np.int32)


def random() -> float:
    """A uniform draw from [0, 1), the same on every device."""
    _only_in_kernels("random")


def normal() -> float:
    """A standard normal draw."""
    _only_in_kernels("normal")


def random_below(count: int) -> int:
    """A uniform draw from `range(count)`."""
    _only_in_kernels("random_below")


def _only_in_kernels(name: str) -> NoReturn:
    raise FlowError(f"sf.{name} works only in an @sf.kernel step. Use self.rng in a plain one.")
