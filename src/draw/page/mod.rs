//! One HTML page with a whole run in it: the sequence diagram, and what each agent held at each moment.

use std::collections::{BTreeSet, HashMap};

use serde_json::json;

use super::run::{Names, Run};
use super::sequence::{Arrival, MarkKind};
use crate::agent::Micros;
use crate::trace::{Event, Record};

pub(crate) struct Page {
    run: Run,
    minds: Vec<Mind>,
    texts: Names,
    /// The steps at which the time changes, each with the new time.
    clock: Vec<(usize, Micros)>,
}

/// The steps from the first up to the second, or to the end if that is 0, and a text.
type Stretch = (usize, usize, usize);

/// Everything is kept as stretches of the run, so that the page finds any moment by one scan, with no replay.
#[derive(Default)]
struct Mind {
    beliefs: Vec<Stretch>,
    enabled: Vec<Stretch>,
    plans: Vec<Stretch>,
    /// The intention of each plan.
    intentions: Vec<u64>,
    output: Vec<Stretch>,
    /// The stretches that are still open, by what would end them.
    believed: HashMap<String, (usize, BTreeSet<String>)>,
    sendable: HashMap<String, usize>,
    stacks: HashMap<u64, Vec<(usize, usize)>>,
}

impl Page {
    pub fn new(title: &str) -> Page {
        Page {
            run: Run::new(title),
            minds: Vec::new(),
            texts: Names::default(),
            clock: Vec::new(),
        }
    }

    pub fn take(&mut self, record: Record) {
        let (step, agent) = (self.run.steps, self.run.lifeline(&record.agent));
        self.run.take(&record);
        self.minds
            .resize_with(self.run.agents.list.len(), Mind::default);
        if self
            .clock
            .last()
            .is_none_or(|(_, time)| *time != record.time)
        {
            self.clock.push((step, record.time));
        }
        let mind = &mut self.minds[agent];
        let mut open = |list: &mut Vec<Stretch>, text: &str| {
            list.push((step, 0, self.texts.number(text)));
            list.len() - 1
        };
        let is_gain = matches!(record.event, Event::Believe { .. });
        match record.event {
            Event::Believe {
                belief,
                annotations,
                ..
            }
            | Event::Forget {
                belief,
                annotations,
            } => {
                let before = mind.believed.remove(&belief);
                let mut held = before.map_or_else(BTreeSet::new, |(at, held)| {
                    mind.beliefs[at].1 = step;
                    held
                });
                annotations.into_iter().for_each(|annotation| {
                    _ = if is_gain {
                        held.insert(annotation)
                    } else {
                        held.remove(&annotation)
                    }
                });
                if is_gain
                    || held
                        .iter()
                        .any(|annotation| annotation.starts_with("source("))
                {
                    mind.believed.insert(
                        belief.clone(),
                        (open(&mut mind.beliefs, &annotated(belief, &held)), held),
                    );
                }
            }
            Event::Enable { message } => {
                mind.sendable
                    .entry(message)
                    .or_insert_with_key(|message| open(&mut mind.enabled, message));
            }
            Event::Disable { message } => mind
                .sendable
                .remove(&message)
                .into_iter()
                .for_each(|at| mind.enabled[at].1 = step),
            Event::Push {
                intention,
                depth,
                trigger,
                plan,
            } => {
                mind.cut(intention, depth, step);
                let plan = plan
                    .as_deref()
                    .and_then(|location| location.rsplit(['/', '\\']).next());
                let at = open(
                    &mut mind.plans,
                    &plan
                        .map(|location| format!("{trigger}  @ {location}"))
                        .unwrap_or(trigger),
                );
                mind.intentions.push(intention);
                mind.stacks.entry(intention).or_default().push((depth, at));
            }
            Event::Pop { intention, depth } => mind.cut(intention, depth, step),
            Event::Print { text } => _ = open(&mut mind.output, &text),
            Event::Act { action } => _ = open(&mut mind.output, &format!("does {action}")),
            Event::Record { result } => _ = open(&mut mind.output, &format!("records {result}")),
            Event::Input { line } => _ = open(&mut mind.output, &format!("is told {line}")),
            Event::Warn { text } | Event::Fail { text } => {
                _ = open(&mut mind.output, &format!("⚠ {text}"))
            }
            Event::End => {
                let stretches = mind
                    .beliefs
                    .iter_mut()
                    .chain(&mut mind.enabled)
                    .chain(&mut mind.plans);
                stretches
                    .filter(|(_, until, _)| *until == 0)
                    .for_each(|(_, until, _)| *until = step);
                (mind.believed, mind.sendable, mind.stacks) = Default::default();
                open(&mut mind.output, "⚠ the agent has ended");
            }
            _ => {}
        }
    }

