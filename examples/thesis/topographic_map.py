"""Figure 7: does a square lattice unfold over a hand, so that near points get near kernels?"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist

import sapience_flow as sf

import lab
import lone_node

BONES = [  # Each runs between two points of the hand's plane.
    *[[(0.7 * x, 0), (x, 4)] for x in (-1.5, -0.5, 0.5, 1.5)],  # The palm,
    *[[(x, 4), (1.8 * x, y)] for x, y in ((-1.5, 7.5), (-0.5, 8.2), (0.5, 7.8), (1.5, 6.6))],
    [(-1, 0.5), (-4.2, 3.5)],  # the fingers, and the thumb.
]
THICKNESS = 0.45
SIDE, TICKS = 16, 200
"""The lattice of skin_map.yaml, and how long it takes to settle."""
STAGES = [0.05, 0.15, 0.3, 1]
"""When the lattice is drawn, as shares of the run."""


def hand(rng: np.random.Generator, count: int) -> sf.Array:
    """Points on the skin, which lies at one distance from the nearest bone."""
    starts, ends = np.pad(BONES, [(0, 0), (0, 0), (0, 1)]).swapaxes(0, 1)
    points = rng.uniform((-5, -1, -0.5), (4, 9, 0.5), (30 * count, 1, 3))
    bones = ends - starts
    along = (np.vecdot(points - starts, bones) / np.vecdot(bones, bones)).clip(0, 1)
    away = np.linalg.norm(points - starts - along[..., None] * bones, axis=2).min(axis=1)
    return points[abs(away - THICKNESS) < 0.04, 0][:count]


def unfold(skin: sf.Array, seed: int) -> Iterator[sf.Array]:
    """The lattice of centres at each stage."""
    graph = sf.load_graph(lab.HERE / "skin_map.yaml")
    flow = sf.Flow(graph.sized(inputs={"skin": skin.shape, "touch": (len(skin),)}), seed=seed)
    for stage in STAGES:
        while flow.ticks < TICKS * stage:
            flow.tick(skin=skin, touch=np.zeros(len(skin)))
        yield flow["map.centres"].reshape(3, SIDE, SIDE).transpose(1, 2, 0)


def order(lattice: sf.Array, points: sf.Array) -> float:
    """The share of points whose two nearest kernels are neighbours, straight or diagonally."""
    nearest = cdist(points, lattice.reshape(-1, 3)).argsort(axis=1)[:, :2]
    sites = np.array(np.divmod(nearest, len(lattice)))
    return np.mean(abs(sites[..., 0] - sites[..., 1]).max(axis=0) == 1)


def draw(path: Path, skin: sf.Array, stages: list[sf.Array]) -> None:
    """Seen from above the back of the hand."""
    with lab.plotting(path, columns=len(stages) + 1, figsize=(10, 2.5)) as panels:
        for axes, stage in zip(panels, STAGES, strict=False):
            axes.plot(*skin.T[:2], ".", color="tan", markersize=1.5)
            axes.set_title(f"{stage:.0%} of the run")
        for axes, lattice in zip(panels, [*stages, stages[-1]], strict=True):
            for lines in (lattice.T, lattice.transpose(2, 0, 1)):
                axes.plot(*lines[:2], color="C0", linewidth=0.6)
            axes.set(xlim=(-5, 3.5), ylim=(-0.7, 9), aspect="equal")
            axes.set_axis_off()
        panels[-1].set_title("The lattice alone")


def main(quick: bool, out: Path) -> sf.Array:
    """Each seed's order on new points, with a neighbourhood and without."""
    orders = []
    for seed in lab.seeds(1 if quick else 10):
        skin, held_out = hand(np.random.default_rng(seed), 4_000).reshape(2, -1, 3)
        stages = list(unfold(skin, seed))
        # The control has as many kernels and samples, and no lattice.
        flow = lone_node.build(3, seed, root_kernels=SIDE**2, lattice=0, settling=20_000)
        flow.run(sample=np.random.default_rng(seed).choice(skin - skin.mean(axis=0), 40_000))
        control = lone_node.kernels(flow)[0].reshape(SIDE, SIDE, 3) + skin.mean(axis=0)
        orders.append([order(stages[-1], held_out), order(control, held_out)])
        if len(orders) == 1:
            draw(out / "topographic_map.png", skin, stages)
    scores = np.transpose(orders)
    lab.print_table(["With a neighbourhood", "Without"], [[*map(lab.summary, scores)]])
    return scores


if __name__ == "__main__":
    main(**vars(lab.options(__doc__).parse_args()))
