import numpy as np
import pytest
from numpy.testing import assert_allclose

from parts import one_node

DENSITIES = {  # Those of the thesis's figures 8, 9 and 10.
    "uniform": lambda rng, n: rng.uniform(-1, 1, (n, 1)),
    "two on a line": lambda rng, n: rng.normal(rng.choice([-0.7, 0.7], (n, 1)), 0.4),
    "two in a plane": lambda rng, n: rng.normal(rng.choice([-0.6, 0.6], (n, 1)), [0.3, 0.5]),
}


def lone_node(inputs, kernels=16, overlap=2, **parameters):
    """A network that is only a root, learning from the live stream."""
    parameters |= {"direct": 99, "leaf_gain": 0, "root_kernels": kernels, "root_overlap": overlap}
    return one_node("BeliefNetwork", "sense learn", {"reading": f"float32[{inputs}]"}, parameters)


def kernels_of(flow):
    radii = flow["it.radii"][0, 0].astype(float)
    return flow["it.centres"][0].reshape(-1, len(radii)).T.astype(float), radii


def distances(flow, samples):
    return np.linalg.norm(samples[:, None] - kernels_of(flow)[0], axis=2)


@pytest.mark.parametrize("rule", ["kmer", "fuzzy"])
def test_each_step_equals_a_float64_calculation(rule):
    kernels, overlap = 9, 2
    flow = lone_node(2, kernels, overlap, rule=rule, ordering=20, settling=30, faint=0)
    sites, counts = np.array(np.divmod(np.arange(kernels), 3)).T, set()
    for tick, v in enumerate(np.random.default_rng(0).normal(size=(40, 2))):
        (centres, radii), means = kernels_of(flow), flow["it.means"][0].reshape(kernels, 2)
        wins = flow["it.wins"][0]
        flow.tick(reading=v)
        distance = np.linalg.norm(v - centres, axis=1)
        active, rate = distance <= radii, 0.1 / (1 + tick / 30) / np.sqrt(2)
        fuzzy = active / max(active.sum(), 1)
        pull = fuzzy if active.any() else 1.0 * (distance == distance.min())
        if tick < 20:
            width = 1.5 * (0.3 / 1.5) ** (tick / 20)
            pull = np.exp(-((sites[:, None] - sites) ** 2).sum(2) / (2 * width**2)) @ pull
        growth = {
            "kmer": np.where(active, -1, overlap / (kernels - overlap)),
            "fuzzy": fuzzy.mean() - fuzzy + (overlap - active.sum()) / kernels,
        }[rule]
        moved = centres + (rate * radii * pull)[:, None] * np.sign(v - centres)
        assert_allclose(kernels_of(flow)[0], moved, atol=3e-5)
        assert_allclose(kernels_of(flow)[1], radii * np.exp(rate * growth), rtol=1e-5)
        won = flow["it.likelihood"].astype(float)
        step = won * np.maximum(1 / np.maximum(wins + won, 1), 0.05)
        assert_allclose(
            flow["it.means"][0], (means + step[:, None] * (v - means)).ravel(), atol=1e-5
        )
        counts.add(min(active.sum(), 2))
    assert counts == {0, 1, 2}


@pytest.mark.parametrize("density", DENSITIES)
def test_each_kernel_is_active_at_the_rate_rho_over_n(density):
    rng, draw = np.random.default_rng(0), DENSITIES[density]
    held_out = draw(rng, 50_000)
    flow = lone_node(held_out.shape[1])
    flow.run(reading=draw(rng, 100_000))
    radii = kernels_of(flow)[1]
    assert_allclose((distances(flow, held_out) <= radii).mean(0), 2 / 16, rtol=0.2)
    untrained = lone_node(held_out.shape[1])
    rates = (distances(untrained, held_out) <= kernels_of(untrained)[1]).mean(0)
    assert np.abs(rates * 16 / 2 - 1).max() > 0.2


def test_the_fuzzy_rule_shares_samples_out_more_evenly():
    rng, draw = np.random.default_rng(0), DENSITIES["two in a plane"]

    def unevenness(rule):
        flow = lone_node(2, rule=rule, settling=2000)
        flow.run(reading=draw(rng, 200_000))
        active = distances(flow, draw(rng, 50_000)) <= kernels_of(flow)[1]
        shares = (active / np.maximum(active.sum(1, keepdims=True), 1)).mean(0)
        return shares.std() / shares.mean()

    assert unevenness("fuzzy") < 0.5 * unevenness("kmer")


