# Environments.

from __future__ import annotations

import random
import threading
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from time import monotonic
from typing import Any, Generic, TypeVar

from ._actions import Actions
from ._grid import Grid, _dice
from ._lines import Failure, Message, _explain, _line, _output, _requests
from ._senses import _percept_line, _Senses
from ._terms import Term, Value, _decode, _encode, _json

_Fact = TypeVar("_Fact")

# With more agents than this, all are asked for their percepts once a round, not after every action.
_CROWD = 200
# A crowd's actions that are done are reported at least this often, in seconds, so that the timeout is for each.
_REPORT_EVERY = 0.5


@dataclass(frozen=True)
class Pending:
    """An action that ends later, by `Environment.finish`."""

    number: int


@dataclass(frozen=True, init=False)
class Result:
    """Return it from an action to give values to the action's unbound variables, in order."""

    values: tuple[Value, ...]

    def __init__(self, *values: Value) -> None:
        object.__setattr__(self, "values", values)


class _OfTheRun(Generic[_Fact]):
    """An attribute that a subclass may take for its own use, as it could not a property."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __get__(self, environment: Any, _: Any = None) -> _Fact:
        fact: _Fact = self if environment is None else getattr(environment._ragent, self.name)  # type: ignore[assignment]
        return fact


class Environment:
    """Subclass it, and give each action `name(Args)` a method `do_name(self, agent, *args)`.

    The action fails if its method returns False or raises, and otherwise succeeds.
    Either override `percepts`, or say what changes with `add_percept` and its kin, which costs less.
    """

    agents: list[str]
    random: random.Random
    arguments: _OfTheRun[list[Any]] = _OfTheRun("arguments")
    """Those of `[environment]` in mas.toml, or else of the environment in the imported .mas2j."""
    parameters: _OfTheRun[dict[str, Any]] = _OfTheRun("parameters")
    """The `[parameters]` of mas.toml, as this run has them."""
    time: _OfTheRun[float] = _OfTheRun("time")
    """Milliseconds on the run's clock, when ragent last spoke."""
    _ragent: _Session

    def start(self) -> None:
        """Called once, before any agent runs. `self.random` follows the run's seed."""

    def wake(self, *token: Any, **_: Any) -> None:
        """Called when a time given to `wake_after` or `wake_at` has come, with the token if there was one."""

    def percepts(self, agent: str) -> Iterable[Term | str]:
        """What an agent perceives now, asked after every change. A string is AgentSpeak text."""
        return ()

    def add_percept(self, percept: Term | str, agent: str | None = None) -> None:
        """For one agent, or else for all."""
        self._ragent.push("change", agent, add=[_json(percept)])

    def remove_percept(self, percept: Term | str, agent: str | None = None) -> None:
        """Takes back what `add_percept` or `set_percepts` gave the same agent, or all."""
        self._ragent.push("change", agent, remove=[_json(percept)])

    def set_percepts(self, percepts: Iterable[Term | str], agent: str | None = None) -> None:
        """Replaces the percepts of one agent, or else those that all have beside their own."""
        self._ragent.push("percepts", agent, percepts=map(_json, percepts))

    def later(self) -> Pending:
        """Return this from an action to leave it unfinished."""
        return Pending(self._ragent.current)

    def finish(self, action: Pending, error: str | None = None, result: Result | None = None) -> None:
        """Ends an action, once the agents can perceive its effects."""
        self.refresh()
        self._ragent.finish(action.number, error, result)

    def wake_after(self, milliseconds: float, token: Hashable = None) -> None:
        """Asks for one call of `wake`, on the run's clock. It replaces an earlier request with the same token."""
        self._ragent.set_alarm("wake_after", milliseconds, token)

    def wake_at(self, milliseconds: float, token: Hashable = None) -> None:
        """The same, counted from the start of the run."""
        self._ragent.set_alarm("wake_at", milliseconds, token)

    def cancel_wake(self, token: Hashable) -> None:
        """Takes back the request with this token, if it is still to come."""
        self._ragent.cancel_alarm(token)

    def record(self, result: Term | str) -> None:
        """Notes a result, as `.record` does."""
        self._ragent.add(f'{{"type":"record","result":{_json(result)}}}')

    def draw(self, grid: Grid) -> None:
        """Puts the grid into the trace, if the run has one."""
        if self._ragent.is_traced:
            self._ragent.add(_line("draw", picture=grid._picture()))

    def say(self, text: str) -> None:
        """Prints `[environment] text` among the agents' output."""
        _send_now(self, _line("print", text=text))

    def stop(self, status: int = 0) -> None:
        """Ends the run."""
        _send_now(self, _line("stop", status=status))

    def refresh(self) -> None:
        """Sends the percepts that have changed. Only a thread of your own needs to call it."""
        self._ragent.refresh()

    def run(self, *actions: Actions) -> None:
        """Serves ragent until the run ends. These actions are those of `actions` in `[environment]`."""
        session = self._ragent_open(_output.send)
        for request in _requests():
            if request["type"] in ("call", "function"):
                known = (package for package in actions if package._knows(request))
                next(known, Actions())._serve(request)
            else:
                session.serve(request)

    def _ragent_open(self, send: Callable[[str], None]) -> _Session:
        self._ragent = _Session(self, send)
        return self._ragent


