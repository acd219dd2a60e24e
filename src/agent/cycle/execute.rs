//! ExecInt: takes one step of an intention.

use smallvec::SmallVec;

use super::at_hand::AtHand;
use super::context::Context;
use super::operands::Use;
use super::unqueued::{self, Carried};
use super::{attempt, clear, complete, failure, forks, frames, lifecycle, loops, operands, tail};
use crate::agent::circumstance::Event;
use crate::agent::effect::Request;
use crate::agent::enactment::why_not_enabled;
use crate::agent::focus::Command;
use crate::agent::host::Site;
use crate::agent::intention::{Frame, Id};
use crate::agent::revision::Changed;
use crate::agent::state::State;
use crate::agent::trigger::Trigger;
use crate::agent::{events, parse};
use crate::compile::{Code, CodeRef, Held, Op, Step, StepKind};
use crate::query::{Error, Fallible, OnError, Query};
use crate::short_cuts::ShortCut;
use crate::term::{Annotations, Prefix, Renaming, Sym, Term, deep};

/// What becomes of the intention after a step.
pub(super) enum Next {
    Proceed,
    /// It waits behind the event of its change of belief.
    Raise(Box<(Trigger, SmallVec<[u32; 4]>)>),
    /// It takes its turn again before anything is popped, as it would after an event that no plan takes.
    Requeue,
    /// It is in an event, or the step has seen to it.
    Settled,
    /// The step has only made a frame for a body, whose first step belongs to this cycle too.
    Enter,
    Fork,
    Join,
    Complete,
}

/// Also takes the steps of the cycles that follow, for as long as they stay in one plan and have nothing else to do.
#[inline(never)]
pub(super) fn execute_intention(
    state: &mut State,
    cx: &mut Context,
    id: Id,
    event: &mut AtHand,
) -> Carried {
    let Some(frame) = state.circumstance.top_mut(id) else {
        lifecycle::end(state, cx, id);
        return Carried::Nothing;
    };
    let (code, base) = (cx.program().code.hold(&frame.plan), frame.base);
    let Some(mut step) = frame.advance(&code) else {
        clear::clear_intention(state, cx, id);
        return Carried::Nothing;
    };
    std::mem::swap(&mut frame.slots, &mut cx.bindings.slots);
    if frame.atomic {
        state.circumstance.enter_atomic(id);
    } else {
        // As in Jason, the first step after an atomic plan comes before anything else.
        state.circumstance.leave_atomic(id);
    }
    cx.focus.begin_step(id);
    let next = loop {
        measure(cx, &code, step);
        cx.bindings.commit();
        if let (StepKind::Achieve(goal), true) = (&step.kind, step.is_ready()) {
            match achieve(state, cx, id, (step, goal), base, event) {
                Ok(true) => {
                    lifecycle::recheck_goal_conditions(state, id);
                    return unqueued::carry_event(state, cx, event);
                }
                other => break other.map(|_| Next::Proceed),
            }
        }
        let next = perform(state, cx, id, &code, step, base);
        if is_usual(cx, &next)
            && unqueued::has_next_cycle(state, cx, Some(id))
            && let Some(frame) = state.circumstance.top_mut(id)
            && let Some(following) = frame.advance(&code)
        {
            std::mem::forget(next);
            cx.turn.cycles_left -= 1;
            step = following;
        } else {
            break next;
        }
    };
    return_slots(state, cx, id);
    lifecycle::recheck_goal_conditions(state, id);
    after_step(state, cx, id, step, next).map_or(Carried::Nothing, Carried::Intention)
}

/// Whether the step has left nothing to see to. A command may be about this very plan, which must then not be popped first.
#[inline(always)]
fn is_usual(cx: &Context, next: &Fallible<Next>) -> bool {
    matches!(next, Ok(Next::Proceed))
        && !cx.focus.has_wait()
        && !cx.focus.has_commands()
        && !cx.bindings.is_faulted()
}

