//! Finds, for each step of a run, the earlier one that led to it.

use std::collections::{HashMap, VecDeque};

use crate::trace::{Event, Record};

#[derive(Default)]
pub(super) struct Causes(HashMap<usize, Past>);

/// Steps of one agent that may yet lead to others.
#[derive(Default)]
struct Past {
    /// By intention and depth, the latest plan that started there.
    plans: HashMap<(u64, usize), usize>,
    /// By the trigger of the event that it raises, and also by that with its source.
    events: HashMap<String, usize>,
    /// The `!!` steps whose goals have not started, by name.
    spawned: HashMap<String, VecDeque<usize>>,
    /// The message or the command that it is taking in.
    input: Option<usize>,
}

impl Causes {
    /// `sent_at` is the step at which the message of this record was sent.
    pub fn of(
        &mut self,
        step: usize,
        agent: usize,
        record: &Record,
        sent_at: Option<usize>,
    ) -> Option<usize> {
        let past = self.0.entry(agent).or_default();
        let own = record.by.and_then(|place| past.plans.get(&place).copied());
        past.input.take_if(|_| own.is_some());
        let mut raise = |trigger: String| _ = past.events.insert(trigger, step);
        match &record.event {
            Event::Receive { letter, from } => {
                match letter.performative.as_deref() {
                    Some("achieve") => raise(format!("+!{} source({from})", letter.content)),
                    Some("signal") => raise(format!("+{}", letter.content)),
                    Some("askOne" | "askAll") => raise(format!("+?{}", name(&letter.content))),
                    _ => {}
                }
                past.input = Some(step);
                return sent_at.filter(|it| *it < step);
            }
            Event::Input { .. } => return past.input.replace(step).and(None),
            Event::Push {
                intention,
                depth,
                trigger,
                source,
                ..
            } => {
                past.plans.insert((*intention, *depth), step);
                let told = source
                    .as_ref()
                    .and_then(|it| past.events.remove(&format!("{trigger} source({it})")));
                let raised = told.or_else(|| past.raised(trigger));
                // A belief that a plan adds is a plainer cause than that plan.
                return if trigger.starts_with("+!") {
                    own.or(raised)
                } else {
                    raised.or(own)
                };
            }
            Event::Believe {
                belief,
                annotations,
                ..
            }
            | Event::Forget {
                belief,
                annotations,
            } => {
                let sign = if matches!(record.event, Event::Believe { .. }) {
                    '+'
                } else {
                    '-'
                };
                raise(format!("{sign}{belief}"));
                let sources = annotations
                    .iter()
                    .filter(|it| it.starts_with("source(") && *it != "source(self)");
                sources.for_each(|source| raise(format!("{sign}{belief} {source}")));
                // A percept and a deadline come by themselves.
                if annotations.iter().any(|it| it == "source(percept)")
                    || ["violated", "expired"].contains(&name(belief))
                {
                    return own;
                }
            }
            Event::Enable { message } => raise(format!("+enabled({message})")),
            Event::Disable { message } => raise(format!("-enabled({message})")),
            Event::Spawn { goal } => past
                .spawned
                .entry(goal.clone())
                .or_default()
                .push_back(step),
            Event::Send { .. } => {}
            _ => return own,
        }
        own.or(past.input)
    }
}

fn name(literal: &str) -> &str {
    literal.split(['(', '[']).next().unwrap_or(literal)
}

impl Past {
    fn raised(&mut self, trigger: &str) -> Option<usize> {
        let spawned = |past: &mut Past| {
            past.spawned
                .get_mut(name(trigger.strip_prefix("+!")?))?
                .pop_front()
        };
        // The variables of a question, and the open slots of a message, print in more than one way.
        let loosely = |past: &Past| match trigger.strip_prefix("+enabled(") {
            Some(message) => past.enabled(message),
            None => past.events.get(name(trigger)).copied(),
        };
        let exactly = self.events.remove(trigger);
        exactly.or_else(|| spawned(self)).or_else(|| loosely(self))
    }

    fn enabled(&self, message: &str) -> Option<usize> {
        let parts = message
            .split(',')
            .map(|part| match part.trim_end_matches(')') {
                open if open.starts_with('_') => part.replace(open, "out"),
                _ => part.into(),
            });
        self.events
            .get(&format!("+enabled({}", Vec::from_iter(parts).join(",")))
            .copied()
    }
}
