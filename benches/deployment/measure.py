"""Measures durable purchases a second, and purchases per CPU second over UDP beside the Python toolkit.

Usage: measure.py RAGENT, with a Python that has the `bspl` package. Each figure is the median of five runs.
The state goes to the temporary directory, so TMPDIR chooses the disk.
"""

import resource
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

HERE = Path(__file__).resolve().parent
PROTOCOL = HERE.parent.parent / "protocols/ebusiness/iteration1.bspl"
DURABLE_PURCHASES = 100_000
UDP_PURCHASES = 10_000


def agent(name: str, beliefs: str, more: str = "") -> str:
    source = f"source = '{HERE / name}.asl'\nbeliefs = ['{beliefs}']"
    return f"[agents.{name}]\nroles = ['{name}']\n{source}\n{more}\n"


def project(path: Path, tables: str) -> str:
    path.write_text(f"protocols = ['{PROTOCOL}']\n{tables}")
    return str(path)


def free_ports() -> dict[str, int]:
    with socket.socket(type=socket.SOCK_DGRAM) as one, socket.socket(type=socket.SOCK_DGRAM) as other:
        one.bind(("127.0.0.1", 0))
        other.bind(("127.0.0.1", 0))
        return {"buyer": one.getsockname()[1], "seller": other.getsockname()[1]}


def trade(buying: list[str], selling: list[str]) -> list[str]:
    """Runs a buyer and a seller to their end, and gives the last line of each."""
    with subprocess.Popen(buying, stdout=subprocess.PIPE, text=True) as buyer:
        try:
            assert buyer.stdout and "ready" in buyer.stdout.readline()
            sold = subprocess.check_output(selling, text=True, timeout=300)
            bought = buyer.communicate(timeout=60)[0]
        finally:
            buyer.kill()
    assert f"bought {UDP_PURCHASES}" in bought and f"sold {UDP_PURCHASES}" in sold
    return [bought.splitlines()[-1], sold.splitlines()[-1]]


def durable(ragent: str, folder: Path) -> float:
    total = f"total({DURABLE_PURCHASES})"
    file = project(folder / "mas.toml", agent("seller", total) + agent("buyer", total))
    start = time.perf_counter()
    output = subprocess.check_output([ragent, "run", file, "--state", str(folder / "state")], text=True)
    assert f"bought {DURABLE_PURCHASES}" in output
    return DURABLE_PURCHASES / (time.perf_counter() - start)


def udp_ragent(ragent: str, folder: Path) -> float:
    """Start-up is counted here, and not for Python."""
    ports = free_ports()

    def command(own: str, other: str) -> list[str]:
        tables = agent(own, f"total({UDP_PURCHASES}), stops", f"listen = {ports[own]}")
        tables += f"[agents.{other}]\nroles = ['{other}']\naddress = {ports[other]}\n[udp]\nsystem = 'shop'"
        return [ragent, "run", project(folder / f"{own}.toml", tables)]

    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    trade(command("buyer", "seller"), command("seller", "buyer"))
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return UDP_PURCHASES / (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def udp_python(_ragent: str, _folder: Path) -> float:
    numbers = [str(number) for number in (*free_ports().values(), UDP_PURCHASES)]
    trader = [sys.executable, str(HERE / "trader.py"), str(PROTOCOL)]
    lines = trade([*trader, "buyer", *numbers], [*trader, "seller", *numbers])
    return UDP_PURCHASES / sum(float(line.split()[-1]) for line in lines)


def report(name: str, measure: Callable[[str, Path], float]) -> float:
    rates = []
    for _ in range(5):
        with tempfile.TemporaryDirectory() as folder:
            rates.append(measure(sys.argv[1], Path(folder)))
    print(f"{name:<42}{statistics.median(rates):>9,.0f}   ({min(rates):,.0f} to {max(rates):,.0f})", flush=True)
    return statistics.median(rates)


def main() -> None:
    report("durable purchases a second", durable)
    ours = report("UDP purchases per CPU second, ragent", udp_ragent)
    theirs = report("UDP purchases per CPU second, Python bspl", udp_python)
    print(f"{'ratio':<42}{ours / theirs:>9.1f}")


if __name__ == "__main__":
    main()
