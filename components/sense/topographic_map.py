import math
from typing import Annotated

from annotated_types import Ge

import sapience_flow as sf

from ..belief import kmer
from ..vectors import COUNT, fill


class TopographicMap(sf.Component):
    """Puts scattered sensors, such as those of a skin, in the order of an image (section 4.5).

    A square lattice of kMER kernels unfolds over the sensors' positions, which it takes as samples.
    Each cell of the image then shows the strongest reading among the sensors nearest to its kernel.
    """

    side: Annotated[int, Ge(2)] = 8
    ordering: sf.Count = 10_000
    """The samples over which the neighbourhood shrinks. As many again settle it for good."""
    samples_per_tick: sf.Count = 200
    overlap: sf.Positive = 2.0
    rate: sf.Fraction = 0.1

    positions = sf.Input("float32[sensors, axes]")
    reading = sf.Input("float32[sensors]", gaps=True)
    image = sf.Output("float32[cells]")

    centres = sf.State("float32[axes * cells]", learned=True)
    radii = sf.State("float32[cells]", initial=1, learned=True)
    cell_of = sf.State("int32[sensors]", learned=True, within=(0, "cells - 1"))
    samples = sf.State("int64[]", learned=True, within=COUNT)
    squares = sf.State("float32[cells]")
    pull = sf.State("float32[cells]")

    @property
    def cells(self) -> sf.Size:
        if self.overlap >= self.side**2:
            raise sf.FlowError(f"An overlap of {self.overlap} needs a larger `side`.")
        return sf.Size.of([sf.Segment("", (self.side, self.side))])

    @sf.kernel
    def step(self) -> None:
        if self.learning and self.samples < 2 * self.ordering:
            self.unfold()
        fill(self.image, 0.0)
        for sensor in range(len(self.reading)):
            if abs(self.reading[sensor]) > abs(self.image[self.cell_of[sensor]]):
                self.image[self.cell_of[sensor]] = self.reading[sensor]

    def unfold(self) -> None:
        cells, axes = len(self.radii), self.positions.shape[1]
        place = (0, cells, 0, axes)
        if self.samples == 0:
            self.gather_in_the_middle()
        for _ in range(self.samples_per_tick):
            point = self.positions[sf.random_below(len(self.positions))]
            age = float(self.samples) / float(self.ordering)
            rate = self.rate / (1.0 + 10.0 * max(age - 1.0, 0.0))
            kmer.measure(self.centres, place, point, self.squares)
            kmer.share(
                self.squares, self.radii, cells, self.side, kmer.reach(self.side, age), self.pull
            )
            kmer.move(self.centres, place, self.radii, self.pull, point, rate)
            kmer.resize(self.radii, self.squares, cells, self.overlap, rate, False)
            self.samples += 1
        for sensor in range(len(self.positions)):
            kmer.measure(self.centres, place, self.positions[sensor], self.squares)
            self.cell_of[sensor] = kmer.nearest(self.squares, cells)

    def gather_in_the_middle(self) -> None:
        """Start every kernel at the sensors' mean, with their spread for a radius."""
        sensors, cells, spread = len(self.positions), len(self.radii), 0.0
        for axis in range(self.positions.shape[1]):
            mean = 0.0
            for sensor in range(sensors):
                mean += self.positions[sensor, axis] / float(sensors)
            for sensor in range(sensors):
                spread = math.hypot(spread, self.positions[sensor, axis] - mean)
            for cell in sf.lanes(cells):
                self.centres[axis * cells + cell] = mean
        for cell in sf.lanes(cells):
            self.radii[cell] = (0.5 + sf.random()) * spread / math.sqrt(float(sensors))
