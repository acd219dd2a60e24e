//! Turns what happens in a world into lines of a trace.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::{Event, FORMAT, Header, Letter, Record, VERSION};
use crate::agent::{Agent, Effect, Message, Request, Transition};
use crate::syntax::Diagnostic;
use crate::system::World;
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

fn belief(is_added: bool, literal: &Term) -> Event {
    let (belief, annotations) = (
        text(&literal.without_annots()),
        literal.annots().items().map(text).collect(),
    );
    if is_added {
        Event::Believe {
            belief,
            annotations,
        }
    } else {
        Event::Forget {
            belief,
            annotations,
        }
    }
}

impl World {
    /// Writes how things stand, and from now on all that happens. [`World::end_trace`] must follow.
    pub fn begin_trace(&mut self, path: &Path) -> Result<(), Diagnostic> {
        if crate::system::is_source_name(path) {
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
            seed: self.seed,
        });
        (self.tracer, self.is_observed) = (Some(tracer), true);
        self.agents().for_each(|agent| self.trace_start(agent));
        Ok(())
    }

    pub fn end_trace(&mut self) -> Result<(), Diagnostic> {
        let Some(tracer) = self.tracer.take() else {
            return Ok(());
        };
        let mut sink = tracer.sink();
        sink.flush();
        sink.failure
            .as_ref()
            .map_or(Ok(()), |why| Err(cannot_write(&sink.path, why)))
    }

    pub(in crate::system) fn trace(&self, agent: &Sym, event: Event) {
        if let Some(tracer) = &self.tracer {
            tracer.line(&Record {
                time: self.clock.now(),
                agent: agent.as_str().into(),
                event,
            });
        }
    }

    pub(in crate::system) fn trace_start(&self, agent: &Agent) {
        if self.tracer.is_none() {
            return;
        }
        self.trace(
            agent.name(),
            Event::Start {
                roles: agent.role_names(),
            },
        );
        agent
            .recap()
            .iter()
            .for_each(|transition| self.trace_happening(agent.name(), transition));
    }

    #[cold]
    pub(in crate::system) fn trace_effect(&self, agent: &Sym, effect: &Effect) {
        let event = match effect {
            Effect::Transition(transition) => return self.trace_happening(agent, transition),
            Effect::Send(message) => Event::Send {
                to: message.to.as_str().into(),
                letter: self.letter(agent, message),
            },
            Effect::Print(line) => Event::Print { text: line.clone() },
            Effect::Warning(warning) => Event::Warn {
                text: warning.message.clone(),
            },
            Effect::Failure(failure) => Event::Fail {
                text: failure.report.message.clone(),
            },
            Effect::Request { request, .. } => match &**request {
                Request::Act(action) => Event::Act {
                    action: text(action),
                },
                _ => return,
            },
            _ => return,
        };
        self.trace(agent, event);
    }

    fn trace_happening(&self, agent: &Sym, transition: &Transition) {
        let event = match transition {
            Transition::Belief { added, literal, .. } => belief(*added, literal),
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
                ref place,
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
                    plan: place.as_ref().map(ToString::to_string),
                }
            }
            &Transition::Popped { intention, depth } => Event::Pop { intention, depth },
            Transition::Received(message) => Event::Receive {
                from: message.from.as_str().into(),
                letter: self.letter(agent, message),
            },
            _ => return,
        };
        self.trace(agent, event);
    }

    fn letter(&self, witness: &Sym, message: &Message) -> Letter {
        Letter {
            id: message.id,
            content: text(&message.content),
            performative: message
                .instance
                .is_none()
                .then(|| message.performative.as_str().into()),
            reply_to: (message.reply_to != 0).then_some(message.reply_to),
            enactment: self.enactment(witness, message),
        }
    }

    fn enactment(&self, witness: &Sym, message: &Message) -> Option<String> {
        let instance = message.instance.as_ref()?;
        let agent = self.places[self.society.place_of(witness)? as usize]
            .agent
            .as_ref()?;
        let mut protocols = agent
            .program
            .roles
            .as_ref()?
            .adapters
            .iter()
            .map(|adapter| &adapter.protocol);
        let protocol =
            protocols.find(|protocol| protocol.name.atom == message.performative.as_str())?;
        let schema = protocol.schemas.get(instance.schema)?;
        // A key that some message lacks tells parts of one enactment apart.
        let is_shared = |key: &usize| protocol.schemas.iter().all(|schema| schema.carries(*key));
        let has_shared = protocol.keys().any(|key| is_shared(&key));
        let keys = protocol.keys().filter(|key| !has_shared || is_shared(key));
        let values = keys.filter_map(|key| instance.values.get(schema.position(key)?).cloned());
        Some(text(&Term::structure(&message.performative, values)))
    }
}
