"""Section 10.4.1: do habits take reaching over, and hand it back when the ball changes colour?"""

from contextlib import nullcontext
from pathlib import Path

import gymnasium
import numpy as np

import sapience_flow as sf

import lab
import reachers
from reachers import AGENT, BODY, LONG, SENSES

BEFORE, AFTER = 2_000, 10_000
"""The ticks that a grown agent goes on for, with the white ball and then with the black."""


def go_on(agent: sf.Agent, before: int, after: int, seed: int, *, habits: bool) -> sf.Array:
    """For each tick, the touch rate and habit's share of the decisions."""
    silence = {"habits.choice": np.zeros_like(agent.flow["habits.choice"])}
    body = gymnasium.make(BODY, switch_at=before, **SENSES)
    with agent, body, nullcontext() if habits else agent.flow.clamp(silence):
        rewards = reachers.living(agent, body, before + after, seed)
        return np.transpose([(1_000 * reward, agent.flow["habits.share"]) for reward in rewards])


def main(quick: bool, out: Path, ticks: int = LONG, seeds: int = 5) -> dict[str, sf.Array]:
    ticks, seeds, before, after = (200, 1, 20, 20) if quick else (ticks, seeds, BEFORE, AFTER)
    reachers.touch_rates([AGENT], ticks, seeds, out)
    lifelong, switched, silenced = [], [], []
    for seed in lab.seeds(seeds):
        lifelong.append(
            sf.recordings(reachers.folder_of(AGENT, seed, out))["habits.share"].values[:ticks]
        )
        switched.append(
            go_on(reachers.grown(AGENT, ticks, seed, out), before, after, seed, habits=True)
        )
        silenced.append(
            go_on(reachers.grown(AGENT, ticks, seed, out), before, 0, seed, habits=False)
        )
    lifelong, (touches, shares) = np.array(lifelong), np.swapaxes(switched, 0, 1)

    share = "Habit's share of decisions"
    with lab.plotting(out / "hand_over.png", columns=3, figsize=(11, 3)) as (life, rate, switch):
        reachers.draw(life, {"in its life": lifelong}, ticks, share)
        reachers.draw(rate, {"around the switch": touches}, before + after)
        reachers.draw(switch, {"around the switch": shares}, before + after, share)
        for axes in (rate, switch):
            axes.axvline(before, color="0.4", linestyle=":")
    periods = {
        "With the white ball": slice(before),
        "Just after the switch": slice(before, 2 * before),
        "At the end": slice(-before, None),
    }
    rates = {name: touches[:, period].mean(axis=1) for name, period in periods.items()}
    rows = [
        [name, lab.summary(rates[name], 1), lab.summary(shares[:, period].mean(axis=1))]
        for name, period in periods.items()
    ]
    rates["Without habits"] = np.array(silenced)[:, 0].mean(axis=1)
    rows.append(["With the white ball and no habits", lab.summary(rates["Without habits"], 1), ""])
    lab.print_table([f"{before:,} ticks", "Touches in 1,000 ticks", share], rows)
    return rates | {"share": shares}


if __name__ == "__main__":
    main(**reachers.options(__doc__))
