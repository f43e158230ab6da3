"""What Sequential Memory and Working Memory share: links to some of the belief network's nodes."""

from functools import cached_property
from typing import Literal

import numpy as np

import sapience_flow as sf

from .segments import NONE, positions, starts
from .vectors import STRETCH, fill, normalise, stretches

Names = Literal["all"] | tuple[str, ...]


class BeliefReader(sf.Component):
    """`nodes` names the belief nodes that it is linked to. Sleep shows it the archive in order."""

    freezes_itself = True

    nodes: Names = "all"

    belief = sf.Input("float32[kept of kernels]", within=(0, None))
    batch_beliefs = sf.Input("float32[batch_rows, kept of kernels]", within=(0, None))
    batch_count = sf.Input("int64[]")

    position_of = sf.Table("int32[kernels]")
    kernel_of = sf.Table("int32[linked]")
    first_kernel = sf.Table("int64[links + 1]")
    present = sf.State("float32[linked]")
    tallies = sf.State("int32[stretches]")

    @cached_property
    def linked(self) -> sf.Size:
        """The kernels of its nodes. A belief that is all one node needs no name."""
        nodes = self.sizes["kernels"].segments
        if self.nodes == "all" or len(nodes) == 1:
            return self.sizes["kernels"]
        names = [node.name for node in nodes]
        for name in set(self.nodes) - set(names):
            raise sf.FlowError(
                f"There is no belief node '{name}'. There are {', '.join(names):.200}."
            )
        if not self.nodes:
            raise sf.FlowError("`nodes` is empty. Name a belief node, or remove this part.")
        return sf.Size.of(node for node in nodes if node.name in self.nodes)

    @property
    def links(self) -> int:
        return len(self.linked.segments)

    @property
    def slots(self) -> int:
        """The most of its nodes' kernels that are active at once."""
        kept = {node.name: node.size for node in self.sizes["kept"].segments}
        most = sum(kept.get(node.name, node.size) for node in self.linked.segments)
        return min(most, self.sizes["kept"])

    @property
    def stretches(self) -> int:
        return stretches(self.linked, STRETCH)

    def setup(self) -> None:
        self.position_of = positions(self.sizes["kernels"], self.linked)
        self.kernel_of = np.flatnonzero(self.position_of != NONE)
        self.first_kernel = starts(self.linked)

    def gather(self, belief: sf.Sparse, posteriors: sf.Array) -> None:
        """Write out its nodes' parts of a belief, each summing to one."""
        indices, values = belief
        fill(posteriors, 0.0)
        for k in sf.lanes(len(values)):
            if values[k] > 0.0 and self.position_of[indices[k]] != NONE:
                posteriors[self.position_of[indices[k]]] = values[k]
        for link in sf.teams(len(self.first_kernel) - 1):
            normalise(posteriors, self.first_kernel[link], self.first_kernel[link + 1], 1.0)
