//! Actions that look at goals and intentions, or end them.

use super::arguments::pattern;
use super::{Action, Outcome, YES, action};
use crate::agent::cycle::{Order, Run};
use crate::agent::error::{Error, Fallible};
use crate::agent::intention::{Frame, Id, Intention, Status, Wait};
use crate::term::{Bindings, Kind, Prefix, Renaming, Sym, Term, names};

#[rustfmt::skip]
pub(super) const ACTIONS: &[Action] = &[
    action(".intend Goal [, Intention]", 1..=2, "Holds for each goal that has a plan, at any depth of any intention that is not suspended.",
        "+{ +!nap <- .wait(9) }; !!nap; .intend(nap)",
        |run, args| goals(run, args, false)),
    action(".desire Goal [, Intention]", 1..=2, "Like `.intend`, and also holds for goals that are suspended or have no plan yet.",
        "+{ +!nap <- .wait(9) }; !!nap; .desire(nap)",
        |run, args| goals(run, args, true)),
    action(".intention Id, State [, Stack [, current]]", 2..=4,
        "Holds for each intention, or the current one. State is `running`, `waiting` or `suspended`; Stack lists `im(Label, Trigger, Body, Variables)`, innermost first.",
        ".intention(_, running, [im(_, { +!_ }, _, _)|_], current)",
        intentions),
    action(".current_intention Intention", 1..=1, "Gives `intention(Id, Stack)` for the current intention.",
        ".current_intention(intention(Id, _)); .number(Id)",
        |run, args| {
            let Some(id) = run.current else { return Ok(Outcome::No) };
            let parts = [number_of(run, id), stack(run, id)];
            run.give(&args[0], Term::structure(&Sym::new("intention"), parts))
        }),
    action(".drop_intention [Goal]", 0..=1, "Drops every intention that pursues the goal, or the current one. No failure plan runs.",
        "+{ +!nap <- .wait(9) }; !!nap; .drop_intention(nap); ?not .intend(nap)",
        |run, args| order(run, args, Order::DropIntention, Order::Drop)),
    action(".drop_desire [Goal]", 0..=1, "`.drop_event` and `.drop_intention` together.",
        "+{ +!nap <- .wait(9) }; !!nap; .drop_desire(nap); ?not .desire(nap)",
        |run, args| order(run, args, Order::DropDesire, Order::Drop)),
    action(".drop_event Goal", 1..=1, "Drops the goal where it has no plan yet.",
        ".drop_event(nap)",
        |run, args| order(run, args, Order::DropEvent, Order::Drop)),
    action(".drop_future_intention Goal", 1..=1, "Drops the intentions that have the goal ahead of them.",
        "+{ +!day <- .wait(9); !nap }; !!day; .drop_future_intention(nap); ?not .intend(day)",
        |run, args| order(run, args, Order::DropFuture, Order::Drop)),
    action(".drop_all_intentions", 0..=0, "Drops every intention but the current one.",
        "+{ +!nap <- .wait(9) }; !!nap; .drop_all_intentions; ?not .intend(nap)",
        |run, _| drop_all(run, true, false)),
    action(".drop_all_events", 0..=0, "Drops every queued event, and those that `.at` has set.",
        ".at(\"now +1 s\", { +!nap }); .drop_all_events",
        |run, _| drop_all(run, false, true)),
    action(".drop_all_desires", 0..=0, "Drops every event, and every intention but the current one.",
        "+{ +!nap <- .wait(9) }; !!nap; .drop_all_desires; ?not .desire(nap)",
        |run, _| drop_all(run, true, true)),
    action(".succeed_goal Goal", 1..=1, "Ends the goal as achieved; its caller goes on.",
        "+{ +!try <- .succeed_goal(try); .fail }; !try",
        |run, args| order(run, args, Order::Succeed, Order::Done)),
    action(".fail_goal Goal", 1..=1, "Makes the goal fail.",
        "+{ +!try <- .fail_goal(try) }; +{ -!try <- +failed }; !try; ?failed",
        |run, args| order(run, args, Order::Fail, Order::Done)),
    action(".done", 0..=0, "Ends the innermost goal that has a `<:` condition.",
        "+{ +!serve <: false <- .done }; !serve",
        |run, args| order(run, args, Order::Succeed, Order::Done)),
    action(".suspend [Goal]", 0..=1, "Holds the intentions that pursue the goal, or the current one, until `.resume`.",
        "+{ +!nap <- .wait(9) }; !!nap; .suspend(nap); .suspended(nap, suspended); .resume(nap)",
        |run, args| bind_to_first(run, args, false).and_then(|()| order(run, args, Order::Suspend, Order::SuspendSelf))),
    action(".resume Goal", 1..=1, "Lets a suspended goal go on. Like `.suspend`, it binds the variables of Goal to the oldest match.",
        "+{ +!nap <- .suspend; +awake }; !!nap; .wait(1); .resume(nap); .wait(awake)",
        |run, args| bind_to_first(run, args, true).and_then(|()| order(run, args, Order::Resume, Order::Done))),
    action(".suspended Goal, Reason", 2..=2, "Holds for each goal that cannot run now. Reason is `suspended`, `wait(Id)[time(Ms)]`, `act` or `msg`.",
        "+{ +!nap <- .wait(9) }; !!nap; .wait(1); .suspended(nap, wait(_)[time(9)])",
        suspended),
];

