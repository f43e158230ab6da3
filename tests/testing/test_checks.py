"""Each check catches a component that is broken in its way, and says how to mend it."""

import random

import numpy as np
import pytest

import sapience_flow as sf
from sapience_flow.testing import check_component, check_graph, component_checks

from parts import SMOOTH, Leaky, LeakyKernel, Learner, NoiseKernel, parse


class WrongShape(Leaky):
    def step(self):
        self.y = self.x[:2]


class DividesByZero(Leaky):
    def step(self):
        with np.errstate(all="ignore"):
            self.y = 1 / self.x


class Overshoots(Leaky):
    y = sf.Output("float32[n]", within=(-50, 50))


class Unnormalised(Leaky):
    x = sf.Input("float32[n]", distribution=True)
    y = sf.Output("float32[n]", distribution=True)

    def step(self):
        self.y = self.x**2


class Meddles(Leaky):
    def step(self):
        np.negative(self.x, out=self.x)


class Unlocks(Leaky):
    def step(self):
        self.x.flags.writeable = True
        self.x[0] += 1


class KeepsAList(Leaky):
    def setup(self):
        self.history = []

    def step(self):
        self.history.append(self.x.copy())


class UsesGlobalNoise(Leaky):
    def step(self):
        self.y = random.random()


class Wrapper(Leaky):
    """Sound: its outside state is made in setup, and all of it is exported."""

    def setup(self):
        self.outside = {"sum": np.zeros(()), "count": np.zeros(())}

    def step(self):
        self.outside["sum"] += self.x.sum()
        self.outside["count"] += 1
        self.y = self.outside["sum"] / self.outside["count"] + self.outside["count"]

    def export_state(self):
        return self.outside

    def import_state(self, arrays):
        self.outside.update(arrays)


class ForgetsItsOptimiser(Wrapper):
    def export_state(self):
        return {"sum": self.outside["sum"]}


SHARED = {"sum": np.zeros(()), "count": np.zeros(())}


class KeepsItsModelAcrossResets(Wrapper):
    def setup(self):
        self.outside = SHARED


class SharesItsModel(KeepsItsModelAcrossResets):
    def setup(self):
        super().setup()
        SHARED.update(sum=np.zeros(()), count=np.zeros(()))


class ReadsPastTheEnd(Leaky):
    @sf.kernel
    def step(self):
        for i in sf.lanes(len(self.y)):
            self.y[i] = self.x[i - 1]


class TrustsItsState(Leaky):
    head = sf.State("int64[]")

    @sf.kernel
    def step(self):
        self.y[self.head] = self.x[0]
        self.head = (self.head + 1) % len(self.y)


class DeclaresItsState(TrustsItsState):
    head = sf.State("int64[]", within=(0, "n - 1"))


class Races(Leaky):
    @sf.kernel
    def step(self):
        for i in sf.lanes(len(self.x)):
            self.y[0] += self.x[i]


class TeamsRace(Leaky):
    @sf.kernel
    def step(self):
        for i in sf.teams(len(self.x)):
            self.y[i] = self.y[0] + self.x[i]


class CountsItsStartOnEachLane(Leaky):
    @sf.kernel
    def step(self):
        mass = 1.0
        for i in sf.lanes(len(self.x)):
            mass += self.x[i]
        self.y[0] = sf.total(mass)


class SignOfItsNeighbour(Leaky):
    @sf.kernel
    def step(self):
        for i in range(len(self.x)):
            self.y[i] = ((self.x[i] > 0) - (self.x[i] < 0)) * self.x[i + 1]


class OverrunsAsShipped(Leaky):
    window: sf.Count = 32
    buffer = sf.State("float32[16]")

    @sf.kernel
    def step(self):
        for i in range(self.window):
            self.buffer[i] = self.x[0]


class NeedsItsOptionalInput(Leaky):
    hint = sf.Input("float32[m]", neutral=0)

    def step(self):
        self.y = self.hint.max()


class IgnoresFreezing(Learner):
    freezes_itself = True


class EvenOnly(Leaky):
    taps: tuple[float, ...]

    def setup(self):
        if self.sizes["n"] % 2:
            raise sf.FlowError("n must be even.")

    def step(self):
        self.y = self.x * sum(self.taps)


class OverflowsOnTheGpu(sf.Component):
    x = sf.Input("int32[2]", within=(2_000_000_000, None))
    y = sf.Output("int64[]")

    @sf.kernel
    def step(self):
        both = self.x[0]
        both += self.x[1]
        self.y = both


