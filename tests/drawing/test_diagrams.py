import re
from html import unescape
from pathlib import Path
from xml.etree import ElementTree

import pygraphviz
import pytest

import sapience_flow as sf
from sapience_flow import extras

from parts import ALL, MARKUP, SMOOTH, Leaky, parse

ROOT = Path(__file__).parents[2]


def drawn(graph, path, **options):
    graph.draw(path, **options)
    return path.read_text("utf-8")


def texts(svg):
    found = ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")
    return [text.text.strip() for text in found]


def test_it_shows_ports_shapes_order_and_delays(tmp_path):
    graph = parse(SMOOTH)
    shown = texts(drawn(graph, tmp_path / "a.svg"))
    assert {"fast", "Leaky", "1", "2", "float32[2]", "fast.y (-1)"} <= {*shown}
    dot = pygraphviz.AGraph(string=drawn(graph, tmp_path / "a.dot"))
    edges = dot.edges()
    dashed = [edge.attr["tooltip"] for edge in edges if edge.attr["style"] == "dashed"]
    assert (len(edges), dashed) == (3, ["fast.y -> slow.x"])
    assert drawn(graph, tmp_path / "a.mmd").count("-.->") == 1
    graph.draw(tmp_path / "a.PNG")
    assert (tmp_path / "a.PNG").read_bytes().startswith(b"\x89PNG")
    assert "fast.y (-1)" not in texts(drawn(graph, tmp_path / "a.svg", brief=True))


def test_every_edge_of_the_bundled_agent_is_in_an_arrow_and_every_phase_in_a_box(tmp_path):
    graph = sf.load_graph("sapience_plus")
    dot = pygraphviz.AGraph(string=drawn(graph, tmp_path / "a.dot"))
    edges = {line for edge in dot.edges() for line in edge.attr["tooltip"].split("\\n")}
    assert {*map(str, graph.plan.wires)} <= edges
    assert len(dot.get_subgraph("cluster_phases").nodes()) == len(graph.plan.phases) == 5


def test_subgraphs_are_boxed(tmp_path):
    middle = sf.Graph(
        inputs={"x": "float32[2]"}, nodes={"end": parse(SMOOTH)}, edges=["x -> end.signal"]
    )
    graph = sf.Graph(inputs={"x": "float32[2]"}, nodes={"node": middle}, edges=["x -> node.x"])
    dot = pygraphviz.AGraph(string=drawn(graph, tmp_path / "a.dot"))
    (outer,) = dot.subgraphs()
    (inner,) = outer.subgraphs()
    assert {node.attr["tooltip"] for node in inner} >= {"node.end.fast", "node.end.slow"}
    assert re.findall(r'subgraph \w+\["(\w+)', drawn(graph, tmp_path / "a.mmd")) == ["node", "end"]


def test_names_stay_text(tmp_path):
    odd = type(MARKUP, (Leaky,), {})
    graph = sf.Graph(inputs={"x": "float32[2]"}, nodes={"__a__": odd}, edges=["x -> __a__.x"])
    assert {MARKUP, "__a__"} <= {*texts(drawn(graph, tmp_path / "a.svg"))}
    label = re.search(r'n1\["(.*)"\]', drawn(graph, tmp_path / "a.mmd"))[1].split("<br>")
    assert not re.search(r'[<>"`*_]', "".join(label))
    assert [unescape(line.replace("#", "&#")) for line in label[:2]] == ["1  __a__", MARKUP]


def test_a_notebook_gets_svg_or_else_mermaid(monkeypatch, tmp_path):
    graph = parse(SMOOTH)
    assert "fast" in texts(graph._repr_mimebundle_()["image/svg+xml"])
    monkeypatch.setattr(extras, "find_spec", lambda _: None)
    assert graph._repr_mimebundle_()["text/vnd.mermaid"].startswith("flowchart")
    assert drawn(graph, tmp_path / "a.dot").startswith("digraph")
    with pytest.raises(sf.FlowError, match=r'needs pygraphviz.*pip install ".\[view\]"'):
        graph.draw(tmp_path / "a.svg")


def test_what_cannot_be_drawn_is_refused(tmp_path):
    with pytest.raises(sf.FlowError, match=r"Name it \.svg"):
        parse(SMOOTH).draw(tmp_path / "a.yaml")
    many = sf.Graph(nodes={f"n{i}": {"type": "Constant"} for i in range(501)}, components=ALL)
    with pytest.raises(sf.FlowError, match="at most 500 nodes"):
        many.draw(tmp_path / "a.svg")
    assert not [*tmp_path.iterdir()]


@pytest.mark.parametrize("name", ["sapience_2009", "sapience_2020"])
def test_the_readmes_diagrams_are_current(name, tmp_path):
    fresh = drawn(sf.load_graph(name), tmp_path / "a.svg", brief=True)
    kept = (ROOT / "docs" / f"{name}.svg").read_text("utf-8")
    arrows = [sorted(re.findall(r'xlink:title="(.*?)"', svg, re.DOTALL)) for svg in (fresh, kept)]
    assert (texts(fresh), arrows[0]) == (texts(kept), arrows[1]), "Run `make generated`."
