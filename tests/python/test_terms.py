import copy
import pickle
import random

import numpy
import pytest

import ragent
from ragent import Term, Text


def any_value(dice, depth=0):
    kind = dice.randrange(7 if depth < 3 else 4)
    if kind < 4:
        numbers = [0, -3, 2**53, 0.1, -1e-7, 1e300, dice.random()]
        text = "".join(dice.choices('a "\\\n\té😀%', k=dice.randrange(4)))
        return [dice.choice(numbers), text, dice.random() < 0.5, Term(dice.choice(["a", "'B c'", "~n"]))][kind]
    parts = [any_value(dice, depth + 1) for _ in range(dice.randrange(1, 4))]
    return [parts, Term("f", *parts), Term("g", annots=[Term("k", *parts)])][kind - 4]


def test_terms_come_back_equal_from_text_and_from_an_agent(project):
    dice, seen = random.Random(1), []
    terms = [Term("t", any_value(dice)) for _ in range(300)]
    system = ragent.System(
        project("+!go(T, I) <- my.see(T, my.nth(I))."),
        actions={"my.see": lambda *both: seen.append(both)},
        functions={"my.nth": terms.__getitem__},
        strict=True,
    )
    for place, term in enumerate(terms):
        assert ragent.parse(term.source()) == term
        assert hash(ragent.parse(term.source())) == hash(term)
        assert eval(repr(term)) == copy.deepcopy(term) == pickle.loads(pickle.dumps(term))
        system.achieve("a", Term("go", term, place))
        system.run()
    assert seen == [(term, term) for term in terms]
    assert sorted(terms) == sorted(dice.sample(terms, len(terms)))


def test_lists_tuples_and_numpy_are_alike(project):
    assert len({Term("p", [1, [2]]), Term("p", (1.0, (2,)))}) == 1
    assert Term("a") != "a"
    assert Term("f", True) == Term("f", Term("true")) != Term("f", 1)
    assert {Term("p", numpy.arange(2))} == {Term("p", [0, 1])}
    assert Term("b") < Term("a", 1) < Term("a", "1") < Term("a", Term("x"))
    assert str(Term("p", [Term("a"), "b"], "c")) == "p([a, 'b'],c)"
    assert ragent.parse("m::p(1 + 1)") == Text("m::p(2)")
    system = ragent.System(project(""), functions={"my.row": lambda n: numpy.arange(n)})
    assert system.query("a", "X = my.row(2)") == [{"X": [0, 1]}]
    with pytest.raises(ragent.Error, match="expected"):
        ragent.parse("f(")
