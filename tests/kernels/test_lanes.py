"""With many lanes, a kernel must compute what it does with one. No GPU is needed."""

import numpy as np
from gymnasium import spaces

import sapience_flow as sf
from sapience_flow.running.python import Python
from sapience_flow.testing.lockstep import in_lockstep

from parts import TINY_AGENT, differing_ports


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
