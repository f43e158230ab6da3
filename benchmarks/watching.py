"""What it costs to record a run, to keep its folder, and to watch it in a browser.

Usage: watching.py [TABLE ...]
"""

import shutil
import tempfile
import time
from multiprocessing import Event, Process
from pathlib import Path

import numpy as np

import sapience_flow as sf

from browser import opening
from scaling import microseconds, settled
from scenes import seeing
from tables import heading, main, row

SCALARS = ["reward", "curiosity.reward", "curiosity.measure", "curiosity.mean", "beliefs.rarity"]
SCALARS += [
    "decider.value",
    "decider.dopamine",
    "decider.mean_error",
    "habits.share",
    "beliefs.age",
]
PORT = 8123


def recording() -> None:
    """Short stretches take turns, and each is set against the one before it."""
    heading("`thesis_runtime`", "µs a tick", "Added")
    flow, pairs = settled(seeing(32), 32), []
    for _ in range(200):
        bare = microseconds(flow, 100)
        with tempfile.TemporaryDirectory() as folder, sf.record(flow, folder, SCALARS):
            pairs.append((bare, microseconds(flow, 100)))
    bare, recorded = np.transpose(pairs)
    row(
        "With ten scalars recorded",
        f"{np.median(recorded):.0f}",
        f"{np.median(recorded / bare) - 1:.1%}",
    )


def look(attached: Event, over: Event) -> None:
    with opening(shutil.which("chromium")) as page:
        page.goto(f"http://127.0.0.1:{PORT}")
        page.get_by_text("the hierarchy").wait_for(timeout=60_000)
        page.wait_for_timeout(2_000)
        attached.set()
        over.wait()


def step_time(body: str, **options: object) -> float:
    """µs a step over the last half of a run, by when a browser has settled."""
    marks, ticks, attached, over = [], 80_000, Event(), Event()
    browser = Process(target=look, args=(attached, over), daemon=True)

    def progress(result: sf.Result) -> None:
        if "probe" in options and not browser.pid:
            browser.start()
        if browser.pid:
            attached.wait(0.2)
        if result.ticks >= ticks // 2:
            assert attached.is_set() or not browser.pid, "The browser came too late."
            marks.append((result.ticks, time.perf_counter()))

    sf.run("sapience_plus", body, ticks=ticks, progress=progress, **options)
    over.set()
    if browser.pid:
        browser.join()
    steps, seconds = np.subtract(marks[-1], marks[0])
    return 1e6 * seconds / steps


def whole_runs() -> None:
    heading("`sapience_plus` in", "µs a step", "With `--out`", "With `--probe` and a browser")
    body = "CartPole-v1"
    with tempfile.TemporaryDirectory() as folder:
        ways = [[{}, {"out": Path(folder, str(n))}, {"probe": PORT}] for n in range(3)]
        bare, *others = np.median([[step_time(body, **way) for way in turn] for turn in ways], 0)
    row(body, f"{bare:.0f}", *(f"{other / bare - 1:+.0%}" for other in others))


if __name__ == "__main__":
    main(recording, whole_runs)
