import pytest

import sapience_flow as sf
from sapience_flow.graph import catalogue

from parts import Constant, problems


@pytest.fixture
def plug_in(write, monkeypatch, tmp_path):
    """An installed package with a graph, a sound component and one that does not import."""
    write("extras-1.dist-info/METADATA", "Name: extras\nVersion: 1\n")
    write(
        "extras-1.dist-info/entry_points.txt",
        "[sapience_flow.components]\nOne = parts:Constant\nBroken = no_such_module:Broken\n"
        "[sapience_flow.graphs]\njust_one = extra_graphs\n",
    )
    write("extra_graphs/just_one.yaml", "format: 1\nnodes: {a: {type: One}}\noutputs: {y: a.y}")
    monkeypatch.syspath_prepend(tmp_path)
    catalogue._installed.cache_clear()
    yield
    catalogue._installed.cache_clear()


@pytest.mark.usefixtures("plug_in")
def test_a_package_adds_components_and_graphs_by_entry_point():
    assert sf.Flow("just_one").tick() == {"y": [1]}
    (message,) = problems(sf.Graph, nodes={"b": {"type": "Broken"}})
    assert "The plug-in no_such_module:Broken does not load" in message


def test_the_callers_type_comes_before_an_installed_one():
    own = type("Join", (Constant,), {})
    graph = sf.Graph(nodes={"it": {"type": "Join"}}, components=[own])
    assert isinstance(graph.plan.nodes["it"].component, own)


def test_a_file_cannot_name_code_to_import():
    assert "no component type" in problems(sf.Graph, nodes={"it": {"type": "parts:Constant"}})[0]


def test_a_missing_graph_suggests_an_installed_one():
    with pytest.raises(sf.FlowError, match="Did you mean 'sapience_plus'"):
        sf.load_graph("sapience_plsu")
