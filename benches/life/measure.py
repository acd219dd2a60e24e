"""Times a step of Life on 10,000 cell agents: on ragent with Python, on ragent with Java, and on Jason.

    xvfb-run python3 benches/life/measure.py RAGENT [PROJECT.mas2j JASON_COMMAND...]

PROJECT is Jason's own example, and JASON_COMMAND runs it on Jason, logging to the console. Each prints
one line with the word `step` for each step. They take turns, so that a change in the machine's speed hits all alike.
"""

import statistics
import subprocess
import sys
import time
from pathlib import Path

ROUNDS = 3
WARM_UP_SECONDS, MEASURED_SECONDS = 10, 10


def milliseconds_per_step(command: list[str], folder: Path) -> float:
    times: list[float] = []
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as run:
        assert run.stdout is not None
        for line in run.stdout:
            if "step " in line:
                times.append(time.monotonic())
                if times[-1] - times[0] > WARM_UP_SECONDS + MEASURED_SECONDS:
                    break
        else:
            sys.exit(f"{command[0]} has ended after {len(times)} steps")
        run.kill()
    warm = [moment for moment in times if moment - times[0] > WARM_UP_SECONDS]
    return 1000 * (warm[-1] - warm[0]) / (len(warm) - 1)


def main() -> None:
    ragent = str(Path(sys.argv[1]).resolve())
    systems = {"ragent, Python": ([ragent, "run"], Path(__file__).parent)}
    systems["  asking all"] = [ragent, "run", "--set", "asks_all=true"], Path(__file__).parent
    if len(sys.argv) > 3:
        project = Path(sys.argv[2]).resolve()
        systems["ragent, Java"] = [ragent, "run", project.name], project.parent
        systems["Jason"] = sys.argv[3:], project.parent
    rounds = [{name: milliseconds_per_step(*system) for name, system in systems.items()} for _ in range(ROUNDS)]
    for name in systems:
        each = [times[name] for times in rounds]
        print(f"{name:15} {statistics.median(each):7.1f} ms a step ({min(each):.1f} to {max(each):.1f})")


main()