def test_no_kernel_is_dead_in_64_dimensions():
    rng = np.random.default_rng(0)
    clusters, spreads = rng.normal(size=(10, 64)), rng.uniform(0.2, 0.8, (10, 1))
    kinds = rng.integers(10, size=25_000)
    samples = rng.normal(clusters[kinds], spreads[kinds])

    def dead(**parameters):
        flow = lone_node(64, 36, settling=5000, **parameters)
        flow.run(reading=samples[:20_000])
        winners = set()
        for sample in samples[20_000:]:
            flow.tick(reading=sample)
            winners.add(flow["it.likelihood"].argmax())
        return 36 - len(winners)

    assert dead() == 0
    assert dead(normalised=True, width=1) > 18  # Equation 3 as it is printed.


def test_a_lattice_unfolds():
    def neighbours_apart(lattice):
        flow = lone_node(2, 49, lattice=lattice, ordering=5000, settling=5000)
        flow.run(reading=np.random.default_rng(0).uniform(-1, 1, (15_000, 2)))
        grid = kernels_of(flow)[0].reshape(7, 7, 2)
        across, down = np.diff(grid, axis=0)[:, :-1], np.diff(grid, axis=1)[:-1]
        turns = np.sign(across[..., 0] * down[..., 1] - across[..., 1] * down[..., 0])
        return abs(turns.mean()), np.ptp(grid.reshape(-1, 2), axis=0).min()

    (order, extent), (disorder, _) = neighbours_apart(2), neighbours_apart(0)
    assert order == 1
    assert extent > 1.3
    assert disorder < 0.5


@pytest.mark.parametrize("normalised", [False, True])
def test_beliefs_stay_finite_on_constant_input(normalised):
    parameters = {"settling": 1e9, "normalised": normalised}
    steps = "sense weigh expect believe learn"
    flow = one_node("BeliefNetwork", steps, {"reading": "float32[3]"}, parameters)
    flow.run(reading=np.zeros((5000, 3)))
    assert flow["it.radii"][0, 0, :9].max() < 0.01
    for reading in (0, 100):
        flow.tick(reading=np.full(3, reading))
        assert flow["it.belief"][-100:].sum() == pytest.approx(1, abs=0.1)


def slept(samples, **parameters):
    """A network that has tiled these samples in one sleep, and a function that ticks it."""
    count, width = samples.shape
    inputs = {
        "reading": f"float32[{width}]",
        "samples": f"float32[{count}, {width}]",
        "go": "bool[]",
    }
    phases = {
        "gather": {"while": "go", "order": ["it.gather"]},
        "tile": {"while": "it.tiling", "order": ["it.tile"], "passes": 99},
        "commit": {"while": "go", "order": ["it.commit"]},
    }
    flow = one_node("BeliefNetwork", "sense expect believe", inputs, parameters, phases=phases)
    flow.tick(reading=samples[0], samples=samples, go=True)
    return flow, lambda reading: flow.tick(reading=reading, samples=samples, go=False)


def test_a_sleep_makes_kernels_equally_active_on_an_uneven_density():
    rng = np.random.default_rng(0)

    def draw(count):
        return np.where(rng.random((count, 1)) < 0.8, 0.2, 2.0) * rng.normal(size=(count, 2))

    settings = {"root_kernels": 64, "root_overlap": 4, "rate": 0.02, "activations": 2000}
    flow, _ = slept(draw(4096), direct=2, leaf_gain=0, **settings)
    apart, radii = distances(flow, draw(20_000)), kernels_of(flow)[1]
    rates, with_one_radius = (apart <= radii).mean(0), (apart <= radii.mean()).mean(0)
    assert rates.mean() == pytest.approx(4 / 64, rel=0.1)
    assert rates.std() / rates.mean() < 0.35 < with_one_radius.std() / with_one_radius.mean()


def test_a_sleep_tiles_a_whole_tree_well_enough_to_fill_a_gap():
    x = np.random.default_rng(0).uniform(-1, 1, 1000)
    flow, tick = slept(np.stack([x, -x], axis=1))
    for value in (-0.7, 0, 0.7):
        tick([value, None])
        assert flow["it.inferred"][1] == pytest.approx(-value, abs=0.2)
