"""Environments and internal actions for ragent, in Python 3.9 or later.

ragent puts this module on the path of the programs that mas.toml names.
Numbers, strings, booleans and lists are Python's own; atoms and structures are `Term`.
"""

from __future__ import annotations

import contextvars
import inspect
import json
import random
import sys
import threading
import traceback
from collections.abc import Callable, Coroutine, Iterable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeVar, Union

Value = Union[bool, int, float, str, "Term", "Var", "Text", "list[Value]", "tuple[Value, ...]"]
Message = dict[str, Any]
Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass(frozen=True, init=False)
class Term:
    """An atom, `Term("left")`, or a structure, `Term("at", 1, 2)`. A leading `~` negates it."""

    name: str
    args: tuple[Value, ...]
    annots: tuple[Value, ...]

    def __init__(self, name: str, *args: Value, annots: Iterable[Value] = ()) -> None:
        object.__setattr__(self, "name", name)
        object.__setattr__(self, "args", args)
        object.__setattr__(self, "annots", tuple(annots))

    def __str__(self) -> str:
        return f"{self.name}({','.join(map(str, self.args))})" if self.args else self.name


@dataclass(frozen=True)
class Var:
    """An argument that the caller left unbound."""

    number: int


@dataclass(frozen=True)
class Text:
    """Any other term, as AgentSpeak text."""

    text: str


@dataclass(frozen=True)
class Pending:
    """An action that ends later, by `Environment.finish`."""

    number: int


class Failure(Exception):
    """Raise it to fail an action with a message."""


def _encode(value: Value) -> Any:
    if isinstance(value, Term):
        return {"name": value.name, "args": _encode(value.args), "annots": _encode(value.annots)}
    if isinstance(value, Var):
        return {"var": value.number}
    if isinstance(value, Text):
        return {"text": value.text}
    if isinstance(value, (list, tuple)):
        return [_encode(item) for item in value]
    return value


def _decode(data: Any) -> Any:
    if isinstance(data, list):
        return [_decode(item) for item in data]
    if not isinstance(data, dict):
        return data
    if "name" in data:
        return Term(data["name"], *_decode(data["args"]), annots=_decode(data.get("annots", [])))
    return Var(data["var"]) if "var" in data else Text(data["text"])


_output = sys.stdout.buffer
_output_lock = threading.Lock()


def _write(kind: str, **fields: Any) -> None:
    line = json.dumps({"type": kind, **fields}, allow_nan=False) + "\n"
    with _output_lock:
        _output.write(line.encode())
        _output.flush()


def _requests() -> Iterator[Message]:
    # Standard output carries the protocol, so a stray print() must go elsewhere.
    sys.stdout = sys.stderr
    for line in sys.stdin.buffer:
        yield json.loads(line)


def _explain(error: Exception) -> str:
    if isinstance(error, Failure):
        return str(error)
    traceback.print_exc()
    return f"{type(error).__name__}: {error}"


class Environment:
    """Subclass it, and give each action `name(Args)` a method `do_name(self, agent, *args)`.

    The action fails if its method returns False or raises, and otherwise succeeds.
    """

    agents: list[str]
    random: random.Random
    _current: int

    def start(self) -> None:
        """Called once, before any agent runs. `self.random` follows the run's seed."""

    def wake(self) -> None:
        """Called when a time given to `wake_after` has come."""

    def percepts(self, agent: str) -> Iterable[Term | str]:
        """What an agent perceives now, asked after every change. A string is AgentSpeak text."""
        return ()

    def later(self) -> Pending:
        """Return this from an action to leave it unfinished."""
        return Pending(self._current)

    def finish(self, action: Pending, error: str | None = None) -> None:
        """Ends an action, once the agents can perceive its effects."""
        self.refresh()
        _write("done", id=action.number, error=error)

    def wake_after(self, milliseconds: float) -> None:
        """Asks for one call of `wake`, on the run's clock."""
        _write("wake_after", ms=milliseconds)

    def say(self, text: str) -> None:
        """Prints `[environment] text` among the agents' output."""
        _write("print", text=text)

    def stop(self, status: int = 0) -> None:
        """Ends the run."""
        _write("stop", status=status)

    def refresh(self) -> None:
        """Sends the percepts that have changed. Only a thread of your own needs to call it."""
        for agent in list(self.agents):
            now = _encode(list(self.percepts(agent)))
            if self._sent.get(agent, []) != now:
                self._sent[agent] = now
                _write("percepts", agent=agent, percepts=now)

    def run(self) -> None:
        """Serves ragent until the run ends."""
        self._sent: dict[str, Any] = {}
        for request in _requests():
            kind = request["type"]
            if kind == "start":
                self.agents, self.random = request["agents"], random.Random(request["seed"])
                self.start()
            elif kind == "wake":
                self.wake()
            elif kind == "born":
                self.agents.append(request["agent"])
            elif kind == "gone":
                self.agents.remove(request["agent"])
                self._sent.pop(request["agent"], None)
            if kind != "act" or not self._act(request):
                self.refresh()
            _write("ready")

    def _act(self, request: Message) -> bool:
        """Says whether the action has ended."""
        self._current, action = request["id"], _decode(request["action"])
        try:
            method = getattr(self, f"do_{getattr(action, 'name', '')}", None)
            if method is None:
                raise Failure(f"the environment has no action `{action}`")
            result = method(request["agent"], *action.args)
            if isinstance(result, Pending):
                return False
            error = f"the environment refused `{action}`" if result is False else None
        except Exception as raised:  # noqa: BLE001 - a bug in one action must fail only that action
            error = _explain(raised)
        self.finish(Pending(request["id"]), error)
        return True


