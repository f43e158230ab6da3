"""Figure 26: with centres held still, what does each rule for the radii make equal?

kMER should equalise the samples within each field. The fuzzy rule should equalise their shares,
where a sample within two fields counts as a half for each.
"""

from pathlib import Path

import numpy as np
from matplotlib.patches import Circle, Rectangle
from scipy.spatial.distance import cdist

import sapience_flow as sf

import lab
import lone_node

RULES = {"kMER": "kmer", "Fuzzy": "fuzzy"}
CENTRES = np.array([[-1.0, 0.0], [0.0, 0.0], [1.0, 0.0]])
"""The middle field overlaps two others, and they only one."""
CORNER = np.array([1.8, 0.8])
"""Of the box that samples fill evenly."""


def settle(rule: str, samples: sf.Array, seed: int) -> sf.Array:
    """The radii that a rule comes to."""
    flow = lone_node.build(2, seed, rule=rule, root_kernels=3, root_kept=1, root_overlap=1.2)
    centres = np.tile(CENTRES.T.ravel(), (2, 1))  # The second row is the copy that a sleep fills.
    with flow.clamp({"beliefs.centres": centres}):
        flow.run(sample=samples)
        return lone_node.kernels(flow)[1]


def holdings(inside: sf.Array) -> sf.Array:
    """Each field's samples, and then its shares, as percentages of all samples."""
    shares = inside / np.maximum(inside.sum(axis=1, keepdims=True), 1)
    return 100 * np.array([inside.mean(axis=0), shares.mean(axis=0)])


def draw(path: Path, samples: sf.Array, radii: dict[str, sf.Array]) -> None:
    with lab.plotting(path, columns=2, figsize=(9, 2.8)) as panels:
        for axes, (name, own) in zip(panels, radii.items(), strict=True):
            for centre, radius in zip(CENTRES, own, strict=True):
                axes.add_patch(Circle(centre, radius, alpha=0.3))
            inside = cdist(samples, CENTRES) <= own
            for region in np.unique(inside[inside.any(axis=1)], axis=0):
                there = (inside == region).all(axis=1)
                place = samples[there & (abs(samples[:, 1]) < 0.1)].mean(axis=0)
                axes.text(place[0], 0, f"{100 * there.mean():.0f}", ha="center", va="center")
            axes.add_patch(Rectangle(-CORNER, *2 * CORNER, fill=False, linestyle=":"))
            axes.set(xlim=(-2.1, 2.1), ylim=(-1.1, 1.1), aspect="equal")
            axes.set(title=f"{name}: samples in each region, of 100")
            axes.set_axis_off()


def main(quick: bool, out: Path) -> dict[str, sf.Array]:
    """For each rule: the middle field's samples, and its shares, over the outer ones' mean."""
    count, ratios = 50_000 if quick else 200_000, {name: [] for name in RULES}
    for seed in lab.seeds(1 if quick else 10):
        samples, held_out = np.random.default_rng(seed).uniform(-CORNER, CORNER, (2, count, 2))
        radii = {name: settle(rule, samples, seed) for name, rule in RULES.items()}
        for name, own in radii.items():
            left, middle, right = holdings(cdist(held_out, CENTRES) <= own).T
            ratios[name].append(2 * middle / (left + right))
        if seed == lab.FIRST_SEED:
            draw(out / "fixed_centres.png", held_out, radii)
    scores = {name: np.transpose(own) for name, own in ratios.items()}
    table = [[name, *map(lab.summary, own)] for name, own in scores.items()]
    lab.print_table(["Middle field over outer", "Samples", "Shares"], table)
    return scores


if __name__ == "__main__":
    main(**vars(lab.options(__doc__).parse_args()))
