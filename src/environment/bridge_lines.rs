//! The lines that only the Java bridge writes. Both ends ship together, so they are no part of the public protocol.

use serde::Deserialize;
use serde_json::Value;

use super::json::from_json;
use crate::agent::Deed;
use crate::syntax::Diagnostic;
use crate::term::{Prefix, Sym, Term};
use crate::world::Change;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum BridgeLine {
    /// Answers a call, which may have more solutions under this number.
    Solutions {
        answers: Vec<Vec<Value>>,
        more: u64,
    },
    NoFunction,
    Suspends,
    Does(JavaDeed),
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum JavaDeed {
    Print {
        speaker: String,
        text: String,
    },
    Warn {
        text: String,
    },
    /// The environment could not be made. A `stop` follows.
    Fail {
        text: String,
        notes: Vec<String>,
    },
    Believe {
        agent: String,
        belief: Value,
    },
    Forget {
        agent: String,
        belief: Value,
    },
    Event {
        agent: String,
        prefix: String,
        literal: Value,
    },
    /// A built-in action, such as `.send`.
    Perform {
        agent: String,
        name: String,
        args: Vec<Value>,
    },
    Create {
        agent: String,
        source: Option<String>,
    },
    Kill {
        agent: String,
    },
    Clauses {
        id: u64,
        agent: String,
        like: Option<Value>,
    },
}

impl JavaDeed {
    /// One that makes no sense is a warning, as the rest of the program may well go on.
    pub fn change(self) -> Change {
        let warning =
            |why| Diagnostic::warning(format!("Java has made a term that cannot be used: {why}"));
        (self.try_change()).unwrap_or_else(|why| Change::Report(warning(why).into()))
    }

    fn try_change(self) -> Result<Change, String> {
        let deed = |agent: String, deed| Change::Deed(Sym::new(&agent), deed);
        Ok(match self {
            JavaDeed::Print { speaker, text } => Change::Print(Some(Sym::new(&speaker)), text),
            JavaDeed::Warn { text } => Change::Report(Diagnostic::warning(text).into()),
            JavaDeed::Fail { text, notes } => Change::Report(Box::new(Diagnostic {
                notes,
                ..Diagnostic::error(text)
            })),
            JavaDeed::Believe { agent, belief } => deed(agent, Deed::Believe(literal(&belief)?)),
            JavaDeed::Forget { agent, belief } => deed(agent, Deed::Forget(literal(&belief)?)),
            JavaDeed::Event {
                agent,
                prefix,
                literal: about,
            } => {
                let prefix = match prefix.as_str() {
                    "+" => Prefix::Add,
                    "-" => Prefix::Delete,
                    "+!" => Prefix::Goal,
                    "+?" => Prefix::TestGoal,
                    other => return Err(format!("an event that starts with `{other}`")),
                };
                deed(agent, Deed::Event(prefix, literal(&about)?))
            }
            JavaDeed::Perform { agent, name, args } => {
                let args = from_json(&args.into())?;
                let step = Term::structure(&Sym::new(&name), args.items().cloned());
                Change::Obey(Sym::new(&agent), step)
            }
            JavaDeed::Create { agent, source } => Change::Create(Sym::new(&agent), source),
            JavaDeed::Kill { agent } => Change::Kill(Sym::new(&agent)),
            JavaDeed::Clauses { id, agent, like } => {
                // It waits for an answer, so one that cannot be read gets all the clauses.
                let like = like.and_then(|like| literal(&like).ok());
                Change::AskClauses(id, Sym::new(&agent), like)
            }
        })
    }
}

fn literal(value: &Value) -> Result<Term, String> {
    match from_json(value)? {
        term if term.is_literal() && term.namespace().is_none_or(Term::is_ground) => Ok(term),
        other => Err(format!("`{}` is not a literal", other.brief())),
    }
}
