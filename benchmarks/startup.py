"""Seconds from starting a process to its end, with an empty kernel cache and a warm one."""

import os
import subprocess
import sys
import tempfile
import time
from statistics import median

FIRST_TICK = "run sapience_plus --body CartPole-v1 --ticks 1"
CHECK = "check sapience_plus"


def seconds(command: str) -> float:
    started = time.perf_counter()
    arguments = [sys.executable, "-m", "sapience_flow", *command.split()]
    subprocess.run(arguments, check=True, capture_output=True)
    return time.perf_counter() - started


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        os.environ["SAPIENCE_CACHE"] = cache
        print("| Command | Cache | Seconds |\n|---|---|---|")
        print(f"| `sapience {FIRST_TICK}` | Empty | {seconds(FIRST_TICK):.1f} |")
        for command in (FIRST_TICK, CHECK):
            typical = median(seconds(command) for _ in range(7))
            print(f"| `sapience {command}` | Warm | {typical:.2f} |")
