//! The head of a plan or clause, compiled: quick tests that rule a call out, and a pattern for each argument.
//!
//! Matching gives what `unify` would. The arguments of the call have base 0, and the head's slots are new.

use rustc_hash::FxHashSet;

use super::annotations::lone_source;
use super::resemblance::may_unify;
use super::slots::store;
use super::{Annotations, Bindings, Relation, Term, Var};

/// Parts that lie deeper are left to `unify`, so that matching needs little stack.
const DEEPEST_PATTERN: u32 = 4;

pub(crate) struct Head {
    literal: Term,
    /// For each argument that must lie in a range if it is a number.
    ranges: Box<[(usize, Range)]>,
    /// How many of the first comparisons are among the ranges.
    ranged_guards: u32,
    tests: Box<[(usize, Test)]>,
    patterns: Box<[Pattern]>,
    /// `X` in `[source(X)]`, if that is the only annotation and the variable's first occurrence.
    source: Option<u32>,
    has_annots: bool,
    has_namespace: bool,
    side: Side,
}

/// What one argument of a call must satisfy, unless it is unbound.
#[repr(u8)]
enum Test {
    Resembles(Term),
    IsList,
    IsEmpty,
    /// A comparison with the argument at this place.
    Compares(Relation, usize),
}

/// The least and the greatest number that an argument may be.
type Range = (f64, f64);

#[repr(u8)]
enum Pattern {
    /// The first occurrence of a variable. Its slot is younger than any mark, so it needs no trail.
    First(u32),
    /// A list with variables: its first item and its rest.
    Cell(Box<[Pattern; 2]>, Term),
    /// A plain literal with variables.
    Structure(Box<[Pattern]>, Term),
    /// A later occurrence of a variable.
    Again(Var, Term),
    Other(Term),
}

/// The annotations on the left of a unification must be among those on the right.
#[derive(Clone, Copy)]
enum Side {
    Left,
    Right,
}

impl Pattern {
    /// `seen` has the variables to the left of the term.
    fn of(term: &Term, seen: &mut FxHashSet<u32>, depth: u32) -> Pattern {
        let opens = depth < DEEPEST_PATTERN && !term.is_ground();
        match term {
            Term::Var(var) if seen.insert(var.index()) => Pattern::First(var.index()),
            Term::Var(var) => Pattern::Again(*var, term.clone()),
            Term::Cons(cell) if opens => {
                let parts = [&cell.head, &cell.tail].map(|it| Pattern::of(it, seen, depth + 1));
                Pattern::Cell(Box::new(parts), term.clone())
            }
            Term::Compound(literal) if opens && literal.is_plain_literal() => {
                let parts = (literal.args().iter()).map(|it| Pattern::of(it, seen, depth + 1));
                Pattern::Structure(parts.collect(), term.clone())
            }
            _ => {
                term.each_var(|var| _ = seen.insert(var.index()));
                Pattern::Other(term.clone())
            }
        }
    }
}

fn range_of(relation: Relation, limit: f64) -> Option<Range> {
    Some(match relation {
        Relation::Less => (f64::NEG_INFINITY, limit.next_down()),
        Relation::AtMost => (f64::NEG_INFINITY, limit),
        Relation::Greater => (limit.next_up(), f64::INFINITY),
        Relation::AtLeast => (limit, f64::INFINITY),
        Relation::Equal => (limit, limit),
        _ => return None,
    })
}

/// The comparisons that a formula starts with. Whatever comes after another part could miss that part's effects.
type Guards<'t> = &'t [(Relation, &'t Term, &'t Term)];

impl Head {
    pub fn of_plan(trigger: &Term, guards: Guards) -> Head {
        Head::new(trigger, guards, Side::Left)
    }

    pub fn of_clause(head: &Term, guards: Guards) -> Head {
        Head::new(head, guards, Side::Right)
    }

