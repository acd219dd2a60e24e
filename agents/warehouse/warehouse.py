"""A floor with shelves, crates and a dock. Robots move in steps, and no two share a cell."""

from collections.abc import Iterator

from ragent import Actions, Failure, Grid, Result, SteppedEnvironment, Term, Value

DOCK = (0, 4)


class Warehouse(SteppedEnvironment):
    shuffle = True

    def start(self) -> None:
        self.grid = grid = Grid(12, 9)
        grid["shelves"].mark(*((x, y) for x in (3, 6, 9) for y in (1, 2, 3, 5, 6, 7)))
        grid["dock"].mark(DOCK)
        self.unclaimed = [f"crate{number + 1}" for number in range(self.arguments[0])]
        for crate in self.unclaimed:
            grid["crates"].put(crate, grid.random_cell(avoid=["shelves", "dock", "crates"]))
        for robot in self.agents:
            grid["robots"].put(robot, grid.random_cell(avoid=["shelves", "dock", "robots"]))
        self.add_percept(Term("dock", *DOCK))
        self.draw(grid)

    def acting(self) -> list[str]:
        return list(self.grid["robots"])

    def percepts(self, agent: str) -> Iterator[Term]:
        yield Term("unclaimed", len(self.unclaimed))
        if self.grid["robots"].has(agent):
            yield Term("at", *self.grid["robots"].cell_of(agent))

    def do_claim(self, agent: str, *_: Value) -> Result:
        if not self.unclaimed:
            raise Failure("no crate is left")
        robot, crates = self.grid["robots"].cell_of(agent), self.grid["crates"]
        nearest = min(self.unclaimed, key=lambda crate: self.grid.distance(robot, crates.cell_of(crate)))
        self.unclaimed.remove(nearest)
        return Result(Term(nearest), *crates.cell_of(nearest))

    def do_move(self, agent: str, direction: Term) -> None:
        robots = self.grid["robots"]
        cell = self.grid.beside(robots.cell_of(agent), direction)
        if cell is None or cell in robots or cell in self.grid["shelves"]:
            raise Failure(f"the way {direction} is blocked")
        robots.put(agent, cell)

    def do_lift(self, agent: str, crate: Term) -> bool:
        is_here = crate.name in self.grid["crates"].at(self.grid["robots"].cell_of(agent))
        return is_here and self.grid["crates"].remove(crate.name)

    def do_deliver(self, agent: str, crate: Term) -> bool:
        return self.grid["robots"].cell_of(agent) == DOCK

    def do_rest(self, agent: str) -> None:
        pass

    def do_park(self, agent: str) -> None:
        self.grid["robots"].remove(agent)

    def after_step(self) -> None:
        self.draw(self.grid)
        if not self.acting():
            self.say(f"the floor is clear after {self.step} steps")
            self.stop()


warehouse, floor = Warehouse(), Actions()


@floor.action
def way(x: int, y: int, _: Value) -> Iterator[tuple[Value, ...]]:
    """The first step of a shortest way, around the shelves and the other robots."""
    grid = warehouse.grid
    here = grid["robots"].cell_of(floor.agent)
    path = grid.path(here, (x, y), avoid=["shelves", "robots"])
    if path:
        yield x, y, Term(grid.direction(here, path[0]))


if __name__ == "__main__":
    warehouse.run(floor)
