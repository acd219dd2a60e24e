//! Actions on the plan library.

use super::action::{Action, Done, Perform, YES, action};
use super::arguments::{name, source_url};
use super::context::{Call, Inspector};
use super::text::Text;
use crate::agent::beliefs::Insert;
use crate::agent::cursor::Outcome;
use crate::agent::effect::Effects;
use crate::agent::plans::{Entry, PlanLibrary, label_key};
use crate::agent::revision::Reviser;
use crate::compile::{Access, same_functor};
use crate::query::{Error, Fallible};
use crate::term::{Annotations, Bindings, Sym, Term, names};

pub(super) const ACTIONS: &[Action] = &[
    action(
        ".add_plan Plans [, Source [, begin or end]]",
        1..=3,
        "Adds a plan, or a list of them, at the end or the beginning. A plan may be a string. One that the agent has only gains the source; a label that another has is an error.",
        ".add_plan({ +!greet <- .print(hello) }); !greet",
        Perform::Revises(add_plan),
    ),
    action(
        ".remove_plan Labels [, Source]",
        1..=2,
        "Removes these plans, or those with these labels, that came from the source, which is `self` by default. A plan with other sources too only loses this one.",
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
        "Holds for each plan whose trigger unifies with this one, or gives the trigger of a plan.",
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
    let insert = match args
        .get(2)
        .and_then(Term::to_name)
        .as_ref()
        .map(Sym::as_str)
    {
        Some("begin") => Insert::First,
        _ => Insert::Last,
    };
    let plans: Vec<Term> = args[0]
        .one_or_many()
        .map(|plan| call.bindings.export(plan, 0))
        .collect();
    plans
        .iter()
        .try_for_each(|plan| reviser.add_plan(plan, &source, insert))
        .and(YES)
}

fn remove_plan(_: &mut Call, reviser: &mut Reviser, args: &[Term]) -> Done {
    reviser.remove_labelled(
        &labels_in(&args[0]),
        args.get(1).unwrap_or(&Term::from(&names::SELF)),
    );
    YES
}

/// A list of the labels of some plans, each given as itself, its label, or a string such as `"@label"`.
pub(in crate::agent) fn labels_in(plans: &Term) -> Term {
    Term::list(
        plans
            .one_or_many()
            .map(|written| match (written.as_plan(), written.as_str()) {
                (Some(plan), _) => plan.label().clone(),
                (_, Some(text)) => Term::string(text.strip_prefix('@').unwrap_or(text)),
                _ => written.clone(),
            }),
    )
}

/// A plan as a program gets it: the label of one that stands in a file names that file.
pub(in crate::agent) fn with_url(plan: &Term) -> Term {
    let span = plan.span().filter(|_| !plan.is_braced());
    match plan
        .as_plan()
        .filter(|it| span.is_some() && it.label().is_literal())
    {
        Some(plan) => {
            let url = Term::structure(&Sym::new("url"), [source_url(span)]);
            plan.with_label(plan.label().with_more_annots([url]))
        }
        None => plan.clone(),
    }
}

/// The same, in braces.
pub(in crate::agent) fn quoted(entry: &Entry) -> Term {
    with_url(&entry.term).in_braces()
}

fn label_of(plan: &Term) -> Term {
    plan.as_plan().map_or(Term::Nil, |it| it.label().clone())
}

fn plan_label(_: &mut Call, agent: &Inspector, args: &[Term]) -> Done {
    let plans = agent.plans();
    let entries: Vec<_> = match label_key(&args[1]).or_else(|| args[1].to_name()) {
        Some(label) => {
            return Ok(Outcome::fresh(
                args[0].clone(),
                plans.labelled(&label).map(quoted),
            ));
        }
        None => plans
            .entries()
            .iter()
            .map(quoted)
            .map(|plan| Term::list([plan.clone(), label_of(&plan)]))
            .collect(),
    };
    Ok(Outcome::fresh(Term::list(args.to_vec()), entries))
}

/// The plans whose trigger has the name and arity of this one's. A variable stands for any.
fn relevant_plans<'l>(plans: &'l PlanLibrary, written: &Term) -> Fallible<Vec<&'l Entry>> {
    let wanted = written
        .as_trigger()
        .ok_or_else(|| Error::expected("a trigger, such as { +!goal }", written))?;
    let is_relevant = |entry: &&Entry| {
        entry.trigger().is_some_and(|own| {
            let is_named = wanted.literal.is_literal() && own.literal.is_literal();
            own.prefix == wanted.prefix && (!is_named || same_functor(own.literal, wanted.literal))
        })
    };
    if wanted.literal.is_literal() && wanted.literal.namespace().is_none_or(Term::is_ground) {
        let candidates = plans.candidates(wanted.prefix, wanted.literal);
        return Ok(candidates.filter(is_relevant).collect());
    }
    Ok(plans.entries().iter().filter(is_relevant).collect())
}

