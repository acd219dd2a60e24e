# Turns what agents perceive into the fewest lines.

from __future__ import annotations

from collections.abc import Callable, Iterable

from ._terms import Term, _dumps, _json

# A set of at most this many percepts is sent whole, once for all the agents that have it.
_FEW = 8


def _percept_line(kind: str, agents: list[str] | None, **lists: Iterable[str]) -> str:
    fields = "".join(f',"{key}":[{",".join(percepts)}]' for key, percepts in lists.items())
    audience = "" if agents is None else f',"agents":{_dumps(agents)}'
    return f'{{"type":"{kind}"{audience}{fields}}}'


class _Senses:
    """What each agent was last sent. Each percept is held as its JSON."""

    def __init__(self) -> None:
        self.sent: dict[str, list[str]] = {}

    def changes(self, agents: Iterable[str], percepts_of: Callable[[str], Iterable[Term | str]]) -> list[str]:
        sent, lines = self.sent, []
        alike: dict[tuple[str, ...], list[str]] = {}
        nothing: list[str] = []
        for agent in agents:
            now = [*map(_json, percepts_of(agent))]
            before = sent.get(agent, nothing)
            if now == before:
                continue
            sent[agent] = now
            if len(now) <= _FEW or not before:
                alike.setdefault(tuple(now), []).append(agent)
                continue
            old, new = set(before), set(now)
            gone, come = [it for it in before if it not in new], [it for it in now if it not in old]
            # Two spellings may mean one percept, and then the one that stays must keep it alive.
            if gone and any(it[0] == '"' or '{"text":' in it for it in (*now, *gone)):
                alike.setdefault(tuple(now), []).append(agent)
            else:
                lines.append(_percept_line("change", [agent], remove=gone, add=come))
        return lines + [_percept_line("percepts", group, percepts=now) for now, group in alike.items()]
