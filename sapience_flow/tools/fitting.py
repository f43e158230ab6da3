"""The largest sizes at which a graph keeps up with a rate (the thesis's footnote 5)."""

import logging
import math
import os
from collections.abc import Callable, Sequence
from functools import cache

from ..errors import FlowError, suggest
from ..graph.graph import Graph, written
from ..graph.limits import bytes_of

_PRECISION, _MEMORY_SHARE, _MOST = 1.15, 0.25, 2**30

log = logging.getLogger("sapience_flow")


def fit(
    graph: Graph, grow: Sequence[str], rate: float, keeps_up: Callable[[Graph], bool]
) -> tuple[dict[str, int], str]:
    """The sizes, and what limits them. One factor is doubled or halved, and then bisected."""
    given = _size_parameters(graph, grow)
    room = _MEMORY_SHARE * os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")

    def scaled(factor: float) -> dict[str, int]:
        return {name: max(round(size * factor), 1) for name, size in given.items()}

    @cache
    def obstacle(*sizes: tuple[str, int]) -> str | None:
        try:
            variant = Graph(extends=graph, overrides=dict(sizes))
        except FlowError as error:
            return f"Beyond them, the graph is at fault: {str(error).splitlines()[0]}"
        if _bytes(variant, learned=False) > room:
            return "Larger ones would take over a quarter of this machine's memory."
        return None if keeps_up(variant) else f"Larger ones miss {rate:g} ticks a second."

    fits, fails, limit, factor = 0.0, math.inf, "", 1.0
    while fails > _PRECISION * fits:
        found = obstacle(*scaled(factor).items())
        log.warning("Sizes times %.3g: %s", factor, "too large" if found else "they keep up")
        if not found:
            fits = factor
        elif fits or max(scaled(factor).values()) > 1:
            fails, limit = factor, found
        else:
            raise FlowError(f"No sizes meet {rate:g} ticks a second on this machine.")
        if factor > _MOST:
            return scaled(fits), "They make no difference to the time."
        factor = 2 * fits if fails == math.inf else math.sqrt(fits * fails) if fits else fails / 2
    return scaled(fits), limit


def _size_parameters(graph: Graph, grow: Sequence[str]) -> dict[str, int]:
    whole = {
        f"{path}.{name}": value
        for path, node in graph.plan.nodes.items()
        for name, value in written(node.component).items()
        if type(value) is int and value > 0
    }
    for name in (name for name in grow if name not in whole):
        raise FlowError(f"'{name}' is not a positive whole parameter. {suggest(name, whole)}")
    names = grow or [name for name in whole if _enlarges(graph, name, 2 * whole[name])]
    if not names:
        raise FlowError("No parameter enlarges what this graph learns. Name some with --grow.")
    return {name: whole[name] for name in names}


def _enlarges(graph: Graph, name: str, size: int) -> bool:
    try:
        variant = Graph(extends=graph, overrides={name: size})
    except FlowError:
        return False
    return _bytes(variant, learned=True) > _bytes(graph, learned=True)


def _bytes(graph: Graph, *, learned: bool) -> int:
    """Of its learned state, or else of all its arrays."""
    ports = (port for port in graph.plan.ports.values() if port.member.learned or not learned)
    return sum(bytes_of(port.type) for port in ports if not port.wires)