    pub fn html(self) -> String {
        let Page {
            run,
            minds,
            mut texts,
            clock,
        } = self;
        let sequence = run.sequence.finished();
        let flat = |stretches: &[Stretch]| {
            stretches
                .iter()
                .flat_map(|&(from, until, text)| [from, until, text])
                .collect::<Vec<_>>()
        };
        let messages: Vec<_> = sequence
            .messages
            .iter()
            .flat_map(|message| {
                [
                    message.from,
                    message.to,
                    texts.number(&message.label),
                    message.enactment.map_or(0, |id| id + 1),
                    message.is_reply.into(),
                ]
            })
            .collect();
        let marks: Vec<_> = sequence
            .marks
            .iter()
            .flat_map(|mark| {
                let (kind, subject) = match &mark.kind {
                    MarkKind::Send(id) => (0, *id),
                    MarkKind::Receive(id, Arrival::InOrder) => (1, *id),
                    MarkKind::Receive(id, Arrival::Overtaken) => (2, *id),
                    MarkKind::Receive(id, Arrival::Duplicate) => (3, *id),
                    MarkKind::Note(note) => {
                        (if note.is_fault { 4 } else { 5 }, texts.number(&note.text))
                    }
                };
                [kind, subject, mark.lifeline, mark.step]
            })
            .collect();
        let mind = |mind: &Mind| {
            json!({
                "beliefs": flat(&mind.beliefs), "enabled": flat(&mind.enabled), "plans": flat(&mind.plans),
                "intentions": mind.intentions, "output": flat(&mind.output),
            })
        };
        let data = json!({
            "title": sequence.title, "steps": run.steps, "clock": clock, "agents": run.agents.list, "lifelines": sequence.lifelines,
            "enactments": run.enactments.list, "messages": messages, "marks": marks, "texts": texts.list,
            "minds": minds.iter().map(mind).collect::<Vec<_>>(), "colours": (0..8).map(|number| super::svg::tone(number).0).collect::<Vec<_>>(),
        });
        // Without `<`, nothing in the data can end its element.
        let data = data.to_string().replace('<', "\\u003c");
        format!(
            "{}<script type=\"application/json\" id=\"data\">{data}</script>\n<script>\n{}</script>\n",
            include_str!("page.html"),
            include_str!("page.js")
        )
    }
}

/// Leaves out `source(self)` where it stands alone.
fn annotated(belief: String, annotations: &BTreeSet<String>) -> String {
    if annotations
        .iter()
        .all(|annotation| annotation == "source(self)")
    {
        return belief;
    }
    format!(
        "{belief}[{}]",
        annotations
            .iter()
            .map(String::as_str)
            .collect::<Vec<_>>()
            .join(",")
    )
}

impl Mind {
    /// Ends the plans of an intention from this depth up.
    fn cut(&mut self, intention: u64, depth: usize, step: usize) {
        let Some(stack) = self.stacks.get_mut(&intention) else {
            return;
        };
        while let Some((_, at)) = stack.pop_if(|(own, _)| *own >= depth) {
            self.plans[at].1 = step;
        }
        if stack.is_empty() {
            self.stacks.remove(&intention);
        }
    }
}
