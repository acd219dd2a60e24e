//! Turns what happens in a world into lines of a trace.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::recap::recap;
use super::{Event, FORMAT, Header, Letter, Picture, Record, VERSION};
use crate::agent::{Agent, Effect, Message, Micros, Request, Transition};
use crate::describe;
use crate::protocol::{ParameterId, Protocol};
use crate::syntax::Diagnostic;
use crate::term::{Sym, Term};

/// Only whole lines are written, about this many bytes at a time.
const BATCH: usize = 1 << 16;
/// A term with more parts is cut short: shared parts can make its text huge.
const LARGEST_TERM: u32 = 10_000;

/// Copies of a world go on writing to one file.
#[derive(Clone)]
pub(crate) struct Tracer(Arc<Mutex<Sink>>);

struct Sink {
    path: PathBuf,
    file: File,
    pending: Vec<u8>,
    failure: Option<std::io::Error>,
}

impl Tracer {
    fn sink(&self) -> MutexGuard<'_, Sink> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn line(&self, value: &impl serde::Serialize) {
        let mut sink = self.sink();
        // Strings and numbers always go into a vector.
        let _ = serde_json::to_writer(&mut sink.pending, value);
        sink.pending.push(b'\n');
        if sink.pending.len() >= BATCH {
            sink.flush();
        }
    }

    /// So that a run that waits, and is then interrupted, leaves all that it did.
    pub fn flush(&self) {
        self.sink().flush();
    }
}

impl Sink {
    fn flush(&mut self) {
        if self.failure.is_none() {
            self.failure = self.file.write_all(&self.pending).err();
        }
        self.pending.clear();
    }
}

fn cannot_write(path: &Path, why: &std::io::Error) -> Diagnostic {
    Diagnostic::error(format!("cannot write the trace {}: {why}", path.display()))
}

fn text(term: &Term) -> String {
    if term.size() > LARGEST_TERM {
        term.brief()
    } else {
        term.to_string()
    }
}

fn belief(agent: Option<&Agent>, is_added: bool, literal: &Term) -> Event {
    let belief = text(&literal.without_annots());
    let annotations = literal.annots().items().map(text).collect();
    if is_added {
        Event::Believe {
            belief,
            annotations,
            commitment_in: agent.and_then(|agent| enactment_of_commitment(agent, literal)),
        }
    } else {
        Event::Forget {
            belief,
            annotations,
        }
    }
}

impl Tracer {
    /// Starts the file. [`Tracer::finish`] must follow.
    pub fn create(path: &Path, seed: u64) -> Result<Tracer, Diagnostic> {
        if crate::sources::is_source_name(path) {
            let error = Diagnostic::error(format!(
                "{} is the name of a source file, not of a trace",
                path.display()
            ));
            return Err(error.hint("name the file to write, as in `--trace run.jsonl`"));
        }
        let file = File::create(path).map_err(|why| cannot_write(path, &why))?;
        let tracer = Tracer(Arc::new(Mutex::new(Sink {
            path: path.into(),
            file,
            pending: Vec::new(),
            failure: None,
        })));
        tracer.line(&Header {
            format: FORMAT.into(),
            version: VERSION,
            seed,
        });
        Ok(tracer)
    }

    /// Writes what is left, and reports the first failure to write.
    pub fn finish(self) -> Result<(), Diagnostic> {
        let mut sink = self.sink();
        sink.flush();
        sink.failure
            .as_ref()
            .map_or(Ok(()), |why| Err(cannot_write(&sink.path, why)))
    }

    fn record(&self, time: Micros, agent: &Sym, event: Event) {
        let agent = agent.as_str().into();
        self.line(&Record { time, agent, event });
    }

    /// Writes that the agent exists, and all that it believes and intends so far.
    pub fn start(&self, time: Micros, agent: &Agent) {
        let roles = describe::role_names(agent);
        self.record(time, agent.name(), Event::Start { roles });
        for transition in recap(agent) {
            if let Some(event) = transition_event(Some(agent), &transition) {
                self.record(time, agent.name(), event);
            }
        }
    }

    #[cfg(feature = "http")]
    pub fn input(&self, time: Micros, agent: &Sym, line: String) {
        self.record(time, agent, Event::Input { line });
    }

    pub fn picture(&self, time: Micros, painter: &Sym, picture: Picture) {
        self.record(time, painter, Event::Draw(picture));
    }

    pub fn end(&self, time: Micros, agent: &Sym) {
        self.record(time, agent, Event::End);
    }

    /// `agent` is the one called `name`. It is `None` for the directory, the environment and an agent that has ended.
    #[cold]
    pub fn effect(&self, time: Micros, name: &Sym, agent: Option<&Agent>, effect: &Effect) {
        if let Some(event) = effect_event(agent, effect) {
            self.record(time, name, event);
        }
    }
}