#[inline]
pub(super) fn measure(cx: &Context, plan: &Code, step: &Step) {
    if let Some(meter) = cx.runtime.meter {
        meter.enter(Site::Step, &plan.term, &step.source, true);
    }
}

/// Gives the bindings back to the top frame. A step that changes the stack has done that already.
#[inline]
fn return_slots(state: &mut State, cx: &mut Context, id: Id) {
    if cx.focus.end_step() {
        frames::swap_slots(state, cx.bindings, id);
    }
}

/// Gives the intention if it is carried to the next cycle.
#[inline(always)]
pub(super) fn after_step(
    state: &mut State,
    cx: &mut Context,
    id: Id,
    step: &Step,
    next: Fallible<Next>,
) -> Option<Id> {
    if !is_usual(cx, &next) {
        after_unusual_step(state, cx, id, step, next);
        return None;
    }
    std::mem::forget(next);
    go_on(state, cx, id)
}

/// ClrInt. Gives the intention if it is carried to the next cycle.
#[inline(always)]
pub(super) fn go_on(state: &mut State, cx: &mut Context, id: Id) -> Option<Id> {
    if !clear::pop_ended(state, cx, id) {
        return None;
    }
    unqueued::carry_intention(state, cx, id)
}

/// The same, but the intention is queued.
fn settle(state: &mut State, cx: &mut Context, id: Id, step: &Step, next: Fallible<Next>) {
    if let Some(id) = after_step(state, cx, id, step, next) {
        lifecycle::make_ready(state, id);
    }
}

/// `execute_intention`, for the step of this cycle alone.
#[inline(never)]
pub(super) fn execute_once(state: &mut State, cx: &mut Context, id: Id) {
    let cycles_left = std::mem::take(&mut cx.turn.cycles_left);
    execute_intention(state, cx, id, &mut AtHand::blank());
    cx.turn.cycles_left = cycles_left;
}

#[inline(never)]
fn after_unusual_step(
    state: &mut State,
    cx: &mut Context,
    id: Id,
    step: &Step,
    next: Fallible<Next>,
) {
    match (next.and_then(|next| cx.checked(next)), cx.focus.take_wait()) {
        (Err(error), _) => failure::fail(state, cx, Some(id), None, error),
        (Ok(Next::Proceed), Some(wait)) => lifecycle::park(state, cx, id, wait),
        (Ok(Next::Requeue), _) if state.settings.options.new_focus => {
            settle(state, cx, id, step, Ok(Next::Proceed))
        }
        (Ok(Next::Proceed), None) => {
            lifecycle::make_ready(state, id);
            cx.put_off(Command::Clear(id));
        }
        (Ok(Next::Requeue), _) => lifecycle::make_ready(state, id),
        (Ok(Next::Raise(event)), _) if state.settings.options.new_focus => {
            let room = events::check_room(&state.circumstance, cx.runtime.limits);
            let next = room.map(|()| events::post(state, cx.program(), event.0));
            settle(state, cx, id, step, next.map(|()| Next::Proceed));
        }
        (Ok(Next::Raise(event)), _) => {
            let next = raise(state, cx, id, event.0, event.1);
            settle(state, cx, id, step, Ok(next));
        }
        (Ok(Next::Settled), _) => {}
        (Ok(Next::Enter), _) => deep(|| execute_once(state, cx, id)),
        (Ok(Next::Fork), _) => forks::fork(state, cx, id, &step.kind),
        (Ok(Next::Join), _) => forks::join(state, cx, id),
        (Ok(Next::Complete), _) => complete::step(state, cx, id),
    }
}

