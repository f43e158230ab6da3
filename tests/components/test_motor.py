import numpy as np
import pytest
from gymnasium import spaces
from numpy.testing import assert_allclose

import sapience_flow as sf

from parts import one_node

ACTION = sf.Size.of(
    [
        sf.Segment("gear", (2,), "choice"),
        sf.Segment("torque", (2,), "real", (-2, 0), (2, np.inf)),
        sf.Segment("light", (), "integer", (0,), (1,)),
    ]
)
LIMITED = """
format: 1
extends: sapience_plus
nodes:
  limiter: {type: Limiter, low: -1, change: 0.25}
edges: [handover.action -> limiter.wanted, executed -> limiter.executed]
outputs: {action: limiter.action}
"""


def test_each_group_spans_its_part_of_the_action_and_keeps_its_option(device):
    inputs = {"choices": "float32[4 of 10]", "executed": ("float32[n]", (ACTION,))}
    flow = one_node("MotorOutput", "step recognise", inputs, {"levels": 3}, device=device)
    actions = []
    for picks in ([0, 2], [1, 4, 6, 9], [0]):
        flow.tick(choices=np.isin(range(10), picks), executed=[0, 1, -0.9, 7, 1])
        actions.append(flow["it.action"].tolist())
    assert actions == [[1, 0, -2, 0, 0], [0, 1, 2, 1, 1], [1, 0, 2, 1, 1]]
    assert np.flatnonzero(flow["it.recognised"]).tolist() == [1, 3, 7, 9]


def test_choices_among_other_options_are_refused():
    inputs = {"choices": "float32[4 of 9]"}
    with pytest.raises(sf.FlowError, match=r"It needs 'gear' \(2\), .* but gets"):
        one_node("MotorOutput", "step", inputs, sizes={"n": ACTION})


def test_the_limiter_holds_range_and_change_but_lets_choices_through(device):
    inputs = dict.fromkeys(("wanted", "executed"), ("float32[n]", (ACTION,)))
    flow = one_node(
        "Limiter", "step", inputs, {"high": [0, 0, 9, 3, 9], "change": 0.5}, device=device
    )
    flow.tick(wanted=[0, 1, 5, 9, 0.2], executed=[1, 0, 1.75, 5, 1])
    assert flow["it.action"].tolist() == [0, 1, 2, 3, 0.5]


@pytest.mark.parametrize("limits", [{"low": 1, "high": 0}, {"change": -1}, {"low": [0, 0]}])
def test_impossible_limits_are_refused(limits):
    with pytest.raises(sf.FlowError, match=r"No action fits|`low` has 2 entries"):
        one_node("Limiter", "step", dict.fromkeys(("wanted", "executed"), "float32[3]"), limits)


def test_a_limited_agent_never_jumps_even_between_episodes():
    def actions(graph):
        agent, taken = sf.Agent(graph, spaces.Box(-1, 1, (1,)), spaces.Box(-2, 2, (1,))), []
        for tick in range(300):
            action = agent.step([0], 0, tick % 10 == 9)
            taken += [] if tick % 10 == 9 else list(action)
        return np.array(taken)

    limited, free = actions(sf.parse_graph(LIMITED)), actions("sapience_plus")
    assert np.abs(np.diff(limited)).max() == 0.25 < np.abs(np.diff(free)).max()
    assert limited.min() == -1 > free.min()


def test_the_archive_keeps_what_the_body_did_rather_than_what_was_chosen():
    agent = sf.Agent("no_memory", spaces.Box(-1, 1, (1,)), spaces.Box(-2, 2, (1,)))
    chosen = [agent.step([0], executed=[1.7] if tick >= 10 else None) for tick in range(20)]
    kept = agent.flow["archive.choices"][1:20]
    places = kept.argmax(1) + kept.max(1) - 2
    assert_allclose(2 * places, [*np.ravel(chosen[:9]), *[1.7] * 10], atol=1e-6)
    assert min(chosen[10:]) < 1.7
