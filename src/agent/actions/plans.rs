//! Actions on the plan library.

use super::arguments::{name, text};
use super::{Action, Outcome, YES, action};
use crate::agent::beliefs::Place;
use crate::agent::code::label_key;
use crate::agent::cycle::Run;
use crate::agent::error::{Error, Fallible};
use crate::term::{Term, names, plan_text};

#[rustfmt::skip]
pub(super) const ACTIONS: &[Action] = &[
    action(".add_plan Plans [, Source [, begin or end]]", 1..=3, "Adds a plan, or a list of them, at the end or the beginning. A plan may be a string.",
        ".add_plan({ +!greet <- .print(hello) }); !greet",
        add_plan),
    action(".remove_plan Labels [, Source]", 1..=2, "Removes the plans with these labels that came from the source, which is `self` by default.",
        ".add_plan({ @g +!greet }); .remove_plan(g); .relevant_plans({ +!greet }, [])",
        |run, args| {
            run.remove_labelled(&args[0], args.get(1).unwrap_or(&Term::from(&names::SELF)));
            YES
        }),
    action(".plan_label Plan, Label", 2..=2, "Gives the plan with a label, or the label of a plan.",
        ".add_plan({ @g +!greet }); .plan_label({ @_ +!G }, g); G == greet",
        plan_label),
    action(".relevant_plan Trigger, Plan", 2..=2, "Holds for each plan whose trigger has this name and arity.",
        ".add_plan({ +!greet(ann) }); .relevant_plan({ +!greet(_) }, _)",
        |run, args| Ok(Outcome::fresh(args[1].clone(), run.relevant_plans(&args[0])?))),
    action(".relevant_plans Trigger, Plans [, Labels]", 2..=3, "Lists the plans whose trigger unifies with this one.",
        ".add_plan({ @g +!greet }); .relevant_plans({ +!greet }, [_], [g])",
        relevant_plans),
    action(".list_plans [Trigger]", 0..=1, "Prints the plans, or those for a trigger.",
        ".list_plans({ +!greet })",
        |run, args| {
            let all = || Ok(run.plans().entries().iter().map(|entry| entry.term.clone()).collect());
            let plans: Vec<Term> = args.first().map_or_else(all, |trigger| run.relevant_plans(trigger))?;
            plans.iter().for_each(|plan| run.print(format!("{}.", plan_text(plan))));
            YES
        }),
    action(".include File [, Namespace]", 1..=2, "Loads a file into the running agent. An unbound namespace gets a new name.",
        ".include(\"helper.asl\", h); ?h::helpful",
        include),
];

fn add_plan(run: &mut Run, args: &[Term]) -> Fallible<Outcome> {
    let source = args.get(1).cloned().unwrap_or(Term::from(&names::SELF));
    let place = match args.get(2).map(Term::to_plain).as_deref() {
        Some("begin") => Place::First,
        Some("end") | None => Place::Last,
        Some(_) => return Err(Error::expected("`begin` or `end`", &args[2])),
    };
    let mut plans: Vec<Term> = args[0]
        .one_or_many()
        .map(|plan| run.bindings.export(plan, 0))
        .collect();
    if place == Place::First {
        plans.reverse();
    }
    plans
        .iter()
        .try_for_each(|plan| run.add_plan(plan, &source, place))
        .and(YES)
}

fn plan_label(run: &mut Run, args: &[Term]) -> Fallible<Outcome> {
    let plans = run.plans();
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

fn relevant_plans(run: &mut Run, args: &[Term]) -> Fallible<Outcome> {
    let trigger = if args[0].as_str().is_some() {
        run.code_in(&args[0])
            .map(|parsed| run.bindings.import(&parsed))?
    } else {
        args[0].clone()
    };
    let mut plans = run.relevant_plans(&trigger)?;
    let wanted = trigger.args()[0].without_annots();
    plans.retain(|plan| {
        run.bindings
            .matches(&wanted, 0, &plan.args()[1].args()[0].without_annots())
    });
    let labels: Vec<Term> = plans.iter().map(|plan| plan.args()[0].clone()).collect();
    match (run.give_fresh(&args[1], &plans)?, args.get(2)) {
        (Outcome::Yes, Some(wanted)) => run.give_fresh(wanted, &labels),
        (outcome, _) => Ok(outcome),
    }
}

fn include(run: &mut Run, args: &[Term]) -> Fallible<Outcome> {
    let namespace = match args.get(1) {
        Some(unbound) if unbound.is_var() => {
            let made = Term::atom(&format!("module__{}", run.state.next_number()));
            run.give(unbound, made.clone())?;
            made.to_name()
        }
        given => given.map(name).transpose()?,
    };
    run.include(&text(&args[0])?, namespace.as_ref()).and(YES)
}
