"""The dense arithmetic of `thesis_runtime.py`, for a population, compiled by JAX."""

import os
import time

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"

import jax
import jax.numpy as jnp

LEARNED = {
    "root": (400, 387),
    "predictor": (400, 553),
    "actor": (498, 2415),
    "eligibility": (498, 2415),
    "habits": (438, 1862),
}
GIVEN = {
    "patch_centres": (16, 9, 64),
    "patches": (16, 1, 64),
    "joint_centres": (42, 9),
    "joints": (42, 1),
    "below": (387,),
    "context": (2415,),
    "error": (400,),
    "gradient": (498,),
}


def tick(learned: dict, given: dict) -> tuple[dict, tuple]:
    root, predictor, actor, eligibility, habits = (learned[name] for name in LEARNED)
    below, context, error = given["below"], given["context"], given["error"] / 1e6
    results = (
        jnp.exp(-((given["patch_centres"] - given["patches"]) ** 2).sum(-1)),
        jnp.exp(-((given["joint_centres"] - given["joints"]) ** 2)),
        root @ below,
        error @ root,
        predictor @ context[:553],
        actor @ context,
        habits @ context[:1862],
    )
    eligibility = 0.9 * eligibility + jnp.outer(given["gradient"] / 1e6, context)
    return {
        "root": root.at[:2].add(1e-6 * jnp.sign(below - root[:2])),
        "predictor": predictor + jnp.outer(error, context[:553]),
        "actor": actor + 1e-6 * eligibility,
        "eligibility": eligibility,
        "habits": habits.at[0].add(1e-6 * context[:1862]),
    }, results


def agent_ticks_a_second(agents: int, ticks: int = 30) -> float:
    """The best of three rounds, with the weights updated in place."""
    learned, given = (
        {name: jax.random.uniform(jax.random.key(0), (agents, *shapes[name])) for name in shapes}
        for shapes in (LEARNED, GIVEN)
    )
    step, seconds = jax.jit(jax.vmap(tick), donate_argnums=0), []
    for _ in range(4):
        started = time.perf_counter()
        for _ in range(ticks):
            learned, results = step(learned, given)
        jax.block_until_ready((learned, results))
        seconds.append(time.perf_counter() - started)
    return agents * ticks / min(seconds)
