"""Free play, and what every task at the table shares."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from ..task import Array, Task
from . import anatomy
from .anatomy import Vector
from .arguments import require_within, whole
from .camera import GAZE, Camera, Eye
from .physics import HERTZ, Physics
from .robot import Robot
from .room import REACH, Room
from .scene import Shape, shapes
from .skin import Skin

TICKS_A_SECOND = 10
STEPS_A_TICK = HERTZ // TICKS_A_SECOND
ASIDE = (0.0, 0.5, 0.7)
"""Where the eye is for a robot of your own, which may be tall."""


class Play(Task):
    """A robot at a table with `blocks` on it, and no reward.

    It senses its `angles` and `forces`, `touch` from `skin` sensors on each link, and `vision` of
    `pixels` a side from the place `eye`. With no sensors or no pixels, that sense is left out.
    `rest` gives joints' first angles, in radians or metres, where they are not zero.
    """

    saved: tuple[str, ...] = ("joints", "blocks")
    metadata = {"render_modes": ["rgb_array"], "render_fps": TICKS_A_SECOND}  # noqa: RUF012
    viewpoint = (-0.6, -0.8, 0.9), GAZE

    def __init__(
        self,
        *,
        urdf: str | os.PathLike[str] | None = None,
        rest: Mapping[str, float] | None = None,
        blocks: int = 3,
        skin: int = 4,
        pixels: int = 32,
        eye: Vector | None = None,
        render_mode: str | None = None,
    ) -> None:
        blocks, skin = whole("blocks", blocks, 0, 120), whole("skin", skin, 0, 100)
        pixels = whole("pixels", pixels, 0, 1_024)
        eye = (ASIDE if urdf else anatomy.EYE) if eye is None else eye
        if np.shape(eye) != (3,) or np.array_equal(eye, GAZE):
            raise ValueError(
                f"The eye's place is three numbers other than {GAZE}, not {eye!r:.60}."
            )
        for axis, value, low in zip("xyz", eye, (-REACH, -REACH, 0), strict=True):
            require_within(f"The eye's {axis}", value, low, REACH)
        self.render_mode, self.physics = render_mode, Physics()
        self.room = Room(self.physics, blocks)
        self.eye = Eye(self.room, eye, pixels) if pixels else None
        self.onlooker = Camera(self.room, (0.05, -1.15, 0.8), 42, 480, 360)
        self.robot = Robot(self.physics, urdf, {**({} if urdf else anatomy.REST), **(rest or {})})
        self.skin = Skin(self.robot, skin)

        joints = len(self.robot.joints)
        senses: dict[str, spaces.Space[Any]] = {
            name: spaces.Box(0, 1, (joints,)) for name in ("angles", "forces")
        }
        if self.skin.size:
            senses["touch"] = spaces.MultiBinary(self.skin.size)
        if self.eye:
            senses["vision"] = spaces.Box(0, 1, (pixels, pixels))
        self.observation_space = spaces.Dict(senses)
        self.action_space = spaces.Box(0, 1, (2 * joints,))

    def begin(self) -> None:
        self.joints, self.blocks = self.robot.at_rest, self.room.scattered(self.np_random)
        self.move(self.robot.resting, steps=1)

    def observe(self) -> dict[str, Array]:
        angles, forces = self.robot.feel()
        senses = {"angles": angles, "forces": forces}
        if self.skin.size:
            senses["touch"] = self.skin.feel()
        if self.eye:
            senses["vision"] = self.eye.see()
        return senses

    def act(self, action: Any) -> tuple[float, bool]:
        self.move(action)
        return 0.0, False

    def move(self, action: Any, steps: int = STEPS_A_TICK) -> None:
        """Each tick starts from `joints` and `blocks` alone, so they are the whole state."""
        numbers = np.asarray(action, float)
        if numbers.shape != self.action_space.shape or np.isnan(numbers).any():
            wanted = f"{len(self.robot.joints)} angles and then as many stiffnesses"
            raise ValueError(f"An action is {wanted}, from 0 to 1, unlike {action!r:.80}.")
        self._restart()
        self.robot.drive(numbers.clip(0, 1))
        for _ in range(steps):
            self.physics.stepSimulation()
            self.watch()
        self.joints, self.blocks = self.robot.motion(), self.room.motion()

    def watch(self) -> None:
        """What a task does after each step of the physics."""

    def show(self) -> None:
        """Make the task's own things look as its state says."""

    def render(self) -> Any:
        return self.onlooker.photograph() if self.render_mode == "rgb_array" else None

    def scene(self) -> dict[str, Shape]:
        return dict(shapes(self.room, self.robot, self.skin, self.eye))

    def import_state(self, arrays: Mapping[str, Array]) -> None:
        super().import_state(arrays)
        self._restart()
        self.show()

    def close(self) -> None:
        self.physics.close()

    def _restart(self) -> None:
        self.robot.restart(self.joints)
        self.room.restart(self.blocks)
