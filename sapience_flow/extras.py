"""Libraries that only some features need."""

from importlib.util import find_spec

from .errors import FlowError

_EXTRAS = {"pygraphviz": "view", "viser": "view", "distributed": "cluster"}


def missing(library: str) -> str | None:
    """What to install, if this library is not there."""
    if find_spec(library):
        return None
    return f'This needs {library}. In your clone, run: pip install ".[{_EXTRAS[library]}]"'


def require(library: str) -> None:
    if advice := missing(library):
        raise FlowError(advice)
