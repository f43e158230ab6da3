import numpy as np
from numpy.testing import assert_allclose

from parts import groups, one_node

NODES = groups(2, 3, names=["leaf", "root"])
GATES = groups(2, 2, 2, names=["cell leaf", "cell root", "cell bit 0"])
INPUTS = {"belief": ("float32[5 of n]", (NODES,)), "choices": ("float32[3 of k]", (GATES,))}
STORE_LEAF, RECALL_LEAF, STORE_ROOT, RECALL_ROOT, SET, CLEAR = np.eye(6)
SETTINGS = {"binary": 1, "gain": 3**0.5}


def test_cells_store_hold_and_recall(device):
    flow = one_node("WorkingMemory", "gate store recall", INPUTS, SETTINGS, device=device)

    def tick(belief, choices):
        flow.tick(belief=belief, choices=choices)
        return flow["it.contents"], flow["it.recalled"]

    first, second = [0.1, 0.3, 0, 1, 1], [1, 0, 1, 0, 0]
    assert not np.hstack(tick(first, RECALL_ROOT)).any()
    assert_allclose(tick(first, STORE_LEAF + SET)[0], [0.25, 0.75, 0, 0, 0, 1], rtol=1e-6)
    contents, recalled = tick(second, RECALL_LEAF + STORE_ROOT)
    assert_allclose(contents, [0.25, 0.75, 1, 0, 0, 1], rtol=1e-6)
    assert_allclose(recalled, [0.25, 0.75, 0, 0, 0], rtol=1e-6)
    contents, recalled = tick(first, STORE_ROOT + CLEAR)
    assert_allclose(contents, [0.25, 0.75, 0, 0.5, 0.5, 0], rtol=1e-6)
    assert not recalled.any()
    flow.reset(episode=True)
    assert not tick(first, RECALL_LEAF)[0].any()


def test_gates_are_neither_offered_nor_worked_unless_the_input_has_changed():
    flow = one_node("WorkingMemory", "offer gate store", INPUTS | {"changed": "bool[]"}, SETTINGS)
    for changed in (False, True):
        flow.tick(belief=np.ones(5), choices=STORE_LEAF, changed=changed)
        assert flow["it.offered"].any() == flow["it.contents"].any() == changed


def test_a_sleep_gives_each_row_the_contents_that_the_deciders_saw():
    rng = np.random.default_rng(0)
    beliefs, choices = rng.random((20, 5)), np.eye(6)[rng.integers(6, size=20)]
    follows, seen = np.arange(20) % 12 > 0, []
    awake = one_node("WorkingMemory", "gate store", INPUTS, SETTINGS)
    for belief, choice, continues in zip(beliefs, choices, follows, strict=True):
        if not continues:
            awake.reset(episode=True)
        seen.append(awake["it.contents"])
        awake.tick(belief=belief, choices=choice)
    batch = {
        "batch_beliefs": ("float32[rows, 5 of n]", (20, NODES)),
        "batch_choices": ("float32[rows, 3 of k]", (20, GATES)),
        "batch_follows": "bool[20]",
        "batch_count": "int64[]",
    }
    asleep = one_node("WorkingMemory", "recode", batch, SETTINGS)
    asleep.tick(
        batch_beliefs=beliefs,
        batch_choices=np.roll(choices, 1, 0),
        batch_follows=follows,
        batch_count=20,
    )
    assert np.any(seen)
    assert_allclose(asleep["it.batch_contents"], seen)


def test_conjunctions_are_the_outer_product_of_a_posterior_and_the_contents():
    inputs = {"belief": INPUTS["belief"], "contents": "float32[2 of 4]", "wanted": "bool[]"}
    flow = one_node("Conjunction", "step", inputs, {"nodes": ["root"]})
    for wanted in (True, False):
        flow.tick(belief=[1, 0, 0.1, 0, 0.3], contents=[0, 2, 0, 3], wanted=wanted)
        expected = wanted * np.outer([0.25, 0, 0.75], [0, 2, 0, 3]).ravel()
        assert_allclose(flow["it.products"], expected, rtol=1e-6)


def test_an_onset_is_a_jump_but_not_a_gap_or_a_reading_that_always_jumps():
    flow, rng = one_node("Onset", "step", {"reading": "float32[2]"}), np.random.default_rng(0)
    flow.run(reading=rng.uniform(-1, 1, (2000, 2)) * [0.2, 9])
    flow.reset(episode=True)
    seen = []
    for reading in ([0, 9], [0.1, -5], [None, 5], [0, 0], [3, 0], [3, 0], [0, 0]):
        flow.tick(reading=reading)
        seen.append(f"{flow['it.changed']:d}{flow['it.interrupted']:d}")
    assert seen == ["10", "00", "00", "00", "11", "01", "01"]


def test_an_eager_cell_stores_its_first_belief_unasked():
    flow = one_node("WorkingMemory", "gate store", INPUTS, SETTINGS | {"eager": True})
    for belief in ([1, 0, 0, 1, 0], [0, 1, 1, 0, 0]):
        flow.tick(belief=belief, choices=np.zeros(6))
        assert_allclose(flow["it.contents"], [1, 0, 0, 1, 0, 0], rtol=1e-6)


def test_a_new_symbol_interrupts_but_is_news_only_if_it_is_rare():
    flow = one_node("Onset", "step", {"reading": ("float32[n]", (groups(3),))})
    flow.run(reading=np.eye(3)[np.arange(500) % 2])
    flow.reset(episode=True)
    seen = []
    for symbol in (0, 0, 1, 2):
        flow.tick(reading=np.eye(3)[symbol])
        seen.append(f"{flow['it.changed']:d}{flow['it.interrupted']:d}")
    assert seen == ["10", "00", "01", "11"]
