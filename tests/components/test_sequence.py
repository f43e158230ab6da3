import numpy as np
import pytest
from numpy.testing import assert_allclose

import sapience_flow as sf

from parts import groups, one_node, softmax

# 32 notes on five keys. Every key is followed by more than one other, and most by themselves.
MELODY = [int(note) for note in "22344321001221122344321001210030"]
MELODY_GRAPH = """
format: 1
inputs: {note: "float32[1 of 5]"}
nodes:
  sequence: {type: SequentialMemory, taps: 16, rate: 8, horizon: 28}
edges: [note -> sequence.belief]
order: [sequence.read, sequence.learn, sequence.shift, sequence.predict, sequence.recall]
outputs: {recalled: sequence.recalled}
"""
NODES = groups(3, 4, names=["leaf", "root"])
BELIEF = {"belief": ("float32[7 of n]", (NODES,))}


@pytest.mark.parametrize("kind", ["SequentialMemory", "NaiveMemory"])
def test_a_melody_is_recalled_from_its_opening_but_not_by_the_naive_prior(kind):
    flow = sf.Flow(sf.parse_graph(MELODY_GRAPH.replace("SequentialMemory", kind)))
    notes = np.eye(5)[MELODY]
    for _ in range(60):
        flow.run(note=notes)
        flow.reset(episode=True)
    flow.learning = False
    recalled = flow.run(note=notes[:4])["recalled"][-1].argmax(1).tolist()
    assert len(MELODY) == 32
    assert recalled == (MELODY[4:] if kind == "SequentialMemory" else [MELODY[3]] * 28)


def beliefs(count):
    rng = np.random.default_rng(0)
    return np.hstack([rng.dirichlet(np.ones(n), count) for n in (3, 4)])


@pytest.mark.parametrize(
    ("nodes", "parts"), [(["root"], [slice(3, 7)]), ("all", [slice(3), slice(3, 7)])]
)
def test_learning_equals_a_float64_calculation(nodes, parts, device):
    steps = "read learn shift predict recall"
    flow = one_node("SequentialMemory", steps, BELIEF, {"nodes": nodes, "taps": 2}, device=device)
    first = parts[0].start or 0
    line, weights, predicted = np.zeros((2, 7 - first)), np.zeros((14 - 2 * first, 7)), np.zeros(7)
    for belief in beliefs(12):
        flow.tick(belief=0.3 * belief)
        x = line.ravel()
        weights[:, first:] += np.outer(x, (belief - predicted)[first:]) / max(x @ x, 1e-12)
        line = np.stack([belief[first:] / np.sqrt(2 * len(parts)), line[0]])
        for part in parts:
            predicted[part] = softmax(line.ravel() @ weights[:, part])
        assert_allclose(flow["it.history"], line.ravel(), atol=1e-6)
        assert_allclose(flow["it.prediction"], predicted, atol=1e-5)


def test_a_sleep_learns_from_the_archive_what_living_through_it_would_have():
    stream, follows = beliefs(12), np.arange(12) % 7 > 0
    awake = one_node("SequentialMemory", "read learn shift predict", BELIEF)
    for belief, continues in zip(stream, follows, strict=True):
        if not continues:
            awake.reset(episode=True)
        awake.tick(belief=belief)
    batch = {
        "batch_beliefs": ("float32[rows, 7 of n]", (12, NODES)),
        "batch_follows": "bool[12]",
        "batch_count": "int64[]",
    }
    asleep = one_node("SequentialMemory", "recode commit", batch)
    asleep.tick(batch_beliefs=stream, batch_follows=follows, batch_count=12)
    for port in ("it.weights", "it.history", "it.prediction"):
        assert awake[port].any()
        assert_allclose(asleep[port], awake[port], atol=1e-6)


def test_a_node_that_does_not_exist_is_refused():
    with pytest.raises(sf.FlowError, match=r"no belief node 'rot'. There are leaf, root"):
        one_node("SequentialMemory", "read", BELIEF, {"nodes": ["rot"]})
