//! One HTML page with a whole run in it: the sequence diagram, what each agent held at each moment, and why.
//!
//! The script is in several files, which share one scope. `tsconfig.json` lists them in order.

mod causes;
mod columns;
mod events;
mod stretches;

use serde_json::{Value, json};

use self::causes::Causes;
use self::columns::{Texts, column};
use self::events::{Entry, Kind};
use self::stretches::Stretches;
use super::run::Run;
use super::sequence::{Arrival, MarkKind};
use crate::agent::Micros;
use crate::trace::{Event, Picture, Record, TestFailure};

const SCRIPTS: [&str; 10] = [
    include_str!("text.js"),
    include_str!("run.js"),
    include_str!("layout.js"),
    include_str!("diagram.js"),
    include_str!("summary.js"),
    include_str!("why.js"),
    include_str!("state.js"),
    include_str!("results.js"),
    include_str!("live.js"),
    include_str!("main.js"),
];

pub(crate) struct Page {
    run: Run,
    /// One for each step of the run.
    entries: Vec<Entry>,
    stretches: Stretches,
    causes: Causes,
    texts: Texts,
    /// The steps at which the time changes, each with the time since the run began.
    clock: Vec<(usize, Micros)>,
    pictures: Vec<(usize, Picture)>,
    sources: serde_json::Map<String, Value>,
    /// A step, what the schedule chose then, and the message that this was about.
    choices: Vec<(usize, String, Option<usize>)>,
    failure: Option<TestFailure>,
}

impl Page {
    pub fn new(title: &str) -> Page {
        Page {
            run: Run::new(title),
            entries: Vec::new(),
            stretches: Stretches::default(),
            causes: Causes::default(),
            texts: Texts::default(),
            clock: Vec::new(),
            pictures: Vec::new(),
            sources: serde_json::Map::new(),
            choices: Vec::new(),
            failure: None,
        }
    }

    pub fn take(&mut self, record: Record) {
        let (step, subject) = (self.run.steps, self.run.take(&record));
        if let Some((agent, message)) = subject {
            let time = self.run.since_beginning(record.time);
            if self.clock.last().is_none_or(|(_, last)| *last != time) {
                self.clock.push((step, time));
            }
            let cause =
                self.causes
                    .of(step, agent, &record, message.map(|it| self.run.sent_at[it]));
            let held = self
                .stretches
                .take(step, agent, &record.event, &mut self.entries);
            let label = message.map(|it| (it, &*self.run.sequence.messages[it].label));
            let mut entry = Entry::of(&record, held, label, &mut self.texts);
            if entry.kind == Kind::Commitment {
                entry.subject = self
                    .run
                    .deadline_in(&record)
                    .map_or(0, |time| (time / 1000) as usize + 1);
            }
            self.entries.push(Entry {
                agent,
                cause: cause.map_or(0, |it| it + 1),
                ..entry
            });
        }
        match record.event {
            Event::Draw(picture) => self.pictures.push((step, picture)),
            Event::Source { file, text } => _ = self.sources.insert(file, text.into()),
            Event::Choice { text, message } => {
                let message = message.and_then(|(from, to, id)| self.run.message(&from, &to, id));
                self.choices.push((step, text, message));
            }
            Event::TestFailure(failure) => self.failure = Some(failure),
            _ => {}
        }
    }

    /// All that the script needs, as JSON. `run.js` describes it.
    pub fn data(&self) -> String {
        let (run, entries) = (&self.run, &self.entries);
        let sequence = run.sequence.clone().finished();
        let (marks, messages) = (&sequence.marks, &sequence.messages);
        let of_entries = |part: fn(&Entry) -> usize| column(entries.iter().map(part));
        let mut notes = Vec::new();
        let (kinds, subjects): (Vec<_>, Vec<_>) = (marks.iter().map(|mark| match &mark.kind {
            MarkKind::Send(id) => (0, *id),
            MarkKind::Receive(id, Arrival::InOrder) => (1, *id),
            MarkKind::Receive(id, Arrival::Overtaken) => (2, *id),
            MarkKind::Receive(id, Arrival::Duplicate) => (3, *id),
            MarkKind::Note(note) => {
                notes.push((&note.text, note.enactment.map_or(0, |id| id + 1)));
                (if note.is_fault { 4 } else { 5 }, notes.len() - 1)
            }
        }))
        .unzip();
        let data = json!({
            "title": sequence.title, "isCut": run.is_cut(), "agents": run.agents.list, "lifelines": sequence.lifelines,
            "isHere": Vec::from_iter((0..run.agents.list.len()).map(|it| run.is_here(it))),
            "enactments": run.enactments.list, "notes": notes, "pictures": self.pictures, "sources": self.sources,
            "choices": self.choices, "failure": self.failure, "clock": self.clock,
            "colours": Vec::from_iter((0..8).map(|number| super::svg::tone(number).0)),
            "text": self.texts.joined, "textEnds": column(self.texts.ends.iter().copied()),
            "events": {
                "kind": of_entries(|it| it.kind as usize), "agent": of_entries(|it| it.agent), "text": of_entries(|it| it.text),
                "subject": of_entries(|it| it.subject), "until": of_entries(|it| it.until), "cause": of_entries(|it| it.cause),
                "place": of_entries(|it| it.place), "plan": of_entries(|it| it.plan),
            },
            "messages": {
                "from": column(messages.iter().map(|it| it.from)), "to": column(messages.iter().map(|it| it.to)),
                "sentAt": column(run.sent_at.iter().copied()),
                "enactment": column(messages.iter().map(|it| it.enactment.map_or(0, |id| id + 1))),
                "isReply": column(messages.iter().map(|it| it.is_reply.into())),
            },
            "marks": {
                "kind": column(kinds.into_iter()), "subject": column(subjects.into_iter()),
                "lifeline": column(marks.iter().map(|it| it.lifeline)), "step": column(marks.iter().map(|it| it.step)),
            },
        });
        // Without `<`, nothing in the data can end its element.
        data.to_string().replace('<', "\\u003c")
    }

    pub fn html(&self) -> String {
        document(&self.data(), "'none'")
    }
}

/// The page of a live run, which fetches its data from where it came from.
#[cfg(feature = "http")]
pub(crate) fn live_html() -> String {
    document("null", "'self'")
}

fn document(data: &str, may_connect_to: &str) -> String {
    format!(
        "{}<style>\n{}</style>\n{}<script type=\"application/json\" id=\"data\">{data}</script>\n<script>\n\"use strict\";\n{}</script>\n",
        include_str!("head.html").replace("CONNECTIONS", may_connect_to),
        include_str!("page.css"),
        include_str!("body.html"),
        SCRIPTS.concat()
    )
}
