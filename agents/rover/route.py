"""Path finding, as the internal action route.steps and the function route.distance."""

from collections import deque
from collections.abc import Iterator

from ragent import Actions, Term, Value, Var

STEPS = {"north": (0, -1), "south": (0, 1), "east": (1, 0), "west": (-1, 0)}
route = Actions()


@route.function
def distance(x1: int, y1: int, x2: int, y2: int) -> int:
    return abs(x1 - x2) + abs(y1 - y2)


@route.action
def steps(size: int, walls: list[list[int]], start: list[int], goal: list[int], _: Var) -> Iterator[tuple[object, ...]]:
    """Binds the last argument to a shortest list of directions; fails if there is none."""
    seen = {tuple(cell) for cell in [start, *walls]}
    frontier: deque[tuple[int, int, list[Value]]] = deque([(start[0], start[1], [])])
    while frontier:
        x, y, path = frontier.popleft()
        if [x, y] == goal:
            yield size, walls, start, goal, path
            return
        for name, (dx, dy) in STEPS.items():
            if 0 <= x + dx < size and 0 <= y + dy < size and (x + dx, y + dy) not in seen:
                seen.add((x + dx, y + dy))
                frontier.append((x + dx, y + dy, [*path, Term(name)]))


route.run()
