"""Section 10.4.2: is the cued response learned with Working Memory, and only with it?"""

from pathlib import Path

import numpy as np
from matplotlib.colors import TABLEAU_COLORS

import sapience_flow as sf

import lab

GRAPHS = {
    "sapience_plus": "sapience_plus",
    # The cue opens each trial, and sapience_plus stores that tick unasked. This must learn to.
    "learned_gate": lab.HERE / "learned_gate.yaml",
    "no_memory": "no_memory",
    "sapience_2009": "sapience_2009",
    "sapience_2020": "sapience_2020",
}
TASKS = {
    "5 to 20 blank ticks": ({}, list(GRAPHS)),
    # A control: here the cue is still in Sequential Memory's delay line when the question comes.
    "No blank ticks": ({"shortest": 0, "longest": 0}, ["sapience_2009", "sapience_2020"]),
}
COLOURS = dict(zip(GRAPHS, TABLEAU_COLORS, strict=False))
STRETCH = 1_000


def accuracies(name: str, delays: dict[str, int], ticks: int, seed: int) -> sf.Array:
    """The share of right answers in each stretch of ticks. A trial earns 1 or -1."""
    graph = sf.load_graph(GRAPHS[name])
    result = sf.run(graph, "sapience/CuedResponse-v0", body_args=delays, ticks=ticks, seed=seed)
    stretches = (np.array(result.ends) - 1) // STRETCH
    return np.bincount(stretches, np.greater(result.returns, 0)) / np.bincount(stretches)


def main(quick: bool, out: Path) -> dict[str, dict[str, sf.Array]]:
    """The curves of each graph on each task, with a row for each seed."""
    ticks, seeds = (4_000, lab.seeds(1)) if quick else (16_000, lab.seeds(10))
    curves = {
        task: {
            name: np.array([accuracies(name, delays, ticks, seed) for seed in seeds])
            for name in names
        }
        for task, (delays, names) in TASKS.items()
    }
    with lab.plotting(out / "working_memory.png", columns=2) as panels:
        for axes, (task, own) in zip(panels, curves.items(), strict=True):
            axes.set_prop_cycle(color=[COLOURS[name] for name in own])
            lab.draw_curves(axes, range(STRETCH, ticks + 1, STRETCH), own, "Share of right answers")
            axes.set(title=task, ylim=(0, 1.02))
            axes.legend(frameon=False, loc="lower center", ncols=3, fontsize="small")
    table = []
    for task, own in curves.items():
        for name, rows in own.items():
            last = rows[:, -(ticks // STRETCH // 4) :].mean(axis=1)
            table.append([task, name, lab.summary(last), f"{sum(last >= 0.9)} of {len(last)}"])
    lab.print_table(["Delay", "Graph", "Right in the last quarter", "Seeds at 0.9"], table)
    return curves


if __name__ == "__main__":
    main(**vars(lab.options(__doc__).parse_args()))
