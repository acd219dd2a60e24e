//! Environments and internal actions in a child process, which speaks JSON lines.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::{Value, json};

use super::json::{from_json, instance_of, parse, to_json};
use super::process::{Process, Program};
use crate::syntax::{Diagnostic, Severity};
use crate::term::{Sym, Term};
use crate::world::{Backend, Bell, Change, Stimulus, Supplier};

const VERSION: u32 = 1;
/// A child that writes without pause still lets the agents run after this many bytes, and is timed.
const BYTES_AT_ONCE: usize = 256 << 10;

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
enum Reply {
    Ready {},
    Percepts {
        agent: Option<String>,
        percepts: Vec<Value>,
    },
    Done {
        id: u64,
        error: Option<String>,
    },
    WakeAfter {
        ms: f64,
    },
    Print {
        text: String,
    },
    Stop {
        status: Option<u8>,
    },
    Answers {
        answers: Vec<Vec<Value>>,
    },
    Value {
        value: Value,
    },
    Error {
        error: String,
    },
}

/// What a line from an environment says. `None` stands for `ready`.
pub(crate) fn change_in(line: &str) -> Result<Option<Change>, String> {
    let percept = |value: &Value| match value.as_str().map_or_else(|| from_json(value), parse)? {
        literal if literal.is_literal() && literal.is_ground() => Ok(literal),
        other => Err(format!(
            "`{}` is not a literal without variables",
            other.brief()
        )),
    };
    Ok(Some(
        match serde_json::from_str(line).map_err(|why| why.to_string())? {
            Reply::Ready {} => return Ok(None),
            Reply::Percepts { agent, percepts } => Change::Percepts(
                agent.as_deref().map(Sym::new),
                percepts.iter().map(percept).collect::<Result<_, _>>()?,
            ),
            Reply::Done { id, error } => Change::Done(id, error.map_or(Ok(()), Err)),
            Reply::WakeAfter { ms } => Change::WakeAfter((ms * 1000.0) as u64),
            Reply::Print { text } => Change::Print(text),
            Reply::Stop { status } => Change::Stop(status.unwrap_or(0)),
            Reply::Answers { .. } | Reply::Value { .. } | Reply::Error { .. } => {
                return Err("no internal action was called".into());
            }
        },
    ))
}

pub(crate) struct ChildEnvironment {
    process: Process,
    /// Stimuli that it has not yet answered with `ready`.
    unanswered: usize,
    working_since: Instant,
    last_heard: Instant,
    is_spontaneous: bool,
}

impl ChildEnvironment {
    pub fn start(program: &Program, is_spontaneous: bool) -> Result<ChildEnvironment, Diagnostic> {
        Ok(ChildEnvironment {
            process: Process::start(program)?,
            unanswered: 0,
            working_since: Instant::now(),
            last_heard: Instant::now(),
            is_spontaneous,
        })
    }

    fn understand(&mut self, line: &str) -> Result<Option<Change>, String> {
        let change = change_in(line)?;
        self.last_heard = Instant::now();
        if change.is_none() {
            self.unanswered = self.unanswered.checked_sub(1).ok_or("nothing was asked")?;
            self.working_since = Instant::now();
        }
        Ok(change)
    }
}

impl Backend for ChildEnvironment {
    fn send(&mut self, stimulus: Stimulus) {
        if self.unanswered == 0 {
            self.working_since = Instant::now();
        }
        self.unanswered += 1;
        self.process.write(&match stimulus {
            Stimulus::Start { agents, seed } => {
                let agents: Vec<&str> = agents.iter().map(Sym::as_str).collect();
                json!({ "type": "start", "version": VERSION, "agents": agents, "seed": seed })
            }
            Stimulus::Act { id, agent, action } => {
                json!({ "type": "act", "id": id, "agent": agent.as_str(), "action": to_json(&action) })
            }
            Stimulus::Wake => json!({ "type": "wake" }),
            Stimulus::Born(agent) => json!({ "type": "born", "agent": agent.as_str() }),
            Stimulus::Gone(agent) => json!({ "type": "gone", "agent": agent.as_str() }),
        });
    }

