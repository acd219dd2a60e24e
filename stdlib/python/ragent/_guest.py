# A system's Python environment and actions, in the same process.

from __future__ import annotations

import copy
import inspect
import json
import threading
from collections import deque
from collections.abc import Callable, Mapping
from typing import Any

from ._actions import Actions
from ._environment import Environment, _Session
from ._native import Error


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

    def names(self) -> list[str]:
        return [*self.packages, *(name for _, name in self.callables)]

    def is_empty(self) -> bool:
        return self.environment is None and not self.packages and not self.callables

    def for_environment(self, environment: Environment | None) -> _Guest:
        """With the same actions. Those that are methods of this one's environment become the other's."""
        other = _Guest(environment, {}, {})
        other.packages = self.packages
        for key, function in self.callables.items():
            is_own = self.environment is not None and getattr(function, "__self__", None) is self.environment
            other.callables[key] = getattr(environment, function.__name__) if is_own else function
        return other

    def exchange(self, line: str) -> list[str]:
        assert self.environment is not None
        if self.session is None:
            if hasattr(self.environment, "_ragent"):
                raise Error("this environment belongs to another system; make a new one, or fork that system")
            self.session = self.environment._ragent_open(self.outbox.send)
        if line:
            self.session.serve(json.loads(line))
        return self.outbox.take()

    def answer(self, line: str) -> str:
        request, answers = json.loads(line), _Outbox()
        kind, name = request["type"], request["name"]
        package = next((it for prefix, it in self.packages.items() if name.startswith(prefix)), None)
        if package is None or (kind, name) in self.callables:
            package = Actions()
            if (kind, name) in self.callables:
                package._known[kind, name.rpartition(".")[2]] = self.callables[kind, name]
        package._answers.send = answers.send
        package._serve(request)
        return answers.take()[-1]

    def copy(self, refusal: str) -> _Guest:
        """Functions and packages of actions are shared. Methods of the environment become those of its copy."""
        memo: dict[int, Any] = {id(package): package for package in self.packages.values()}
        if self.session is not None:
            memo[id(self.session.lock)] = threading.RLock()
        packaged = [function for package in self.packages.values() for function in package._known.values()]
        for function in packaged + [it for it in self.callables.values() if not inspect.ismethod(it)]:
            if self.environment is not None and _holds(function, self.environment):
                raise Error(
                    f"{refusal}: `{function.__name__}` would go on using the first environment\n"
                    "  make it a method of the environment, and give that in `actions` or `functions`"
                )
        for function in self.callables.values():
            if getattr(function, "__self__", None) is not self.environment or self.environment is None:
                memo[id(function)] = function
        try:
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


def _holds(function: Callable[..., Any], environment: Environment) -> bool:
    """Whether it is a method of the environment, or names it."""
    if not inspect.isfunction(function):
        return getattr(function, "__self__", None) is environment
    seen = inspect.getclosurevars(function)
    return any(value is environment for value in (*seen.nonlocals.values(), *seen.globals.values()))
