import functools
import os
import signal
import threading
import time
import xml.dom.minidom

import pytest

import ragent
from ragent import Term

TICKER = "!tick(0). +!tick(N) <- .record(tick(N, math.random)); .wait(1000); !tick(N + 1)."


class Counter(ragent.SteppedEnvironment):
    def start(self):
        self.total = self.parameters.get("first", 0)

    def do_add(self, agent, amount):
        self.total += amount * self.random.random()

    def peek(self):
        return self.total

    def after_step(self):
        self.record(Term("total", self.total))


def test_a_protocol_is_run_asked_and_drawn(repository, capsys):
    system = ragent.System(repository / "agents/shop", seed=1)
    assert system.query("alice", "offer[price(P)]") == []
    system.run()
    assert capsys.readouterr().out.startswith("[")
    assert system.query("alice", "offer[item(I), price(P)]")[0].keys() == {"I", "P"}
    picture = system._repr_svg_()
    assert xml.dom.minidom.parseString(picture).documentElement.tagName == "svg"
    assert "offer(" in picture


def test_runs_pause_and_go_on_as_if_they_had_not(project):
    whole, parts = (ragent.System(project(TICKER), seed=3) for _ in range(2))
    whole.run(seconds=4.5)
    assert parts.step()
    assert len(parts.records()) == 1
    for _ in range(3):
        parts.run(seconds=1.5)
    assert parts.records() == whole.records()
    assert (whole.seconds, whole.status) == (4.5, None)
    assert list(whole.records()[4]) == ["seed", "time_ms", "agent", "name", "value1", "value2"]
    whole.do("a", "+b(1, X); .stopMAS(0, 3)")
    whole.run()
    assert (whole.status, whole.step()) == (3, False)
    assert whole.beliefs("a") == [Term("b", 1, ragent.Var(0), annots=[Term("source", Term("self"))])]


def test_a_fork_has_its_own_agents_environment_and_methods(project):
    folder = project("+step(_) <- .wait(100); add(1); -+seen(my.peek).")
    counter = Counter()
    system = ragent.System(folder, environment=counter, functions={"my.peek": lambda: 0})
    system.run(seconds=0.35)
    twin, other = system.fork(), system.fork(seed=9)
    for each in (twin, other):
        each.run(seconds=1)
    assert len(system.records()) == 3
    assert counter.total < twin.environment.total != other.environment.total
    system.run(seconds=1)
    assert system.records() == twin.records()

    counter = Counter()
    system = ragent.System(folder, environment=counter, functions={"my.total": counter.peek})
    twin = system.fork()
    twin.environment.total = 7
    assert [each.query("a", "X = my.total()") for each in (system, twin)] == [[{"X": 0}], [{"X": 7}]]


def test_each_system_draws_its_own_cells_and_sees_changes_between_runs(project):
    class Field(ragent.Environment):
        def cell(self):
            return ragent.Grid(1000, 1000).random_cell()

    def made(seed):
        field = Field()
        return ragent.System(folder, seed=seed, environment=field, functions={"my.cell": field.cell})

    folder = project("+ping <- .record(cell(my.cell())).")
    first = made(1)
    systems = [first, first.fork(), made(2)]
    drawn = [system.query("a", "X = my.cell()") for system in systems]
    assert drawn[0] == drawn[1] != drawn[2]
    first.environment.add_percept("ping")
    first.run()
    first.environment.stop(3)
    first.run()
    assert (len(first.records()), first.status) == (1, 3)
    with pytest.raises(ragent.Error, match="has ended, with status 3"):
        first.achieve("a", "more")


def test_a_fork_says_what_it_cannot_copy(project, repository):
    with pytest.raises(ragent.Error, match="another process"):
        ragent.System(repository / "agents/warehouse").fork()
    locked = Counter()
    locked.lock = threading.Lock()
    with pytest.raises(ragent.Error, match="environment cannot be copied: cannot pickle"):
        ragent.System(project(""), environment=locked).fork()
    named = Counter()
    for function in (lambda: named.total, lambda it=named: it.total, functools.partial(Counter.peek, named)):
        with pytest.raises(ragent.Error, match="would go on using the first environment"):
            ragent.sweep(project(""), environment=named, functions={"my.f": function})
    ragent.System(project(""), environment=named)
    with pytest.raises(ragent.Error, match="belongs to another system"):
        ragent.System(project(""), environment=named)


