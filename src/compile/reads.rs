//! What a formula reads, through the rules and functions that it uses.
//!
//! `.wait`, goal conditions and pending `+enabled` events learn from this when to look again.
//! It may name too much, but never too little.

use super::builtin::Access;
use super::code::{Code, Op};
use super::functor::functor_key;
use crate::term::{Function, Kind, Sym, Term, deep, names};

/// The rules and functions that a formula may use.
pub(crate) trait Definitions {
    /// The rules for a literal's predicate.
    fn rules(&self, literal: &Term) -> impl Iterator<Item = &Code>;
    /// The name of the rule that computes a function.
    fn function(&self, call: &Term) -> Option<&Sym>;
}

#[derive(Default)]
pub(crate) struct Reads {
    /// The literals that it asks for, with those arguments that are known.
    pub beliefs: Vec<Term>,
    /// It may read beliefs other than those listed.
    pub any_belief: bool,
    pub collections: bool,
    pub intentions: bool,
    /// See [`Access::Untracked`].
    pub untracked: bool,
}

/// Values for some variables of a rule, by their numbers.
type Constants = Vec<(u32, Term)>;

impl Reads {
    /// Constants are followed into rules. Of many intentions that wait on one rule with different
    /// arguments, a belief then wakes only those that it concerns.
    pub fn of(formula: &Code, definitions: &impl Definitions) -> Reads {
        let (mut reads, mut unread) = (Reads::default(), vec![(formula, Constants::new())]);
        // For each predicate, the one call that its rules were read for; `None` once read for any call.
        let mut opened: Vec<(u64, Option<Term>)> = Vec::new();
        while let Some((code, constants)) = unread.pop() {
            for op in &code.ops {
                let Some(call) = reads.note(op, &constants, definitions) else {
                    continue;
                };
                let functor = functor_key(&call);
                reads.beliefs.push(call.clone());
                let is_first = match opened.iter_mut().find(|(other, _)| *other == functor) {
                    Some((_, only)) if only.as_ref().is_some_and(|only| *only != call) => {
                        *only = None;
                        false
                    }
                    Some(_) => continue,
                    None => true,
                };
                for rule in definitions.rules(&call) {
                    let mut constants = Constants::new();
                    if let Some(written) = rule.term.as_rule().filter(|_| is_first) {
                        find_constants(written.head, &call, &mut constants);
                    }
                    unread.push((rule, constants));
                }
                opened.extend(is_first.then_some((functor, Some(call))));
            }
        }
        reads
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
            Op::UserAction(_) => self.untracked = true,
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

/// Collects the variables of a rule's head that a call binds to an atom, number or string.
fn find_constants(head: &Term, call: &Term, found: &mut Constants) {
    for (own, given) in head.args().iter().zip(call.args()) {
        match (own, given) {
            (Term::Var(var), Term::Atom(_) | Term::Num(_) | Term::Str(_)) => {
                found.push((var.index(), given.clone()))
            }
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
        _ if constants.is_empty() || term.is_ground() || !term.is_literal() => term.clone(),
        _ => term.map_parts(|part| with_constants(part, constants)),
    }
}
