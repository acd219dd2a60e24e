# Terms, and their form as JSON. Numbers, strings, booleans and lists are Python's own.

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache, total_ordering
from typing import Any, Union

Value = Union[bool, int, float, str, "Term", "Var", "Text", "list[Value]", "tuple[Value, ...]"]

_NAME = re.compile(r"~?(\.?[a-z]\w*(\.\w+)*|'[^']*')", re.ASCII)
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"})


@total_ordering
@dataclass(frozen=True, init=False, repr=False, eq=False)
class Term:
    """An atom, `Term("left")`, or a structure, `Term("at", 1, 2)`. A leading `~` negates it.

    Terms compare, sort and hash by what they hold. A list and a tuple with the same items are the same list.
    """

    name: str
    args: tuple[Value, ...]
    annots: tuple[Value, ...]

    def __init__(self, name: str, *args: Value, annots: Iterable[Value] = ()) -> None:
        # A crowd's percepts are made by the million, and this is the quickest way past `frozen`.
        fields = self.__dict__
        fields["name"] = name
        fields["args"] = args
        fields["annots"] = tuple(annots)

    def __str__(self) -> str:
        """For people: an argument that is a string has no quotes, and annotations are left out."""
        return f"{self.name}({','.join(map(_shown, self.args))})" if self.args else self.name

    def source(self) -> str:
        """As AgentSpeak, which reads back as an equal term."""
        if not _NAME.fullmatch(self.name):
            raise ValueError(f"`{self.name}` is not a name; names start with a lower-case letter, or are in single quotes")
        args = f"({','.join(map(_source, self.args))})" if self.args else ""
        return self.name + args + (_source(self.annots) if self.annots else "")

    def __repr__(self) -> str:
        annots = [f"annots={list(self.annots)!r}"] if self.annots else []
        return f"Term({', '.join([repr(self.name), *map(repr, self.args), *annots])})"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Term):
            return NotImplemented
        is_bare = not (self.args or self.annots or other.args or other.annots)
        return self.name == other.name and (is_bare or _key(self) == _key(other))

    def __lt__(self, other: Term) -> bool:
        return _key(self) < _key(other) if isinstance(other, Term) else NotImplemented

    def __hash__(self) -> int:
        return hash(_key(self)) if self.args or self.annots else hash(self.name)


@dataclass(frozen=True)
class Var:
    """An argument that the caller left unbound."""

    number: int


@dataclass(frozen=True)
class Text:
    """Any other term, as AgentSpeak text."""

    text: str


def _key(value: Any) -> tuple[Any, ...]:
    """Numbers come first, and then strings, lists and terms."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, bool):
        value = Term(_dumps(value))
    if isinstance(value, Term):
        annots = tuple(sorted(map(_key, value.annots)))
        return 3, len(value.args), value.name, tuple(map(_key, value.args)), annots
    if isinstance(value, (list, tuple)):
        return 2, len(value), tuple(map(_key, value))
    if isinstance(value, (Var, Text)):
        return 4, repr(value)
    return (1, value) if isinstance(value, str) else (0, value)


def _shown(value: Value) -> str:
    if isinstance(value, list):
        return f"[{', '.join(_shown(it) if isinstance(it, (Term, list)) else repr(it) for it in value)}]"
    return str(value)


def _source(value: Any) -> str:
    if isinstance(value, Term):
        return value.source()
    if isinstance(value, (list, tuple)):
        return f"[{','.join(map(_source, value))}]"
    if isinstance(value, (Var, Text)):
        return f"_{value.number}" if isinstance(value, Var) else value.text
    if isinstance(value, str):
        return f'"{value.translate(_ESCAPES)}"'
    return _dumps(value)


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


def _as_builtin(value: Any) -> Any:
    """Lets NumPy's numbers and arrays pass for Python's."""
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"{value!r} is no term")


_dumps = json.JSONEncoder(allow_nan=False, separators=(",", ":"), default=_as_builtin).encode


@lru_cache(maxsize=1 << 14, typed=True)
def _flat_json(name: str, *args: Any) -> str | None:
    # Inside a tuple or a term, the cache could not tell `True` from 1.
    if all(isinstance(arg, (int, float, str)) for arg in args):
        return _dumps({"name": name, "args": args})
    return None


def _json(value: Value) -> str:
    """Equal for equal terms, and unlike them it does not change when a list inside does."""
    if type(value) is not Term or value.annots:
        return _dumps(_encode(value))
    try:
        flat = _flat_json(value.name, *value.args)  # type: ignore[arg-type]
    except TypeError:
        flat = None
    return flat or f'{{"name":{_dumps(value.name)},"args":[{",".join(map(_json, value.args))}]}}'
