"""Short forms of benchmarks/architecture.py: each part at work, beside a control that lacks it."""

from statistics import median

import pytest

import trials

SEEDS = range(3)


def test_working_memory_answers_a_cue_after_a_delay():
    assert median(trials.cued_response("sapience_plus", seed) for seed in SEEDS) >= 0.9
    assert trials.cued_response("no_memory", 0) == pytest.approx(0.5, abs=0.15)


def test_habits_take_over_a_mastered_task_and_give_it_back_when_it_changes():
    habitual, deliberate = (trials.hand_over(graph, 0) for graph in ("sapience_plus", "no_habits"))
    assert habitual["share"] >= 0.8
    assert habitual["reward"] >= deliberate["reward"] - 0.01 > 0.9
    assert habitual["share after"] < 0.6
    assert deliberate["share"] == 0


@pytest.mark.parametrize("base", ["sapience_2009", "sapience_plus"])
def test_noise_traps_prediction_error_but_not_the_default_curiosity(base):
    def watching(change, seeds):
        return median(trials.time_at_the_tv(base, change, seed, ticks=9_000) for seed in seeds)

    default = watching({}, range(15) if base == "sapience_2009" else SEEDS)  # It varies more.
    error = watching({"type": "PredictionError"}, SEEDS)
    assert default <= 0.09 < 0.2 < error


def test_learning_from_the_live_stream_collapses_and_the_archive_prevents_it():
    live, archived = (trials.collapse(graph, 0) for graph in ("no_archive", "sapience_plus"))
    assert live["kernels in use"] < 60 < 150 < archived["kernels in use"]
    assert live["return"] < -195 < -130 < archived["return"]


def test_cartpole_is_learned_through_gaps_and_spikes():
    assert (
        median(trials.unreliable_cartpole("sapience_plus", s).recent_return() for s in SEEDS) > 440
    )
    naive = trials.variant("sapience_plus", scaler={"limit": 1e30})
    assert trials.unreliable_cartpole(naive, 0, marks_gaps=False).recent_return() < 380


@pytest.mark.parametrize("graph", ["sapience_2009", "sapience_2020"])
@pytest.mark.parametrize("task", trials.TASKS_OF_THE_THESIS)
def test_the_authors_graphs_beat_random_actions(graph, task):
    learned = median(trials.late_return(graph, task, seed, ticks=8_000) for seed in SEEDS)
    assert learned > 12 > 4 > trials.late_return(None, task, 0)
