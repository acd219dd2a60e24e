//! What each kind of step does, with the variables of its plan in the bindings.

use super::context::Context;
use super::next::{Next, after_unheard_event};
use super::operands::Use;
use super::{frames, loops, operands, posting};
use crate::agent::effect::Request;
use crate::agent::events;
use crate::agent::intention::{Frame, Id};
use crate::agent::revision::Changed;
use crate::agent::state::State;
use crate::agent::trigger::Trigger;
use crate::compile::{Code, CodeRef, Held, Op, Step, StepKind};
use crate::query::{Error, Fallible, OnError, Query};
use crate::short_cuts::ShortCut;
use crate::term::{Annotations, Prefix, Renaming, Sym, Term};

#[inline(never)]
pub(super) fn perform(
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
        StepKind::Achieve(goal) => {
            return posting::achieve_by_queue(state, cx, id, (step, goal), base);
        }
        StepKind::Spawn(goal) => posting::spawn(state, cx, goal, base)?,
        StepKind::Test(query, formula)
            if !cx.solve(state, code, *query, base, OnError::Warn)? =>
        {
            return posting::test_by_plan(state, cx, id, formula, base);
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

/// A short cut: sends to one agent. False, with nothing done, if there is more to see to or to report.
#[inline(never)]
fn send_directly(
    state: &mut State,
    cx: &mut Context,
    to: &Term,
    performative: &Sym,
    content: &Term,
    base: u32,
) -> bool {
    let (Term::Atom(to) | Term::Str(to), _) = cx.bindings.deref(to, base) else {
        return false;
    };
    if !cx.allows(ShortCut::DirectSend) || !cx.runtime.host.takes_mail(to) {
        return false;
    }
    let (to, renaming) = (to.clone(), &mut Renaming::default());
    let content = cx.bindings.export_literal(content, base, renaming);
    if cx.bindings.is_faulted() || content.size() > cx.runtime.limits.message_size {
        cx.bindings.take_fault();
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
    let written = action;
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
    // The environment may give values to the variables.
    let result = (!action.is_ground()).then(|| cx.bindings.resolve(written, base));
    cx.focus.request(
        Request::Act(action),
        result,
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
    frames::return_slots(state, cx, id);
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
