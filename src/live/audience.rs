//! The REPLs and pages that are attached: what they have yet to see, and whether one has paused the run.
//!
//! Each must keep asking for news. One that stops counts as gone, and its pause ends.

use std::collections::{HashMap, HashSet, VecDeque};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use tokio::sync::oneshot::{Receiver, Sender, channel};

use crate::scenario::Chronicle;
use crate::syntax::Diagnostic;
use crate::trace::Tracer;
use crate::world::step::Budget;
use crate::world::{Output, World, spoken};

const LONGEST_SILENCE: Duration = Duration::from_secs(5);
const MOST_ENTRIES: usize = 10_000;
const LONGEST_ENTRY: usize = 4000;

/// A number that a REPL or a page has made up for itself.
pub(super) type Visitor = u64;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum Kind {
    Print,
    Report,
    Delivery,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub kind: Kind,
    pub text: String,
}

/// The entries from the number `first` on.
#[derive(Serialize, Deserialize)]
pub(crate) struct Feed {
    pub first: u64,
    pub entries: Vec<Entry>,
    pub is_paused: bool,
}

struct Pause {
    by: Visitor,
    steps_left: u64,
    /// Hears the number of the last step.
    when_done: Option<Sender<u64>>,
}

pub(super) struct Audience {
    last_seen: HashMap<Visitor, Instant>,
    pause: Option<Pause>,
    pub chronicle: Chronicle,
    entries: VecDeque<Entry>,
    /// The number of the first of `entries`.
    first: u64,
    /// They wait for an entry.
    listeners: HashMap<Visitor, Sender<()>>,
    /// How many of the world's present outputs have been noted.
    noted: usize,
    pub render: fn(&Diagnostic) -> String,
    /// The visitors that are pages, and what records the run for them.
    pages: HashSet<Visitor>,
    tracer: Option<Tracer>,
    recordings: u64,
}

impl Audience {
    pub fn new(render: fn(&Diagnostic) -> String) -> Audience {
        Audience {
            last_seen: HashMap::new(),
            pause: None,
            chronicle: Chronicle::default(),
            entries: VecDeque::new(),
            first: 0,
            listeners: HashMap::new(),
            noted: 0,
            render,
            pages: HashSet::new(),
            tracer: None,
            recordings: 0,
        }
    }

    pub fn is_there(&self) -> bool {
        !self.last_seen.is_empty()
    }

    /// Agents report what they do only while someone is there, as that slows them.
    pub fn greet(&mut self, visitor: Visitor, world: &mut World) {
        if !self.is_there() {
            self.chronicle.forget();
            world.set_observed(true);
        }
        self.last_seen.insert(visitor, Instant::now());
    }

    /// Gives the recording with its number. A new one begins if there is none, or if that of the number `full` still runs.
    pub fn record_for(
        &mut self,
        page: Visitor,
        world: &mut World,
        full: Option<u64>,
        room: usize,
    ) -> (u64, Tracer) {
        self.pages.insert(page);
        self.tracer.take_if(|_| full == Some(self.recordings));
        self.recordings += u64::from(self.tracer.is_none());
        let tracer = self.tracer.get_or_insert_with(|| world.keep_records(room));
        (self.recordings, tracer.clone())
    }

    pub fn is_paused(&self) -> bool {
        self.pause.is_some()
    }

    pub fn part_with(&mut self, visitor: Visitor, world: &mut World) {
        self.last_seen.remove(&visitor);
        self.listeners.remove(&visitor);
        self.pause.take_if(|pause| pause.by == visitor);
        if self.pages.remove(&visitor) && self.pages.is_empty() {
            self.tracer = None;
            world.keep_no_records();
        }
        if !self.is_there() {
            world.set_observed(world.is_traced());
            self.chronicle.forget();
            self.first += std::mem::take(&mut self.entries).len() as u64;
        }
    }

    pub fn part_with_the_silent(&mut self, world: &mut World) {
        let silent = self
            .last_seen
            .iter()
            .filter(|(_, seen)| seen.elapsed() > LONGEST_SILENCE);
        for visitor in silent.map(|(visitor, _)| *visitor).collect::<Vec<_>>() {
            self.part_with(visitor, world);
        }
    }

    pub fn dismiss(&mut self) {
        (self.listeners, self.pause) = Default::default();
    }
}

/// News.
impl Audience {
    /// Notes the outputs that have come since the last call.
    pub fn overhear(&mut self, world: &World) {
        let noted = std::mem::replace(&mut self.noted, world.outputs().len());
        if !self.is_there() {
            return;
        }
        for output in world.outputs().iter().skip(noted) {
            let (kind, mut text) = match output {
                Output::Print(agent, line) => (Kind::Print, spoken(agent, line).to_string()),
                Output::Warning(warning) => (Kind::Report, (self.render)(warning)),
                Output::Failure(_, failure) => (Kind::Report, (self.render)(&failure.report)),
                Output::Transition(agent, transition)
                    if let Some(text) = self.chronicle.note(world.now(), agent, transition) =>
                {
                    (Kind::Delivery, text)
                }
                _ => continue,
            };
            if text.len() > LONGEST_ENTRY {
                text = format!("{}...", &text[..text.floor_char_boundary(LONGEST_ENTRY)]);
            }
            self.entries.push_back(Entry { kind, text });
            if self.entries.len() > MOST_ENTRIES {
                self.entries.pop_front();
                self.first += 1;
            }
            (self.listeners.drain()).for_each(|(_, listener)| _ = listener.send(()));
        }
    }

    /// The link has taken the world's outputs.
    pub fn begin_outputs(&mut self) {
        self.noted = 0;
    }

    /// With no number, from now on.
    pub fn feed(&self, from: Option<u64>) -> Feed {
        let end = self.first + self.entries.len() as u64;
        let first = from.unwrap_or(end).clamp(self.first, end);
        Feed {
            first,
            entries: self
                .entries
                .range((first - self.first) as usize..)
                .cloned()
                .collect(),
            is_paused: self.pause.is_some(),
        }
    }

    pub fn await_entry(&mut self, visitor: Visitor) -> Receiver<()> {
        let (sender, receiver) = channel();
        self.listeners.insert(visitor, sender);
        receiver
    }
}

/// Pausing and stepping.
impl Audience {
    /// Pauses after this many steps, or as soon as no agent has work.
    pub fn pause_after(&mut self, steps: u64, by: Visitor) -> Receiver<u64> {
        let (sender, receiver) = channel();
        self.pause = Some(Pause {
            by,
            steps_left: steps,
            when_done: Some(sender),
        });
        receiver
    }

    pub fn resume(&mut self) {
        self.pause = None;
    }

    /// Tells the REPL once its steps have been taken.
    pub fn end_steps_if_done(&mut self, world: &World) {
        if let Some(pause) = &mut self.pause
            && (pause.steps_left == 0 || !world.is_busy())
        {
            pause.steps_left = 0;
            let _ = pause
                .when_done
                .take()
                .map(|it| it.send(self.chronicle.step()));
        }
    }

    /// `None` while the run is paused.
    pub fn begin_round(&mut self) -> Option<Budget> {
        let mut budget = Budget::WHOLE_TURNS;
        if let Some(pause) = &mut self.pause {
            pause.steps_left = pause.steps_left.checked_sub(1)?;
            budget.cycles = 1;
        }
        self.chronicle.begin_round();
        Some(budget)
    }
}
