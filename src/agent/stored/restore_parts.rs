//! Converts the stored parts of an agent that do not depend on its program.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::searches;
use super::temporaries::Temporaries;
use crate::agent::beliefs::BeliefBase;
use crate::agent::collections::Contents;
use crate::agent::host::TimerKey;
use crate::agent::intention::{Asker, Completing, Id, Loop};
use crate::agent::mailbox::Input;
use crate::agent::percepts::PerceptChange;
use crate::agent::trigger::Trigger;
use crate::agent::waits::{Ask, Until, Wait};
use crate::compile::CodeTable;
use crate::snapshot as stored;
use crate::term::{Annotations, Term};

/// The intentions that have been restored, by their numbers.
pub(super) type Ids = BTreeMap<u64, Id>;

pub(super) fn asker(stored: stored::Asker) -> Box<Asker> {
    Box::new(Asker {
        agent: stored.agent,
        message: stored.message,
        question: stored.question,
    })
}

pub(super) fn wait(stored: stored::Waiting, temporaries: &Temporaries, ids: &Ids) -> Wait {
    let term = |term| temporaries.restored_term(term);
    let until = match stored.wait {
        stored::Wait::Time => Until::Time,
        stored::Wait::Event(trigger) => Until::Event(term(trigger)),
        stored::Wait::Condition(formula) => Until::Condition(term(formula)),
        stored::Wait::Answer {
            message,
            from,
            gathered,
            pattern,
            is_ask_how,
        } => Until::Answer(Ask {
            message,
            from,
            gathered,
            pattern: term(pattern),
            is_ask_how,
        }),
        stored::Wait::Outcome {
            ticket,
            result,
            is_action,
        } => Until::Request {
            ticket,
            result: result.map(term),
            is_action,
            sequel: None,
        },
        stored::Wait::Branches { running, needs_all } => Until::Branches {
            running: running.iter().map(|number| ids[number]).collect(),
            needs_all,
        },
        stored::Wait::GoalCondition => Until::GoalCondition,
    };
    Wait {
        until,
        since: stored.since,
        timeout: stored.timeout,
        elapsed: stored.elapsed.map(term),
    }
}

pub(super) fn a_loop(
    stored: stored::Loop,
    temporaries: &Temporaries,
    code: &CodeTable,
    beliefs: &mut BeliefBase,
) -> Loop {
    let binding = |(slot, value)| {
        (
            temporaries.restored_slot(slot),
            temporaries.restored_term(value),
        )
    };
    let unbound = stored
        .unbound
        .into_iter()
        .map(|slot| temporaries.restored_slot(slot));
    Loop {
        slot_count: temporaries.restored_slot(stored.variable_count),
        unbound: unbound.chain(temporaries.slots()).collect(),
        solutions: Arc::new(
            stored
                .rounds
                .into_iter()
                .map(|round| round.into_iter().map(binding).collect())
                .collect(),
        ),
        search: stored
            .search
            .map(|it| searches::restore(&it, temporaries, code, beliefs)),
        taken: 0,
    }
}

pub(super) fn progress(stored: stored::Progress) -> Completing {
    match stored {
        stored::Progress::Start => Completing::Start,
        stored::Progress::Message { index, plans_tried } => Completing::Message {
            index: index as usize,
            plan: plans_tried as usize,
        },
        stored::Progress::Defaults => Completing::Defaults,
    }
}

pub(super) fn timer(stored: stored::Timer) -> TimerKey {
    (stored.due, stored.order)
}

pub(super) fn annotations(stored: Term) -> Annotations {
    match stored.as_atom() {
        Some(source) => Annotations::source(source),
        None => Annotations::new(stored.items().cloned()),
    }
}

pub(super) fn goal(stored: stored::Goal) -> Trigger {
    Trigger {
        prefix: stored.prefix,
        literal: stored.literal,
        annots: annotations(stored.annotations),
        vars: stored.variable_count,
        results: stored.results.map(Box::new),
    }
}

pub(super) fn input(stored: stored::Input) -> Input {
    match stored {
        stored::Input::Percepts(percepts) => Input::Percepts(percepts),
        stored::Input::PerceptChange { removed, added } => {
            Input::PerceptChange(PerceptChange { removed, added }.into())
        }
        stored::Input::Outcome { ticket, result } => Input::Done { ticket, result },
        stored::Input::Event(prefix, literal) => Input::Event(prefix, literal),
    }
}

pub(super) fn collection(stored: stored::Collection) -> Contents {
    match stored {
        stored::Collection::Set(items) => Contents::Set(items.into_iter().collect()),
        stored::Collection::Queue(stored::Queue { items, by_priority }) => {
            Contents::queue(items, by_priority)
        }
        stored::Collection::Map(entries) => Contents::Map(entries.into_iter().collect()),
    }
}
