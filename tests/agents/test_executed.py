import copy

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import sapience_flow as sf

from parts import Leaky

ONE = spaces.Discrete(1)
BOX = spaces.Box(-100, 100, (2,))
DICT = spaces.Dict(arm=BOX, grip=spaces.Discrete(2))


class Creep(sf.Component):
    """Asks for one more than was executed, and keeps the last four first entries that it saw."""

    executed = sf.Input("float32[m]")
    action = sf.Output("float32[m]")
    seen = sf.State("float32[4]", learned=True)

    def step(self):
        self.action = self.executed + 1
        self.seen = self.xp.concatenate([self.seen[1:], self.executed[:1]])


def creeping(type="float32[m]"):
    return sf.Graph(
        inputs={"executed": type},
        nodes={"c": Creep()},
        edges=["executed -> c.executed"],
        outputs={"action": "c.action"},
    )


def test_it_is_zero_then_the_last_action_unless_the_caller_says_otherwise(device):
    agent = sf.Agent(creeping(), ONE, BOX, device=device)
    for executed in (None, None, [7, 7], None):
        agent.step(0, executed=executed)
    assert agent.flow["c.seen"].tolist() == [0, 1, 7, 8]


def test_an_episodes_first_step_gets_what_the_last_step_got(tmp_path):
    agent = sf.Agent(creeping(), ONE, BOX)
    agent.step(0)
    agent.step(0, terminated=True, executed=[5, 5])
    agent.save(tmp_path / "a.sflow")
    loaded = sf.Agent.load(tmp_path / "a.sflow", components=[Creep])
    for twin in (copy.deepcopy(agent), loaded, agent):
        twin.step(0)
        twin.step(0, truncated=True)
        twin.step(0)
        assert twin.flow["c.seen"].tolist() == [5, 5, 6, 6]


def test_it_has_the_segments_of_the_whole_action_space():
    agent = sf.Agent(creeping(), ONE, DICT)
    segments = agent.flow.graph.plan.inputs["executed"].type.axes[0].segments
    assert [(s.name, s.kind, s.high) for s in segments] == [
        ("action.arm", "real", (100, 100)),
        ("action.grip", "choice", ()),
    ]
    agent.step(0, executed={"arm": [3, 4], "grip": 1})
    assert agent.flow["c.action"].tolist() == [4, 5, 1, 2]


def test_outputs_for_each_key_are_put_together():
    graph = sf.Graph(
        inputs={"executed": "float32[m]", "observation": "float32[2]"},
        nodes={"half": Leaky(rate=0.5)},
        edges=["observation -> half.x"],
        outputs={"grip": "half.y", "arm": "observation"},
    )
    agent = sf.Agent(graph, BOX, DICT)
    agent.step([2, 4])
    assert agent.flow["executed"].tolist() == [2, 4, 1, 2]


@pytest.mark.parametrize("bad", [[1], [1, np.nan], [1, None], "up"])
def test_a_malformed_one_is_named_and_changes_nothing(bad):
    agent = sf.Agent(creeping(), ONE, BOX)
    agent.step(0)
    with pytest.raises(sf.FlowError, match="executed"):
        agent.step(0, executed=bad)
    assert (agent.flow.ticks, agent.step(0).tolist()) == (1, [2, 2])


def deaf():
    return sf.Graph(
        nodes={"l": Leaky()},
        inputs={"observation": "float32[2]"},
        edges=["observation -> l.x"],
        outputs={"action": "l.y"},
    )


def test_a_graph_must_declare_it_as_a_vector_of_floats():
    with pytest.raises(sf.FlowError, match="The graph has no input 'executed'"):
        sf.Agent(deaf(), BOX, BOX).step([0, 0], executed=[0, 0])
    with pytest.raises(sf.FlowError, match=r"Declare it float32\[m\]"):
        sf.Agent(sf.Graph(extends=deaf(), inputs={"executed": "int32[m]"}), BOX, BOX)


class Stiff(gymnasium.Env):
    """It moves no further than 2, and says so when it has been asked to."""

    observation_space = action_space = BOX

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return np.zeros(2), {}

    def step(self, action):
        return np.zeros(2), 0.0, False, False, {"executed": [2, 2]} if action[0] > 2 else {}


def test_a_run_passes_on_what_the_body_reports_if_the_graph_wants_it(tmp_path):
    first = sf.run(creeping(), Stiff(), ticks=3, out=tmp_path / "run")
    assert first.agent.flow["c.seen"].tolist() == [0, 1, 2, 2]
    again = sf.run(creeping(), Stiff(), ticks=4, out=tmp_path / "run", resume=True)
    assert again.agent.flow["c.seen"].min() > 0

    class Stuck(Stiff):
        def step(self, action):
            return super().step([9])

    assert sf.run(deaf(), Stuck(), ticks=2).ticks == 2
