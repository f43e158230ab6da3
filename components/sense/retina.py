import math
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise, product

import numpy as np

import sapience_flow as sf

from ..segments import is_image
from ..vectors import copy

Field = tuple[int, int, int, int, int, int, int]
"""A block of the input: its first entry, then a count and a stride for each of three axes."""


class Retina(sf.Component):
    """Shrinks each image among the readings, by averaging blocks of pixels. The rest pass through.

    An image has a height and a width of at least six, and perhaps up to four channels, last or
    first. It keeps its proportions. A block is missing only if all its pixels are.
    """

    side: sf.Count = 32
    """The most pixels along an image's longer side."""
    grey: bool = False
    """Whether to average the channels too."""
    blur: sf.NonNegative = 0.0
    """The deviation of a Gaussian blur, in shrunk pixels. It makes near places look alike."""

    observation = sf.Input("float32[n]", join=True, gaps=True)
    readings = sf.Output("float32[shrunk]", gaps=True)

    fields = sf.Table("int64[shrunk, 7]")
    lines = sf.Table("int64[2, shrunk, 3]")
    """Down and across: the pixels before and after each one in its line, and their stride."""
    taps = sf.Table("float32[reach + 1]")
    smeared = sf.State("float32[shrunk]", gaps=True)

    @cached_property
    def shrunk(self) -> sf.Size:
        return sf.Size.of(
            sf.Segment(segment.name, self.shape(segment)) if is_image(segment) else segment
            for segment in self.sizes["n"].segments
        )

    @property
    def idle(self) -> bool:
        pairs = zip(self.sizes["n"].segments, self.shrunk.segments, strict=True)
        return all(before.shape == after.shape for before, after in pairs)

    @property
    def reach(self) -> int:
        """How far the blur goes."""
        has_image = any(map(is_image, self.shrunk.segments))
        return math.ceil(min(2.5 * self.blur, self.side)) if has_image else 0

    def setup(self) -> None:
        fields = [field for where in self.sizes["n"].spans() for field in self.divide(*where)]
        self.fields = np.array(fields, int).reshape(-1, 7)
        self.taps = np.exp(-0.5 * (np.arange(self.reach + 1) / max(self.blur, 1e-3)) ** 2)
        for segment, span in self.shrunk.spans():
            for axis, (length, stride) in enumerate(axes(segment)[:2] if is_image(segment) else ()):
                before = np.arange(len(span)) // stride % length
                self.lines[axis, span] = np.c_[before, length - 1 - before, [stride] * len(span)]

    @sf.kernel
    def step(self) -> None:
        if self.idle:
            copy(self.observation, self.readings)
        else:
            for i in sf.lanes(len(self.readings)):
                self.readings[i] = self.average(self.fields[i])
        if self.reach > 0:
            self.smear(self.readings, self.lines[0], self.smeared)
            self.smear(self.smeared, self.lines[1], self.readings)

    def smear(self, source: sf.Array, lines: sf.Array, target: sf.Array) -> None:
        """Blur along one axis. A missing pixel stays missing, and adds nothing to the others."""
        for i in sf.lanes(len(source)):
            light, weight = 0.0, 0.0
            for offset in range(-min(lines[i, 0], self.reach), min(lines[i, 1], self.reach) + 1):
                pixel, tap = source[i + offset * lines[i, 2]], self.taps[abs(offset)]
                light += 0.0 if math.isnan(pixel) else tap * pixel
                weight += 0.0 if math.isnan(pixel) else tap
            target[i] = math.nan if math.isnan(source[i]) else light / weight

    def average(self, field: sf.Array) -> float:
        light, pixels = 0.0, 0.0
        for row in range(field[1]):
            for channel in range(field[5]):
                first = field[0] + row * field[2] + channel * field[6]
                for column in range(field[3]):
                    pixel = self.observation[first + column * field[4]]
                    light += 0.0 if math.isnan(pixel) else pixel
                    pixels += 0.0 if math.isnan(pixel) else 1.0
        return light / pixels if pixels > 0.0 else math.nan

    def shape(self, image: sf.Segment) -> tuple[int, ...]:
        (height, _), (width, _), (channels, _) = axes(image)
        scale = min(self.side / max(height, width), 1)
        sides = (min(max(round(scale * length), 6), length) for length in (height, width))
        return (*sides, channels) if channels > 1 and not self.grey else tuple(sides)

    def divide(self, segment: sf.Segment, span: range) -> Iterator[Field]:
        if not is_image(segment):
            yield from ((entry, 1, 0, 1, 0, 1, 0) for entry in span)
            return
        blocks = [
            [(a * stride, b - a, stride) for a, b in pairwise(_edges(n, cells))]
            for (n, stride), cells in zip(axes(segment), (*self.shape(segment), 1), strict=False)
        ]
        for row, column, channel in product(*blocks):
            yield (
                span.start + row[0] + column[0] + channel[0],
                *row[1:],
                *column[1:],
                *channel[1:],
            )


def _edges(length: int, cells: int) -> list[int]:
    return [cell * length // cells for cell in range(cells + 1)]


def axes(image: sf.Segment) -> list[tuple[int, int]]:
    """The length and stride of its rows, columns and channels."""
    shape = (*image.shape, 1)[:3]
    axes = [(length, math.prod(shape[axis + 1 :])) for axis, length in enumerate(shape)]
    return axes if shape[2] <= 4 else [*axes[1:], axes[0]]
