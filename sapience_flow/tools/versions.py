"""The versions on which a run's numbers depend."""

import platform
from functools import cache
from importlib.metadata import version


@cache
def versions() -> dict[str, str]:
    libraries = ("sapience-flow", "numpy", "numba", "gymnasium")
    return {"python": platform.python_version()} | {name: version(name) for name in libraries}
