"""A robot's joints, with their servos and their senses."""

import math
import os
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
lazy import pybullet
lazy import pybullet_data

from ..task import Array
from . import anatomy
from .arguments import require_among, require_within
from .physics import HERTZ, Physics, scratch_file

URGENCY = 8.0
"""A servo's desired speed is its error times this, each second, within the joint's speed limit."""
STRENGTH, SPEED = 100.0, 3.0
"""For a joint whose file gives no effort, or no velocity."""
_LIMP = 1e-12
"""With a limit of exactly zero, Bullet would go on reporting a servo's last force."""


class Joint(NamedTuple):
    number: int
    name: str
    low: float
    high: float
    strength: float
    speed: float


class Robot:
    """Each hinge or slide has a force-limited velocity servo. All its numbers are in [0, 1].

    `urdf` is a file of yours, or else one that ships with PyBullet. None is the human arm.
    """

    def __init__(
        self, physics: Physics, urdf: str | os.PathLike[str] | None, rest: Mapping[str, float]
    ) -> None:
        self.physics, self.body = physics, _load(physics, urdf)
        count = physics.getNumJoints(self.body)
        facts = [physics.getJointInfo(self.body, number) for number in range(count)]
        self.links = {own[12].decode(): own[0] for own in facts}
        self._parents = {own[0]: own[16] for own in facts}
        self.joints = [_joint(own) for own in facts if own[2] != pybullet.JOINT_FIXED]
        if not self.joints:
            raise ValueError(f"{urdf} has no joint that moves.")
        numbers, names, *limits = zip(*self.joints, strict=True)
        self._numbers, (self._low, high, self._strength, _) = numbers, np.array(limits)
        self._range, self._gains = high - self._low, [URGENCY / HERTZ] * len(high)
        for name, angle in rest.items():
            require_among("joint", name, names)
            joint = self.joints[names.index(name)]
            require_within(f"The rest of '{name}'", angle, joint.low, joint.high)
        angles = np.clip([rest.get(name, 0.0) for name in names], self._low, high)
        self.at_rest = np.c_[angles, np.zeros_like(angles)]
        self.restart(self.at_rest)
        for joint in self.joints:
            self._free(joint)
            physics.setJointMotorControl2(
                self.body, joint.number, pybullet.POSITION_CONTROL, 0, maxVelocity=joint.speed
            )
        self.resting = np.concatenate([self.feel()[0], np.ones_like(high)]).astype(np.float32)
        """The command that holds it at rest."""

    def drive(self, command: Array) -> None:
        """Set each joint's desired angle, and then each one's stiffness: its greatest force."""
        angles, stiffnesses = command.reshape(2, -1)
        self.physics.setJointMotorControlArray(
            self.body,
            self._numbers,
            pybullet.POSITION_CONTROL,
            targetPositions=(self._low + angles * self._range).tolist(),
            forces=(stiffnesses * self._strength + _LIMP).tolist(),
            positionGains=self._gains,
        )

    def motion(self) -> Array:
        """Each joint's angle and speed, in the units of its file."""
        return np.array([own[:2] for own in self.physics.getJointStates(self.body, self._numbers)])

    def restart(self, motion: Array) -> None:
        angles, speeds = motion.T[..., None].tolist()
        self.physics.resetJointStatesMultiDof(self.body, self._numbers, angles, speeds)

    def feel(self) -> Array:
        """The angles and the servos' forces. No force is one half."""
        angles, _, _, forces = zip(
            *self.physics.getJointStates(self.body, self._numbers), strict=True
        )
        felt = (angles - self._low) / self._range, 0.5 + forces / (2 * self._strength)
        return np.array(felt, np.float32).clip(0, 1)

    def beyond(self, link: str) -> set[int]:
        """A link's number, with those of all that hang from it."""
        require_among("link", link, self.links)
        found = {self.links[link]}
        for number, parent in self._parents.items():
            found |= {number} if parent in found else set()
        return found

    def _free(self, joint: Joint) -> None:
        """Bullet never moves a link with no inertia, or an endless joint with limits of 0 and 0."""
        change = partial(self.physics.changeDynamics, self.body, joint.number)
        mass, _, inertia, *_ = self.physics.getDynamicsInfo(self.body, joint.number)
        if not any(inertia):
            change(mass=mass or 0.01, localInertiaDiagonal=(1e-4,) * 3)
        change(jointLowerLimit=joint.low, jointUpperLimit=joint.high)


def _load(physics: Physics, urdf: str | os.PathLike[str] | None) -> int:
    if urdf is None:
        with scratch_file("arm.urdf") as file:
            file.write_text(anatomy.urdf())
            return physics.load(file)
    for file in Path(urdf).expanduser(), Path(pybullet_data.getDataPath(), urdf):
        if file.is_file():
            return physics.load(file.absolute())
    raise ValueError(f"There is no file {urdf}, here or among PyBullet's robots.")


def _joint(facts: tuple[Any, ...]) -> Joint:
    number, name, kind = facts[0], facts[1].decode(), facts[2]
    if kind not in (pybullet.JOINT_REVOLUTE, pybullet.JOINT_PRISMATIC):
        raise ValueError(f"The joint '{name}' neither turns about one axis nor slides along one.")
    low, high, strength, speed = facts[8:12]
    low, high = (low, high) if 0 < high - low < 1e4 else (-math.pi, math.pi)
    return Joint(number, name, low, high, max(strength, 0) or STRENGTH, max(speed, 0) or SPEED)
