"""The room as 3-D shapes, for the probe."""

from collections.abc import Iterator
from typing import Any

import numpy as np
lazy import pybullet

from .camera import GAZE, Eye
from .physics import Physics
from .robot import Robot
from .room import TABLE, Room
from .skin import Skin

Shape = dict[str, Any]

_FIRING, _QUIET = (255, 40, 40), (40, 90, 220)


def shapes(room: Room, robot: Robot, skin: Skin, eye: Eye | None) -> Iterator[tuple[str, Shape]]:
    size, middle, colour = TABLE
    yield "table", {"shape": "box", "dimensions": size, "position": middle, "color": _bytes(colour)}
    for body in (*room.blocks, robot.body):
        for number, visual in enumerate(room.physics.getVisualShapeData(body)):
            if form := _form(*visual[2:5]):
                look = _pose(room.physics, visual) | {"color": _bytes(visual[7])}
                yield f"body {body} part {number}", form | look
    for number, ball in enumerate(room.balls):
        if ball.place is not None:
            yield f"ball {number}", _sphere(ball.radius, ball.place, _bytes(ball.colour))
    places = (place for link in skin.rows for place in skin.positions(link))
    for number, (place, fired) in enumerate(zip(places, skin.feel(), strict=True)):
        yield f"touch {number}", _sphere(0.004, place, _FIRING if fired else _QUIET)
    if eye:
        seen = np.dstack([255 * eye.see()] * 3).astype(np.uint8)
        view = {"shape": "camera", "fov": np.radians(eye.degrees), "aspect": 1, "scale": 0.1}
        view["thickness"] = 0.003
        yield "eye", view | {"image": seen, "position": eye.place, "wxyz": _facing(eye)}


def _form(kind: int, size: tuple[float, ...], file: bytes) -> Shape | None:
    match kind:
        case pybullet.GEOM_BOX:
            return {"shape": "box", "dimensions": size}
        case pybullet.GEOM_SPHERE:
            return {"shape": "sphere", "radius": size[0]}
        case pybullet.GEOM_CYLINDER | pybullet.GEOM_CAPSULE:
            return {"shape": "cylinder", "height": size[0], "radius": size[1]}
        case pybullet.GEOM_MESH:
            return {"shape": "mesh", "file": file.decode(), "scale": size}
    return None


def _pose(physics: Physics, visual: tuple[Any, ...]) -> Shape:
    body, link, *_ = visual
    position, (x, y, z, w) = pybullet.multiplyTransforms(*physics.pose(body, link), *visual[5:7])
    return {"position": position, "wxyz": (w, x, y, z)}


def _facing(eye: Eye) -> tuple[float, ...]:
    """The turn of a camera whose z points ahead, and whose y points down."""
    ahead = np.subtract(GAZE, eye.place)
    tilt = -np.arctan2(np.hypot(*ahead[:2]), ahead[2])
    x, y, z, w = pybullet.getQuaternionFromEuler((tilt, 0, np.arctan2(-ahead[0], ahead[1])))
    return w, x, y, z


def _sphere(radius: float, place: Any, colour: tuple[int, ...]) -> Shape:
    return {"shape": "sphere", "radius": radius, "position": tuple(place), "color": colour}


def _bytes(colour: tuple[float, ...]) -> tuple[int, ...]:
    return tuple(round(255 * part) for part in colour[:3])
