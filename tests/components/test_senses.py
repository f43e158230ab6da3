import numpy as np
import pytest
from numpy.testing import assert_allclose

import sapience_flow as sf

from parts import one_node

NAP = {"nap": {"while": "go", "order": ["it.refresh", "it.commit"]}}


def scaled(readings, segment=None, commit_at=99):
    shape = (sf.Size.of([segment or sf.Segment("x", readings.shape[1:])]),)
    flow = one_node(
        "Scaler", "step", {"reading": ("float32[n]", shape), "go": "bool[]"}, phases=NAP
    )
    results = []
    for tick, reading in enumerate(readings):
        flow.tick(reading=reading.ravel(), go=tick == commit_at)
        results.append(flow["it.scaled"])
    return np.array(results)


def test_the_scale_changes_only_when_committed():
    x = np.float32(np.random.default_rng(0).normal([1000, 0, 7], [5, 1e-4, 0], size=(200, 3)))
    z, seen = scaled(x), np.vstack([np.sort(x[:5], axis=0)[1:4], x[5:100]])[:, :2].astype(float)
    assert not z[:100].any()
    assert not z[:, 2].any()
    assert_allclose(z[100:, :2], (x[100:, :2] - seen.mean(0)) / seen.std(0), atol=1e-4)


@pytest.mark.parametrize("tick", [0, 3, 50])
def test_a_spike_is_missing_and_leaves_the_scale_alone(tick):
    x = np.random.default_rng(0).normal(size=(200, 1))
    spiked = x.copy()
    spiked[[tick, 150]] = 1e6
    z, clean = scaled(spiked)[100:], scaled(x)[100:]
    assert np.flatnonzero(np.isnan(z)).tolist() == [50]
    assert np.nanmax(np.abs(z - clean)) < 0.1


def test_a_far_reading_is_no_spike_within_the_bodys_bounds_or_if_it_stays():
    x = np.random.default_rng(0).normal(0, 1e-4, (200, 1))
    x[150:] += 1
    assert not np.isnan(scaled(x, sf.Segment("x", (1,), "real", (-1,), (2,)))).any()
    assert np.flatnonzero(np.isnan(scaled(x))).tolist() == list(range(150, 155))


def test_an_images_pixels_share_one_deviation():
    images = np.random.default_rng(0).normal(size=(400, 6, 6)) * np.linspace(0.1, 2, 6)
    spread = scaled(images)[100:].std(0).reshape(6, 6).mean(0)
    assert_allclose(spread / spread[-1], np.linspace(0.05, 1, 6), rtol=0.1)


@pytest.mark.parametrize("channels_first", [False, True])
def test_the_retina_averages_blocks_of_a_colour_image(channels_first, device):
    image = np.random.default_rng(0).integers(256, size=(48, 96, 3), dtype=np.uint8)
    given = image.transpose(2, 0, 1) if channels_first else image
    senses = sf.Size.of([sf.Segment("touch", (2,)), sf.Segment("eye", given.shape)])
    blocks = image.reshape(8, 6, 16, 6, 3).mean((1, 3))
    for grey, expected in ((False, blocks), (True, blocks.mean(2))):
        inputs = {"observation": ("float32[n]", (senses,))}
        flow = one_node("Retina", "step", inputs, {"side": 16, "grey": grey}, device=device)
        flow.tick(observation=np.append([7, 9], given))
        assert_allclose(flow["it.readings"], np.append([7, 9], expected), rtol=1e-5)


def test_the_retina_takes_any_size_and_loses_a_block_only_if_all_of_it_is_missing():
    flow = one_node("Retina", "step", {"observation": "float32[37, 101]"}, {"side": 20})
    image = np.ma.MaskedArray(np.full((37, 101), 3), np.zeros((37, 101), bool))
    image[:7, :7] = np.ma.masked
    flow.tick(observation=image)
    expected = np.full((7, 20), 3.0)
    expected[0, 0] = np.nan
    assert_allclose(flow["it.readings"], expected.ravel())


