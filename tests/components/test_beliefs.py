from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import sapience_flow as sf

from parts import groups, one_node, softmax

SENSES = sf.Size.of([sf.Segment("eye", (2,)), sf.Segment("ear", (1,))])
EVERYTHING = {
    **{f"{level}_{key}": 3 for level in ("leaf", "patch", "root") for key in ("kernels", "kept")},
    "root_overlap": 1,
    "doubt": 0,
    "faint": 0,
}
# The nodes are the eye's two leaves, their parent, the ear's leaf and the root. Each leaf has its
# reading, and each child its parent and its place there.
LEAVES, PARENTS = {0: 0, 1: 1, 3: 2}, {0: (2, 0), 1: (2, 1), 2: (4, 0), 3: (4, 1)}


def small_tree(rng, **parameters):
    """Five nodes of three kernels, and `tables[child][i, y]` = P(child is y | its parent is i)."""
    inputs = {
        "reading": ("float32[n]", (SENSES,)),
        "prediction": "float32[15]",
        "recalled": "float32[3 of 15]",
    }
    steps = "sense weigh expect believe"
    flow = one_node("BeliefNetwork", steps, inputs, EVERYTHING | parameters)
    tables = {child: rng.dirichlet(np.ones(3), 3) for child in PARENTS}
    means = flow["it.means"]
    means[0, 6:24], means[0, 27:] = (np.hstack([tables[c], tables[c + 1]]).ravel() for c in (0, 2))
    flow["it.means"] = means
    return flow, tables


def by_node(flow, port):
    posteriors = flow[f"it.{port}"].reshape(5, 3).astype(float)
    return posteriors / np.maximum(posteriors.sum(1, keepdims=True), 1e-30)


def leaf_likelihoods(flow, reading):
    centres, radii = flow["it.centres"][0].astype(float), flow["it.radii"][0].astype(float)
    likelihoods = np.ones((5, 3))
    for (leaf, entry), at in zip(LEAVES.items(), (0, 3, 24), strict=True):
        if reading[entry] is not None:
            squares = (reading[entry] - centres[at : at + 3]) ** 2
            likelihoods[leaf] = softmax(-squares / (2 * (0.75 * radii[leaf]) ** 2))
    return likelihoods


def enumerated(flow, tables, reading, prior, virtual):
    evidence, marginals = leaf_likelihoods(flow, reading) * virtual, np.zeros((5, 3))
    for world in product(range(3), repeat=5):
        chance = prior[world[4]] * evidence[range(5), world].prod()
        for child, (parent, _) in PARENTS.items():
            chance *= tables[child][world[parent], world[child]]
        marginals[range(5), world] += chance
    return marginals / marginals.sum(1, keepdims=True)


@settings(max_examples=30)
@given(
    st.integers(0, 99),
    st.lists(st.none() | st.floats(-1, 1), min_size=3, max_size=3),
    st.none() | st.integers(0, 4),
)
def test_exact_messages_equal_enumeration(seed, reading, recalled):
    rng = np.random.default_rng(seed)
    flow, tables = small_tree(rng, messages="exact")
    prediction, virtual, memory = np.zeros((5, 3)), np.ones((5, 3)), np.zeros((5, 3))
    prediction[4] = rng.dirichlet(np.ones(3))
    if recalled is not None:
        virtual[recalled] = memory[recalled] = 0.01 + 0.97 * rng.dirichlet(np.ones(3))
    flow.tick(reading=reading, prediction=prediction.ravel(), recalled=memory.ravel())
    expected = enumerated(flow, tables, reading, prediction[4], virtual)
    assert_allclose(by_node(flow, "belief"), expected, atol=1e-4)
    before = enumerated(flow, tables, [None] * 3, prediction[4], 1)
    assert_allclose(by_node(flow, "prior"), before, atol=1e-5)
    means = flow["it.means"][0]
    forecast = [
        before[leaf] @ means[at : at + 3] for leaf, at in zip(LEAVES, (0, 3, 24), strict=True)
    ]
    assert_allclose(flow["it.forecast"], forecast, atol=1e-5)


def test_the_thesis_messages_do_not_equal_enumeration():
    flow, tables = small_tree(np.random.default_rng(0), messages="thesis")
    flow.tick(reading=[1, 1, None], prediction=np.zeros(15), recalled=np.zeros(15))
    expected = enumerated(flow, tables, [1, 1, None], np.ones(3), 1)
    assert np.abs(by_node(flow, "belief") - expected).max() > 0.05
    assert_allclose(by_node(flow, "belief")[3], by_node(flow, "prior")[3], atol=1e-5)


