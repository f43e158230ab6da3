"""Classical conditioning: cues come on at one tick, and stay on until the reward's.

The delay line takes their onsets, so that each tick of a trial has a code of its own.
"""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import sapience_flow as sf

from parts import one_node

GRAPH = """
format: 1
inputs:
  cues: float32[3 of 3]
  onsets: float32[3 of 3]
  reward: float32[]
  offered: float32[1]
nodes:
  sequence: {type: SequentialMemory, taps: 4}
  decider: {type: Pvlv}
edges:
  - onsets -> sequence.belief
  - cues -> decider.belief
  - sequence.history -> decider.history
  - reward -> decider.reward
  - offered -> decider.offered
order: [sequence.read, sequence.shift, decider, decider.criticise]
outputs: {dopamine: decider.dopamine}
"""
A, B, X = np.eye(3)
CUE, REWARD, TICKS = 2, 5, 8


@pytest.fixture(params=["revised", "paper"])
def subject(request):
    graph = sf.parse_graph(GRAPH, overrides={"decider.form": request.param})
    return lambda: sf.Flow(graph)


def trial(flow, cues, reward):
    shown, rewards = np.zeros((TICKS, 3)), reward * (np.arange(TICKS) == REWARD)
    shown[CUE : REWARD + 1] = cues
    onsets = np.outer(np.arange(TICKS) == CUE, cues)
    flow.reset(episode=True)
    return flow.run(cues=shown, onsets=onsets, reward=rewards, offered=np.ones((TICKS, 1)))[
        "dopamine"
    ]


def trained(flow, *trials, times=100):
    for _ in range(times):
        for cues, reward in trials:
            trial(flow, cues, reward)
    return flow


def probe(flow, cues, reward=0):
    twin = flow.copy()
    twin.learning = False
    return trial(twin, cues, reward)


def test_acquisition_moves_the_burst_from_the_reward_to_the_cue(subject):
    naive, expert = probe(subject(), A, 1), probe(trained(subject(), (A, 1)), A, 1)
    assert_allclose(naive[[CUE, REWARD]], [0, 0.5], atol=0.01)
    assert expert[CUE] > 0.4
    assert expert[REWARD] < 0.1


def test_an_omitted_reward_gives_a_dip_at_its_usual_time(subject):
    dopamine = probe(trained(subject(), (A, 1)), A)
    assert dopamine[REWARD] < -0.35
    assert dopamine[: REWARD + 1].argmin() == REWARD
    assert abs(probe(trained(subject(), (A, 0)), A)[REWARD]) < 0.01


def test_extinction():
    flow = trained(sf.Flow(sf.parse_graph(GRAPH)), (A, 1))
    rested = trained(flow.copy(), (0 * A, 0))
    assert probe(trained(flow, (A, 0)), A)[CUE] < 0.05 < 0.4 < probe(rested, A)[CUE]


def test_blocking(subject):
    blocked = trained(trained(subject(), (A, 1)), (A + B, 1))
    control = trained(subject(), (A + B, 1))
    assert probe(blocked, B)[CUE] < 0.05 < 0.2 < probe(control, B)[CUE]


def test_overshadowing(subject):
    faint = 0.5 * B
    together, alone = trained(subject(), (A + faint, 1)), trained(subject(), (faint, 1))
    assert probe(together, faint)[CUE] < 0.15 < 0.3 < probe(together, A)[CUE]
    assert probe(alone, faint)[CUE] > 0.4


def test_conditioned_inhibition():
    def taught(unrewarded):
        return trained(sf.Flow(sf.parse_graph(GRAPH)), (A, 1), (unrewarded, 0), times=200)

    inhibited, control = taught(A + X), taught(X)
    assert probe(inhibited, X)[CUE] < -0.3 < 0.3 < probe(inhibited, A)[CUE]
    assert abs(probe(control, X)[CUE]) < 0.05


@pytest.mark.parametrize("form", ["revised", "paper"])
def test_the_critic_equals_a_float64_calculation(form, device):
    inputs = {"belief": "float32[3 of 3]", "history": "float32[2 of 2]", "offered": "float32[1]"}
    inputs |= dict.fromkeys(("reward", "curiosity"), "float32[]")
    flow = one_node("Pvlv", "step criticise", inputs, {"form": form}, device=device)
    rng, timed = np.random.default_rng(0), np.arange(5) >= 3
    weights, last, before, bored, gates = np.zeros((4, 5)), (0, 0), np.zeros(5), 0, set()
    for reward in rng.choice([0, 0, 0.01, 2, 1, -0.8], 80):
        x, curiosity = rng.random(5) * (rng.random(5) < 0.6), rng.normal()
        flow.tick(belief=x[:3], history=x[3:], reward=reward, curiosity=curiosity, offered=[1])
        pvi, pvr, lve, lvi = np.clip(0.5 + weights @ x, 0, 1)
        pve, reinforced = 0.5 + 0.5 * np.clip(reward, -1, 1), abs(reward) > 0.05
        if form == "revised":
            gate, now = reinforced or pvr > 0.7, (pve - pvi, lve - max(lvi, 0.1))
            dopamine, last = (now[0] - last[0], (0, 0)) if gate else (now[1] - last[1], now)
        else:
            gate = not (0.2 <= pve <= 0.8 and 0.2 <= pvi <= 0.8)
            dopamine = (weights[2] - weights[3]) @ np.maximum(x - before, 0) + gate * (pve - pvi)
        assert flow["it.dopamine"] == pytest.approx(dopamine + curiosity - bored, abs=1e-3)
        expectation = (1 if reinforced else 0.5) - pvr
        changes = [0.1 * (pve - pvi), 0.2 * expectation * (1 if expectation > 0 else 0.01)]
        changes += [gate * 0.1 * (pve - lve), gate * 0.001 * (pve - lvi)]
        for unit, change in enumerate(changes):
            own = x * (timed if unit < 2 else ~timed)
            weights[unit] += change * own / max(own @ own, 1e-12)
        before, bored, gates = x, curiosity, gates | {bool(gate)}
    assert gates == {False, True}
