"""Laying arrays out as pictures. NaN marks the gaps between their parts."""

import math
from collections.abc import Sequence

import numpy as np

import sapience_flow as sf

WIDTH, BAND = 480, 24


def mosaic(tiles: sf.Array, across: int | None = None) -> sf.Array:
    """Tiles of one shape, in rows."""
    count, height, width, *colour = tiles.shape
    across = across or math.ceil(math.sqrt(2 * count))
    down = math.ceil(count / across)
    grid = np.full((down * across, height + 1, width + 1, *colour), np.nan)
    grid[:count, :-1, :-1] = tiles
    rows = grid.reshape(down, across, *grid.shape[1:]).swapaxes(1, 2)
    return rows.reshape(down * (height + 1), across * (width + 1), *colour)[:-1, :-1]


def bands(rows: Sequence[Sequence[sf.Array]]) -> sf.Array:
    """A band for each row of vectors. Each vector runs from pale at zero to black at its peak."""
    picture = np.full((len(rows), BAND + 2, WIDTH), np.nan)
    for band, vectors in zip(picture, rows, strict=True):
        values = np.concatenate([vector / max(vector.max(), 1e-30) for vector in vectors])
        band[:BAND] = 0.93 * (
            1 - np.maximum.reduceat(values, np.arange(WIDTH) * len(values) // WIDTH)
        )
        if 6 * len(vectors) <= WIDTH:
            band[:, np.cumsum([*map(len, vectors)])[:-1] * WIDTH // len(values)] = np.nan
    return picture.reshape(-1, WIDTH)[:-2]


def as_images(values: sf.Array, image: sf.Segment) -> sf.Array:
    """Rows of an image's entries as grey pictures, or as RGB ones if it has three channels."""
    pictures = values.reshape(len(values), *image.shape)
    if len(image.shape) == 2:
        return pictures
    pictures = pictures if image.shape[2] <= 4 else np.moveaxis(pictures, 1, 3)
    return pictures if pictures.shape[3] == 3 else pictures.mean(axis=3)