    fn new(literal: &Term, guards: Guards, side: Side) -> Head {
        let (args, mut seen) = (literal.args(), FxHashSet::default());
        let (mut ranges, mut tests) = (Vec::new(), Vec::new());
        for (at, arg) in args.iter().enumerate() {
            match arg {
                Term::Var(_) => {}
                Term::Num(number) => ranges.push((at, (number.get(), number.get()))),
                Term::Cons(_) => tests.push((at, Test::IsList)),
                Term::Nil => tests.push((at, Test::IsEmpty)),
                _ => tests.push((at, Test::Resembles(arg.clone()))),
            }
        }
        let place = |side: &Term| args.iter().position(|arg| arg.is_var() && arg == side);
        let mut ranged_guards = 0;
        for (&(relation, left, right), earlier) in guards.iter().zip(0..) {
            let limit = right.as_number().filter(|it| it.is_finite());
            if let Some(range) = place(left).zip(limit.and_then(|it| range_of(relation, it))) {
                ranges.push(range);
                ranged_guards += u32::from(ranged_guards == earlier);
            }
            tests.extend(place(left).zip(place(right).map(|at| Test::Compares(relation, at))));
        }
        let patterns = args.iter().map(|arg| Pattern::of(arg, &mut seen, 0));
        let patterns = patterns.collect();
        Head {
            ranges: ranges.into(),
            ranged_guards,
            tests: tests.into(),
            patterns,
            source: match lone_source(literal.annots()) {
                Some(Term::Var(var)) if !seen.contains(&var.index()) => Some(var.index()),
                _ => None,
            },
            has_annots: !matches!(literal.annots(), Term::Nil),
            has_namespace: literal.namespace().is_some(),
            literal: literal.clone(),
            side,
        }
    }

