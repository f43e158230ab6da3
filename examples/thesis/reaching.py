"""Section 10.3: does Sapience learn to reach, from its camera and its joints alone?"""

from importlib.util import find_spec
from pathlib import Path

import numpy as np

import sapience_flow as sf

import lab
import reachers
from inverse_kinematics import reach
from ppo import Ppo
from reachers import AGENT, LONG, Reacher, Script

BLINDFOLDED = Reacher("blindfolded", "sapience_plus", body_args={"pixels": 0})
FIXED = [
    Script("random", lambda body, _: body.action_space.sample()),
    Reacher("reflexes", "no_decider"),
    Script("inverse kinematics", reach),
]
FIXED_TICKS, CONTROL_SEEDS = 6_000, 3
TARGETS = {"blindfolded": 2, "PPO": 2, "random": 5, "reflexes": 5, "inverse kinematics": 0.25}
"""How many times each one's rate the agent's should be."""


def main(quick: bool, out: Path, ticks: int = LONG, seeds: int = 5) -> dict[str, sf.Array]:
    """Each contender's rate on each seed: in the last tenth of its life, if it learns."""
    ticks, seeds = (200, 1) if quick else (ticks, seeds)
    curves, controls = reachers.touch_rates([AGENT], ticks, seeds, out), [BLINDFOLDED]
    if find_spec("stable_baselines3") and not quick:
        controls.append(Ppo("PPO", gaze=False))
        curves |= reachers.touch_rates([Ppo("PPO with the gaze", gaze=True)], ticks, 1, out)
    curves |= reachers.touch_rates(controls, ticks, min(seeds, CONTROL_SEEDS), out)
    fixed = reachers.touch_rates(FIXED, min(ticks, FIXED_TICKS), seeds, out)
    rates = {name: reachers.at_last(table) for name, table in curves.items()}
    rates |= {name: table.mean(axis=1) for name, table in fixed.items()}

    with lab.plotting(out / "reaching.png", figsize=(8, 3.6)) as axes:
        for name, style in zip(fixed, (":", "-.", "--"), strict=True):
            axes.axhline(np.median(rates[name]), color="0.4", linestyle=style, label=name)
        reachers.draw(axes, curves, ticks)
        axes.legend(frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))
    own, rows = np.median(rates[AGENT.name]), []
    for name, scores in rates.items():
        median = np.median(scores)
        ratio = f"{own / median:.2f}" if median else ""
        rows.append([name, f"{median:.1f}", lab.summary(scores, 1), ratio, TARGETS.get(name, "")])
    lab.print_table(
        ["Touches in 1,000 ticks", "Median", "Mean", "The agent's ratio", "Target"], rows
    )
    return rates


if __name__ == "__main__":
    main(**reachers.options(__doc__))