/// The order for a named goal, or else the one for the current intention.
fn order(
    run: &mut Run,
    args: &[Term],
    for_goal: fn(Term) -> Order,
    for_self: fn(Id) -> Order,
) -> Fallible<Outcome> {
    let order = match args.first() {
        Some(goal) => for_goal(run.bindings.export(pattern(goal)?, 0)),
        None => for_self(
            run.current
                .ok_or_else(|| Error::wrong_arguments("there is no current intention"))?,
        ),
    };
    run.orders.push(order);
    YES
}

/// As in Jason, `.resume(job(_))` is about one job, which lets goals queue up and go one by one.
fn bind_to_first(run: &mut Run, args: &[Term], suspended: bool) -> Fallible<()> {
    let Some(wanted) = args.first().map(pattern).transpose()? else {
        return Ok(());
    };
    let (state, bindings) = (&*run.state, &mut *run.bindings);
    let intentions = state
        .intentions
        .ids()
        .into_iter()
        .map(|id| &state.intentions[id]);
    let planned = intentions
        .filter(|intention| intention.suspended == suspended)
        .flat_map(|intention| pursued(intention, wanted));
    let queued = state
        .events
        .iter()
        .map(|event| &event.goal)
        .filter(|goal| !suspended && goal.prefix == Prefix::Goal);
    let held = state
        .rare
        .iter()
        .flat_map(|rare| &rare.suspended)
        .filter(|_| suspended);
    for goal in planned.chain(queued.chain(held).map(|goal| goal.annotated())) {
        let goal = bindings.import(&goal);
        if bindings.try_unify(wanted, 0, &goal, 0) {
            break;
        }
    }
    Ok(())
}

fn drop_all(run: &mut Run, intentions: bool, events: bool) -> Fallible<Outcome> {
    run.orders.push(Order::DropAll {
        intentions,
        events,
        spared: run.current,
    });
    YES
}

fn number_of(run: &Run, id: Id) -> Term {
    Term::num(run.state.intentions[run.root_of(id)].number as f64)
}

/// Each goal of an intention that may match, innermost first.
fn pursued<'r>(intention: &'r Intention, wanted: &'r Term) -> impl Iterator<Item = Term> + 'r {
    let goals = intention.frames.iter().rev().map(Frame::pursued);
    goals
        .filter(|goal| goal.may_be(wanted))
        .map(|goal| goal.annotated())
}

fn goals(run: &mut Run, args: &[Term], with_events: bool) -> Fallible<Outcome> {
    let (wanted, state) = (pattern(&args[0])?, &*run.state);
    let mut found: Vec<(Term, Term)> = Vec::new();
    if with_events {
        let queued = state
            .events
            .iter()
            .map(|event| (&event.goal, event.intention));
        let held = state
            .rare
            .iter()
            .flat_map(|rare| &rare.suspended)
            .map(|goal| (goal, None));
        let desired = queued.chain(held).filter(|(goal, _)| goal.may_be(wanted));
        found.extend(desired.map(|(goal, id)| {
            (
                goal.annotated(),
                id.map_or(Term::num(0.0), |id| number_of(run, id)),
            )
        }));
    }
    for id in state
        .intentions
        .ids()
        .into_iter()
        .filter(|&id| with_events || !state.intentions[id].suspended)
    {
        found.extend(pursued(&state.intentions[id], wanted).map(|goal| (goal, number_of(run, id))));
    }
    let width = args.len();
    Ok(Outcome::fresh(
        Term::list(args.to_vec()),
        found
            .into_iter()
            .map(move |(goal, id)| Term::list([goal, id].into_iter().take(width))),
    ))
}

/// Why an intention cannot run now.
fn reason(intention: &Intention) -> Option<Term> {
    let Status::Waiting(waiting) = &intention.status else {
        return intention.suspended.then(|| Term::atom("suspended"));
    };
    Some(match &waiting.wait {
        _ if intention.suspended && waiting.timeout.is_none() => Term::atom("suspended"),
        Wait::Request { .. } => Term::atom("act"),
        Wait::Answer { .. } => Term::atom("msg"),
        Wait::Branches { .. } => return None,
        _ => {
            let time = waiting
                .timeout
                .map(|millis| Term::structure(&Sym::new("time"), [Term::num(millis)]));
            Term::structure(&Sym::new("wait"), [Term::num(intention.number as f64)])
                .with_more_annots(time)
        }
    })
}

