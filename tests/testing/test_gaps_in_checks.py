import math

import pytest

import sapience_flow as sf
from sapience_flow.testing import check_component, component_checks


class Relay(sf.Component):
    x = sf.Input("float32[n]", gaps=True, distribution=True)
    level = sf.Input("float32[]", gaps=True)
    y = sf.Output("float32[n]", gaps=True, distribution=True)
    last = sf.State("float32[]", gaps=True, learned=True)
    known = sf.Output("float32[]")

    @sf.kernel
    def step(self):
        for i in sf.lanes(len(self.x)):
            self.y[i] = self.x[i]
        self.known = 0.0 if math.isnan(self.last) else self.last
        self.last = self.level


class Careless(sf.Component):
    x = sf.Input("float32[n]", gaps=True)
    kept = sf.State("float32[n]")

    def step(self):
        self.kept = self.x


class Wide(sf.Component):
    x = sf.Input("float32[n]", gaps=True)
    y = sf.Output("float32[n]", gaps=True, within=(0, 1))

    def step(self):
        self.y = self.x


def test_a_component_that_minds_its_gaps_passes():
    check_component(Relay, examples=10)


@pytest.mark.parametrize(
    ("component", "name", "message"),
    [
        (Careless, "finite_outputs", r"(?s)In it\.kept, it holds nan.*x=\[None\]"),
        (Wide, "declared_ranges", "outside its declared range"),
    ],
)
def test_gaps_are_drawn_and_excuse_nothing_else(component, name, message):
    (check,) = (check for check in component_checks(component) if check.name == name)
    with pytest.raises(AssertionError, match=message):
        check()
