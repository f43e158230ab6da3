"""Steps until the mean of the last 20 training episodes reaches each task's bar.

Usage: learning.py [TABLE ...]
"""

from functools import partial
from statistics import fmean, median

from scipy.stats import mannwhitneyu

import peers
from tables import SEEDS, heading, main, over_seeds, row, steps
from tasks import DISGUISES, HELD_OUT, TARGETED, TASKS, UNTARGETED, WINDOW, learn

TIMED = ("CartPole", "Acrobot", "MountainCar", "Pendulum", "LunarLander")
REMOVALS = {
    "no_beliefs": "Pendulum",
    "no_sequence": "FrozenLake8x8, not slippery",
    "no_decider": "MountainCar",
    "no_habits": "MountainCar",
    "no_memory": "RepeatFirstEasy",
    "no_archive": "MountainCar",
}


def counts(trial: partial) -> list[float]:
    return [score.steps_to_bar for score in over_seeds(trial)]


def against_ppo() -> None:
    """One run at a time, since it is timed. PPO gets the first three seeds."""
    heading("Task", "Bar", "Target", "Steps", "PPO's steps", "CPU seconds", "PPO's", "Share")
    for name in TIMED:
        ours, theirs = [learn(name, s) for s in SEEDS], [peers.ppo(name, s) for s in SEEDS[:3]]
        seconds = [median(score.seconds_to_bar for score in side) for side in (ours, theirs)]
        taken = (steps([score.steps_to_bar for score in side]) for side in (ours, theirs))
        times = (f"{value:.2f}" for value in (*seconds, seconds[0] / seconds[1]))
        row(name, TASKS[name].bar, f"{TASKS[name].target:,}", *taken, *times)


def other_tasks() -> None:
    heading("Task", "Bar", "Target", "Steps", "Slowest seed", "Peer", "Its steps")
    for name in [name for name in TARGETED if name not in TIMED]:
        target, peer = TASKS[name].target, ("", "")
        if target is None:
            if name in peers.PPO_SETTINGS:
                title, trial = "PPO", partial(peers.ppo, name)
            else:
                settings = peers.tune_q_learning(name)
                title, trial = "Q-learning", partial(peers.q_learning, name, **settings)
            theirs = counts(trial)
            target, peer = median(theirs) / 2, (title, steps(theirs))
        ours = counts(partial(learn, name))
        row(name, TASKS[name].bar, f"{target:,.0f}", steps(ours), steps([max(ours)]), *peer)


def untargeted() -> None:
    against_budgets(UNTARGETED)


def held_out() -> None:
    against_budgets(HELD_OUT)


def against_budgets(tasks: dict) -> None:
    heading("Task", "Bar", "Budget", "Steps", "Last return")
    for name, task in tasks.items():
        scores = over_seeds(partial(learn, name))
        last = median(fmean(score.returns[-WINDOW:]) for score in scores)
        taken = steps([score.steps_to_bar for score in scores])
        row(name, task.bar, f"{task.budget:,}", taken, f"{last:.3g}")


def disguised() -> None:
    names = ("CartPole", "MountainCar", "Pendulum")
    heading("", *names)
    for disguise in DISGUISES:
        row(disguise, *(steps(counts(partial(learn, name, disguise=disguise))) for name in names))


def without_each_part() -> None:
    heading("Graph", "Task", "Steps", "With the part", "p")
    for graph, name in REMOVALS.items():
        without, whole = counts(partial(learn, name, graph=graph)), counts(partial(learn, name))
        chance = mannwhitneyu(without, whole, alternative="greater").pvalue
        row(f"`{graph}`", name, steps(without), steps(whole), f"{chance:.1g}")


if __name__ == "__main__":
    main(against_ppo, other_tasks, untargeted, held_out, disguised, without_each_part)
