"""A right arm and hand with 21 joints. x points forwards, y to the left and z up.

With every angle at zero it hangs down, thumb forwards. The ranges are the norms of the American
Academy of Orthopaedic Surgeons, but abduction stops at 85 degrees, where stacked hinges would lock.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

Vector = tuple[float, float, float]

SHOULDER, EYE = (0.0, 0.0, 0.38), (-0.15, 0.15, 0.65)
REST = {"elbow": math.pi / 2}
HAND = "wrist deviation"

_AXES = {
    "forwards": "0 -1 0",
    "backwards": "0 1 0",
    "in": "1 0 0",
    "out": "-1 0 0",
    "twist": "0 0 1",
}
_FINGERS = {"index": 0.033, "middle": 0.011, "ring": -0.011, "little": -0.033}
_DENSITY = 1_000.0
_ROTOR = 5e-4
"""Inertia for each N m of a joint's strength, which keeps the servos of light links stable."""


class Hinge(NamedTuple):
    """A joint, and the link of the same name that it swings. `bone` is that link's box, if any."""

    name: str
    parent: str
    at: Vector
    swings: str
    degrees: tuple[int, int]
    torque: float
    bone: Vector | None = None
    speed: float = 3.0


def hinges() -> Iterator[Hinge]:
    here = (0.0, 0.0, 0.0)
    upper_arm, forearm, palm = (0.08, 0.08, 0.3), (0.065, 0.06, 0.26), (0.088, 0.028, 0.095)
    yield Hinge("shoulder flexion", "torso", SHOULDER, "forwards", (-60, 180), 60)
    yield Hinge("shoulder abduction", "shoulder flexion", here, "out", (0, 85), 50)
    yield Hinge("shoulder rotation", "shoulder abduction", here, "twist", (-90, 70), 30, upper_arm)
    yield Hinge("elbow", "shoulder rotation", (0, 0, -0.3), "forwards", (0, 150), 40)
    yield Hinge("pronation", "elbow", here, "twist", (-80, 80), 8, forearm)
    yield Hinge("wrist flexion", "pronation", (0, 0, -0.26), "in", (-70, 80), 8)
    yield Hinge(HAND, "wrist flexion", here, "backwards", (-20, 30), 8, palm)

    yield _digit("thumb abduction", HAND, (0.055, 0, -0.02), "in", 0, 70, 0.045)
    yield _digit("thumb flexion", "thumb abduction", (0, 0, -0.045), "backwards", 0, 50, 0.055)
    for finger, place in _FINGERS.items():
        yield _digit(f"{finger} MCP", HAND, (place, 0, -0.095), "in", -45, 90, 0.042)
        yield _digit(f"{finger} PIP", f"{finger} MCP", (0, 0, -0.042), "in", 0, 100, 0.026)
        yield _digit(f"{finger} DIP", f"{finger} PIP", (0, 0, -0.026), "in", 0, 90, 0.022)


def _digit(
    name: str, parent: str, at: Vector, swings: str, low: int, high: int, length: float
) -> Hinge:
    return Hinge(name, parent, at, swings, (low, high), 1.5, (0.019, 0.019, length), 6.0)


def urdf() -> str:
    """The arm as the text of a URDF file, from which to start a robot of your own."""
    torso = f'<link name="torso">{_inertial((0.1, 0.1, 0.1), 0)}</link>'
    return "\n".join(['<robot name="arm">', torso, *map(_joint, hinges()), "</robot>\n"])


def _joint(hinge: Hinge) -> str:
    low, high = map(math.radians, hinge.degrees)
    solid = ""
    if hinge.bone:
        box = f'{_middle(hinge.bone)}<geometry><box size="{_words(hinge.bone)}"/></geometry>'
        skin = '<material name="skin"><color rgba="0.8 0.58 0.45 1"/></material>'
        solid = f"\n  <visual>{box}{skin}</visual>\n  <collision>{box}</collision>"
    return f"""<joint name="{hinge.name}" type="revolute">
  <parent link="{hinge.parent}"/><child link="{hinge.name}"/>
  <origin xyz="{_words(hinge.at)}"/><axis xyz="{_AXES[hinge.swings]}"/>
  <limit lower="{low:.5f}" upper="{high:.5f}" effort="{hinge.torque}" velocity="{hinge.speed}"/>
</joint>
<link name="{hinge.name}">
  {_inertial(hinge.bone or (0.04, 0.04, 0.04), _ROTOR * hinge.torque)}{solid}
</link>"""


def _inertial(box: Vector, rotor: float) -> str:
    mass, diagonal = _DENSITY * math.prod(box), sum(side**2 for side in box)
    moments = (mass * (diagonal - side**2) / 12 + rotor for side in box)
    inertia = '<inertia ixx="{:.3g}" iyy="{:.3g}" izz="{:.3g}" ixy="0" ixz="0" iyz="0"/>'
    return (
        f'<inertial>{_middle(box)}<mass value="{mass:.3g}"/>{inertia.format(*moments)}</inertial>'
    )


def _middle(box: Vector) -> str:
    return f'<origin xyz="0 0 {-box[2] / 2}"/>'


def _words(vector: Vector) -> str:
    return " ".join(map(str, vector))
