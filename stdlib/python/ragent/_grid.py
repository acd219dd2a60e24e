# A grid with layers of things.

from __future__ import annotations

import heapq
import random
from collections.abc import Container, Hashable, Iterable, Iterator
from contextvars import ContextVar
from typing import Any

Cell = tuple[int, int]

# The environment that is running puts its `random` here.
_dice: ContextVar[random.Random] = ContextVar("dice")

_STRAIGHT = {"north": (0, -1), "east": (1, 0), "south": (0, 1), "west": (-1, 0)}
_DIRECTIONS = {**_STRAIGHT, "northeast": (1, -1), "southeast": (1, 1), "southwest": (-1, 1), "northwest": (-1, -1)}


class Layer:
    """Things, each at one cell of a grid. A thing is any name or hashable object, and a cell may hold several.

    `cell in layer` says whether something is there. Iterating gives the things, oldest first.
    """

    def __init__(self, grid: Grid) -> None:
        self._grid = grid
        self._cell_of: dict[Hashable, Cell] = {}
        self._at: dict[Cell, dict[Hashable, None]] = {}

    def put(self, thing: Hashable, cell: Cell) -> None:
        """Adds the thing, or moves it."""
        cell = self._grid._checked(cell)
        old = self._cell_of.get(thing)
        if old != cell:
            if old is not None:
                self._lift(thing, old)
            self._cell_of[thing] = cell
            self._at.setdefault(cell, {})[thing] = None

    def mark(self, *cells: Cell) -> None:
        """For things with no name, such as walls: each is its own cell, so `remove(cell)` takes it away."""
        for cell in cells:
            cell = self._grid._checked(cell)
            self.put(cell, cell)

    def remove(self, thing: Hashable) -> bool:
        """Says whether the thing was there."""
        cell = self._cell_of.pop(thing, None)
        if cell is not None:
            self._lift(thing, cell)
        return cell is not None

    def _lift(self, thing: Hashable, cell: Cell) -> None:
        things = self._at[cell]
        del things[thing]
        if not things:
            del self._at[cell]

    def has(self, thing: Hashable) -> bool:
        """Whether the thing is in this layer."""
        return thing in self._cell_of

    def cell_of(self, thing: Hashable) -> Cell:
        """Raises `KeyError` if the thing is not in this layer."""
        return self._cell_of[thing]

    def at(self, *cells: Cell) -> list[Any]:
        """The things in these cells."""
        return [thing for cell in cells for thing in self._at.get(cell, ())]

    def cells(self) -> list[Cell]:
        """The cells that hold something."""
        return list(self._at)

    def occupied(self, cells: Iterable[Cell]) -> int:
        """How many of these cells hold something."""
        return len(self._at.keys() & cells)

    def __contains__(self, cell: object) -> bool:
        return cell in self._at

    def __iter__(self) -> Iterator[Any]:
        return iter(list(self._cell_of))

    def __len__(self) -> int:
        return len(self._cell_of)


