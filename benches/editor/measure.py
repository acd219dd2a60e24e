"""Times the diagnostics of `ragent lsp` after an edit, and `ragent check`, on projects of three sizes.

    python3 benches/editor/measure.py RAGENT [OTHER]

OTHER is another build, whose `check` is timed in the same run.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

ROUNDS = 21
LINES_OF_A_PART = 10
PART = """price{n}(tea, 3).
stock{n}(tea, 5).
cheap{n}(Item) :- price{n}(Item, P) & P < 4.
!start{n}.
+!start{n} <- .send(a{next}, achieve, order{n}(tea, 2)).
+!order{n}(Item, N)[source(C)] : cheap{n}(Item) & stock{n}(Item, S) & S >= N
   <- ?price{n}(Item, P);
      -+stock{n}(Item, S - N);
      .send(C, tell, bill{n}(Item, P * N)).
+bill{n}(Item, Total) <- if (Total > 5) {{ .print("pay ", Total, " for ", Item) }}.
"""


def write_project(folder: Path, lines: int, agents: int) -> None:
    for agent in range(agents):
        parts = range(lines // agents // LINES_OF_A_PART)
        (folder / f"a{agent}.asl").write_text("".join(PART.format(n=n, next=(agent + 1) % agents) for n in parts))
    (folder / "mas.toml").write_text("".join(f"[agents.a{agent}]\n" for agent in range(agents)))


def time_check(command: str, folder: Path) -> float:
    began = time.monotonic()
    subprocess.run([command, "check", "--deny-warnings", str(folder)], check=True, stdout=subprocess.DEVNULL)
    return time.monotonic() - began


def time_edits(command: str, file: Path) -> list[float]:
    """Each edit breaks or mends a name, and the time runs until that warning has come or gone."""
    server = subprocess.Popen([command, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def send(method: str, parameters: object, **more: int) -> None:
        assert server.stdin
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": parameters, **more}).encode()
        server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        server.stdin.flush()

    def receive() -> Any:
        assert server.stdout
        length = int(server.stdout.readline().split(b":")[1])
        return json.loads(server.stdout.read(length + 2))

    send("initialize", {"capabilities": {}}, id=1)
    receive()
    send("initialized", {})
    document = {"uri": file.as_uri(), "languageId": "agentspeak", "version": 0, "text": file.read_text()}
    send("textDocument/didOpen", {"textDocument": document})
    receive()
    times = []
    for version in range(1, ROUNDS + 1):
        letters = {"start": {"line": 2, "character": 17}, "end": {"line": 2, "character": 19}}
        change = {"range": letters, "text": "ir" if version % 2 else "ri"}
        began = time.monotonic()
        send(
            "textDocument/didChange",
            {"textDocument": {"uri": file.as_uri(), "version": version}, "contentChanges": [change]},
        )
        found = receive()["params"]["diagnostics"]
        times.append(time.monotonic() - began)
        if len(found) != version % 2:
            sys.exit(f"edit {version} has given {found}")
    server.kill()
    server.wait()
    return times


def main(commands: list[str]) -> None:
    for lines, agents in [(1_000, 10), (10_000, 10), (10_000, 1), (100_000, 10)]:
        with tempfile.TemporaryDirectory() as name:
            write_project(Path(name), lines, agents)
            edits = time_edits(commands[0], Path(name, "a0.asl"))
            checks = [statistics.median(time_check(it, Path(name)) for _ in range(5)) for it in commands]
        shown = ", ".join(f"{seconds * 1000:.0f} ms" for seconds in checks)
        print(
            f"{lines:7} lines, {agents:2} agents: edit {statistics.median(edits) * 1000:.0f} ms (slowest {max(edits) * 1000:.0f}), check {shown}"
        )


main(sys.argv[1:])
