import numpy as np
import pytest

import sapience_flow as sf

from parts import SMOOTH, Add, Constant, Leaky, Sleeper, load, parse, problems, ramp

FILTERS = """
format: 1
params: {offset: 10}
inputs:
  signal: float32[n]
nodes:
  first: {type: Add, amount: $offset}
  second: {type: Add, amount: 1}
edges: [signal -> first.x, first.y -> second.x]
outputs: {out: second.y}
"""


def summary(graph):
    return [str(step) for step in graph.plan.wake], sorted(map(str, graph.plan.wires))


@pytest.fixture
def variant(write):
    write("graphs/smooth.yaml", SMOOTH)
    write("graphs/filters.yaml", FILTERS)
    return lambda changes, **options: load(
        write("graphs/v.yaml", f"format: 1\nextends: smooth.yaml\n{changes}"), **options
    )


def test_retune_remove_add_and_rewire_at_once(variant):
    graph = variant("""
nodes:
  fast: {rate: 1}
  slow: null
  tail: {graph: filters.yaml, offset: 20}
edges: [fast.y -> tail.signal]
outputs: {smooth: tail.out}
""")
    assert summary(graph)[0] == ["fast", "tail.first", "tail.second"]
    for same in (graph, parse(graph.to_yaml())):
        assert sf.Flow(same).tick(signal=[1, 2])["smooth"].tolist() == [22, 23]


def test_a_new_type_replaces_the_parameters_and_keeps_the_edges(variant):
    graph = variant("nodes: {fast: {type: Add}}")
    assert isinstance(graph.plan.nodes["fast"].component, Add)
    assert summary(graph) == summary(parse(SMOOTH))


def test_an_added_node_runs_where_its_edges_put_it(variant):
    graph = variant("nodes: {zed: {type: Add}}\nedges: [signal -> zed.x, zed.y -> fast.x]")
    assert summary(graph) == (
        ["zed", "fast", "slow"],
        ["fast.y -> slow.x", "signal -> zed.x", "zed.y -> fast.x"],
    )


def test_an_edge_can_be_removed():
    base = sf.Graph(
        nodes={"one": Constant(), "sum": Add()},
        edges=["one.y -> sum.x", "one.y -> sum.extra"],
        outputs={"y": "sum.y"},
    )
    assert sf.Flow(base).tick() == {"y": [2]}
    assert sf.Flow(sf.Graph(extends=base, edges=["null -> sum.extra"])).tick() == {"y": [1]}


def test_removing_a_node_removes_its_phases_and_mends_their_chain():
    def phase(node, after=None):
        return {"while": f"{node}.tired", "order": [f"{node}.rest"], "after": after}

    base = sf.Graph(
        inputs={"cost": "int64[]"},
        nodes=dict.fromkeys("abc", Sleeper()),
        edges=[f"cost -> {name}.cost" for name in "abc"],
        phases={"p": phase("a"), "q": phase("b", "p"), "r": phase("c", "q")},
    )
    first, last = sf.Graph(extends=base, nodes={"b": None}).plan.phases
    assert (first.name, last.name, last.after) == ("p", "r", first)


def test_overrides_reach_params_nodes_and_subgraphs(variant):
    graph = variant(
        "params: {r: 0.2}\nnodes: {fast: {rate: $r}, tail: {graph: filters.yaml}}\n"
        "edges: [fast.y -> tail.signal]",
        overrides={"r": 0.3, "slow.rate": 0.4, "tail.offset": 5, "tail.second.amount": 6},
    )
    nodes = {path: node.component for path, node in graph.plan.nodes.items()}
    assert (nodes["fast"].rate, nodes["slow"].rate) == (0.3, 0.4)
    assert (nodes["tail.first"].amount, nodes["tail.second"].amount) == (5, 6)


def test_each_use_of_a_subgraph_has_its_own_sizes_state_and_rhythm():
    inner = parse(FILTERS)
    graph = sf.Graph(
        inputs={"a": "float32[1]", "b": "float32[2]"},
        nodes={"one": inner, "two": {"graph": inner, "every": 2}},
        edges=[{"from": "a", "to": "one.signal", "delay": 1}, "b -> two.signal"],
        outputs={"one": "one.out", "two": "two.first.y"},
    )
    outputs = sf.Flow(graph).run(a=ramp(3, 1) + 1, b=ramp(3, 2))
    assert outputs["one"].tolist() == [[11], [12], [13]]
    assert outputs["two"].tolist() == [[10, 11], [10, 11], [14, 15]]


