# A multiagent system that Python runs, asks and copies.

from __future__ import annotations

import copy
import json
import math
import operator
import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from . import _native
from ._actions import Actions
from ._environment import Environment
from ._guest import _Guest
from ._listener import _Listener, _print
from ._native import Error
from ._rows import FailedRun, Row, SweepError, _rows
from ._terms import Term, _decode, _dumps, _encode


def parse(text: str) -> Any:
    """AgentSpeak text as a Python value: `parse("at(1, [a])") == Term("at", 1, [Term("a")])`."""
    return _decode(json.loads(_native.parse(text)))


class System:
    """A project, loaded and ready to run. `path` is what `ragent run` takes.

    `environment` replaces that of the project. `actions` has functions by their names, such as `"my.log"`, and whole
    `Actions` by their packages; `functions` has those that give a value. `on_print` gets an agent's name and its line,
    and with None nothing is shown. With `strict`, a goal that fails unhandled raises `Error`.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] = ".",
        *,
        seed: int = 0,
        virtual_time: bool = True,
        parameters: Mapping[str, Any] | None = None,
        environment: Environment | None = None,
        actions: Mapping[str, Actions | Callable[..., Any]] | None = None,
        functions: Mapping[str, Callable[..., Any]] | None = None,
        on_print: Callable[[str, str], None] | None = _print,
        strict: bool = False,
        threads: int | None = None,
    ) -> None:
        guest = _Guest(environment, actions or {}, functions or {})
        self._open(path, seed, parameters or {}, guest, _Listener(on_print, strict), virtual_time, threads)

    def _open(
        self,
        path: str | os.PathLike[str],
        seed: int,
        parameters: Mapping[str, Any],
        guest: _Guest,
        listener: _Listener,
        virtual_time: bool = True,
        threads: int | None = 1,
    ) -> None:
        # A notebook may change its folder while the system lives.
        self._path, self._seed = os.path.abspath(path), _whole("seed", seed, 0)
        self._guest, self._listener = guest, listener
        settings = {
            "seed": self._seed,
            "virtual_time": bool(virtual_time),
            "parameters": [(name, _parameter(name, value)) for name, value in parameters.items()],
            "threads": _threads(threads),
            "names": guest.names(),
            "is_environment": guest.environment is not None,
        }
        self._native = _native.Native(self._path, _dumps(settings), guest)
        for warning in self._native.warnings:
            listener.report("warning", warning)

    @property
    def agents(self) -> list[str]:
        """The names of those that are alive, oldest first."""
        return self._native.agents()

    @property
    def parameters(self) -> dict[str, Any]:
        """All of the project's, as this system has them."""
        return dict(json.loads(self._native.parameters))

    @property
    def environment(self) -> Environment | None:
        """The object that it was given, or in a fork, its own copy of that."""
        return self._guest.environment

    @property
    def seconds(self) -> float:
        """How long it has run, on its own clock."""
        return self._native.micros() / 1e6

    @property
    def status(self) -> int | None:
        """The exit status, once `.stopMAS` or the environment has ended it."""
        return self._native.status()

    @property
    def reports(self) -> list[str]:
        """The first thousand warnings, and goals that failed unhandled."""
        return list(self._listener.reports)

    def achieve(self, agent: str, goal: str | Term) -> None:
        """Gives an agent a goal, which it pursues when the system runs."""
        self._native.achieve(agent, _text(goal).strip().removeprefix("!"))

    def do(self, agent: str, steps: str) -> None:
        """Has an agent begin the body of a plan, such as `+price(5); !offer`."""
        self._native.obey(agent, steps)

    def run(self, seconds: float | None = None) -> None:
        """Runs until nothing more can happen, or for so long on the system's clock."""
        self._advance(_micros(seconds), False)

    def step(self) -> bool:
        """Gives each agent that has work one turn, after waiting for a timer if none has. False if nothing can happen."""
        return self._advance(None, True)

    def _advance(self, micros: int | None, is_one_round: bool) -> bool:
        if self._guest.failure is not None:
            raise Error(f"the system cannot go on: its environment was left in the middle of a step by {self._guest.failure}")
        listener = self._listener
        with listener.interrupting_between_steps():
            can_go_on = self._native.advance(micros, is_one_round, listener)
        failure, listener.failure = listener.failure, None
        if failure is not None:
            raise Error(failure)
        return can_go_on

    def query(self, agent: str, formula: str | Term) -> list[dict[str, Any]]:
        """The values of the formula's variables, in each of its solutions. Asking changes nothing."""
        names, solutions = json.loads(self._native.query(agent, _text(formula)))
        return [dict(zip(names, _decode(values))) for values in solutions]

    def beliefs(self, agent: str) -> list[Any]:
        """The facts that an agent holds, with their annotations."""
        return list(_decode(json.loads(self._native.beliefs(agent))))

    def records(self) -> list[Row]:
        """What has been recorded so far, with the columns of `ragent sweep`."""
        return _rows(self._seed, self.parameters, json.loads(self._native.rows()))

    def fork(self, seed: int | None = None) -> System:
        """An independent copy. It draws the same random numbers as this system, unless it gets a seed of its own.

        All its rows have its own seed, the earlier ones too.
        """
        twin = System.__new__(System)
        twin._path, twin._seed = self._path, self._seed if seed is None else _whole("seed", seed, 0)
        twin._guest = self._guest.copy("the system cannot be forked")
        twin._native = self._native.fork(twin._guest, None if seed is None else twin._seed)
        twin._listener = copy.copy(self._listener)
        twin._listener.reports = self.reports
        if seed is not None and twin._guest.session is not None:
            twin._guest.session.dice.seed(twin._seed)
        return twin

    def sweep(
        self,
        parameters: Mapping[str, Any] | None = None,
        *,
        seeds: int = 1,
        seconds: float | None = None,
        environment: Environment | None = None,
        threads: int | None = None,
    ) -> list[Row]:
        """`ragent.sweep` of this system's project, from its start, with its seed, parameters and actions.

        A system with a Python environment has used that up, so give a new one.
        """
        if environment is None and self.environment is not None:
            raise Error("this system's environment has started already; give `sweep` a new one, with `environment=`")
        own = {name: [value] for name, value in self.parameters.items() if name not in (parameters or {})}
        guest = self._guest.for_environment(environment)
        return _sweep(self._path, {**(parameters or {}), **own}, self._seed, seeds, seconds, guest, threads)

    def __copy__(self) -> System:
        return self.fork()

    def __deepcopy__(self, _: object) -> System:
        return self.fork()

    def __repr__(self) -> str:
        return f"<ragent.System {self._path!r}: {len(self.agents)} agents at {self.seconds:g} s>"

    def _repr_svg_(self) -> str:
        """A notebook shows the messages so far, as a sequence diagram."""
        return self._native.svg(os.path.basename(self._path))