fn suspended(run: &mut Run, args: &[Term]) -> Fallible<Outcome> {
    let (wanted, state, held) = (pattern(&args[0])?, &*run.state, Term::atom("suspended"));
    let unplanned = state.rare.iter().flat_map(|rare| &rare.suspended);
    let mut found: Vec<Term> = unplanned
        .map(|goal| Term::list([goal.annotated(), held.clone()]))
        .collect();
    for intention in state
        .intentions
        .ids()
        .into_iter()
        .map(|id| &state.intentions[id])
    {
        // A wait that is also suspended has both reasons.
        let both = reason(intention)
            .filter(|reason| *reason != held)
            .into_iter()
            .chain(intention.suspended.then(|| held.clone()));
        for reason in both {
            found.extend(pursued(intention, wanted).map(|goal| Term::list([goal, reason.clone()])));
        }
    }
    Ok(Outcome::fresh(Term::list(args.to_vec()), found))
}

fn intentions(run: &mut Run, args: &[Term]) -> Fallible<Outcome> {
    let ids: Vec<Id> = match args.len() {
        4 => run.current.into_iter().collect(),
        _ => run
            .state
            .intentions
            .ids()
            .into_iter()
            .filter(|&id| run.state.intentions[id].parent.is_none())
            .collect(),
    };
    let describe = |id: Id| {
        let intention = &run.state.intentions[id];
        let state = match reason(intention) {
            _ if intention.suspended => Term::atom("suspended"),
            Some(reason) => Term::atom("waiting")
                .with_more_annots([Term::structure(&Sym::new("reason"), [reason])]),
            None => Term::atom("running"),
        };
        let head = [number_of(run, id), state];
        Term::list(
            head.into_iter()
                .chain((args.len() > 2).then(|| stack(run, id))),
        )
    };
    let described: Vec<Term> = ids.into_iter().map(describe).collect();
    Ok(Outcome::each(
        Term::list(args.iter().take(3).cloned()),
        described,
    ))
}

/// The frames of an intention as `im(Label, Trigger, Body, Variables)`, with variables in the bindings.
fn stack(run: &mut Run, id: Id) -> Term {
    let lineage: Vec<Id> =
        std::iter::successors(Some(id), |&id| run.state.intentions[id].parent).collect();
    let mut frames = Vec::new();
    for id in lineage {
        let intention = &run.state.intentions[id];
        for (above, frame) in intention
            .frames
            .iter()
            .rev()
            .enumerate()
            .filter(|(_, frame)| frame.goal.prefix.is_trigger())
        {
            let is_lent = above == 0 && run.in_step && run.current == Some(id);
            let is_between_steps = above == 0 && matches!(intention.status, Status::Ready);
            let own = Bindings::over(if is_lent {
                run.bindings.slots.clone()
            } else {
                frame.slots.clone()
            });
            frames.push(describe_frame(
                run,
                frame,
                &own,
                if is_between_steps {
                    frame.next
                } else {
                    frame.last
                },
            ));
        }
    }
    Term::list(frames.iter().map(|frame| run.bindings.import(frame)))
}

fn describe_frame(run: &Run, frame: &Frame, bindings: &Bindings, step: u32) -> Term {
    let code = run.program.get(&frame.plan);
    let place = code.term.span();
    let label = if code.term.args()[0].is_literal() {
        code.term.args()[0].clone()
    } else {
        Term::atom("subplan")
    };
    let label = label.with_more_annots([
        Term::structure(
            &names::CODE_LINE,
            [Term::from(place.map_or(0, |place| place.line()))],
        ),
        Term::structure(&names::CODE_SRC, [super::source_url(place)]),
    ]);
    let mut renaming = Renaming::default();
    let mut values = Vec::new();
    for var in frame.variables(code) {
        if bindings.slots.get(var.index() + frame.base).is_some() {
            let value = bindings.export_with(&Term::Var(var), frame.base, &mut renaming);
            values.push(Term::structure(
                &Sym::new("map"),
                [Term::string(var.name().as_str()), value],
            ));
        }
    }
    let label = bindings.export_with(&label, frame.base, &mut renaming);
    let trigger = bindings.export_with(&frame.goal.trigger(), 0, &mut renaming);
    let written = &code.steps[step as usize].source;
    let mut body = bindings.export_with(written, frame.base, &mut renaming);
    // Two steps that differ only in their variables would otherwise be equal once those are bound.
    if let (Some(place), [first, _]) = (written.span(), body.args())
        && first.kind().is_some_and(Kind::is_code)
    {
        let first =
            first.with_more_annots([Term::structure(&names::CODE_LINE, [place.line().into()])]);
        body = body.edited(|body| body.args[0] = first);
    }
    Term::structure(&Sym::new("im"), [label, trigger, body, Term::list(values)])
}
