"""The grid, against plain searches."""

import random

import pytest

from ragent import Grid, Term


def steps_from(grid, start, walls, diagonal):
    steps, frontier = {start: 0}, [start]
    for x, y in frontier:
        for dx in (-1, 0, 1):
            for dy in (-1, 0, 1):
                cell = ((x + dx) % grid.width, (y + dy) % grid.height) if grid.torus else (x + dx, y + dy)
                if (diagonal or not (dx and dy)) and cell in grid and cell not in steps:
                    steps[cell] = steps[x, y] + 1
                    if cell not in walls:
                        frontier.append(cell)
    return steps


@pytest.mark.parametrize("seed", range(200))
def test_paths_are_shortest_and_neighbours_are_all_that_is_near(seed):
    dice = random.Random(seed)
    grid = Grid(dice.randint(1, 9), dice.randint(1, 9), torus=dice.random() < 0.5)
    diagonal, start = dice.random() < 0.5, dice.choice(list(grid))
    grid["walls"].mark(*(cell for cell in grid if dice.random() < 0.3))
    around_walls = steps_from(grid, start, grid["walls"], diagonal)
    straight = steps_from(grid, start, (), diagonal)
    for goal in grid:
        path = grid.path(start, goal, avoid="walls", diagonal=diagonal)
        assert (path if path is None else len(path)) == around_walls.get(goal)
        assert grid.distance(start, goal, diagonal) == straight[goal]
        for here, there in zip([start, *(path or [])], path or []):
            assert grid.beside(here, Term(grid.direction(here, there))) == there
            assert there == goal or there not in grid["walls"]
    for radius in (1, 2, 20):
        near = [cell for cell, steps in straight.items() if 0 < steps <= radius]
        assert sorted(grid.neighbours(start, diagonal, radius)) == sorted(near)


def test_a_layer_moves_and_removes_things():
    layer = Grid(3, 3, torus=True)["robots"]
    layer.put("a", (0, 0))
    layer.put("b", (3, -3))
    assert layer.at((0, 0)) == ["a", "b"]
    layer.put("a", (1, 1))
    assert (layer.remove("b"), layer.remove("b"), (0, 0) in layer) == (True, False, False)
    assert (list(layer), layer.cell_of("a"), layer.occupied([(1, 1), (2, 2)])) == (["a"], (1, 1), 1)


def test_mistakes_are_named():
    grid = Grid(2, 1)
    grid["walls"].mark((0, 0))
    assert grid.random_cell(avoid="walls") == (1, 0)
    with pytest.raises(ValueError, match="not on a grid of 2 by 1"):
        grid["walls"].mark((1, 0), (2, 0))
    with pytest.raises(ValueError, match="no cell"):
        grid.random_cell(avoid=["walls"])
    with pytest.raises(ValueError, match="`up` is none of north"):
        grid.beside((0, 0), "up")
