import inspect
import math
from typing import Literal

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import sapience_flow as sf

from parts import Leaky, NoiseKernel, alone

SCALE = 3


def spread(values):
    low, high = math.inf, -math.inf
    for i in sf.lanes(len(values)):
        low, high = min(low, values[i]), max(high, values[i])
    return sf.smallest(low), sf.largest(high)


class Statistics(sf.Component):
    """Uses a helper with all lanes, and again from inside a lane."""

    x = sf.Input("float32[rows, n]")
    widths = sf.Output("float32[rows]")
    ends = sf.Output("float32[2]")
    inside = sf.Output("int64[]")

    @sf.kernel
    def step(self):
        count = 0
        for row in sf.lanes(len(self.x)):
            low, high = spread(self.x[row])
            self.widths[row] = SCALE * (high - low)
            count += 0.0 < self.x[row, 0] <= 1.0
        self.inside += sf.total(count)
        sf.sync()
        self.ends[0], self.ends[1] = spread(self.widths)


def test_helpers_reductions_and_scalars(device):
    x = np.random.default_rng(0).normal(size=(70, 45)).astype(np.float32)
    outputs = alone(Statistics(), device, x="float32[70, 45]").run(x=[x, x])
    widths = SCALE * np.ptp(x, axis=1)
    assert_allclose(outputs["widths"][0], widths, rtol=1e-6)
    assert_allclose(outputs["ends"][0], [widths.min(), widths.max()], rtol=1e-6)
    assert outputs["inside"][1] == 2 * np.sum((x[:, 0] > 0) & (x[:, 0] <= 1))


def double(source, target):
    indices, values = target
    for k in sf.lanes(len(source.values)):
        indices[k], values[k] = source.indices[k], 2.0 * source.values[k]


class SecondRow(sf.Component):
    x = sf.Input("float32[2, 1 of 3]")
    y = sf.Output("float32[1 of 3]")

    def step(self):
        double(self.x[1], self.y)


class SecondRowKernel(SecondRow):
    @sf.kernel
    def step(self):
        double(self.x[1], self.y)


@pytest.mark.parametrize("kind", [SecondRow, SecondRowKernel])
def test_a_row_of_a_sparse_port_is_passed_whole(kind, device):
    flow = alone(kind(), device if kind is SecondRowKernel else "cpu", x="float32[2, 1 of 3]")
    assert flow.tick(x=[[5, 0, 0], [0, 0, 4]])["y"].tolist() == [0, 0, 8]


def test_a_kernel_may_name_its_ports_as_arguments(device):
    class ByName(Leaky):
        @sf.kernel
        def step(x, y, rate):  # noqa: N805
            for i in sf.lanes(len(y)):
                y[i] += rate * (x[i] - y[i])

    assert alone(ByName(rate=0.5), device, x="float32[2]").tick(x=[2, 4])["y"].tolist() == [1, 2]


def test_float64_ports_get_float64_literals_and_parameters(device):
    class Precise(sf.Component):
        third: float = 1 / 3
        y = sf.Output("float64[2]")

        @sf.kernel
        def step(self):
            self.y[0], self.y[1] = 0.1, self.third

    assert alone(Precise(), device).tick()["y"].tolist() == [0.1, 1 / 3]


def test_a_kernel_sees_the_given_value_of_any_numeric_parameter():
    class Reads(sf.Component):
        gain: float | None = 1.0
        scale: int | float = 1
        sign: Literal[-1, 1] = 1
        y = sf.Output("float32[]")

        @sf.kernel
        def step(self):
            self.y = self.gain * self.scale * self.sign

    assert alone(Reads(gain=5, scale=0.5, sign=-1)).tick() == {"y": -2.5}
    with pytest.raises(sf.FlowError, match=r"Reads\.gain.*a number, not None"):
        alone(Reads(gain=None))


def test_setup_cannot_change_a_constant_behind_a_kernels_back():
    class Stale(sf.Component):
        scale = 1.0
        y = sf.Output("float32[]")

        def setup(self):
            self.scale = 2.0

        @sf.kernel
        def step(self):
            self.y = self.scale

    with pytest.raises(sf.FlowError, match="'scale' is not declared"):
        alone(Stale())


def test_nested_loops_that_share_a_name_draw_afresh():
    class Nested(NoiseKernel):
        @sf.kernel
        def step(self):
            k = 0
            for _ in range(3):
                for _ in range(1):
                    self.y[k] = sf.random()
                    k += 1

    assert len(set(alone(Nested()).tick()["y"])) == 3


class Draws(sf.Component):
    uniform = sf.Output("float32[2, 40, 5]")
    normal = sf.Output("float32[40]")
    dice = sf.Output("int64[40]")

    @sf.kernel
    def step(self):
        for i in sf.lanes(40):
            self.fill(self.uniform[0, i])
            self.fill(self.uniform[1, i])
            self.normal[i], self.dice[i] = sf.normal(), sf.random_below(6)

    def fill(self, row):
        for j in range(len(row)):
            row[j] = sf.random()