    /// The arguments of a literal, if it has the head's name, arity, sign and namespace.
    #[inline(always)]
    pub fn args_of<'t>(&self, literal: &'t Term) -> Option<&'t [Term]> {
        let is_like = match (&self.literal, literal) {
            (Term::Compound(own), Term::Compound(given)) => {
                (own.negated, self.patterns.len()) == (given.negated, given.args().len())
                    && own.name == given.name
                    && (given.is_plain && !self.has_namespace || self.has_namespace_of(literal))
            }
            (Term::Atom(own), Term::Atom(given)) => own == given,
            _ => false,
        };
        is_like.then(|| literal.args())
    }

    #[inline(never)]
    fn has_namespace_of(&self, literal: &Term) -> bool {
        match (self.literal.namespace(), literal.namespace()) {
            (None, None) => true,
            (Some(Term::Atom(own)), Some(Term::Atom(given))) => own == given,
            _ => false,
        }
    }

    /// False only if the match, or a comparison that follows it, is sure to fail.
    #[inline(always)]
    pub fn admits(&self, args: &[Term]) -> bool {
        self.guards_passed(args).is_some()
    }

    /// `None` unless it admits them. Else how many of the first comparisons are sure to hold.
    #[inline(always)]
    pub fn guards_passed(&self, args: &[Term]) -> Option<u32> {
        let mut passed = self.ranged_guards;
        for &(at, (least, greatest)) in &self.ranges {
            match args.get(at) {
                Some(Term::Num(given)) if given.get() >= least && given.get() <= greatest => {}
                Some(Term::Num(given)) if !given.get().is_nan() && !least.is_nan() => return None,
                _ => passed = 0,
            }
        }
        for (at, test) in &self.tests {
            match (test, args.get(*at)) {
                (Test::IsList, Some(Term::Nil)) | (Test::IsEmpty, Some(Term::Cons(_))) => {
                    return None;
                }
                (Test::IsList | Test::IsEmpty, _) | (_, None) => {}
                (Test::Resembles(own), Some(given)) if !may_unify(own, given) => return None,
                (&Test::Compares(relation, other), Some(Term::Num(given)))
                    if let Some(Term::Num(other)) = args.get(other)
                        && relation.between(given.get(), other.get()) == Some(false) =>
                {
                    return None;
                }
                _ => {}
            }
        }
        Some(passed)
    }

    /// The head's slots start at `base`.
    #[inline(always)]
    pub fn bind(&self, args: &[Term], bindings: &Bindings, base: u32) -> bool {
        for (pattern, given) in self.patterns.iter().zip(args) {
            if !self.bind_one(pattern, given, bindings, base) {
                return false;
            }
        }
        true
    }

    /// `bind`, for arguments that nobody needs afterwards. Moving one saves counting a reference.
    #[inline(always)]
    pub fn bind_taking(&self, args: &mut [Term], bindings: &Bindings, base: u32) -> bool {
        for (pattern, given) in self.patterns.iter().zip(args) {
            if let Pattern::First(slot) = pattern
                && is_settled(given)
            {
                store(bindings.slots.new_cell(slot + base), std::mem::take(given));
            } else if !self.bind_parts(pattern, given, bindings, base) {
                return false;
            }
        }
        true
    }

    /// Whether the head's annotations are among those of an event.
    #[inline(always)]
    pub fn bind_annots(&self, annots: &Annotations, bindings: &Bindings, base: u32) -> bool {
        match (self.source, annots.lone_source()) {
            _ if !self.has_annots => {}
            (Some(slot), Some(agent)) => store(bindings.slots.new_cell(slot + base), agent.into()),
            _ => return annots.cover(0, self.literal.annots(), base, bindings),
        }
        true
    }

    #[inline(always)]
    fn bind_one(&self, pattern: &Pattern, given: &Term, bindings: &Bindings, base: u32) -> bool {
        if let Pattern::First(slot) = pattern
            && is_settled(given)
        {
            store(bindings.slots.new_cell(slot + base), given.copy());
            return true;
        }
        self.bind_parts(pattern, given, bindings, base)
    }

    #[inline(never)]
    fn bind_parts(&self, pattern: &Pattern, given: &Term, bindings: &Bindings, base: u32) -> bool {
        let value = match given {
            Term::Var(var) => bindings.follow(*var, 0),
            value => Ok(value),
        };
        match (pattern, value) {
            (Pattern::Cell(parts, _), Ok(Term::Cons(cell))) => {
                self.bind_one(&parts[0], &cell.head, bindings, base)
                    && self.bind_one(&parts[1], &cell.tail, bindings, base)
            }
            (Pattern::Cell(_, Term::Cons(own)), Err(var)) => {
                bindings.bind(var.index(), bindings.instantiate_cell(own, base, 0));
                !bindings.is_faulted()
            }
            (Pattern::Again(own, _), Err(var))
                if let Ok(value) = bindings.follow(*own, base)
                    && value.is_ground() =>
            {
                bindings.fill(var, value.copy());
                true
            }
            (Pattern::Other(own), Err(var)) if own.is_ground() => {
                bindings.fill(var, own.copy());
                true
            }
            _ => self.bind_other(pattern, (given, value.ok()), bindings, base),
        }
    }

    /// `value` is what the argument leads to, unless it is unbound.
    #[inline(never)]
    fn bind_other(
        &self,
        pattern: &Pattern,
        (given, value): (&Term, Option<&Term>),
        bindings: &Bindings,
        base: u32,
    ) -> bool {
        let own = match (pattern, value) {
            (Pattern::Structure(parts, Term::Compound(own)), Some(Term::Compound(given)))
                if given.is_plain_literal() =>
            {
                let mut pairs = parts.iter().zip(given.args());
                return (own.negated, parts.len()) == (given.negated, given.args().len())
                    && own.name == given.name
                    && pairs.all(|(part, given)| self.bind_one(part, given, bindings, base));
            }
            (Pattern::First(slot), _) => &Term::var(*slot),
            (Pattern::Cell(_, own) | Pattern::Structure(_, own), _) => own,
            (Pattern::Again(_, own) | Pattern::Other(own), _) => own,
        };
        match self.side {
            Side::Left => bindings.unify(own, base, given, 0),
            Side::Right => bindings.unify(given, 0, own, base),
        }
    }
}

