"""Opening a body by name."""

import inspect
import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium
from gymnasium.vector import SyncVectorEnv, VectorEnv

from ..errors import FlowError, blaming, suggest
from ..graph.catalogue import register_bodies
from ..scripts import import_file
from .vectors import Copies, require_next_step

Env = gymnasium.Env[Any, Any]
Body = Env | VectorEnv[Any, Any, Any] | Copies
Arguments = Mapping[str, Any] | None


@contextmanager
def open_body(name: str, arguments: Arguments = None) -> Iterator[Env]:
    """A Gymnasium id or `file.py:Class`, which is closed however the block ends."""
    with opened(name, body_maker(name, arguments)) as body:
        yield body


@contextmanager
def living_in(body: Body | str, arguments: Arguments, agents: int | None) -> Iterator[Body]:
    """What a run steps. A name is opened once for each agent, and closed when the block ends."""
    with ExitStack() as stack:
        if not isinstance(body, str):
            measure_body(body)
            # Stepped one by one, its bodies can wait for one another and can be saved.
            yield Copies(body.envs) if type(body) is SyncVectorEnv else body
            return
        make = body_maker(body, arguments)
        bodies = [stack.enter_context(opened(body, make)) for _ in range(agents or 1)]
        yield Copies(bodies) if agents else bodies[0]


def measure_body(body: Any) -> tuple[gymnasium.Space[Any], gymnasium.Space[Any], int | None]:
    """One body's observation and action spaces, and how many bodies there are in a vector."""
    if isinstance(body, VectorEnv):
        require_next_step(body)
    if isinstance(body, VectorEnv | Copies):
        return body.single_observation_space, body.single_action_space, body.num_envs
    for attribute in ("observation_space", "action_space", "reset", "step"):
        if not hasattr(body, attribute):
            raise FlowError(f"{body!r:.60} has no `{attribute}`. A body is a gymnasium.Env.")
    return body.observation_space, body.action_space, None


def body_maker(name: str, arguments: Arguments) -> partial[Any]:
    if not isinstance(arguments, Mapping | None):
        raise FlowError('Give body_args as a mapping, such as {"length": 4}.')
    file, _, attribute = name.rpartition(":")
    if name.endswith(".py"):
        raise FlowError(f"Name the body's class too, as in {name}:MyBody.")
    register_bodies(name.partition("/")[0])
    make = _from_file(file, attribute) if file.endswith(".py") else partial(gymnasium.make, name)
    return partial(make, **(arguments or {}))


@contextmanager
def opened(name: str, make: Callable[[], Any]) -> Iterator[Env]:
    with blaming(f"The body {name} does not open"):
        body = make()
    try:
        if measure_body(body)[-1] is not None:
            raise FlowError(f"{name} is a vector. Name one body, and say how many agents.")
        yield body
    finally:
        with blaming(f"The body {name} does not close"):
            getattr(body, "close", lambda: None)()


def _from_file(file: str, name: str) -> Any:
    module = import_file(file)
    if not callable(getattr(module, name, None)):
        classes = (found for found, _ in inspect.getmembers(module, inspect.isclass))
        raise FlowError(f"{file} has no class '{name}'. {suggest(name, classes)}")
    return getattr(module, name)


def body_name(body: Body | str, arguments: Arguments) -> str:
    """What tells one body from another. A file's folder is left out, since files get moved."""
    if type(body) is SyncVectorEnv:
        body = body.envs[0]
    if not isinstance(body, str):
        spec = getattr(body, "spec", None)
        body, arguments = (spec.id, spec.kwargs) if spec else (type(body).__name__, {})
    arguments = {key: value for key, value in (arguments or {}).items() if key != "render_mode"}
    name = Path(body).name if ".py:" in body else body
    plain = {key: text for key, value in arguments.items() if (text := _as_text(value))}
    return " ".join([name, *(f"{key}={text}" for key, text in sorted(plain.items()))])


def _as_data(value: Any) -> Any:
    return str(value) if isinstance(value, Path) else value.tolist()


def _as_text(value: object) -> str | None:
    """Nothing for an object, whose text would differ in the next process."""
    try:
        return json.dumps(value, sort_keys=True, ensure_ascii=False, default=_as_data)
    except AttributeError, TypeError, ValueError:
        return None
