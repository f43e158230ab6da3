"""Touch sensors, spread over any robot's surface."""

import math

import numpy as np
lazy import pybullet

from ..task import Array
from .robot import Robot

GAP = 0.001
"""Things nearer than this many metres are touching."""


class Skin:
    """Each solid link but the base has `count` sensors. The nearest to each contact fires."""

    def __init__(self, robot: Robot, count: int) -> None:
        self.physics, self.body, self.count = robot.physics, robot.body, count
        solid = [
            n for n in robot.links.values() if self.physics.getCollisionShapeData(self.body, n)
        ]
        self.rows = {link: row for row, link in enumerate(solid if count else ())}
        self.size = count * len(self.rows)
        point = self.physics.createCollisionShape(pybullet.GEOM_SPHERE, radius=GAP)
        self._places = np.array([self._spread(link, point) for link in self.rows])

    def feel(self) -> Array:
        fired = np.zeros((len(self.rows), self.count), np.int8)
        sensors: dict[int, Array] = {}
        for contact in self.physics.getContactPoints(self.body):
            link, place, gap = contact[3], contact[5], contact[8]
            if gap < GAP and link in self.rows:
                if link not in sensors:
                    sensors[link] = self.positions(link)
                fired[self.rows[link], np.square(sensors[link] - place).sum(1).argmin()] = 1
        return fired.ravel()

    def positions(self, link: int) -> Array:
        """Where a link's sensors are now."""
        origin, turn = self.physics.frame(self.body, link)
        return np.asarray(origin + self._places[self.rows[link]] @ turn.T)

    def _spread(self, link: int, point: int) -> Array:
        """A golden spiral around the link's longest axis, drawn in to its surface."""
        low, high = np.array(self.physics.getAABB(self.body, link))
        along = (2 * np.arange(self.count) + 1) / self.count - 1
        around = np.arange(self.count) * math.pi * (3 - math.sqrt(5))
        spiral = np.c_[1.5 * np.cos(around), 1.5 * np.sin(around), along]
        outside = (low + high + spiral[:, (high - low).argsort().argsort()] * (high - low)) / 2
        nearest = [self._nearest(link, point, place) for place in outside]
        origin, turn = self.physics.frame(self.body, link)
        return np.asarray((nearest - origin) @ turn)

    def _nearest(self, link: int, point: int, place: Array) -> tuple[float, ...]:
        found = self.physics.getClosestPoints(
            self.body, -1, 1e3, link, collisionShapeB=point, collisionShapePositionB=place
        )
        return tuple(min(found, key=lambda contact: contact[8])[5] if found else place)
