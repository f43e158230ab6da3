"""Can a linear read-out find the ball in the beliefs, with the gaze and without it?"""

from pathlib import Path

import gymnasium
import numpy as np
from sklearn.linear_model import RidgeCV

import sapience_flow as sf

import lab
import reachers
from curiosity import CURIOUS
from reachers import BODY, SENSES, SHORT, Reacher

READ = {"beliefs, with no gaze": Reacher("no_gaze", "no_gaze"), "beliefs": CURIOUS[0]}
"""Two short lives of the other experiments. The main one's agent is ten times as old."""


def glimpses(count: int) -> tuple[list[dict[str, sf.Array]], sf.Array]:
    """What is sensed a few random moves into each of many episodes, and where the ball then is."""
    seen, targets = [], []
    with gymnasium.make(BODY, **SENSES) as body:
        body.action_space.seed(0)
        for seed in range(count):
            body.reset(seed=seed)
            action = body.action_space.sample()
            senses, *_, facts = [body.step(action) for _ in range(3)][-1]
            seen.append(senses)
            targets.append(facts["target"][1:])
    return seen, np.array(targets)


def beliefs(agent: sf.Agent, seen: list[dict[str, sf.Array]]) -> sf.Array:
    with agent:
        agent.freeze()
        return np.array([agent.flow["beliefs.likelihood"] for _ in map(agent.step, seen)])


def miss(features: sf.Array, targets: sf.Array) -> float:
    """The median error in centimetres, sideways and upwards, on the last quarter."""
    cut = len(targets) * 3 // 4
    ridge = RidgeCV(np.logspace(-3, 2, 6)).fit(features[:cut], targets[:cut])
    return 100 * np.median(np.linalg.norm(ridge.predict(features[cut:]) - targets[cut:], axis=1))


def main(quick: bool, out: Path, ticks: int = SHORT, seeds: int = 3) -> dict[str, list[float]]:
    ticks, seeds, count = (200, 1, 100) if quick else (ticks, seeds, 1_600)
    seen, targets = glimpses(count)
    misses = {
        "nothing": [miss(np.zeros((count, 1)), targets)],
        "pixels": [miss(np.array([senses["vision"].ravel() for senses in seen]), targets)],
    }
    for name, reacher in READ.items():
        agents = (reachers.grown(reacher, ticks, seed, out) for seed in lab.seeds(seeds))
        misses[name] = [miss(beliefs(agent, seen), targets) for agent in agents]
    rows = [[name, lab.summary(own, 1)] for name, own in misses.items()]
    lab.print_table(["Read from", "Median miss, in cm"], rows)
    return misses


if __name__ == "__main__":
    main(**reachers.options(__doc__))
