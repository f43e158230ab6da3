"""Values crossing between the caller and a port: checked on the way in, copied on the way out."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ..authoring.foreign import as_cupy, as_numpy, copy_into, library_of, on_gpu
from ..authoring.gaps import HINT, has_gaps, separate
from ..authoring.ranges import UNLIMITED, range_fault
from ..authoring.types import Array
from ..authoring.values import (
    SAFE_SCALARS,
    as_numbers,
    conform,
    first_non_finite,
    from_parts,
    require_finite,
    to_parts,
)
from ..errors import FlowError
from ..graph.plan import Port
from . import card
from .device import Device
from .memory import Parts

UNCHANGED = object()
"""As a value: whatever the port already holds."""


class Exchange:
    """The caller's view of a port: dense, with an agent axis only in a population."""

    def __init__(self, port: Port, parts: Parts, device: Device, population: bool) -> None:
        self.port, self.type, self._population = port, port.type, population
        self.hint = HINT if port.gaps or not port.node else ""
        self.arrays = parts if population else tuple(part[0, ...] for part in parts)
        self.shape = (*parts[0].shape[:population], *port.type.shape)
        self.dtype = np.dtype(port.type.dtype)
        self._on_card = library_of(parts[0]) is not np
        self._fetch = device.download if self._on_card else np.copy
        self._direct = not (self._on_card or port.type.sparse)
        self._limits = port.index_limits
        self._unchecked = self._direct and self._limits == UNLIMITED
        lone = self._unchecked and not self.shape
        self._scalars = SAFE_SCALARS.get(self.dtype.kind, ()) if lone else ()
        self.read: Callable[[], Array] = self.arrays[0].copy if self._direct else self._download
        self.write: Callable[[Any], None] = (
            partial(self.arrays[0].__setitem__, ...) if self._direct else self._upload
        )

    def accept(self, value: Any, checks: card.Checks) -> Any:
        """What to `write` for this value, once any `checks` that it adds are found to hold."""
        if type(value) is np.ndarray:
            usual = self._unchecked and value.dtype is self.dtype and value.shape == self.shape
            if usual and 0 not in np.isfinite(value).tobytes():
                return value
        elif isinstance(value, self._scalars) and -3e38 < value < 3e38:
            return value
        elif value is UNCHANGED:
            return self.arrays[0] if self._direct else self.arrays
        elif self._on_card and on_gpu(value):
            value = as_cupy(value)
            if card.suits(value, self.port, self.shape):
                return card.convert(value, self.port, checks, copy=True)
        numbers, missing = self.numbers(value, self.shape)
        parts = self.split(require_finite(numbers, self.hint), missing)
        return parts[0] if self._direct else parts

    def assign(self, value: Any) -> None:
        """Check a value and write it. A scalar fills the port."""
        if self.port.member.constant:
            raise FlowError("it is a table, which only its component's setup fills.")
        checks: card.Checks = []
        accepted = self.accept(np.full(self.shape, value) if np.isscalar(value) else value, checks)
        self.write(accepted if card.all_hold(checks) else self.accept(as_numpy(value), []))

    def sequence(self, values: Any, count: int | None, first_tick: int) -> Parts:
        """An input's values for a whole run, checked, with time and agent axes."""
        when = "over time"
        try:
            if not (parts := self._sequence_on_card(values, count)):
                array, missing = self._sequence_on_host(values, count)
                if at := first_non_finite(array):
                    when = f"at tick {first_tick + at[0]}"
                    require_finite(array[at[0], ...], self.hint)
                parts = self.split(array, missing)
        except FlowError as error:
            raise FlowError(f"Input '{self.port.path}' {when}: {error}") from None
        return tuple(part if self._population else part[:, None] for part in parts)

    def _sequence_on_card(self, values: Any, count: int | None) -> Parts | None:
        """Nothing, unless the values are on the GPU and are sound."""
        if not (self._on_card and on_gpu(values)):
            return None
        array = as_cupy(values)
        ticks = array.shape[:1] if count is None else (count,)
        if not (ticks and card.suits(array, self.port, (*ticks, *self.shape))):
            return None
        checks: card.Checks = []
        parts = card.convert(array, self.port, checks, copy=False)
        return parts if card.all_hold(checks) else None

    def _sequence_on_host(self, values: Any, count: int | None) -> tuple[Array, Array | None]:
        if not has_gaps(values, 1 + len(self.shape)):
            values = as_numbers(values)
        if count is None and values is None and self.port.gaps:
            raise FlowError("it is all missing, so say how long to run: flow.run(100, ...).")
        if count is None:
            count = len(values) if isinstance(values, list | tuple) or np.ndim(values) else 1
        return self.numbers(values, (count, *self.shape))

    def put(self, dense: Array) -> None:
        """Write a value that is known to suit a dense port."""
        self.write(dense if self._direct else (dense,))

    def numbers(self, value: Any, shape: tuple[int, ...]) -> tuple[Array, Array | None]:
        """A value in the port's dtype, and a mask of what is missing from it if anything is."""
        if not has_gaps(value, len(shape)):
            return conform(value, self.dtype, shape), None
        if not self.port.gaps:
            refuser = self.port.refuser or self.port
            mend = "Fill them in"
            mend += ", or declare it with gaps=True" if refuser.node else ""
            raise FlowError(
                f"got None or masked values, and {refuser.path} cannot take gaps. {mend}."
            )
        numbers, missing = separate(value, shape)
        return conform(numbers, self.dtype, shape), missing

    def split(self, dense: Array, missing: Array | None) -> Parts:
        """The arrays that store a dense value, or many of them, if it is in range."""
        parts = to_parts(dense if missing is None else np.where(missing, np.nan, dense), self.type)
        if fault := self._limits != UNLIMITED and range_fault(parts, self.type, self._limits):
            raise FlowError(f"{fault}.")
        return parts

    def _upload(self, parts: Parts) -> None:
        for array, part in zip(self.arrays, parts, strict=True):
            copy_into(array, part)

    def _download(self) -> Array:
        return from_parts(tuple(map(self._fetch, self.arrays)), self.type)
