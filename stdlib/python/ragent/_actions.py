# Internal actions and functions.

from __future__ import annotations

import contextvars
import inspect
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from itertools import islice
from typing import Any, TypeVar

from ._lines import Failure, Message, _explain, _line, _output, _requests
from ._terms import _decode, _encode

Function = TypeVar("Function", bound=Callable[..., Any])


class _Answers(threading.local):
    """Where this thread's answers go."""

    send: Callable[[str], None] = _output.send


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
        self._answers = _Answers()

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
            self._serve(request)

    def _knows(self, request: Message) -> bool:
        return (request["type"], request["name"].rpartition(".")[2]) in self._known

    def _serve(self, request: Message) -> None:
        if request["type"] == "cancel":
            task = self._wanted.pop(request["id"], None)
            if task is not None:
                task.cancel()
            return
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
        self._answers.send(_line(kind, **fields))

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
