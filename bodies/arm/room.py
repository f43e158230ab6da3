"""The table, the walls behind it, and the things that a task puts there."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, product

import numpy as np
lazy import pybullet

from ..task import Array
from .anatomy import Vector
from .physics import Physics

REACH = 1.5
"""From the origin to each wall."""
TABLE = (3.0, 3.0, 1.0), (0.0, 0.0, -0.5), (0.42, 0.36, 0.3)
"""A box's size, middle and colour."""
WALLS = [
    (size, (x, y, 1.0), (0.42, 0.5, 0.6))
    for size, x, y in [((0.2, 3, 4), 1.6, 0), ((3, 0.2, 4), 0, 1.6), ((3, 0.2, 4), 0, -1.6)]
]
WHITE, BLACK = (1.0, 1.0, 1.0), (0.0, 0.0, 0.0)
LIGHT = (-0.48, 0.36, 0.8)
BLOCK = 0.06
_BLOCK_COLOURS = ((0.9, 0.25, 0.2), (0.3, 0.8, 0.4), (0.95, 0.85, 0.3))
_RINGS = 6
_LOOSE, _FIXED = (1, -1), (2, ~2)
"""Bullet's usual collision groups and masks. Setting a body's again clears its contacts."""


class Room:
    """The table's top is at z = 0."""

    def __init__(self, physics: Physics, blocks: int) -> None:
        self.physics = physics
        self.table = self._box(0, *TABLE)
        self.backdrop = {self.table: TABLE[2]} | {self._box(None, *wall): wall[2] for wall in WALLS}
        self.blocks = [
            self._box(0.1, (BLOCK,) * 3, (0, 0, -9 - n), _BLOCK_COLOURS[n % len(_BLOCK_COLOURS)])
            for n in range(blocks)
        ]
        self.balls: list[Ball] = []
        self._paint(alpha=0)

    def scattered(self, rng: np.random.Generator) -> Array:
        """A `motion` with each block on its own square within reach. Any left over go on top."""
        squares = rng.permutation([*product((0.3, 0.4, 0.5), (-0.3, -0.2, 0.12, 0.22))])
        motion = np.zeros((len(self.blocks), 13))
        for number, row in enumerate(motion):
            level, square = divmod(number, len(squares))
            turned = pybullet.getQuaternionFromEuler((0, 0, rng.uniform(0, math.pi)))
            row[:7] = *squares[square], BLOCK * (level + 0.5), *turned
        return motion

    def motion(self) -> Array:
        """Each block's position, quaternion, velocity and spin."""
        pose, speed = self.physics.getBasePositionAndOrientation, self.physics.getBaseVelocity
        return np.reshape(
            [[*chain(*pose(block), *speed(block))] for block in self.blocks], (-1, 13)
        )

    def restart(self, motion: Array) -> None:
        """Put the blocks in motion, and forget all contacts, which Bullet would carry over."""
        for block, row in zip(self.blocks, motion.tolist(), strict=True):
            self.physics.resetBasePositionAndOrientation(block, row[:3], row[3:7])
            self.physics.resetBaseVelocity(block, row[7:10], row[10:])
            self.physics.setCollisionFilterGroupMask(block, -1, *_LOOSE)
        self.physics.setCollisionFilterGroupMask(self.table, -1, *_FIXED)

    def add_ball(self, radius: float) -> Ball:
        self.balls.append(Ball(self.physics, radius))
        return self.balls[-1]

    @contextmanager
    def showing_backdrop(self) -> Iterator[None]:
        """It is otherwise invisible, since drawing it would take most of the eye's time."""
        self._paint(alpha=1)
        try:
            yield
        finally:
            self._paint(alpha=0)

    def _paint(self, alpha: float) -> None:
        for body, colour in self.backdrop.items():
            self.physics.changeVisualShape(body, -1, rgbaColor=(*colour, alpha))

    def _box(self, mass: float | None, size: Vector, place: Vector, colour: Vector) -> int:
        """With no mass it is only seen. With a mass of 0 it is fixed."""
        box = {"shapeType": pybullet.GEOM_BOX, "halfExtents": np.divide(size, 2)}
        solid = -1 if mass is None else self.physics.createCollisionShape(**box)
        seen = self.physics.createVisualShape(**box, rgbaColor=(*colour, 1))
        return int(
            self.physics.createMultiBody(
                mass or 0, solid, seen, place, useMaximalCoordinates=not mass
            )
        )


class Ball:
    """A glowing mark in the air. It can be seen, but nothing bumps into it."""

    def __init__(self, physics: Physics, radius: float) -> None:
        self.physics, self.radius = physics, radius
        self.place: Sequence[float] | None = None
        self.colour = WHITE
        self._sphere = physics.createCollisionShape(pybullet.GEOM_SPHERE, radius=radius)
        self.body = physics.createMultiBody(0, -1, self._globe(), useMaximalCoordinates=True)
        self.show(None)

    def show(self, place: Sequence[float] | None, colour: Vector = WHITE) -> None:
        """With no place, it is hidden."""
        self.place, self.colour = place, colour
        self.physics.changeVisualShape(self.body, -1, rgbaColor=(*colour, place is not None))
        if place is not None:
            self.physics.resetBasePositionAndOrientation(self.body, place, (0, 0, 0, 1))

    def is_near(self, body: int, links: set[int], within: float = 0.0) -> bool:
        if self.place is None:
            return False
        found = self.physics.getClosestPoints(
            body, -1, within, collisionShapeB=self._sphere, collisionShapePositionB=self.place
        )
        return any(contact[3] in links for contact in found)

    def _globe(self) -> int:
        """Bullet's own sphere has thousands of faces. These all face the light, and so glow."""
        down, around = np.mgrid[: _RINGS + 1, : 2 * _RINGS + 1] * math.pi / _RINGS
        points = np.dstack(
            [np.sin(down) * np.cos(around), np.sin(down) * np.sin(around), np.cos(down)]
        )
        grid = np.arange(down.size).reshape(down.shape)
        a, b, c, d = grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]
        mesh = {
            "vertices": (self.radius * points.reshape(-1, 3)).tolist(),
            "indices": np.dstack([a, b, c, a, c, d]).ravel().tolist(),
            "normals": [LIGHT] * down.size,
        }
        return int(self.physics.createVisualShape(pybullet.GEOM_MESH, **mesh))
