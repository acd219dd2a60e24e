//! Warnings for a run in which nothing more can happen.

use super::intentions::awaited;
use crate::agent::{Agent, Id, Until};
use crate::syntax::Diagnostic;
use crate::term::{Plan, Term};

/// The warnings of one kind after this many are only counted.
const SHOWN: usize = 10;

/// For the intentions that wait.
pub(crate) fn stranded<'a>(agents: impl Iterator<Item = &'a Agent>) -> Vec<Diagnostic> {
    let of_agent = |agent: &'a Agent| {
        agent
            .circumstance()
            .ids()
            .into_iter()
            .filter_map(|id| warn_of_wait(agent, id))
    };
    first_few(agents.flat_map(of_agent), "intentions are still waiting")
}

/// For the messages that are still enabled, and whose `+enabled` plan has failed.
pub(crate) fn unattended<'a>(agents: impl Iterator<Item = &'a Agent>) -> Vec<Diagnostic> {
    first_few(
        agents.flat_map(warn_of_failed),
        "messages are still enabled after their plans have failed",
    )
}

fn first_few(mut warnings: impl Iterator<Item = Diagnostic>, rest: &str) -> Vec<Diagnostic> {
    let mut shown: Vec<Diagnostic> = warnings.by_ref().take(SHOWN).collect();
    match warnings.count() {
        0 => {}
        more => shown.push(Diagnostic::warning(format!("{more} more {rest}"))),
    }
    shown
}

fn warn_of_wait(agent: &Agent, id: Id) -> Option<Diagnostic> {
    let (circumstance, program) = (agent.circumstance(), agent.program());
    let top = circumstance[id].frames.last()?;
    let condition = program
        .code
        .get(&top.plan)
        .term
        .as_plan()
        .and_then(Plan::goal_condition);
    match agent.waits().of(id).map(|wait| &wait.until) {
        // Each branch has a warning of its own.
        Some(Until::Branches { .. }) => return None,
        // A goal written `<: false` is meant to last as long as the agent.
        Some(Until::GoalCondition) if condition == Some(&Term::boolean(false)) => return None,
        _ => {}
    }
    let mut frames = circumstance
        .lineage(id)
        .flat_map(|id| circumstance[id].frames.iter().rev());
    let goal = frames.find(|frame| frame.is_plan())?.trigger.brief();
    let message = format!(
        "[{}] the run ended while `{goal}` waits for {}",
        agent.name(),
        awaited(agent, id)?
    );
    let warning =
        Diagnostic::warning(message).near(program.span_of(top).as_ref(), "still waiting here");
    Some(if circumstance.atomic() == Some(id) {
        warning.note("the plan is atomic, so nothing else in this agent could run")
    } else {
        warning
    })
}

fn warn_of_failed(agent: &Agent) -> impl Iterator<Item = Diagnostic> {
    let enacting = agent.program().roles().zip(agent.enactments());
    enacting.into_iter().flat_map(move |(roles, enactments)| {
        enactments.turns().failed().iter().map(move |form| {
            let message = roles
                .open_message(form.schema, &enactments.form(roles, form))
                .without_annots();
            Diagnostic::warning(format!(
                "[{}] `{}` is still enabled, and its `+enabled` plan has failed",
                agent.name(),
                message.brief()
            ))
            .hint("the event does not come again by itself; `.retry_enabled` raises it again")
        })
    })
}
