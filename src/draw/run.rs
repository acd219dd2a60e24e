//! The messages of a trace, each paired with its receptions.

use std::collections::{HashMap, HashSet, VecDeque};

use super::sequence::{Mark, MarkKind, Message, Note, Sequence};
use super::{Picture, no_such};
use crate::agent::Micros;
use crate::syntax::Diagnostic;
use crate::syntax::asl::tokens;
use crate::trace::{Event, Letter, Record};

/// In one sequence diagram, unless the user asks for more.
pub(crate) const MOST_MESSAGES: usize = 200;

/// Numbers names in order of first appearance.
#[derive(Default)]
pub(crate) struct Names {
    pub list: Vec<String>,
    numbers: HashMap<String, usize>,
}

impl Names {
    pub fn number(&mut self, name: &str) -> usize {
        self.numbers.get(name).copied().unwrap_or_else(|| {
            self.list.push(name.into());
            self.numbers.insert(name.into(), self.list.len() - 1);
            self.list.len() - 1
        })
    }
}

#[derive(Default)]
pub(crate) struct Run {
    /// Its marks are in the order of the trace.
    pub(super) sequence: Sequence,
    pub(super) agents: Names,
    pub(super) enactments: Names,
    pub(super) steps: usize,
    /// By sender, receiver and id: the latest message, and those under way.
    sent: HashMap<(usize, usize, u64), (usize, VecDeque<usize>)>,
    /// The step of each message.
    pub(super) sent_at: Vec<usize>,
    /// The agents that have started in this trace. The mail of others may well arrive where it cannot see.
    started: HashSet<usize>,
    epoch: Option<i64>,
    first_time: Option<Micros>,
    /// It must end with a line that says so, and has not.
    awaits_finish: bool,
}

/// What of a run to show.
pub(crate) struct Selection<'a> {
    /// Messages to or from any of these; all if there are none.
    pub agents: &'a [String],
    pub enactment: Option<&'a str>,
}

impl Run {
    pub fn new(title: &str) -> Run {
        Run {
            sequence: Sequence {
                title: title.into(),
                ..Sequence::default()
            },
            ..Run::default()
        }
    }

    pub(super) fn lifeline(&mut self, agent: &str) -> usize {
        let number = self.agents.number(agent);
        if number == self.sequence.lifelines.len() {
            self.sequence.lifelines.push(agent.into());
        }
        number
    }

    /// Gives its agent, and its message if it has one. `None` if it is about the whole run, and so is no step.
    pub fn take(&mut self, record: &Record) -> Option<(usize, Option<usize>)> {
        match &record.event {
            Event::Begin(beginning) => {
                (self.epoch, self.awaits_finish) = (beginning.epoch, beginning.epoch.is_some())
            }
            Event::Cut => self.awaits_finish = true,
            Event::Finish => self.awaits_finish = false,
            _ => {}
        }
        if record.agent.is_empty() {
            return None;
        }
        self.first_time.get_or_insert(record.time);
        let (agent, step, mut message) = (self.lifeline(&record.agent), self.steps, None);
        self.steps += 1;
        match &record.event {
            Event::Start { roles } => {
                self.started.insert(agent);
                let mut roles = Vec::from_iter(
                    roles
                        .iter()
                        .map(|role| role.rsplit('.').next().unwrap_or(role)),
                );
                roles.dedup();
                if !roles.is_empty() {
                    self.sequence.lifelines[agent] =
                        format!("{}/{}", record.agent, roles.join(","));
                }
            }
            Event::Send { to, letter } => {
                let to = self.lifeline(to);
                message = Some(self.send(step, agent, to, letter));
            }
            Event::Receive { from, letter } => {
                let key = (self.lifeline(from), agent, letter.id);
                // Its sender is on another node, or sent it before the trace began.
                if !self.sent.contains_key(&key) {
                    self.send(step, key.0, agent, letter);
                }
                message = (self.sent.get_mut(&key))
                    .map(|(latest, under_way)| under_way.pop_front().unwrap_or(*latest));
                message.inspect(|id| self.sequence.receive(step, *id));
            }
            Event::Fail { text } => {
                let text = text
                    .strip_prefix(&format!("[{}] ", record.agent))
                    .unwrap_or(text);
                self.sequence.note(step, agent, Note::fault(text.into()));
            }
            // That it is created or detached shows in the messages, and in its being pending.
            Event::Believe {
                belief,
                commitment_in: Some(enactment),
                ..
            } if !belief.starts_with("created(") && !belief.starts_with("detached(") => {
                let note = Note {
                    text: match self.deadline_in(record) {
                        Some(time) => {
                            format!("{belief}, due at {} s", (time / 1000) as f64 / 1000.0)
                        }
                        None => belief.clone(),
                    },
                    is_fault: belief.starts_with("violated("),
                    enactment: Some(self.enactments.number(enactment)),
                };
                self.sequence.note(step, agent, note);
            }
            _ => {}
        }
        Some((agent, message))
    }

