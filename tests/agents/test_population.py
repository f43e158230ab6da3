"""Agent k of a population in bodies is the lone agent with seed + k."""

import logging
import signal

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode, SyncVectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space, iterate

import sapience_flow as sf

from parts import AWKWARD_SPACES, ECHO, TINY_AGENT

VARY = {"it.rate": [0.1, 0.5, 0.9]}


class Dabbler(sf.Component):
    """Everything that it is given changes what it learns, and so how it acts."""

    rate: float = 0.3
    x = sf.Input("float32[n]", gaps=True)
    reward = sf.Input("float32[]")
    executed = sf.Input("float32[m]")
    action = sf.Output("float32[m]")
    trace = sf.State("float32[]")
    weights = sf.State("float32[m]", learned=True)

    def step(self):
        self.trace += self.xp.nansum(self.x) + self.reward
        self.weights += self.rate * self.xp.sin(self.trace + self.executed)
        self.action = self.xp.cos(self.weights) + self.rng.normal(size=len(self.action))


GRAPH = sf.Graph(
    inputs={"observation": "float32[n]", "reward": "float32[]", "executed": "float32[m]"},
    nodes={"it": Dabbler()},
    edges=["observation -> it.x", "reward -> it.reward", "executed -> it.executed"],
    outputs={"action": "it.action"},
)


class Walk(gymnasium.Env):
    """Its episodes are short and uneven, and it sometimes does other than it is told."""

    observation_space = spaces.Dict(place=spaces.Box(-99, 99, (1,)), side=spaces.Discrete(2))
    action_space = spaces.Tuple([spaces.Discrete(3, start=1), spaces.Box(-1, 1, (1,))])

    def __init__(self, blinks=False):
        self.blinks = blinks

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place = self.np_random.normal(size=1).astype(np.float32)
        return self.observe(), {"executed": (3, [1.0])}

    def observe(self):
        seen = {"place": self.place, "side": int(self.place[0] > 0)}
        if self.blinks and self.np_random.random() < 0.3:
            return {"place": np.ma.masked_less(self.place, 0), "side": None}
        return seen

    def step(self, action):
        slips = self.np_random.random() < 0.3
        action = (1, np.float32([0.5])) if slips else action
        self.place = self.place + np.float32(action[0] - 2) * action[1]
        over, late = abs(self.place[0]) > 1.5, self.np_random.random() < 0.1
        return self.observe(), self.place[0] / 3, over, late, {"executed": action} if slips else {}

    def export_state(self):
        return {"place": self.place}

    def import_state(self, arrays):
        self.place = arrays["place"]


gymnasium.register("Walk-v0", Walk, disable_env_checker=True)


def story(result, k=None):
    """What an agent has done, and all that it holds."""
    own, flow = result if k is None else result.each[k], result.agent.flow
    held = {path: flow[path][... if k is None else k] for path in flow.graph.plan.ports}
    return own.ticks, own.returns, own.ends, held


def vector(**options):
    return SyncVectorEnv([Walk] * 3, **options)


@pytest.mark.parametrize(
    ("body", "options"),
    [
        (lambda: "Walk-v0", {"agents": 3}),
        (lambda: "Walk-v0", {"agents": 3, "body_args": {"blinks": True}}),
        (vector, {}),
        (lambda: VectorWrapper(vector()), {}),
    ],
    ids=["named", "with gaps", "sync", "any vector"],
)
def test_each_agent_lives_as_it_would_alone(body, options, device):
    together = sf.run(GRAPH, body(), ticks=40, seed=7, vary=VARY, device=device, **options)
    assert len({len(own.ends) for own in together.each}) > 1  # So some have had to wait.
    for k, rate in enumerate(VARY["it.rate"]):
        graph = sf.Graph(extends=GRAPH, overrides={"it.rate": rate})
        lone = Walk(**options.get("body_args", {}))
        alone = sf.run(graph, lone, ticks=40, seed=7 + k, device=device)
        np.testing.assert_equal(story(together, k), story(alone))