@pytest.mark.parametrize("normalised", [False, True])
def test_kernel_messages_equal_a_float64_calculation(normalised):
    rng = np.random.default_rng(1)
    flow, tables = small_tree(rng, normalised=normalised)
    radii = flow["it.radii"]
    radii[0, [2, 4]] = rng.uniform(0.5, 1, (2, 3))
    flow["it.radii"], reading = radii, [0.3, -0.4, 0.8]
    prediction = np.zeros((5, 3))
    prediction[[2, 4]] = rng.dirichlet(np.ones(3), 2)
    flow.tick(reading=reading, prediction=prediction.ravel(), recalled=np.zeros(15))

    up, centres, costs = leaf_likelihoods(flow, reading), flow["it.centres"][0].astype(float), {}
    for child, (parent, block) in PARENTS.items():
        at = {2: 6, 4: 27}[parent] + 9 * block
        squares = ((centres[at : at + 9].reshape(3, 3) - up[child][:, None]) ** 2).sum(0)
        deviation = 0.75 * radii[0, parent]
        costs[child] = squares / (2 * deviation**2) + normalised * 3 * np.log(deviation)
        if block:
            up[parent] = softmax(-costs[child - 1] - costs[child])
    assert_allclose(by_node(flow, "likelihood"), up, atol=1e-5)
    priors = {4: prediction[4]}
    for child, (parent, _) in reversed(PARENTS.items()):
        message = softmax(np.log(priors[parent]) - costs[child ^ 1]) @ tables[child]
        priors[child] = np.sqrt(message * prediction[child]) if child == 2 else message
    expected = [softmax(np.log(priors[node] * up[node])) for node in range(5)]
    assert_allclose(by_node(flow, "belief"), expected, atol=1e-5)


@pytest.mark.parametrize("tapered", [False, True])
def test_side_nodes_keep_their_best_kernels_and_see_the_roots_guess_at_a_gap(tapered):
    parameters = {
        "direct": 3,
        "pairs": 9,
        "tapered": tapered,
        "pair_gain": 0.6,
        "leaf_gain": 0.2,
        "faint": 0,
    }
    flow = one_node("BeliefNetwork", "sense", {"reading": "float32[3]"}, parameters)
    centres, radii = flow["it.centres"][0].astype(float), flow["it.radii"][0].astype(float)
    leaves = [([i], 9, 2, 0.2 / 3**0.5) for i in range(3)]
    pairs = [(pair, 48, 6, 0.6 / 3**0.5) for pair in ([0, 1], [0, 2], [1, 2])]
    for z in np.random.default_rng(0).normal(size=(20, 3)):
        z[z > 1] = np.nan
        flow.tick(reading=np.ma.masked_invalid(z))
        expected, at = [], 0
        for node, (inputs, kernels, kept, gain) in enumerate(
            [([0, 1, 2], 100, 4, 1), *leaves, *pairs]
        ):
            own = centres[at : (at := at + len(inputs) * kernels)].reshape(-1, kernels).T
            logs = -np.nansum((own - z[inputs]) ** 2, 1) / (2 * (0.75 * radii[node, :kernels]) ** 2)
            chances = softmax(logs)
            cut_off = np.sort(chances)[-kept - 1]
            posterior = (chances > cut_off) * (chances - tapered * 0.999 * cut_off)
            posterior /= posterior.sum()
            z = np.where(np.isnan(z), posterior @ own, z) if node == 0 else z
            expected += list(gain * posterior)
        assert_allclose(flow["it.likelihood"], expected, atol=5e-4 if tapered else 1e-5)


@pytest.mark.parametrize(
    ("messages", "fills"), [("kernel", True), ("exact", True), ("thesis", False)]
)
def test_one_modality_fills_in_a_correlated_missing_one(messages, fills):
    senses = sf.Size.of([sf.Segment("eye", (1,)), sf.Segment("ear", (1,))])
    inputs = {"reading": ("float32[n]", (senses,))}
    flow = one_node("BeliefNetwork", "sense expect believe learn", inputs, {"messages": messages})
    x = np.random.default_rng(0).uniform(-1, 1, 10_000)
    flow.run(reading=np.stack([x, 2 * x**2 - 1], axis=1))
    flow.learning, errors = False, []
    for seen in np.linspace(-0.9, 0.9, 19):
        flow.tick(reading=[seen, None])
        assert flow["it.inferred"][0] == np.float32(seen)
        errors.append(abs(flow["it.inferred"][1] - (2 * seen**2 - 1)))
    assert np.mean(errors) < 0.2 if fills else np.mean(errors) > 0.4


