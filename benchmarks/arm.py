"""The time of a step of the arm, and of the agent that lives in it.

Usage: arm.py [TABLE ...]
"""

import time

import gymnasium
import numpy as np

import sapience_flow as sf

from tables import heading, main, row

BODIES = {
    "Reaching, with `skin=0`": ("sapience_flow.bodies:sapience/ArmReach-v0", {"skin": 0}),
    "Free play, with every sense": ("sapience_flow.bodies:sapience/ArmPlay-v0", {}),
}
YOUTH, TICKS = 10_000, 25_000


def living() -> None:
    heading("ms a step", "Body", "`sapience_plus` in its first 10,000", "In its next 15,000")
    for title, (name, arguments) in BODIES.items():
        with gymnasium.make(name, **arguments) as body:
            agent, marks = sf.Agent.for_body("sapience_plus", body), np.zeros((TICKS, 3))
            action = agent.step(body.reset(seed=0)[0])
            for mark in marks:
                mark[0] = time.perf_counter()
                *felt, _ = body.step(action)
                mark[1] = time.perf_counter()
                action = agent.step(*felt)
                mark[2] = time.perf_counter()
                action = agent.step(body.reset()[0]) if felt[-1] else action
        moving, thinking = 1e3 * np.diff(marks).T
        row(title, *(f"{own.mean():.2f}" for own in (moving, *np.split(thinking, [YOUTH]))))


if __name__ == "__main__":
    main(living)