def test_errors_are_exceptions_with_ragents_own_words(project):
    with pytest.raises(ragent.Error, match=r"a\.asl:1:.*expected"):
        ragent.System(project("+!g <- ("))
    folder = project("+!bad <- my.crash. +!again <- my.again.", "[parameters]\nbeta = 1\n[agents.a]")
    actions = {"my.crash": lambda: 1 / 0, "my.again": lambda: system.run()}
    with pytest.raises(ragent.Error, match="did you mean `beta`"):
        ragent.System(folder, parameters={"bta": 2}, actions=actions)
    system = ragent.System(folder, actions=actions, strict=True)
    for call, message in [
        (lambda: system.achieve("b", "g"), "there is no agent `b`"),
        (lambda: system.achieve("a", "3"), "cannot be a goal"),
        (lambda: system.query("a", "X is"), "expected"),
        (lambda: system.query("a", ".length(1, 2, 3)"), "arguments"),
        (lambda: (system.achieve("a", "!bad"), system.run()), "ZeroDivisionError"),
        (lambda: (system.achieve("a", "again"), system.run()), "the system is running"),
    ]:
        with pytest.raises(ragent.Error, match=message):
            call()
    assert len(system.reports) == 2

    class Broken(ragent.Environment):
        def start(self):
            raise OSError("no map")

    with pytest.raises(OSError, match="no map"):
        ragent.System(folder, environment=Broken(), actions=actions)
    system = ragent.System(folder, environment=Counter(), actions=actions)
    system.environment.after_step = lambda: 1 / 0
    with pytest.raises(ZeroDivisionError):
        system.run()
    with pytest.raises(ragent.Error, match="cannot go on"):
        system.run()
    with pytest.raises(ValueError, match="`Alice` is not a name"):
        system.achieve("a", Term("greet", Term("Alice")))


SPIN = "!spin. +!spin <- !!spin. endless(0). endless(N) :- endless(M) & N = M + 1."


@pytest.mark.parametrize("kind", ["run", "wait", "query", "sweep", "environment", "sleep"])
def test_long_calls_let_other_threads_run_and_honour_ctrl_c(project, kind):
    agent = {"wait": "!g. +!g <- .wait(1e9).", "environment": "+step(_) <- add(1).", "sleep": "!g. +!g <- my.nap."}
    folder = project(agent.get(kind, SPIN), "[limits]\nquery_steps = 30_000_000\n[agents.a]")
    system = ragent.System(
        folder,
        virtual_time=kind != "wait",
        environment=Counter() if kind == "environment" else None,
        actions={"my.nap": lambda: time.sleep(1e6)} if kind == "sleep" else None,
    )
    calls = {"query": lambda: system.query("a", "endless(N) & N < 0"), "sweep": lambda: system.sweep(seeds=5)}
    # A job in a shell's background starts with this signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # This thread can send the signal only if the call has let go of the GIL.
    threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        calls.get(kind, system.run)()
    system.run(seconds=0.001)
    assert system.agents == ["a"]


def test_sweeps_give_the_rows_of_single_systems(project):
    folder = project(TICKER, "[parameters]\nn = 1\nfirst = 0\n[agents.a]\ncount = 'n'")

    def alone(n, seed, **settings):
        system = ragent.System(folder, seed=seed, parameters={"n": n, "first": 5}, **settings)
        system.run(seconds=2.5)
        return system.records()

    expected = [row for n in (1, 2) for seed in (4, 5) for row in alone(n, seed)]
    assert ragent.sweep(folder, {"n": range(1, 3), "first": 5}, seed=4, seeds=2, seconds=2.5) == expected
    system = ragent.System(folder, seed=4, parameters={"first": 5})
    assert system.sweep({"n": [1, 2]}, seeds=2, seconds=2.5) == expected
    expected = [row for n in (1, 2) for seed in (4, 5) for row in alone(n, seed, environment=Counter())]
    assert system.sweep({"n": [1, 2]}, seeds=2, seconds=2.5, environment=Counter()) == expected
    with pytest.raises(ragent.Error, match="no value"):
        system.sweep({"n": []})


@pytest.mark.parametrize("actions", [None, {"my.unused": print}])
def test_a_failed_run_keeps_the_others(project, actions):
    folder = project("!g. +!g : parameter(n, N) & N \\== 2 <- .record(ok).", "[parameters]\nn = 1\n[agents.a]")
    with pytest.raises(ragent.SweepError, match="1 of the runs failed") as caught:
        ragent.sweep(folder, {"n": [1, 2, 3]}, actions=actions)
    assert [row["n"] for row in caught.value.rows] == [1, 3]
    assert caught.value.failures[0].parameters == {"n": 2}


def test_an_environment_gives_the_same_run_here_as_in_a_child(repository, monkeypatch):
    monkeypatch.syspath_prepend(repository / "agents/epidemic")
    from town import Town

    systems = [
        ragent.System(repository / "agents/epidemic", seed=2, parameters={"people": 40}, environment=environment)
        for environment in (None, Town())
    ]
    for system in systems:
        system.run()
    assert systems[0].records() == systems[1].records()
    assert systems[0].records()[-1]["name"] == "cases"