fn effect_event(agent: Option<&Agent>, effect: &Effect) -> Option<Event> {
    let event = match effect {
        Effect::Transition(transition) => return transition_event(agent, transition),
        Effect::Send(message) => Event::Send {
            to: message.to.as_str().into(),
            letter: letter(agent, message),
        },
        Effect::Print(line) | Effect::PrintAs(_, line) => Event::Print { text: line.clone() },
        Effect::Record(result) => Event::Record {
            result: text(result),
        },
        Effect::Warning(warning) => Event::Warn {
            text: warning.message.clone(),
        },
        Effect::Failure(failure) => Event::Fail {
            text: failure.report.message.clone(),
        },
        Effect::Request { request, .. } => match &**request {
            Request::Act(action) | Request::Call(action) => Event::Act {
                action: text(action),
            },
            _ => return None,
        },
        _ => return None,
    };
    Some(event)
}

fn transition_event(agent: Option<&Agent>, transition: &Transition) -> Option<Event> {
    let event = match transition {
        Transition::Belief { added, literal, .. } => belief(agent, *added, literal),
        Transition::Enabled {
            added: true,
            message,
        } => Event::Enable {
            message: text(message),
        },
        Transition::Enabled {
            added: false,
            message,
        } => Event::Disable {
            message: text(message),
        },
        &Transition::Pushed {
            intention,
            depth,
            ref trigger,
            ref span,
        } => {
            let trigger = if trigger.size() > LARGEST_TERM {
                trigger.brief()
            } else {
                crate::term::plan_text(trigger)
            };
            Event::Push {
                intention,
                depth,
                trigger,
                plan: span.as_ref().map(ToString::to_string),
            }
        }
        &Transition::Popped { intention, depth } => Event::Pop { intention, depth },
        Transition::Received(message) => Event::Receive {
            from: message.from.as_str().into(),
            letter: letter(agent, message),
        },
        _ => return None,
    };
    Some(event)
}

/// The line with which a trace starts an agent, but for its time.
#[cfg(feature = "python")]
pub(crate) fn start_of(agent: &Agent) -> Record {
    let roles = describe::role_names(agent);
    Record {
        time: 0,
        agent: agent.name().to_string(),
        event: Event::Start { roles },
    }
}

/// The lines of a message that is read at once, but for their time.
#[cfg(feature = "python")]
pub(crate) fn exchange_of(message: &Message, witness: Option<&Agent>) -> [Record; 2] {
    let (from, to) = (message.from.to_string(), message.to.to_string());
    let sent = Event::Send {
        to: to.clone(),
        letter: letter(witness, message),
    };
    let received = Event::Receive {
        from: from.clone(),
        letter: letter(witness, message),
    };
    [(from, sent), (to, received)].map(|(agent, event)| Record {
        time: 0,
        agent,
        event,
    })
}

fn letter(witness: Option<&Agent>, message: &Message) -> Letter {
    Letter {
        id: message.id,
        content: text(&message.content),
        performative: message
            .instance
            .is_none()
            .then(|| message.performative.as_str().into()),
        reply_to: (message.reply_to != 0).then_some(message.reply_to),
        enactment: enactment(witness, message),
    }
}

fn enactment(witness: Option<&Agent>, message: &Message) -> Option<String> {
    let instance = message.instance.as_ref()?;
    let mut protocols = witness?
        .program()
        .adapters()
        .iter()
        .map(|adapter| &adapter.protocol);
    let protocol =
        protocols.find(|protocol| protocol.name.atom == message.performative.as_str())?;
    let schema = protocol.schemas.get(instance.schema)?;
    Some(enactment_name(protocol, |key| {
        instance.values.get(schema.position(key)?)
    }))
}

fn enactment_of_commitment(agent: &Agent, belief: &Term) -> Option<String> {
    let roles = agent.program().roles()?;
    let (_, instance) = roles.stage_of(belief)?;
    roles.contracts.iter().find_map(|terms| {
        let keys = terms.keys_in(terms.place_of(instance)?, instance);
        let protocol = &roles.adapters[terms.protocol].protocol;
        Some(enactment_name(protocol, |key| {
            terms.contract.value_in(&keys, key)
        }))
    })
}

fn enactment_name<'t>(
    protocol: &Protocol,
    value_of: impl Fn(ParameterId) -> Option<&'t Term>,
) -> String {
    // A key that some message lacks tells parts of one enactment apart.
    let is_shared = |key: &usize| protocol.schemas.iter().all(|schema| schema.carries(*key));
    let has_shared = protocol.keys().any(|key| is_shared(&key));
    let keys = protocol.keys().filter(|key| !has_shared || is_shared(key));
    let values = keys.filter_map(|key| value_of(key).cloned());
    text(&Term::structure(&Sym::new(&protocol.name.atom), values))
}
