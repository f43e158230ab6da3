"""The choice that `device="auto"` makes. It reads sizes and times nothing, so it is repeatable."""

import math
from typing import NamedTuple

from ..graph.limits import bytes_of
from ..graph.plan import Plan, Step
from ..kernels.translate import translate
from .device import gpu_obstacle
from .memory import needs
lazy from .helpers import cpu_threads

WORTH_A_LAUNCH = 32_000
"""The bytes of output at which a kernel takes a CPU thread longer than it takes the GPU."""


class Choice(NamedTuple):
    device: str
    reason: str


def choose(plan: Plan, agents: int) -> Choice:
    """CuPy is slow to import, so the card is looked for only if the work is large enough."""
    if plain := [step for step in plan.steps if not step.is_kernel]:
        return Choice("cpu", f"Plain Python steps, such as {plain[0]}, gain little from a GPU.")
    written = {
        step: sum(bytes_of(port.type) for port in plan.writes(step)) // step.node.every
        for step in plan.wake
    }
    agents_each = math.ceil(agents / cpu_threads()) if agents > 1 else 1
    load = sum(written.values()) * agents_each // max(len(written), 1)
    size = (
        f"A CPU thread would write {load:,} bytes a step, and a GPU gains from {WORTH_A_LAUNCH:,}."
    )
    if load < WORTH_A_LAUNCH:
        return Choice("cpu", size)
    for step in written:
        if written[step] >= WORTH_A_LAUNCH and not _is_parallel(step):
            return Choice("cpu", f"The large step {step} has no sf.lanes or sf.teams loop.")
    obstacle = gpu_obstacle(room=agents * sum(bytes_of(need.type) for need in needs(plan)))
    return Choice("cpu", f"{size} {obstacle}") if obstacle else Choice("cuda", size)


def _is_parallel(step: Step) -> bool:
    text = translate(type(step.node.component), step.method, parallel=True).text
    return "sf_lanes" in text or "sf_teams" in text
