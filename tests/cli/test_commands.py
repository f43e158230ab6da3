import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from sapience_flow.cli import execute

import parts

BODY = """
import os, time
from pathlib import Path
import gymnasium

class Corridor(gymnasium.Env):
    observation_space = action_space = gymnasium.spaces.Discrete(2)

    def __init__(self, length=5, pause=0):
        print("[bold]noise from Python")
        os.write(1, b"noise from C")
        self.length, self.pause = length, pause

    def reset(self, *, seed=None, options=None):
        self.steps = 0
        return 0, {}

    def step(self, action):
        time.sleep(self.pause)
        self.steps += 1
        return 0, 1.0, self.steps == self.length, False, {}

    def close(self):
        Path("closed").touch()
"""
DOOMED = """
import parts

class Leaky(parts.Leaky):
    def step(self):
        assert self.x[0] >= 0
"""
SLICED = """
import sapience_flow as sf, parts

class Leaky(parts.Leaky):
    @sf.kernel
    def step(self):
        self.y[:] = self.x
"""


@pytest.fixture
def sapience(write, capsys):
    write("smooth.yaml", parts.SMOOTH)
    write("body.py", BODY)
    write("mine.py", "from parts import Leaky")
    write("sliced.py", SLICED)

    def call(line):
        with pytest.raises(SystemExit) as exit:
            execute(line.split())
        return exit.value.code, *capsys.readouterr()

    return call


@pytest.mark.usefixtures("sapience")
def test_run_keeps_stdout_for_its_result_and_closes_the_body():
    line = "run sapience_plus --body body.py:Corridor --body-arg length=4 --ticks 10 --json"
    command = [sys.executable, "-m", "sapience_flow", *line.split()]
    process = subprocess.run(command, capture_output=True, text=True, check=True)
    result, err = json.loads(process.stdout), process.stderr
    assert (result["returns"], result["ends"]) == ([4, 4], [4, 8])
    assert "Device: cpu" in err
    assert "10 ticks  Mean return 4.0" in err
    assert Path("closed").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such signals.")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.usefixtures("sapience")
