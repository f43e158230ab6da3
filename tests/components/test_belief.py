import numpy as np
import pytest
from numpy.testing import assert_allclose

import sapience_flow as sf
from sapience_flow.components.belief.layout import Level, lay_out
from sapience_flow.components.belief.network import BeliefNetwork
from sapience_flow.components.belief.scaler import Scaler


def tiled(samples, **parameters):
    """A network that has slept once on these samples."""
    count, width = samples.shape
    network = BeliefNetwork(root_kernels=64, samples_per_kernel=count // 64, **parameters)
    graph = sf.Graph(
        inputs={"z": f"float32[{width}]", "samples": f"float32[{count}, {width}]", "go": "bool[]"},
        nodes={"net": network},
        edges=["z -> net.reading", "samples -> net.samples"],
        phases={
            "gather": {"while": "go", "order": ["net.gather"]},
            "tile": {"while": "net.tiling", "order": ["net.tile"], "passes": 99},
            "commit": {"while": "go", "order": ["net.commit"]},
        },
        outputs={"belief": "net.belief", "rarity": "net.rarity"},
    )
    flow = sf.Flow(graph)
    assert not flow.tick(z=samples[0], samples=samples, go=True)["belief"].any()
    return flow, lambda z: flow.tick(z=z, samples=samples, go=False)


def test_the_belief_equals_a_float64_calculation():
    rng = np.random.default_rng(0)
    flow, encode = tiled(rng.normal(size=(512, 3)))
    centres, radii = flow["net.centres"].astype(float), flow["net.radii"].astype(float)
    leaves = [([i], 12, 4, 0.2 / 3**0.5) for i in range(3)]
    pairs = [(pair, 48, 6, 0.6 / 3**0.5) for pair in ([0, 1], [0, 2], [1, 2])]
    for z in rng.normal(size=(20, 3)):
        expected, link = [], 0
        for node, (inputs, kernels, kept, gain) in enumerate(
            [*leaves, *pairs, ([0, 1, 2], 64, 16, 1)]
        ):
            own = centres[link : link + len(inputs), :kernels].T
            link += len(inputs)
            logs = -((own - z[inputs]) ** 2).sum(1) / (2 * (0.75 * radii[node, :kernels]) ** 2)
            weights = np.where(logs >= np.sort(logs)[-kept], np.exp(logs - logs.max()), 0)
            expected += list(gain * weights / weights.sum())
        outputs = encode(z)
        assert_allclose(outputs["belief"], expected, atol=1e-5)
        assert outputs["rarity"] == pytest.approx(radii[-1, logs.argmax()] ** 1.5, rel=1e-4)


def test_kernels_are_equally_active_on_an_uneven_density():
    rng = np.random.default_rng(0)

    def draw(count):
        return np.where(rng.random((count, 1)) < 0.8, 0.2, 2.0) * rng.normal(size=(count, 2))

    flow, _ = tiled(
        draw(4096), leaf_gain=0, pair_gain=0, root_overlap=4, rate=0.02, activations=2000
    )
    distances = np.linalg.norm(draw(20_000)[:, None] - flow["net.centres"].T, axis=2)
    radii = flow["net.radii"][0]
    rates, with_one_radius = (distances <= radii).mean(0), (distances <= radii.mean()).mean(0)
    assert rates.mean() == pytest.approx(4 / 64, rel=0.1)
    assert rates.std() / rates.mean() < 0.35 < with_one_radius.std() / with_one_radius.mean()


def test_kmer_steps_draw_centres_from_the_outskirts_towards_the_data():
    samples = np.random.default_rng(0).normal(size=(2048, 8))

    def error(activations):
        flow, _ = tiled(samples, leaf_gain=0, pair_gain=0, root_overlap=2, activations=activations)
        return ((samples[:, None] - flow["net.centres"].T) ** 2).sum(2).min(1).mean()

    assert error(100) < 0.9 * error(0)


@pytest.mark.parametrize("reading", [0.0, 100.0])
def test_beliefs_are_normalised_after_constant_samples(reading):
    _, encode = tiled(np.zeros((512, 1)))
    assert encode([reading])["belief"].sum() == pytest.approx(1.2)


def test_a_choice_is_one_variable_and_crowded_levels_are_left_out():
    def inputs(size):
        level = Level(kernels=4, kept=2, overlap=1, gain=1)
        return [node.inputs for node in lay_out(size, level, level, level, most=5)]

    senses = sf.Size.of([sf.Segment("a", (3,), "choice"), sf.Segment("b", ())])
    assert inputs(senses) == [(0, 1, 2), (3,), (0, 1, 2, 3), (0, 1, 2, 3)]
    assert inputs(sf.Size.wrap(4)) == [(0,), (1,), (2,), (3,), (0, 1, 2, 3)]
    assert inputs(sf.Size.wrap(6)) == [tuple(range(6))]


def test_the_scale_changes_only_when_committed():
    graph = sf.Graph(
        inputs={"x": "float32[3]", "none": "float32[0, 3]", "go": "bool[]"},
        nodes={"s": Scaler()},
        edges=["x -> s.reading", "none -> s.samples"],
        phases={"sleep": {"while": "go", "order": ["s.refresh", "s.commit"]}},
        outputs={"z": "s.scaled"},
    )
    x = np.float32(np.random.default_rng(0).normal([1000, 0, 7], [5, 1e-4, 0], size=(200, 3)))
    z = sf.Flow(graph).run(x=x, none=np.zeros((200, 0, 3)), go=np.arange(200) == 99)["z"]
    seen = x[:100, :2].astype(float)
    assert not z[:100].any()
    assert not z[:, 2].any()
    assert_allclose(z[100:, :2], (x[100:, :2] - seen.mean(0)) / seen.std(0), atol=1e-4)
