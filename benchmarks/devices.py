"""The GPU beside one CPU core, beside JAX, and beside the time that a tick's bytes take to move.

Usage: devices.py [TABLE ...]
"""

import tempfile
import time
from functools import partial
from pathlib import Path

import cupy
import numpy as np
from cupyx.profiler import benchmark

import sapience_flow as sf
from sapience_flow.running.choice import choose
from sapience_flow.running.device import gpu_obstacle
from sapience_flow.running.helpers import cpu_threads

from scaling import SETTLED, microseconds, race
from scenes import film, seeing, tick_bytes
from tables import heading, main, row

THREADS = cpu_threads()


def on_the_card(side: int, agents: int | None) -> sf.Flow:
    flow = sf.Flow(seeing(side), agents=agents, device="cuda")
    for start in range(0, SETTLED, 100):
        flow.run(**film(start, 100, side, agents, cupy))
    return flow


def copy_speed() -> float:
    """Bytes a µs, read and written, in a copy from the card to itself."""
    source, target = cupy.ones((2, 1 << 28), np.float32)
    seconds = benchmark(cupy.copyto, (target, source), n_repeat=10).gpu_times.min()
    return 2 * source.nbytes / seconds / 1e6


def population(agents: int = 1_024) -> None:
    import dense_jax

    heading(f"{agents:,} agents", "Agent-ticks a second")
    flow = on_the_card(32, agents)
    costs = race([partial(microseconds, flow, 40, xp=xp) for xp in (cupy, np)], 5)
    for name, cost in zip(("the card", "the host"), costs, strict=True):
        row(f"`flow.tick`, inputs on {name}", f"{1e6 / cost:,.0f}")
    moved, speed = tick_bytes(flow), copy_speed()
    row(f"The floor: {moved / 1e6:.2f} MB at {speed / 1e6:.2f} TB/s", f"{1e6 * speed / moved:,.0f}")
    del flow
    cupy.get_default_memory_pool().free_all_blocks()
    row("The dense arithmetic in JAX", f"{dense_jax.agent_ticks_a_second(agents):,.0f}")


def crossover() -> None:
    """µs for a whole tick, with inputs from the host. The CPU goes on from the GPU's checkpoint."""
    heading("Side", "Agents", "One core", f"{THREADS} threads", "GPU", "Its floor", "`auto`")
    speed = copy_speed()
    for side, agents in ((32, None), (128, None), (256, None), (32, 64)):
        gpu, count = on_the_card(side, agents), agents or 1
        with tempfile.TemporaryDirectory() as folder:
            gpu.save(path := Path(folder, "settled.sflow"))
            cpu = sf.Flow.load(path, device="cpu")
        runs = (cpu, 1), (cpu, THREADS), (gpu, 1)
        costs = race([partial(microseconds, flow, 20, threads) for flow, threads in runs], 5)
        figures = (f"{count * cost:,.0f}" for cost in (*costs, tick_bytes(gpu) / speed))
        row(side, count, *figures, choose(gpu.graph.plan, count).device)


def sleepers() -> None:
    """`sapience_plus` on random readings for its first 600 ticks, which include three sleeps."""
    heading("Agents", f"Agent-ticks a second on {THREADS} threads", "On the GPU", "`auto`")
    graph = sf.load_graph("sapience_plus", overrides={"archive.megabytes": 2})
    graph = graph.sized({"observation": (4,)}, {"action": (1,)})

    def rate(agents: int, device: str, ticks: int = 600) -> str:
        flow, rng = sf.Flow(graph, agents=agents, device=device), np.random.default_rng(0)
        never = np.zeros((ticks, agents), bool)
        given = {
            "observation": rng.normal(size=(*never.shape, 4)),
            "reward": rng.random(never.shape),
        }
        started = time.perf_counter()
        flow.run(**given, terminated=never, truncated=never)
        return f"{never.size / (time.perf_counter() - started):,.0f}"

    for agents in (1, 64, 512):
        row(agents, rate(agents, "cpu"), rate(agents, "cuda"), choose(graph.plan, agents).device)


if __name__ == "__main__":
    if obstacle := gpu_obstacle():
        raise SystemExit(obstacle)
    main(crossover, sleepers, population)
