from dataclasses import dataclass
from typing import Literal

import numpy as np
import pytest

import sapience_flow as sf

from parts import Leaky, alone


@dataclass(frozen=True)
class Window:
    low: float
    high: float


class Tuned(sf.Component):
    taps: int
    shape: tuple[int, ...] = (1, 2)
    mode: Literal["fast", "exact"] = "fast"
    window: Window = Window(0, 1)
    y = sf.Output("float32[taps]")

    def step(self):
        self.y = self.window.high


def test_parameters_take_their_declared_types():
    tuned = Tuned(taps=np.int64(3), shape=[4, 5], window={"low": 1, "high": 2})
    assert (tuned.taps, tuned.shape, tuned.window) == (3, (4, 5), Window(1.0, 2.0))
    assert type(Leaky(rate=1).rate) is float


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({}, "needs the parameter 'taps'"),
        ({"taps": True}, "valid integer"),
        ({"taps": 2.5}, "valid integer"),
        ({"taps": "3"}, "valid integer"),
        ({"taps": 1, "mode": "slow"}, "'fast' or 'exact'"),
        ({"taps": 1, "shap": [1]}, "Did you mean 'shape'"),
        ({"taps": object()}, "Use numbers, text, or lists"),
    ],
)
def test_bad_parameters_are_refused(given, message):
    with pytest.raises(sf.FlowError, match=message):
        Tuned(**given)


@pytest.mark.parametrize("rate", [-0.1, 1.5, float("nan")])
def test_a_fraction_is_between_zero_and_one(rate):
    with pytest.raises(sf.FlowError, match="rate is"):
        Leaky(rate=rate)


def test_parameters_are_frozen():
    with pytest.raises(sf.FlowError, match="frozen"):
        Leaky().rate = 0.5


@pytest.mark.parametrize("name", ["rng", "sizes", "setup", "learning"])
def test_a_port_cannot_hide_part_of_the_base_class(name):
    with pytest.raises(sf.FlowError, match=f"'{name}' is reserved"):
        type("Clash", (sf.Component,), {name: sf.Output("float32[]")})


def test_a_constructor_that_would_never_run_is_refused():
    with pytest.raises(sf.FlowError, match="Put that work in setup"):
        type("Eager", (Leaky,), {"__init__": lambda self: None})


def doing(action, output="float32[3]"):
    class Doer(sf.Component):
        x = sf.Input("float32[3]")
        y = sf.Output(output)

        def step(self):
            action(self)

    return alone(Doer(), x="float32[3]")


@pytest.mark.parametrize(
    ("value", "expected"),
    [(2, [2, 2, 2]), ([1, 2, 3], [1, 2, 3]), (np.arange(6.0)[::2], [0, 2, 4])],
)
def test_assigning_copies_into_an_output(value, expected):
    flow = doing(lambda self: setattr(self, "y", value))
    assert flow.tick(x=np.zeros(3))["y"].tolist() == expected


@pytest.mark.parametrize(
    ("name", "value", "output", "message"),
    [
        ("y", np.zeros(4, np.float32), "float32[3]", r"'y': expected shape \(3,\), got \(4,\)"),
        ("y", np.zeros(1, np.float32), "float32[3]", r"expected shape \(3,\), got \(1,\)"),
        ("y", np.zeros((3, 1), np.float32), "float32[3]", r"got \(3, 1\)"),
        ("y", np.zeros(3, np.float32), "float32[2, 3]", r"expected shape \(2, 3\)"),
        ("y", np.ones(3, np.float32), "int32[3]", "expected int32, got float32"),
        ("y", 300, "uint8[3]", "300 does not fit in uint8"),
        ("y", None, "float32[3]", "expected real numbers"),
        ("x", 0, "float32[3]", "is an input or a table, and those are read-only"),
        ("yy", 0, "float32[3]", "not declared.*Did you mean 'y'"),
    ],
)
def test_a_wrong_assignment_names_node_port_and_tick(name, value, output, message):
    flow = doing(lambda self: self.x[0] and setattr(self, name, value), output)
    flow.run(x=np.zeros((7, 3)))
    with pytest.raises(sf.FlowError, match=rf"it\.step .* at tick 7: .*{message}"):
        flow.tick(x=np.ones(3))


