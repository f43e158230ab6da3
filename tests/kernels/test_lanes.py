"""With many lanes, a kernel must compute what it does with one. No GPU is needed."""

import numpy as np
import pytest
from gymnasium import spaces

import sapience_flow as sf

from lockstep import run_operations
from parts import Leaky, alone, differing_ports


def in_lockstep(flow, turns):
    operations = flow._schedule.tick()
    flow._program = lambda: run_operations(operations, turns)
    return flow


@pytest.mark.parametrize("turns", [(0, 1, 2), (2, 1, 0)])
def test_the_bundled_agent_wakes_and_sleeps_alike_on_three_lanes(turns):
    overrides = {
        "passes": 1,
        **{f"beliefs.{level}_kernels": 7 for level in ("leaf", "pair", "root")},
        "beliefs.root_kept": 4,
        "beliefs.root_overlap": 2,
        "beliefs.activations": 2,
        "archive.first_sleep": 8,
        "archive.batch_rows": 8,
        "archive.replay_steps": 3,
        "archive.rows_per_kernel": 0,
        "archive.megabytes": 0.006,
        "handover.fade": 20,
    }
    graph = sf.load_graph("sapience_plus", overrides=overrides)
    one, many = (sf.Agent(graph, spaces.Box(-9, 9, (2,)), spaces.Box(-1, 1, (4,))) for _ in "ab")
    in_lockstep(many.flow, turns)
    rng = np.random.default_rng(0)
    for tick in range(30):
        many.flow._memory.arena[...] = one.flow._memory.arena
        given = rng.normal(size=2), rng.normal(), tick % 10 == 9
        for agent in (one, many):
            agent.step(*given)
        assert differing_ports(one.flow, many.flow) == [], tick
    assert one.flow["decider.weights"].any()


def test_a_race_between_lanes_shows():
    class RunningSum(Leaky):
        @sf.kernel
        def step(self):
            for i in sf.lanes(1, len(self.x)):
                self.y[i] = self.y[i - 1] + self.x[i]

    one, many = (alone(RunningSum(), x="float32[6]") for _ in "ab")
    for flow in (one, in_lockstep(many, (0, 1, 2))):
        flow.tick(x=np.ones(6))
    assert differing_ports(one, many) == ["it.y"]
