"""Section 10.4.3: does the equal fuzzy rule beat kMER at density estimation and classification?

Each method places the same number of spherical kernels, and sees no labels. Each seed splits the
data anew: half to train on, a quarter to choose each method's setting, and a quarter to score it.

The data ship with scikit-learn. Wine is by M. Forina and others, breast cancer by W. H. Wolberg,
W. N. Street and O. L. Mangasarian, and digits by E. Alpaydin. The colours are those of two
photographs by the Flickr users danielbuechele and vultilion (CC BY 2.0).
"""

from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from minisom import MiniSom
from scipy.spatial.distance import cdist
from sklearn import datasets
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import MinMaxScaler

import sapience_flow as sf

import lab
import lone_node
from lone_node import Mixture

SIDES = {"colours": 6, "wine": 3, "breast_cancer": 4, "digits": 6}
"""Each data set gets this many kernels, squared."""
WIDTHS = np.geomspace(1 / 4, 4, 17)
"""The factors on a mixture's deviations that every method may choose from."""


class Part(NamedTuple):
    samples: sf.Array
    labels: sf.Array


@cache
def load(name: str) -> Part:
    if name != "colours":
        return Part(*getattr(datasets, f"load_{name}")(return_X_y=True))
    # A pixel's label is its photograph. Noise fills the gaps between the 256 levels.
    pixels = np.reshape(datasets.load_sample_images().images, (2, -1, 3))
    rng = np.random.default_rng(0)
    chosen = rng.choice(pixels, 2_000, replace=False, axis=1).reshape(-1, 3)
    return Part(chosen + rng.random(chosen.shape), np.repeat([0, 1], 2_000))


def split(data: Part, seed: int) -> list[Part]:
    """Training, validation and test parts, scaled so that the first spans -1 to 1."""
    count = len(data.labels)
    parts = np.split(np.random.default_rng(seed).permutation(count), [count // 2, 3 * count // 4])
    scaler = MinMaxScaler((-1, 1)).fit(data.samples[parts[0]])
    return [Part(scaler.transform(data.samples[rows]), data.labels[rows]) for rows in parts]


# Each method gives a mixture for each of four settings. Their ranges were chosen on seeds 0 and 1.


def node(rule: str, samples: sf.Array, side: int, steps: int, seed: int) -> Iterator[Mixture]:
    stream = np.random.default_rng(seed).choice(samples, steps)
    fixed = {"rule": rule, "root_kernels": side**2, "ordering": steps // 10, "settling": steps / 10}
    for overlap, rate in product([0.5, 1], [0.1, 0.4]):
        flow = lone_node.build(samples.shape[1], seed, root_overlap=overlap, rate=rate, **fixed)
        flow.run(sample=stream)
        yield Mixture.of(flow)


def gaussian_mixture(samples: sf.Array, side: int, _: int, seed: int) -> Iterator[Mixture]:
    for floor in (1e-5, 1e-3, 1e-2, 3e-2):
        fit = GaussianMixture(
            side**2,
            covariance_type="spherical",
            reg_covar=floor,
            max_iter=1_000,
            random_state=seed,
        ).fit(samples)
        yield Mixture(fit.means_, np.sqrt(fit.covariances_), fit.weights_)


def self_organising_map(samples: sf.Array, side: int, steps: int, seed: int) -> Iterator[Mixture]:
    """A map has only centres. Each gets a prior and a deviation from the samples that it wins."""
    inputs = samples.shape[1]
    for reach, rate in product([0.5, 1], [0.1, 0.5]):
        som = MiniSom(side, side, inputs, sigma=reach, learning_rate=rate, random_seed=seed)
        som.random_weights_init(samples)
        som.train(samples, steps, random_order=True)
        centres = som.get_weights().reshape(-1, inputs)
        squares = cdist(samples, centres, "sqeuclidean") / inputs
        winners, errors = squares.argmin(axis=1), squares.min(axis=1)
        wins = 1 + np.bincount(winners, minlength=side**2)  # One more, with the average error.
        variances = (errors.mean() + np.bincount(winners, errors, side**2)) / wins
        yield Mixture(centres, np.sqrt(variances), wins / wins.sum())


METHODS: dict[str, Callable[[sf.Array, int, int, int], Iterator[Mixture]]] = {
    "kMER": partial(node, "kmer"),
    "Fuzzy": partial(node, "fuzzy"),
    "GaussianMixture": gaussian_mixture,
    "MiniSom": self_organising_map,
}


def log_density(mixture: Mixture, _: Part, held_out: Part) -> float:
    """In nats for each dimension."""
    return mixture.log_density(held_out.samples).mean() / held_out.samples.shape[1]


def accuracy(mixture: Mixture, training: Part, held_out: Part) -> float:
    """Each kernel votes for the labels of the training samples that it accounts for."""
    votes = (
        mixture.posterior(training.samples).T @ np.eye(max(training.labels) + 1)[training.labels]
    )
    votes /= votes.sum(axis=1, keepdims=True) + 1e-12
    guesses = (mixture.posterior(held_out.samples) @ votes).argmax(axis=1)
    return np.mean(guesses == held_out.labels)


MEASURES = {"Log density": log_density, "Accuracy": accuracy}


def trial(name: str, method: str, steps: int, seed: int) -> list[float]:
    """Each measure on the test part, for the setting and width that did best in validation."""
    training, validation, test = split(load(name), seed)
    fits = METHODS[method](training.samples, SIDES[name], steps, seed)
    mixtures = [fit.widened(width) for fit in fits for width in WIDTHS]
    return [
        measure(max(mixtures, key=lambda each: measure(each, training, validation)), training, test)
        for measure in MEASURES.values()
    ]


def main(quick: bool, out: Path) -> dict[str, sf.Array]:
    """Each data set's scores, by measure, method and seed."""
    names, seeds = (["wine"], lab.seeds(2)) if quick else (list(SIDES), lab.seeds(10))
    steps = 2_000 if quick else 20_000
    scores = {
        name: np.transpose([[trial(name, way, steps, seed) for way in METHODS] for seed in seeds])
        for name in names
    }
    with lab.plotting(out / "fuzzy_rule.png", 2, len(names), figsize=(10, 5)) as grid:
        for number, (measure, row) in enumerate(zip(MEASURES, grid.reshape(2, -1), strict=True)):
            table = []
            for name, axes in zip(names, row, strict=True):
                kmer, fuzzy, *_ = own = scores[name][number]
                table.append([name, *map(lab.summary, [*own, fuzzy - kmer])])
                axes.plot(own, "o-", color="C0", alpha=0.3, markersize=3, linewidth=0.5)
                axes.plot(own.mean(axis=1), "k_", markersize=22, markeredgewidth=2)
                axes.set_xticks(range(len(METHODS)), METHODS, rotation=20, ha="right")
                axes.set(title=f"{name}, {SIDES[name] ** 2} kernels", xlim=(-0.5, 3.5))
            row[0].set_ylabel(measure)
            lab.print_table([measure, *METHODS, "Fuzzy less kMER"], table)
    return scores


if __name__ == "__main__":
    main(**vars(lab.options(__doc__).parse_args()))
