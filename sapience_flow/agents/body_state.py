"""A body's state as arrays, where the body can give it.

A body or wrapper gives it by having `export_state` and `import_state`, as a component does.
Gymnasium's classic control tasks and standard wrappers are known here.
"""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from gymnasium import Wrapper, wrappers

from ..authoring.types import Array
from ..authoring.values import as_numbers
from ..errors import blaming
from ..running.snapshot import by_prefix

_KNOWN_WRAPPERS = {
    wrappers.TimeLimit: ("_elapsed_steps",),
    wrappers.OrderEnforcing: (),
    wrappers.PassiveEnvChecker: (),
}
_GENERATOR = "generator"


def export_body(body: Any) -> dict[str, Array]:
    """Nothing, unless every layer of the body can give its state."""
    if any(_attributes(layer) is None and not _exports(layer) for layer in _layers(body)):
        return {}
    with blaming("The body's export_state"):
        generator = getattr(body, "np_random", None)
        text = json.dumps(generator and generator.bit_generator.state, default=np.ndarray.tolist)
        arrays = {_GENERATOR: np.frombuffer(text.encode(), np.uint8)}
        for depth, layer in enumerate(_layers(body)):
            known = {name: getattr(layer, name) for name in _attributes(layer) or ()}
            for key, value in (layer.export_state() if _exports(layer) else known).items():
                arrays[f"{depth}/{key}"] = np.asarray(as_numbers(value), order="C")
        return arrays


def import_body(body: Any, arrays: Mapping[str, Array]) -> None:
    """Put a body that has just been reset into an exported state."""
    with blaming("The body's import_state"):
        grouped = by_prefix(arrays)
        for depth, layer in enumerate(_layers(body)):
            own = grouped[str(depth)]
            if _exports(layer):
                layer.import_state(own)
            for name in _attributes(layer) or ():
                setattr(layer, name, own[name] if own[name].ndim else own[name].item())
        if state := json.loads(arrays[_GENERATOR].tobytes()):
            body.np_random.bit_generator.state = state


def _layers(body: Any) -> Iterator[Any]:
    yield body
    if isinstance(body, Wrapper):
        yield from _layers(body.env)


def _exports(layer: object) -> bool:
    return hasattr(type(layer), "export_state")


def _attributes(layer: object) -> tuple[str, ...] | None:
    if type(layer).__module__.startswith("gymnasium.envs.classic_control."):
        return ("state",)
    return next((names for kind, names in _KNOWN_WRAPPERS.items() if type(layer) is kind), None)
