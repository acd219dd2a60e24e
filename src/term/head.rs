//! The head of a plan or clause, compiled: quick tests that rule a call out, and a pattern for each argument.
//!
//! Matching gives what `unify` would. The arguments of the call have base 0, and the head's slots are new.

use rustc_hash::FxHashSet;

use super::annotations::lone_source;
use super::bindings::store;
use super::{Annotations, Bindings, Kind, Relation, Term};

/// Parts that lie deeper are left to `unify`, so that matching needs little stack.
const DEEPEST_PATTERN: u32 = 4;

pub(crate) struct Head {
    literal: Term,
    tests: Box<[(usize, Test)]>,
    patterns: Box<[Pattern]>,
    /// `X` in `[source(X)]`, if that is the only annotation.
    source: Option<Pattern>,
    side: Side,
}

/// What one argument of a call must satisfy, unless it is unbound.
enum Test {
    Resembles(Term),
    /// A comparison with a number, with which the body or context starts.
    Compares(Relation, f64),
    /// The same, with the argument at this place.
    ComparesWith(Relation, usize),
}

enum Pattern {
    /// The first occurrence of a variable. Its slot is younger than any mark, so it needs no trail.
    First(u32),
    /// A list with variables: its first item and its rest.
    Cell(Box<[Pattern; 2]>, Term),
    /// A plain literal with variables.
    Structure(Box<[Pattern]>, Term),
    Other(Term),
}

/// The annotations on the left of a unification must be among those on the right.
#[derive(Clone, Copy)]
enum Side {
    Left,
    Right,
}

/// A look at the outside of two terms. False only if they cannot unify.
#[inline(always)]
pub(crate) fn may_unify(own: &Term, given: &Term) -> bool {
    match (own, given) {
        (Term::Num(own), Term::Num(given)) => own.get() == given.get() || own.get().is_nan(),
        (Term::Var(_), _) | (_, Term::Var(_)) => true,
        (Term::Cons(_), Term::Cons(_)) | (Term::Nil, Term::Nil) => true,
        (Term::Atom(own), Term::Atom(given)) | (Term::Str(own), Term::Str(given)) => own == given,
        (Term::Compound(_), _) | (_, Term::Compound(_)) => {
            let is_code = |term: &Term| term.kind().is_some_and(|kind| kind != Kind::Literal);
            is_code(own) || is_code(given) || own.name() == given.name()
        }
        _ => false,
    }
}

