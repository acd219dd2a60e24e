"""A walled grid with rocks, and a base at the top left."""

from collections.abc import Iterator

from ragent import Environment, Failure, Term

SIZE, WALLS = 6, [(2, 0), (2, 1), (2, 2), (2, 3), (4, 3), (4, 4), (4, 5)]
STEPS = {"north": (0, -1), "south": (0, 1), "east": (1, 0), "west": (-1, 0)}


class Quarry(Environment):
    def start(self) -> None:
        self.free = {(x, y) for x in range(SIZE) for y in range(SIZE)} - set(WALLS)
        self.rocks = self.random.sample(sorted(self.free - {(0, 0)}), 5)
        self.at = dict.fromkeys(self.agents, (0, 0))

    def percepts(self, agent: str) -> Iterator[Term]:
        yield Term("map", SIZE, list(WALLS))
        yield Term("at", *self.at[agent])
        yield from (Term("rock", *rock) for rock in self.rocks)

    def do_move(self, agent: str, direction: Term) -> None:
        (x, y), (dx, dy) = self.at[agent], STEPS[direction.name]
        if (x + dx, y + dy) not in self.free:
            raise Failure(f"the way {direction} is blocked")
        self.at[agent] = (x + dx, y + dy)

    def do_collect(self, agent: str) -> None:
        if self.at[agent] not in self.rocks:
            raise Failure("there is no rock here")
        self.rocks.remove(self.at[agent])


Quarry().run()
