//! A short cut: the start of a query, for as long as it leaves no alternative.
//! Most contexts and steps never need more.

use super::host::Knowledge;
use crate::compile::{Code, Op};
use crate::short_cuts::ShortCut;
use crate::term::{Bindings, Relation, Term};

pub(super) enum Straight {
    Holds,
    Fails,
    /// The search must take over at this op.
    Branches(u32),
}

/// Leaves its bindings in place, also when it fails.
#[inline(always)]
pub(super) fn run(
    code: &Code,
    mut at: u32,
    base: u32,
    knowledge: &impl Knowledge,
    bindings: &Bindings,
) -> Straight {
    if !bindings.short_cuts.allow(ShortCut::StraightQuery) {
        return Straight::Branches(at);
    }
    loop {
        let holds = match &code.ops[at as usize] {
            Op::Exit => return Straight::Holds,
            Op::Relate(relation, left, right) if *relation != Relation::Univ => {
                match (
                    bindings.quick_number(left, base),
                    bindings.quick_number(right, base),
                ) {
                    (Some(left), Some(right)) if !left.is_nan() && !right.is_nan() => {
                        Some(relation.holds_between(left, right))
                    }
                    _ => None,
                }
            }
            Op::Unify(left, right)
                if let (Term::Var(var), var_base) = bindings.deref(left, base)
                    && let Some(value) = bindings.quick_number(right, base) =>
            {
                bindings.bind(var.index() + var_base, Term::num(value));
                Some(true)
            }
            Op::Call(literal) => match_only_fact(literal, base, knowledge, bindings),
            _ => None,
        };
        match holds {
            Some(true) => at += 1,
            Some(false) => return Straight::Fails,
            None => return Straight::Branches(at),
        }
    }
}

/// `None` unless the predicate has at most one clause, a fact without variables.
#[inline(never)]
fn match_only_fact(
    literal: &Term,
    base: u32,
    knowledge: &impl Knowledge,
    bindings: &Bindings,
) -> Option<bool> {
    if !matches!(literal.annots(), Term::Nil) || !bindings.short_cuts.allow(ShortCut::OnlyFact) {
        return None;
    }
    match knowledge.few_clauses(literal)? {
        [] => Some(false),
        [fact] if fact.rule.is_none() && fact.vars == 0 => Some(bindings.match_head::<false>(
            fact.head.args(),
            bindings.slots.len(),
            literal.args(),
            base,
        )),
        _ => None,
    }
}