#[inline(always)]
fn perform(
    state: &mut State,
    cx: &mut Context,
    id: Id,
    code: &Held<Code>,
    step: &Step,
    base: u32,
) -> Fallible<Next> {
    if let Some(prelude) = step.prelude {
        cx.solve(state, code, prelude, base, OnError::Fail)?;
    }
    if step.has_variable_operand {
        match operands::check(cx, step, base)? {
            Use::Usual => {}
            Use::Run(variable) => return run_body_in(state, cx, id, variable, base),
            Use::Skip => return Ok(Next::Proceed),
        }
    }
    match &step.kind {
        StepKind::Achieve(goal) => return achieve_by_queue(state, cx, id, (step, goal), base),
        StepKind::Spawn(goal) => spawn(state, cx, goal, base)?,
        StepKind::Test(query, formula)
            if !cx.solve(state, code, *query, base, OnError::Warn)? =>
        {
            return test_by_plan(state, cx, id, formula, base);
        }
        StepKind::Change(..) | StepKind::Check(_) | StepKind::Send { .. } => {
            return perform_plain(state, cx, code, step, base);
        }
        StepKind::Act(action) => act(state, cx, action, base)?,
        StepKind::Dynamic(variable) => return run_body_in(state, cx, id, variable, base),
        StepKind::If { query, otherwise }
            if !cx.solve(state, code, *query, base, OnError::Warn)? =>
        {
            jump(state, id, *otherwise)
        }
        StepKind::Enter(query) => {
            loops::enter(
                state,
                cx,
                id,
                query.map(|start| Query { code, start, base }),
            );
            // The first round starts in the same step.
            let round = state.circumstance[id]
                .frames
                .last()
                .map_or(0, |frame| frame.next);
            jump(state, id, round + 1);
            start_round(state, cx, id, code, &code.steps[round as usize], base)?;
        }
        StepKind::Round { .. } => start_round(state, cx, id, code, step, base)?,
        StepKind::Fork { .. } => {
            return events::check_room(&state.circumstance, cx.runtime.limits).map(|()| Next::Fork);
        }
        StepKind::Join => return Ok(Next::Join),
        StepKind::Complete => return Ok(Next::Complete),
        StepKind::Test(..) | StepKind::If { .. } | StepKind::Jump(_) | StepKind::End => {}
    }
    Ok(Next::Proceed)
}

/// A change of belief, an internal action or a relation: the steps that leave the stack as it is.
#[inline(always)]
pub(super) fn perform_plain(
    state: &mut State,
    cx: &mut Context,
    code: &Held<Code>,
    step: &Step,
    base: u32,
) -> Fallible<Next> {
    match &step.kind {
        StepKind::Change(prefix, belief) => {
            let (mut reviser, bindings) = cx.reviser(state);
            Ok(match reviser.change(*prefix, belief, base, bindings)? {
                Changed::Nothing => Next::Proceed,
                Changed::Unheard => after_unheard_event(state),
                Changed::Event(event) => Next::Raise(event),
            })
        }
        StepKind::Send {
            to,
            performative,
            content,
            ..
        } if send_directly(state, cx, to, performative, content, base) => Ok(Next::Proceed),
        &(StepKind::Send { query, .. } | StepKind::Check(query))
            if !cx.solve(state, code, query, base, OnError::Fail)? =>
        {
            Err(check_failed(cx, code, query, step, base))
        }
        _ => Ok(Next::Proceed),
    }
}

/// Ends the step, with the event of the goal announced and at hand. False for an `!attempt` that needs none.
#[inline(always)]
fn achieve(
    state: &mut State,
    cx: &mut Context,
    id: Id,
    (step, goal): (&Step, &Term),
    base: u32,
    event: &mut AtHand,
) -> Fallible<bool> {
    if let Some(roles) = cx.program().roles()
        && attempt::attempt_in_step(state, cx, roles, goal, base)?
    {
        return Ok(false);
    }
    let mut renaming = Renaming::default();
    let goal = goal_from(cx, Prefix::Goal, goal, base, &mut renaming)?;
    event.put(Event::new(goal, Some(id)));
    let goal = &mut event.trigger;
    if !(step.is_last && tail::take_over_frame(state, cx, id, goal, &mut renaming))
        && let Some(frame) = state.circumstance.top_mut(id)
    {
        if goal.vars > 0 {
            frame.awaiting = renaming.slots;
        }
        std::mem::swap(&mut frame.slots, &mut cx.bindings.slots);
    }
    cx.focus.end_step();
    events::announce(state, cx.program(), event);
    Ok(true)
}

