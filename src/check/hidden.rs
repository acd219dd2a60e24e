//! A plan that an earlier one in its file always hides.

use std::collections::BTreeMap;

use super::code::{Plan, Unit, is_unknown, name_of, signature};
use super::heads::Heads;
use super::{Finding, Lint};
use crate::syntax::Diagnostic;
use crate::term::{Kind, Prefix, Term, deep, names};

/// With these, a program can take a plan away or run one that would not be chosen.
const REFLECTIVE: [&str; 4] = [
    ".remove_plan",
    ".relevant_plan",
    ".relevant_plans",
    ".plan_label",
];

pub(super) fn check(unit: &Unit, findings: &mut Vec<Finding>) {
    if unit
        .calls_if_it_has(&REFLECTIVE)
        .iter()
        .any(|(call, _)| REFLECTIVE.contains(&name_of(call)))
        || (unit.asserted().iter()).any(|it| it.name() == Some(&names::SELECT_OPTION))
    {
        return;
    }
    // The plans that complete a message run one after another.
    let is_completion = |plan: &Plan| unit.roles.is_some() && name_of(plan.head) == "complete";
    check_siblings(
        unit.outer_plans().filter(|plan| !is_completion(plan)),
        findings,
    );
    unit.plans()
        .into_iter()
        .for_each(|plan| check_siblings(plan.subplans(), findings));
}

fn check_siblings<'u>(plans: impl Iterator<Item = Plan<'u>>, findings: &mut Vec<Finding>) {
    // A plan with no context hides those with a more special head.
    let mut unconditional: BTreeMap<(&str, Prefix), Heads> = BTreeMap::new();
    // Any other hides those with the same head, whose context begins with its own.
    let mut conditional: BTreeMap<(&str, Prefix, &Term), BTreeMap<Vec<&Term>, Plan>> =
        BTreeMap::new();
    for plan in plans.filter(|plan| plan.head.is_literal() && plan.is_written_by_hand()) {
        let (file, mut needs) = (plan.span().source.name.as_str(), plan.context().conjuncts());
        needs.retain(|part| **part != Term::boolean(true));
        let general = unconditional.entry((file, plan.prefix)).or_default();
        let alike = conditional
            .entry((file, plan.prefix, plan.head))
            .or_default();
        let is_general = |rival: Plan| generalises(rival.head, plan.head, &mut BTreeMap::new());
        let rivals = (1..=needs.len()).filter_map(|count| alike.get(&needs[..count]).copied());
        let rivals = rivals.chain(general.find(plan.head, is_general));
        match rivals.min_by_key(|rival| rival.span().range().start) {
            Some(rival) => findings.push(
                Lint::HiddenPlan.found(
                    Diagnostic::warning(format!(
                        "this plan for `{}{}` is never chosen",
                        plan.prefix.text(),
                        signature(plan.head)
                    ))
                    .at(plan.span(), "never chosen")
                    .at(rival.span(), "this one comes first, and applies whenever that does")
                    .hint(
                        "only the first applicable plan runs: put the special case first, or merge the two",
                    ),
                ),
            ),
            None if needs.is_empty() => general.push(plan),
            None if is_repeatable(plan.context()) => drop(alike.insert(needs, plan)),
            None => {}
        }
    }
}

/// Whether asking twice must give the same answer.
fn is_repeatable(formula: &Term) -> bool {
    let mut repeatable = true;
    formula.walk(|part| {
        let needs_agent =
            matches!(part.kind(), Some(Kind::Function(function)) if function.needs_agent());
        repeatable &= !part.is_internal_action() && !needs_agent;
        repeatable
    });
    repeatable
}

/// Whether every event that matches `special` matches `general`.
fn generalises<'t>(
    general: &Term,
    special: &'t Term,
    values: &mut BTreeMap<u32, &'t Term>,
) -> bool {
    deep(|| match (general, special) {
        (Term::Var(var), _) => *values.entry(var.index()).or_insert(special) == special,
        _ if is_unknown(general) || is_unknown(special) => false,
        (Term::Cons(general), Term::Cons(special)) => {
            generalises(&general.head, &special.head, values)
                && generalises(&general.tail, &special.tail, values)
        }
        _ if general.is_literal() && special.is_literal() => {
            signature(general) == signature(special)
                && general
                    .args()
                    .iter()
                    .zip(special.args())
                    .all(|(a, b)| generalises(a, b, values))
                && general.annots().items().all(|wanted| {
                    special
                        .annots()
                        .items()
                        .any(|annot| generalises(wanted, annot, values))
                })
        }
        _ => general.is_ground() && general == special,
    })
}
