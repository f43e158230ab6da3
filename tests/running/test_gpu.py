"""The bundled agent on the GPU, against the CPU."""

import numpy as np
import pytest
from gymnasium import spaces

import sapience_flow as sf

from parts import differing_ports
from scenes import by_tick, film, seeing

pytestmark = pytest.mark.gpu


def test_each_tick_waking_or_sleeping_matches_the_cpu_from_the_same_state():
    overrides = {"passes": 1, "archive.first_sleep": 40, "archive.megabytes": 0.2}
    overrides |= {"beliefs.root_kernels": 70, "beliefs.activations": 2}
    overrides |= {"archive.rows_per_feature": 1}
    graph = sf.load_graph("sapience_plus", overrides=overrides)
    body = spaces.Box(-9, 9, (3,)), spaces.Box(-1, 1, (2,))
    cpu, gpu = (sf.Agent(graph, *body, device=device) for device in ("cpu", "cuda"))
    rng, differences = np.random.default_rng(0), {}
    for tick in range(150):
        gpu.flow._memory.copy_from(cpu.flow._memory)
        given = rng.normal(size=3), rng.normal(), tick % 30 == 29
        for agent in (cpu, gpu):
            agent.step(*given)
        if differing := differing_ports(cpu.flow, gpu.flow):
            differences[tick] = differing
    assert cpu.flow["archive.last_sleep"] >= 90
    assert cpu.flow["decider.weights"].any()
    # Rounding can tip a near tie, such as which kernel is kept, on a rare tick.
    assert len(differences) <= 2, differences


@pytest.mark.parametrize(("side", "agents"), [(32, 50), (128, None)])
def test_the_thesis_agent_matches_the_cpu_with_one_block_each_or_many(side, agents):
    flows = [sf.Flow(seeing(side), agents=agents, device=device) for device in ("cpu", "cuda")]
    cpu, gpu = flows
    differences = {}
    for tick, inputs in enumerate(by_tick(film(0, 140, side, agents))):
        if tick % 20 < 19:
            cpu.tick(**inputs)
            continue
        gpu._memory.copy_from(cpu._memory)
        for flow in flows:
            flow.tick(**inputs)
        if differing := differing_ports(cpu, gpu):
            differences[tick] = differing
    assert cpu["habits.weights"].any()
    assert len(differences) <= 2, differences


def test_it_learns_on_the_gpu():
    runs = [
        sf.run("sapience_plus", "MountainCar-v0", ticks=6000, seed=s, device="cuda")
        for s in range(3)
    ]
    assert np.median([run.recent_return() for run in runs]) > -150
