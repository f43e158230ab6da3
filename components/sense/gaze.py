import math

import numpy as np

import sapience_flow as sf

from ..segments import is_image
from ..vectors import COUNT
from .retina import axes

COMPASS = [(down, across) for down in (-1, 0, 1) for across in (-1, 0, 1) if down or across]
ROW, COLUMN = 0, 1


class Gaze(sf.Component):
    """Points at what stands out in each image, as the superior colliculus does.

    A pixel's contrast is its light less that of a ring around it, less what that usually is. Each
    image gets four `spots` from 0 to 1: the row and the column of its brightest spot, and then of
    its darkest. Attention can then weigh them like any other number.
    """

    freezes_itself = True

    surround: sf.Fraction = 0.1
    """The ring's radius, as a share of the image's longer side."""
    memory: sf.Count = 2_000
    """What is usual follows about this many frames."""

    observation = sf.Input("float32[n]", join=True, gaps=True, neutral=0)
    spots = sf.Output("float32[coordinates]", gaps=True)
    """They are missing if the whole image is."""

    first_pixel = sf.Table("int64[images + 1]")
    channels = sf.Table("int64[images, 2]")
    """Their count and their stride."""
    entries = sf.Table("int32[pixels]")
    rings = sf.Table(f"int32[pixels, {len(COMPASS)}]")
    places = sf.Table("float32[2, pixels]")

    light = sf.State("float32[pixels]", gaps=True)
    contrast = sf.State("float32[pixels]", gaps=True)
    usual = sf.State("float32[pixels]", learned=True)
    frames = sf.State("int64[]", learned=True, within=COUNT)

    @property
    def pictures(self) -> list[tuple[sf.Segment, range]]:
        return [(segment, span) for segment, span in self.sizes["n"].spans() if is_image(segment)]

    @property
    def images(self) -> int:
        return len(self.pictures)

    @property
    def pixels(self) -> int:
        return sum(image.size // axes(image)[2][0] for image, _ in self.pictures)

    @property
    def coordinates(self) -> sf.Size:
        ends = (0.0,) * 4, (1.0,) * 4
        return sf.Size.of(
            sf.Segment(f"{s.name} spots", (4,), "real", *ends) for s, _ in self.pictures
        )

    def setup(self) -> None:
        for number, (image, span) in enumerate(self.pictures):
            (height, down), (width, across), self.channels[number] = axes(image)
            first = self.first_pixel[number]
            own = slice(first, first + height * width)
            rows, columns = np.indices((height, width)).reshape(2, -1)
            self.first_pixel[number + 1] = own.stop
            self.entries[own] = span.start + rows * down + columns * across
            self.places[:, own] = (rows + 0.5) / height, (columns + 0.5) / width
            reach = max(round(self.surround * max(height, width)), 1) * np.array(COMPASS).T
            ring = rows[:, None] + reach[ROW], columns[:, None] + reach[COLUMN]
            self.rings[own] = first + np.ravel_multi_index(ring, (height, width), mode="clip")

    @sf.kernel
    def step(self) -> None:
        self.frames += int(self.learning)
        rate = float(self.learning) / float(min(max(self.frames, 1), self.memory))
        for image in range(len(self.channels)):
            first, last = self.first_pixel[image], self.first_pixel[image + 1]
            for i in sf.lanes(first, last):
                light = 0.0
                for channel in range(self.channels[image, 0]):
                    light += self.observation[self.entries[i] + channel * self.channels[image, 1]]
                self.light[i] = light
            for i in sf.lanes(first, last):
                self.contrast[i] = self.standing_out(i) - self.usual[i]
                self.usual[i] += 0.0 if math.isnan(self.contrast[i]) else rate * self.contrast[i]
            self.point(1.0, first, last, 4 * image)
            self.point(-1.0, first, last, 4 * image + 2)

    def standing_out(self, i: int) -> float:
        lead = 0.0
        for k in range(self.rings.shape[1]):
            gap = self.light[i] - self.light[self.rings[i, k]]
            lead += 0.0 if math.isnan(gap) else gap
        return math.nan if math.isnan(self.light[i]) else lead

    def point(self, sign: float, first: int, last: int, at: int) -> None:
        """The middle of the pixels near the best one, weighed by their lead over half of it."""
        most, best = -math.inf, last
        for i in sf.lanes(first, last):
            most = max(most, -math.inf if math.isnan(self.contrast[i]) else sign * self.contrast[i])
        most = sf.largest(most)
        for i in sf.lanes(first, last):
            best = min(best, i if sign * self.contrast[i] == most else last)
        best = sf.smallest(best)
        if best == last:
            self.spots[at + ROW], self.spots[at + COLUMN] = math.nan, math.nan
            return
        mass, down, across = 0.0, 0.0, 0.0
        for i in sf.lanes(first, last):
            rows = self.places[ROW, i] - self.places[ROW, best]
            columns = self.places[COLUMN, i] - self.places[COLUMN, best]
            lead = sign * self.contrast[i] - 0.5 * abs(most)
            weight = lead if lead > 0.0 and max(abs(rows), abs(columns)) <= self.surround else 0.0
            mass, down, across = mass + weight, down + weight * rows, across + weight * columns
        mass = max(sf.total(mass), 1e-30)
        self.spots[at + ROW] = self.places[ROW, best] + sf.total(down) / mass
        self.spots[at + COLUMN] = self.places[COLUMN, best] + sf.total(across) / mass
