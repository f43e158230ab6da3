from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import sapience_flow as sf
from sapience_flow.graph.catalogue import find_graph, graph_names

from scenes import by_tick, film

PARTS = {"beliefs", "sequence", "decider", "habits", "memory", "archive"}
SECTION_3_3 = {
    "1a": "beliefs",
    "1b": "beliefs.weigh",
    "1c": "beliefs.expect",
    "1d": "beliefs.believe",
    "1e": "beliefs.learn",
    "1f": "curiosity",
    "2a": "sequence",
    "2b": "sequence.learn",
    "2c": "sequence.shift",
    "2d": "sequence.predict",
    "3a": "decider",
    "3b": "decider.criticise",
    "3c": "decider.reinforce",
    "4a": "habits",
    "4b": "habits.learn",
    "5a": "memory",
    "5b": "memory.store",
    "5c": "memory.recall",
}


def links(name, delay):
    wires = (w for w in sf.load_graph(name).plan.wires if w.source.node and w.delay == delay)
    pairs = {(wire.source.node.path, wire.target.node.path) for wire in wires}
    return {f"{source} {target}" for source, target in pairs if {source, target} <= PARTS}


@pytest.mark.parametrize("name", ["sapience_2009", "thesis_runtime"])
def test_the_thesis_runs_in_the_order_of_section_3_3(name):
    plan = sf.load_graph(name).plan
    steps = [step for step in plan.steps if step.node.path in {*PARTS, "curiosity"}]
    assert [str(s) for s in steps if s.method != "drive"] == list(SECTION_3_3.values())
    assert [steps[0].method, steps[-3].method] == ["sense", "gate"]
    assert not plan.phases


def test_which_of_the_thesis_links_are_a_tick_late():
    late = {"sequence beliefs", "decider beliefs", "habits beliefs", "memory beliefs"}
    late |= {"memory decider", "memory habits"}
    assert links("sapience_2009", 1) == late | {"habits decider"}  # Which says what was overruled.
    at_once = {"beliefs sequence", "beliefs decider", "beliefs habits", "beliefs memory"}
    at_once |= {"sequence decider", "decider habits", "decider memory", "habits memory"}
    assert links("sapience_2009", 0) == at_once | {"memory decider"}  # Which lists the gates.


@pytest.mark.parametrize(
    ("name", "lag"), [("sapience_2009", 1), ("sapience_2020", 1), ("sapience_plus", 0)]
)
def test_when_a_decision_reaches_the_motors(name, lag):
    graph = sf.load_graph(name, overrides={"handover.fade": 1, "handover.waits": False})
    agent, chosen, actions = sf.Agent(graph, spaces.Box(-1, 1, (1,)), spaces.Discrete(4)), [], []
    for _ in range(100):
        actions.append(agent.step([0]))
        chosen.append(agent.flow["decider.choice"][:4])
    decided = [(tick, c.argmax()) for tick, c in enumerate(chosen[:-1]) if c.any() and tick > 2]
    assert len({option for _, option in decided}) == 4
    assert all(actions[tick + lag] == option for tick, option in decided)


def test_the_2020_overlay_makes_only_the_prefaces_three_changes():
    old, new = (
        {path: repr(node.component) for path, node in sf.load_graph(name).plan.nodes.items()}
        for name in ("sapience_2009", "sapience_2020")
    )
    assert {path for path in old | new if old.get(path) != new.get(path)} == {
        "sequence",
        "decider",
        "archive",
    }
    assert len(find_graph("sapience_2020", Path()).read_text().splitlines()) < 50


def test_sapience_plus_runs_all_six_parts():
    assert {step.node.path for step in sf.load_graph("sapience_plus").plan.wake} >= PARTS


@pytest.mark.parametrize("part", sorted(PARTS))
def test_an_overlay_removes_each_part(part):
    result = sf.run(f"no_{part}", "Pendulum-v1", ticks=400)
    assert part not in result.agent.flow.graph.plan.nodes
    assert len(result.returns) == 2


@pytest.mark.parametrize(
    ("base", "learner"), [("sapience_2009", "ActorCritic"), ("sapience_plus", "Pvlv")]
)
def test_the_learners_swap_and_still_learn(base, learner):
    graph = sf.Graph(
        extends=sf.load_graph(base), nodes={"decider": {"type": learner, "actor_rate": 0.01}}
    )
    body = gymnasium.make("sapience_flow.bodies:sapience/Signals-v0", hold=5)
    assert sf.run(graph, body, ticks=8_000).recent_return() > 5


def test_thesis_runtime_has_the_sizes_of_section_9_4_and_every_part_learns():
    flow = sf.Flow("thesis_runtime")
    assert len(flow["beliefs.radii"][0]) == 60
    assert (flow["beliefs.belief"].size, flow["decider.choice"].size) == (931, 498)
    assert flow["habits.belief"].size == 1862
    learned = ["beliefs.centres", "memory.contents"]
    learned += [f"{part}.weights" for part in ("sequence", "decider", "habits")]
    before = [flow[port] for port in learned]
    motors = np.array([flow.tick(**inputs)["motor"] for inputs in by_tick(film(0, 300))])
    assert all((flow[port] != old).any() for port, old in zip(learned, before, strict=True))
    assert motors.shape == (300, 42)
    assert 0 <= motors.min() < 0.1 < 0.9 < motors.max() <= 1


@pytest.mark.parametrize("name", sorted(set(graph_names()) - {"thesis_runtime"}))
def test_every_graph_sleeps_on_images_choices_and_gaps(name):
    eye = spaces.Box(0, 255, (45, 60, 3), np.uint8)
    senses = spaces.Dict(eye=eye, joints=spaces.Box(-1, 1, (3,)), gear=spaces.Discrete(3))
    motors = spaces.Tuple([spaces.Box(0, 5, (2,)), spaces.MultiDiscrete([2, 3])])
    graph = sf.load_graph(name, overrides={"retina.side": 12})
    agent, _ = sf.Agent(graph, senses, motors), senses.seed(0)
    for tick in range(260):
        observation = senses.sample() | {list(senses)[tick % 3]: None}
        assert agent.step(observation if tick % 7 else None, tick % 2) in motors
    assert agent.flow["scaler.ready"]
    spots = 4 * ("gaze" in agent.flow.graph.plan.nodes)
    assert agent.flow["retina.readings"].size == 9 * 12 * 3 + 6 + spots
