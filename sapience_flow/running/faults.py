"""Saying where and when a tick went wrong."""

import traceback

from ..authoring.assignment import on_host
from ..authoring.values import first_non_finite
from ..errors import describe
from .plain import StepError
from .schedule import Schedule


def trace_exception(schedule: Schedule, error: Exception) -> str:
    """Which node's step an exception came out of, and when."""
    owners = {
        id(component): (node, agent)
        for node, instances in schedule.components.items()
        for agent, component in enumerate(instances)
    }
    if isinstance(error, StepError):
        node, agent = owners[id(error.component)]
        return f"{node.path} failed{_when(schedule, agent)}: {error}"
    for frame, line in traceback.walk_tb(error.__traceback__):
        if owner := owners.get(id(frame.f_locals.get("self"))):
            (node, agent), code = owner, frame.f_code
            step = f"{node.path}.{code.co_name} ({code.co_filename}:{line})"
            return f"{step} failed{_when(schedule, agent)}: {describe(error)}"
    return f"A step failed{_when(schedule, 0)}: {describe(error)}"


def trace_non_finite(schedule: Schedule) -> str:
    """The first port, in the order of the tick just ended, with an infinity or a stray NaN."""
    plan, agent = schedule.plan, schedule.fault.tobytes().index(1)
    delayed = ((w.source, schedule.arriving(w), w.delay, w.gaps) for w in plan.wires if w.delay)
    written = [*(port for step in plan.steps for port in plan.writes(step)), *plan.outputs.values()]
    current = ((port, schedule.storage(port), 0, port.gaps) for port in written)
    for port, parts, delay, gaps in (*delayed, *current):
        array = on_host(parts[-1][agent, ...])
        if (at := first_non_finite(array, gaps=gaps)) is not None:
            return f"{port.path} became {array[at]}{_when(schedule, agent, ago=1 + delay)}."
    raise AssertionError("The guard saw a value that no output holds.")


def _when(schedule: Schedule, agent: int, ago: int = 0) -> str:
    whose = f" for agent {agent}" if schedule.memory.agents > 1 else ""
    return f"{whose} at tick {int(schedule.memory.clock[agent]) - ago}"
