import re

import pytest

import sapience_flow as sf

from parts import SMOOTH, Leaky, load, parse, problems


def test_all_of_a_files_faults_come_together_with_their_lines(write):
    write("g.yaml", """
        format: 1
        inputs:
          signal: float32[3]
        nodes:
          a: {type: Leeky}
          b: {type: Leaky, rate: 7}
          c: {type: Leaky}
          d: {type: Constant, n: 4}
          e: {type: Add}
        edges:
          - signal -> a.x
          - signal -> b.xx
          - signal -> e.x
          - d.y -> e.extra
          - a.y -> b.x
        outputs:
          out: f.y
    """)  # fmt: skip
    expected = [
        "g.yaml:5: a: There is no component type 'Leeky'. Did you mean 'Leaky'?",
        "g.yaml:6: b.rate: rate is 7. Input should be less than or equal to 1.",
        "g.yaml:7: c.x: This input is not wired. Add an edge such as `source -> c.x`.",
        "g.yaml:12: b.xx: 'b' has no input 'xx'. Did you mean 'x'?",
        "g.yaml:14: e.extra: It takes float32[3], but d.y is float32[4]. Resize one of them.",
        "g.yaml:17: f.y: There is no node 'f'. Choose from: a, b, c, d, e.",
    ]
    found = problems(load, "g.yaml")
    assert [text[: len(start)] for text, start in zip(found, expected, strict=True)] == expected


def test_a_loop_lists_its_edges_and_says_to_delay_one():
    (message,) = problems(parse, """
        format: 1
        nodes: {a: {type: Leaky}, b: {type: Leaky}, c: {type: Leaky}}
        edges:
          - a.y -> b.x
          - b.y -> c.x
          - c.y -> a.x
    """)  # fmt: skip
    assert "Give one of them `delay: 1`" in message
    assert message.splitlines()[1:] == [
        "    a.y -> b.x  <text>:4",
        "    b.y -> c.x  <text>:5",
        "    c.y -> a.x  <text>:6",
    ]


class Three(sf.Component):
    x = sf.Input("int32[3]", neutral=0)
    v = sf.Input("float32[3]", neutral=0)

    def step(self):
        pass


@pytest.mark.parametrize(
    ("given", "port", "wanted"),
    [
        ("float32[4]", "v", "float32[3]"),
        ("float32[3, 1]", "v", "float32[3]"),
        ("float32[1 of 3]", "v", "float32[3]"),
        ("float32[3]", "x", "int32[3]"),
    ],
)
def test_mismatched_ports_are_refused_at_load_and_through_extends(write, given, port, wanted):
    text = f"format: 1\nnodes:\n  it: {{type: Three}}\nedges: [signal -> it.{port}]\ninputs:\n"
    write("direct.yaml", f"{text}  signal: {given}")
    write("base.yaml", f"{text}  signal: {wanted}")
    write("variant.yaml", f"format: 1\nextends: base.yaml\ninputs:\n  signal: {given}")
    for file, blamed in (("direct.yaml", "direct.yaml"), ("variant.yaml", "base.yaml")):
        (message,) = problems(sf.load_graph, file, components=[Three])
        assert message.startswith(
            f"{blamed}:4: it.{port}: It takes {wanted}, but signal is {given}"
        )


FULL = """\
format: 1
params: {speed: 0.5}
inputs: {signal: 'float32[2]', price: 'int64[]'}
nodes:
  fast: {type: Leaky, rate: $speed, every: 2}
  sleeper: {type: Sleeper}
edges:
  - {from: signal, to: fast.x, delay: 1, initial: 2}
  - price -> sleeper.cost
order: [fast, sleeper]
phases:
  night: {while: sleeper.tired, order: [sleeper.rest], passes: 4, learns: true}
  dawn: {after: night, while: sleeper.tired, order: [sleeper.rest]}
outputs: {owed: sleeper.debt}
"""
DEFINITIONS = {"speed:", "signal:", "price:", "fast:", "sleeper:", "night:", "dawn:", "owed:"}
WORDS = [
    match
    for match in re.finditer(r"[A-Za-z]{3,}\d*:?", FULL)
    if match.group() not in {*DEFINITIONS, "true"}
]