impl Pattern {
    /// `seen` has the variables to the left of the term.
    fn of(term: &Term, seen: &mut FxHashSet<u32>, depth: u32) -> Pattern {
        let opens = depth < DEEPEST_PATTERN && !term.is_ground();
        match term {
            Term::Var(var) if seen.insert(var.index()) => Pattern::First(var.index()),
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

impl Test {
    /// `None` unless it compares a whole argument with a number or with another.
    fn of(args: &[Term], relation: Relation, left: &Term, right: &Term) -> Option<(usize, Test)> {
        let place = |side: &Term| args.iter().position(|arg| arg.is_var() && arg == side);
        match (left, right) {
            (_, Term::Num(limit)) => {
                Some((place(left)?, Test::Compares(relation, limit.get())))
            }
            _ => Some((place(left)?, Test::ComparesWith(relation, place(right)?))),
        }
    }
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
        let values = args.iter().enumerate().filter(|(_, arg)| !arg.is_var());
        let values = values.map(|(at, arg)| (at, Test::Resembles(arg.clone())));
        let guards = (guards.iter())
            .filter_map(|&(relation, left, right)| Test::of(args, relation, left, right));
        let patterns = args.iter().map(|arg| Pattern::of(arg, &mut seen, 0));
        let patterns = patterns.collect();
        (literal.namespace()).inspect(|it| it.each_var(|var| _ = seen.insert(var.index())));
        Head {
            tests: values.chain(guards).collect(),
            patterns,
            source: lone_source(literal.annots()).map(|agent| Pattern::of(agent, &mut seen, 0)),
            literal: literal.clone(),
            side,
        }
    }

    #[inline(always)]
    pub fn literal(&self) -> &Term {
        &self.literal
    }

    /// False only if the match, or a comparison that follows it, is sure to fail.
    #[inline(always)]
    pub fn admits(&self, args: &[Term]) -> bool {
        let fails = |relation: Relation, left: f64, right: f64| {
            (left.partial_cmp(&right)).is_some_and(|order| !relation.accepts(order))
        };
        for (at, test) in &self.tests {
            let is_ruled_out = match (test, args.get(*at).unwrap_or(&Term::Nil)) {
                (Test::Resembles(own), given) => !may_unify(own, given),
                (&Test::Compares(relation, limit), Term::Num(given)) => {
                    fails(relation, given.get(), limit)
                }
                (&Test::ComparesWith(relation, other), Term::Num(given)) => {
                    let other = args.get(other).and_then(Term::as_number);
                    other.is_some_and(|other| fails(relation, given.get(), other))
                }
                _ => false,
            };
            if is_ruled_out {
                return false;
            }
        }
        true
    }

    /// The head's slots start at `base`.
    #[inline(always)]
    pub fn bind(&self, args: &[Term], bindings: &Bindings, base: u32) -> bool {
        let mut pairs = self.patterns.iter().zip(args);
        pairs.all(
            #[inline(always)]
            |(pattern, given)| self.bind_one(pattern, given, bindings, base),
        )
    }

    /// `bind`, for arguments that nobody needs afterwards. Moving one saves counting a reference.
    #[inline(always)]
    pub fn bind_taking(&self, args: &mut [Term], bindings: &Bindings, base: u32) -> bool {
        for (pattern, given) in self.patterns.iter().zip(args) {
            if let Pattern::First(slot) = pattern
                && is_settled(given)
                && let Some(cell) = bindings.slots.unbound(slot + base)
            {
                store(cell, std::mem::take(given));
            } else if !self.bind_parts(pattern, given, bindings, base) {
                return false;
            }
        }
        true
    }

    /// Whether the head's annotations are among those of an event.
    #[inline(always)]
    pub fn bind_annots(&self, annots: &Annotations, bindings: &Bindings, base: u32) -> bool {
        match (&self.source, annots.lone_source_term()) {
            (Some(pattern), Some(agent)) => self.bind_one(pattern, agent, bindings, base),
            _ => annots.cover(0, self.literal.annots(), base, bindings),
        }
    }

    #[inline(always)]
    fn bind_one(&self, pattern: &Pattern, given: &Term, bindings: &Bindings, base: u32) -> bool {
        if let Pattern::First(slot) = pattern
            && is_settled(given)
            && let Some(cell) = bindings.slots.unbound(slot + base)
        {
            store(cell, given.copy());
            return true;
        }
        self.bind_parts(pattern, given, bindings, base)
    }

    fn bind_parts(&self, pattern: &Pattern, given: &Term, bindings: &Bindings, base: u32) -> bool {
        let bind = |pattern, given| self.bind_one(pattern, given, bindings, base);
        let first;
        let own = match (pattern, bindings.deref(given, 0).0) {
            (Pattern::Cell(parts, _), Term::Cons(cell)) => {
                let [head, tail] = [&cell.head, &cell.tail].map(|it| bindings.deref(it, 0).0);
                return bind(&parts[0], head) && bind(&parts[1], tail);
            }
            (Pattern::Structure(parts, Term::Compound(own)), Term::Compound(given))
                if given.is_plain_literal() =>
            {
                return (own.negated, parts.len()) == (given.negated, given.args().len())
                    && own.name == given.name
                    && (parts.iter().zip(given.args())).all(|(part, given)| bind(part, given));
            }
            (Pattern::Cell(_, own) | Pattern::Structure(_, own), Term::Var(var)) => {
                bindings.bind(var.index(), bindings.instantiate(own, base));
                return !bindings.is_faulted();
            }
            (Pattern::Cell(_, own) | Pattern::Structure(_, own) | Pattern::Other(own), _) => own,
            (Pattern::First(slot), _) => {
                first = Term::var(*slot);
                &first
            }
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
    !matches!(term, Term::Compound(compound) if !compound.ground && compound.kind != Kind::Literal)
}
