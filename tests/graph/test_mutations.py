"""However a file is mangled, it loads and ticks or it is refused. Nothing else is raised."""

import copy
import json
from contextlib import suppress

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import sapience_flow as sf

from parts import SMOOTH, at, parse, places

INNER = {
    "params": {"amount": 1},
    "inputs": {"x": "float32[n]"},
    "nodes": {"add": {"type": "Add", "amount": "$amount"}},
    "edges": ["x -> add.x"],
    "order": ["add"],
    "outputs": {"y": "add.y", "through": "x"},
}
BASE = {
    "params": {"speed": 0.5, "width": 2},
    "inputs": {"signal": "float32[width]", "price": "int64[]"},
    "nodes": {
        "fast": {"type": "Leaky", "rate": "$speed", "every": 2},
        "sleeper": {"type": "Sleeper"},
        "sub": {"graph": INNER, "amount": 2, "add.every": 3},
    },
    "edges": [
        {"from": "signal", "to": "fast.x", "delay": 1, "initial": 2},
        "price -> sleeper.cost",
        "fast.y -> sub.x",
    ],
    "order": ["fast", "sub", "sleeper"],
    "phases": {
        "night": {"while": "sleeper.tired", "order": ["sleeper.rest"], "passes": 4, "learns": True},
        "dawn": {"after": "night", "while": "sleeper.tired", "order": ["sleeper.rest"]},
    },
    "outputs": {"out": "sub.y"},
}
VARIANT = {
    "format": 1,
    "extends": BASE,
    "params": {"speed": 0.1},
    "nodes": {"fast": {"every": 1}, "sub": {"amount": 3}, "join": {"type": "Join"}},
    "edges": ["sub.through -> join.parts", "signal -> join.parts"],
    "phases": {"night": {"passes": 2}},
    "outputs": {"all": "join.whole"},
}


PLACES = list(places(VARIANT))
ODD = [None, True, 0, -1, 1.5, 10**30, "", ".", "...", "$", "a.b.c", "->", [], {}, [[]], [1], "\0"]
WIRES = ["sub.through -> sub.x", "sub.y -> fast.x", "null -> sub.x", "price -> join.parts"]
values = st.sampled_from([*ODD, *WIRES]) | st.sampled_from(PLACES).map(lambda p: at(VARIANT, p))
keys = st.sampled_from(sorted({key for path in PLACES for key in path if isinstance(key, str)}))


def load_and_tick(text):
    with suppress(sf.FlowError):
        graph = parse(text)
        inputs = graph.plan.inputs.items()
        flow = sf.Flow(graph)
        flow.tick(**{name: np.zeros(port.type.shape, port.type.dtype) for name, port in inputs})
        return graph


def test_the_starting_point_is_sound():
    assert load_and_tick(json.dumps(VARIANT))


@settings(max_examples=1000)
@given(st.lists(st.tuples(st.sampled_from(PLACES), st.none() | keys, values), max_size=2))
def test_changed_values_and_keys(changes):
    data = copy.deepcopy(VARIANT)
    for path, key, value in changes:
        with suppress(LookupError, TypeError):
            at(data, path[:-1])[key or path[-1]] = copy.deepcopy(value)
    if graph := load_and_tick(json.dumps(data)):
        assert parse(graph.to_yaml()).to_yaml() == graph.to_yaml()


@settings(max_examples=300)
@given(st.integers(0, len(SMOOTH)), st.integers(0, 3), st.text("[]{}:,&*!?|>-'\"%@#\n\t 1a\x07é"))
def test_changed_text(position, cut, inserted):
    if graph := load_and_tick(SMOOTH[:position] + inserted + SMOOTH[position + cut :]):
        assert parse(graph.to_yaml()).to_yaml() == graph.to_yaml()
