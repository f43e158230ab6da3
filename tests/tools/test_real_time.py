"""Rates and timings, on a clock that only the tests move."""

import numpy as np
import pytest

import sapience_flow as sf
from sapience_flow.tools import bench, pace, stopwatch

from parts import ECHO, Corridor


class Clock:
    now = 0.0

    @classmethod
    def sleep(cls, seconds):
        cls.now += seconds + 1e-9


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    for module in (bench, pace, stopwatch):
        monkeypatch.setattr(module, "perf_counter", lambda: Clock.now)
    monkeypatch.setattr(pace, "sleep", Clock.sleep)


class Slow(Corridor):
    """Its steps take these seconds."""

    def __init__(self, seconds):
        super().__init__()
        self.seconds, self.times = iter(seconds), []

    def step(self, action):
        self.times.append(Clock.now)
        Clock.sleep(next(self.seconds))
        return super().step(action)


def test_a_run_keeps_its_rate_counts_misses_and_never_bursts():
    body = Slow([0.01, 0.09, 0.35, 0.01, 0.01, 0.11, 0, 0])
    assert sf.run(ECHO, body, ticks=8, rate=10).missed == 2
    assert np.diff(body.times) == pytest.approx([0.1, 0.1, 0.35, 0.1, 0.1, 0.11, 0.1], abs=1e-6)


def test_a_nap_that_overruns_is_not_made_up_for(monkeypatch):
    overruns = iter([0.08, *[0] * 99])
    monkeypatch.setattr(pace, "sleep", lambda seconds: Clock.sleep(seconds + next(overruns)))
    sf.run(ECHO, body := Slow([0] * 4), ticks=4, rate=10)
    assert np.diff(body.times) == pytest.approx([0.13, 0.1, 0.1], abs=1e-6)


@pytest.mark.parametrize("rate", [0, -1, float("nan"), float("inf"), "10", True])
def test_a_bad_rate_is_refused(rate):
    with pytest.raises(sf.FlowError, match="A rate is a positive number"):
        sf.run(ECHO, Corridor(), rate=rate)


class Costly(sf.Component):
    """Each unit takes 100 µs."""

    units: sf.Count = 10
    patience: sf.Count = 7
    x = sf.Input("float32[n]")
    weights = sf.State("float32[units]", learned=True)

    def step(self):
        Clock.sleep(1e-4 * self.units)


COSTLY = sf.Graph(
    inputs={"x": "float32[2]"},
    nodes={"small": Costly(), "large": Costly(units=30)},
    edges=["x -> small.x", "x -> large.x"],
)


def test_bench_times_each_node():
    timing = sf.bench(COSTLY, ticks=20)
    assert [timing.nodes["small"], timing.nodes["large"], timing.mean] == pytest.approx(
        [1000, 3000, 4000], rel=1e-4
    )
    assert str(timing).splitlines()[1].split() == ["large", "3,000.0", "75%"]


@pytest.mark.parametrize("rate", [3, 100, 900])
def test_it_finds_the_largest_sizes_that_meet_a_rate(rate):
    timing = sf.bench(COSTLY, ticks=20, fit_rate=rate)
    assert [*timing.sizes] == ["small.units", "large.units"]
    assert 0.8 < sum(timing.sizes.values()) * 1e-4 * rate <= 1
    assert f"--set large.units={timing.sizes['large.units']}" in str(timing)


def test_only_the_named_sizes_grow_and_a_hopeless_rate_is_refused():
    assert (
        60 < sf.bench(COSTLY, ticks=5, fit_rate=100, grow=["small.units"]).sizes["small.units"] < 70
    )
    with pytest.raises(sf.FlowError, match="No sizes meet 1e"):
        sf.bench(COSTLY, ticks=5, fit_rate=1e6)
    with pytest.raises(sf.FlowError, match=r"Did you mean 'small\.units'"):
        sf.bench(COSTLY, fit_rate=1, grow=["small.unit"])