def test_a_topographic_map_puts_neighbouring_sensors_in_neighbouring_cells():
    flat = np.random.default_rng(0).uniform(-1, 1, (300, 2))
    skin = 50 * np.column_stack([flat, flat[:, 0] ** 2 / 2]) + 1000
    inputs = {"positions": "float32[300, 3]", "reading": "float32[300]"}

    def agreement(ordering):
        flow = one_node("TopographicMap", "step", inputs, {"side": 6, "ordering": ordering})
        for _ in range(100):
            flow.tick(positions=skin, reading=np.eye(300)[17])
        cells = flow["it.cell_of"]
        assert np.flatnonzero(flow["it.image"]).tolist() == [cells[17]]
        sites = np.column_stack(np.divmod(cells, 6))
        apart = (np.linalg.norm(x[:, None] - x, axis=2).ravel() for x in (sites, flat))
        return np.corrcoef(*apart)[0, 1], len(set(cells))

    (ordered, used), (unordered, _) = agreement(10_000), agreement(1)
    assert ordered > 0.85 > 0.6 > unordered
    assert used == 36


def test_the_bridge_reckons_a_predictable_reading_and_leaves_noise_missing():
    rng = np.random.default_rng(0)
    pushes = rng.choice([-1.0, 1.0], (2000, 1))
    readings = np.hstack([0.5 * pushes.cumsum(0), rng.normal(size=(2000, 1))])
    flow = one_node("Bridge", "step", {"reading": "float32[2]", "executed": "float32[1]"})
    flow.run(reading=readings[:1990], executed=pushes[:1990])
    for tick in range(1990, 1997):
        flow.tick(reading=None, executed=pushes[tick])
        expected = readings[tick, 0] if tick < 1995 else np.nan
        assert_allclose(flow["it.bridged"], [expected, np.nan], atol=0.01)


def test_the_bridge_learns_as_a_float64_calculation_does():
    flow = one_node("Bridge", "step", {"reading": "float32[1]", "executed": "float32[2]"})
    rng, weights, mean_error = np.random.default_rng(0), np.zeros(4), 0
    readings, actions = rng.normal(size=(20, 1)), rng.normal(size=(20, 2))
    flow.run(reading=readings, executed=actions)
    changes = np.diff(readings[:, 0], prepend=readings[0])
    trend, median = 0, 0.1
    for tick in range(1, 20):
        x = np.array([changes[tick - 1], trend, *actions[tick]])
        foreseen = weights @ x
        error = changes[tick] - foreseen
        median *= 1 + 0.05 * np.sign(abs(changes[tick]) - median)
        units = np.array([median, median, 1, 1])
        step = 0.1 * np.clip(error, -2 * median, 2 * median) / (1 + np.sum((x / units) ** 2))
        weights += step * x / units**2
        trend += 0.3 * (changes[tick] - trend)
        mean_error += 0.01 * (abs(error) - mean_error)
    assert_allclose(np.append(flow["it.momentum"], flow["it.response"]), weights, atol=1e-5)
    assert_allclose(flow["it.mean_error"], mean_error, rtol=1e-5)
    assert_allclose(flow["it.foreseen"], foreseen, atol=1e-6)


def test_a_one_hot_reading_passes_as_it_is_from_the_start():
    x = np.eye(3)[np.arange(200) % 3]
    assert (scaled(x, sf.Segment("x", (3,), "choice")) == x).all()


def test_the_retina_blurs_each_channel_of_an_image_and_nothing_else(device):
    image = np.random.default_rng(0).random((7, 9, 2))
    senses = sf.Size.of([sf.Segment("touch", (2,)), sf.Segment("eye", image.shape)])
    inputs = {"observation": ("float32[n]", (senses,))}
    flow = one_node("Retina", "step", inputs, {"blur": 1.0}, device=device)
    flow.tick(observation=np.append([7, 9], image))

    def spread(length):
        gaps = np.subtract.outer(range(length), range(length))
        weights = np.exp(-(gaps**2) / 2) * (abs(gaps) <= 3)
        return weights / weights.sum(1, keepdims=True)

    expected = np.einsum("ay,bx,yxc->abc", spread(7), spread(9), image)
    assert_allclose(flow["it.readings"], np.append([7, 9], expected), rtol=1e-5)
