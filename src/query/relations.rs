//! Unifications, comparisons and `=..`: the ops that leave no alternative and ask nothing of the agent.

use std::cmp::Ordering;

use super::error::{Error, Fallible, check_faults};
use crate::compile::Op;
use crate::footprint;
use crate::limits::Limits;
use crate::term::{Bindings, Kind, Relation, Term, names};

/// Whether such an op holds.
#[inline(always)]
pub(super) fn test(op: &Op, base: u32, bindings: &Bindings, limits: &Limits) -> Fallible<bool> {
    match op {
        Op::Relate(relation, left, right) if !matches!(relation, Relation::Univ) => {
            let left = bindings.quick_number(left, base);
            if let Some(holds) = relation.between(left, bindings.quick_number(right, base)) {
                return Ok(holds);
            }
        }
        Op::Unify(Term::Var(var), right) => {
            let value = bindings.quick_number(right, base);
            if !value.is_nan()
                && let Err(var) = bindings.follow(*var, base)
            {
                bindings.fill(var, Term::num(value));
                return Ok(true);
            }
        }
        _ => {}
    }
    holds_of_terms(op, base, bindings, limits)
}

#[inline(never)]
fn holds_of_terms(op: &Op, base: u32, bindings: &Bindings, limits: &Limits) -> Fallible<bool> {
    let holds = match op {
        Op::Relate(relation, left, right) => relate(*relation, left, right, base, bindings)?,
        Op::Unify(left, right) => bindings.unify(left, base, right, base),
        _ => false,
    };
    check_faults(bindings, limits).map(|()| holds)
}

fn relate(
    relation: Relation,
    left: &Term,
    right: &Term,
    base: u32,
    bindings: &Bindings,
) -> Fallible<bool> {
    let order = match (bindings.number(left, base), bindings.number(right, base)) {
        _ if relation == Relation::Univ => {
            return univ(
                &bindings.resolve(left, base),
                &bindings.resolve(right, base),
                bindings,
            );
        }
        (Some(a), Some(b)) => match a.partial_cmp(&b) {
            Some(order) => order,
            // `NaN` is neither less nor greater than any number, and equal only to itself.
            None if matches!(relation, Relation::Equal | Relation::NotEqual) => {
                a.is_nan().cmp(&b.is_nan())
            }
            None => Ordering::Equal,
        },
        _ => {
            let both = [left, right].map(|side| bindings.resolve(side, base));
            if !matches!(relation, Relation::Equal | Relation::NotEqual) {
                footprint::note_ids_in(&both);
            }
            both[0].cmp(&both[1])
        }
    };
    Ok(relation.accepts(order))
}

/// `Literal =.. [Namespace, Name, Args, Annots]`, or `Plan =.. [Label, Trigger, Context, Body]`.
/// A list of three has no first item. To build a literal, the list may also end early.
fn univ(whole: &Term, parts: &Term, bindings: &Bindings) -> Fallible<bool> {
    if !whole.is_open() {
        let skipped = usize::from(parts.items().count() == 3);
        let all = taken_apart(whole).ok_or_else(|| refusal("a literal", whole))?;
        let all = Term::list(all.into_iter().skip(skipped));
        return Ok(bindings.unify(&all, 0, parts, 0));
    }
    footprint::note_ids_in(parts.items().filter(|part| !part.is_list()));
    let built = put_together(&parts.items().collect::<Vec<_>>());
    let built = built.ok_or_else(|| refusal("a list [Name, Arguments, Annotations]", parts))?;
    Ok(bindings.unify(whole, 0, &built, 0))
}

fn refusal(wanted: &str, found: &Term) -> Box<Error> {
    let message = Error::expected(&format!("{wanted} beside `=..`"), found).message;
    Error::new("constraint_failed", message)
}

fn taken_apart(whole: &Term) -> Option<Vec<Term>> {
    let literal = whole.as_structure().unwrap_or_else(|| whole.clone());
    if whole.as_plan().is_some() {
        return Some(literal.args().to_vec());
    }
    let name = literal.name().filter(|_| literal.is_literal())?;
    // Jason does not show the parts of a trigger here, though they unify.
    let is_trigger = whole.as_trigger().is_some() && !whole.is_body();
    let args = if is_trigger { &[] } else { literal.args() };
    Some(vec![
        literal
            .namespace()
            .cloned()
            .unwrap_or(Term::from(&names::DEFAULT)),
        Term::from(name).edited(|name| name.negated = literal.is_negated()),
        Term::list(args.to_vec()),
        literal.annots().clone(),
    ])
}

fn put_together(parts: &[&Term]) -> Option<Term> {
    let (namespace, parts) = match *parts {
        [label, trigger, context, body] if trigger.as_trigger().is_some() && !body.is_list() => {
            return plan_of(label, trigger, context, body);
        }
        [namespace, _, _, _] => (Some(namespace), &parts[1..]),
        _ => (None, parts),
    };
    let name = *parts.first()?;
    let [args, annots] = [1, 2].map(|at| parts.get(at).copied().unwrap_or(&Term::Nil));
    let functor = match name {
        Term::Str(text) => text,
        _ => name.name().filter(|_| name.is_literal())?,
    };
    let is_name = |namespace: &Term| namespace.is_var() || namespace.is_literal();
    (args.is_list() && annots.is_list() && namespace.is_none_or(is_name)).then(|| {
        Term::structure(functor, args.items().cloned()).edited(|built| {
            built.negated = name.is_negated();
            built.set_namespace(namespace.cloned());
            built.set_annots(annots.clone());
        })
    })
}

fn plan_of(label: &Term, trigger: &Term, context: &Term, body: &Term) -> Option<Term> {
    let unbraced = |code: &Term| match code.is_braced() {
        true => code.edited(|code| code.braced = false),
        false => code.clone(),
    };
    // A context may be written as a body of one step, as in `{ dry }`.
    let context = match context.kind() {
        Some(Kind::Sequence) => context.first_step(),
        _ => context,
    };
    let bare = Term::plan(unbraced(trigger), Term::boolean(true));
    let plan = (bare.as_plan()?).with_context_and_body(context.clone(), unbraced(body));
    let is_label = label.is_literal() && *label != Term::atom("nolabel");
    let label = if is_label { label.clone() } else { Term::Nil };
    Some(plan.as_plan()?.with_label(label))
}