def sweep(
    path: str | os.PathLike[str] = ".",
    parameters: Mapping[str, Any] | None = None,
    *,
    seeds: int = 1,
    seed: int = 0,
    seconds: float | None = None,
    environment: Environment | None = None,
    actions: Mapping[str, Actions | Callable[..., Any]] | None = None,
    functions: Mapping[str, Callable[..., Any]] | None = None,
    threads: int | None = None,
) -> list[Row]:
    """Runs every combination of the parameters' values with each seed, and gives the rows of `ragent sweep`.

    Each run ends after `seconds` of virtual time at the latest, and has its own copy of `environment`.
    With Python code to call, the runs take turns on one core. If some fail, it raises `SweepError` at the end.
    """
    guest = _Guest(environment, actions or {}, functions or {})
    return _sweep(os.path.abspath(path), parameters or {}, seed, seeds, seconds, guest, threads)


def _sweep(
    path: str,
    parameters: Mapping[str, Any],
    seed: int,
    seeds: int,
    seconds: float | None,
    guest: _Guest,
    threads: int | None,
) -> list[Row]:
    settings = {
        "axes": [(name, _parameter(name, _values(values))) for name, values in parameters.items()],
        "seed": _whole("seed", seed, 0),
        "seeds": _whole("seeds", seeds, 1),
        "until": _micros(seconds),
        "threads": _threads(threads),
    }
    if guest.is_empty():
        outcomes = (json.loads(run) for run in _native.sweep(path, _dumps(settings)))
    else:
        outcomes = (_run_here(path, json.loads(run), seconds, guest) for run in _native.runs(path, _dumps(settings)))
    rows, failures = [], []
    for run, outcome, command in outcomes:
        rows += _rows(run["seed"], dict(run["parameters"]), outcome["rows"])
        if "failure" in outcome:
            failures.append(FailedRun(run["seed"], dict(run["parameters"]), outcome["failure"], command))
    if failures:
        raise SweepError(failures, rows)
    return rows


def _run_here(path: str, run: dict[str, Any], seconds: float | None, guest: _Guest) -> Any:
    """Gives what the native sweep gives for each run."""
    system, own = System.__new__(System), guest.copy("the sweep cannot be made")
    try:
        system._open(path, run["seed"], dict(run["parameters"]), own, _Listener(None, True))
        system.run(seconds)
        if system.status:
            raise Error(f"it has ended with status {system.status}")
    except Exception as why:  # noqa: BLE001 - one run must not lose the others
        text = str(why) if isinstance(why, Error) else f"{type(why).__name__}: {why}"
        return run, {"rows": [], "failure": text}, None
    return run, {"rows": json.loads(system._native.rows())}, None


def _parameter(name: str, value: Any) -> Any:
    try:
        return json.loads(_dumps(_encode(value)))
    except (TypeError, ValueError) as why:
        raise Error(f"the parameter `{name}` cannot be {value!r}: {why}") from None


def _values(values: Any) -> list[Any]:
    return list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]


def _text(term: str | Term) -> str:
    return term.source() if isinstance(term, Term) else term


def _whole(name: str, number: int, least: int) -> int:
    if not least <= operator.index(number) < 2**64:
        raise ValueError(f"`{name}` must be a whole number from {least} to 2**64 - 1, not {number}")
    return operator.index(number)


def _threads(threads: int | None) -> int:
    return os.cpu_count() or 1 if threads is None else _whole("threads", threads, 1)


def _micros(seconds: float | None) -> int | None:
    if seconds is not None and not seconds >= 0:
        raise ValueError(f"`seconds` must be 0 or more, not {seconds}")
    return None if seconds is None or math.isinf(seconds) else round(min(seconds, 1e12) * 1e6)
