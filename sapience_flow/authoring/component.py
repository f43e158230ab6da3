"""The base class of every component."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from types import ModuleType
from typing import Any, ClassVar, NoReturn, dataclass_transform

import numpy as np

from ..errors import FlowError, suggest
from .assignment import Target
from .members import Member
from .parameters import declared_parameters, validate
from .steps import find_steps, is_kernel, mentions
from .types import Array, Size, symbols
from .views import View

NODE_KEYS = ("type", "graph", "every")
"""What a node's entry in a graph file holds besides parameters."""

_ALL = slice(None)


@dataclass_transform(kw_only_default=True, frozen_default=True)
class Component:
    """Frozen parameters, typed ports, declared state and one or more steps.

    A size named in a port's type is the parameter or property of that name if there is one,
    and is otherwise inferred along the edges.
    """

    sizes: ClassVar[Mapping[str, Size]]
    """Every named size."""
    learning: ClassVar[Any]
    """False while the flow is frozen."""
    freezes_itself: ClassVar[bool] = False
    """Promises to leave learned arrays alone unless `learning`, so they need not be put back."""
    host_only: ClassVar[bool] = False
    """Its plain steps get NumPy arrays on every device, and its state stays on the host."""
    version: ClassVar[int] = 1
    """Of the declared state. Raise it, and define `migrate`, when that state changes form."""
    charted: ClassVar[Mapping[str, str]] = {}
    """The ports that every run folder records and the probe plots, each with a title."""
    xp: ClassVar[ModuleType] = np
    """NumPy or CuPy, whichever holds this component's arrays."""

    _members: ClassVar[dict[str, Member]] = {}
    _steps: ClassVar[dict[str, Callable[..., Any]]] = {}
    _size_names: ClassVar[set[str]] = set()
    _targets: ClassVar[dict[str, Target]] = {}
    _quick: ClassVar[dict[str, Any]] = {}
    _key: ClassVar[int]
    _sealed: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        attributes = {
            name: attribute
            for base in reversed(cls.__mro__)
            for name, attribute in vars(base).items()
        }
        cls._members = {name: a for name, a in attributes.items() if isinstance(a, Member)}
        cls._steps = find_steps(cls)
        axes = (axis for m in cls._members.values() for axis in (*m.type.axes, *m.within))
        cls._size_names = {name for axis in axes for name in symbols(axis)}
        if "__init__" in vars(cls):
            raise FlowError(f"{cls.__name__}: a component has no __init__. Put that work in setup.")
        annotated = inspect.get_annotations(cls).items()
        parameters = {n for n, hint in annotated if "ClassVar" not in str(hint)} - {*cls._members}
        ours = {*vars(Component), *inspect.get_annotations(Component), "step"}
        if taken := ({*cls._members, *parameters} & ours) | (parameters & {*NODE_KEYS}):
            raise FlowError(f"{cls.__name__}: the name '{min(taken)}' is reserved. Rename it.")
        for name in cls.charted.keys() - cls._members.keys():
            raise FlowError(
                f"{cls.__name__} has no '{name}' to chart. {suggest(name, cls._members)}"
            )

    def __init__(self, *unnamed: NoReturn, **parameters: Any) -> None:
        if unnamed:
            raise FlowError(f"{type(self).__name__} takes its parameters by name.")
        values, faults = validate(type(self), parameters)
        if faults:
            raise FlowError("\n".join(faults.values()))
        vars(self).update(values)

    def setup(self) -> None:
        """Fill the initial state. It runs on NumPy arrays, once every size is known."""

    def close(self) -> None:
        """Release whatever `setup` opened."""

    def views(self) -> Iterable[View]:
        """Pictures and plots of its state. It gets read-only NumPy arrays on every device."""
        return ()

    def export_state(self) -> Mapping[str, Array]:
        """Whatever it keeps outside its declarations, such as a network and its optimiser."""
        return {}

    def import_state(self, arrays: dict[str, Array]) -> None:
        """Take back, after `setup`, what `export_state` gave."""
        raise FlowError(f"{type(self).__name__} has export_state, so it needs import_state too.")

    def migrate(self, version: int, state: dict[str, Array]) -> Mapping[str, Array]:
        """Turn an older version's arrays into this one's. Those left out start afresh."""
        raise FlowError(f"{type(self).__name__} cannot read the state of its version {version}.")

    @cached_property
    def rng(self) -> np.random.Generator:
        """This node's own random stream, keyed by the seed and the node's name."""
        return np.random.Generator(np.random.Philox(key=self._key))

    def __setattr__(self, name: str, value: Any) -> None:
        try:
            self._quick[name][_ALL] = value
        except KeyError, TypeError, ValueError, FlowError:
            self._assign(name, value)

    def _assign(self, name: str, value: Any) -> None:
        if name in self._targets:
            try:
                self._targets[name][:] = value
            except FlowError as error:
                raise FlowError(f"cannot assign to '{name}': {error}") from None
        elif name in self._members:
            raise FlowError(f"'{name}' is an input or a table, and those are read-only.")
        elif name in declared_parameters(type(self)):
            raise FlowError(f"'{name}' is a parameter, which is frozen. Use sf.State to vary it.")
        elif not self._may_hold(name) or (not self._sealed and name in self._read_by_kernels()):
            raise FlowError(
                f"'{name}' is not declared. Declare it with sf.State or sf.Output. "
                + suggest(name, self._targets)
            )
        else:
            vars(self)[name] = value

    def _may_hold(self, name: str) -> bool:
        """After `setup`, only a component that exports its state may rebind what it made there."""
        return not self._sealed or (name in vars(self) and self._wraps_state())

    @classmethod
    def _wraps_state(cls) -> bool:
        return cls.export_state is not Component.export_state

    @classmethod
    def _read_by_kernels(cls) -> set[str]:
        kernels = (name for name, step in cls._steps.items() if is_kernel(step))
        return {attribute for name in kernels for attribute in mentions(cls, name)}

    def __repr__(self) -> str:
        given = (name for name in declared_parameters(type(self)) if name in vars(self))
        return f"{type(self).__name__}({', '.join(f'{n}={getattr(self, n)!r}' for n in given)})"
