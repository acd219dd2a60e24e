"""Conway's Life, with an agent for each cell."""

from collections.abc import Iterable, Iterator

from ragent import Grid, SteppedEnvironment, Term


class Life(SteppedEnvironment):
    step_timeout = 3000

    def start(self) -> None:
        side, density = self.arguments
        grid = Grid(side, side)
        self.alive = grid["alive"]
        self.cell = dict(zip(self.agents, grid))
        for agent, cell in self.cell.items():
            if self.random.random() < density:
                self.alive.put(agent, cell)
        self.around = {agent: grid.neighbours(cell, diagonal=True) for agent, cell in self.cell.items()}
        self.agent_at = dict(zip(grid, self.agents))
        self.flipped: list[str] = []

    def percepts(self, agent: str) -> Iterator[Term]:
        yield Term("around", self.alive.occupied(self.around[agent]))

    def affected(self) -> Iterable[str]:
        flipped, self.flipped = self.flipped, []
        if self.parameters["asks_all"]:
            return self.agents
        return {self.agent_at[cell]: None for agent in flipped for cell in self.around[agent]}

    def do_rise(self, agent: str) -> None:
        if not self.alive.has(agent):
            self.alive.put(agent, self.cell[agent])
            self.flipped.append(agent)

    def do_fall(self, agent: str) -> None:
        if self.alive.remove(agent):
            self.flipped.append(agent)

    def do_stay(self, agent: str) -> None:
        pass

    def after_step(self) -> None:
        self.say(f"step {self.step}: {len(self.alive)} alive")


Life().run()
