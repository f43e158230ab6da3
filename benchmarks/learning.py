"""Steps until the mean of the last 20 training episodes reaches each task's bar.

Usage: learning.py [FIRST_SEED [SEEDS]]
"""

import math
import sys
from statistics import median

import sapience_flow as sf

TASKS = {  # The bar, and the steps within which the median seed should reach it.
    "CartPole-v1": (475, 20_000),
    "Acrobot-v1": (-100, 8_000),
    "MountainCar-v0": (-130, 8_000),
    "Pendulum-v1": (-250, 12_000),
}


def main(first_seed: int = 1000, seeds: int = 20) -> None:
    print("| Task | Bar | Target | Median steps | Seeds within target | Slowest | µs a step |")
    print("|---|---|---|---|---|---|---|")
    for task, (bar, target) in TASKS.items():
        steps, costs = [], []
        for seed in range(first_seed, first_seed + seeds):
            result = sf.run("sapience_plus", task, ticks=2 * target, seed=seed)
            steps.append(result.ticks_to(bar) or math.inf)
            costs.append(result.seconds / result.ticks * 1e6)
        within = sum(count <= target for count in steps)
        slowest = f"{max(steps):,}" if max(steps) < math.inf else f"over {2 * target:,}"
        cells = (task, bar, f"{target:,}", f"{median(steps):,.0f}", f"{within} of {seeds}", slowest)
        print("|", " | ".join(map(str, cells)), f"| {median(costs):.0f} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