def test_a_missing_reading_is_left_out_of_learning():
    flow = one_node("BeliefNetwork", "sense learn", {"reading": ("float32[n]", (SENSES,))})
    before = flow["it.centres"][0], flow["it.radii"][0]
    flow.run(reading=[[x, None, None] for x in np.linspace(-1, 1, 50)])
    moved = flow["it.centres"][0] != before[0]
    assert moved[:9].any()
    assert not moved[9:18].any()
    parent = moved[18 : 18 + 18 * 36].reshape(2, 9, 36)
    assert parent[0].any()
    assert not parent[1].any()
    assert (flow["it.radii"][0] != before[1]).any(axis=1).tolist() == [
        True,
        False,
        True,
        False,
        True,
    ]


def test_a_decision_commands_its_motor_kernel_whatever_is_sensed_and_is_kept(device):
    motors = sf.Size.of(
        [sf.Segment("joint", (1,), "real", (0,), (8,)), sf.Segment("gear", (3,), "choice")]
    )
    inputs = {
        "reading": "float32[1]",
        "pose": ("float32[m]", (motors,)),
        "choices": "float32[2 of 12]",
    }
    flow = one_node("BeliefNetwork", "sense weigh expect drive", inputs, device=device)

    def command(*options):
        flow.tick(reading=[0], pose=[1, 1, 0, 0], choices=np.isin(range(12), options))
        return flow["it.command"]

    assert command()[0] == pytest.approx(flow["it.prior"][:9] @ np.arange(9))
    assert_allclose(command(7, 11), [7, 0, 0, 1], atol=0.01)
    assert_allclose(command(10), [7, 0, 1, 0], atol=0.01)


def test_motor_kernels_learn_the_poses_that_occur_but_only_while_plastic():
    inputs = {"reading": "float32[1]", "pose": "float32[1]", "plastic": "bool[]"}
    flow = one_node("BeliefNetwork", "sense learn", inputs, {"settling": 5000})
    poses = {
        "pose": np.random.default_rng(0).uniform(0, 2, (9000, 1)),
        "reading": np.zeros((9000, 1)),
    }
    flow.run(**poses, plastic=np.zeros(9000, bool))
    assert_allclose(flow["it.centres"][0, :9], np.linspace(-1, 1, 9))
    flow.run(**poses, plastic=np.ones(9000, bool))
    centres = np.sort(flow["it.centres"][0, :9])
    assert 0 < centres[0] < 0.3 < 1.7 < centres[-1] < 2
    assert np.diff(centres).max() < 0.5


def nodes_for(*segments, **parameters):
    inputs = {"reading": ("float32[n]", (sf.Size.of(segments),))}
    plan = one_node("BeliefNetwork", "sense", inputs, parameters).graph.plan
    return plan.nodes["it"].component.layout.nodes


def test_each_modality_gets_a_tree_that_sees_each_of_its_readings_once():
    segments = (
        sf.Segment("eye", (40, 20, 3)),
        sf.Segment("arm", (40,)),
        sf.Segment("gear", (4,), "choice"),
    )
    nodes = nodes_for(*segments, group_size=2)
    assert sorted(i for node in nodes for i in node.inputs) == list(range(2444))
    assert sorted(c for node in nodes for c in node.children) == list(range(len(nodes) - 1))
    assert max(len(node.children) for node in nodes) <= 16
    assert len({node.name for node in nodes}) == len(nodes)
    assert nodes[0].inputs == np.arange(2400).reshape(40, 20, 3)[:8, :7].ravel().tolist()
    assert [nodes[top].name for top in nodes[-1].children] == [
        "over over eye[0, 0]",
        "over over arm[0, 0]",
        "gear[0]",
    ]


def test_a_choice_is_one_variable_and_only_numbers_are_paired():
    def inputs(*segments):
        return [list(node.inputs) for node in nodes_for(*segments, direct=9, pairs=2)]

    choice = sf.Segment("a", (3,), "choice")
    assert inputs(choice, sf.Segment("b", ())) == [[0, 1, 2, 3], [0, 1, 2], [3]]
    assert inputs(sf.Segment("a", (3,))) == [[0, 1, 2], [0], [1], [2], [0, 1], [0, 2]]


def test_a_node_over_choices_alone_is_a_table_of_their_combinations():
    inputs = {"reading": ("float32[n]", (groups(2, 3),))}
    flow = one_node("BeliefNetwork", "sense learn", inputs, {"direct": 2, "leaf_gain": 0})
    for a, b in product(range(2), range(3)):
        flow.tick(reading=[*np.eye(2)[a], *np.eye(3)[b]])
        assert flow["it.likelihood"].tolist() == np.eye(6)[3 * a + b].tolist()
    [root] = nodes_for(*groups(2, 3).segments, direct=2, leaf_gain=0, largest_table=5)
    assert root.level.kernels == 100
