"""Fit a graph's inputs and outputs to a body's observation and action spaces."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from gymnasium import spaces

from ..authoring.foreign import as_numpy
from ..authoring.types import Array, Size
from ..authoring.values import conform, require_finite
from ..errors import FlowError, blaming, suggest
from ..graph.graph import Graph
from ..graph.plan import Port
from .spaces import BOUNDED_ENTRIES, Batch, Codec, codec, entry, one_each

SIGNALS = ("reward", "terminated", "truncated")
EXECUTED = "executed"
RESERVED = (*SIGNALS, EXECUTED)


class Embodiment:
    """`observation` and `action` carry whole spaces. A port named after a Dict key carries that."""

    def __init__(
        self,
        graph: Graph,
        observations: spaces.Space[Any],
        actions: spaces.Space[Any],
        batch: Batch = (),
    ) -> None:
        plan, self.batch, self._actions = graph.plan, batch, actions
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
            sense = codec(keys.get(name, observations), name, BOUNDED_ENTRIES, batch)
            inputs[name] = _shape(sense, port)
            shape = None if len(inputs[name]) == 1 else (*batch, *inputs[name])
            self.senses[name] = partial(_sense, name if name in keys else None, sense, shape)

        keys = _keys(actions)
        self._by_key = bool(keys) and keys.keys() <= plan.outputs.keys()
        if not self._by_key and "action" not in plan.outputs:
            each = f", or one for each of {', '.join(keys)}" if keys else ""
            raise FlowError(f"The graph needs an output named 'action'{each}.")
        motors = keys if self._by_key else {"action": actions}
        self._motors = {name: codec(space, name, batch=batch) for name, space in motors.items()}
        outputs = {name: _shape(motor, plan.outputs[name]) for name, motor in self._motors.items()}
        for name in (name for name in outputs if plan.outputs[name].gaps):
            raise FlowError(
                f"The output '{name}' may have gaps, and an action cannot. "
                f"Put a node that fills them after {plan.outputs[name].path}."
            )
        self._flat: Callable[[Array], Array]
        self._flat = partial(_rows, batch[0]) if batch else np.ndarray.ravel
        self.tracks_execution = EXECUTED in plan.inputs
        if self.tracks_execution:
            port, self._whole = plan.inputs[EXECUTED], codec(actions, "action", batch=batch)
            if not (port.type.may_have_gaps and port.type.rank == 1):
                raise FlowError(f"The input '{EXECUTED}' is {port.type}. Declare it float32[m].")
            inputs[EXECUTED] = (Size.of(self._whole.segments),)
        self.graph = graph.sized(inputs, outputs)

    def check_unused(self, signal: str, value: object) -> None:
        """A signal that the graph does not take must still be sound."""
        if type(value) is not bool:
            with blaming(signal):
                require_finite(conform(value, float if signal == "reward" else bool, self.batch))

    def executed(self, action: Any, agents: Array | None = None) -> Array:
        """The vector for an action that the body says it has carried out, or for some agents'."""
        if not self.tracks_execution:
            raise FlowError(
                f"The graph has no input '{EXECUTED}'. "
                f"Declare `{EXECUTED}: float32[m]`, or leave the argument out."
            )
        with blaming(EXECUTED):
            if agents is None:
                return self._whole.encode(action)
            some = codec(self._actions, "action", 0, agents.shape)
            return some.encode(_select(action, agents, self.batch[0]))

    def commanded(self, outputs: dict[str, Array]) -> Array:
        """The graph's action as one vector."""
        if self._by_key:
            return np.concatenate([self._flat(outputs[key]) for key in self._motors], axis=-1)
        return self._flat(outputs["action"])

    def action(self, outputs: dict[str, Array]) -> Any:
        if self._by_key:
            return {key: m.decode(self._flat(outputs[key])) for key, m in self._motors.items()}
        return self._motors["action"].decode(self._flat(outputs["action"]))


def _rows(count: int, array: Array) -> Array:
    return array.reshape(count, array.size // count)


def _select(batch: Any, agents: Array, count: int) -> Any:
    """These agents' part of a batch of `count` values."""
    if isinstance(batch, Mapping):
        return {key: _select(part, agents, count) for key, part in batch.items()}
    if isinstance(batch, tuple):
        return tuple(_select(part, agents, count) for part in batch)
    values = one_each(batch) if isinstance(batch, list) else np.asanyarray(as_numpy(batch))
    if values.shape[:1] != (count,):
        raise FlowError(f"expected a value for each of {count} agents, got {batch!r:.60}.")
    return values[agents]


def _keys(space: spaces.Space[Any]) -> dict[str, spaces.Space[Any]]:
    return dict(space.spaces) if isinstance(space, spaces.Dict) else {}


def _shape(codec: Codec, port: Port) -> tuple[int, ...]:
    """A vector with segments, unless the port has the several axes, or none, of a lone box."""
    if port.type.rank != 1 and len(codec.segments) == 1:
        return codec.segments[0].shape
    return (Size.of(codec.segments),)


def _sense(key: str | None, codec: Codec, shape: tuple[int, ...] | None, observation: Any) -> Array:
    vector = codec.encode(observation if key is None else entry("observation", observation, key))
    return vector if shape is None else vector.reshape(shape)