def test_draws_are_independent_and_have_the_right_distributions():
    draws = alone(Draws()).run(2000)
    uniform = draws["uniform"].reshape(2000, -1)
    assert 0 <= uniform.min() < uniform.max() < 1
    assert_allclose(np.histogram(uniform, 10, (0, 1))[0], uniform.size / 10, rtol=0.02)
    across_places_and_ticks = np.corrcoef(np.hstack([uniform[1:], uniform[:-1]]).T)
    assert np.abs(across_places_and_ticks - np.eye(800)).max() < 0.13
    assert_allclose([np.mean(draws["normal"] ** k) for k in (1, 2, 4)], [0, 1, 3], atol=0.1)
    assert_allclose(np.bincount(draws["dice"].ravel()), [80_000 / 6] * 6, rtol=0.04)


@pytest.mark.gpu
def test_both_devices_draw_the_same_numbers():
    cpu, gpu = (alone(Draws(), device).run(5) for device in ("cpu", "cuda"))
    assert_array_equal(gpu["uniform"], cpu["uniform"])
    assert_array_equal(gpu["dice"], cpu["dice"])
    assert_allclose(gpu["normal"], cpu["normal"], atol=1e-5)


def test_a_plain_step_is_told_how_to_draw():
    class Plain(NoiseKernel):
        def step(self):
            self.y = sf.random()

    with pytest.raises(sf.FlowError, match=r"Use self\.rng"):
        alone(Plain()).tick()


class Base(Leaky):
    span: tuple[float, float] = (0, 1)
    sum = sf.State("float32[]")
    count = sf.State("int32[]")


def slices(self):
    self.y[:] = self.x


def whole_array(self):
    self.y += self.x


def writes_input(self):
    self.x[0] = 1.0


def writes_parameter(self):
    self.rate = 1.0


def from_the_end(self):
    self.y[-1] = 1.0


def misspells(self):
    self.y[0] = self.rat


def calls_numpy(self):
    self.y[0] = np.sum(self.x)


def races(self):
    for i in sf.lanes(len(self.x)):
        self.sum += self.x[i]


def draws_in_while(self):
    while self.sum < 1.0:
        self.sum += sf.random()


def forgets_total(self):
    mass = 0.0
    for i in sf.lanes(self.sizes["n"]):
        mass += self.x[i]
    self.sum = mass


def leaves_lanes(self):
    for i in sf.lanes(len(self.x)):
        if self.x[i] > 0.0:
            break


def cuts_a_float(self):
    self.count += self.x[0]


def halves_a_bound(self):
    for _ in range(len(self.x) / 2):  # Here.
        self.count += 1


def adds_through_an_alias(self):
    y = self.y
    y += self.x


def reads_a_tuple(self):
    self.sum = self.span[0]


def indexes_by_float(self):
    self.y[self.rate] = 1.0


def writes_input_by_alias(self):
    x = self.x
    x[0] = 1.0


def adds_arrays(self):
    self.sum = (self.x + self.x)[0]


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (slices, "Write loops over single numbers"),
        (whole_array, "one entry at a time"),
        (writes_input, "'x' is read-only"),
        (writes_parameter, "'rate' is read-only"),
        (from_the_end, "cannot count from the end"),
        (misspells, "Did you mean 'rate'"),
        (calls_numpy, "cannot call `np.sum`"),
        (races, "Lanes would race"),
        (draws_in_while, "cannot draw in a while loop"),
        (forgets_total, "Each lane has its own 'mass'"),
        (leaves_lanes, "One lane cannot end"),
        (cuts_a_float, "a float only if its dtype is a float"),
        (halves_a_bound, "bound must be a whole number"),
        (adds_through_an_alias, "whole arrays"),
        (reads_a_tuple, "only if it is annotated as a number"),
        (indexes_by_float, "does not compile.*whole number"),
        (writes_input_by_alias, "does not compile.*read-only"),
        (adds_arrays, "does not compile.*whole arrays"),
    ],
)
def test_a_mistake_gets_a_short_message_at_its_line(step, message):
    faulty = type("Faulty", (Base,), {"step": sf.kernel(step)})
    lines, first = inspect.getsourcelines(step)
    marked = next((i for i, line in enumerate(lines) if "# Here." in line), len(lines) - 1)
    with pytest.raises(sf.FlowError, match=message) as caught:
        alone(faulty(), x="float32[2]")
    assert str(caught.value).startswith(f"{__file__}:{first + marked}: ")
    assert len(str(caught.value)) < len(__file__) + 250


def test_a_sum_with_a_gap_in_it_is_not_finite(device):
    class Tests(sf.Component):
        x = sf.Input("float32[3]", gaps=True)
        y = sf.Output("bool[]")

        @sf.kernel
        def step(self):
            self.y = math.isfinite(self.x[0] - self.x[1] - 2.0 * self.x[2])

    flow = alone(Tests(), device, x="float32[3]")
    assert flow.run(x=[[1, 2, 3], [None, 2, 3], [1, 2, 3e38]])["y"].tolist() == [True, False, False]
