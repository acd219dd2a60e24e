//! Indexes find what a scan does, look at little else, and go when their clauses do.

use std::cell::Cell;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::index::Probe;
use super::pages::Pages;
use super::predicate::Clauses;
use super::{BeliefBase, Insert};
use crate::query::{Call, Clause};
use crate::syntax::asl::{self, Options};
use crate::term::{Annotations, Bindings, Sym, Term};

fn parsed(text: &str) -> Term {
    let text = asl::loose_text("term", text);
    asl::parse_term(&text, &Options::default()).unwrap().term
}

fn argument() -> impl Strategy<Value = String> {
    let leaf = prop::sample::select(&["0", "-0", "1", "2", "a", "a[x]", "\"a\"", "[]", "_"][..]);
    leaf.prop_map(String::from)
        .prop_recursive(2, 4, 2, |inner| {
            (0..4, inner.clone(), inner).prop_map(|(shape, a, b)| match shape {
                0 => format!("f({a}, {b})"),
                1 => format!("g({a})"),
                2 => format!("[{a}, {b}]"),
                _ => format!("[{a}|_]"),
            })
        })
}

fn literal() -> impl Strategy<Value = Term> {
    let annots = prop::sample::select(&["", "", "[source(b)]", "[source(c), x]"][..]);
    (argument(), argument(), annots)
        .prop_map(|(a, b, annots)| parsed(&format!("p({a}, {b}){annots}")))
}

/// The ranks of the clauses that the base offers to the solver.
fn offered(base: &mut BeliefBase, literal: &Term) -> Vec<i64> {
    let mut bindings = Bindings::default();
    bindings.allocate(literal.var_count());
    let call = Call {
        literal,
        base: 0,
        args: literal.args(),
        bindings: &bindings,
    };
    let (mut ranks, mut from) = (Vec::new(), Some(i64::MIN));
    while let Some((clause, next)) = from.and_then(|from| base.candidates(call, from)) {
        ranks.push(clause.rank);
        from = next;
    }
    ranks
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 30, rng_seed: RngSeed::Fixed(6), ..Default::default() })]

    #[test]
    fn every_clause_that_unifies_is_offered_in_order(steps in prop::collection::vec((0..8_usize, literal()), 100..300)) {
        let mut base = BeliefBase::default();
        for (kind, literal) in steps {
            let (bare, annots) = Annotations::split(literal.clone());
            let mut bindings = Bindings::default();
            bindings.allocate(literal.var_count());
            match kind {
                0..5 => drop(base.add(&bare, annots.or_own(), [Insert::First, Insert::Last][kind % 2])),
                5 => drop(base.find(&bare, &annots, None, &mut bindings).map(|it| base.strip(&it, &annots.or_own()))),
                _ => {
                    let offered = offered(&mut base, &literal);
                    prop_assert!(offered.is_sorted_by(|a, b| a < b));
                    for clause in base.clauses().filter(|it| bindings.matches(&literal, 0, &it.annotated())) {
                        prop_assert!(offered.contains(&clause.rank), "{} for {}", clause.annotated(), literal);
                    }
                }
            }
            let mut facts: Vec<&Term> = base.clauses().map(|it| &it.head).collect();
            facts.sort();
            prop_assert!(facts.is_sorted_by(|a, b| a < b));
        }
    }
}

#[test]
fn a_search_looks_only_at_the_clauses_that_have_what_it_binds() {
    for (fact, query, source) in [
        ("p(job(@, a), 1)", "p(job(7, _), _)", None),
        ("p(1, [a, g(@), b])", "p(_, [_, g(7)|_])", None),
        ("p(f@(1), 1)", "p(f7(_), _)", None),
        ("p(@, _)", "p(7, 1)", None),
        ("p(@, 1)[source(a@), x]", "p(_, _)", Some(Sym::new("a7"))),
    ] {
        let mut pages = Pages::new(2);
        for rank in 0..100 {
            let (head, annots) = Annotations::split(parsed(&fact.replace('@', &rank.to_string())));
            let mut clause = Clause::fact(head, annots);
            clause.rank = rank;
            pages.insert(clause);
        }
        let probe = Probe::new(
            parsed(query).args(),
            || source.as_ref(),
            &Bindings::default(),
        );
        pages.build_index(&probe);
        let looks = Cell::new(0);
        let fits = |_: &Clause| looks.replace(looks.get() + 1) == 0;
        let (found, _) = pages.search(&probe, i64::MIN, fits, true).unwrap();
        assert_eq!((found.rank, looks.get()), (7, 1), "{query}");
    }
}

fn delete(base: &mut BeliefBase, fact: &Term) {
    let found = base.exactly(fact, &Annotations::own()).unwrap();
    base.remove(&found);
}

#[test]
fn emptied_predicates_go() {
    let facts: Vec<Term> = (0..1000).map(|n| Term::atom(&format!("k{n}"))).collect();
    for batch in [1, 1000] {
        let mut base = BeliefBase::default();
        base.add(&parsed("stays"), Annotations::own(), Insert::Last);
        for facts in facts.chunks(batch) {
            (facts.iter()).for_each(|it| drop(base.add(it, Annotations::own(), Insert::Last)));
            facts.iter().for_each(|it| delete(&mut base, it));
        }
        assert!(base.all_predicates().len() < 30);
        assert_eq!(offered(&mut base, &parsed("stays")), [0]);
    }
}

#[test]
fn a_predicate_that_has_shrunk_has_no_index_and_its_copy_has_all() {
    let fact = |n: usize| Term::structure(&Sym::new("p"), [n.into(), (n % 2).into()]);
    let facts: Vec<Term> = (0..5000).map(fact).collect();
    let mut base = BeliefBase::default();
    (facts.iter()).for_each(|it| drop(base.add(it, Annotations::own(), Insert::Last)));
    let odd = parsed("p(_, 1)");
    assert!(
        offered(&mut base, &odd)
            .into_iter()
            .eq((1..5000).step_by(2))
    );
    let mut copy = base.clone();
    facts[1..].iter().for_each(|it| delete(&mut base, it));
    assert!(matches!(base.all_predicates()[0].storage(), Clauses::Few(few) if few.len() == 1));
    assert_eq!(offered(&mut copy, &odd).len(), 2500);
    for (rank, fact) in (0..).zip(&facts) {
        assert_eq!(offered(&mut copy, fact), [rank]);
    }
}