    pub(super) fn is_cut(&self) -> bool {
        self.awaits_finish
    }

    /// An older trace, or one made by hand, may start no agent at all.
    pub(super) fn is_here(&self, agent: usize) -> bool {
        self.started.is_empty() || self.started.contains(&agent)
    }

    pub(super) fn since_beginning(&self, time: Micros) -> Micros {
        time.saturating_sub(self.first_time.unwrap_or(0))
    }

    /// Of a commitment that is pending, since the run began.
    pub(super) fn deadline_in(&self, record: &Record) -> Option<Micros> {
        let Event::Believe {
            belief,
            annotations,
            ..
        } = &record.event
        else {
            return None;
        };
        let millis = |name: &str| -> Option<i64> {
            annotations
                .iter()
                .find_map(|it| it.strip_prefix(name)?.strip_suffix(')')?.parse().ok())
        };
        // Without an epoch, the stage is taken to be new.
        let epoch = self
            .epoch
            .or_else(|| millis("time(")?.checked_sub((record.time / 1000) as i64))?;
        let due = millis("deadline(")
            .filter(|_| belief.starts_with("pending("))?
            .saturating_sub(epoch);
        Some(self.since_beginning((due.max(0) as Micros).saturating_mul(1000)))
    }

    /// The latest with this id.
    pub(super) fn message(&self, from: &str, to: &str, id: u64) -> Option<usize> {
        let [from, to] = [from, to].map(|name| self.agents.numbers.get(name).copied());
        Some(self.sent.get(&(from?, to?, id))?.0)
    }

    fn send(&mut self, step: usize, from: usize, to: usize, letter: &Letter) -> usize {
        let label = match &letter.performative {
            Some(performative) => format!("{performative}: {}", letter.content),
            None => letter.content.clone(),
        };
        let enactment = letter
            .enactment
            .as_ref()
            .map(|name| self.enactments.number(name));
        let id = self.sequence.send(
            step,
            Message {
                from,
                to,
                label,
                enactment,
                is_reply: letter.reply_to.is_some(),
                may_arrive_unseen: false,
            },
        );
        let (latest, under_way) = self.sent.entry((from, to, letter.id)).or_default();
        *latest = id;
        under_way.push_back(id);
        self.sent_at.push(step);
        id
    }

    /// The enactment of this name, or else those with this key value.
    fn enactments_called(&self, wanted: &str) -> Result<HashSet<usize>, Diagnostic> {
        let bare = |text: &str| text.trim().trim_matches('"').replace(", ", ",");
        let has_value = |name: &str| {
            let values = name
                .split_once('(')
                .and_then(|(_, values)| values.strip_suffix(')'));
            let values = values.unwrap_or_default();
            ([name, values].into_iter().chain(arguments(values))).any(|it| bare(it) == bare(wanted))
        };
        let names = &self.enactments.list;
        let found: HashSet<_> = (0..names.len())
            .filter(|&id| has_value(&names[id]))
            .collect();
        if found.is_empty() {
            Err(no_such(
                "enactment",
                wanted,
                names.iter().map(String::as_str),
            ))
        } else {
            Ok(found)
        }
    }

    fn agents_called(&self, names: &[String]) -> Result<HashSet<usize>, Diagnostic> {
        let known = || self.agents.list.iter().map(String::as_str);
        names
            .iter()
            .map(|name| {
                self.agents
                    .numbers
                    .get(name)
                    .copied()
                    .ok_or_else(|| no_such("agent", name, known()))
            })
            .collect()
    }

