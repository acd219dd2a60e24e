# Records as rows, and the runs of a sweep that have failed.

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ._native import Error

Row = dict[str, Any]


@dataclass(frozen=True)
class FailedRun:
    """`command` repeats it, unless it had a Python environment or actions."""

    seed: int
    parameters: dict[str, Any]
    error: str
    command: str | None


class SweepError(Error):
    """Some runs have failed. `rows` has the rows of all the others."""

    def __init__(self, failures: list[FailedRun], rows: list[Row]) -> None:
        super().__init__(failures, rows)
        self.failures, self.rows = failures, rows

    def __str__(self) -> str:
        first = self.failures[0]
        which = f"to repeat it: {first.command}" if first.command else f"seed {first.seed}, {first.parameters}"
        return f"{len(self.failures)} of the runs failed; the first: {first.error}\n  {which}"


def _rows(seed: int, parameters: dict[str, Any], records: list[dict[str, Any]]) -> list[Row]:
    rows = []
    for record in records:
        row = {"seed": seed, **parameters, **{key: record[key] for key in ("time_ms", "agent", "name")}}
        rows.append(row | {f"value{place}": value for place, value in enumerate(record["values"], 1)})
    return rows
