//! An agent's events and intentions.

use crate::agent::{Agent, Frame, Id, Queued, Status, Trigger, Until, named_variables};
use crate::term::{Bindings, Term, plan_text};

/// A stack shows this many plans from each end.
const FRAMES_SHOWN: usize = 10;

fn event_text(trigger: &Trigger) -> String {
    format!("{}{}", trigger.prefix.text(), trigger.annotated().brief())
}

/// The queued events, the unread mail and the events that are set for later.
pub(crate) fn pending(agent: &Agent) -> Vec<String> {
    let events = agent
        .circumstance()
        .queue()
        .iter()
        .map(|queued| match queued {
            Queued::Turn(_) => "the next +enabled event of an enactment".into(),
            Queued::Event(event) => event_text(&event.trigger),
        });
    let mail = agent.mailbox().messages().iter().map(|message| {
        format!(
            "unread from {}: {} {}",
            message.from,
            message.performative,
            message.content.brief()
        )
    });
    let later = agent
        .waits()
        .posts()
        .map(|((due, _), event)| format!("at {} ms: {}", due / 1000, event_text(event)));
    events.chain(mail).chain(later).collect()
}

/// Completes "it waits for ...".
pub(super) fn awaited(agent: &Agent, id: Id) -> Option<String> {
    let Some(wait) = agent.waits().of(id) else {
        return agent.circumstance()[id]
            .suspended
            .then(|| "`.resume`".into());
    };
    Some(match &wait.until {
        Until::Time => format!("{} ms to pass", wait.timeout.unwrap_or(0.0)),
        Until::Event(trigger) => format!("the event `{}`", plan_text(trigger)),
        Until::Condition(formula) => format!("`{}` to hold", formula.brief()),
        Until::Answer(ask) => {
            let names: Vec<&str> = ask.from.iter().map(|name| name.as_str()).collect();
            format!("an answer from {}", names.join(", "))
        }
        Until::Request { .. } => "its action to end".into(),
        Until::Branches { .. } => "the branches of its fork".into(),
        Until::GoalCondition => "its `<:` condition to hold".into(),
    })
}

/// The event that an intention is in.
fn queued_for(agent: &Agent, id: Id) -> Option<&Trigger> {
    let circumstance = agent.circumstance();
    let is_in_event = circumstance[id].status == Status::InEvent;
    let event = is_in_event.then(|| {
        circumstance
            .events()
            .find(|event| event.intention == Some(id))
    })?;
    event.map(|event| &event.trigger)
}

/// One line for each intention: its innermost goal, and what it is doing.
pub(crate) fn activity(agent: &Agent) -> impl Iterator<Item = String> {
    agent.circumstance().intentions().map(|(id, intention)| {
        let innermost = intention.frames.iter().rfind(|frame| frame.is_plan());
        let goal = innermost
            .map(|frame| &frame.trigger)
            .or_else(|| queued_for(agent, id));
        let goal = goal.map_or("a branch".into(), Trigger::brief);
        let span = intention
            .frames
            .last()
            .and_then(|frame| agent.program().span_of(frame));
        let doing =
            awaited(agent, id).map_or("is running".into(), |what| format!("waits for {what}"));
        format!(
            "{goal}{} {doing}",
            span.map_or(String::new(), |span| format!(" at {span}"))
        )
    })
}

/// Each intention as a stack, innermost plan first.
pub(crate) fn stacks(agent: &Agent) -> Vec<String> {
    let mut lines = Vec::new();
    for (id, intention) in agent.circumstance().intentions() {
        let status = match (awaited(agent, id), queued_for(agent, id)) {
            (Some(what), _) => format!("waits for {what}"),
            (None, Some(event)) => format!("needs a plan for {}", event_text(event)),
            (None, None) => "is ready".into(),
        };
        let atomic = if agent.circumstance().atomic() == Some(id) {
            " (atomic)"
        } else {
            ""
        };
        lines.push(format!("intention {}{atomic} {status}", intention.number));
        let depth = intention.frames.len();
        for (above, frame) in intention.frames.iter().rev().enumerate() {
            if above < FRAMES_SHOWN || above + FRAMES_SHOWN >= depth {
                let is_ready = above == 0 && intention.status == Status::Ready;
                describe_frame(agent, frame, is_ready, &mut lines);
            } else if above == FRAMES_SHOWN {
                lines.push(format!("  ... {} more", depth - 2 * FRAMES_SHOWN));
            }
        }
    }
    lines
}

fn describe_frame(agent: &Agent, frame: &Frame, is_ready: bool, lines: &mut Vec<String>) {
    let code = agent.program().code.get(&frame.plan);
    let bindings = Bindings::over(frame.slots.clone());
    lines.push(if frame.is_plan() {
        format!(
            "  {}{}",
            frame.trigger.prefix.text(),
            bindings.export(&frame.trigger.literal, 0).brief()
        )
    } else {
        "  (part of the plan below)".into()
    });
    let (word, index) = if is_ready {
        ("next", frame.next)
    } else {
        ("at", frame.last)
    };
    if let Some(step) = code.steps.get(index as usize) {
        lines.push(match code.span_of(index) {
            Some(span) => {
                let text = span
                    .source
                    .text
                    .lines()
                    .nth(span.line() - 1)
                    .unwrap_or_default()
                    .trim();
                format!(
                    "    {word} {span}: {}",
                    text.chars().take(120).collect::<String>()
                )
            }
            None => format!("    {word} {}", plan_text(step.source.first_step())),
        });
    }
    let values: Vec<String> = named_variables(code)
        .map(Term::Var)
        .map(|var| (bindings.export(&var, frame.base), var))
        .filter(|(value, _)| !value.is_var())
        .map(|(value, var)| format!("{var} = {}", value.brief()))
        .collect();
    lines.extend((!values.is_empty()).then(|| format!("    with {}", values.join(", "))));
}
