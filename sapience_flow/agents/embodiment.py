"""Fit a graph's inputs and outputs to a body's observation and action spaces."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from gymnasium import spaces

from ..authoring.types import Array, Size
from ..authoring.values import conform, require_finite
from ..errors import FlowError, blaming, suggest
from ..graph.graph import Graph
from ..graph.plan import Port
from .spaces import BOUNDED_ENTRIES, Codec, codec, entry

SIGNALS = ("reward", "terminated", "truncated")
EXECUTED = "executed"
RESERVED = (*SIGNALS, EXECUTED)


class Embodiment:
    """`observation` and `action` carry whole spaces. A port named after a Dict key carries that."""

    def __init__(
        self, graph: Graph, observations: spaces.Space[Any], actions: spaces.Space[Any]
    ) -> None:
        plan = graph.plan
        self.signals = [name for name in SIGNALS if name in plan.inputs]
        self.senses: dict[str, Callable[[Any], Array]] = {}
        inputs: dict[str, tuple[int, ...]] = dict.fromkeys(self.signals, ())
        keys = _keys(observations)
        if not (keys.keys() & plan.inputs.keys()) - {"observation", *RESERVED}:
            keys.pop("observation", None)  # On its own that input is the whole, even so.
        for name, port in plan.inputs.items():
            if name in RESERVED:
                continue
            if name != "observation" and name not in keys:
                hint = suggest(name, ["observation", *RESERVED, *keys])
                raise FlowError(f"The body has nothing for the graph's input '{name}'. {hint}")
            sense = codec(keys.get(name, observations), name, BOUNDED_ENTRIES)
            inputs[name] = _shape(sense, port)
            self.senses[name] = partial(_sense, name if name in keys else None, sense, inputs[name])

        keys = _keys(actions)
        self._by_key = bool(keys) and keys.keys() <= plan.outputs.keys()
        if not self._by_key and "action" not in plan.outputs:
            each = f", or one for each of {', '.join(keys)}" if keys else ""
            raise FlowError(f"The graph needs an output named 'action'{each}.")
        motors = keys if self._by_key else {"action": actions}
        self._motors = {name: codec(space, name) for name, space in motors.items()}
        outputs = {name: _shape(motor, plan.outputs[name]) for name, motor in self._motors.items()}
        for name in (name for name in outputs if plan.outputs[name].gaps):
            raise FlowError(
                f"The output '{name}' may have gaps, and an action cannot. "
                f"Put a node that fills them after {plan.outputs[name].path}."
            )
        self.tracks_execution = EXECUTED in plan.inputs
        if self.tracks_execution:
            port, self._whole = plan.inputs[EXECUTED], codec(actions, "action")
            if not (port.type.may_have_gaps and port.type.rank == 1):
                raise FlowError(f"The input '{EXECUTED}' is {port.type}. Declare it float32[m].")
            inputs[EXECUTED] = (Size.of(self._whole.segments),)
        self.graph = graph.sized(inputs, outputs)

    @staticmethod
    def check_unused(signal: str, value: object) -> None:
        """A signal that the graph does not take must still be sound."""
        if type(value) is not bool:
            with blaming(signal):
                require_finite(conform(value, float if signal == "reward" else bool, ()))

    def executed(self, action: Any) -> Array:
        """The vector for an action that the body says it has carried out."""
        if not self.tracks_execution:
            raise FlowError(
                f"The graph has no input '{EXECUTED}'. "
                f"Declare `{EXECUTED}: float32[m]`, or leave the argument out."
            )
        with blaming(EXECUTED):
            return self._whole.encode(action)

    def commanded(self, outputs: dict[str, Array]) -> Array:
        """The graph's action as one vector."""
        if self._by_key:
            return np.concatenate([outputs[key].ravel() for key in self._motors])
        return outputs["action"].ravel()

    def action(self, outputs: dict[str, Array]) -> Any:
        if self._by_key:
            return {key: motor.decode(outputs[key].ravel()) for key, motor in self._motors.items()}
        return self._motors["action"].decode(outputs["action"].ravel())


def _keys(space: spaces.Space[Any]) -> dict[str, spaces.Space[Any]]:
    return dict(space.spaces) if isinstance(space, spaces.Dict) else {}


def _shape(codec: Codec, port: Port) -> tuple[int, ...]:
    """A vector with segments, unless the port has the several axes, or none, of a lone box."""
    if port.type.rank != 1 and len(codec.segments) == 1:
        return codec.segments[0].shape
    return (Size.of(codec.segments),)


def _sense(key: str | None, codec: Codec, shape: tuple[int, ...], observation: Any) -> Array:
    vector = codec.encode(observation if key is None else entry("observation", observation, key))
    return vector if len(shape) == 1 else vector.reshape(shape)
