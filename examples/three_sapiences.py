"""Load the three versions of Sapience, swap one part of each, and compare them all on one task.

Usage: three_sapiences.py [TICKS]
"""

import sys
from statistics import median

import sapience_flow as sf

TICKS = int(sys.argv[1]) if sys.argv[1:] else 10_000
SWAPS = {
    "sapience_2009": {"sequence": {"type": "NaiveMemory"}},
    "sapience_2020": {"decider": {"type": "Pvlv", "serial": True}},
    "sapience_plus": {"reflex": {"type": "EvolvedReflex", "levels": 3}},
}


def score(graph: sf.Graph) -> float:
    runs = (sf.run(graph, "sapience/Beacon-v0", ticks=TICKS, seed=seed) for seed in range(3))
    return median(run.recent_return() for run in runs)


print("Median return on sapience/Beacon-v0, where random actions earn about 0")
for name, swap in SWAPS.items():
    graph = sf.load_graph(name)
    ((node, part),) = swap.items()
    swapped = sf.Graph(extends=graph, nodes=swap)
    print(f"{name}: {score(graph):5.1f}, and with {part['type']} as {node}: {score(swapped):5.1f}")
