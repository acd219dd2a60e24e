# Environments that move in steps.

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any

from ._environment import Environment, _ending, _Session
from ._lines import Message, _explain
from ._terms import Term, _decode, _json


class _Timeout:
    """The token of the wake that ends a step. It is a class, so that a copy of the environment has the same."""


# The term of an action with its method; and that with its number and its agent.
_Deed = tuple[Any, Any]
_Action = tuple[int, str, _Deed]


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

    def affected(self) -> Iterable[str]:
        """The agents whose percepts may have changed in this step. Name fewer than all, and only those are asked."""
        return self.agents

    def after_step(self) -> None:
        """Called when a step's actions are applied and `step` has risen, before any agent perceives."""

    def _ragent_open(self, send: Callable[[str], None]) -> _Session:
        self._ragent = _Steps(self, send)
        return self._ragent


class _Chosen:
    """The actions of one step, in columns: an object for each would keep Python's collector busy."""

    def __init__(self) -> None:
        self.numbers: list[int] = []
        self.agents: list[str] = []
        self.deeds: list[_Deed] = []
        self._have_acted: set[str] = set()

    def have_acted(self) -> set[str]:
        """It is brought up to date only here, as the usual step has no need of it."""
        self._have_acted.update(self.agents[len(self._have_acted) :])
        return self._have_acted

    def are_new(self, agents: list[str]) -> bool:
        """Whether none of them would act twice."""
        return len(set(agents)) == len(agents) and self.have_acted().isdisjoint(agents)

    def take(self, numbers: Iterable[int], agents: list[str], deeds: list[_Deed]) -> None:
        self.numbers += numbers
        self.agents += agents
        self.deeds += deeds

    def __iter__(self) -> Iterator[_Action]:
        return zip(self.numbers, self.agents, self.deeds)


class _Steps(_Session):
    environment: SteppedEnvironment

    def __init__(self, environment: SteppedEnvironment, send: Callable[[str], None]) -> None:
        super().__init__(environment, send)
        self.chosen = _Chosen()
        self.queued: list[_Action] = []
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
        self.set_alarm("wake_after", environment.step_timeout, _Timeout)

    def push(self, kind: str, agent: str | None, **lists: Iterable[str]) -> None:
        if kind == "percepts" and agent is None:
            lists = {"percepts": [*lists["percepts"], _json(self.shown)]}
        super().push(kind, agent, **lists)

    def refresh(self) -> None:
        if not self.is_stepping:
            super().refresh()

    def wake(self, token: Hashable) -> None:
        if token is _Timeout:
            self.is_late = True
        else:
            super().wake(token)

    def batch(self, lines: list[Message]) -> None:
        self.holds = True
        gone: set[str] = set()
        is_changed = not lines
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
            self.cancel_alarm(_Timeout)
        elif self.is_late or self.is_complete():
            self.end_step()
            while self.is_complete():
                self.end_step()
        elif is_changed:
            self.environment.refresh()

    def is_complete(self) -> bool:
        acting, chosen = self.environment.acting(), self.chosen
        if len(chosen.agents) < max(len(acting), 1):
            return False
        return chosen.agents == acting or chosen.have_acted().issuperset(acting)

    def remove(self, gone: set[str]) -> None:
        if gone:
            self.choose_anew([action for action in (*self.chosen, *self.queued) if action[1] not in gone])
        super().remove(gone)

    def collect(self, line: Message) -> None:
        terms, agents = line["terms"], line["agents"]
        numbers = range(line["id"], line["id"] + len(agents))
        shared = [(action, self.method_for(action)) for action in map(_decode, terms)]
        # Agents share a term, unless a method could change a list in it.
        if any(_has_list(action) for action, _ in shared):
            deeds = [(_decode(terms[at]), shared[at][1]) for at in line["actions"]]
        else:
            deeds = [shared[at] for at in line["actions"]]
        if not self.chosen.agents and agents == self.environment.agents:
            # Python has hashed these names already, and the environment's own tables hold the very same.
            self.chosen.take(numbers, self.environment.agents, deeds)
        elif self.chosen.are_new(agents):
            self.chosen.take(numbers, agents, deeds)
        else:
            self.choose(zip(numbers, agents, deeds))

    def choose(self, actions: Iterable[_Action]) -> None:
        for number, agent, deed in actions:
            if agent in self.chosen.have_acted():
                self.queued.append((number, agent, deed))
            else:
                self.chosen.take([number], [agent], [deed])

    def choose_anew(self, actions: list[_Action]) -> None:
        self.chosen, self.queued = _Chosen(), []
        self.choose(actions)

    def end_step(self) -> None:
        environment, chosen = self.environment, self.chosen
        self.is_stepping = True
        self.apply(self.dice.sample(list(chosen), len(chosen.agents)) if environment.shuffle else chosen)
        environment.step += 1
        environment.after_step()
        self.is_stepping = False
        self.refresh_for(environment.affected())
        self.begin_step()
        self.choose_anew(self.queued)

    def apply(self, chosen: Iterable[_Action]) -> None:
        succeeded = []
        for number, agent, (action, method) in chosen:
            if method is None:
                ending = self.carry_out(number, agent, action, method)
            else:
                # The usual action returns nothing, and a crowd has no time for more calls than this one.
                self.current = number
                try:
                    returned = method(agent, *action.args) if action.args else method(agent)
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


def _has_list(value: Any) -> bool:
    return isinstance(value, list) or isinstance(value, Term) and any(map(_has_list, value.args + value.annots))
