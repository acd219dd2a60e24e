//! The start of a query, for as long as it leaves no alternative and so needs no stacks.
//! Most contexts and steps have nothing more.

use super::error::{Error, check_faults};
use super::host::SolverHost;
use super::relations;
use super::solver::Query;
use crate::compile::Op;
use crate::term::{Bindings, Term};

pub(super) enum Ending {
    Holds,
    Fails,
    /// The search must take over at this op, which may have had an error.
    Branches(u32, Option<Box<Error>>),
}

/// Leaves its bindings in place, also when it fails.
#[inline(always)]
pub(super) fn run<'p>(query: Query, host: &impl SolverHost<'p>, bindings: &Bindings) -> Ending {
    let (ops, base, mut at) = (&query.code.ops[..], query.base, query.start);
    loop {
        let holds = match &ops[at as usize] {
            Op::Exit => return Ending::Holds,
            op @ (Op::Relate(..) | Op::Unify(..)) => {
                relations::test(op, base, bindings, host.limits())
            }
            Op::Call(literal)
                if let Some(holds) = match_sole_fact(literal, base, host, bindings) =>
            {
                check_faults(bindings, host.limits()).map(|()| holds)
            }
            _ => return Ending::Branches(at, None),
        };
        match holds {
            Ok(true) => at += 1,
            Ok(false) => return Ending::Fails,
            Err(error) => return Ending::Branches(at, Some(error)),
        }
    }
}

/// `None` unless the predicate has at most one clause, a fact without variables.
#[inline(never)]
fn match_sole_fact<'p>(
    literal: &Term,
    base: u32,
    host: &impl SolverHost<'p>,
    bindings: &Bindings,
) -> Option<bool> {
    match host.few_clauses(literal)? {
        [] => Some(false),
        [fact] if fact.compiled_head.is_none() && matches!(literal.annots(), Term::Nil) => {
            Some(bindings.unify_with_ground(literal.args(), base, fact.head.args()))
        }
        _ => None,
    }
}
