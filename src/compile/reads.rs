//! What a formula reads, through the rules and functions that it uses.
//!
//! `.wait`, goal conditions and pending `+enabled` events learn from this when to look again.
//! It may name too much, but never too little.

use rustc_hash::FxHashMap;

use super::builtin::Access;
use super::code::{Code, Op};
use super::functor::functor_key;
use crate::term::{Function, Kind, Sym, Term, deep, names};

/// The rules and functions that a formula may use.
pub(crate) trait Definitions {
    /// The rules for a literal's predicate, or at least those whose head may unify with it.
    fn rules(&self, literal: &Term) -> impl Iterator<Item = &Code>;
    /// The name of the rule that computes a function.
    fn function(&self, call: &Term) -> Option<&Sym>;
}

#[derive(Clone, Default)]
pub(crate) struct Reads {
    /// The literals that it asks for, with those arguments that are known.
    pub beliefs: Vec<Term>,
    /// It may read beliefs other than those listed.
    pub any_belief: bool,
    pub collections: bool,
    pub intentions: bool,
    /// See [`Access::Untracked`].
    pub untracked: bool,
    /// Those of `beliefs` that an action looks for, and no query.
    pub inspected: Vec<Term>,
    /// What it asks for depends on what it has found before.
    has_dependent_calls: bool,
}

/// The rules of a predicate are read for this many different calls, and then once for any.
const MOST_CALLS: usize = 8;

/// Values for some variables of a rule, by their numbers.
type Constants = Vec<(u32, Term)>;

impl Reads {
    /// Constants are followed into rules. Of many intentions that wait on one rule with different
    /// arguments, a belief then wakes only those that it concerns.
    pub fn of(formula: &Code, definitions: &impl Definitions) -> Reads {
        let (mut reads, mut unread) = (Reads::default(), vec![(formula, Constants::new())]);
        // For each predicate, the calls that its rules were read for.
        let mut opened: FxHashMap<u64, Vec<Term>> = FxHashMap::default();
        while let Some((code, constants)) = unread.pop() {
            for (at, op) in code.ops.iter().enumerate() {
                let Some(call) = reads.note(op, &constants, definitions) else {
                    continue;
                };
                reads.has_dependent_calls |=
                    !reads.beliefs.is_empty() || at > 0 && !call.is_ground();
                reads.beliefs.push(call.clone());
                if definitions.rules(&call).next().is_none() {
                    continue;
                }
                let calls = opened.entry(functor_key(&call)).or_default();
                if calls.len() > MOST_CALLS || calls.contains(&call) {
                    continue;
                }
                calls.push(call.clone());
                let call = match calls.len() > MOST_CALLS {
                    true => call
                        .without_annots()
                        .edited(|any| any.args.fill(Term::var(0))),
                    false => call,
                };
                for rule in definitions.rules(&call) {
                    let mut constants = Constants::new();
                    if let Some(written) = rule.term.as_rule() {
                        find_constants(written.head, &call, &mut constants);
                    }
                    unread.push((rule, constants));
                }
            }
        }
        reads.beliefs.extend(reads.inspected.iter().cloned());
        reads
    }

    /// What two formulas read together, if each is tried by itself.
    pub fn and(mut self, other: Reads) -> Reads {
        self.beliefs.extend(other.beliefs);
        self.any_belief |= other.any_belief;
        self.collections |= other.collections;
        self.intentions |= other.intentions;
        self.untracked |= other.untracked;
        self.inspected.extend(other.inspected);
        self.has_dependent_calls |= other.has_dependent_calls;
        self
    }

    /// Whether trying it has no effect, and reads only collections and the literals that it is seen to ask for.
    pub fn is_repeatable(&self) -> bool {
        !(self.any_belief || self.intentions || self.untracked)
    }

    /// Whether watching a try would not tell more closely what it asks for.
    pub fn is_exact(&self) -> bool {
        !self.has_dependent_calls
    }

    /// Gives the literal, if the op asks for one.
    fn note(
        &mut self,
        op: &Op,
        constants: &Constants,
        definitions: &impl Definitions,
    ) -> Option<Term> {
        match op {
            Op::Call(literal) => {
                // Whether messages are consistent depends on all that the agent has observed.
                self.any_belief |= literal.name() == Some(&names::CONSISTENT);
                return Some(with_constants(literal, constants));
            }
            Op::Function(call, _) if let Some(rule) = definitions.function(call) => {
                let args = call.args().iter().map(|arg| with_constants(arg, constants));
                return Some(Term::structure(
                    rule,
                    args.chain([Term::var(call.var_count())]),
                ));
            }
            Op::Function(call, _) if call.kind() == Some(Kind::Function(Function::Length)) => {
                self.collections = true
            }
            Op::Function(..) => self.untracked = true,
            Op::Meta(_) => (self.any_belief, self.untracked) = (true, true),
            Op::UserAction { .. } => self.untracked = true,
            Op::Action(action, call)
                if let (Access::Beliefs, [pattern]) = (action.access, call.args())
                    && pattern.is_literal()
                    && pattern.namespace().is_none_or(Term::is_ground) =>
            {
                self.inspected.push(with_constants(pattern, constants))
            }
            Op::Action(action, _) => match action.access {
                Access::Nothing => {}
                Access::Collections => self.collections = true,
                Access::Beliefs => self.any_belief = true,
                Access::Intentions => self.intentions = true,
                Access::Untracked => self.untracked = true,
            },
            _ => {}
        }
        None
    }
}

/// Collects the variables of a rule's head that a call binds to a value.
fn find_constants(head: &Term, call: &Term, found: &mut Constants) {
    for (own, given) in head.args().iter().zip(call.args()) {
        match (own, given) {
            (Term::Var(var), _) if given.is_ground() => found.push((var.index(), given.clone())),
            _ if own.is_literal() && given.is_literal() && own.name() == given.name() => {
                deep(|| find_constants(own, given, found))
            }
            _ => {}
        }
    }
}

fn with_constants(term: &Term, constants: &Constants) -> Term {
    match term {
        Term::Var(var) => constants
            .iter()
            .find(|(index, _)| *index == var.index())
            .map_or(term, |(_, value)| value)
            .clone(),
        _ if constants.is_empty() || term.is_ground() => term.clone(),
        _ if term.is_literal() || term.is_list() => {
            term.map_parts(|part| with_constants(part, constants))
        }
        _ => term.clone(),
    }
}
