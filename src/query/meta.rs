//! Formulas that are known only at run time.

use std::sync::Arc;

use super::error::{Error, Fallible, check_faults};
use super::host::{Knowledge, SolverHost};
use super::stacks::{Position, Stacks};
use crate::compile::{Code, CodeRef, CodeTable};
use crate::term::{Bindings, Kind, Relation, Renaming, Step, Term, names};

/// Compiles a formula whose variables are in the bindings. Gives the code and its base.
pub(crate) fn compile_here(
    formula: &Term,
    table: &CodeTable,
    bindings: &mut Bindings,
) -> (Arc<Code>, u32) {
    let mut renaming = Renaming::default();
    let code = table.compile(&bindings.export_with(formula, 0, &mut renaming));
    let base = bindings.allocate(code.vars);
    for (number, &slot) in (0..code.vars).zip(&renaming.slots) {
        bindings.bind(base + number, Term::var(slot));
    }
    (code, base)
}

/// `at` is the op of `caller` that holds the formula.
pub(super) fn call<'p, H: SolverHost<'p>>(
    stacks: &mut Stacks<H::Cursor>,
    host: &H,
    bindings: &mut Bindings,
    at: &mut Position,
    (caller, formula): (&Code, &Term),
) -> Fallible<bool> {
    let formula = bindings.resolve(formula, at.base);
    let formula = match (formula.kind(), formula.as_step()) {
        (_, Step::Variable) => any_belief(&formula, host, bindings),
        (Some(Kind::Literal), _) if formula.namespace().is_some_and(|name| !name.is_ground()) => {
            in_each_namespace(&formula, host)
        }
        // Braces around one formula, as in `{ a }`.
        (_, Step::Sequence { rest, .. }) if rest.is_atom(&names::TRUE) => formula,
        (Some(kind), _) if kind == Kind::Literal || kind.is_formula() => formula,
        _ if let Some(rule) = formula.as_rule() => rule.head.clone(),
        _ => {
            // Arithmetic that has no value leaves no formula.
            check_faults(bindings, host.limits())?;
            return Err(Error::expected("a literal or a formula", &formula));
        }
    };
    let (code, base) = compile_here(&formula, host.code(), bindings);
    stacks.enter(
        at,
        caller,
        (CodeRef::Made(code.clone()), &code),
        base,
        host.limits(),
    )?;
    Ok(true)
}

/// A query that is a variable, as a disjunction over the predicates that it can stand for.
fn any_belief(pattern: &Term, knowledge: &impl Knowledge, bindings: &mut Bindings) -> Term {
    let bare = pattern.without_annots();
    let annots = match pattern.annots() {
        Term::Nil => Term::var(bindings.allocate(1)),
        wanted => wanted.clone(),
    };
    let mut branches = Vec::new();
    for sample in knowledge.samples() {
        if bare.reaches(&sample) && bindings.matches(&bare, 0, &sample) {
            let sample = bindings.import(&sample);
            let query = sample.with_annots(annots.clone());
            let found = if bare == *pattern { &query } else { &sample };
            let chosen = Term::of_kind(
                Kind::Relation(Relation::Unify),
                [bare.clone(), found.clone()],
            );
            branches.push(Term::of_kind(Kind::And, [query, chosen]));
        }
    }
    branches
        .into_iter()
        .rfold(Term::boolean(false), |others, here| {
            Term::of_kind(Kind::Or, [here, others])
        })
}

/// `N::p` as a disjunction over the namespaces that hold a `p`.
fn in_each_namespace(literal: &Term, knowledge: &impl Knowledge) -> Term {
    knowledge
        .namespaces_of(literal)
        .into_iter()
        .filter(|namespace| !namespace.as_ref().is_some_and(Term::is_local_namespace))
        .rfold(Term::boolean(false), |others, namespace| {
            let name = namespace.clone().unwrap_or(Term::from(&names::DEFAULT));
            let written = literal.namespace().unwrap_or(&name).clone();
            let chosen = Term::of_kind(Kind::Relation(Relation::Unify), [written, name]);
            let here = Term::of_kind(Kind::And, [chosen, literal.in_namespace(namespace)]);
            Term::of_kind(Kind::Or, [here, others])
        })
}