#[inline(never)]
fn achieve_by_queue(
    state: &mut State,
    cx: &mut Context,
    id: Id,
    step: (&Step, &Term),
    base: u32,
) -> Fallible<Next> {
    let event = &mut AtHand::blank();
    if !achieve(state, cx, id, step, base, event)? {
        return Ok(Next::Proceed);
    }
    state.circumstance.push_event(event.take());
    Ok(Next::Settled)
}

fn spawn(state: &mut State, cx: &Context, goal: &Term, base: u32) -> Fallible<()> {
    events::check_room(&state.circumstance, cx.runtime.limits)?;
    let goal = goal_from(cx, Prefix::Goal, goal, base, &mut Renaming::default())?;
    events::post(state, cx.program(), goal);
    Ok(())
}

/// No belief answers a test goal, so a `+?` plan may.
#[inline(never)]
fn test_by_plan(
    state: &mut State,
    cx: &Context,
    id: Id,
    formula: &Term,
    base: u32,
) -> Fallible<Next> {
    let (program, resolved) = (cx.program(), cx.bindings.resolve(formula, base));
    let may_have_plan = state
        .circumstance
        .scopes_of(id)
        .iter()
        .any(|it| it.has_relevant(Prefix::TestGoal, &resolved))
        || state
            .library(program)
            .is_relevant(Prefix::TestGoal, &resolved);
    if !resolved.is_literal() || !may_have_plan {
        let why = if resolved.is_literal() {
            "no belief matches"
        } else {
            "it is not so that"
        };
        let mut error = Error::new("test_goal_failed", format!("{why} `{}`", resolved.brief()));
        let enacting = program.roles().zip(state.enactments.as_ref());
        error.hint = enacting.and_then(|(roles, enactments)| {
            why_not_enabled(roles, enactments, cx.runtime.name, &resolved)
        });
        return Err(error);
    }
    let mut renaming = Renaming::default();
    let goal = goal_from(cx, Prefix::TestGoal, formula, base, &mut renaming)?;
    Ok(raise(state, cx, id, goal, renaming.slots))
}

/// A free-standing goal. The renaming learns which slots its variables stand for.
#[inline(always)]
fn goal_from(
    cx: &Context,
    prefix: Prefix,
    literal: &Term,
    base: u32,
    renaming: &mut Renaming,
) -> Fallible<Trigger> {
    let literal = cx.checked(cx.bindings.export_literal(literal, base, renaming))?;
    let (literal, annots) = match &literal {
        Term::Compound(plain) if plain.is_plain_literal() => (literal, Annotations::own()),
        _ => split_goal(literal, cx)?,
    };
    Ok(Trigger {
        prefix,
        literal,
        annots,
        vars: renaming.count(),
        results: None,
    })
}

#[inline(never)]
fn split_goal(goal: Term, cx: &Context) -> Fallible<(Term, Annotations)> {
    let literal = match goal.is_literal() {
        true => goal,
        false => parse::literal_in(&goal, cx.runtime.limits)?,
    };
    let (literal, annots) = Annotations::split(literal);
    Ok((literal, annots.or_own()))
}

/// Puts the intention in an event, to wait for values for these slots.
#[inline]
fn raise(
    state: &mut State,
    cx: &Context,
    id: Id,
    trigger: Trigger,
    awaiting: SmallVec<[u32; 4]>,
) -> Next {
    if !events::raise(state, cx.program(), Event::new(trigger, Some(id))) {
        return after_unheard_event(state);
    }
    if !awaiting.is_empty()
        && let Some(frame) = state.circumstance.top_mut(id)
    {
        frame.awaiting = awaiting;
    }
    Next::Settled
}

/// The turn that this costs a plan at its end shows only if other intentions are ready.
#[inline]
fn after_unheard_event(state: &State) -> Next {
    if state.circumstance.ready().is_empty() {
        Next::Proceed
    } else {
        Next::Requeue
    }
}