@pytest.mark.parametrize("match", WORDS, ids=lambda match: f"{match.group()}@{match.start()}")
def test_a_typo_in_any_key_or_name_gets_the_nearest_valid_one(match):
    parse(FULL)
    text = FULL[: match.start() + 1] + FULL[match.start() :]
    line = FULL.count("\n", 0, match.start()) + 1
    hint = f"Did you mean '{match.group().rstrip(':')}'?"
    assert any(hint in found and f":{line}:" in found for found in problems(parse, text))


@pytest.mark.parametrize(
    ("changes", "meant"),
    [
        ("nodes: {fats: {rate: 0.9}}", "fast"),
        ("nodes: {fats: null}", "fast"),
        ("nodes: {fast: {rat: 0.9}}", "rate"),
        ("params: {sped: 0.9}", "speed"),
        ("phases: {night: {pases: 2}}", "passes"),
        ("phases: {nigth: null}", "night"),
        ("phases: {nigth: {passes: 2}}", "night"),
        ("outputs: {owd: null}", "owed"),
        ("inputs: {signl: null}", "signal"),
        ("edges: [null -> fast.xx]", "fast.x"),
    ],
)
def test_a_typo_in_an_overlay(write, changes, meant):
    write("base.yaml", FULL)
    found = problems(load, write("v.yaml", f"format: 1\nextends: base.yaml\n{changes}"))
    assert all(message.startswith("v.yaml:3:") for message in found)
    assert f"Did you mean '{meant}'?" in found[-1]


@pytest.mark.parametrize(
    ("path", "meant"),
    [("fats.rate", "fast"), ("fast.rat", "rate"), ("sped", "speed"), ("night.pases", "passes")],
)
def test_a_typo_in_an_override(path, meant):
    (message,) = problems(parse, FULL, overrides={path: 1})
    assert f"Did you mean '{meant}'?" in message


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (", delay: 1}\norder: [fast, slow]", "}\norder: [slow, fast]", "runs against the order"),
        ("[fast, slow]", "[fast]", "slow: It is in no order"),
        ("[fast, slow]", "[fast, slow, fast]", "in this order twice"),
        ("delay: 1", "delay: -1", "Give a whole number, 0 or more"),
        ("delay: 1", "delay: 1.5", "Give a whole number"),
        ("delay: 1", "delay: true", "Give a whole number"),
        ("delay: 1", "initial: 1", "that a delayed edge carries"),
        ("rate: 0.5", "every: 0", "Give a whole number, 1 or more"),
        ("edges:", "edges:\n  - signal -> slow.x", "signal already feeds it (<text>:8)"),
        ("edges:", "edges:\n  - a -> b -> c", "Write `a.y -> b.x`"),
        ("edges:", "edges:\n  - slow.y -> smooth", "List results under `outputs`"),
        ("smooth: slow.y", "smooth: slow", "is a node, so name its output"),
        ("smooth: slow.y", "smooth: slow.x", "has no output 'x'"),
        ("outputs:", "phases: {p: {while: fast.y, order: [slow]}}\noutputs:", "takes a bool[]"),
    ],
)
def test_one_fault_gives_one_message(old, new, message):
    (found,) = problems(parse, SMOOTH.replace(old, new))
    assert message in found


def test_an_edge_into_a_step_that_never_runs_is_refused():
    class Pupil(Leaky):
        lesson = sf.Input("float32[n]")

        @sf.step
        def learn(self):
            self.y = self.lesson

    sections = {"inputs": {"a": "float32[1]"}, "nodes": {"pupil": Pupil()}}
    sf.Graph(**sections, edges=["a -> pupil.x"])
    (message,) = problems(sf.Graph, **sections, edges=["a -> pupil.x", "a -> pupil.lesson"])
    assert "pupil.lesson: Only a step that is in no order reads this" in message