def test_so_does_the_bundled_agent_through_its_sleeps():
    graph = sf.load_graph("sapience_plus", overrides=TINY_AGENT)
    rates = [0.02, 0.3]
    options = {"ticks": 150, "device": "cpu"}
    together = sf.run(graph, "CartPole-v1", agents=2, vary={"decider.trace": rates}, **options)
    assert together.agent.flow["archive.last_sleep"].all()
    for k, rate in enumerate(rates):
        own = sf.Graph(extends=graph, overrides={"decider.trace": rate})
        alone = sf.run(own, "CartPole-v1", seed=k, **options)
        np.testing.assert_equal(story(together, k), story(alone))


def test_a_population_is_stepped_by_hand_and_saved(tmp_path):
    envs = gymnasium.make_vec("CartPole-v1", 3, vectorization_mode="sync")
    agent = sf.Agent.for_body(GRAPH, envs, vary=VARY)
    actions, ends = agent.step(envs.reset(seed=0)[0]), []
    for tick in range(150):
        if tick == 30:
            agent.save(tmp_path / "a.sflow")
            agent = sf.Agent.load(tmp_path / "a.sflow", components=[Dabbler])
        observations, rewards, terminated, truncated, _ = envs.step(actions)
        actions = agent.step(observations, rewards, terminated, truncated)
        ends += [tick + 1 - len(ends)] if terminated[2] else []
    alone = sf.run(
        sf.Graph(extends=GRAPH, overrides={"it.rate": 0.9}), "CartPole-v1", ticks=150, seed=2
    )
    assert len(ends) > 1
    assert ends == alone.ends[: len(ends)]


@pytest.mark.parametrize("space", AWKWARD_SPACES, ids=str)
def test_a_batch_of_any_space_is_encoded_as_each_value_is_and_round_trips(space):
    agent, lone = sf.Agent(ECHO, space, space, agents=3), sf.Agent(ECHO, space, space)
    batches = batch_space(space, 3)
    batches.seed(0)
    for _ in range(5):
        batch = batches.sample()
        assert data_equivalence(agent.step(batch), batch, exact=True)
        for k, value in enumerate(iterate(batches, batch)):
            lone.step(value)
            assert (agent.flow["observation"][k] == lone.flow["observation"]).all()


def test_parts_keep_their_own_ports_and_axes():
    space = spaces.Dict(image=spaces.Box(0, 9, (2, 2)), switch=spaces.Discrete(2))
    graph = sf.Graph(
        inputs={"switch": "float32[n]", "image": "float32[r, c]", "executed": "float32[m]"},
        outputs={"switch": "switch", "image": "image"},
    )
    agent = sf.Agent(graph, space, space, agents=2)
    images = np.arange(8, dtype=np.float32).reshape(2, 2, 2)
    np.testing.assert_equal(agent.step(seen := {"image": images, "switch": np.array([1, 0])}), seen)
    assert agent.flow["executed"].tolist() == [[0, 1, 2, 3, 0, 1], [4, 5, 6, 7, 1, 0]]
    agent.step(seen, truncated=True, executed={"image": 0 * images, "switch": [9, 1]}, reported=[1])
    assert agent.flow["executed"].tolist() == [[0, 1, 2, 3, 0, 1], [0, 0, 0, 0, 0, 1]]


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ({"observation": [0, 1, 1]}, r"observation: expected shape \(2,\)"),
        ({"observation": [0, 5]}, "expected 0 to 1, got 5"),
        ({"reward": [0, np.nan]}, r"'reward'.*nan at \[1\]"),
        ({"terminated": [True]}, r"terminated: expected shape \(2,\)"),
        ({"executed": [0], "reported": [0]}, "a value for each of 2 agents"),
    ],
)
def test_a_bad_batch_is_refused(step, message):
    agent = sf.Agent(GRAPH, spaces.Discrete(2), spaces.Discrete(2), agents=2)
    with pytest.raises(sf.FlowError, match=message):
        agent.step(**{"observation": [0, 1], **step})
    assert agent.flow.ticks == 0


