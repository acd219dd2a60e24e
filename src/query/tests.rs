//! Neither pausing a search nor freeing its slots changes what it finds.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::solver::Progress;
use super::*;
use crate::compile::{Builtin, Code, CodeTable, Held, same_functor};
use crate::limits::Limits;
use crate::syntax::asl::{self, Item, Options};
use crate::term::{Annotations, Bindings, Span, Sym, Term};

const CLAUSES: &str = "edge(a, b). edge(b, c). edge(a, d). edge(d, c). edge(c, e).
    path(X, X, [X]) :- true.
    path(X, Z, [X|P]) :- edge(X, Y) & path(Y, Z, P).
    leaf(X) :- edge(_, X) & not edge(X, _).
    double(X, Y) :- Y = X * 2.
    forever :- forever.
    down(0).
    down(N) :- N > 0 & double(N, _) & down(N - 1).
    fib(N, N) :- N < 2.
    fib(N, F) :- N >= 2 & fib(N - 1, A) & fib(N - 2, B) & F = A + B.";

/// A list of clauses, and no agent. `pick.any(X)` has three answers, and `my.double` is a function.
struct Database<'p> {
    table: &'p CodeTable,
    limits: &'p Limits,
    clauses: &'p [Clause],
}

impl Knowledge for Database<'_> {
    type Cursor = std::ops::Range<usize>;

    fn candidates(&mut self, call: Call, from: i64) -> Option<(&Clause, Option<i64>)> {
        let mut candidates = self.clauses.iter().filter(|it| {
            it.rank >= from && same_functor(&it.head, call.literal) && it.may_answer(call.args)
        });
        Some((candidates.next()?, candidates.next().map(|it| it.rank)))
    }

    fn clause_from(&self, _: &Term, _: i64) -> Option<&Clause> {
        unreachable!("no search lasts here")
    }

    fn ask_other_sources(
        &mut self,
        _: &Term,
        _: u32,
        _: &mut Bindings,
    ) -> Fallible<Option<(Outcome<Self::Cursor>, bool)>> {
        Ok(None)
    }

    fn advance(&mut self, cursor: &mut Self::Cursor) -> Option<Term> {
        cursor.next().map(Term::from)
    }

    fn samples(&self) -> Vec<Term> {
        Vec::new()
    }

    fn namespaces_of(&self, _: &Term) -> Vec<Option<Term>> {
        vec![None]
    }

    fn few_clauses(&self, _: &Term) -> Option<&[Clause]> {
        None
    }

    fn fact_count(&self, _: &Term) -> Option<usize> {
        None
    }
}

impl<'p> SolverHost<'p> for Database<'p> {
    fn code(&self) -> &'p CodeTable {
        self.table
    }

    fn limits(&self) -> &'p Limits {
        self.limits
    }

    fn perform(
        &mut self,
        _: Builtin,
        _: &Term,
        _: (&crate::compile::Code, u32),
        _: &mut Bindings,
        _: bool,
    ) -> Fallible<Outcome<Self::Cursor>> {
        unreachable!("no action is built in here")
    }

    fn perform_user_action(
        &mut self,
        call: Term,
        _: bool,
        _: &Bindings,
    ) -> Fallible<Outcome<Self::Cursor>> {
        Ok(Outcome::from_cursor(call.args()[0].clone(), 1..4, false))
    }

    fn evaluate(&mut self, _: &Term, _: &mut Bindings) -> Fallible<FunctionValue> {
        Ok(FunctionValue::ByRule(Sym::new("double")))
    }

    fn warn(&mut self, message: String, _: Option<&Span>) {
        panic!("{message}");
    }

    fn is_measured(&self) -> bool {
        false
    }

    fn measure(&self, _: &Code, _: u32) {}
}

/// The value of `A` at each solution, and how often the search paused.
fn search(formula: &str, budget: u64) -> (Fallible<Vec<String>>, usize) {
    let mut pauses = 0;
    let answers = search_in(CLAUSES, formula, budget, |_| pauses += 1);
    (answers, pauses)
}