def test_a_signal_saves_the_run_and_closes_the_body(number):
    line = "-m sapience_flow run sapience_plus --body body.py:Corridor --body-arg pause=0.01"
    line += " --out run"
    with subprocess.Popen(
        [sys.executable, *line.split()],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        next(text for text in process.stderr if "Running" in text)
        time.sleep(0.2)
        process.send_signal(number)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 128 + number
    assert len(list(Path("run").glob("checkpoint-*"))) == 2
    assert Path("closed").exists()


def test_run_takes_recorded_data_and_writes_its_outputs(sapience, write):
    write("data.csv", "left;right\n2;4,5\n\n6;8\n")
    np.save("data.npy", [[2, 4.5], [6, 8]])
    line = "run smooth.yaml --components mine.py --set slow.rate=1 --input signal=data."
    assert sapience(line + "csv")[1] == "smooth[0],smooth[1]\n0.0,0.0\n1.0,2.25\n"
    assert json.loads(sapience(line + "csv --json --ticks 1")[1]) == {"smooth": [[0, 0]]}
    assert np.load(sapience(line + "npy --out results")[1].strip()).tolist() == [[0, 0], [1, 2.25]]
    assert "results is not empty" in sapience(line + "npy --out results")[2]


def test_run_gives_every_agent_the_recorded_data(sapience, write):
    write("data.csv", "2,4\n6,8\n")
    line = "run smooth.yaml --components mine.py --input signal=data.csv --json --agents 2 "
    outputs = json.loads(sapience(line + "--vary slow.rate=1,0.5 --vary fast.rate=[1,1]")[1])
    assert outputs == {"smooth": [[[0, 0], [0, 0]], [[2, 4], [1, 2]]]}
    assert "3 values for 2 agents" in sapience(line + "--vary slow.rate=1,1,1")[2]


def test_run_opens_a_body_for_each_agent(sapience, write):
    write("act.yaml", parts.SMOOTH.replace("signal", "observation").replace("smooth", "action"))
    line = "run act.yaml --components mine.py --body body.py:Corridor --agents 2 --out run --ticks "
    assert "Agent 1: Mean return 5.0 over the last 1 of 1" in sapience(line + "7")[1]
    result = json.loads(sapience(line + "10 --resume --json")[1])
    assert [own["returns"] for own in result["each"]] == [[5], [5]]
    assert Path("closed").exists()


PRESSING = """
import signal, parts

class Leaky(parts.Add):
    rate: float

    def step(self):
        self.y = self.x
        if self.x[0] == 20 and self.rate == 0.5:
            signal.raise_signal(signal.SIGINT)
"""


def test_ctrl_c_keeps_what_has_run_of_recorded_data(sapience, write):
    np.save("data.npy", data := parts.ramp(1000, 2))
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    line = f"run smooth.yaml --components {write('pressing.py', PRESSING)} --input signal=data.npy"
    assert sapience(f"{line} --out results")[0] == 130
    signal.signal(signal.SIGINT, previous)
    outputs = np.load("results/smooth.npy")
    assert 10 < len(outputs) < 100
    assert outputs[1:].tolist() == data[: len(outputs) - 1].tolist()


def test_check_takes_components_overrides_and_a_body(sapience):
    assert sapience("check smooth.yaml --components mine.py --set fast.rate=1e-3")[:2] == (
        0,
        "smooth.yaml is sound. Nodes: 2. Edges: 2.\n",
    )
    left_open = json.loads(sapience("check sapience_plus --json")[1])["open"]
    assert left_open == ["observation", "executed", "action"]
    assert json.loads(sapience("check sapience_plus --body Pendulum-v1 --json")[1])["open"] == []


def test_show_gives_shapes_and_what_reads_an_earlier_tick(sapience):
    out = sapience("show smooth.yaml --components mine.py")[1]
    assert "  2. slow (Leaky, Python)\n       in   x: float32[2] <- fast.y (previous tick)\n" in out
    out = sapience("show sapience_plus --body CartPole-v1")[1]
    assert "belief: float32[73 of 643] <- beliefs.likelihood" in out
    assert "Phase tile, after doze: while beliefs.tiling" in out


def test_show_says_which_device_would_run_it_and_why(sapience):
    assert "  cpu. Plain Python steps" in sapience("show smooth.yaml --components mine.py")[1]
    assert "It depends on the sizes" in sapience("show sapience_plus")[1]
    lone, many = (sapience(f"show thesis_runtime --agents {n} --json")[1] for n in (1, 10**5))
    assert json.loads(lone)["device"]["name"] == "cpu"
    assert "GPU needs" not in lone
    assert "GPU needs" in many or "no room" in many


def test_show_draws_and_diff_compares(sapience):
    assert sapience("show smooth.yaml --components mine.py -o a.mmd")[:2] == (0, "a.mmd\n")
    assert Path("a.mmd").read_text("utf-8").startswith("flowchart")
    assert "Removes\n  node habits: Habits" in sapience("diff sapience_plus no_habits")[1]
    assert "Leaky" in sapience("schema --components mine.py")[1]


def test_recorded_data_can_be_run_in_real_time_recorded_and_reported(sapience, write):
    write("data.csv", "a,b\n1,2\n3,4\n5,6\n")
    line = "run smooth.yaml --components mine.py --input signal=data.csv"
    assert "Deadlines missed: " in sapience(f"{line} --out run --record fast.x@2 --rate 900")[2]
    assert np.load("run/recordings/fast.x.npy").tolist() == [[1, 2], [5, 6]]
    assert "fast.x" in Path(sapience("report run")[1].strip()).read_text("utf-8")


def test_a_step_that_fails_on_recorded_data_leaves_the_outputs_so_far(sapience, write):
    write("doomed.py", DOOMED)
    write("data.csv", "a,b\n" + "1,2\n" * 9 + "-1,2\n")
    line = (
        "run smooth.yaml --components doomed.py --input signal=data.csv --out run --record fast.y"
    )
    assert sapience(line)[0] == 2
    assert len(np.load("run/smooth.npy")) >= 1
    assert len(np.load("run/recordings/fast.y.npy")) == 9
    assert sapience("report run")[0] == 0


def test_a_run_does_not_resume_in_a_body_with_another_mapping(sapience, write):
    write(
        "set.py", "from body import Corridor\ndef make(settings):\n    return Corridor(**settings)"
    )
    line = "run no_archive --body set.py:make --ticks 3 --out run --body-arg"
    assert sapience(f'{line} settings={{"length":2}}')[0] == 0
    assert '{"length": 2}, not in' in sapience(f'{line} settings={{"length":3}} --resume')[2]


def test_compare_and_bench_give_json(sapience):
    line = "compare no_archive no_archive --body body.py:Corridor --ticks 9 --seeds 1 --out c"
    standings = json.loads(sapience(f"{line} --json")[1])["standings"]
    assert [(own["name"], own["score"]) for own in standings] == [
        ("no_archive", 5),
        ("no_archive again", 5),
        ("random actions", 5),
    ]
    assert {file.name for file in Path("c").iterdir()} == {"table.txt", "plot.svg", "seeds.csv"}
    timing = json.loads(sapience("bench no_archive --body body.py:Corridor --ticks 9 --json")[1])
    assert timing["nodes"]["beliefs"] > 0


def test_list_has_the_installed_and_the_users_own(sapience):
    found = json.loads(sapience("list --components mine.py --json")[1])
    assert found["components"]["Leaky"] == "Moving average of its input."
    assert {"BeliefNetwork", "sapience_plus"} <= {*found["components"], *found["graphs"]}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("check smoth.yaml", "Did you mean 'smooth.yaml'?"),
        ("check smooth.yaml", "smooth.yaml:5: fast: There is no component type 'Leaky'"),
        ("check smooth.yaml --components nothing.py", "There is no file 'nothing.py'"),
        ("check smooth.yaml --components body.py", "has no subclass of sf.Component"),
        ("check smooth.yaml --components smooth.yaml", "does not import"),
        ("check smooth.yaml --components sliced.py", "sliced.py:6: A kernel cannot use"),
        ("check sapience_plus --set decider.discont=0.9", "--set: decider.discont: ActorCritic"),
        ("check sapience_plus --set decider.discount", "write it as name=value"),
        ("check sapience_plus --set decider.discount=high", "should be a valid number"),
        ("check sapience_plus --set pases=3", "Did you mean 'passes'?"),
        ("run sapience_plus --body CartPol-v1", "CartPole"),
        ("run sapience_plus --body body.py", "body.py:MyBody"),
        ("run sapience_plus --body body.py:Coridor", "Did you mean 'Corridor'?"),
        ("run sapience_plus --body body.py:Corridor --body-arg lenth=3", "'lenth'"),
        ("run sapience_plus --body CartPole-v1 --device tpu", "no device 'tpu'"),
        ("run sapience_plus", "--body"),
        ("run sapience_plus --body CartPole-v1 --resume", "give the run's folder"),
        ("run smooth.yaml --components mine.py --input signl=a.csv", "Did you mean 'signal'?"),
        ("run smooth.yaml --components mine.py --input signal=a.csv", "a.csv: No such file"),
    ],
)
def test_a_mistake_exits_with_2_and_says_what_it_is(sapience, line, message):
    code, out, err = sapience(line)
    assert (code, out) == (2, "")
    assert message in err
