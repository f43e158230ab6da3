import pytest

import sapience_flow as sf

from parts import SMOOTH, Add, Leaky, LeakyKernel, parse


def changes(**overlay):
    base = parse(SMOOTH)
    return [tuple(change) for change in sf.diff(base, sf.Graph(extends=base, **overlay)).changes]


@pytest.mark.parametrize(
    ("overlay", "expected"),
    [
        ({"nodes": {"fast": {"rate": 0.25}}}, [("retunes", "fast.rate", "0.5", "0.25")]),
        ({"nodes": {"fast": {"every": 2}}}, [("retunes", "fast.every", "1", "2")]),
        (
            {"nodes": {"fast": LeakyKernel(rate=0.5)}},
            [("replaces", "node fast", "Leaky", "LeakyKernel")],
        ),
        (
            {"edges": [{"from": "signal", "to": "slow.x", "delay": 2, "initial": 1}]},
            [("rewires", "slow.x", "fast.y (delay 1)", "signal (delay 2, initial 1)")],
        ),
        (
            {"nodes": {"more": Add()}, "edges": ["signal -> more.x"]},
            [("adds", "node more", None, "Add"), ("rewires", "more.x", None, "signal")],
        ),
        (
            {"nodes": {"slow": None}, "outputs": {"smooth": "fast.y"}},
            [
                ("removes", "node slow", "Leaky", None),
                ("replaces", "output smooth", "slow.y", "fast.y"),
            ],
        ),
    ],
)
def test_each_kind_of_change_is_listed_alone(overlay, expected):
    assert changes(**overlay) == expected


def test_a_new_order_is_a_change():
    assert {kind for kind, *_ in changes(order=["slow", "fast"])} == {"reorders"}


def test_how_a_graph_was_written_is_no_change():
    assert changes(nodes={"fast": Leaky(rate=0.5)}) == []
    flat = sf.parse_graph(sf.load_graph("sapience_plus").to_yaml())
    assert str(sf.diff("sapience_plus", flat)) == "The graphs are the same."


def test_the_preface_of_2020():
    text = str(sf.diff("sapience_2009", "sapience_2020"))
    for line in ("node archive: DataArchive", "node decider: Pvlv => ActorCritic", "phase doze: "):
        assert line in text
    assert 'sequence.nodes: ["root"] => "all"' in text
    assert "after handover: drops beliefs.learn" in text