@pytest.mark.parametrize(
    ("component", "name", "evidence", "mend"),
    [
        (WrongShape, "declared_shapes", r"expected shape \(3,\), got \(2,\)", "declared shape"),
        (DividesByZero, "finite_outputs", r"it\.y became inf.*tick 0: x=\[0\.\]$", "Guard"),
        (Overshoots, "declared_ranges", "outside its declared range", "Clip"),
        (Unnormalised, "declared_ranges", r"the sum is 0\.5.*x=\[0\.5, 0\.5\]$", "normalise"),
        (Meddles, "inputs_untouched", "read-only", "Work on a copy"),
        (Unlocks, "inputs_untouched", r"was \[0\.\], and is now \[1\.\]", "Work on a copy"),
        (KeepsAList, "no_undeclared_state", r"it\.history changes", "sf.State"),
        (UsesGlobalNoise, "determinism", "on a second run", "self.rng"),
        (KeepsItsModelAcrossResets, "reset", "after a reset", "setup make afresh"),
        (ForgetsItsOptimiser, "resume", "after saving and loading", "export_state"),
        (SharesItsModel, "agents_independent", "second of two agents", "share nothing"),
        (ReadsPastTheEnd, "in_bounds", r"test_checks\.py:\d+: \[-1\] is outside 'x'", "index"),
        (TrustsItsState, "in_bounds", r"outside 'y'.*it\.head=1\n", "declare it `within`"),
        (SignOfItsNeighbour, "in_bounds", r"\[1\] is outside 'x'", "index"),
        (OverrunsAsShipped, "in_bounds", r"\[16\] is outside 'buffer'", "index"),
        (NeedsItsOptionalInput, "declared_shapes", "hint unwired", "must run"),
        (IgnoresFreezing, "freezing", "before it was frozen", "self.learning"),
        (Races, "no_lane_races", r"turns 0 and 1 .* y\[0\].*\{'n': 2\}", "independent"),
        (TeamsRace, "no_lane_races", r"turns 0 and 1 of a teams loop .* y\[0\]", "independent"),
        (
            CountsItsStartOnEachLane,
            "no_lane_races",
            r"\[1\.\] on tick 0, but \[3\.\]",
            "start at 0",
        ),
        pytest.param(
            OverflowsOnTheGpu, "cpu_equals_gpu", "4000000000", "overflow", marks=pytest.mark.gpu
        ),
    ],
)
def test_a_broken_component_is_caught_with_a_shrunk_example(component, name, evidence, mend):
    (check,) = (check for check in component_checks(component) if check.name == name)
    with pytest.raises(
        AssertionError, match=f"(?s)^{component.__name__} fails {name}: .*{evidence}"
    ) as caught:
        check()
    assert mend in str(caught.value).partition("To mend it: ")[2]
    assert "tick 1:" not in str(caught.value)


@pytest.mark.parametrize(
    "component", [Leaky, LeakyKernel, Learner, NoiseKernel, Wrapper, DeclaresItsState, EvenOnly]
)
def test_a_sound_component_passes(component):
    check_component(component, examples=10)


def test_one_call_names_the_check_that_fits_the_fault():
    for component, name in [(KeepsAList, "no_undeclared_state"), (ReadsPastTheEnd, "in_bounds")]:
        with pytest.raises(AssertionError, match=f"fails {name}"):
            check_component(component)


def test_an_authors_invariants():
    def never_negative(leaky):
        """Rectify the input."""
        assert (leaky.y >= 0).all()

    check_component(Leaky, lambda leaky: abs(leaky.y) <= 100, examples=5)
    with pytest.raises(AssertionError, match=r"(?s)fails never_negative.*Rectify the input"):
        check_component(Leaky, never_negative)
    with pytest.raises(AssertionError, match="fails invariant_1: it is false after tick 0"):
        check_graph(parse(SMOOTH), lambda flow: flow["fast.y"] == flow["slow.y"], examples=5)


def test_a_graph_is_checked_as_a_whole():
    graph = sf.Graph(extends=parse(SMOOTH), inputs={"signal": "float32[n]"})
    check_graph(graph, examples=5)
    with pytest.raises(AssertionError, match=r"fails no_undeclared_state: slow\.history"):
        check_graph(sf.Graph(extends=graph, nodes={"slow": KeepsAList()}))


def test_a_component_that_refuses_every_example_is_not_passed():
    class Fussy(Leaky):
        @property
        def n(self) -> int:
            raise sf.FlowError("Never.")

    with pytest.raises(AssertionError, match=r"refused every example.*Never"):
        check_component(Fussy)
