//! Says, for people, what an agent is waiting for.

use super::Agent;
use super::intention::{Intention, Status, Wait};
use crate::syntax::Diagnostic;

impl Intention {
    /// Completes "it waits for ...".
    pub fn awaited(&self) -> Option<String> {
        let Status::Waiting(waiting) = &self.status else {
            return self.suspended.then(|| "`.resume`".into());
        };
        Some(match &waiting.wait {
            Wait::Time => format!("{} ms to pass", waiting.timeout.unwrap_or(0.0)),
            Wait::Event(trigger) => format!("the event `{}`", crate::term::plan_text(trigger)),
            Wait::Condition(formula) => format!("`{}` to hold", formula.brief()),
            Wait::Answer { from, .. } => format!(
                "an answer from {}",
                from.iter()
                    .map(ToString::to_string)
                    .collect::<Vec<_>>()
                    .join(", ")
            ),
            Wait::Request { .. } => "its action to end".into(),
            Wait::Branches { .. } => "the branches of its fork".into(),
            Wait::GoalCondition => "its `<:` condition to hold".into(),
        })
    }
}

impl Agent {
    /// One warning for each intention that waits, for a run in which nothing more can happen.
    pub fn stranded(&self) -> impl Iterator<Item = Diagnostic> {
        self.state.intentions.ids().into_iter().filter_map(move |id| {
            let intention = &self.state.intentions[id];
            if matches!(&intention.status, Status::Waiting(waiting) if matches!(waiting.wait, Wait::Branches { .. })) {
                return None;
            }
            // A goal written `<: false` is meant to last as long as the agent.
            let condition = self.program.get(&intention.frames.last()?.plan).term.args().get(4);
            if matches!(&intention.status, Status::Waiting(waiting) if matches!(waiting.wait, Wait::GoalCondition))
                && condition == Some(&crate::term::Term::boolean(false))
            {
                return None;
            }
            let lineage = std::iter::successors(Some(intention), |branch| branch.parent.map(|id| &self.state.intentions[id]));
            let goal = &lineage.flat_map(|owner| owner.frames.iter().rev()).find(|frame| frame.goal.prefix.is_trigger())?.goal;
            let message = format!("[{}] the run ended while `{}{}` waits for {}", self.name(), goal.prefix.text(), goal.literal.brief(), intention.awaited()?);
            let warning = Diagnostic::warning(message).near(self.program.place_of(intention.frames.last()?).as_ref(), "still waiting here");
            Some(if self.state.atomic == Some(id) { warning.note("the plan is atomic, so nothing else in this agent could run") } else { warning })
        })
    }
}
