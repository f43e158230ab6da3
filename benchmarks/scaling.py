"""How the CPU's cost grows with agents, threads and pixels.

Usage: scaling.py [TABLE ...]
"""

import time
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


def microseconds(flow: sf.Flow, side: int, ticks: int, threads: int = 1, xp=np) -> float:
    """For one agent's tick through `flow.tick`: the median of five rounds, after one more."""
    rounds = []
    for _ in range(6):
        given = by_tick(film(SETTLED + flow.ticks, ticks, side, flow.agents, xp))
        with mock.patch.object(numba.config, "NUMBA_NUM_THREADS", threads):
            started = time.perf_counter()
            for inputs in given:
                flow.tick(**inputs)
        rounds.append(time.perf_counter() - started)
    return np.median(rounds[1:]) / ticks / (flow.agents or 1) * 1e6


def memory_speed() -> float:
    """Bytes a µs that one core can read from far beyond its caches."""
    values, seconds = np.ones(1 << 28, np.float32), []
    for _ in range(3):
        started = time.perf_counter()
        values.max()
        seconds.append(time.perf_counter() - started)
    return values.nbytes / min(seconds) / 1e6


def populations() -> None:
    heading("Agents", "µs an agent-tick", "On two threads", "Gain", "µs to fetch its bytes")
    speed = memory_speed()
    for agents in (1, 4, 16, 64, 256):
        flow, ticks = settled(seeing(32), 32, agents), max(1_024 // agents, 10)
        one, two = (microseconds(flow, 32, ticks, threads) for threads in (1, 2))
        fetch = tick_bytes(flow) / speed
        row(agents, f"{one:.0f}", f"{two:.0f}", f"{one / two:.2f}", f"{fetch:.0f}")


def images() -> None:
    heading("Memory cells", "Side", "µs a tick", "ns a pixel", "On two threads", "Gain")
    for cells in (["root"], "all"):
        for side in (64, 256):
            flow = settled(sf.Graph(extends=seeing(side), nodes={"memory": {"nodes": cells}}), side)
            one, two = (microseconds(flow, side, 40, threads) for threads in (1, 2))
            figures = f"{one:,.0f}", f"{1e3 * one / side**2:.0f}", f"{two:,.0f}", f"{one / two:.2f}"
            row("All" if cells == "all" else "The root's", side, *figures)


if __name__ == "__main__":
    main(populations, images)