@pytest.mark.parametrize(
    ("body", "agents", "message"),
    [
        (lambda: vector(autoreset_mode=AutoresetMode.SAME_STEP), None, "SAME_STEP.*NEXT_STEP"),
        (lambda: VectorWrapper(vector(autoreset_mode="Disabled")), 3, "DISABLED.*NEXT_STEP"),
        (vector, 2, "2 agents, and this environment has 3"),
        (Walk, 2, "is one body"),
    ],
)
def test_a_body_that_does_not_suit_is_refused(body, agents, message):
    with pytest.raises(sf.FlowError, match=message):
        sf.run(GRAPH, body(), agents=agents)
    with pytest.raises(sf.FlowError, match=message):
        sf.Agent.for_body(GRAPH, body(), agents=agents)


@pytest.mark.parametrize("body", [lambda: "Walk-v0", lambda: "CartPole-v1", vector])
def test_a_resumed_run_equals_an_unbroken_one(body, tmp_path):
    options = {"agents": 3, "vary": VARY}
    for stop in (0, 1, 9, 9, 10, 25, 60):
        resumed = sf.run(GRAPH, body(), ticks=stop, out=tmp_path, resume=stop > 0, **options)
    unbroken = sf.run(GRAPH, body(), ticks=60, **options)
    for k in range(3):
        np.testing.assert_equal(story(resumed, k), story(unbroken, k))
    assert sorted(resumed.returns) == sorted(r for own in unbroken.each for r in own.returns)


def test_so_does_one_that_was_stopped_with_its_agents_at_different_steps(tmp_path):
    class Pressing(Walk):
        left = 70

        def step(self, action):
            Pressing.left -= 1
            if not Pressing.left:
                signal.raise_signal(signal.SIGINT)
            return super().step(action)

    def run(**options):
        return sf.run(GRAPH, SyncVectorEnv([Pressing] * 3), ticks=40, **options)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        run(out=tmp_path)
    signal.signal(signal.SIGINT, previous)
    resumed, unbroken = run(out=tmp_path, resume=True), run()
    for k in range(3):
        np.testing.assert_equal(story(resumed, k), story(unbroken, k))


def test_a_vector_that_hides_its_bodies_resumes_with_new_episodes(tmp_path, caplog):
    def run(**options):
        return sf.run(GRAPH, gymnasium.make_vec("CartPole-v1", 3), out=tmp_path, **options)

    first = run(ticks=50)
    with caplog.at_level(logging.WARNING):
        second = run(ticks=100, resume=True)
    assert "a new episode starts" in caplog.text
    assert second.returns[: len(first.returns)] == first.returns != second.returns
    assert [own.ticks for own in second.each] == [100] * 3


@pytest.mark.parametrize(
    ("options", "message"),
    [({"agents": 2}, "has agents 3, not 2"), ({}, "has agents 3"), ({"agents": 3}, "has vary")],
)
def test_another_population_does_not_resume_it(options, message, tmp_path):
    sf.run(GRAPH, "Walk-v0", ticks=1, agents=3, vary=VARY, out=tmp_path)
    with pytest.raises(sf.FlowError, match=message):
        sf.run(GRAPH, "Walk-v0", out=tmp_path, resume=True, **options)


def test_a_populations_figures_count_every_agent():
    each = [
        sf.Result(None, returns=r, ends=e) for r, e in [([1, 5], [3, 6]), ([2, 4, 9], [1, 2, 8])]
    ]
    result = sf.Result(None, each=each)
    assert result.recent_return(window=1) == 7
    assert [result.ticks_to(bar, window=1) for bar in (4, 5, 6)] == [6, 8, None]
