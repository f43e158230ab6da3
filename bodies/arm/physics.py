"""A PyBullet world of its own."""

import os
import sys
import tempfile
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
from gymnasium.error import ClosedEnvironmentError, DependencyNotInstalled
lazy import pybullet

from ..task import Array

HERTZ = 100


class Physics:
    """Has every function of PyBullet, for this world alone."""

    def __init__(self) -> None:
        if not find_spec("pybullet"):
            raise DependencyNotInstalled(
                'This needs pybullet. In your clone, run: pip install ".[arm]"'
            )
        self._client = pybullet.connect(pybullet.DIRECT)
        self._disconnect = weakref.finalize(self, pybullet.disconnect, self._client)
        self.setGravity(0, 0, -9.81)
        # Contacts are solved all together, in a fixed order, so that a run can resume exactly.
        self.setPhysicsEngineParameter(
            fixedTimeStep=1 / HERTZ,
            solverResidualThreshold=1e-4,
            deterministicOverlappingPairs=1,
            minimumSolverIslandSize=1_000_000,
            enableFileCaching=0,
        )

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if not self._disconnect.alive:  # Its number may now be another world's.
            raise ClosedEnvironmentError("This body is closed.")
        vars(self)[name] = bound = partial(getattr(pybullet, name), physicsClientId=self._client)
        return bound

    def __reduce__(self) -> NoReturn:
        raise TypeError("A copy would share this world. Open a body, and use its import_state.")

    def load(self, urdf: Path) -> int:
        """A robot, fixed at the origin."""
        flags = pybullet.URDF_USE_INERTIA_FROM_FILE
        with _overheard() as complaints:
            try:
                return int(self.loadURDF(str(urdf), useFixedBase=True, flags=flags))
            except pybullet.error:
                cause = " ".join(complaints().split()) or "It has no robot in it."
                raise ValueError(f"PyBullet cannot load {urdf}. {cause}") from None

    def pose(self, body: int, link: int) -> Any:
        """The position and the quaternion of a link's own frame. The base is link -1."""
        if link >= 0:
            return self.getLinkState(body, link, computeForwardKinematics=True)[4:6]
        offset = pybullet.invertTransform(*self.getDynamicsInfo(body, link)[3:5])
        return pybullet.multiplyTransforms(*self.getBasePositionAndOrientation(body), *offset)

    def frame(self, body: int, link: int) -> tuple[Array, Array]:
        """A link's origin, and its rotation matrix."""
        origin, turn = self.pose(body, link)
        return np.array(origin), np.reshape(pybullet.getMatrixFromQuaternion(turn), (3, 3))

    def close(self) -> None:
        self._disconnect()
        self.__dict__ = {"_disconnect": self._disconnect}


@contextmanager
def scratch_file(name: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder, name)


@contextmanager
def _overheard() -> Iterator[Callable[[], str]]:
    """Bullet gives its reasons on standard output, where they would spoil a command's results."""
    sys.stdout.flush()
    with scratch_file("said") as path, path.open("wb") as file:
        standard = os.dup(1)
        os.dup2(file.fileno(), 1)
        try:
            yield lambda: path.read_text(errors="replace")
        finally:
            os.dup2(standard, 1)
            os.close(standard)
