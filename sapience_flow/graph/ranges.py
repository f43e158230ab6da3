"""Work out each port's declared range, and hold edges of whole numbers to them."""

from ..authoring.ranges import UNLIMITED
from ..authoring.sizes import UnknownSizeError
from ..errors import describe
from .plan import Plan
from .text import Problems


def check_ranges(plan: Plan, problems: Problems) -> None:
    """Whole numbers may be indices, so an input's range must hold all that its sources can send."""
    for port in plan.ports.values():
        try:
            port.limits = port.member.limits(port.sizes)
        except (UnknownSizeError, SyntaxError, ValueError, ArithmeticError) as error:
            message = f"`within` must be made of numbers and known sizes. {describe(error)}"
            problems.add(port.written, port.path, message)
    pending = [wire for wire in plan.wires if wire.target.index_limits != UNLIMITED]
    for wire in pending:
        (low, high), source = wire.target.limits, wire.source
        if not source.node:  # An input of the graph is checked on each tick.
            source.limits = (max(low, source.limits[0]), min(high, source.limits[1]))
            pending += source.wires
        sent = (*source.limits, wire.first_value) if wire.delay else source.limits
        if not low <= min(sent) <= max(sent) <= high:
            message = f"It takes only {low} to {high}. Declare {source.path} `within` that."
            problems.add(wire.written, wire.target.path, message)
