//! Actions that look at goals and intentions, or end them.

use super::action::{Action, Done, Perform, action};
use super::arguments::pattern;
use super::context::{Call, Inspector};
use super::pursuits::{bind_to_any, bind_to_first, in_order, pursued, pursuers};
use super::stacks::stack;
use crate::agent::circumstance::Circumstance;
use crate::agent::cursor::Outcome;
use crate::agent::focus::Command;
use crate::agent::goal_states::wait_reason;
use crate::agent::intention::{Id, Intention};
use crate::agent::waits::Wait;
use crate::compile::Access;
use crate::query::{Error, Fallible};
use crate::term::{Sym, Term};

pub(super) const ACTIONS: &[Action] = &[
    action(
        ".intend Goal [, Intention]",
        1..=2,
        "Holds for each goal that has a plan, at any depth of any intention that is not suspended.",
        "+{ +!nap <- .wait(9) }; !!nap; .intend(nap)",
        Perform::Inspects(Access::Intentions, intend),
    ),
    action(
        ".desire Goal [, Intention]",
        1..=2,
        "Like `.intend`, and also holds for goals that are suspended or have no plan yet.",
        "+{ +!nap <- .wait(9) }; !!nap; .desire(nap)",
        Perform::Inspects(Access::Intentions, desire),
    ),
    action(
        ".intention Id, State [, Stack [, current]]",
        2..=4,
        "Holds for each intention, or the current one. State is `running`, `waiting` or `suspended`; Stack lists `im(Label, Trigger, Body, Variables)`, innermost first.",
        ".intention(_, running, [im(_, { +!_ }, _, _)|_], current)",
        Perform::Inspects(Access::Intentions, intentions),
    ),
    action(
        ".current_intention Intention",
        1..=1,
        "Gives `intention(Id, Stack)` for the current intention.",
        ".current_intention(intention(Id, _)); .number(Id)",
        Perform::Inspects(Access::Intentions, current_intention),
    ),
    action(
        ".drop_intention [Goal]",
        0..=1,
        "Drops every intention that pursues the goal, or the current one. No failure plan runs.",
        "+{ +!nap <- .wait(9) }; !!nap; .drop_intention(nap); ?not .intend(nap)",
        Perform::Commands(Access::Intentions, drop_intention),
    ),
    action(
        ".drop_desire [Goal]",
        0..=1,
        "`.drop_event` and `.drop_intention` together.",
        "+{ +!nap <- .wait(9) }; !!nap; .drop_desire(nap); ?not .desire(nap)",
        Perform::Commands(Access::Intentions, drop_desire),
    ),
    action(
        ".drop_event Goal",
        1..=1,
        "Drops the goal where it has no plan yet.",
        ".drop_event(nap)",
        Perform::Commands(Access::Untracked, drop_event),
    ),
    action(
        ".drop_future_intention Goal",
        1..=1,
        "Drops the intentions that have the goal ahead of them.",
        "+{ +!day <- .wait(9); !nap }; !!day; .drop_future_intention(nap); ?not .intend(day)",
        Perform::Commands(Access::Untracked, drop_future),
    ),
    action(
        ".drop_all_intentions",
        0..=0,
        "Drops every intention but the current one, and the events that `.at` has set.",
        "+{ +!nap <- .wait(9) }; !!nap; .drop_all_intentions; ?not .intend(nap)",
        Perform::Commands(Access::Untracked, drop_all_intentions),
    ),
    action(
        ".drop_all_events",
        0..=0,
        "Drops every queued event.",
        ".drop_all_events",
        Perform::Commands(Access::Untracked, drop_all_events),
    ),
    action(
        ".drop_all_desires",
        0..=0,
        "Drops every event, and every intention but the current one.",
        "+{ +!nap <- .wait(9) }; !!nap; .drop_all_desires; ?not .desire(nap)",
        Perform::Commands(Access::Untracked, drop_all_desires),
    ),
    action(
        ".succeed_goal Goal",
        1..=1,
        "Ends the goal as achieved; its caller goes on.",
        "+{ +!try <- .succeed_goal(try); .fail }; !try",
        Perform::Commands(Access::Intentions, succeed_goal),
    ),
    action(
        ".fail_goal Goal",
        1..=1,
        "Makes the goal fail.",
        "+{ +!try <- .fail_goal(try) }; +{ -!try <- +failed }; !try; ?failed",
        Perform::Commands(Access::Intentions, fail_goal),
    ),
    action(
        ".done [Goal]",
        0..=1,
        "Ends the innermost goal of the current intention as achieved, or the one that is named. In a sub-plan for an external event, that is the intention of its parent plan.",
        "+{ +!serve <: false <- .done }; !serve",
        Perform::Commands(Access::Untracked, done),
    ),
    action(
        ".suspend [Goal]",
        0..=1,
        "Holds the intentions that pursue the goal, or the current one, until `.resume`.",
        "+{ +!nap <- .wait(9) }; !!nap; .suspend(nap); .suspended(nap, suspend_ia); .resume(nap)",
        Perform::Commands(Access::Intentions, suspend),
    ),
    action(
        ".resume Goal",
        1..=1,
        "Lets a suspended goal go on. Like `.suspend`, it binds the variables of Goal to the first match.",
        "+{ +!nap <- .suspend; +awake }; !!nap; .wait(1); .resume(nap); .wait(awake)",
        Perform::Commands(Access::Intentions, resume),
    ),
    action(
        ".suspended Goal, Reason",
        2..=2,
        "Holds for each goal that cannot run now. Reason is `suspend_ia`, `wait(Id)[What]`, `act`, `waiting_ask` or `wait_goal_condition`. What is `time(Ms)`, the literal of an event, or a condition.",
        "+{ +!nap <- .wait(9) }; !!nap; .wait(1); .suspended(nap, wait(_)[time(9)])",
        Perform::Inspects(Access::Intentions, suspended),
    ),
];