/// After each pause a copy goes on.
fn search_in(
    program: &str,
    formula: &str,
    budget: u64,
    mut at_pause: impl FnMut(&Bindings),
) -> Fallible<Vec<String>> {
    let (mut table, mut clauses) = (CodeTable::new(|_| None), Vec::new());
    let (items, diagnostics) = asl::parse_program(
        &asl::loose_text("clauses", program).source,
        &Options::default(),
    );
    assert_eq!(diagnostics, []);
    for (rank, item) in (0..).zip(items) {
        let (Item::Belief(written) | Item::Rule(written)) = item else {
            unreachable!()
        };
        let mut clause = match written.term.as_rule() {
            Some(_) => {
                let rule = table.add(&written.term, &mut Vec::new());
                Clause::rule(rule.clone(), table.get(&rule)).unwrap()
            }
            None => Clause::fact(written.term, Annotations::own()),
        };
        clause.rank = rank;
        clauses.push(clause);
    }
    let limits = Limits {
        query_steps: 1000,
        ..Limits::default()
    };
    let mut host = Database {
        table: &table,
        limits: &limits,
        clauses: &clauses,
    };

    let text = asl::loose_text("formula", &format!("A = A & ({formula})"));
    let code =
        Held::Made(table.compile(&asl::parse_term(&text, &Options::default()).unwrap().term));
    let (mut solver, mut bindings) = (Solver::default(), Bindings::default());
    let base = bindings.allocate(code.vars);
    solver.start(
        Query {
            code: &code,
            start: 0,
            base,
        },
        OnError::Fail,
        &bindings,
    );
    (bindings.max_depth, bindings.max_size) = (200, 2000);
    let mut answers = Vec::new();
    loop {
        match solver.resume(&mut host, &mut bindings, budget) {
            Ok(Progress::Solution) => {
                answers.push(bindings.export(&Term::var(0), base).to_string());
                check_faults(&bindings, &limits)?;
            }
            Ok(Progress::Exhausted) => return Ok(answers),
            Err(error) => return Err(error),
            Ok(Progress::Paused) => {
                at_pause(&bindings);
                let mut original = std::mem::take(&mut solver);
                solver = original.clone();
                // Whatever becomes of the original must leave the copy alone.
                let _ = original.resume(&mut host, &mut bindings.clone(), 20);
            }
        }
    }
}

#[test]
fn a_search_can_be_paused_and_copied_at_any_step() {
    for (formula, expected) in [
        ("path(a, e, A)", "[a,b,c,e] [a,d,c,e]"),
        ("leaf(A) | edge(A, c)", "e b d"),
        ("pick.any(X) & X > 1 & A = my.double(X) + 1", "5 7"),
        (
            "F = edge(a, Y) & F & A = f(Y, .count(path(Y, _, _)))",
            "f(b,3) f(d,3)",
        ),
    ] {
        for budget in [1, 2, 7, u64::MAX] {
            let (answers, pauses) = search(formula, budget);
            assert_eq!(answers.unwrap().join(" "), expected, "{formula}, {budget}");
            assert_eq!(pauses > 0, budget < u64::MAX, "{formula}, {budget}");
        }
    }
}

#[test]
fn pauses_do_not_reset_the_limit_on_steps() {
    let (answers, pauses) = search("forever", 10);
    assert!(answers.unwrap_err().is_limit());
    assert_eq!(pauses, 100);
}

#[test]
fn rules_that_leave_no_alternative_leave_no_slots() {
    for (formula, answer, most) in [("down(200) & A = 0", "0", 6), ("fib(10, A)", "55", 45)] {
        let mut longest = 0;
        let answers = search_in(CLAUSES, formula, 1, |it| {
            longest = longest.max(it.slots.len())
        });
        assert_eq!(answers.unwrap(), [answer]);
        assert!(longest <= most, "{formula}: {longest}");
    }
}

/// Clauses for `p0` to `p3`, each of which calls only those after it.
fn program() -> impl Strategy<Value = String> {
    let term = || {
        select(
            &[
                "X", "Y", "Z", "X", "Y", "_", "1", "f(Z)", "[X|Y]", "g(_, X)",
            ][..],
        )
    };
    let part = (0..7, 1..3, term(), term());
    let clause = (term(), term(), prop::collection::vec(part, 0..4));
    let predicates = prop::collection::vec(prop::collection::vec(clause, 1..3), 4);
    predicates.prop_map(|predicates| {
        let mut text = String::new();
        for (at, (a, b, body)) in (0..)
            .zip(predicates)
            .flat_map(|(at, all)| all.into_iter().map(move |it| (at, it)))
        {
            let body = body
                .into_iter()
                .map(|(kind, step, a, b)| match (kind, at + step) {
                    (0, _) | (_, 4..) => format!("{a} = {b}"),
                    (1, callee) => format!("not not p{callee}({a}, {b})"),
                    (2, callee) => format!("(p{callee}({a}, {b}) | {a} = 2)"),
                    (_, callee) => format!("p{callee}({a}, {b})"),
                });
            let body = body.collect::<Vec<_>>().join(" & ");
            let neck = if body.is_empty() { "" } else { " :- " };
            text += &format!("p{at}({a}, {b}){neck}{body}.\n");
        }
        text
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 600, rng_seed: RngSeed::Fixed(2), ..Default::default() })]

    #[test]
    fn freeing_slots_changes_no_answer(program in program()) {
        let formula = "p0(B, C) & p1(D, E) & A = [B, C, D, E]";
        let freed = search_in(&program, formula, u64::MAX, |_| {});
        let kept = search_in(&program, formula, 1, Bindings::pin);
        prop_assert_eq!(freed.ok(), kept.ok());
    }
}
