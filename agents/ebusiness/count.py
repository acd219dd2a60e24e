#!/usr/bin/env python3
"""Prints the table of docs/ebusiness.md: the size of each role at each iteration."""

import difflib
import re
import tomllib
from pathlib import Path
from typing import NamedTuple

FOLDER = Path(__file__).parent
ITERATIONS = range(1, 5)
ROLES = ["buyer", "seller", "bank"]


class Size(NamedTuple):
    total: int
    new: int
    modified: int


def lines_of(role: str, iteration: int) -> list[str]:
    """The role's code, without comments and blank lines."""
    project = tomllib.loads((FOLDER / f"iteration{iteration}.toml").read_text())
    files = project["agents"].get(role, {}).get("source", [])
    lines = (line for file in files for line in (FOLDER / file).read_text().splitlines())
    return [line for line in lines if line.strip() and not line.lstrip().startswith("//")]


def plans_in(lines: list[str]) -> list[str]:
    """A clause ends with a period at the end of a line; a plan starts with a label or a trigger."""
    clauses = re.split(r"(?<=\.)\n", "\n".join(lines))
    return [clause for clause in clauses if clause.startswith(("@", "+", "-"))]


def compare(before: list[str], after: list[str]) -> Size:
    """Whatever was there before and is no longer counts as modified."""
    blocks = difflib.SequenceMatcher(None, before, after, autojunk=False).get_matching_blocks()
    kept = sum(block.size for block in blocks)
    modified = len(before) - kept
    return Size(len(after), max(0, len(after) - kept - modified), modified)


def sizes(role: str, unit: str) -> list[Size]:
    versions = [lines_of(role, iteration) for iteration in ITERATIONS]
    if unit == "plans":
        versions = [plans_in(lines) for lines in versions]
    return [compare(before, after) for before, after in zip([[], *versions], versions)]


def row(title: str, cells: list[Size]) -> str:
    later = [f"{size.total} ({size.new}, {size.modified})" for size in cells[1:]]
    return f"| {title} | {cells[0].total} | {' | '.join(later)} |"


def main() -> None:
    print("| Total (new, modified) | " + " | ".join(map(str, ITERATIONS)) + " |")
    print("|---" * (len(ITERATIONS) + 1) + "|")
    for unit in ["lines", "plans"]:
        by_role = [sizes(role, unit) for role in ROLES]
        for role, cells in zip(ROLES, by_role):
            print(row(f"{role.capitalize()}: {unit}", cells))
        totals = [Size(*map(sum, zip(*column))) for column in zip(*by_role)]
        print(row(f"**All: {unit}**", totals))


if __name__ == "__main__":
    main()