    pub(super) fn selected(&self, selection: &Selection) -> Result<Vec<usize>, Diagnostic> {
        let agents = self.agents_called(selection.agents)?;
        let enactments = selection
            .enactment
            .map(|name| self.enactments_called(name))
            .transpose()?;
        let is_wanted = |message: &Message| {
            (agents.is_empty() || agents.contains(&message.from) || agents.contains(&message.to))
                && enactments
                    .as_ref()
                    .is_none_or(|wanted| message.enactment.is_some_and(|id| wanted.contains(&id)))
        };
        Ok((0..self.sequence.messages.len())
            .filter(|&id| is_wanted(&self.sequence.messages[id]))
            .collect())
    }

    /// The first `limit` of the selected messages, on the lifelines that they touch.
    pub fn sequence_diagram(
        &self,
        selection: &Selection,
        limit: usize,
    ) -> Result<Picture, Diagnostic> {
        let (whole, mut ids) = (&self.sequence, self.selected(selection)?);
        let mut part = Sequence {
            title: format!("sd {}", whole.title),
            ..Sequence::default()
        };
        if ids.len() > limit {
            part.caption.push(format!(
                "The first {limit} of {} messages. Raise --limit, or draw an .html page, to see more.",
                ids.len()
            ));
            ids.truncate(limit);
        }
        let mut shown: Vec<usize> = ids
            .iter()
            .flat_map(|&id| [whole.messages[id].from, whole.messages[id].to])
            .collect();
        shown.extend(self.agents_called(selection.agents)?);
        if shown.is_empty() {
            part.caption.push("No message was sent.".into());
            shown.extend((0..whole.lifelines.len()).take(12));
        }
        shown.sort_unstable();
        shown.dedup();
        part.lifelines = shown
            .iter()
            .map(|&lifeline| whole.lifelines[lifeline].clone())
            .collect();
        let column = |lifeline: usize| shown.binary_search(&lifeline).ok();
        // A note after the cut would seem to come too early.
        let is_cut = part.caption.len() > usize::from(ids.is_empty());
        part.caption.extend(self.is_cut().then(|| {
            "The trace was cut short. A message that ends in dots was still under way.".into()
        }));
        let is_last =
            |mark: &&Mark| Some(&mark.kind) == ids.last().map(|&id| MarkKind::Send(id)).as_ref();
        let cut = whole
            .marks
            .iter()
            .filter(|_| is_cut)
            .find(is_last)
            .map(|mark| mark.step);
        let wanted = selection
            .enactment
            .map(|name| self.enactments_called(name))
            .transpose()?;
        let is_shown = |note: &Note, step: usize| match note.enactment {
            Some(own) => {
                cut.is_none_or(|cut| step < cut)
                    && wanted.as_ref().is_none_or(|it| it.contains(&own))
            }
            None => !is_cut && wanted.is_none(),
        };
        // Each message may change a commitment for both parties.
        let mut notes = limit.saturating_mul(2);
        for Mark {
            lifeline,
            step,
            kind,
        } in &whole.marks
        {
            match (kind, column(*lifeline)) {
                (MarkKind::Send(id), Some(from)) if ids.binary_search(id).is_ok() => {
                    let message = &whole.messages[*id];
                    part.send(
                        *step,
                        Message {
                            from,
                            to: column(message.to).unwrap_or(from),
                            may_arrive_unseen: self.is_cut() || !self.is_here(message.to),
                            ..message.clone()
                        },
                    );
                }
                (MarkKind::Receive(id, _), _) => ids
                    .binary_search(id)
                    .into_iter()
                    .for_each(|id| part.receive(*step, id)),
                (MarkKind::Note(note), Some(lifeline)) if notes > 0 && is_shown(note, *step) => {
                    notes -= 1;
                    part.note(*step, lifeline, note.clone());
                }
                _ => {}
            }
        }
        Ok(Picture::Sequence(part.finished()))
    }
}

/// Splits at the commas that are in no bracket and no string.
fn arguments(text: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0_usize;
    let commas = tokens(text, 0..text.len()).filter(move |token| {
        match token.text {
            "(" | "[" => depth += 1,
            ")" | "]" => depth = depth.saturating_sub(1),
            _ => {}
        }
        token.text == "," && depth == 0
    });
    let ends = commas.map(|comma| comma.start).chain([text.len()]);
    ends.scan(0, |start, end| {
        Some(&text[std::mem::replace(start, end + 1)..end])
    })
}
