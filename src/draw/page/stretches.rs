//! Finds the step at which each belief, plan and enabled message ends. The page can then show any moment with no replay.

use std::collections::{BTreeSet, HashMap};

use super::events::Entry;
use crate::trace::Event;

#[derive(Default)]
pub(super) struct Stretches(HashMap<usize, Open>);

/// The steps at which the things began that one agent still has.
#[derive(Default)]
struct Open {
    /// With their annotations.
    beliefs: HashMap<String, (usize, BTreeSet<String>)>,
    enabled: HashMap<String, usize>,
    /// By intention, with their depths.
    stacks: HashMap<u64, Vec<(usize, usize)>>,
}

impl Stretches {
    /// Gives the text of a belief that holds from this step on.
    pub fn take(
        &mut self,
        step: usize,
        agent: usize,
        event: &Event,
        entries: &mut [Entry],
    ) -> Option<String> {
        let open = self.0.entry(agent).or_default();
        let mut end = |began: usize| entries[began].until = step;
        match event {
            Event::Believe {
                belief,
                annotations,
                ..
            }
            | Event::Forget {
                belief,
                annotations,
            } => {
                let is_gain = matches!(event, Event::Believe { .. });
                let before = open
                    .beliefs
                    .remove(belief)
                    .inspect(|(began, _)| end(*began));
                let mut held = before.map(|(_, held)| held).unwrap_or_default();
                match is_gain {
                    true => held.extend(annotations.iter().cloned()),
                    false => held.retain(|it| !annotations.contains(it)),
                }
                if is_gain || held.iter().any(|it| it.starts_with("source(")) {
                    let text = annotated(belief, &held);
                    open.beliefs.insert(belief.clone(), (step, held));
                    return Some(text);
                }
            }
            Event::Enable { message } => open
                .enabled
                .insert(message.clone(), step)
                .into_iter()
                .for_each(end),
            Event::Disable { message } => open.enabled.remove(message).into_iter().for_each(end),
            &Event::Push {
                intention, depth, ..
            }
            | &Event::Pop { intention, depth } => {
                let mut stack = open.stacks.remove(&intention).unwrap_or_default();
                while let Some((_, began)) = stack.pop_if(|(own, _)| *own >= depth) {
                    end(began);
                }
                stack.extend(matches!(event, Event::Push { .. }).then_some((depth, step)));
                open.stacks
                    .extend((!stack.is_empty()).then_some((intention, stack)));
            }
            Event::End => {
                let Open {
                    beliefs,
                    enabled,
                    stacks,
                } = std::mem::take(open);
                let plans = stacks.into_values().flatten().map(|(_, began)| began);
                (beliefs.into_values().map(|(began, _)| began))
                    .chain(enabled.into_values())
                    .chain(plans)
                    .for_each(end);
            }
            _ => {}
        }
        None
    }
}

/// Leaves out `source(self)` where it stands alone.
fn annotated(belief: &str, annotations: &BTreeSet<String>) -> String {
    match annotations.iter().all(|it| it == "source(self)") {
        true => belief.into(),
        false => format!(
            "{belief}[{}]",
            Vec::from_iter(annotations.iter().map(String::as_str)).join(",")
        ),
    }
}
