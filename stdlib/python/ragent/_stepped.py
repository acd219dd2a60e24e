# Environments that move in steps.

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any

from ._environment import Environment, _ending, _Session
from ._lines import Message, _explain
from ._terms import Term, _decode

# The token of the wake that ends a step.
_TIMEOUT = object()


class SteppedEnvironment(Environment):
    """Collects one action from each agent, applies them all, and only then lets the agents perceive.

    Every agent perceives `step(N)`, from 0. An agent's second action waits for the next step.
    Steps go on until `stop` or `.stopMAS`, or until no agent is left.
    """

    step: int = 0
    """How many steps are over."""
    step_timeout: float = 1000
    """A step ends after this many milliseconds on the run's clock, even if some agents have not acted."""
    shuffle: bool = False
    """Applies each step's actions in a random order, which follows the seed, instead of that in which they came."""

    def acting(self) -> list[str]:
        """The agents that a step waits for. Leave out those that only watch."""
        return self.agents

    def after_step(self) -> None:
        """Called when a step's actions are applied and `step` has risen, before any agent perceives."""

    def _ragent_open(self, send: Callable[[str], None]) -> _Session:
        self._ragent = _Steps(self, send)
        return self._ragent


class _Steps(_Session):
    environment: SteppedEnvironment

    def __init__(self, environment: SteppedEnvironment, send: Callable[[str], None]) -> None:
        super().__init__(environment, send)
        # Each action is its number, its term and its method.
        self.chosen: dict[str, tuple[int, Any, Any]] = {}
        self.queued: list[tuple[str, tuple[int, Any, Any]]] = []
        self.is_late = False
        self.is_stepping = False
        self.shown = Term("step", 0)

    def start(self, request: Message) -> None:
        super().start(request)
        self.begin_step()

    def begin_step(self) -> None:
        environment, self.is_late = self.environment, False
        Environment.remove_percept(environment, self.shown)
        self.shown = Term("step", environment.step)
        Environment.add_percept(environment, self.shown)
        self.set_alarm("wake_after", environment.step_timeout, _TIMEOUT)

    def refresh(self) -> None:
        if not self.is_stepping:
            super().refresh()

    def wake(self, token: Hashable) -> None:
        if token is _TIMEOUT:
            self.is_late = True
        else:
            super().wake(token)

    def batch(self, lines: list[Message]) -> None:
        self.holds = True
        gone: set[str] = set()
        is_changed = False
        for line in lines:
            if line["type"] == "gone":
                gone.add(line["agent"])
                continue
            self.remove(gone)
            if line["type"] == "acts":
                self.collect(line)
            else:
                is_changed = True
                self.other(line)
        self.remove(gone)
        if not self.environment.agents:
            self.cancel_alarm(_TIMEOUT)
        elif self.is_late or self.is_complete():
            self.end_step()
            while self.is_complete():
                self.end_step()
        elif is_changed:
            self.environment.refresh()

    def is_complete(self) -> bool:
        chosen, acting = self.chosen, self.environment.acting()
        return len(chosen) >= max(len(acting), 1) and all(map(chosen.__contains__, acting))

    def remove(self, gone: set[str]) -> None:
        for agent in gone:
            self.chosen.pop(agent, None)
        if gone:
            self.queued = [entry for entry in self.queued if entry[0] not in gone]
        super().remove(gone)

    def collect(self, line: Message) -> None:
        terms, chosen = line["terms"], self.chosen
        actions = [_decode(term) for term in terms]
        methods = [self.method_for(action) for action in actions]
        # Agents share a term, unless a method could change a list in it.
        is_shared = ["[" not in repr(action) for action in actions]
        for number, (agent, index) in enumerate(zip(line["agents"], line["actions"]), line["id"]):
            entry = number, actions[index] if is_shared[index] else _decode(terms[index]), methods[index]
            if agent in chosen:
                self.queued.append((agent, entry))
            else:
                chosen[agent] = entry

    def end_step(self) -> None:
        environment, chosen = self.environment, list(self.chosen.items())
        if environment.shuffle:
            self.dice.shuffle(chosen)
        self.is_stepping = True
        self.apply(chosen)
        environment.step += 1
        environment.after_step()
        self.is_stepping = False
        environment.refresh()
        self.begin_step()
        waiting, self.chosen, self.queued = self.queued, {}, []
        for agent, entry in waiting:
            if self.chosen.setdefault(agent, entry) is not entry:
                self.queued.append((agent, entry))

    def apply(self, chosen: list[tuple[str, tuple[int, Any, Any]]]) -> None:
        succeeded = []
        for agent, (number, action, method) in chosen:
            if method is None:
                ending = self.carry_out(number, agent, action, method)
            else:
                # The usual action returns nothing, and a crowd has no time for more calls than this one.
                self.current = number
                try:
                    returned = method(agent, *action.args)
                    if returned is None:
                        succeeded.append(number)
                        continue
                    ending = _ending(action, returned)
                except Exception as raised:  # noqa: BLE001 - a bug in one action must fail only that action
                    ending = _explain(raised), None
            if ending is not None:
                self.finish(number, *ending)
        with self.lock:
            self.succeeded += succeeded
