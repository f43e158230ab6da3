"""Each part of the architecture beside a control that lacks it, over several seeds.

Usage: architecture.py [FIRST_SEED [SEEDS]]
"""

import sys
from functools import partial

import numpy as np

import trials


def main(first_seed: int = 6000, seeds: int = 10) -> None:
    def report(title: str, trial: partial) -> None:
        results = [trial(seed=seed) for seed in range(first_seed, first_seed + seeds)]
        results = [result if isinstance(result, dict) else {"": result} for result in results]
        for name in results[0]:
            values = [result[name] for result in results]
            low, middle, high = np.percentile(values, [0, 50, 100])
            figures = f"median {middle:.3g} ({low:.3g} to {high:.3g}), mean {np.mean(values):.3g}"
            print(f"{title} {name}: {figures}", flush=True)

    def unreliable(graph: object, marks_gaps: bool, seed: int) -> dict[str, float]:
        result = trials.unreliable_cartpole(graph, seed, marks_gaps)
        return {"return": result.recent_return(), "solved": float(bool(result.ticks_to(475)))}

    for graph in ("sapience_plus", "no_memory"):
        report(f"Cued response, {graph}", partial(trials.cued_response, graph))
    for graph in ("sapience_plus", "no_habits"):
        report(f"Hand-over, {graph}", partial(trials.hand_over, graph))
    for graph in ("sapience_plus", "no_archive"):
        report(f"Collapse, {graph}", partial(trials.collapse, graph))
    report("Unreliable CartPole", partial(unreliable, "sapience_plus", True))
    naive = trials.variant("sapience_plus", scaler={"limit": 1e30})
    report("Unreliable CartPole, taken at face value", partial(unreliable, naive, False))
    for graph in ("sapience_2009", "sapience_2020", "sapience_plus"):
        for change in ({}, {"gain": 0}, {"type": "PredictionError"}, {"type": "InformationGain"}):
            report(f"TV, {graph} {change}", partial(trials.time_at_the_tv, graph, change))
    for task in (*trials.TASKS_OF_THE_THESIS, "CartPole-v1"):
        for graph in (None, "sapience_2009", "sapience_2020", "sapience_plus"):
            report(f"{task}, {graph or 'random'}", partial(trials.late_return, graph, task))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
