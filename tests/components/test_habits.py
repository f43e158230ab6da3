import numpy as np
import pytest
from numpy.testing import assert_allclose

from parts import groups, one_node

INPUTS = {
    "belief": "float32[4 of 4]",
    "teacher": ("float32[2 of n]", (groups(2, 3),)),
    "dopamine": "float32[]",
    "routine": "bool[2]",
}


def test_learning_equals_a_float64_calculation(device):
    flow = one_node("Habits", "step learn", INPUTS, {"rate": 0.3}, device=device)
    rng, group = np.random.default_rng(0), np.repeat([0, 1], [2, 3])
    weights, square, last, relapses = np.zeros((4, 5)), 0, (np.ones(4), np.zeros(5)), 0
    for tick in range(1, 100):
        x, routine = np.eye(4)[tick % 2] + 0.1 * rng.random(4), rng.random(2) < 0.9
        teacher = np.eye(5)[[tick % 2, 4][rng.integers(2)]]
        dopamine = -1 if tick % 40 == 0 else 0.01
        flow.tick(belief=x, teacher=teacher, dopamine=dopamine, routine=routine)
        outputs, taught = x @ weights, group == group[teacher.argmax()]
        habit = (outputs > 0.9) & routine[group]
        assert flow["it.choice"].tolist() == habit.tolist()
        assert flow["it.share"] == pytest.approx(habit.sum() / (habit.sum() + ~habit[taught].any()))
        weights += 0.3 * np.outer(x, (teacher - outputs) * taught) / (x @ x)
        if dopamine < -3 * np.sqrt(square):
            weights -= 0.3 * np.outer(*last) / (last[0] @ last[0])
            relapses += last[1].sum()
        square, last = square + (dopamine**2 - square) / tick, (x, habit)
    assert_allclose(flow["it.weights"][:, :5], weights, atol=1e-5)
    assert relapses


def test_it_acts_in_parallel_on_what_it_was_taught_one_at_a_time_but_not_on_whims():
    def habits(options):
        flow = one_node("Habits", "step learn", INPUTS)
        for option in options:
            flow.tick(
                belief=[1, 0, 0, 0], teacher=np.eye(5)[option], dopamine=0, routine=[True] * 2
            )
        return np.flatnonzero(flow["it.choice"]).tolist()

    assert habits([1, 3] * 100) == [1, 3]
    assert habits([1, 3, 0, 3] * 50) == [3]
