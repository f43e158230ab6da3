"""Opening a body by name."""

import inspect
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, cast

import gymnasium

from ..errors import FlowError, blaming, suggest
from ..graph.catalogue import register_bodies
from ..scripts import import_file

Body = gymnasium.Env[Any, Any]


@contextmanager
def open_body(name: str, arguments: Mapping[str, Any] | None = None) -> Iterator[Body]:
    """A Gymnasium id or `file.py:Class`, which is closed however the block ends."""
    file, _, attribute = name.rpartition(":")
    if name.endswith(".py"):
        raise FlowError(f"Name the body's class too, as in {name}:MyBody.")
    register_bodies(name.partition("/")[0])
    make = _from_file(file, attribute) if file.endswith(".py") else partial(gymnasium.make, name)
    with blaming(f"The body {name} does not open"):
        body = make(**(arguments or {}))
    try:
        yield require_body(body)
    finally:
        with blaming(f"The body {name} does not close"):
            getattr(body, "close", lambda: None)()


def require_body(body: Any) -> Body:
    for attribute in ("observation_space", "action_space", "reset", "step"):
        if not hasattr(body, attribute):
            raise FlowError(f"{body!r:.60} has no `{attribute}`. A body is a gymnasium.Env.")
    if isinstance(body, gymnasium.vector.VectorEnv):
        raise FlowError("An agent lives in one body, not in a vector of them.")
    return cast(Body, body)


def _from_file(file: str, name: str) -> Any:
    module = import_file(file)
    if not callable(getattr(module, name, None)):
        classes = (found for found, _ in inspect.getmembers(module, inspect.isclass))
        raise FlowError(f"{file} has no class '{name}'. {suggest(name, classes)}")
    return getattr(module, name)


def body_name(body: Body | str, arguments: Mapping[str, Any] | None) -> str:
    """What tells one body from another. A file's folder is left out, since files get moved."""
    if not isinstance(body, str):
        spec = getattr(body, "spec", None)
        body, arguments = (spec.id, spec.kwargs) if spec else (type(body).__name__, {})
    arguments = {key: value for key, value in (arguments or {}).items() if key != "render_mode"}
    name = Path(body).name if ".py:" in body else body
    plain = {k: v for k, v in arguments.items() if isinstance(v, str | int | float | list)}
    return " ".join([name, *(f"{key}={value!r}" for key, value in sorted(plain.items()))])
