import pytest

import sapience_flow as sf

from parts import problems


class Giver(sf.Component):
    out_a = sf.Output("float32[]", initial=1)
    out_b = sf.Output("float32[]", initial=2)
    spare = sf.Output("float32[]", initial=3)

    def step(self):
        pass


class Taker(sf.Component):
    in_a = sf.Input("float32[]")
    in_b = sf.Input("float32[]", neutral=-1)
    in_c = sf.Input("float32[]", neutral=-1)
    spare = sf.Input("float32[]", neutral=-1)
    y = sf.Output("float32[4]")

    def step(self):
        self.y = [self.in_a, self.in_b, self.in_c, self.spare]


BUNDLE = "g.out_* -> t.in_*"


def wired(*edges, **sections):
    nodes = {"g": Giver(), "h": Giver(), "t": Taker()}
    return sf.Graph(nodes=nodes, edges=edges, outputs={"y": "t.y"}, **sections)


def wires(graph):
    """Its wires, which must be the same after it is written and read back."""
    again = sf.parse_graph(graph.to_yaml(), components=[Giver, Taker])
    assert [*map(str, again.plan.wires)] == [*map(str, graph.plan.wires)]
    return {wire.target.name: wire.source.path for wire in graph.plan.wires}


def test_a_bundle_wires_the_inputs_that_have_a_counterpart():
    assert wires(wired(BUNDLE)) == {"in_a": "g.out_a", "in_b": "g.out_b"}
    assert wires(wired(BUNDLE, "h.* -> t.*"))["spare"] == "h.spare"
    assert wires(wired("* -> t.in_*", inputs={"a": "float32[]"})) == {"in_a": "a"}


@pytest.mark.parametrize(
    ("edges", "expected"),
    [
        (["h.spare -> t.in_b"], {"in_a": "g.out_a", "in_b": "h.spare"}),
        (["null -> t.in_b"], {"in_a": "g.out_a"}),
        (["h.out_* -> t.in_*"], {"in_a": "h.out_a", "in_b": "h.out_b"}),
        (["h.* -> t.*"], {"in_a": "g.out_a", "in_b": "g.out_b", "spare": "h.spare"}),
        (["null -> t.in_*", "h.spare -> t.in_a"], {"in_a": "h.spare"}),
    ],
)
def test_a_variant_rewires_a_bundle_or_one_input_of_it(edges, expected):
    variant = sf.Graph(extends=wired(BUNDLE), edges=edges)
    assert wires(variant) == wires(sf.Graph(extends=variant)) == expected


def test_a_bundle_goes_with_its_node_and_reaches_into_subgraphs():
    cut = wired(BUNDLE, "h.spare -> t.in_a", "null -> t.in_b")
    assert "null" not in sf.Graph(extends=cut, nodes={"g": None}).to_yaml()
    outer = sf.Graph(nodes={"sub": wired(BUNDLE)}, edges=["sub.h.* -> sub.t.*"])
    assert wires(outer) == {"in_a": "sub.g.out_a", "in_b": "sub.g.out_b", "spare": "sub.h.spare"}


def test_a_delayed_bundle_is_saved_with_its_values_on_the_way(tmp_path):
    flow = sf.Flow(wired({"from": "g.out_*", "to": "t.in_*", "delay": 2, "initial": 7}))
    assert flow.tick()["y"].tolist() == [7, 7, -1, -1]
    flow.save(tmp_path / "f.sflow")
    loaded = sf.Flow.load(tmp_path / "f.sflow", components=[Giver, Taker])
    assert loaded.run(2)["y"].tolist() == [[7, 7, -1, -1], [1, 2, -1, -1]]


@pytest.mark.parametrize(
    ("edges", "message"),
    [
        (["g.otu_* -> t.in_*"], "No output matches 'g.otu_*'. Did you mean 'g.out_"),
        ([BUNDLE, "g.* -> t.on_*"], "No input matches 't.on_*'. Did you mean 't.in_"),
        (["g.* -> t.in_*"], "stands for out_a, out_b, spare, and the second for a, b, c"),
        (["g.out_a -> t.in_*"], "Each end of a bundle has one `*`"),
        (["g.out_* -> t.in_a"], "Each end of a bundle has one `*`"),
        (["gg.out_* -> t.in_*"], "There is no node 'gg'"),
        ([BUNDLE, "h.out_a* -> t.in_a*"], "g.out_a already feeds it"),
        ([BUNDLE, "null -> t.in_a"], "t.in_a: This input is not wired"),
        ([BUNDLE, "null -> t.in_z"], "'t' has no input 'in_z'"),
        ([BUNDLE, "null -> t.i*"], "No edge feeds it"),
    ],
)
def test_a_faulty_bundle_is_one_problem(edges, message):
    (problem,) = problems(wired, *edges)
    assert message in problem