/// The event that a trigger stands for. Unless it names its source, any will do.
fn as_event(trigger: &Term, bindings: &mut Bindings) -> Term {
    match trigger.as_trigger() {
        Some(event)
            if event.literal.is_literal()
                && !event.literal.annots().end().is_var()
                && Annotations::split(event.literal.clone())
                    .1
                    .sources()
                    .next()
                    .is_none() =>
        {
            let source = Term::structure(&names::SOURCE, [Term::var(bindings.allocate(1))]);
            Term::prefixed(event.prefix, event.literal.with_more_annots([source]))
        }
        _ => trigger.clone(),
    }
}

/// A copy of the plan with its variables in the bindings, if its trigger unifies with the event. That stays bound.
fn unified(entry: &Entry, event: &Term, bindings: &mut Bindings) -> Option<Term> {
    let plan = bindings.import(&with_url(&entry.term));
    let mut own = plan.as_plan()?.trigger().as_trigger()?.literal.clone();
    let mut event = event.as_trigger()?.literal.clone();
    // An open tail stands for any annotations.
    if event.annots().end().is_var() {
        (own, event) = (own.without_annots(), event.without_annots());
    }
    bindings.unify(&own, 0, &event, 0).then_some(plan)
}

/// The plans whose trigger unifies with this one, whose variables are in the bindings.
pub(in crate::agent) fn plans_for<'l>(
    plans: &'l PlanLibrary,
    trigger: &Term,
    call: &mut Call,
) -> Fallible<Vec<&'l Entry>> {
    let trigger = call.code_in(trigger)?;
    let mut entries = relevant_plans(plans, &trigger)?;
    let event = as_event(&trigger, call.bindings);
    let mark = call.bindings.mark();
    entries.retain(|entry| {
        let fits = unified(entry, &event, call.bindings).is_some();
        call.bindings.undo(mark);
        fits
    });
    Ok(entries)
}

fn each_relevant(call: &mut Call, agent: &Inspector, args: &[Term]) -> Done {
    if let Some(plan) = args[1].as_plan().filter(|_| args[0].is_var()) {
        return call.give(&args[0], plan.trigger().clone());
    }
    let trigger = call.code_in(&args[0])?;
    let entries = relevant_plans(agent.plans(), &trigger)?;
    let event = as_event(&trigger, call.bindings);
    let (mark, mut variables) = (call.bindings.mark(), Vec::new());
    trigger.each_var(|var| variables.push(Term::Var(var)));
    let variables = Term::list(variables);
    let answer = |entry| {
        let plan = unified(entry, &event, call.bindings);
        let answer = plan.map(|plan| {
            call.bindings
                .export(&Term::cons(plan, variables.clone()), 0)
        });
        call.bindings.undo(mark);
        answer
    };
    let answers: Vec<Term> = entries.into_iter().filter_map(answer).collect();
    Ok(Outcome::fresh(
        Term::cons(args[1].clone(), variables),
        answers,
    ))
}

fn list_relevant(call: &mut Call, agent: &Inspector, args: &[Term]) -> Done {
    let entries = plans_for(agent.plans(), &args[0], call)?;
    let (plans, labels): (Vec<Term>, Vec<Term>) = entries
        .iter()
        .map(|entry| quoted(entry))
        .map(|plan| (plan.clone(), label_of(&plan)))
        .unzip();
    match (call.give_fresh(&args[1], &plans)?, args.get(2)) {
        (Outcome::Yes, Some(wanted)) => call.give_fresh(wanted, &labels),
        (outcome, _) => Ok(outcome),
    }
}

fn list_plans(call: &mut Call, agent: &Inspector, effects: &mut Effects, args: &[Term]) -> Done {
    let entries = match args.first() {
        Some(trigger) => plans_for(agent.plans(), trigger, call)?,
        None => agent.plans().entries().iter().collect(),
    };
    for entry in entries {
        effects.print(Text::of_clause(&quoted(entry), call.limits)?);
    }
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
        .include(&call.text(&args[0])?, namespace.as_ref())
        .and(YES)
}
