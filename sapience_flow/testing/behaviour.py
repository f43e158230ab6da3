"""Checks of what a component or graph does. Each docstring says how to mend a failure."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from ..authoring.component import Component
from ..authoring.gaps import present
from ..authoring.members import Input
from ..authoring.ranges import finite_fault, range_fault
from ..errors import FlowError
from ..running.flow import Flow
from .cases import Case, Picture, watched


@contextmanager
def looking_for(*signs: str) -> Iterator[None]:
    """Fail on an error with one of these signs. Any other is for another check to explain."""
    try:
        yield
    except FlowError as error:
        if any(sign in str(error) for sign in signs):
            raise AssertionError(str(error)) from error


def require_same(ours: Iterable[Picture], theirs: Iterable[Picture], when: str) -> None:
    for tick, (one, other) in enumerate(zip(ours, theirs, strict=True)):
        for path in one:
            if one[path].tobytes() != other[path].tobytes():
                raise AssertionError(
                    f"{path} is {one[path]} on tick {tick}, but {other[path]} {when}."
                )


def inputs_untouched(case: Case) -> None:
    """An input belongs to its source, and others read it too. Work on a copy of it."""
    with looking_for("read-only"), case.flow() as flow:
        for given, seen in zip(case.ticks, case.play(flow), strict=True):
            for name in given.keys() & seen.keys():
                was = np.where(np.ma.getmask(given[name]), np.nan, given[name])
                if not np.array_equal(was, seen[name], equal_nan=True):
                    raise AssertionError(f"'{name}' was {given[name]}, and is now {seen[name]}.")


def finite_outputs(case: Case) -> None:
    """Guard divisions, logs and exponentials, or declare what the inputs must be `within`."""
    with looking_for(" became "), case.flow() as flow:
        for seen in case.play(flow):
            for port in watched(case.graph):
                if fault := finite_fault(seen[port.path], port.member.initial, gaps=port.gaps):
                    raise AssertionError(f"In {port.path}, {fault}.")


def no_undeclared_state(case: Case) -> None:
    """Declare it with sf.State, or say how it is saved with export_state and import_state."""
    with looking_for("is not declared"), case.flow() as flow:
        components = {node.path: agents[0] for node, agents in flow._schedule.components.items()}
        before = {path: _undeclared(component) for path, component in components.items()}
        list(case.play(flow))
        for path, component in components.items():
            for name, now in _undeclared(component).items():
                if before[path].get(name, now) != now:
                    raise AssertionError(f"{path}.{name} changes as it runs, but is not declared.")


def declared_shapes(case: Case) -> None:
    """Every step must run, and assign only arrays of the declared shape and kind of dtype."""
    with looking_for(""), case.flow() as flow:
        list(case.play(flow))


def declared_ranges(case: Case) -> None:
    """Clip or normalise the value, or else widen its declaration."""
    ports = [p for p in watched(case.graph) if not isinstance(p.member, Input)]
    with case.flow() as flow:
        for seen in case.play(flow):
            for port in ports:
                value, slack = seen[port.path], 1e-5 * port.type.dtype.startswith("float")
                low, high = port.limits
                limits = (
                    (low - slack * abs(low), high + slack * abs(high)) if slack else (low, high)
                )
                parts = (present(value),) if port.gaps else flow._schedule.storage(port)
                fault = range_fault(parts, port.type, limits)
                if port.member.distribution:
                    sums = value.sum(axis=-1)
                    if not np.allclose(present(sums) if port.gaps else sums, 1, atol=1e-4):
                        fault = f"the sum is {sums}, and a distribution's is 1"
                if fault:
                    raise AssertionError(f"In {port.path}, {fault}.")


def determinism(case: Case) -> None:
    """Draw from self.rng or sf.random, and read no clock or global that changes."""
    with case.flow() as first:
        expected = list(case.play(first))
    with case.flow() as second:
        require_same(expected, case.play(second), "on a second run with the same seed")


def reset(case: Case) -> None:
    """Have setup make afresh everything that the steps change, outside state included."""
    with case.flow() as flow:
        expected = list(case.play(flow))
        flow.reset()
        require_same(expected, case.play(flow), "after a reset")


def freezing(case: Case) -> None:
    """With freezes_itself, no step may change learned state unless self.learning is true."""
    learned = [port.path for port in watched(case.graph) if port.member.learned]
    with case.flow() as flow:
        *_, last = case.play(flow)
        flow.learning = False
        frozen = ({path: seen[path] for path in learned} for seen in case.play(flow))
        require_same(frozen, [last] * len(case.ticks), "before it was frozen")


def resume(case: Case) -> None:
    """Declare all state, or have export_state and import_state carry all the rest."""
    with tempfile.TemporaryDirectory() as folder, case.flow() as flow:
        list(case.play(flow))
        flow.save(path := Path(folder, "case.sflow"))
        expected = list(case.play(flow))
        with Flow.load(path, components=case.graph._catalogue.own.values(), device="cpu") as loaded:
            require_same(expected, case.play(loaded), "after saving and loading")


def agents_independent(case: Case) -> None:
    """Agents must share nothing that changes. Keep it on self, not on the class or the module."""
    with case.flow(seed=case.seed + 1) as lone:
        expected = list(case.play(lone))
    others = [*case.ticks[1:], case.ticks[0]]
    pairs = zip(others, case.ticks, strict=True)
    ticks: list[Picture] = [
        {name: np.ma.stack([other[name], own[name]]) for name in own} for other, own in pairs
    ]
    with case.flow(agents=2) as population:
        second = (
            {path: array[1] for path, array in seen.items()}
            for seen in case.play(population, ticks)
        )
        require_same(expected, second, "as the second of two agents")


def _undeclared(component: Component) -> dict[str, object]:
    """A fingerprint of each thing that it holds, on itself or its class, outside its ports."""
    held = {
        name: value
        for base in type(component).__mro__[:-2]
        for name, value in vars(base).items()
        if isinstance(value, list | dict | set | np.ndarray)
    }
    if not component._wraps_state():
        held |= vars(component)
    ours = {*vars(Component), *Component.__annotations__, *component._members}
    return {name: _fingerprint(value) for name, value in held.items() if name not in ours}


def _fingerprint(value: object) -> object:
    try:
        return pickle.dumps(value)
    except pickle.PickleError, TypeError, AttributeError:
        return repr(value)
