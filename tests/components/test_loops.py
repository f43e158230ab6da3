"""The loops that parts share, at sizes where their work divides."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import sapience_flow as sf
from sapience_flow.components import linear, vectors

from parts import alone


class Layer(sf.Component):
    context = sf.Input("float32[slots of rows]")
    change = sf.Input("float32[columns]")
    weights = sf.Output("float32[rows, columns]")
    out = sf.Output("float32[columns]")
    parts = sf.State("float32[bands, columns]")

    @property
    def bands(self):
        return linear.bands(self.sizes["slots"])

    @sf.kernel
    def step(self):
        linear.read_out(self.context, self.sizes["slots"], self.weights, self.out, self.parts)
        linear.nudge(self.context, self.sizes["slots"], self.weights, self.change)


@pytest.mark.parametrize(("slots", "columns"), [(5, 8), (3, 20), (131, 1_100), (600, 40)])
def test_a_layer_reads_and_learns_as_the_dense_products_do(slots, columns, device):
    rng = np.random.default_rng(0)
    flow = alone(Layer(), device, context=f"float32[{slots} of 700]", change=f"float32[{columns}]")
    flow["it.weights"] = weights = rng.normal(size=(700, columns))
    context, change = np.zeros(700), rng.normal(size=columns)
    context[rng.choice(700, slots - 1, replace=False)] = rng.normal(size=slots - 1)
    outputs = flow.tick(context=context, change=change)
    assert_allclose(outputs["out"], context @ weights, atol=1e-4)
    moved = weights + np.outer(context, change) / (context @ context)
    assert_allclose(outputs["weights"], moved, atol=1e-5)


class Scan(sf.Component):
    x = sf.Input("float32[1000]")
    packed = sf.Output("float32[30 of 1000]")
    visits = sf.Output("int64[1000]")
    tallies = sf.State("int32[32]")

    @sf.kernel
    def step(self):
        vectors.pack(self.x, 2.0, self.packed, 30, self.tallies)
        at = vectors.next_active(self.x, 0)
        while at < 1000:
            self.visits[at] += 1
            at = vectors.next_active(self.x, at + 1)


@pytest.mark.parametrize("active", [[], [0, 31, 32, 33, 700, 999], range(5, 1000, 20)], ids=len)
def test_what_is_not_zero_is_found_and_packed_in_order_while_there_is_room(active, device):
    x = np.zeros(1000)
    x[[*active]] = 1 + np.arange(len(active))
    outputs = alone(Scan(), device, x="float32[1000]").tick(x=x)
    assert_array_equal(outputs["visits"], x != 0)
    assert_array_equal(outputs["packed"], 2 * x * (x <= 30))