class Actions:
    """Internal actions and functions. `package.name` calls the Python function `name`.

    With `background = true`, many calls run at once: plain functions on threads, and
    `async def` ones on one event loop. Only their first solution counts.
    """

    def __init__(self) -> None:
        self._known: dict[tuple[str, str], Callable[..., Any]] = {}
        self._agent = contextvars.ContextVar("agent", default="")
        self._call: contextvars.ContextVar[int | None] = contextvars.ContextVar("id", default=None)
        self._last_agent = ""
        # The background calls that are still wanted, each with its task if it is on the loop.
        self._wanted: dict[int, Future[None] | None] = {}
        self._loop: Any = None

    @property
    def agent(self) -> str:
        """The agent that is calling."""
        return self._agent.get() or self._last_agent

    @agent.setter
    def agent(self, name: str) -> None:
        self._last_agent = name

    @property
    def cancelled(self) -> bool:
        """Whether nobody waits for this call any more. An `async def` is cancelled for you."""
        number = self._call.get()
        return number is not None and number not in self._wanted

    def action(self, function: Function) -> Function:
        """It returns True, None or False, or yields one tuple of all its arguments per solution."""
        self._known["call", function.__name__] = function
        return function

    def function(self, function: Function) -> Function:
        """It returns a value, and stands where a term may."""
        self._known["function", function.__name__] = function
        return function

    def run(self) -> None:
        """Serves ragent until the run ends."""
        for request in _requests():
            if request["type"] == "cancel":
                task = self._wanted.pop(request["id"], None)
                if task is not None:
                    task.cancel()
                continue
            try:
                if "id" in request:
                    self._begin(request)
                else:
                    self.agent = request["agent"]
                    self._answer(request, self._function(request)(*_decode(request["args"])))
            except Exception as raised:  # noqa: BLE001 - a bug in one action must fail only that action
                self._reply(request, "error", error=_explain(raised))

    def _function(self, request: Message) -> Callable[..., Any]:
        kind, name = request["type"], request["name"]
        function = self._known.get((kind, name.rpartition(".")[2]))
        if function is None:
            raise Failure(f"there is no {'action' if kind == 'call' else kind} `{name}`")
        return function

    def _reply(self, request: Message, kind: str, **fields: Any) -> None:
        if "id" in request:
            fields["id"] = request["id"]
            self._wanted.pop(request["id"], None)
        _write(kind, **fields)

    def _answer(self, request: Message, result: Any) -> None:
        if inspect.iscoroutine(result) or inspect.isasyncgen(result):
            raise Failure("an `async def` needs background = true in mas.toml")
        if request["type"] == "function":
            if result is None:
                raise Failure("the function returned None")
            self._reply(request, "value", value=_encode(result))
        elif result is None or isinstance(result, bool):
            self._reply(request, "answers", answers=[] if result is False else [request["args"]])
        else:
            solutions = islice(result, 1 if "id" in request else None)
            self._reply(request, "answers", answers=_encode(list(solutions)))

    def _begin(self, request: Message) -> None:
        function, number = self._function(request), request["id"]
        self._wanted[number] = None
        if inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function):
            task = self._on_loop(self._await(request, function))
            self._wanted[number] = task
            task.add_done_callback(lambda _: self._wanted.pop(number, None))
        else:
            threading.Thread(target=self._work, args=(request, function), daemon=True).start()

    def _on_loop(self, work: Coroutine[Any, Any, None]) -> Future[None]:
        # Importing it takes longer than many runs do.
        import asyncio

        if self._loop is None:
            self._loop = asyncio.new_event_loop()
            threading.Thread(target=self._loop.run_forever, daemon=True).start()
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    def _enter(self, request: Message, function: Callable[..., Any]) -> Any:
        self._agent.set(request["agent"])
        self._call.set(request["id"])
        return function(*_decode(request["args"]))

    def _work(self, request: Message, function: Callable[..., Any]) -> None:
        try:
            self._answer(request, self._enter(request, function))
        except Exception as raised:  # noqa: BLE001 - a bug in one action must fail only that action
            self._reply(request, "error", error=_explain(raised))

    async def _await(self, request: Message, function: Callable[..., Any]) -> None:
        try:
            work = self._enter(request, function)
            if inspect.isasyncgen(work):
                result = []
                async for solution in work:
                    result.append(solution)
                    break
                await work.aclose()
            else:
                result = await work
            self._answer(request, result)
        except Exception as raised:  # noqa: BLE001 - a bug in one action must fail only that action
            self._reply(request, "error", error=_explain(raised))
