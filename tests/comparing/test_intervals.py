import numpy as np
import pytest

from sapience_flow.comparing import intervals
from sapience_flow.comparing.intervals import difference_interval, interquartile_mean

SCORES = {
    "normal": lambda rng: rng.normal(size=10),
    "skewed": lambda rng: rng.lognormal(size=10),
    "solved or not": lambda rng: rng.normal(200 * (rng.random(10) < 0.6), 20),
}


@pytest.fixture(autouse=True)
def fewer_resamples(monkeypatch):
    monkeypatch.setattr(intervals, "_RESAMPLES", 1_500)


def differs(*sides, comparisons=1):
    low, high = difference_interval(*sides, comparisons)
    return not low <= 0 <= high


@pytest.mark.parametrize("count", range(1, 12))
def test_the_interquartile_mean_is_that_of_the_middle_half(count):
    scores = np.random.default_rng(count).normal(size=count)
    assert interquartile_mean(scores) == pytest.approx(
        np.sort(scores).repeat(4)[count:-count].mean()
    )


@pytest.mark.parametrize("kind", SCORES)
def test_equals_differ_about_one_time_in_twenty(kind):
    rng = np.random.default_rng(1)
    assert (
        0.03 < np.mean([differs(SCORES[kind](rng), SCORES[kind](rng)) for _ in range(800)]) < 0.08
    )


def test_so_do_any_of_five_equals():
    rng, found = np.random.default_rng(2), []
    for first, *others in rng.normal(size=(300, 6, 10)):
        found.append(any(differs(other, first, comparisons=5) for other in others))
    assert 0.02 < np.mean(found) < 0.09


def test_a_real_difference_is_found_and_a_tie_is_not():
    pairs = np.random.default_rng(3).normal([[2], [0]], size=(100, 2, 10))
    assert np.mean([differs(*pair) for pair in pairs]) > 0.9
    assert not differs([0.1] * 10, [0.1] * 7)
