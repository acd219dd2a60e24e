"""Times `ragent sweep` beside as many `ragent run` commands, on one core and on two, and finds its peak memory.

    python3 benches/sweep/measure.py RAGENT
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROUNDS = 5
RAGENT, FOLDER = str(Path(sys.argv[1]).resolve()), Path(__file__).parent


def measure(*commands: list[str]) -> tuple[float, float]:
    """The seconds of all the commands, and the megabytes of the largest."""
    began, megabytes = time.monotonic(), 0.0
    for arguments in commands:
        child = subprocess.Popen([RAGENT, *arguments], cwd=FOLDER, stdout=subprocess.DEVNULL)
        _, child.returncode, usage = os.wait4(child.pid, 0)
        if child.returncode != 0:
            sys.exit(f"ragent {' '.join(arguments)} has failed")
        megabytes = max(megabytes, usage.ru_maxrss / 1000)
    return time.monotonic() - began, megabytes


def main(output: str) -> None:
    def sweep(runs: int, threads: int, *more: str) -> list[list[str]]:
        return [["sweep", "--seeds", str(runs), "--threads", str(threads), "-o", output, *more]]

    cases = {
        "1,000 commands": [["run", "--virtual-time", "--seed", str(seed)] for seed in range(1000)],
        "1,000 runs, one thread": sweep(1000, 1),
        "1,000 runs, two threads": sweep(1000, 2),
        "10,000 runs, one thread": sweep(10_000, 1),
        "10,000 runs, two threads": sweep(10_000, 2),
        "100,000 runs, two threads": sweep(100_000, 2),
    }
    rounds = [{name: measure(*commands) for name, commands in cases.items()} for _ in range(ROUNDS)]
    for name in cases:
        seconds, megabytes = (statistics.median(each[name][figure] for each in rounds) for figure in (0, 1))
        print(f"{name:26} {seconds:7.3f} s {megabytes:5.0f} MB")


with tempfile.TemporaryDirectory() as folder:
    main(f"{folder}/out.csv")
