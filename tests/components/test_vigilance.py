import numpy as np
import pytest

from parts import one_node

TICKS = 40_000
LATE = np.arange(TICKS) >= 30_000


def alarms(dopamine, reward, value=0):
    inputs = dict.fromkeys(("dopamine", "reward", "value"), "float32[]")
    flow = one_node("Vigilance", "step", inputs)
    found = []
    for tick, (surprise, earned, hope) in enumerate(np.broadcast(dopamine, reward, value)):
        flow.tick(dopamine=surprise, reward=earned, value=hope)
        found += [tick] if flow["it.renewed"] else []
    return found


@pytest.mark.parametrize("unit", [1e-3, 1e3])
def test_lasting_disappointment_is_a_change_of_task(unit):
    noise = np.random.default_rng(0).normal(size=TICKS)
    [tick] = alarms(unit * (noise - LATE), -unit)
    assert tick == pytest.approx(30_000 + 475 / 0.8, abs=120)


def test_so_is_a_lasting_fall_in_value_that_the_critic_has_come_to_expect():
    [tick] = alarms(0, -1, np.where(LATE, -130, -52))
    assert tick == pytest.approx(30_000 + 350 / 0.4, abs=50)


def test_a_bad_episode_a_dry_spell_and_good_news_are_not():
    rng = np.random.default_rng(0)
    assert not alarms(np.where(np.arange(TICKS) % 9000 == 0, -300, 0), 1)
    wins = rng.random(TICKS) < 0.001
    assert not alarms(wins - 0.001, wins)
    assert not alarms(1.0 * LATE, 1)


def test_one_slip_by_a_master_whose_costs_have_shrunk_is_not():
    costs = np.where(np.arange(TICKS) < 1000, -6, -0.5)
    assert not alarms(np.where(LATE & (np.arange(TICKS) < 30_200), -7, 0), costs)
