"""A scripted controller for the reaching task. It is told where the ball is, and learns nothing."""

from typing import Any

import numpy as np

KNUCKLES = (0.0, 0.0, -0.09)
"""The point that it steers, in the palm's own frame."""
HASTE, DAMPING = 2.5, 0.05


def reach(body: Any, angles: np.ndarray) -> np.ndarray:
    """A step of damped least squares, without the joints that are up against their limits."""
    robot, physics, palm = body.robot, body.physics, min(body.hand)
    low, high = np.array([(joint.low, joint.high) for joint in robot.joints]).T
    still, pose = [0.0] * len(angles), (low + angles * (high - low)).tolist()
    slopes = np.array(physics.calculateJacobian(robot.body, palm, KNUCKLES, pose, still, still)[0])
    origin, turn = physics.frame(robot.body, palm)
    miss = body.target - origin - turn @ KNUCKLES
    for _ in range(3):
        step = slopes.T @ np.linalg.solve(slopes @ slopes.T + DAMPING**2 * np.eye(3), miss)
        slopes[:, np.where(step > 0, angles > 0.99, angles < 0.01)] = 0
    desired = angles + HASTE * step / (high - low)
    desired[palm + 1 :] = robot.resting[palm + 1 : len(angles)]
    return np.r_[desired.clip(0, 1), np.ones_like(angles)]
