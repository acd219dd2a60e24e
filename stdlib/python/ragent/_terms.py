# Terms, and their form as JSON. Numbers, strings, booleans and lists are Python's own.

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Union

Value = Union[bool, int, float, str, "Term", "Var", "Text", "list[Value]", "tuple[Value, ...]"]


@dataclass(frozen=True, init=False)
class Term:
    """An atom, `Term("left")`, or a structure, `Term("at", 1, 2)`. A leading `~` negates it."""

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
        return f"{self.name}({','.join(map(str, self.args))})" if self.args else self.name


@dataclass(frozen=True)
class Var:
    """An argument that the caller left unbound."""

    number: int


@dataclass(frozen=True)
class Text:
    """Any other term, as AgentSpeak text."""

    text: str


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
