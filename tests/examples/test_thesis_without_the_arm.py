"""The quick form of each experiment that needs no arm."""

from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import multivariate_normal

THESIS = Path(__file__).parents[2] / "examples" / "thesis"


@pytest.fixture(autouse=True)
def _importable(monkeypatch):
    monkeypatch.syspath_prepend(THESIS)


@pytest.fixture
def quick(tmp_path):
    def quick(name):
        scores = import_module(name).main(quick=True, out=tmp_path)
        assert (tmp_path / f"{name}.png").read_bytes().startswith(b"\x89PNG")
        return scores

    return quick


def test_a_cue_is_answered_only_with_working_memory(quick):
    curves = quick("working_memory")["5 to 20 blank ticks"]
    assert curves["sapience_plus"][0, -1] > 0.85
    assert curves["learned_gate"][0, -1] > 0.85
    assert curves["no_memory"].mean() == pytest.approx(0.5, abs=0.1)


def test_both_rules_come_near_their_peers_on_held_out_wines(quick):
    densities, accuracies = quick("fuzzy_rule")["wine"]
    kmer, fuzzy, *_ = densities
    assert (kmer != fuzzy).all()
    assert np.ptp(densities.mean(axis=1)) < 0.1
    assert accuracies.mean(axis=1).min() > 0.85


def test_no_sample_is_in_two_parts_of_a_split():
    experiment, rows = import_module("fuzzy_rule"), np.arange(101)
    parts = experiment.split(experiment.Part(rows[:, None], rows), seed=0)
    assert sorted(np.concatenate([part.labels for part in parts])) == list(rows)


def test_a_mixtures_density_equals_scipys():
    rng = np.random.default_rng(0)
    centres, points = rng.normal(size=(2, 3)), rng.normal(size=(5, 3))
    mixture = import_module("lone_node").Mixture(centres, np.array([0.5, 2]), np.array([0.3, 0.7]))
    expected = sum(
        prior * multivariate_normal(centre, deviation**2).pdf(points)
        for centre, deviation, prior in zip(*mixture, strict=True)
    )
    assert np.exp(mixture.log_density(points)) == pytest.approx(expected)


def test_a_lattice_keeps_near_points_of_a_hand_together(quick):
    ordered, unordered = quick("topographic_map")
    assert ordered.min() > 0.65
    assert unordered.max() < 0.15


def test_kernels_recover_three_densities(quick):
    before, after = np.swapaxes(list(quick("densities").values()), 0, 1)
    assert after.max() < 0.15 < before.min()


def test_kmer_evens_out_samples_and_the_fuzzy_rule_shares(quick):
    ratios = quick("fixed_centres")
    assert ratios["kMER"][0, 0] == pytest.approx(1, abs=0.07)
    assert ratios["Fuzzy"][1, 0] == pytest.approx(1, abs=0.07)
    assert ratios["kMER"][1, 0] < 0.9
    assert ratios["Fuzzy"][0, 0] > 1.1


def test_learned_filters_explain_more_than_random_patches(quick):
    (learned,), (picked,), (k_means,) = quick("image_filters").values()
    assert learned > max(picked + 0.05, k_means - 0.05)
