//! Actions on the plan library.

use super::action::{Action, Done, Perform, YES, action};
use super::arguments::{name, text};
use super::context::{Call, Inspector};
use crate::agent::beliefs::Insert;
use crate::agent::cursor::Outcome;
use crate::agent::effect::Effects;
use crate::agent::parse;
use crate::agent::plans::{Entry, PlanLibrary, label_key};
use crate::agent::revision::Reviser;
use crate::compile::{Access, same_functor};
use crate::limits::Limits;
use crate::query::{Error, Fallible};
use crate::term::{Term, names, plan_text};

pub(super) const ACTIONS: &[Action] = &[
    action(
        ".add_plan Plans [, Source [, begin or end]]",
        1..=3,
        "Adds a plan, or a list of them, at the end or the beginning. A plan may be a string.",
        ".add_plan({ +!greet <- .print(hello) }); !greet",
        Perform::Revises(add_plan),
    ),
    action(
        ".remove_plan Labels [, Source]",
        1..=2,
        "Removes the plans with these labels that came from the source, which is `self` by default.",
        ".add_plan({ @g +!greet }); .remove_plan(g); .relevant_plans({ +!greet }, [])",
        Perform::Revises(remove_plan),
    ),
    action(
        ".plan_label Plan, Label",
        2..=2,
        "Gives the plan with a label, or the label of a plan.",
        ".add_plan({ @g +!greet }); .plan_label({ @_ +!G }, g); G == greet",
        Perform::Inspects(Access::Untracked, plan_label),
    ),
    action(
        ".relevant_plan Trigger, Plan",
        2..=2,
        "Holds for each plan whose trigger has this name and arity.",
        ".add_plan({ +!greet(ann) }); .relevant_plan({ +!greet(_) }, _)",
        Perform::Inspects(Access::Untracked, each_relevant),
    ),
    action(
        ".relevant_plans Trigger, Plans [, Labels]",
        2..=3,
        "Lists the plans whose trigger unifies with this one.",
        ".add_plan({ @g +!greet }); .relevant_plans({ +!greet }, [_], [g])",
        Perform::Inspects(Access::Untracked, list_relevant),
    ),
    action(
        ".list_plans [Trigger]",
        0..=1,
        "Prints the plans, or those for a trigger.",
        ".list_plans({ +!greet })",
        Perform::Outputs(list_plans),
    ),
    action(
        ".include File [, Namespace]",
        1..=2,
        "Loads a file into the running agent. An unbound namespace gets a new name.",
        ".include(\"helper.asl\", h); ?h::helpful",
        Perform::Revises(include),
    ),
];

fn add_plan(call: &mut Call, reviser: &mut Reviser, args: &[Term]) -> Done {
    let source = args.get(1).cloned().unwrap_or(Term::from(&names::SELF));
    let insert = match args.get(2).map(Term::to_plain).as_deref() {
        Some("begin") => Insert::First,
        Some("end") | None => Insert::Last,
        Some(_) => return Err(Error::expected("`begin` or `end`", &args[2])),
    };
    let mut plans: Vec<Term> = args[0]
        .one_or_many()
        .map(|plan| call.bindings.export(plan, 0))
        .collect();
    if insert == Insert::First {
        plans.reverse();
    }
    plans
        .iter()
        .try_for_each(|plan| reviser.add_plan(plan, &source, insert))
        .and(YES)
}

fn remove_plan(_: &mut Call, reviser: &mut Reviser, args: &[Term]) -> Done {
    reviser.remove_labelled(&args[0], args.get(1).unwrap_or(&Term::from(&names::SELF)));
    YES
}

fn plan_label(_: &mut Call, agent: &Inspector, args: &[Term]) -> Done {
    let plans = agent.plans();
    let entries: Vec<_> = match label_key(&args[1]).or_else(|| args[1].to_name()) {
        Some(label) => {
            return Ok(Outcome::fresh(
                args[0].clone(),
                plans.labelled(&label).map(|entry| entry.term.clone()),
            ));
        }
        None => plans
            .entries()
            .iter()
            .map(|entry| Term::list([entry.term.clone(), entry.label().clone()]))
            .collect(),
    };
    Ok(Outcome::fresh(Term::list(args.to_vec()), entries))
}

/// The plans whose trigger has the name and arity of this one's. A variable stands for any.
pub(in crate::agent) fn relevant_plans<'l>(
    plans: &'l PlanLibrary,
    trigger: &Term,
    limits: &Limits,
) -> Fallible<Vec<&'l Entry>> {
    let written = parse::code_in(trigger, limits)?;
    let wanted = written
        .as_trigger()
        .ok_or_else(|| Error::expected("a trigger, such as { +!goal }", &written))?;
    let is_relevant = |entry: &&Entry| {
        entry.trigger().is_some_and(|own| {
            let is_named = wanted.literal.is_literal() && own.literal.is_literal();
            own.prefix == wanted.prefix && (!is_named || same_functor(own.literal, wanted.literal))
        })
    };
    Ok(plans.entries().iter().filter(is_relevant).collect())
}

fn each_relevant(call: &mut Call, agent: &Inspector, args: &[Term]) -> Done {
    let plans = relevant_plans(agent.plans(), &args[0], call.limits)?;
    Ok(Outcome::fresh(
        args[1].clone(),
        plans
            .iter()
            .map(|entry| entry.term.clone())
            .collect::<Vec<_>>(),
    ))
}

fn list_relevant(call: &mut Call, agent: &Inspector, args: &[Term]) -> Done {
    let trigger = call.code_in(&args[0])?;
    let mut entries = relevant_plans(agent.plans(), &trigger, call.limits)?;
    let wanted = trigger
        .as_trigger()
        .map(|trigger| trigger.literal.without_annots())
        .unwrap_or_default();
    entries.retain(|entry| {
        entry.trigger().is_some_and(|own| {
            call.bindings
                .matches(&wanted, 0, &own.literal.without_annots())
        })
    });
    let (plans, labels): (Vec<Term>, Vec<Term>) = entries
        .iter()
        .map(|entry| (entry.term.clone(), entry.label().clone()))
        .unzip();
    match (call.give_fresh(&args[1], &plans)?, args.get(2)) {
        (Outcome::Yes, Some(wanted)) => call.give_fresh(wanted, &labels),
        (outcome, _) => Ok(outcome),
    }
}

fn list_plans(call: &mut Call, agent: &Inspector, effects: &mut Effects, args: &[Term]) -> Done {
    let entries = match args.first() {
        Some(trigger) => relevant_plans(agent.plans(), trigger, call.limits)?,
        None => agent.plans().entries().iter().collect(),
    };
    entries
        .iter()
        .for_each(|entry| effects.print(format!("{}.", plan_text(&entry.term))));
    YES
}

fn include(call: &mut Call, reviser: &mut Reviser, args: &[Term]) -> Done {
    let namespace = match args.get(1) {
        Some(unbound) if unbound.is_var() => {
            let made = reviser.new_namespace();
            call.give(unbound, &made)?;
            Some(made)
        }
        given => given.map(name).transpose()?,
    };
    reviser
        .include(&text(&args[0])?, namespace.as_ref(), call.bindings)
        .and(YES)
}
