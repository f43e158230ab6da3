"""Agent-ticks a second for populations of `sapience_plus`, on one CPU core and on the GPU."""

import time

import numpy as np

import sapience_flow as sf
from sapience_flow.running.device import gpu_obstacle

TICKS = 600  # The first three sleeps included.


def rate(agents: int, device: str) -> float:
    graph = sf.load_graph("sapience_plus", overrides={"archive.megabytes": 2})
    graph = graph.sized({"observation": (4,)}, {"action": (1,)})
    flow, rng = sf.Flow(graph, agents=agents, device=device), np.random.default_rng(0)
    never = np.zeros((TICKS, agents), bool)
    observations, rewards = rng.normal(size=(TICKS, agents, 4)), rng.normal(size=(TICKS, agents))
    started = time.perf_counter()
    flow.run(observation=observations, reward=rewards, terminated=never, truncated=never)
    return TICKS * agents / (time.perf_counter() - started)


if __name__ == "__main__":
    if obstacle := gpu_obstacle():
        raise SystemExit(obstacle)
    print("| Agents | CPU | GPU |\n|---|---|---|")
    for agents in (1, 16, 64):
        print(f"| {agents} | {rate(agents, 'cpu'):,.0f} | {rate(agents, 'cuda'):,.0f} |")