/// The goal that a command is about, free-standing.
fn goal(call: &Call, written: &Term) -> Fallible<Term> {
    Ok(call.bindings.export(pattern(written)?, 0))
}

/// The same for a command that drops every match. As in Jason, the first also binds the caller's variables.
fn goal_to_drop(call: &mut Call, agent: &Inspector, written: &Term) -> Fallible<Term> {
    let (every, circumstance) = (goal(call, written)?, &agent.state.circumstance);
    if !every.is_ground() {
        let goals = (pursuers(agent, written).into_iter())
            .flat_map(|id| pursued(&circumstance[id], written));
        bind_to_any(call, written, goals);
    }
    Ok(every)
}

fn current(agent: &Inspector) -> Fallible<Id> {
    agent
        .focus
        .intention()
        .ok_or_else(|| Error::wrong_arguments("there is no current intention"))
}

fn drop_intention(call: &mut Call, agent: &Inspector, args: &[Term]) -> Fallible<Command> {
    match args.first() {
        Some(written) => goal_to_drop(call, agent, written).map(Command::DropIntention),
        None => current(agent).map(Command::Drop),
    }
}

fn drop_desire(call: &mut Call, agent: &Inspector, args: &[Term]) -> Fallible<Command> {
    match args.first() {
        Some(written) => goal_to_drop(call, agent, written).map(Command::DropDesire),
        None => current(agent).map(Command::Drop),
    }
}

fn drop_event(call: &mut Call, _: &Inspector, args: &[Term]) -> Fallible<Command> {
    goal(call, &args[0]).map(Command::DropEvent)
}

fn drop_future(call: &mut Call, _: &Inspector, args: &[Term]) -> Fallible<Command> {
    goal(call, &args[0]).map(Command::DropFuture)
}

fn succeed_goal(call: &mut Call, _: &Inspector, args: &[Term]) -> Fallible<Command> {
    goal(call, &args[0]).map(Command::Succeed)
}

fn fail_goal(call: &mut Call, _: &Inspector, args: &[Term]) -> Fallible<Command> {
    goal(call, &args[0]).map(Command::Fail)
}

fn drop_all_intentions(_: &mut Call, agent: &Inspector, _: &[Term]) -> Fallible<Command> {
    Ok(Command::DropAll {
        intentions: true,
        events: false,
        spared: agent.focus.intention(),
    })
}

fn drop_all_events(_: &mut Call, agent: &Inspector, _: &[Term]) -> Fallible<Command> {
    Ok(Command::DropAll {
        intentions: false,
        events: true,
        spared: agent.focus.intention(),
    })
}

fn drop_all_desires(_: &mut Call, agent: &Inspector, _: &[Term]) -> Fallible<Command> {
    Ok(Command::DropAll {
        intentions: true,
        events: true,
        spared: agent.focus.intention(),
    })
}

fn done(call: &mut Call, agent: &Inspector, args: &[Term]) -> Fallible<Command> {
    let named = args
        .first()
        .map(|written| goal(call, written))
        .transpose()?;
    Ok(Command::Done(current(agent)?, named))
}

fn suspend(call: &mut Call, agent: &Inspector, args: &[Term]) -> Fallible<Command> {
    let Some(written) = args.first() else {
        return current(agent).map(Command::SuspendSelf);
    };
    bind_to_first(call, agent, pattern(written)?, false);
    goal(call, written).map(Command::Suspend)
}

fn resume(call: &mut Call, agent: &Inspector, args: &[Term]) -> Fallible<Command> {
    bind_to_first(call, agent, pattern(&args[0])?, true);
    goal(call, &args[0]).map(Command::Resume)
}

/// A branch of a fork has the number of the intention that it is part of.
fn number_of(circumstance: &Circumstance, id: Id) -> Term {
    Term::num(circumstance[circumstance.root_of(id)].number as f64)
}

