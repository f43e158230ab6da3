import numpy as np
import pytest

import sapience_flow as sf

from parts import SMOOTH, load, parse, problems


def test_a_number_with_an_exponent_is_a_float():
    assert parse(SMOOTH).plan.nodes["slow"].component.rate == 0.01


@pytest.mark.parametrize("names", [("on", "off", "no"), ("y", "n", "yes"), ("été", "速い", "a-b")])
def test_names_stay_names(names):
    a, b, c = names
    graph = parse(f"""
        format: 1
        nodes:
          {a}: {{type: Constant}}
          {b}: {{type: Add, amount: 1}}
          {c}: {{type: Add, amount: 1}}
        edges: [{a}.y -> {b}.x, {b}.y->{c}.x]
        order: [{a}, {b}, {c}]
        outputs: {{{a}: {c}.y}}
    """)
    assert sf.Flow(parse(graph.to_yaml())).tick() == {a: [3]}


def test_two_nodes_with_one_name_give_both_lines():
    (message,) = problems(parse, SMOOTH.replace("edges:", "  fast: {type: Leaky}\nedges:"))
    assert "fast: This is written twice, on lines 5 and 7" in message


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_file_reads_alike_however_it_was_saved(tmp_path, encoding, newline):
    (path := tmp_path / "g.yaml").write_text("# é\n" + SMOOTH, encoding, newline=newline)
    assert load(path).to_yaml() == parse(SMOOTH).to_yaml()


def test_anchors_merge_and_empty_sections_are_allowed():
    text = SMOOTH.replace("fast: {", "fast: &base {").replace(
        "type: Leaky, rate: 1e", "<<: *base, rate: 1e"
    )
    signal = np.ones((3, 2))
    expected = sf.Flow(parse(SMOOTH)).run(signal=signal)["smooth"]
    actual = sf.Flow(parse(text + "phases:\nparams:\n")).run(signal=signal)["smooth"]
    np.testing.assert_array_equal(actual, expected)


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(40))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not a graph"),
        ("- a\n- b", "not a graph"),
        ("nodes: {}", "Add `format: 1`"),
        ("format: 2", "reads format 1, not 2"),
        ("format: '1'", "Write a bare whole number"),
        ("format:\xa01\nnodes: {}", "non-breaking spaces"),
        ("format: 1\nnodes:\n\ta: {}", "3: not valid YAML: found a tab"),
        ("format: 1\ninputs: {x: float32[4]}", "put quotes around"),
        ("format: 1\nparams: {a: !!python/name:os.system ''}", "has no tags"),
        ("format: 1\nparams: &loop {a: *loop}", "expands past"),
        (BOMB, "expands past"),
        ("[" * 200 + "]" * 200, "depth"),
    ],
)
def test_what_is_not_a_graph_says_why(text, message):
    assert message in problems(parse, text)[0]
