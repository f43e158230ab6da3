"""A checkpoint with a valid checksum and any contents loads soundly or is refused."""

import io
import zlib
from contextlib import suppress

import msgpack
import numpy as np
import pytest
from gymnasium import spaces
from hypothesis import given, settings
from hypothesis import strategies as st

import sapience_flow as sf

from parts import TINY_AGENT, at, places


@pytest.fixture(scope="module")
def forge(tmp_path_factory):
    """Loads a small agent's checkpoint, after a change to its list of objects."""
    path = tmp_path_factory.mktemp("forged") / "agent.sflow"
    graph = sf.load_graph("sapience_plus", overrides=TINY_AGENT)
    agent = sf.Agent(graph, spaces.Box(-9, 9, (2,)), spaces.Discrete(3))
    for observation in np.random.default_rng(0).normal(size=(21, 2)):
        agent.step(observation, observation[0])
    agent.save(path)
    original = path.read_bytes()

    def load(change, device="cpu"):
        objects = list(msgpack.Unpacker(io.BytesIO(original)))[:-1]
        change(objects)
        data = b"".join(map(msgpack.packb, objects))
        path.write_bytes(data + msgpack.packb(zlib.crc32(data).to_bytes(4)))
        return sf.Agent.load(path, device=device)

    return load


def names_in(objects):
    return [name for name, _, shape in objects[2] if all(shape)]


def fill(objects, name, value):
    """Each of this agent's arrays is one block, unless it is empty. They follow the table."""
    position = names_in(objects).index(name)
    _, dtype, shape = next(entry for entry in objects[2] if entry[0] == name)
    with np.errstate(all="ignore"):
        objects[3 + position] = np.full(shape, value).astype(dtype).tobytes()


def test_an_untouched_copy_loads(forge):
    assert forge(lambda objects: fill(objects, "archive.bank", 1)).flow["archive.bank"] == 1


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("archive.bank", 2),
        ("archive.written", -1),
        ("archive.choices/indices", 5),
        ("archive.contexts/indices", 10**6),
        ("beliefs.tiled", 99),
        ("decider.weights", np.nan),
        ("#clock", -5),
    ],
)
def test_impossible_state_is_refused(forge, name, value):
    with pytest.raises(sf.FlowError, match=f"impossible.*{name.partition('/')[0]}|clock is"):
        forge(lambda objects: fill(objects, name, value))


@settings(max_examples=20)
@given(st.data())
def test_no_state_that_loads_takes_a_kernel_out_of_bounds(forge, data):
    def change(objects):
        names = st.sampled_from(names_in(objects))
        values = st.sampled_from([-1e30, -7, -1, 0, 1, 2, 5, 100, 2**31 - 1, 2**62, 1e30])
        for name, value in data.draw(st.lists(st.tuples(names, values), min_size=1, max_size=3)):
            fill(objects, name, value)

    message = ""
    try:
        agent = forge(change, device="python")
        for _ in range(4):
            agent.step([0.5, -1], 1.0)
    except sf.FlowError as error:
        message = str(error)
    assert " is outside '" not in message


ODD = [None, True, -1, 0, 2**63, 1.5, "", "{}", "[]", "|O", '{"extends": "x"}', b"x", [], {}, [[]]]


@settings(max_examples=80)
@given(st.data())
def test_any_change_to_its_structure_loads_or_is_refused(forge, data):
    def change(objects):
        parts = [[p for p in places(objects) if p[0] == 1], list(places(objects))[1:]]
        path = data.draw(st.sampled_from(parts).flatmap(st.sampled_from))
        at(objects, path[:-1])[path[-1]] = data.draw(st.sampled_from(ODD))

    with suppress(sf.FlowError):
        assert forge(change).flow.ticks >= 0
