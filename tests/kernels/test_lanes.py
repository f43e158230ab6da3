"""With many lanes, a kernel must compute what it does with one. No GPU is needed."""

import numpy as np
import pytest
from gymnasium import spaces

import sapience_flow as sf
from sapience_flow.kernels import lanes
from sapience_flow.running.python import Python
from sapience_flow.testing import component_checks
from sapience_flow.testing.lockstep import in_lockstep

from parts import TINY_AGENT, differing_ports


@pytest.mark.parametrize("missing", [None, 0, 2], ids=["sound", "before", "after"])
def test_a_kernel_with_a_barrier_missing_fails(missing, monkeypatch):
    """The translator writes the barriers, so it is the translator that must be broken."""

    class Reverse(sf.Component):
        x = sf.Input("float32[3]")
        y = sf.Output("float32[3]")
        first = sf.Output("float32[]")

        @sf.kernel
        def step(self):
            before = self.y[2]
            for i in sf.lanes(3):
                self.y[i] = self.x[2 - i] + float(i + 1)
            self.first = before + self.y[0]

    def broken(statement):
        return [part for at, part in enumerate(fenced(statement)) if at != missing]

    fenced = lanes._fenced
    monkeypatch.setattr(lanes, "_fenced", broken)
    (check,) = (check for check in component_checks(Reverse) if check.name == "no_lane_races")
    if missing is None:
        check()
    else:
        with pytest.raises(AssertionError, match="no barrier between them"):
            check()


def test_the_bundled_agent_wakes_and_sleeps_alike_on_three_lanes():
    graph = sf.load_graph("sapience_plus", overrides=TINY_AGENT)
    one, many = (sf.Agent(graph, spaces.Box(-9, 9, (2,)), spaces.Box(-1, 1, (4,))) for _ in "ab")
    many.flow._device = Python(in_lockstep)
    many.flow._use(many.flow._schedule)
    rng = np.random.default_rng(0)
    for tick in range(30):
        many.flow._memory.arena[...] = one.flow._memory.arena
        given = rng.normal(size=2), rng.normal(), tick % 10 == 9
        for agent in (one, many):
            agent.step(*given)
        assert differing_ports(one.flow, many.flow) == [], tick
    assert one.flow["decider.weights"].any()
