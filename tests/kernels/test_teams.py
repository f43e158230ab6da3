"""Loops that teams share: on CPU threads, on warps, and on an agent's further blocks."""

from types import SimpleNamespace

import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import sapience_flow as sf
from sapience_flow.kernels import threads
from sapience_flow.running import helpers

from parts import alone


def scaled_sum(row, scale):
    mass = 0.0
    for i in sf.lanes(len(row)):
        mass += scale * row[i]
    return sf.total(mass)


class Rows(sf.Component):
    x = sf.Input("float32[rows, n]")
    sums = sf.Output("float32[rows]")
    noisy = sf.Output("float32[rows, n]")
    turns = sf.Output("int64[rows]")
    whole = sf.Output("float32[]")

    @sf.kernel
    def step(self):
        scale = self.x[0, 0]
        for row in sf.teams(len(self.x)):
            self.turns[row] += 1
            if row == 2:
                continue
            self.sums[row] = scaled_sum(self.x[row], scale)
            for i in sf.lanes(self.x.shape[1]):
                self.noisy[row, i] = self.x[row, i] + sf.normal()
        self.whole = scaled_sum(self.sums, 1.0)


@pytest.mark.parametrize("shape", [(1, 20_000), (3, 5), (700, 90), (5_000, 4)])
def test_every_turn_is_taken_once_however_the_work_divides(shape, device):
    x = np.random.default_rng(0).random((4, *shape), np.float32)
    found, expected = (
        alone(Rows(), where, x=f"float32{list(shape)}").run(x=x) for where in (device, "cpu")
    )
    sums = x[:, :1, 0] * x.sum(2) * (np.arange(shape[0]) != 2)
    assert_allclose(found["sums"], sums, rtol=1e-4)
    assert_allclose(found["whole"], sums.sum(1), rtol=1e-4)
    assert_allclose(found["noisy"], expected["noisy"], atol=1e-4)
    assert (found["turns"][-1] == 4).all()


@pytest.mark.parametrize(("agents", "rows"), [(None, 700), (7, 100)])
def test_results_are_the_same_for_any_count_of_threads(agents, rows, monkeypatch):
    graph = alone(Rows(), x=f"float32[{rows}, 200]").graph
    x = np.random.default_rng(0).random((12, *[agents] * bool(agents), rows, 200), np.float32)
    results, shared = [], []
    for count in (1, 2, 5):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", count)
        before = threads.board[threads.POSTED]
        results.append(sf.Flow(graph, agents=agents, device="cpu").run(x=x))
        shared.append(threads.board[threads.POSTED] > before)
    assert shared == [False, True, True]
    for name in results[0]:
        assert_array_equal([other[name] for other in results[1:]], [results[0][name]] * 2)


def test_a_populations_agents_are_shared_out_before_any_helper_has_arrived(monkeypatch):
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 2)
    monkeypatch.setattr(helpers, "SECONDS_FOR_EACH", 1e-9)
    monkeypatch.setattr(helpers, "_serve", lambda: lambda *_: None)
    monkeypatch.setattr(helpers, "REST", 0)
    flow = sf.Flow(alone(Rows(), x="float32[3, 5]").graph, agents=4, device="cpu")
    before = threads.board[threads.POSTED]
    for _ in range(3):
        flow.tick(x=np.ones((4, 3, 5)))
    assert threads.board[threads.POSTED] == before + 2


@pytest.mark.parametrize(("cores", "helped"), [(1.9, [1] * 8), (1.3, [1, 1, 0, 0, 0, 0, 1, 1])])
def test_helpers_stand_down_for_a_while_if_they_get_no_cores(cores, helped, monkeypatch):
    now, counts = [0.0], []
    clocks = SimpleNamespace(perf_counter=lambda: now[0], process_time=lambda: cores * now[0])
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 2)
    monkeypatch.setattr(helpers, "_serve", lambda: lambda *_: None)
    monkeypatch.setattr(helpers, "time", clocks)
    monkeypatch.setattr(helpers, "REST", 0.08)
    program = helpers.Helped(lambda: now.insert(0, now[0] + 0.03), population=True)
    for _ in helped:
        program()
        counts.append(program.helpers)
    assert counts == helped


class Leaks(Rows):
    @sf.kernel
    def step(self):
        mass = 0.0
        for row in sf.teams(len(self.x)):
            mass += self.x[row, 0]
        self.whole = mass


class WritesAScalar(Rows):
    @sf.kernel
    def step(self):
        for row in sf.teams(len(self.x)):
            self.whole = self.x[row, 0]


class Breaks(Rows):
    @sf.kernel
    def step(self):
        for _ in sf.teams(len(self.x)):
            break


@pytest.mark.parametrize(
    ("kind", "message"),
    [(Leaks, "'mass' is set in an sf.teams"), (WritesAScalar, "race"), (Breaks, "cannot end")],
)
def test_turns_that_hang_on_one_another_are_refused_at_their_line(kind, message):
    with pytest.raises(sf.FlowError, match=rf"test_teams.py:\d+: .*{message}"):
        alone(kind(), x="float32[2, 2]")