def test_a_subgraph_brings_its_phases_or_lends_its_steps_to_one():
    sections = {
        "inputs": {"cost": "int64[]"},
        "nodes": {"s": Sleeper()},
        "edges": ["cost -> s.cost"],
        "outputs": {"tired": "s.tired", "rested": "s.rested"},
    }
    own = sf.Graph(**sections, phases={"p": {"while": "s.tired", "order": ["s.rest"], "passes": 9}})
    lent = {"p": {"while": "s.tired", "order": ["s.s.rest"], "passes": 9}}
    for inner, phases in ((own, None), (sf.Graph(**sections), lent)):
        graph = sf.Graph(**sections | {"nodes": {"s": inner}}, phases=phases)
        assert sf.Flow(graph).tick(cost=4)["rested"] == 4


def test_faults_in_included_files_name_those_files(write):
    write("inner.yaml", FILTERS.replace("amount: 1", "amont: 1"))
    write("outer.yaml", "format: 1\nnodes:\n  a: {graph: inner.yaml}\n  b: {graph: iner.yaml}")
    assert [message.partition(". ")[0] for message in problems(load, "outer.yaml")] == [
        "inner.yaml:4: a.signal: This input is not wired",
        "inner.yaml:7: a.second.amont: Add has no parameter 'amont'",
        "outer.yaml:4: graph: 'iner.yaml' is neither a file nor an installed graph",
    ]


def test_files_that_include_each_other_are_refused(write):
    write("a.yaml", "format: 1\nextends: b.yaml")
    write("b.yaml", "format: 1\nnodes: {n: {graph: a.yaml}}")
    assert "include each other: a.yaml -> b.yaml -> a.yaml" in problems(load, "a.yaml")[0]


def test_a_graph_built_in_python_is_the_graph_in_the_file(tmp_path):
    built = sf.Graph(
        inputs={"signal": "float32[2]"},
        nodes={"fast": Leaky(rate=0.5), "slow": {"type": Leaky, "rate": np.float64(0.01)}},
        edges=["signal -> fast.x", {"from": "fast.y", "to": "slow.x", "delay": 1}],
        order=["fast", "slow"],
        outputs={"smooth": "slow.y"},
    )
    built.save(tmp_path / "g.yaml")
    assert load(tmp_path / "g.yaml").to_yaml() == parse(SMOOTH).to_yaml()


def test_a_dollar_in_a_components_own_text_stays_text():
    class Labelled(Constant):
        label: str = ""

    graph = sf.Graph(nodes={"it": Labelled(label="$5")})
    assert parse(graph.to_yaml(), Labelled).plan.nodes["it"].component.label == "$5"


@pytest.mark.parametrize("removal", [{"phases": {"sleep": None}}, {"nodes": {"a": None}}])
def test_a_node_does_not_start_running_awake_when_its_phase_goes(removal):
    base = sf.Graph(
        inputs={"cost": "int64[]"},
        nodes={"a": Sleeper(), "dream": Constant()},
        edges=["cost -> a.cost"],
        phases={"sleep": {"while": "a.tired", "order": ["dream"]}},
    )
    (message,) = problems(sf.Graph, extends=base, **removal)
    assert message.startswith("dream: It ran only in a phase")
    assert "dream" in summary(sf.Graph(extends=base, order=["dream", "..."], **removal))[0]


def test_removing_an_outputs_node_is_blamed_on_the_line_that_removed_it(variant):
    (message,) = problems(variant, "nodes:\n  slow:\n    # rate: 0.3")
    assert message.startswith("graphs/v.yaml:4: slow: An empty entry removes it")


def test_a_variant_of_a_sized_graph_keeps_the_sizes():
    graph = sf.Graph(extends=parse(FILTERS).sized({"signal": (3,)}), params={"offset": 1})
    assert sf.Flow(graph)["second.y"].shape == (3,)
