# A system's Python environment and actions, in the same process.

from __future__ import annotations

import copy
import gc
import json
import threading
from collections import deque
from collections.abc import Callable, Mapping
from itertools import islice
from types import CodeType, FunctionType, ModuleType
from typing import Any

from ._actions import Actions
from ._environment import Environment, _Session
from ._grid import _dice
from ._native import Error

# How many objects are looked at, to find whether a function uses the environment.
_MOST_SEARCHED = 100_000


class _Guest:
    def __init__(
        self,
        environment: Environment | None,
        actions: Mapping[str, Actions | Callable[..., Any]],
        functions: Mapping[str, Callable[..., Any]],
    ) -> None:
        if environment is not None and not isinstance(environment, Environment):
            raise TypeError(f"`environment` must be an instance of ragent.Environment, not {environment!r}")
        self.environment = environment
        self.packages = {f"{name}.": it for name, it in actions.items() if isinstance(it, Actions)}
        self.callables = {("call", name): it for name, it in actions.items() if not isinstance(it, Actions)}
        self.callables |= {("function", name): it for name, it in functions.items()}
        for (_, name), function in self.callables.items():
            if not callable(function):
                raise TypeError(f"`{name}` must be a function, not {function!r}")
            if "." not in name.strip("."):
                raise ValueError(f"`{name}` needs a package, as in `my.{name.strip('.')}`")
        self.session: _Session | None = None
        self.outbox = _Outbox()
        # What has ended the environment in the middle of a step.
        self.failure: str | None = None
        self.is_copyable = False

    def names(self) -> list[str]:
        return [*self.packages, *(name for _, name in self.callables)]

    def is_empty(self) -> bool:
        return self.environment is None and not self.packages and not self.callables

    def for_environment(self, environment: Environment | None) -> _Guest:
        """With the same actions. Those that are methods of this one's environment become the other's."""
        other = _Guest(environment, {}, {})
        other.packages = self.packages
        for key, function in self.callables.items():
            other.callables[key] = getattr(environment, function.__name__) if self.is_own(function) else function
        return other

    def is_own(self, function: Callable[..., Any]) -> bool:
        return self.environment is not None and getattr(function, "__self__", None) is self.environment

    def exchange(self, line: str) -> list[str]:
        assert self.environment is not None
        if self.session is None:
            if hasattr(self.environment, "_ragent"):
                raise Error("this environment belongs to another system; make a new one, or fork that system")
            self.session = self.environment._ragent_open(self.outbox.send)
        try:
            if line:
                self.session.serve(json.loads(line))
        except BaseException as raised:
            self.failure = f"{type(raised).__name__}: {raised}".removesuffix(": ")
            raise
        return self.outbox.take()

    def answer(self, line: str) -> str:
        request, answers = json.loads(line), _Outbox()
        kind, name = request["type"], request["name"]
        package = next((it for prefix, it in self.packages.items() if name.startswith(prefix)), None)
        if package is None or (kind, name) in self.callables:
            package = Actions()
            if (kind, name) in self.callables:
                package._known[kind, name.rpartition(".")[2]] = self.callables[kind, name]
        if self.session is not None:
            _dice.set(self.session.dice)
        package._answers.send = answers.send
        package._serve(request)
        return answers.take()[-1]

    def copy(self, refusal: str) -> _Guest:
        """Functions and packages of actions are shared. Methods of the environment become those of its copy."""
        shared: list[Any] = [*self.packages.values(), *(it for it in self.callables.values() if not self.is_own(it))]
        for function in [] if self.is_copyable or self.environment is None else shared:
            if _reaches(function, self.environment):
                raise Error(
                    f"{refusal}: {function!r} would go on using the first environment\n"
                    "  make it a method of the environment, and give that in `actions` or `functions`"
                )
        self.is_copyable = True
        memo: dict[int, Any] = {id(function): function for function in shared}
        try:
            # Copied in the usual way, a session would be left behind.
            if self.session is not None:
                twin = memo[id(self.session)] = object.__new__(type(self.session))
                memo[id(self.session.lock)] = threading.RLock()
                vars(twin).update(copy.deepcopy(vars(self.session), memo))
            return copy.deepcopy(self, memo)
        except Exception as why:
            raise Error(
                f"{refusal}: its environment cannot be copied: {why}\n"
                "  give the environment a `__deepcopy__` that says what becomes of that part"
            ) from why


class _Outbox:
    """The environment's own threads may write to it too."""

    def __init__(self) -> None:
        self.lines: deque[str] = deque()

    def send(self, line: str) -> None:
        self.lines.append(line)

    def take(self) -> list[str]:
        return [self.lines.popleft() for _ in range(len(self.lines))]


def _reaches(start: object, environment: object) -> bool:
    """Whether the environment is among what an object holds, or a function names, or what those do in turn."""
    seen, found = {id(start)}, [start]
    for held in islice(found, _MOST_SEARCHED):
        if held is environment:
            return True
        for other in _held_by(held):
            if id(other) not in seen:
                seen.add(id(other))
                found.append(other)
    return False


def _held_by(held: object) -> list[object]:
    if isinstance(held, (ModuleType, type)):
        return []
    if not isinstance(held, FunctionType):
        return gc.get_referents(held)
    codes = [held.__code__]
    for code in codes:
        codes += [it for it in code.co_consts if isinstance(it, CodeType)]
    named = [held.__globals__.get(name) for code in codes for name in code.co_names]
    return [held.__closure__, held.__defaults__, held.__kwdefaults__, *named]
