//! Which plans the tests ran, and which messages they made agents send.

use std::collections::{BTreeMap, BTreeSet};

use super::note::{Note, NoteKind};
use super::suite::Test;
use super::words::counted;
use crate::agent::Transition;
use crate::describe;
use crate::term::{Span, Sym, Term, plan_text};

/// A file's name and an offset in it.
type Location = (String, usize);

fn location(span: &Span) -> Location {
    (span.source.name.clone(), span.range().start)
}

#[derive(Default)]
pub(crate) struct Coverage {
    plans_run: BTreeSet<Location>,
    /// By the project that they were sent in.
    sent: BTreeSet<(String, Sym)>,
    project: String,
    plans: BTreeMap<Location, String>,
    messages: BTreeMap<(String, Sym), String>,
}

impl Coverage {
    /// An empty record for runs of the current test, to be merged later.
    pub(super) fn branch(&self) -> Coverage {
        Coverage {
            project: self.project.clone(),
            ..Coverage::default()
        }
    }

    pub(super) fn merge(&mut self, branch: Coverage) {
        self.plans_run.extend(branch.plans_run);
        self.sent.extend(branch.sent);
    }

    /// Learns what there is to cover in a test that is about to run. Built-in plans are left out.
    pub(super) fn begin(&mut self, test: &Test) {
        self.project = test
            .origin
            .path
            .as_ref()
            .map_or(String::new(), |path| path.display().to_string());
        for agent in test.origin.world.agents() {
            let mut expect = |name: Sym, span: &Span| {
                self.messages
                    .entry((self.project.clone(), name.clone()))
                    .or_insert_with(|| format!("{span}  {name}"));
            };
            describe::sendable(agent)
                .for_each(|schema| expect(Sym::new(&schema.name.atom), &schema.span));
            for plan in agent
                .library()
                .entries()
                .iter()
                .filter_map(|entry| entry.term.as_plan())
            {
                let Some(span) = plan.span().filter(|span| !span.is_in_std()) else {
                    continue;
                };
                self.plans
                    .entry(location(span))
                    .or_insert_with(|| format!("{span}  {}", plan_text(plan.trigger())));
                plan.term().walk(|part| {
                    sent_name(part)
                        .into_iter()
                        .for_each(|name| expect(name.clone(), part.span().unwrap_or(span)));
                    true
                });
            }
        }
    }

    pub(super) fn record(&mut self, note: &Note) {
        match &note.kind {
            NoteKind::Transition(_, Transition::PlanChosen { plan }) => {
                self.plans_run.extend(plan.span().map(location))
            }
            NoteKind::Sent(message) => self.sent.extend(
                message
                    .content
                    .name()
                    .map(|name| (self.project.clone(), name.clone())),
            ),
            _ => {}
        }
    }

    pub fn report(&self) -> String {
        fn section<K: Ord>(
            all: &BTreeMap<K, String>,
            covered: &BTreeSet<K>,
            noun: &str,
            verb: &str,
        ) -> String {
            let missed: Vec<String> = all
                .iter()
                .filter(|(key, _)| !covered.contains(key))
                .map(|(_, line)| format!("    {line}\n"))
                .collect();
            let heading = if missed.is_empty() {
                String::new()
            } else {
                format!("; never {verb}:")
            };
            format!(
                "  {} of {} {verb}{heading}\n{}",
                all.len() - missed.len(),
                counted(all.len(), noun),
                missed.concat()
            )
        }
        format!(
            "coverage:\n{}{}",
            section(&self.plans, &self.plans_run, "plan", "run"),
            section(&self.messages, &self.sent, "message", "sent")
        )
    }
}

/// The name of what a `.send` or `.broadcast` sends, if it is written out.
fn sent_name(step: &Term) -> Option<&Sym> {
    let content = match (step.name()?.as_str(), step.args()) {
        (".send", [_, _, content, ..]) | (".broadcast", [_, content, ..]) => content,
        _ => return None,
    };
    content.name().filter(|_| content.is_literal())
}