def _send_now(environment: Environment, line: str) -> None:
    """It works before the run has begun, too."""
    (environment._ragent.send if hasattr(environment, "_ragent") else _output.send)(line)


class _Session:
    """An environment's side of one run. It is apart from `Environment` so that no name of a subclass can clash."""

    def __init__(self, environment: Environment, send: Callable[[str], None]) -> None:
        self.environment, self.send = environment, send
        self.arguments: list[Any] = []
        self.parameters: dict[str, Any] = {}
        self.time = 0.0
        self.is_traced = True
        self.current = 0
        self.dice = random.Random(0)
        self.senses = _Senses()
        self.is_asked = getattr(environment.percepts, "__func__", None) is not Environment.percepts
        # The user's own threads may change percepts too.
        self.lock = threading.RLock()
        # While `holds` is set, lines gather here, and then take effect together.
        self.lines: list[str] = []
        self.succeeded: list[int] = []
        self.holds = False
        # While a crowd acts: the one agent whose percepts are asked for after an action.
        self.actor: str | None = None
        self.tokens: dict[int, Hashable] = {}
        self.alarms: dict[Hashable, int] = {}
        self.alarms_set = 0

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy that the user makes of an environment, to look ahead or to keep it, has no say in the run."""
        facts = {"arguments": self.arguments, "parameters": self.parameters, "time": self.time}
        return _detached_session, (), facts

    def add(self, *lines: str) -> None:
        with self.lock:
            self.lines += lines
            if not self.holds:
                self.flush()

    def flush(self, *last: str) -> None:
        with self.lock:
            if self.succeeded:
                self.lines.append(_done_line(self.succeeded))
            lines, self.lines, self.succeeded = [*self.lines, *last], [], []
            if lines:
                self.send(f'{{"type":"batch","lines":[{",".join(lines)}]}}')

    def push(self, kind: str, agent: str | None, **lists: Iterable[str]) -> None:
        if agent is not None and self.is_asked:
            raise TypeError("an environment that overrides `percepts` gives an agent its own percepts there")
        self.add(_percept_line(kind, None if agent is None else [str(agent)], **lists))

    def refresh(self) -> None:
        self.refresh_for(self.environment.agents if self.actor is None else [self.actor])

    def refresh_for(self, agents: Iterable[str]) -> None:
        if self.is_asked:
            # The lock is not held while the user's code runs, which may wait for a lock of its own.
            self.add(*self.senses.changes(list(agents), self.environment.percepts))

    def finish(self, number: int, error: str | None, result: Result | None) -> None:
        if error is None and result is None:
            with self.lock:
                self.succeeded.append(number)
                self.add()
        else:
            self.add(_line("done", id=number, error=error, values=_encode(result.values if result else ())))

    def set_alarm(self, kind: str, milliseconds: float, token: Hashable) -> None:
        if token is None:
            return self.add(_line(kind, ms=milliseconds))
        with self.lock:
            # Each request has a new number, so that a wake that is already on its way is known to be stale.
            self.cancel_alarm(token)
            self.alarms_set += 1
            self.alarms[token], self.tokens[self.alarms_set] = self.alarms_set, token
            self.add(_line(kind, ms=milliseconds, token=self.alarms_set))

    def cancel_alarm(self, token: Hashable) -> None:
        with self.lock:
            if token in self.alarms:
                number = self.alarms.pop(token)
                del self.tokens[number]
                self.add(_line("cancel_wake", token=number))

    def serve(self, request: Message) -> None:
        _dice.set(self.dice)
        if request["type"] == "start":
            self.start(request)
        elif request["type"] == "batch":
            self.time, self.is_traced = request["time"], request["traced"]
            self.batch(request["lines"])
        with self.lock:
            self.holds = False
            self.flush(_line("ready"))

    def start(self, request: Message) -> None:
        self.send(_line("version", version=2))
        self.dice.seed(request["seed"])
        self.arguments = _decode(request.get("arguments", []))
        self.parameters = {name: _decode(value) for name, value in request.get("parameters", {}).items()}
        self.environment.agents, self.environment.random = request["agents"], self.dice
        self.holds = True
        self.environment.start()
        self.environment.refresh()

    def batch(self, lines: list[Message]) -> None:
        environment = self.environment
        self.holds = is_crowd = len(environment.agents) > _CROWD
        gone: set[str] = set()
        for line in lines:
            if line["type"] == "gone" and is_crowd:
                gone.add(line["agent"])
                continue
            self.remove(gone)
            if line["type"] == "acts":
                self.acts(line)
            else:
                self.other(line)
                if not is_crowd:
                    environment.refresh()
        self.remove(gone)
        if is_crowd or not lines:
            environment.refresh()

    def remove(self, gone: set[str]) -> None:
        if gone:
            self.environment.agents[:] = [agent for agent in self.environment.agents if agent not in gone]
            for agent in gone:
                self.senses.sent.pop(agent, None)
            gone.clear()

    def other(self, line: Message) -> None:
        if line["type"] == "born":
            self.environment.agents.append(line["agent"])
        elif line["type"] == "gone":
            self.remove({line["agent"]})
        elif line["type"] == "wake" and "token" not in line:
            self.environment.wake()
        elif line["type"] == "wake" and line["token"] in self.tokens:
            with self.lock:
                token = self.tokens.pop(line["token"])
                del self.alarms[token]
            self.wake(token)

    def wake(self, token: Hashable) -> None:
        self.environment.wake(token)

    def acts(self, line: Message) -> None:
        environment, terms, reported = self.environment, line["terms"], monotonic()
        for number, (agent, index) in enumerate(zip(line["agents"], line["actions"]), line["id"]):
            self.actor = agent if self.holds else None
            action = _decode(terms[index])
            ending = self.carry_out(number, agent, action, self.method_for(action))
            if ending is None:
                environment.refresh()
            else:
                # An override of `finish` may know nothing of results.
                environment.finish(Pending(number), *(ending if ending[1] else ending[:1]))
            self.actor = None
            if self.holds and monotonic() - reported > _REPORT_EVERY:
                environment.refresh()
                self.flush()
                reported = monotonic()

    def method_for(self, action: Any) -> Callable[..., Any] | None:
        method: Callable[..., Any] | None = getattr(self.environment, f"do_{getattr(action, 'name', '')}", None)
        return method

    def carry_out(
        self, number: int, agent: str, action: Any, method: Callable[..., Any] | None
    ) -> tuple[str | None, Result | None] | None:
        """Gives the error and the result, or None if the action ends later."""
        self.current = number
        try:
            if method is None:
                raise Failure(f"the environment has no action `{action}`")
            return _ending(action, method(agent, *action.args))
        except Exception as raised:  # noqa: BLE001 - a bug in one action must fail only that action
            return _explain(raised), None


def _done_line(numbers: list[int]) -> str:
    first, count = numbers[0], len(numbers)
    if numbers == list(range(first, first + count)):
        return _line("done", id=first, count=count)
    return _line("done", ids=numbers)


def _detached_session() -> _Session:
    return _Session(Environment(), lambda _: None)


def _ending(action: Term, returned: Any) -> tuple[str | None, Result | None] | None:
    if isinstance(returned, Pending):
        return None
    if isinstance(returned, Result):
        # A value that is no term must fail this action, not the environment.
        _json(returned.values)
        return None, returned
    return f"the environment refused `{action}`" if returned is False else None, None
