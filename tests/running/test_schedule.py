import subprocess
import sys
from itertools import permutations

import numpy as np
import pytest

import sapience_flow as sf

from parts import Add, Sleeper, ramp


def test_a_delay_does_not_depend_on_declaration_or_order():
    for declared in permutations("ab"):
        for order in permutations("ab"):
            counters = {"a": Add(amount=1), "b": Add(amount=10)}
            graph = sf.Graph(
                nodes={name: counters[name] for name in declared},
                edges=[{"from": f"{s}.y", "to": f"{t}.x", "delay": 1} for s, t in ("ab", "ba")],
                order=order,
                outputs={"a": "a.y", "b": "b.y"},
            ).sized(outputs={"a": (1,)})
            trace = sf.Flow(graph).run(4)
            assert trace["a"].ravel().tolist() == [1, 11, 12, 22]
            assert trace["b"].ravel().tolist() == [10, 11, 21, 22]


def arrivals(edges, device):
    graph = sf.Graph(
        inputs={"u": "float32[1]"}, nodes={"a": Add()}, edges=edges, outputs={"y": "a.y"}
    )
    impulse = np.eye(45)[:, 3:4]
    return (np.flatnonzero(sf.Flow(graph, device=device).run(u=impulse)["y"]) - 3).tolist()


@pytest.mark.parametrize("delay", [0, 1, 2, 20])
def test_an_impulse_arrives_exactly_its_delay_later(delay, device):
    assert arrivals([{"from": "u", "to": "a.x", "delay": delay}], device) == [delay]


@pytest.mark.parametrize("delay", [1, 2, 20])
def test_an_impulse_echoes_round_a_self_loop(delay, device):
    edges = ["u -> a.x", {"from": "a.y", "to": "a.extra", "delay": delay}]
    assert arrivals(edges, device) == list(range(0, 42, delay))


def test_a_delayed_edge_starts_at_its_own_value_or_the_neutral_or_the_sources():
    class Ends(sf.Component):
        y = sf.Output("int32[]", initial=7)
        needed = sf.Input("int32[]")
        optional = sf.Input("int32[]", neutral=1)
        chosen = sf.Input("int32[]", neutral=1)

        def step(self):
            self.y = 100

    late = {"from": "it.y", "delay": 2}
    edges = [late | {"to": "it.needed"}, late | {"to": "it.optional"}]
    edges.append(late | {"to": "it.chosen", "initial": 3})
    flow = sf.Flow(sf.Graph(nodes={"it": Ends()}, edges=edges))
    for expected in ([7, 1, 3], [7, 1, 3], [100, 100, 100]):
        flow.tick()
        assert [flow[f"it.{name}"] for name in ("needed", "optional", "chosen")] == expected


JOINING = """
import sapience_flow as sf
names = ["m", "z", "a", "q"]
graph = sf.Graph(
    inputs=dict.fromkeys(sorted(names), "float32[]"),
    nodes={"join": {"type": "Join"}},
    edges=[f"{name} -> join.parts" for name in names],
    outputs={"whole": "join.whole"},
)
print(sf.Flow(graph).tick(m=1, z=2, a=3, q=4)["whole"])
"""


@pytest.mark.parametrize("hash_seed", ["0", "1", "77"])
def test_a_join_keeps_the_written_order(hash_seed, monkeypatch):
    monkeypatch.setenv("PYTHONHASHSEED", hash_seed)
    assert subprocess.check_output([sys.executable, "-c", JOINING], text=True) == "[1. 2. 3. 4.]\n"


@pytest.mark.parametrize(("axis", "joined"), [("{}", "n"), ("2 of {}", "k of n")])
def test_batches_join_on_their_last_axis_whether_dense_or_sparse(axis, joined, device):
    class Joiner(sf.Component):
        x = sf.Input(f"float64[rows, {joined}]", join=True)

        def step(self):
            pass

    graph = sf.Graph(
        inputs={"a": f"float64[2, {axis.format(3)}]", "b": f"float64[2, {axis.format(2)}]"},
        nodes={"it": Joiner()},
        edges=["a -> it.x", "b -> it.x"],
    )
    flow = sf.Flow(graph, device=device)
    flow.tick(a=[[0, 1, 2], [3, 0, 0]], b=[[0, 4], [5, 6]])
    assert flow["it.x"].tolist() == [[0, 1, 2, 0, 4], [3, 0, 0, 5, 6]]


def test_a_node_can_run_every_third_tick(device):
    graph = sf.Graph(
        inputs={"u": "float32[1]"},
        nodes={"a": {"type": Add, "every": 3}},
        edges=["u -> a.x"],
        outputs={"y": "a.y"},
    )
    outputs = sf.Flow(graph, device=device).run(u=ramp(7, 1))
    assert outputs["y"].ravel().tolist() == [0, 0, 0, 3, 3, 3, 6]


def sleepers(device, agents=None, **second):
    graph = sf.Graph(
        inputs={"cost": "int64[]"},
        nodes={"a": Sleeper(), "b": Sleeper()},
        edges=["cost -> a.cost", "cost -> b.cost"],
        phases={
            "first": {"while": "a.tired", "order": ["a.rest"], "passes": 2, "learns": True},
            "second": {"while": "b.tired", "order": ["b.rest"], "passes": 9, **second},
        },
        outputs={"a": "a.rested", "b": "b.rested"},
    )
    return sf.Flow(graph, device=device, agents=agents)


def test_a_phase_spreads_over_ticks_and_holds_up_only_those_after_it(device):
    free = sleepers(device).run(cost=[0, 5, 0, 0])
    chained = sleepers(device, after="first").run(cost=[0, 5, 0, 0])
    assert free["a"].tolist() == chained["a"].tolist() == [0, 2, 4, 5]
    assert (free["b"].tolist(), chained["b"].tolist()) == ([0, 5, 5, 5], [0, 0, 0, 5])


def test_a_phase_that_learns_waits_while_the_flow_is_frozen(device):
    flow = sleepers(device, after="first")
    flow.learning = False
    assert flow.tick(cost=1) == {"a": 0, "b": 0}
    flow.learning = True
    assert flow.tick(cost=0) == {"a": 1, "b": 1}


def test_each_agent_sleeps_as_long_as_it_needs(device):
    assert sleepers(device, agents=3).tick(cost=[4, 0, 1])["b"].tolist() == [4, 0, 1]
