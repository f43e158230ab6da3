"""Agents with parameters of their own, and episodes that end for only some."""

from functools import cached_property

import numpy as np
import pytest

import sapience_flow as sf

from parts import ALL, SMOOTH, Learner, parse, ramp


class Decay(sf.Component):
    """Its kernel reads a derived number, and its setup a parameter."""

    halflife: sf.Positive = 1.0
    start: float = 0.0
    x = sf.Input("float32[n]")
    y = sf.Output("float32[n]")

    @cached_property
    def kept(self) -> float:
        return 0.5 ** (1 / self.halflife)

    def setup(self):
        self.y = self.start + self.kept * self.rng.random(len(self.y))

    @sf.kernel
    def step(self):
        for i in sf.lanes(len(self.y)):
            self.y[i] = self.kept * self.y[i] + self.x[i]


class Window(sf.Component):
    seconds: float = 1.0
    weights: tuple[float, ...] = (1.0,)
    y = sf.Output("float32[length]")

    @property
    def length(self) -> int:
        return round(2 * self.seconds)

    def step(self):
        self.y = self.seconds * sum(self.weights)


GRAPH = """
format: 1
params: {rate: 0.5, period: 1, lag: 1, width: 2, spare: 0}
inputs:
  signal: float32[width]
nodes:
  fast: {type: Leaky, rate: $rate, every: $period}
  inner:
    graph:
      params: {halflife: 2}
      inputs: {x: "float32[n]"}
      nodes: {decay: {type: Decay, halflife: $halflife}}
      edges: [x -> decay.x]
      outputs: {y: decay.y}
  window: {type: Window, weights: [1, $rate]}
edges:
  - signal -> fast.x
  - {from: fast.y, to: inner.x, delay: $lag}
outputs: {y: inner.y, window: window.y}
"""
VARY = {
    "rate": np.array([0.1, 0.9, 0.1]),
    "inner.halflife": [1, 3.5, 7],
    "inner.decay.start": range(3),
    "window.seconds": (1.0, 1.1, 0.9),
}


def graph(**overrides):
    return parse(GRAPH, Decay, Window, overrides=overrides)


def play(flow):
    signal = ramp(4, 2)
    return flow.run(signal=np.stack([signal] * flow.agents, 1) if flow.agents else signal)


@pytest.mark.parametrize("device", ["cpu", "python", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_each_agent_is_the_lone_one_with_its_overrides(device):
    together = play(sf.Flow(graph(), seed=5, agents=3, vary=VARY, device=device))
    for k in range(3):
        own = graph(**{name: values[k] for name, values in VARY.items()})
        for name, alone in play(sf.Flow(own, seed=5 + k, device=device)).items():
            np.testing.assert_array_equal(together[name][:, k], alone)


def test_it_outlasts_saving_copying_and_resetting(tmp_path):
    flow = sf.Flow(graph(), agents=3, vary=VARY)
    first = play(flow)
    flow.save(tmp_path / "a.sflow")
    twins = flow.copy(), sf.Flow.load(tmp_path / "a.sflow", components=[*ALL, Decay, Window])
    second = play(flow)
    for twin in twins:
        assert twin.vary["window.weights"] == [[1, 0.1], [1, 0.9], [1, 0.1]]
        np.testing.assert_equal(play(twin), second)
        twin.reset()
        np.testing.assert_equal(play(twin), first)


@pytest.mark.parametrize(
    ("vary", "message"),
    [
        ({"window.seconds": [1, 2]}, "agent 1: it changes the size 'length' of window"),
        ({"width": [2, 3]}, "width: it sizes signal"),
        ({"period": [1, 2]}, "`every` is the varied 'period'.*share all sizes"),
        ({"lag": [1, 2]}, "`delay` is the varied 'lag'"),
        ({"fast.type": ["Leaky", "Add"]}, "share all sizes, wiring and order"),
        ({"rate": [0.1]}, "1 values for 2 agents"),
        ({"rate": 0.1}, "give a list"),
        ({"rate": [0.1, 2]}, "rate for agent 1: rate is 2"),
        ({"rate": [np.nan, 0.1]}, "rate for agent 0: rate is nan"),
        ({"fast.rat": [0, 1]}, "Did you mean 'rate'"),
        ({"fats.rate": [0, 1]}, "Did you mean 'fast'"),
        ({"spare": [0, 1]}, "no node uses it"),
        ([0, 1], "as a mapping"),
    ],
)
def test_what_cannot_be_varied_is_refused(vary, message):
    with pytest.raises(sf.FlowError, match=message):
        sf.Flow(graph(), agents=2, vary=vary)


def test_a_lone_flow_has_no_agents_to_vary_or_choose():
    with pytest.raises(sf.FlowError, match="agents=N"):
        sf.Flow(graph(), vary={"rate": [0.1]})
    with pytest.raises(sf.FlowError, match="agents=N"):
        sf.Flow(graph()).reset(episode=True, agents=[0])


@pytest.mark.parametrize("which", [[0, 2], [True, False, True]])
def test_an_episode_ends_for_only_some_agents(which, device):
    both = sf.Graph(extends=parse(SMOOTH), nodes={"fast": Learner()})
    flow = sf.Flow(both, agents=3, device=device)
    play(flow)
    ended, going = flow.copy(), flow.copy()
    ended.reset(episode=True)
    flow.reset(episode=True, agents=which)
    found, ended, going = (play(each)["smooth"] for each in (flow, ended, going))
    assert (ended != going).all()
    np.testing.assert_array_equal(found, np.where([[1], [0], [1]], ended, going))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"episode": True, "agents": [3]}, "no agent 3"),
        ({"episode": True, "agents": [-1]}, "no agent -1"),
        ({"episode": True, "agents": [True]}, "or 3 flags"),
        ({"episode": True, "agents": [0.5]}, "give their numbers"),
        ({"agents": [0]}, "episode=True"),
    ],
)
def test_a_bad_choice_of_agents_is_refused(options, message):
    with pytest.raises(sf.FlowError, match=message):
        sf.Flow(parse(SMOOTH), agents=3).reset(**options)
