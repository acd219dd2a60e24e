# The JSON lines to and from ragent.

from __future__ import annotations

import json
import os
import sys
import threading
import traceback
from collections.abc import Iterator
from typing import Any, BinaryIO

from ._terms import _dumps

Message = dict[str, Any]


class Failure(Exception):
    """Raise it to fail an action with a message."""


class _Output:
    """Standard output carries the protocol. From its first use, all else that is printed goes to standard error."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.stream: BinaryIO | None = None

    def claim(self) -> BinaryIO:
        with self.lock:
            if self.stream is None:
                if sys.__stdout__ is not None:
                    sys.__stdout__.flush()
                self.stream = os.fdopen(os.dup(1), "wb")
                os.dup2(2, 1)
                sys.stdout = sys.stderr
                # What was printed so far may have left its line open.
                self.stream.write(b"\n")
            return self.stream

    def send(self, line: str) -> None:
        with self.lock:
            stream = self.claim()
            stream.write(line.encode() + b"\n")
            stream.flush()


_output = _Output()


def _line(kind: str, **fields: Any) -> str:
    return _dumps({"type": kind, **fields})


def _requests() -> Iterator[Message]:
    _output.claim()
    for line in sys.stdin.buffer:
        yield json.loads(line)


def _explain(error: Exception) -> str:
    if isinstance(error, Failure):
        return str(error)
    traceback.print_exc()
    return f"{type(error).__name__}: {error}"
