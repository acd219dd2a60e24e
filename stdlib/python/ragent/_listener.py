# Takes what a running system prints and reports, and decides when it must pause.

from __future__ import annotations

import _thread
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# A fault in a loop must neither flood a notebook nor fill the memory.
_REPORTS_SHOWN, _REPORTS_KEPT = 20, 1000
# After Ctrl-C, Python code of the system's has this many seconds to end its step.
_GRACE = 2


def _print(agent: str, line: str) -> None:
    print(f"[{agent}] {line}" if agent else line)


class _Listener:
    def __init__(self, on_print: Callable[[str, str], None] | None, is_strict: bool) -> None:
        self.on_print, self.is_strict = on_print, is_strict
        self.reports: list[str] = []
        self.failure: str | None = None
        self.is_interrupted = False

    def __call__(self, heard: list[tuple[str, str, str]]) -> bool:
        for kind, agent, text in heard:
            if kind != "print":
                self.report(kind, text)
            elif self.on_print is not None:
                self.on_print(agent, text)
        return self.failure is None and not self.is_interrupted

    def report(self, kind: str, text: str) -> None:
        if kind == "error" and self.is_strict:
            self.failure = self.failure or text
        elif self.on_print is not None and len(self.reports) <= _REPORTS_SHOWN:
            is_last = len(self.reports) == _REPORTS_SHOWN
            print("Further reports are in `reports`." if is_last else f"{kind.title()}: {text}", file=sys.stderr)
        if len(self.reports) < _REPORTS_KEPT:
            self.reports.append(text)

    @contextmanager
    def interrupting_between_steps(self) -> Iterator[None]:
        """An interrupt in the middle of a step would leave the environment half changed, and lose what was printed."""
        is_usual = signal.getsignal(signal.SIGINT) is signal.default_int_handler
        if not is_usual or threading.current_thread() is not threading.main_thread():
            yield
            return
        timers: list[threading.Timer] = []

        def interrupt(*_: object) -> None:
            if self.is_interrupted:
                raise KeyboardInterrupt
            self.is_interrupted = True
            timers.append(threading.Timer(_GRACE, _interrupt_again))
            timers[0].start()

        signal.signal(signal.SIGINT, interrupt)
        try:
            yield
        finally:
            for timer in timers:
                timer.cancel()
            signal.signal(signal.SIGINT, signal.default_int_handler)
            was_interrupted, self.is_interrupted = self.is_interrupted, False
        if was_interrupted:
            raise KeyboardInterrupt


def _interrupt_again() -> None:
    # Only a real signal ends a sleep.
    if hasattr(signal, "pthread_kill"):
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
    else:
        _thread.interrupt_main()
