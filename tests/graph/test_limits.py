import pytest

import sapience_flow as sf

from parts import Constant, Leaky, load, parse, problems


def test_a_file_that_is_too_large_is_not_parsed(write):
    assert "over 8,000,000 bytes" in problems(load, write("g.yaml", "[" * 8_000_001))[0]


def chain(write, length, link):
    write("0.yaml", "format: 1\nnodes: {a: {type: Constant}}")
    for i in range(length):
        write(f"{i + 1}.yaml", "format: 1\n" + link.replace("FILE", f"{i}.yaml"))
    return f"{length}.yaml"


TWICE = "nodes: {a: {graph: FILE}, b: {graph: FILE}}"


@pytest.mark.parametrize(
    ("length", "link", "message"),
    [
        (32, "extends: FILE", "more than 32 deep"),
        (17, "nodes: {a: {graph: FILE}}", "subgraphs 17 deep"),
        (30, TWICE, "3,221,225,470 nodes"),
        (40, TWICE, "more than 32 deep"),
    ],
)
def test_includes_cannot_nest_or_multiply_without_bound(write, length, link, message):
    assert message in " ".join(problems(load, chain(write, length, link)))


def test_the_deepest_graph_can_be_written_back(write):
    assert len(parse(load(chain(write, 16, "nodes: {a: {graph: FILE}}")).to_yaml()).plan.nodes) == 1


def test_too_much_memory_is_refused_at_load():
    assert (
        "a.y: This is the largest of 400 GB"
        in problems(sf.Graph, nodes={"a": Constant(n=10**11)})[0]
    )
    edges = [{"from": "a.y", "to": "b.x", "delay": 10**15}]
    assert "a.y -> b.x" in problems(sf.Graph, nodes={"a": Constant(), "b": Leaky()}, edges=edges)[0]


def test_checking_stops_after_fifty_faults():
    assert len(problems(sf.Graph, nodes={f"n{i}": {"type": "Nothing"} for i in range(5000)})) == 50


class Picker(sf.Component):
    index = sf.Input("int64[]", within=(0, 2))

    def step(self):
        pass


def test_an_index_must_come_from_a_port_that_keeps_to_its_range():
    class Counter(Constant):
        y = sf.Output("int64[]")

    (message,) = problems(sf.Graph, nodes={"a": Counter(), "b": Picker()}, edges=["a.y -> b.index"])
    assert "It takes only 0 to 2. Declare a.y `within` that" in message
    flow = sf.Flow(sf.Graph(inputs={"i": "int64[]"}, nodes={"b": Picker()}, edges=["i -> b.index"]))
    flow.tick(i=2)
    for feed, value in ((flow.tick, 3), (flow.run, [0, -1])):
        with pytest.raises(sf.FlowError, match="outside its declared range"):
            feed(i=value)
