"""Figures 8 to 11: do kMER's kernels, read as Gaussians, recover a density from its samples?"""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

import sapience_flow as sf

import lab
import lone_node
from lone_node import Mixture

NODE = {"root_kernels": 25, "root_overlap": 1, "rate": 0.5}
WIDTH = 1.5
GRID = np.linspace(-2.5, 2.5, 200)


class Source(NamedTuple):
    inputs: int
    draw: Callable[[np.random.Generator, int], sf.Array]
    density: Callable[[sf.Array], sf.Array]


def gaussians(centres: list[list[float]], deviations: list[float]) -> Source:
    """Two, which are equally likely."""
    truth = Mixture(np.array(centres), np.array(deviations), np.full(2, 0.5))

    def draw(rng: np.random.Generator, count: int) -> sf.Array:
        which = rng.integers(2, size=count)
        return rng.normal(truth.centres[which], truth.deviations[which, None])

    return Source(len(centres[0]), draw, lambda points: np.exp(truth.log_density(points)))


SOURCES = {
    "8: uniform": Source(
        1, lambda rng, count: rng.uniform(-1, 1, (count, 1)), lambda x: (abs(x[:, 0]) <= 1) / 2
    ),
    "9: two Gaussians": gaussians([[-0.7], [0.6]], [0.3, 0.5]),
    "10: two in a plane": gaussians([[-0.7, -0.4], [0.6, 0.4]], [0.35, 0.5]),
}


def grid_of(inputs: int) -> sf.Array:
    return np.stack(np.meshgrid(*[GRID] * inputs), axis=-1).reshape(-1, inputs)


def learn(source: Source, samples: int, seed: int) -> tuple[Mixture, Mixture]:
    """The node's mixture before and after."""
    flow = lone_node.build(source.inputs, seed, **NODE)
    before = Mixture.of(flow)
    flow.run(sample=source.draw(np.random.default_rng(seed), samples))
    return before.widened(WIDTH), Mixture.of(flow).widened(WIDTH)


def misplaced(mixture: Mixture, source: Source) -> float:
    """The total variation distance: the share of the true mass that the mixture lacks."""
    points = grid_of(source.inputs)
    truth = source.density(points)
    return np.maximum(truth - np.exp(mixture.log_density(points)), 0).sum() / truth.sum()


def draw(path: Path, mixtures: list[Mixture]) -> None:
    with lab.plotting(path, 2, 2, figsize=(8, 6.4)) as panels:
        for axes, title, mixture in zip(panels.flat, SOURCES, mixtures, strict=False):
            points = grid_of(SOURCES[title].inputs)
            truth, learned = SOURCES[title].density(points), np.exp(mixture.log_density(points))
            if points.shape[1] == 1:
                axes.fill_between(GRID, truth, color="0.85", label="True")
                axes.plot(GRID, learned, label="Learned")
                axes.vlines(mixture.centres, 0, 0.05, color="black", linewidth=0.8)
                axes.legend(frameon=False)
            else:
                levels = truth.max() * np.array([0.05, 0.2, 0.4, 0.7])
                axes.contour(GRID, GRID, truth.reshape(len(GRID), -1), levels, colors="0.7")
                axes.contour(GRID, GRID, learned.reshape(len(GRID), -1), levels, colors="C0")
            axes.set_title(f"Figure {title}")
        # The kernels' probability surfaces, seen from above: each place shows the highest.
        highest = mixtures[-1].posterior(grid_of(2)).max(axis=1).reshape(len(GRID), -1)
        surfaces = panels[1, 1].contourf(GRID, GRID, highest, np.linspace(0, 1, 11), cmap="Blues")
        panels[1, 1].figure.colorbar(surfaces, label="Posterior of the likeliest kernel")
        panels[1, 1].set_title("Figure 11: probability surfaces")
        for axes in panels[1]:
            axes.plot(*mixtures[-1].centres.T, "k.", markersize=4)
            axes.set(xlim=(-2, 2), ylim=(-1.7, 1.9), aspect="equal")


def main(quick: bool, out: Path) -> dict[str, sf.Array]:
    """The mass that is misplaced before and after learning, for each source and seed."""
    samples, seeds = (50_000, lab.seeds(1)) if quick else (100_000, lab.seeds(10))
    errors, firsts = {}, []
    for title, source in SOURCES.items():
        runs = [learn(source, samples, seed) for seed in seeds]
        errors[title] = np.transpose([[misplaced(each, source) for each in run] for run in runs])
        firsts.append(runs[0][1])
    draw(out / "densities.png", firsts)
    table = [[title, *map(lab.summary, own)] for title, own in errors.items()]
    lab.print_table(["Figure", "Mass misplaced at first", "After learning"], table)
    return errors


if __name__ == "__main__":
    main(**vars(lab.options(__doc__).parse_args()))