fn intend(_: &mut Call, agent: &Inspector, args: &[Term]) -> Done {
    goals(agent, args, false)
}

fn desire(_: &mut Call, agent: &Inspector, args: &[Term]) -> Done {
    goals(agent, args, true)
}

fn goals(agent: &Inspector, args: &[Term], with_desires: bool) -> Done {
    let (circumstance, wanted) = (&agent.state.circumstance, pattern(&args[0])?);
    let mut found = Vec::new();
    if with_desires {
        let queued = circumstance
            .goal_events(wanted)
            .map(|event| (&event.trigger, event.intention));
        let held = circumstance
            .suspended_goals()
            .iter()
            .map(|goal| (goal, None));
        let selected = agent
            .focus
            .selected
            .iter()
            .map(|goal| (&**goal, agent.focus.intention()));
        for (goal, id) in selected
            .chain(queued)
            .chain(held)
            .filter(|(goal, _)| goal.may_be(wanted))
        {
            found.push((
                goal.annotated(),
                id.map_or(Term::num(0.0), |id| number_of(circumstance, id)),
            ));
        }
    }
    let pursuers = pursuers(agent, wanted).into_iter();
    for id in pursuers.filter(|&id| with_desires || !circumstance[id].suspended) {
        let goals = pursued(&circumstance[id], wanted);
        found.extend(goals.map(|goal| (goal, number_of(circumstance, id))));
    }
    let width = args.len();
    let answers = found
        .into_iter()
        .map(move |(goal, id)| Term::list([goal, id].into_iter().take(width)));
    Ok(Outcome::fresh(Term::list(args.to_vec()), answers))
}

fn by_suspension() -> Term {
    Term::atom("suspend_ia")
}

/// Why an intention cannot run now. It is free-standing.
fn reason(intention: &Intention, wait: Option<&Wait>) -> Option<Term> {
    match wait {
        Some(wait) if !intention.suspended || wait.timeout.is_some() => {
            wait_reason(intention, wait)
        }
        _ => intention.suspended.then(by_suspension),
    }
}

fn suspended(call: &mut Call, agent: &Inspector, args: &[Term]) -> Done {
    let wanted = pattern(&args[0])?;
    let circumstance = &agent.state.circumstance;
    let held = by_suspension();
    let unplanned = circumstance.suspended_goals().iter();
    let mut found: Vec<Term> = unplanned
        .map(|goal| Term::list([goal.annotated(), held.clone()]))
        .collect();
    for id in circumstance.pursuers(wanted) {
        let intention = &circumstance[id];
        // A wait that is also suspended has both reasons.
        let waits = reason(intention, agent.state.waits.of(id)).filter(|reason| *reason != held);
        for reason in waits
            .into_iter()
            .chain(intention.suspended.then(|| held.clone()))
        {
            found.extend(pursued(intention, wanted).map(|goal| {
                let both = [&goal, &reason].map(|part| call.bindings.import(part));
                call.bindings.export(&Term::list(both), 0)
            }));
        }
    }
    Ok(Outcome::fresh(Term::list(args.to_vec()), found))
}

fn intentions(call: &mut Call, agent: &Inspector, args: &[Term]) -> Done {
    let circumstance = &agent.state.circumstance;
    let ids: Vec<Id> = match args.len() {
        4 if args[3].to_plain() == "current" || args[3].is_var() => {
            agent.focus.intention().into_iter().collect()
        }
        _ => {
            let mut ids = match args[0].as_number() {
                Some(number) => circumstance.numbered(number as u64).into_iter().collect(),
                None => circumstance.ids(),
            };
            ids.retain(|&id| circumstance[id].parent.is_none());
            in_order(agent, ids)
        }
    };
    let describe = |id: Id| {
        let state = match reason(&circumstance[id], agent.state.waits.of(id)) {
            _ if circumstance[id].suspended => Term::atom("suspended"),
            Some(reason) => Term::atom("waiting").with_more_annots([Term::structure(
                &Sym::new("reason"),
                [call.bindings.import(&reason)],
            )]),
            None => Term::atom("running"),
        };
        let head = [number_of(circumstance, id), state];
        Term::list(
            head.into_iter()
                .chain((args.len() > 2).then(|| stack(call, agent, id))),
        )
    };
    let described: Vec<Term> = ids.into_iter().map(describe).collect();
    Ok(Outcome::each(
        Term::list(args.iter().take(3).cloned()),
        described,
    ))
}

fn current_intention(call: &mut Call, agent: &Inspector, args: &[Term]) -> Done {
    let Some(id) = agent.focus.intention() else {
        return Ok(Outcome::No);
    };
    let parts = [
        number_of(&agent.state.circumstance, id),
        stack(call, agent, id),
    ];
    call.give(&args[0], Term::structure(&Sym::new("intention"), parts))
}