def test_a_sparse_output_takes_dense_and_sparse_values(device):
    class Strongest(sf.Component):
        x = sf.Input("float32[n]")
        positive = sf.Output("float32[2 of n]")
        best = sf.Output("float32[1 of n]")

        def step(self):
            self.positive = self.xp.maximum(self.x, 0)
            self.best = sf.Sparse(self.x.argmax(), self.x.max())

    flow = alone(Strongest(), device, x="float32[4]")
    outputs = flow.tick(x=[-1, 3, 0, 2])
    assert outputs["positive"].tolist() == [0, 3, 0, 2]
    assert outputs["best"].tolist() == [0, 3, 0, 0]
    with pytest.raises(sf.FlowError, match=r"3 non-zero entries.*at most 2"):
        flow.tick(x=[1, 3, 0, 2])


def test_outputs_start_as_declared_and_keep_their_values():
    class Doubler(sf.Component):
        y = sf.Output("int64[]", initial=3)

        def step(self):
            self.y *= 2

    assert alone(Doubler()).run(3)["y"].tolist() == [6, 12, 24]


def test_every_setup_that_ran_is_closed_when_a_later_one_fails():
    closed = []

    class Opens(sf.Component):
        fails: bool = False

        def setup(self):
            if self.fails:
                raise OSError("no camera")

        def step(self):
            pass

        def close(self):
            closed.append(self.fails)

    with pytest.raises(sf.FlowError, match=r"b\.setup: OSError: no camera"):
        sf.Flow(sf.Graph(nodes={"a": Opens(), "b": Opens(fails=True)}))
    assert closed == [False]
    with sf.Flow(sf.Graph(nodes={"a": Opens()})) as flow:
        flow.reset()
    assert closed == [False] * 3
    with pytest.raises(sf.FlowError, match="closed"):
        flow.tick()


def poke(indices, values):
    def action(self):
        self.y.indices[:] = indices
        self.y.values += values

    return action


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (poke([0, 2_000_000_000], [0, 1]), "an index lies outside"),
        (poke([-1, 0], [1, 0]), "an index lies outside"),
        (poke([1, 1], [1, 2]), "an index is used twice"),
    ],
)
def test_sparse_indices_from_a_plain_step_are_checked_before_any_kernel_reads_them(action, message):
    assert doing(poke([1, 1], [0, 2]), "float32[2 of 3]").tick(x=[0] * 3)["y"].tolist() == [0, 2, 0]
    with pytest.raises(sf.FlowError, match=f"it failed at tick 0: in 'y', {message}"):
        doing(action, "float32[2 of 3]").tick(x=[0] * 3)


def returns(self):
    return 2 * self.x


def yields(self):
    yield


@pytest.mark.parametrize("step", [returns, yields])
def test_a_step_that_returns_its_result_is_told_to_assign_it(step):
    with pytest.raises(sf.FlowError, match=r"it failed at tick 0: .*Assign its result"):
        alone(type("Eager", (Leaky,), {"step": step})(), x="float32[1]").tick(x=[0])


def test_a_list_parameter_is_not_shared_between_agents_or_resets():
    class Hoarder(sf.Component):
        seen: list[int]
        y = sf.Output("int64[]")

        def step(self):
            self.seen.append(0)
            self.y = len(self.seen)

    flow = sf.Flow(alone(Hoarder(seen=[])).graph, agents=2)
    for _ in range(2):
        assert flow.tick()["y"].tolist() == [1, 1]
        flow.reset()


@pytest.mark.parametrize(
    "mistake",
    [
        lambda: sf.Output("float32[2]", initial=np.ones(2)),
        lambda: sf.Output("int32[2]", initial=0.7),
        lambda: sf.State("uint8[]", initial=-1),
        lambda: sf.Input(np.float32),
        lambda: Leaky(0.5),
        lambda: type("Bad", (Leaky,), {"step": lambda self, x: None}),
        lambda: type("Bad", (Leaky,), {"__annotations__": {"w": np.ndarray}})(w=[1]),
        lambda: type("Bad", (Leaky,), {"__annotations__": {"w": "Unknown"}})(w=1),
    ],
)
def test_a_faulty_declaration_is_a_flow_error(mistake):
    with pytest.raises(sf.FlowError):
        mistake()
