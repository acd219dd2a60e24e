//! Background actions in a child process. Calls carry numbers, so their answers may come in any order.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Duration;

use crossbeam_channel::Sender;
use serde::Deserialize;
use serde_json::{Value, json};

use super::json::{instance_of, to_json};
use super::process::{Process, Program};
use crate::term::{Sym, Term};
use crate::threads::locked;
use crate::world::{Background, Cancel, Done, Supplier};

/// How often the reader of a silent child looks whether the run is over.
const LOOK: Duration = Duration::from_secs(1);

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
enum Reply {
    Answers { id: u64, answers: Vec<Vec<Value>> },
    Error { id: u64, error: String },
}

#[derive(Default)]
struct Exchange {
    /// `None` while no process runs.
    input: Option<Sender<String>>,
    calls_made: u64,
    unanswered: HashMap<u64, (Term, Done)>,
}

impl Exchange {
    /// If the child is gone, its reader says so.
    fn write(&self, message: &Value) {
        if let Some(input) = &self.input {
            let _ = input.send(format!("{message}\n"));
        }
    }
}

/// Supplies every name that starts with `package.`. A process starts whenever there is a call and none runs.
pub(crate) struct BackgroundChild {
    package: String,
    program: Program,
    is_repeatable: bool,
    exchange: Arc<Mutex<Exchange>>,
    reader: Mutex<Option<JoinHandle<()>>>,
}

impl BackgroundChild {
    pub fn new(package: &str, program: &Program, is_repeatable: bool) -> BackgroundChild {
        BackgroundChild {
            package: format!("{package}."),
            program: program.clone(),
            is_repeatable,
            exchange: Arc::default(),
            reader: Mutex::default(),
        }
    }

    fn start(&self) -> Result<Option<Sender<String>>, String> {
        let mut process = Process::start(&self.program).map_err(|error| error.message)?;
        let (input, exchange) = (process.take_input(), self.exchange.clone());
        let reader = std::thread::Builder::new().spawn(move || {
            let Err(why) = read_answers(&mut process, &exchange) else {
                return;
            };
            let mut exchange = locked(&exchange);
            exchange.input = None;
            for (_, (_, done)) in exchange.unanswered.drain() {
                done(Err(why.clone()));
            }
        });
        *locked(&self.reader) =
            Some(reader.map_err(|why| format!("cannot start a thread: {why}"))?);
        Ok(input)
    }
}

/// An error is the end of this process.
fn read_answers(process: &mut Process, exchange: &Mutex<Exchange>) -> Result<(), String> {
    while locked(exchange).input.is_some() {
        let Some(line) = process.read(LOOK).map_err(|error| error.message)? else {
            continue;
        };
        let reply = serde_json::from_str(&line);
        let reply = reply.map_err(|why| process.program.nonsense(&line, why).message)?;
        let (Reply::Answers { id, .. } | Reply::Error { id, .. }) = reply;
        // It may have been cancelled.
        let Some((call, done)) = locked(exchange).unanswered.remove(&id) else {
            continue;
        };
        let solution = match reply {
            Reply::Answers { answers, .. } => {
                (answers.first().map(|first| instance_of(&call, first))).transpose()
            }
            Reply::Error { error, .. } => Err(error),
        };
        done(solution.map_err(|why| format!("`{}`: {why}", call.brief())));
    }
    Ok(())
}

impl Supplier for BackgroundChild {
    fn supplies(&self, name: &str) -> bool {
        name.starts_with(&self.package)
    }

    fn background(&self) -> Option<&dyn Background> {
        Some(self)
    }
}

impl Background for BackgroundChild {
    fn begin(&self, agent: &Sym, call: &Term, done: Done) -> Cancel {
        let mut exchange = locked(&self.exchange);
        if exchange.input.is_none() {
            match self.start() {
                Ok(input) => exchange.input = input,
                Err(why) => {
                    done(Err(why));
                    return Box::new(|| {});
                }
            }
        }
        exchange.calls_made += 1;
        let (id, name) = (exchange.calls_made, call.name().map(Sym::as_str));
        let args: Vec<Value> = call.args().iter().map(to_json).collect();
        exchange.unanswered.insert(id, (call.clone(), done));
        exchange.write(
            &json!({ "type": "call", "id": id, "agent": agent.as_str(), "name": name, "args": args }),
        );
        let exchange = self.exchange.clone();
        Box::new(move || {
            let mut exchange = locked(&exchange);
            if exchange.unanswered.remove(&id).is_some() {
                exchange.write(&json!({ "type": "cancel", "id": id }));
            }
        })
    }

    fn timeout(&self) -> Duration {
        self.program.timeout
    }

    fn is_repeatable(&self) -> bool {
        self.is_repeatable
    }
}

impl Drop for BackgroundChild {
    fn drop(&mut self) {
        locked(&self.exchange).input = None;
        let _ = locked(&self.reader).take().map(JoinHandle::join);
    }
}