    fn receive(&mut self, mut wait: Duration, changes: &mut Vec<Change>) -> Result<(), Diagnostic> {
        let mut bytes = 0;
        while bytes < BYTES_AT_ONCE
            && let Some(line) = self.process.read(std::mem::take(&mut wait))?
        {
            bytes += line.len();
            changes.extend(
                self.understand(&line)
                    .map_err(|why| self.process.program.nonsense(&line, why))?,
            );
        }
        let program = &self.process.program;
        if self.is_working() && self.working_since.elapsed() > program.timeout {
            Err(program.too_slow())
        } else {
            Ok(())
        }
    }

    fn is_working(&self) -> bool {
        self.unanswered > 0
    }

    fn is_spontaneous(&self) -> bool {
        self.is_spontaneous
    }

    fn may_finish_later(&self) -> Result<bool, Diagnostic> {
        let program = &self.process.program;
        if self.last_heard.elapsed() <= program.timeout {
            return Ok(true);
        }
        let seconds = program.timeout.as_secs();
        let what = format!("has left an action unfinished, and has been silent for {seconds} s");
        Err(Diagnostic {
            severity: Severity::Warning,
            ..(program.error(&what)).hint("to wait longer, raise `timeout` beside its `command`")
        })
    }

    fn announce_by(&mut self, bell: &Bell) {
        self.process.announce_by(bell);
    }
}

/// Supplies every name that starts with `package.`. The process starts at the first call.
pub(crate) struct ChildActions {
    package: String,
    program: Program,
    /// `None` before the first call. After a failure, the reason.
    process: Mutex<Option<Result<Process, String>>>,
}

impl ChildActions {
    pub fn new(package: &str, program: &Program) -> ChildActions {
        ChildActions {
            package: format!("{package}."),
            program: program.clone(),
            process: Mutex::new(None),
        }
    }

    /// The outer error ends the process; the inner one is its own answer.
    fn ask(
        &self,
        process: &mut Process,
        agent: &Sym,
        call: &Term,
        is_function: bool,
    ) -> Result<Result<Vec<Term>, String>, Diagnostic> {
        let kind = if is_function { "function" } else { "call" };
        let args = call.args().iter().map(to_json).collect::<Vec<_>>();
        process.write(&json!({ "type": kind, "agent": agent.as_str(), "name": call.name().map(Sym::as_str), "args": args }));
        let line = process
            .read(self.program.timeout)?
            .ok_or_else(|| self.program.too_slow())?;
        let instance = |answer: &Vec<Value>| instance_of(call, answer);
        let answers = match serde_json::from_str(&line)
            .map_err(|why| self.program.nonsense(&line, why))?
        {
            Reply::Error { error } => return Ok(Err(format!("`{}`: {error}", call.brief()))),
            Reply::Value { value } if is_function => from_json(&value).map(|value| vec![value]),
            Reply::Answers { answers } if !is_function => answers.iter().map(instance).collect(),
            _ => Err(format!(
                "expected `{}` or `error`",
                if is_function { "value" } else { "answers" }
            )),
        };
        answers
            .map(Ok)
            .map_err(|why| self.program.nonsense(&line, why))
    }
}

impl Supplier for ChildActions {
    fn supplies(&self, name: &str) -> bool {
        name.starts_with(&self.package)
    }

    fn call(&self, agent: &Sym, call: &Term, is_function: bool) -> Result<Vec<Term>, String> {
        let mut held = self.process.lock().unwrap_or_else(PoisonError::into_inner);
        let state = held
            .get_or_insert_with(|| Process::start(&self.program).map_err(|error| error.message));
        self.ask(
            state.as_mut().map_err(|why| why.clone())?,
            agent,
            call,
            is_function,
        )
        .unwrap_or_else(|error| {
            *state = Err(error.message.clone());
            Err(error.message)
        })
    }
}
