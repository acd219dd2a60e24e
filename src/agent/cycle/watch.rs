//! The index of waiting intentions: which of them a change of belief or an event may concern.

use super::Run;
use crate::agent::beliefs::functor_key;
use crate::agent::code::{Code, Op, first_argument_key, trigger_parts};
use crate::agent::intention::{Goal, Id, Wait};
use crate::term::{Kind, Prefix, Term, deep, names};

/// A condition that may come to hold through more than beliefs is tried after every cycle.
const EVERY_CYCLE: u64 = 0;
const ANY_EVENT: u64 = 1;

/// The key of an ask or a request, by its number.
pub(super) fn reply_key(number: u64) -> u64 {
    number + 2
}

fn event_key(prefix: Prefix, literal: &Term) -> u64 {
    (!functor_key(literal)).wrapping_add(prefix as u64)
}

/// The key of the beliefs that share a literal's predicate and first argument.
pub(crate) fn narrow_key(literal: &Term) -> Option<u64> {
    first_argument_key(literal).map(|first| functor_key(literal) ^ first.rotate_left(29) ^ 0x5555)
}

/// Collects the variables of a rule's head that a call binds to an atom, number or string.
fn find_constants(head: &Term, call: &Term, found: &mut Vec<(u32, Term)>) {
    for (own, given) in head.args().iter().zip(call.args()) {
        match (own, given) {
            (Term::Var(var), Term::Atom(_) | Term::Num(_) | Term::Str(_)) => {
                found.push((var.index(), given.clone()))
            }
            _ if own.kind() == Some(Kind::Literal)
                && given.kind() == Some(Kind::Literal)
                && own.name() == given.name() =>
            {
                deep(|| find_constants(own, given, found))
            }
            _ => {}
        }
    }
}

fn with_constants(term: &Term, constants: &[(u32, Term)]) -> Term {
    match term {
        Term::Var(var) => constants
            .iter()
            .find(|(index, _)| *index == var.index())
            .map_or(term, |(_, value)| value)
            .clone(),
        _ if constants.is_empty() || term.is_ground() || term.kind() != Some(Kind::Literal) => {
            term.clone()
        }
        _ => deep(|| term.map_parts(|part| with_constants(part, constants))),
    }
}

impl Run<'_> {
    pub(super) fn keys_of(&self, wait: &Wait) -> Vec<u64> {
        match wait {
            Wait::Event(trigger) => match trigger_parts(trigger) {
                Some((prefix, literal))
                    if literal.is_literal() && literal.namespace().is_none_or(Term::is_ground) =>
                {
                    vec![event_key(prefix, literal)]
                }
                _ => vec![ANY_EVENT],
            },
            Wait::Condition(formula) => self.keys_read_by(&Code::made(formula)),
            Wait::Answer {
                message: number, ..
            }
            | Wait::Request { ticket: number, .. } => {
                vec![reply_key(*number)]
            }
            Wait::Time | Wait::Branches { .. } | Wait::GoalCondition => Vec::new(),
        }
    }

    /// The ops of a query, and of the rules that it may use, at any depth.
    pub(crate) fn ops_reached_by<'c>(&'c self, query: &'c Code) -> impl Iterator<Item = &'c Op> {
        let (mut reached, mut opened, mut next) = (vec![query], Vec::new(), 0);
        while let Some(code) = reached.get(next) {
            next += 1;
            for op in &code.ops {
                if let Op::Call(literal) = op
                    && !opened.contains(&functor_key(literal))
                {
                    opened.push(functor_key(literal));
                    reached.extend(
                        self.state
                            .beliefs
                            .rules_like(literal)
                            .map(|rule| self.program.get(rule)),
                    );
                }
            }
        }
        reached.into_iter().flat_map(|code| &code.ops)
    }

    /// The keys of the beliefs that a query reads. Constants are followed into rules, so that of many
    /// intentions that wait on one rule, a belief wakes only those that it may concern.
    fn keys_read_by(&self, query: &Code) -> Vec<u64> {
        let (mut keys, mut pending) = (Vec::new(), vec![(query, Vec::new())]);
        // For each predicate, the one call that its rules were read for; `None` once read for any call.
        let mut opened: Vec<(u64, Option<Term>)> = Vec::new();
        while let Some((code, constants)) = pending.pop() {
            for op in &code.ops {
                let call = match op {
                    Op::Call(literal) if literal.name() != Some(&names::CONSISTENT) => {
                        with_constants(literal, &constants)
                    }
                    Op::Call(_)
                    | Op::Meta(_)
                    | Op::Action(..)
                    | Op::External(_)
                    | Op::Function(..) => {
                        return vec![EVERY_CYCLE];
                    }
                    _ => continue,
                };
                let functor = functor_key(&call);
                keys.push(narrow_key(&call).unwrap_or(functor));
                let is_first = match opened.iter_mut().find(|(other, _)| *other == functor) {
                    Some((_, only)) if only.as_ref().is_some_and(|only| *only != call) => {
                        *only = None;
                        false
                    }
                    Some(_) => continue,
                    None => true,
                };
                for rule in self
                    .state
                    .beliefs
                    .rules_like(&call)
                    .map(|rule| self.program.get(rule))
                {
                    let mut constants = Vec::new();
                    if is_first {
                        find_constants(&rule.term.args()[0], &call, &mut constants);
                    }
                    pending.push((rule, constants));
                }
                opened.extend(is_first.then_some((functor, Some(call))));
            }
        }
        keys.sort_unstable();
        keys.dedup();
        keys
    }

    pub(super) fn watchers_of(&self, key: u64) -> impl Iterator<Item = Id> + use<'_> {
        self.state
            .watchers
            .range((key, 0)..=(key, u64::MAX))
            .map(|(_, &id)| id)
    }

    /// Wakes in the order in which the waits began, whatever their keys.
    fn stir(&mut self, keys: impl IntoIterator<Item = u64>, event: impl Fn() -> Option<Term>) {
        let under = |key| {
            self.state
                .watchers
                .range((key, 0)..=(key, u64::MAX))
                .map(|(&(_, since), &id)| (since, id))
        };
        let mut found: Vec<(u64, Id)> = keys.into_iter().flat_map(under).collect();
        found.sort_unstable_by_key(|(since, _)| *since);
        self.stirred
            .extend(found.into_iter().map(|(_, id)| (id, event())));
    }

    pub(crate) fn stir_belief_waiters(&mut self, literal: &Term) {
        match literal.args().first() {
            // A variable concerns every first argument, which no range of keys covers.
            Some(first) if first.is_var() => self.stir(
                self.state
                    .watchers
                    .keys()
                    .map(|(key, _)| *key)
                    .collect::<std::collections::BTreeSet<_>>(),
                || None,
            ),
            _ => self.stir(
                [functor_key(literal)]
                    .into_iter()
                    .chain(narrow_key(literal)),
                || None,
            ),
        }
    }

    pub(crate) fn stir_event_waiters(&mut self, goal: &Goal) {
        self.stir([ANY_EVENT, event_key(goal.prefix, &goal.literal)], || {
            Some(goal.trigger())
        });
    }

    #[inline]
    pub(super) fn stir_pollers(&mut self) {
        if self
            .state
            .watchers
            .first_key_value()
            .is_some_and(|((key, _), _)| *key == EVERY_CYCLE)
        {
            self.stir([EVERY_CYCLE], || None);
        }
    }
}
