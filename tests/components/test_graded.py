import numpy as np
import pytest
from numpy.testing import assert_allclose

import sapience_flow as sf
from sapience_flow.components import graded

from parts import one_node

GROUP = sf.Size.of([graded.group("torque")])
PLACES = np.array([-1, 0, 1])


def as_choice(place):
    level = round(place)
    return np.eye(3)[level + 1] * (1 + place - level)


def as_place(choice):
    return PLACES[choice.argmax()] + choice.max() - 1


def shares(place):
    return np.array([np.polyval(np.polyfit(PLACES, row, 2), place) for row in np.eye(3)])


def test_a_motor_does_and_recognises_any_point_of_its_range(device):
    action = sf.Size.of([sf.Segment("torque", (), "real", (2,), (10,))])
    inputs = {"choices": "float32[1 of 3]", "executed": ("float32[n]", (action,))}
    flow = one_node("MotorOutput", "step recognise", inputs, device=device)
    for place in (-1, -0.7, -0.2, 0, 0.45, 1):
        flow.tick(choices=as_choice(place), executed=[6 + 4 * place])
        assert flow["it.action"] == pytest.approx(6 + 4 * place)
        assert_allclose(flow["it.recognised"], as_choice(place), rtol=1e-6)
    flow.tick(choices=[0, 0, 9], executed=[-50])
    assert (flow["it.action"], as_place(flow["it.recognised"])) == (10, -1)


def test_choices_are_normal_about_the_peak_of_the_parabola():
    inputs = {"belief": "float32[1 of 1]", "offered": ("float32[n]", (GROUP,))}
    settings = {"exploration": 0, "temperature": 0.4, "graded_temperature": 0.5}
    flow, places = one_node("ActorCritic", "step", inputs, settings), []
    flow["it.weights"] = [[*(-10 * (PLACES - 0.3) ** 2), 0, 0, 0, 0, 0]]
    flow["it.mean_error"] = 1
    for _ in range(4000):
        flow.tick(belief=[1], offered=np.ones(3))
        places.append(as_place(flow["it.choice"]))
    assert_allclose([np.mean(places), np.std(places)], [0.3, 0.1], atol=0.006)


@pytest.mark.parametrize("preferences", [(-2, 0, -1), (1, 0, 2), (3, 2.5, 1)])
def test_replay_equals_a_float64_calculation(preferences):
    inputs = {
        "replay_contexts": "float32[2, 1 of 1]",
        "replay_choices": "float32[2, 1 of 3]",
        "replay_rewards": "float32[2]",
        **dict.fromkeys(("replay_terminal", "replay_follows"), "bool[2]"),
    }
    sizes = {"options": GROUP, "kernels": 1, "kept": 1}
    flow = one_node("ActorCritic", "learn", inputs, {"graded_temperature": 0.5}, sizes=sizes)
    flow["it.mean_error"], temperature = 2, 0.5 * 0.2 * 2
    flow["it.weights"] = [[*preferences, 4, 0, 0, 0, 0]]
    flow.tick(
        replay_contexts=[[1], [1]],
        replay_choices=[as_choice(0), as_choice(0.6)],
        replay_rewards=[0, 7],
        replay_terminal=[False, True],
        replay_follows=[False, True],
    )
    bend, slope, _ = np.polyfit(PLACES, preferences, 2)
    curvature = max(-2 * bend, temperature)
    points, masses = np.polynomial.hermite_e.hermegauss(3)
    places = np.clip(slope / curvature + np.sqrt(temperature / curvature) * points, -1, 1)
    gap = shares(0.6) - shares(places) @ masses / masses.sum()
    error = 7 - 4 - 0.3 * gap @ preferences
    expected = [*(preferences + 0.03 * error * gap * 2.3 / (gap @ gap + 0.3)), 4 + 0.25 * error]
    assert_allclose(flow["it.weights"][0, :4], expected, atol=1e-4)
