"""Pictures of the room: the robot's own, and an onlooker's."""

from typing import Any

import numpy as np
lazy import pybullet

from ..task import Array
from .anatomy import Vector
from .room import LIGHT, Room

GAZE = (0.42, 0.0, 0.3)
"""What every camera points at: the middle of where targets appear."""
_LUMINANCE = np.array([0.299, 0.587, 0.114, 0], np.float32) / 255


class Camera:
    def __init__(self, room: Room, place: Vector, degrees: float, width: int, height: int) -> None:
        self.room, self.place, self.degrees, self.size = room, place, degrees, (width, height)
        overhead = np.allclose(place[:2], GAZE[:2], atol=1e-3)
        self._view = pybullet.computeViewMatrix(place, GAZE, (1, 0, 0) if overhead else (0, 0, 1))
        self._lens = pybullet.computeProjectionMatrixFOV(degrees, width / height, 0.05, 10)

    def photograph(self) -> Array:
        """The whole room, in colour."""
        with self.room.showing_backdrop():
            return self._expose(shadows=True)[0][..., :3].copy()

    def _expose(self, *, shadows: bool = False) -> tuple[Array, Any]:
        """Red, green, blue and alpha, and each pixel's depth."""
        _, _, colours, depths, _ = self.room.physics.getCameraImage(
            *self.size,
            self._view,
            self._lens,
            LIGHT,
            shadow=shadows,
            flags=pybullet.ER_NO_SEGMENTATION_MASK,
            renderer=pybullet.ER_TINY_RENDERER,
        )
        return np.frombuffer(bytes(colours), np.uint8).reshape(*self.size[::-1], 4), depths


class Eye(Camera):
    """A square, grey camera. It must be made while the room is empty, to learn the backdrop."""

    def __init__(self, room: Room, place: Vector, pixels: int) -> None:
        super().__init__(room, place, 70, pixels, pixels)
        with room.showing_backdrop():
            self._backdrop = self._expose()[0] @ _LUMINANCE
        self._farthest = np.max(self._expose()[1])

    def see(self) -> Array:
        colours, depths = self._expose()
        empty = np.reshape(depths, self.size) >= self._farthest
        return np.where(empty, self._backdrop, colours @ _LUMINANCE).clip(0, 1)
