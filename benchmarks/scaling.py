"""How the CPU's cost grows with agents, threads and pixels.

Usage: scaling.py [TABLE ...]
"""

import time
from functools import partial
from unittest import mock

import numba
import numpy as np

import sapience_flow as sf

from scenes import by_tick, film, seeing, tick_bytes
from tables import heading, main, row

SETTLED = 1_600
"""By this tick the reflex has faded and the kernels are ordered."""


def settled(graph: sf.Graph, side: int, agents: int | None = None) -> sf.Flow:
    """Every agent starts from what one has learned."""
    with sf.Flow(graph, device="cpu") as teacher:
        for start in range(0, SETTLED, 200):
            teacher.run(**film(start, 200, side))
        flow = sf.Flow(graph, agents=agents, device="cpu")
        flow.learn_from(teacher)
    return flow


def microseconds(flow: sf.Flow, ticks: int, threads: int = 1, xp=np, series=False) -> float:
    """For one agent's tick, through `flow.tick` or, as a series, through `flow.run`."""
    side = flow.graph.plan.inputs["vision"].type.shape[0]
    given = film(SETTLED + flow.ticks, ticks, side, flow.agents, xp)
    method, calls = (flow.run, [given]) if series else (flow.tick, by_tick(given))
    with mock.patch.object(numba.config, "NUMBA_NUM_THREADS", threads):
        started = time.perf_counter()
        for inputs in calls:
            method(**inputs)
        return (time.perf_counter() - started) / ticks / (flow.agents or 1) * 1e6


def race(trials: list, rounds: int = 15) -> np.ndarray:
    """The median of each of an array of trials. They take turns, so that noise falls on all."""
    costs = [[trial() for trial in np.ravel(trials)] for _ in range(rounds)]
    return np.median(costs, axis=0).reshape(np.shape(trials))


def memory_speed() -> float:
    """Bytes a µs that one core can read from far beyond its caches."""
    values, seconds = np.ones(1 << 28, np.float32), []
    for _ in range(3):
        started = time.perf_counter()
        values.max()
        seconds.append(time.perf_counter() - started)
    return values.nbytes / min(seconds) / 1e6


def populations() -> None:
    """µs for one agent's tick."""
    heading("Agents", "`tick`", "Fetching its bytes", "Two threads", "`run`", "Two threads")
    flows, speed = [settled(seeing(32), 32, n) for n in (1, 4, 16, 64, 256)], memory_speed()
    ways = [{"threads": n, "series": series} for series in (False, True) for n in (1, 2)]
    trials = [
        [partial(microseconds, flow, max(512 // flow.agents, 32), **way) for way in ways]
        for flow in flows
    ]
    for flow, (tick, ticks, run, runs) in zip(flows, race(trials, 7), strict=True):
        fetch = f"{tick_bytes(flow) / speed:.0f}"
        row(flow.agents, f"{tick:.0f}", fetch, gain(tick, ticks), f"{run:.0f}", gain(run, runs))


def images() -> None:
    heading("Memory cells", "Side", "MB a tick", "µs a tick", "ns a pixel", "Two threads")
    for title, cells in (("The root's", ["root"]), ("Every node's", "all")):
        sides, memory = (64, 256), {"memory": {"nodes": cells}}
        flows = [settled(sf.Graph(extends=seeing(side), nodes=memory), side) for side in sides]
        trials = [[partial(microseconds, flow, 40, n) for n in (1, 2)] for flow in flows]
        for side, flow, (one, two) in zip(sides, flows, race(trials), strict=True):
            figures = f"{tick_bytes(flow) / 1e6:.1f}", f"{one:,.0f}", f"{1e3 * one / side**2:.0f}"
            row(title, side, *figures, gain(one, two))


def gain(before: float, after: float) -> str:
    return f"{before / after:.2f} times"


if __name__ == "__main__":
    main(populations, images)
