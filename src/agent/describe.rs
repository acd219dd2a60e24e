//! An agent's beliefs, events and intentions, for people.

use super::Agent;
use super::code::trigger_parts;
use super::cycle::trigger_unifies;
use super::intention::{Frame, Goal, Status, Timer};
use crate::term::{Bindings, Term, plan_text};

/// A stack shows this many plans from each end.
const FRAMES_SHOWN: usize = 10;

fn event_text(goal: &Goal) -> String {
    format!("{}{}", goal.prefix.text(), goal.annotated().brief())
}

impl Agent {
    /// With their annotations. Those of protocols come last.
    pub fn facts(&self) -> Vec<Term> {
        let own = self
            .state
            .beliefs
            .clauses()
            .filter(|clause| clause.rule.is_none());
        own.map(|fact| fact.annotated())
            .chain(self.protocol_facts())
            .collect()
    }

    pub fn rules(&self) -> impl Iterator<Item = &Term> {
        self.state
            .beliefs
            .clauses()
            .filter_map(|clause| Some(&self.program.get(clause.rule.as_ref()?).term))
    }

    /// The queued events, the unread mail and the events that are set for later.
    pub fn pending(&self) -> Vec<String> {
        let events = self.state.events.iter().map(|event| match &event.goal {
            goal if goal.literal.name() == Some(&crate::term::names::TURN) => {
                "the next +enabled event of an enactment".into()
            }
            goal => event_text(goal),
        });
        let mail = self.state.mailbox.iter().map(|message| {
            format!(
                "unread from {}: {} {}",
                message.from,
                message.performative,
                message.content.brief()
            )
        });
        let later = self
            .state
            .timers
            .iter()
            .filter_map(|((due, _), timer)| match timer {
                Timer::Post(goal) => Some(format!("at {} ms: {}", due / 1000, event_text(goal))),
                _ => None,
            });
        events.chain(mail).chain(later).collect()
    }

    /// One line for each intention: its innermost goal, and what it is doing.
    pub fn activity(&self) -> impl Iterator<Item = String> {
        self.state.intentions.ids().into_iter().map(|id| {
            let intention = &self.state.intentions[id];
            let queued = || {
                self.state
                    .events
                    .iter()
                    .find(|event| event.intention == Some(id))
                    .map(|event| &event.goal)
            };
            let goal = intention
                .frames
                .iter()
                .rev()
                .map(|frame| &frame.goal)
                .find(|goal| goal.prefix.is_trigger())
                .or_else(queued);
            let goal = goal.map_or("a branch".into(), |goal| {
                format!("{}{}", goal.prefix.text(), goal.literal.brief())
            });
            let place = intention
                .frames
                .last()
                .and_then(|frame| self.program.place_of(frame));
            let doing = intention
                .awaited()
                .map_or("is running".into(), |what| format!("waits for {what}"));
            format!(
                "{goal}{} {doing}",
                place.map_or(String::new(), |place| format!(" at {place}"))
            )
        })
    }

    /// Each intention as a stack, innermost plan first.
    pub fn stacks(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for id in self.state.intentions.ids() {
            let intention = &self.state.intentions[id];
            let queued = self
                .state
                .events
                .iter()
                .find(|event| event.intention == Some(id));
            let status = match (intention.awaited(), queued) {
                (Some(what), _) => format!("waits for {what}"),
                (None, Some(event)) => format!("needs a plan for {}", event_text(&event.goal)),
                (None, None) => "is ready".into(),
            };
            let atomic = if self.state.atomic == Some(id) {
                " (atomic)"
            } else {
                ""
            };
            lines.push(format!("intention {}{atomic} {status}", intention.number));
            let depth = intention.frames.len();
            for (above, frame) in intention.frames.iter().rev().enumerate() {
                if above < FRAMES_SHOWN || above + FRAMES_SHOWN >= depth {
                    self.describe_frame(
                        frame,
                        above == 0 && matches!(intention.status, Status::Ready),
                        &mut lines,
                    );
                } else if above == FRAMES_SHOWN {
                    lines.push(format!("  ... {} more", depth - 2 * FRAMES_SHOWN));
                }
            }
        }
        lines
    }

    fn describe_frame(&self, frame: &Frame, is_ready: bool, lines: &mut Vec<String>) {
        let (code, bindings) = (
            self.program.get(&frame.plan),
            Bindings::over(frame.slots.clone()),
        );
        lines.push(match frame.goal.prefix.is_trigger() {
            true => {
                format!(
                    "  {}{}",
                    frame.goal.prefix.text(),
                    bindings.export(&frame.goal.literal, 0).brief()
                )
            }
            false => "  (part of the plan below)".into(),
        });
        if let Some(step) = code
            .steps
            .get(if is_ready { frame.next } else { frame.last } as usize)
        {
            let word = if is_ready { "next" } else { "at" };
            lines.push(match step.source.span().or(code.term.span()) {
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
                None => format!("    {word} {}", plan_text(step.term())),
            });
        }
        let values = frame
            .variables(code)
            .into_iter()
            .map(Term::Var)
            .map(|var| (bindings.export(&var, frame.base), var));
        let values: Vec<String> = values
            .filter(|(value, _)| !value.is_var())
            .map(|(value, var)| format!("{var} = {}", value.brief()))
            .collect();
        lines.extend((!values.is_empty()).then(|| format!("    with {}", values.join(", "))));
    }

    /// The plans with the name of an event, in order, each with its context as the event binds it; `None` if its head does not match.
    pub fn contexts_for(&self, event: &Term) -> Vec<(&Term, Option<Term>)> {
        let Some((prefix, literal)) = trigger_parts(event) else {
            return Vec::new();
        };
        let goal = Goal::own(prefix, literal.clone());
        let subject = |literal: &Term| match literal.args_of(&crate::term::names::ENABLED, 1) {
            Some([message]) if self.program.roles.is_some() => message.name().cloned(),
            _ => None,
        };
        let is_named_alike = |plan: &&Term| {
            trigger_parts(&plan.args()[1]).is_some_and(|(own_prefix, own)| {
                let is_same_subject = subject(own)
                    .zip(subject(literal))
                    .is_none_or(|(a, b)| a == b);
                own_prefix == prefix
                    && (!own.is_literal() || own.name() == literal.name() && is_same_subject)
            })
        };
        let bound_context = |plan: &Term| {
            let mut bindings = Bindings::default();
            bindings.allocate(goal.vars + plan.var_count());
            trigger_unifies(&bindings, &plan.args()[1], &goal)
                .then(|| bindings.export(&plan.args()[2], goal.vars))
        };
        let plans = self
            .library()
            .entries()
            .iter()
            .map(|entry| &entry.term)
            .filter(is_named_alike);
        plans.map(|plan| (plan, bound_context(plan))).collect()
    }
}
