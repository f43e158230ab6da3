"""What the belief network shows of itself: its beliefs, its forecast and its kernels."""

from collections.abc import Iterator

import numpy as np

import sapience_flow as sf

from ..pictures import as_images, bands, mosaic
from ..segments import is_image
from .sleep import Sleep
from .tree import AWAKE

MOST_FILTERS, MOST_LINES, MOST_MAPS = 32, 6, 3


class Views(Sleep):
    def views(self) -> Iterator[sf.Picture | sf.Plot]:
        yield self.hierarchy()
        yield from self.expectations()
        for image, span in self.sizes["n"].spans():
            if is_image(image):
                yield from self.filters(image, span)
        yield from self.kernel_maps()

    def hierarchy(self) -> sf.Picture:
        belief = np.bincount(self.belief.indices, self.belief.values, self.kernels)
        nodes = np.split(belief, self.first_kernel[1:-1])
        depths = [self.depth(node) for node in range(self.root + 1)]
        rows = [[nodes[n] for n in np.flatnonzero(np.equal(depths, d))] for d in sorted({*depths})]
        if beside := nodes[self.root + 1 :]:
            return sf.Picture(
                "the hierarchy, root first and side nodes last", bands([*rows, beside])
            )
        return sf.Picture("the hierarchy, root first", bands(rows))

    def depth(self, node: int) -> int:
        return 0 if node == self.root else 1 + self.depth(self.parent[node])

    def expectations(self) -> Iterator[sf.Picture | sf.Plot]:
        both, numbers = np.stack([self.reading, self.forecast]), list[int]()
        for segment, span in self.sizes["n"].spans():
            if is_image(segment):
                pair = mosaic(as_images(both[:, span], segment), across=2)
                yield sf.Picture(f"{segment.name}, as seen and as predicted", pair)
            else:
                numbers += span
        if numbers:
            seen, predicted = both[:, numbers]
            yield sf.Plot("each reading", {"seen": seen, "predicted": predicted})

    def filters(self, image: sf.Segment, span: range) -> Iterator[sf.Picture]:
        """The kernels of each node on the way from the image's middle to the root (figure 22)."""
        middle = span.start + np.ravel_multi_index([n // 2 for n in image.shape], image.shape)
        link = np.flatnonzero(self.link_input == middle)[0]
        node = int(np.searchsorted(self.first_link, link, side="right")) - 1
        while node >= 0:
            count = min(self.size(node), MOST_FILTERS)
            fields = np.full((count, self.focus.shape[1]), np.nan, np.float32)
            self.project(node, np.eye(count, self.size(node)), fields)
            tiles = as_images(fields[:, span], image)
            covered = ~np.isnan(tiles[0].reshape(*tiles.shape[1:3], -1)[..., 0])
            tiles = tiles[:, covered.any(axis=1)][:, :, covered.any(axis=0)]
            yield sf.Picture(f"filters of {self.layout.nodes[node].name}", mosaic(tiles))
            node = self.parent[node]

    def project(self, node: int, weights: sf.Array, fields: sf.Array) -> None:
        """Write what each mixture of a node's kernels stands for, among the readings."""
        own, links = self.layout.nodes[node], weights @ self.centres_of(node)
        fields[:, own.inputs] = links[:, : len(own.inputs)]
        for child in own.children:
            first = self.uplink[child] - self.first_link[node]
            shares = np.maximum(links[:, first : first + self.size(child)], 1e-9)
            self.project(child, shares / shares.sum(axis=1, keepdims=True), fields)

    def kernel_maps(self) -> Iterator[sf.Plot]:
        """Where kernels lie, for the nodes that see one number and for those that see several."""
        nodes = [(n, node) for n, node in enumerate(self.layout.nodes) if not node.choices]
        plain = [(n, node) for n, node in nodes if node.level.name not in ("patch", "gist")]
        singles = [(n, node) for n, node in plain if len(node.inputs) == 1 and not node.children]
        if singles:
            alike = [(n, node) for n, node in singles if node.level == singles[0][1].level]
            lines = {node.name: np.sort(self.centres_of(n)[:, 0]) for n, node in alike[:MOST_LINES]}
            yield sf.Plot("kernel centres of each leaf, in order", lines)
        for n, node in [(n, node) for n, node in plain if len(node.inputs) > 1][:MOST_MAPS]:
            x, y, *_ = self.centres_of(n).T
            yield sf.Plot(f"kernels of {node.name}, on its first two inputs", {"centres": y}, x)

    def centres_of(self, node: int) -> sf.Array:
        """A row for each kernel."""
        first, last = self.first_centre[node : node + 2]
        return np.reshape(self.centres[AWAKE, first:last], (-1, self.size(node))).T
