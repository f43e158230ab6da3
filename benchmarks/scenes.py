"""What `thesis_runtime` sees in the benchmarks, and what a tick of it must move."""

import numpy as np

import sapience_flow as sf


def seeing(side: int) -> sf.Graph:
    """`thesis_runtime` with a square eye, every pixel of which reaches the belief network."""
    eye = {"vision": f"float32[{side}, {side}]"}
    return sf.Graph(extends="thesis_runtime", inputs=eye, overrides={"retina.side": side})


def film(start: int, ticks: int, side: int = 32, agents: int | None = None, xp=np) -> dict:
    """A spot circling over stripes, joints on waves, and a rare reward. Agents see other times."""
    rng = np.random.default_rng(0)
    speeds, phases = xp.asarray(rng.uniform(0.02, 0.2, 42)), xp.asarray(rng.uniform(0, 7, 42))
    times = xp.arange(start, start + ticks, dtype=np.float32)
    times = times[:, None] + 37 * xp.arange(agents, dtype=np.float32) if agents else times
    t, x = times[..., None, None], xp.arange(side, dtype=np.float32) * 32 / side
    y = x[:, None]
    spot = (x - 16 - 12 * xp.cos(0.07 * t)) ** 2 + (y - 16 - 12 * xp.sin(0.11 * t)) ** 2
    return {
        "vision": 0.7 * xp.exp(-spot / 30) + 0.15 * (1 + xp.sin(0.5 * x + 0.3 * y + 0.2 * t)),
        "proprioception": (0.5 + 0.5 * xp.sin(speeds * t[..., 0] + phases)).astype(np.float32),
        "reward": (spot[..., side // 2, 27 * side // 32] < 9).astype(np.float32),
    }


def by_tick(inputs: dict) -> list[dict]:
    return [dict(zip(inputs, tick, strict=True)) for tick in zip(*inputs.values(), strict=True)]


def tick_bytes(flow: sf.Flow) -> float:
    """The least that one agent's tick reads and writes, with each entry counted once each way."""
    ports, agents = flow.graph.plan.ports, flow.agents or 1

    def length(path: str) -> int:
        return ports[path].type.shape[-1]

    def rows(path: str) -> float:
        return np.count_nonzero(flow[path]) / agents

    links = np.diff(flow["beliefs.first_link"].reshape(agents, -1)[0])
    kept = np.diff(flow["beliefs.first_kept"].reshape(agents, -1)[0])
    floats = (
        length("beliefs.centres")
        + 2 * (kept * links).sum()  # The winners' means.
        + 2 * rows("decider.context") * length("decider.weights")
        + rows("habits.belief") * length("habits.weights")
        + 2 * rows("sequence.history") * length("sequence.weights")
        + (1 + 2 * 6) * length("scaler.reading")  # Each pixel, and its count, mean and variance.
    )
    return 4.0 * floats