class Grid:
    """Cells `(x, y)`, with `(0, 0)` at the top left. On a torus, opposite edges touch.

    `grid["walls"]` is the `Layer` of that name, made at its first use. `cell in grid` says whether a cell is on it.
    """

    def __init__(self, width: int, height: int, torus: bool = False) -> None:
        if width < 1 or height < 1 or width != int(width) or height != int(height):
            raise ValueError(f"a grid cannot be {width} by {height} cells")
        self.width, self.height, self.torus = int(width), int(height), torus
        self._layers: dict[str, Layer] = {}
        self._around: dict[tuple[Cell, bool, int], tuple[Cell, ...]] = {}
        self._own_dice = random.Random(0)

    def __getitem__(self, name: str) -> Layer:
        layer = self._layers.get(name)
        if layer is None:
            layer = self._layers[name] = Layer(self)
        return layer

    def __contains__(self, cell: Cell) -> bool:
        return 0 <= cell[0] < self.width and 0 <= cell[1] < self.height

    def __iter__(self) -> Iterator[Cell]:
        """Row by row."""
        return ((x, y) for y in range(self.height) for x in range(self.width))

    def _placed(self, x: int, y: int) -> Cell | None:
        if self.torus:
            return x % self.width, y % self.height
        return (x, y) if 0 <= x < self.width and 0 <= y < self.height else None

    def _checked(self, cell: Cell) -> Cell:
        placed = self._placed(*cell)
        if placed is None:
            raise ValueError(f"{cell} is not on a grid of {self.width} by {self.height} cells")
        return placed

    def beside(self, cell: Cell, direction: object) -> Cell | None:
        """The next cell to the `north`, `northeast` and so on, or None at an edge. The direction may be an atom."""
        if str(direction) not in _DIRECTIONS:
            raise ValueError(f"`{direction}` is none of {', '.join(_DIRECTIONS)}")
        dx, dy = _DIRECTIONS[str(direction)]
        return self._placed(cell[0] + dx, cell[1] + dy)

    def direction(self, cell: Cell, neighbour: Cell) -> str:
        """The way from a cell to one that touches it."""
        for name in _DIRECTIONS:
            if self.beside(cell, name) == neighbour:
                return name
        raise ValueError(f"{neighbour} does not touch {cell}")

    def distance(self, one: Cell, other: Cell, diagonal: bool = False) -> int:
        """In steps, with nothing in the way."""
        dx, dy = abs(one[0] - other[0]), abs(one[1] - other[1])
        if self.torus:
            dx, dy = min(dx % self.width, -dx % self.width), min(dy % self.height, -dy % self.height)
        return max(dx, dy) if diagonal else dx + dy

    def neighbours(self, cell: Cell, diagonal: bool = False, radius: int = 1) -> tuple[Cell, ...]:
        """The other cells within `radius` steps: four for a radius of 1, or eight with diagonal steps."""
        found = self._around.get((cell, diagonal, radius))
        if found is None:
            found = self._find_neighbours(cell, diagonal, radius)
            if radius == 1:
                self._around[cell, diagonal, radius] = found
        return found

    def _find_neighbours(self, cell: Cell, diagonal: bool, radius: int) -> tuple[Cell, ...]:
        x, y = cell = self._checked(cell)
        across, down = min(radius, self.width), min(radius, self.height)
        # On a small torus, two ways lead to one cell.
        found = dict.fromkeys(
            self._placed(x + dx, y + dy)
            for dy in range(-down, down + 1)
            for dx in range(-across, across + 1)
            if diagonal or abs(dx) + abs(dy) <= radius
        )
        return tuple(other for other in found if other is not None and other != cell)

    def _blocked(self, avoid: Iterable[str] | str) -> list[Container[Cell]]:
        names = [avoid] if isinstance(avoid, str) else avoid
        return [self._layers[name] for name in names if name in self._layers]

    def path(
        self, start: Cell, goal: Cell, avoid: Iterable[str] | str = (), diagonal: bool = False
    ) -> list[Cell] | None:
        """The cells of a shortest way, without the start, or None if there is no way.

        It passes no cell that holds something of the layers in `avoid`, though it may end in one.
        """
        start, goal, blocked = self._checked(start), self._checked(goal), self._blocked(avoid)
        reached: dict[Cell, tuple[int, Cell]] = {start: (0, start)}
        # Among equally promising cells the farthest comes first, or an open grid would be searched whole.
        frontier = [(0, 0, start)]
        while frontier:
            _, behind, cell = heapq.heappop(frontier)
            if cell == goal:
                way = []
                while cell != start:
                    way.append(cell)
                    cell = reached[cell][1]
                return way[::-1]
            steps = 1 - behind
            for other in self._find_neighbours(cell, diagonal, 1):
                is_nearer = other not in reached or steps < reached[other][0]
                if is_nearer and (other == goal or not any(other in layer for layer in blocked)):
                    reached[other] = steps, cell
                    heapq.heappush(frontier, (steps + self.distance(other, goal, diagonal), -steps, other))
        return None

    def random_cell(self, avoid: Iterable[str] | str = ()) -> Cell:
        """One that holds nothing of the layers in `avoid`. The draw follows the run's seed."""
        dice, blocked = _dice.get(self._own_dice), self._blocked(avoid)
        for _ in range(self.width * self.height):
            cell = dice.randrange(self.width), dice.randrange(self.height)
            if not any(cell in layer for layer in blocked):
                return cell
        free = [cell for cell in self if not any(cell in layer for layer in blocked)]
        if not free:
            raise ValueError("no cell of the grid is free")
        return dice.choice(free)

    def _picture(self) -> dict[str, Any]:
        layers = []
        for name, layer in self._layers.items():
            things = layer._cell_of
            labels = ["" if thing == cell else str(thing) for thing, cell in things.items()]
            layers.append({"name": name, "cells": list(things.values()), "labels": labels if any(labels) else []})
        return {"width": self.width, "height": self.height, "layers": layers}
