import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import sapience_flow as sf
import sapience_flow.bodies

TASKS = [name for name in gymnasium.registry if name.startswith("sapience/")]


@pytest.mark.parametrize("task", TASKS)
def test_a_task_passes_gymnasiums_checks(task):
    check_env(gymnasium.make(task).unwrapped, skip_render_check=True)


@pytest.mark.parametrize("task", TASKS)
def test_a_run_resumes_exactly(task, tmp_path, monkeypatch):
    monkeypatch.setattr("sapience_flow.agents.run.conclude", print)  # A report takes a second.
    whole = sf.run("sapience_2009", task, ticks=250)
    sf.run("sapience_2009", task, ticks=133, out=tmp_path / "run")
    resumed = sf.run("sapience_2009", task, ticks=250, out=tmp_path / "run", resume=True)
    assert resumed.returns == whole.returns
    assert (resumed.agent.flow["decider.weights"] == whole.agent.flow["decider.weights"]).all()


def test_a_cue_shows_once_and_is_asked_for_after_5_to_20_blank_ticks():
    body, delays = gymnasium.make("sapience/CuedResponse-v0"), set()
    for seed in range(200):
        seen, ended = [body.reset(seed=seed)[0]], False
        while not ended:
            observation, reward, ended, *_ = body.step(0)
            seen.append(observation)
        (_, question), (cue, light) = np.nonzero(np.array(seen) > 0.5)
        assert (light, question, reward) == (2, len(seen) - 2, 1 - 2 * cue)
        delays.add(question - 1)
    assert delays == set(range(5, 21))


def test_the_signals_swap_their_levers():
    body = gymnasium.make("sapience/Signals-v0", lights=3, hold=2, swap_at=4)
    observation, rewards = body.reset(seed=0)[0], []
    for _ in range(8):
        observation, reward, *_ = body.step(observation.argmax())
        rewards.append(reward)
    assert rewards == [0, 1, 0, 1, 0, -1, 0, -1]


def test_the_beacon_pays_for_each_stride_towards_it():
    body = gymnasium.make("sapience/Beacon-v0")
    side = np.sign(body.reset(seed=0)[0])
    assert [body.step(speed * side)[1] for speed in (1, -0.5)] == pytest.approx([1, -0.5])


def test_the_tv_is_noisy_in_nine_percent_of_the_room():
    body = gymnasium.make("sapience/TvRoom-v0")
    starts = [body.reset(seed=seed) for seed in range(3000)]
    assert all(bool(observation[2]) == info["watching"] for observation, info in starts)
    assert np.mean([info["watching"] for _, info in starts]) == pytest.approx(0.09, abs=0.015)


def test_a_paddle_that_follows_the_ball_catches_it_and_a_still_one_seldom_does():
    def caught(policy):
        body, total = gymnasium.make("sapience/Catch-v0"), 0
        for seed in range(50):
            picture, ended = body.reset(seed=seed)[0], False
            while not ended:
                ball, paddle = picture[:-1].sum(0).argmax(), picture[-1].argmax() + 1
                picture, reward, ended, *_ = body.step(policy(ball - paddle))
            total += reward > 0
        return total

    assert caught(lambda gap: 1 + np.sign(gap)) == 50 > 20 > caught(lambda _: 1)


def test_aiming_costs_the_distance_from_the_mark():
    body = gymnasium.make("sapience/Aim-v0")
    mark = body.reset(seed=0)[0]
    assert body.step(0.7 * mark + 0.1)[1] == pytest.approx(-0.1, abs=1e-6)