/// A short cut: sends to one agent. False, with nothing done, if there is more to see to or to report.
#[inline(always)]
fn send_directly(
    state: &mut State,
    cx: &mut Context,
    to: &Term,
    performative: &Sym,
    content: &Term,
    base: u32,
) -> bool {
    let to = match cx.bindings.deref(to, base).0 {
        Term::Atom(name) | Term::Str(name)
            if cx.allows(ShortCut::DirectSend) && cx.runtime.host.takes_mail(name) =>
        {
            name.clone()
        }
        _ => return false,
    };
    let content = cx
        .bindings
        .export_literal(content, base, &mut Renaming::default());
    if cx.bindings.take_fault().is_some() || content.size() > cx.runtime.limits.message_size {
        return false;
    }
    let mut outbox = cx.outbox(state);
    let id = outbox.next_id(false);
    outbox.send(to, performative.clone(), content, id, 0);
    true
}

#[cold]
fn check_failed(cx: &Context, code: &Code, query: u32, step: &Step, base: u32) -> Box<Error> {
    let last = code.ops[query as usize..]
        .iter()
        .take_while(|op| !matches!(op, Op::Exit))
        .last();
    let written = cx.bindings.resolve(step.source.first_step(), base).brief();
    cx.bindings.take_fault();
    match last {
        Some(Op::Unify(..) | Op::Relate(..)) => {
            Error::new("constraint_failed", format!("`{written}` does not hold"))
        }
        _ => Error::new("ia_failed", format!("`{written}` failed")),
    }
}

#[inline(never)]
fn act(state: &mut State, cx: &mut Context, action: &Term, base: u32) -> Fallible<()> {
    let action = cx.checked(cx.bindings.export(action, base))?;
    if !action.is_literal() {
        return Err(Error::new(
            "action_failed",
            format!(
                "`{}` is not an action; to test it, put `?` before it",
                action.brief()
            ),
        ));
    }
    cx.focus.request(
        Request::Act(action),
        None,
        cx.runtime.host.now(),
        &mut state.mailbox,
        &mut cx.effects,
    );
    Ok(())
}

/// Runs a body held in a variable, in a frame that is no goal.
#[inline(never)]
fn run_body_in(
    state: &mut State,
    cx: &mut Context,
    id: Id,
    variable: &Term,
    base: u32,
) -> Fallible<Next> {
    let (mut renaming, most) = (Renaming::default(), cx.runtime.limits.goal_depth);
    let body = cx.checked(cx.bindings.export_with(variable, base, &mut renaming))?;
    if state.circumstance[id].frames.len() >= most as usize {
        return Err(Error::limit(
            "a body runs itself without end",
            "goal_depth",
            most,
        ));
    }
    let code = cx.program().code.compile(&Term::plan(
        Term::prefixed(Prefix::Goal, Term::boolean(true)),
        body,
    ));
    return_slots(state, cx, id);
    cx.renew_bindings(code.vars);
    let trigger = Trigger::new(Prefix::Test, Term::boolean(true), Annotations::default());
    let slots = std::mem::take(&mut cx.bindings.slots);
    let atomic = state.circumstance.atomic() == Some(id);
    let frames = state.circumstance.frames_mut(id);
    if let Some(caller) = frames.last_mut() {
        caller.awaiting = renaming.slots;
    }
    frames.push(Frame {
        atomic,
        ..Frame::new(CodeRef::Made(code), trigger, slots)
    });
    Ok(Next::Enter)
}

fn start_round(
    state: &mut State,
    cx: &mut Context,
    id: Id,
    code: &Held<Code>,
    round: &Step,
    base: u32,
) -> Fallible<()> {
    if let StepKind::Round { query, exit } = round.kind
        && !loops::start_round(state, cx, id, code, query, base)?
    {
        jump(state, id, exit);
    }
    Ok(())
}

#[inline]
fn jump(state: &mut State, id: Id, to: u32) {
    if let Some(frame) = state.circumstance.top_mut(id) {
        frame.next = to;
    }
}