/// Arithmetic and decorated variables must first become what they stand for.
#[inline(always)]
fn is_settled(term: &Term) -> bool {
    !matches!(term, Term::Compound(compound) if !compound.ground && !compound.is_literal())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::RngSeed;

    use super::super::{Function, Kind, Sym};
    use super::*;

    const VARS: u32 = 3;

    fn term() -> impl Strategy<Value = Term> {
        let constants = [
            Term::Nil,
            Term::atom("f"),
            Term::string("f"),
            f64::NAN.into(),
        ];
        let leaf = prop_oneof![
            4 => (0..VARS).prop_map(Term::var),
            2 => (0..3_usize).prop_map(Term::from),
            1 => select(constants.to_vec()),
        ];
        leaf.prop_recursive(3, 6, 2, |inner| {
            (0..6, inner.clone(), inner).prop_map(|(shape, a, b)| match shape {
                0 | 1 => Term::cons(a, b),
                2 | 3 => Term::structure(&Sym::new("f"), [a, b]),
                4 => Term::atom("f").with_annots(Term::list([a])),
                _ => Term::of_kind(Kind::Function(Function::Add), [Term::var(0), 1.0.into()]),
            })
        })
    }

    /// The values of all variables, unless the match fails. A term that contains itself counts as a failure.
    fn outcome(matches: impl FnOnce(&Bindings) -> bool) -> Option<Term> {
        let mut bindings = Bindings::default();
        (bindings.max_depth, bindings.max_size) = (50, 500);
        bindings.allocate(2 * VARS);
        let all = Term::list((0..2 * VARS).map(Term::var));
        let values = matches(&bindings).then(|| bindings.export(&all, 0));
        values.filter(|_| !bindings.is_faulted())
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 4000, rng_seed: RngSeed::Fixed(4), ..Default::default() })]

        #[test]
        fn a_compiled_head_matches_as_unification_does(own in [term(), term()], args in [term(), term()]) {
            let literal = Term::structure(&Sym::new("p"), own.clone());
            let (plan, clause) = (Head::of_plan(&literal, &[]), Head::of_clause(&literal, &[]));
            prop_assert_eq!(
                outcome(|it| plan.admits(&args) && plan.bind(&args, it, VARS)),
                outcome(|it| it.unify_all(&own, VARS, &args, 0))
            );
            prop_assert_eq!(
                outcome(|it| clause.admits(&args) && clause.bind_taking(&mut args.clone(), it, VARS)),
                outcome(|it| it.unify_all(&args, 0, &own, VARS))
            );
        }
    }

    #[test]
    fn a_guard_rules_out_the_numbers_that_fail_it() {
        let [x, y] = [0, 1].map(Term::var);
        let literal = Term::structure(&Sym::new("p"), [x.clone(), y.clone()]);
        let numbers = [-0.0, 0.0, 1.0, 1.0_f64.next_up(), f64::MAX];
        for (&relation, left, right) in (Relation::ALL.iter())
            .filter(|it| ![Relation::Univ, Relation::Unify, Relation::NotEqual].contains(it))
            .flat_map(|it| {
                numbers
                    .into_iter()
                    .flat_map(move |a| numbers.map(|b| (it, a, b)))
            })
        {
            for limit in [&y, &right.into()] {
                let head = Head::of_clause(&literal, &[(relation, &x, limit)]);
                let holds = relation.between(left, right);
                assert_eq!(Some(head.admits(&[left.into(), right.into()])), holds);
                for other in [f64::NAN.into(), Term::atom("a"), Term::var(0)] {
                    assert_eq!(head.guards_passed(&[other, right.into()]), Some(0));
                }
            }
        }
    }
}
