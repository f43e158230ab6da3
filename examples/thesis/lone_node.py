"""Training the node of lone_node.yaml, and reading its kernels as a mixture of Gaussians."""

from typing import Any, NamedTuple, Self

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import logsumexp, softmax

import sapience_flow as sf

import lab


class Mixture(NamedTuple):
    """Spherical Gaussians, as in equation 3 of the thesis."""

    centres: sf.Array
    deviations: sf.Array
    priors: sf.Array

    @classmethod
    def of(cls, flow: sf.Flow) -> Self:
        """Equal priors, and a deviation that puts a typical sample at each kernel's radius."""
        centres, radii = kernels(flow)
        return cls(centres, radii / np.sqrt(centres.shape[1]), np.full(len(radii), 1 / len(radii)))

    def widened(self, factor: float) -> Self:
        return self._replace(deviations=factor * self.deviations)

    def log_joint(self, samples: sf.Array) -> sf.Array:
        variances = self.deviations**2
        scales = np.log(self.priors) - samples.shape[1] / 2 * np.log(2 * np.pi * variances)
        return scales - cdist(samples, self.centres, "sqeuclidean") / (2 * variances)

    def log_density(self, samples: sf.Array) -> sf.Array:
        return logsumexp(self.log_joint(samples), axis=1)

    def posterior(self, samples: sf.Array) -> sf.Array:
        return softmax(self.log_joint(samples), axis=1)


def build(inputs: int, seed: int, **parameters: Any) -> sf.Flow:
    overrides = {f"beliefs.{name}": value for name, value in parameters.items()}
    graph = sf.load_graph(lab.HERE / "lone_node.yaml", overrides=overrides)
    return sf.Flow(graph.sized(inputs={"sample": (inputs,)}), seed=seed, device="cpu")


def kernels(flow: sf.Flow) -> tuple[sf.Array, sf.Array]:
    """The centres, a row each, and the radii. The network stores centres input by input."""
    radii = flow["beliefs.radii"][0, 0].astype(float)
    return flow["beliefs.centres"][0].reshape(-1, len(radii)).T.astype(float), radii
