//! Records what happens in a world: into a file, for the page of a live run, or both.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard};

use super::file::TraceFile;
use super::recap::recap;
use super::write::{effect_event, transition_event};
use super::{Beginning, Event, FORMAT, Header, Record, VERSION};
use crate::agent::{Agent, Effect, Micros, Stepping, Transition};
use crate::describe;
use crate::syntax::Diagnostic;
use crate::term::{Prefix, Span, Step, Sym};
use crate::threads::locked;

/// The text of a larger file is left out.
const LARGEST_SOURCE: usize = 4 << 20;

/// Copies of a world go on writing to one place.
#[derive(Clone, Default)]
pub(crate) struct Tracer(Arc<Mutex<Recorder>>);

#[derive(Default)]
struct Recorder {
    file: Option<TraceFile>,
    kept: Option<Kept>,
    /// The step that each agent is taking.
    steps: HashMap<Sym, Stepping>,
    /// The files whose text has been recorded.
    sources: HashSet<String>,
}

/// Records that wait for a live page to fetch them.
struct Kept {
    records: Vec<Record>,
    /// How many more may come. Those after that are dropped.
    room: usize,
}

impl Recorder {
    fn add(&mut self, record: Record) {
        self.file.iter_mut().for_each(|file| file.line(&record));
        if let Some(kept) = self.kept.as_mut().filter(|it| it.room > 0) {
            kept.room -= 1;
            kept.records.push(record);
        }
    }

    fn add_source(&mut self, time: Micros, span: &Span) {
        let source = &span.source;
        if source.text.len() <= LARGEST_SOURCE && !self.sources.contains(&source.name) {
            self.sources.insert(source.name.clone());
            let (file, text) = (source.name.clone(), source.text.clone());
            self.add(Record::new(time, "", Event::Source { file, text }));
        }
    }

    fn add_with_step(&mut self, mut record: Record, step: Option<Stepping>) {
        if let Some(step) = step {
            step.source
                .span()
                .inspect(|span| self.add_source(record.time, span));
            record.at = step.source.span().map(ToString::to_string);
            record.by = Some((step.intention, step.depth));
        }
        self.add(record);
    }
}

impl Tracer {
    fn recorder(&self) -> MutexGuard<'_, Recorder> {
        locked(&self.0)
    }

    /// Starts the file. [`Tracer::finish`] must follow.
    pub fn create(path: &Path, seed: u64, beginning: Beginning) -> Result<Tracer, Diagnostic> {
        let mut file = TraceFile::create(path)?;
        file.line(&Header {
            format: FORMAT.into(),
            version: VERSION,
            seed,
            beginning,
        });
        let tracer = Tracer::default();
        tracer.recorder().file = Some(file);
        Ok(tracer)
    }

    /// So that a run that waits, and is then interrupted, leaves all that it did.
    pub fn flush(&self) {
        self.recorder().file.iter_mut().for_each(TraceFile::flush);
    }

    pub fn finish(self, time: Micros) -> Result<(), Diagnostic> {
        self.record(time, "", Event::Finish);
        self.recorder()
            .file
            .take()
            .map_or(Ok(()), TraceFile::finish)
    }

    /// `agent` is empty for what concerns the whole run.
    pub fn record(&self, time: Micros, agent: &str, event: Event) {
        self.recorder().add(Record::new(time, agent, event));
    }

    /// Records the text of a file that some record refers to.
    pub fn source(&self, time: Micros, span: &Span) {
        self.recorder().add_source(time, span);
    }

    /// Writes that the agent exists, and all that it believes and intends so far.
    pub fn start(&self, time: Micros, agent: &Agent) {
        let roles = describe::role_names(agent);
        self.record(time, agent.name().as_str(), Event::Start { roles });
        for transition in recap(agent) {
            if let Transition::Pushed {
                span: Some(span), ..
            } = &transition
            {
                self.source(time, span);
            }
            if let Some(event) = transition_event(Some(agent), &transition) {
                self.record(time, agent.name().as_str(), event);
            }
        }
    }

    pub fn end(&self, time: Micros, agent: &Sym) {
        self.recorder().steps.remove(agent);
        self.record(time, agent.as_str(), Event::End);
    }

    /// `agent` is the one called `name`. It is `None` for the directory, the environment and an agent that has ended.
    #[cold]
    pub fn effect(&self, time: Micros, name: &Sym, agent: Option<&Agent>, effect: &Effect) {
        let mut recorder = self.recorder();
        let (mut step, mut event) = (
            recorder.steps.get(name).cloned(),
            effect_event(agent, effect),
        );
        match effect {
            Effect::Transition(transition) => match &**transition {
                Transition::Step(Some(new)) => {
                    if let Step::Prefixed(Prefix::Spawn, goal) = new.source.first_step().as_step() {
                        event = Some(Event::Spawn {
                            goal: goal.name().map(Sym::to_string).unwrap_or_default(),
                        });
                    }
                    step = Some(new.clone());
                    recorder.steps.insert(name.clone(), new.clone());
                }
                Transition::Step(None) | Transition::Received(_) => {
                    recorder.steps.remove(name);
                    step = None;
                }
                Transition::Pushed {
                    intention, span, ..
                } => {
                    span.iter().for_each(|span| recorder.add_source(time, span));
                    step.take_if(|it| it.intention != *intention);
                }
                // No step has brought a percept, or the end of a deadline.
                Transition::Belief { span: None, .. } | Transition::Popped { .. } => step = None,
                _ => {}
            },
            Effect::Warning(_) => step = None,
            _ => {}
        }
        if let Some(event) = event {
            recorder.add_with_step(Record::new(time, name.as_str(), event), step);
        }
    }
}

/// For the page of a live run.
#[cfg(feature = "http")]
impl Tracer {
    /// Keeps up to `room` records: first those that `recap` makes, and then all that are made here.
    pub fn keep(&self, room: usize, recap: impl FnOnce(&Tracer)) {
        // The file has all that already.
        let alone = Tracer::default();
        alone.recorder().kept = Some(Kept {
            records: Vec::new(),
            room,
        });
        recap(&alone);
        let (mut own, alone) = (self.recorder(), std::mem::take(&mut *alone.recorder()));
        own.kept = alone.kept;
        own.sources.clear();
    }

    /// The records since the last call, and whether there has been room for all.
    pub fn take_kept(&self) -> (Vec<Record>, bool) {
        let taken = |kept: &mut Kept| (std::mem::take(&mut kept.records), kept.room > 0);
        self.recorder().kept.as_mut().map(taken).unwrap_or_default()
    }

    /// Says whether there is still a file to write.
    pub fn keep_no_more(&self) -> bool {
        let mut recorder = self.recorder();
        recorder.kept = None;
        recorder.file.is_some()
    }
}
