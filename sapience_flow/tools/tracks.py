"""What to record: `PORT[:REDUCTION][@N]`, and how it is read from a flow."""

import math
import re
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..authoring.types import Array
from ..errors import FlowError, suggest
from ..graph.plan import Plan
from ..running.flow import Flow

REDUCTIONS: dict[str, Callable[..., Any]] = {
    "mean": np.nanmean,
    "min": np.nanmin,
    "max": np.nanmax,
    "sum": np.nansum,
    "norm": lambda entries, axis: np.linalg.norm(np.nan_to_num(entries), axis=axis),
    "argmax": lambda entries, axis: np.nan_to_num(entries, nan=-np.inf).argmax(axis),
    "nonzero": lambda entries, axis: np.count_nonzero(np.nan_to_num(entries), axis),
}
"""Each leaves missing entries out."""
_FORM = re.compile(r"([^:@]+)(?::([^@]*))?(?:@0*([1-9][0-9]{0,17}))?")


class Track(NamedTuple):
    """A port or state, whole or reduced to one number, on every n-th tick."""

    port: str
    reduction: str | None = None
    every: int = 1

    @classmethod
    def parse(cls, text: str, plan: Plan) -> Track:
        if not (match := isinstance(text, str) and _FORM.fullmatch(text)):
            raise FlowError(f"Cannot record {text!r}. Write it like a.y, a.y@10 or a.y:mean@10.")
        port, reduction, every = match.groups()
        if not math.prod(plan.port(port).type.shape):
            raise FlowError(f"Cannot record '{port}', which has no entries.")
        if reduction is not None and reduction not in REDUCTIONS:
            raise FlowError(
                f"There is no reduction '{reduction}'. {suggest(reduction, REDUCTIONS)}"
            )
        return cls(port, reduction, int(every or 1))

    @property
    def name(self) -> str:
        return f"{self.port}:{self.reduction}" if self.reduction else self.port

    def value(self, flow: Flow) -> Array:
        whole = flow[self.port]
        if not self.reduction:
            return whole
        entries = whole.reshape(*whole.shape[: flow.agents is not None], -1)
        with warnings.catch_warnings(action="ignore"):  # With all missing, NaN is the answer.
            return np.asarray(REDUCTIONS[self.reduction](entries, axis=-1))

    def reader(self, flow: Flow) -> Callable[[], bytes]:
        """The quickest way to its value's bytes, until the flow's schedule changes."""
        port = flow.graph.plan.port(self.port)
        if self.reduction or port.type.sparse:
            return lambda: self.value(flow).tobytes()
        (array,) = flow._schedule.storage(port)
        whole = isinstance(array, np.ndarray) and array.flags.c_contiguous
        read: Callable[[], bytes] = (array.data if whole else array).tobytes
        return read


def charted(plan: Plan) -> dict[str, str]:
    """The ports that every run records, with their titles."""
    titles = {"reward": "External reward"} if "reward" in plan.inputs else {}
    for path, node in plan.nodes.items():
        titles |= {f"{path}.{port}": title for port, title in node.component.charted.items()}
    return titles
