"""A town on a torus. A step is a day: everyone walks or stays at home, and then those who are out may catch the illness."""

import math
from collections.abc import Iterator

from ragent import Grid, SteppedEnvironment, Term

CELLS_PER_PERSON, FIRST_CASES = 3, 5
# An ill person infects others from the first day, but feels it only later.
DAYS_UNNOTICED, DAYS_ILL = 2, 10


class Town(SteppedEnvironment):
    def start(self) -> None:
        side = max(1, round(math.sqrt(len(self.agents) * CELLS_PER_PERSON)))
        self.grid = Grid(side, side, torus=True)
        for person in self.agents:
            self.grid["people"].put(person, self.grid.random_cell())
        self.at_home: set[str] = set()
        # The day on which each fell ill.
        self.ill = dict.fromkeys(self.agents[:FIRST_CASES], 0)
        self.recovered: set[str] = set()
        self.peak = len(self.ill)

    def percepts(self, agent: str) -> Iterator[Term]:
        if agent in self.ill and self.step - self.ill[agent] >= DAYS_UNNOTICED:
            yield Term("feels_ill")

    def do_walk(self, agent: str, direction: Term) -> None:
        people = self.grid["people"]
        here = people.cell_of(agent)
        people.put(agent, self.grid.beside(here, direction) or here)

    def do_stay_home(self, agent: str) -> None:
        self.at_home.add(agent)

    def after_step(self) -> None:
        for person, since in list(self.ill.items()):
            if self.step - since > DAYS_ILL:
                del self.ill[person]
                self.recovered.add(person)
                self.grid["ill"].remove(person)
            elif person not in self.at_home:
                self.expose_to(person)
        self.at_home.clear()
        for person in self.ill:
            self.grid["ill"].put(person, self.grid["people"].cell_of(person))
        self.draw(self.grid)
        self.peak = max(self.peak, len(self.ill))
        self.record(Term("ill", self.step, len(self.ill)))
        if not self.ill:
            self.record(Term("peak", self.peak))
            self.record(Term("cases", len(self.recovered)))
            self.say(f"over after {self.step} days: {len(self.recovered)} cases, at most {self.peak} at once")
            self.stop()

    def expose_to(self, person: str) -> None:
        here = self.grid["people"].cell_of(person)
        for other in self.grid["people"].at(here, *self.grid.neighbours(here)):
            if other not in self.ill and other not in self.recovered and self.random.random() < self.parameters["beta"]:
                self.ill[other] = self.step


if __name__ == "__main__":
    Town().run()
