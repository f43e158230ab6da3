"""Figure 22: what filters does a tree of kMER nodes learn from natural images?

The two photographs ship with scikit-learn. They are by the Flickr users danielbuechele and
vultilion (CC BY 2.0).
"""

from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import gaussian_filter
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.datasets import load_sample_images

import sapience_flow as sf

import lab

SIDE, PATCH, KERNELS = 16, 8, 32
"""As in image_tree.yaml."""


def photographs() -> sf.Array:
    """In grey, less the local mean and over the local contrast. Raw pixels teach mostly shades."""
    grey = gaussian_filter(np.mean(load_sample_images().images, axis=3), 1.5, axes=(1, 2))
    detail = grey - gaussian_filter(grey, 4, axes=(1, 2))
    return detail / np.sqrt(gaussian_filter(detail**2, 3, axes=(1, 2)) + 0.01)


def crops(images: sf.Array, side: int, count: int, rng: np.random.Generator) -> sf.Array:
    windows = sliding_window_view(images, (side, side), axis=(1, 2))
    return windows[*rng.integers(windows.shape[:3], size=(count, 3)).T]


def explained(filters: sf.Array, patches: sf.Array) -> float:
    """The share of the patches' variance that goes if each is replaced by its nearest filter."""
    errors = cdist(patches, filters, "sqeuclidean").min(axis=1)
    return 1 - errors.mean() / patches.var(axis=0).sum()


def draw(path: Path, flow: sf.Flow) -> None:
    """The network's own pictures, as in the probe: a node of each level, drawn as pixels."""
    levels = [view for view in flow.views() if "filters" in view.title]
    with lab.plotting(path, columns=len(levels), figsize=(9, 1.9)) as panels:
        for axes, level, title in zip(panels, levels, ["A patch", "Parent", "Root"], strict=True):
            axes.imshow(level.pixels, cmap="gray", interpolation="nearest")
            axes.set_title(title)
            axes.set_axis_off()


def main(quick: bool, out: Path) -> dict[str, list[float]]:
    """What each kind of filter explains of held-out patches, for each seed."""
    # The right quarter of each photograph is held out.
    seen, unseen = np.split(photographs(), [480], axis=2)
    graph = sf.load_graph(lab.HERE / "image_tree.yaml")
    scores = {"kMER": [], "Patches picked at random": [], "k-means": []}
    for seed in lab.seeds(1 if quick else 10):
        rng, flow = np.random.default_rng(seed), sf.Flow(graph, seed=seed, device="cpu")
        for _ in range(4 if quick else 12):
            flow.run(sample=crops(seen, SIDE, 5_000, rng))
        training, held_out = (
            crops(part, PATCH, 5_000, rng).reshape(-1, PATCH**2) for part in (seen, unseen)
        )
        filters = [
            flow["beliefs.centres"][0, : PATCH**2 * KERNELS].reshape(-1, KERNELS).T,  # Patch 1's.
            training[:KERNELS],
            KMeans(KERNELS, random_state=seed).fit(training).cluster_centers_,
        ]
        for own, kind in zip(scores.values(), filters, strict=True):
            own.append(explained(kind, held_out))
        if seed == lab.FIRST_SEED:
            draw(out / "image_filters.png", flow)
    table = [[name, lab.summary(own)] for name, own in scores.items()]
    lab.print_table(["Filters", "Variance explained"], table)
    return scores


if __name__ == "__main__":
    main(**vars(lab.options(__doc__).parse_args()))
