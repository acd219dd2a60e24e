//! The lines that a child writes, and what they mean.

use std::num::NonZeroU64;
use std::ops::RangeInclusive;

use serde::Deserialize;
use serde_json::Value;

use super::bridge_lines::BridgeLine;
use super::json::{from_json, parse};
use crate::agent::PerceptChange;
use crate::syntax::Diagnostic;
use crate::term::{Sym, Term};
use crate::trace::Picture;
use crate::world::{Change, Edit, When};

pub(super) const NEWEST_VERSION: u32 = 2;

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
enum Line {
    Ready {},
    Version {
        version: u32,
    },
    Batch {
        lines: Vec<Line>,
    },
    Percepts {
        agent: Option<String>,
        agents: Option<Vec<String>>,
        percepts: Vec<Value>,
    },
    Change {
        agent: Option<String>,
        agents: Option<Vec<String>>,
        #[serde(default)]
        remove: Vec<Value>,
        #[serde(default)]
        add: Vec<Value>,
    },
    Done {
        id: Option<u64>,
        count: Option<NonZeroU64>,
        #[serde(default)]
        ids: Vec<u64>,
        #[serde(default)]
        values: Vec<Value>,
        error: Option<String>,
    },
    WakeAfter {
        ms: f64,
        token: Option<u64>,
    },
    WakeAt {
        ms: f64,
        token: Option<u64>,
    },
    CancelWake {
        token: u64,
    },
    KeepAlive {
        value: bool,
    },
    Print {
        text: String,
    },
    Record {
        result: Value,
    },
    Draw {
        picture: Picture,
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
    Bridge {
        line: BridgeLine,
    },
}

pub(super) enum Reply {
    Ready,
    Version(u32),
    KeepAlive(bool),
    Change(Change),
    Answer(Answer),
}

/// What ends a call.
pub(super) enum Answer {
    /// With the number under which the child keeps further ones.
    Solutions(Vec<Vec<Value>>, Option<u64>),
    /// `None` if the name is that of no function.
    Value(Option<Term>),
    AsAction,
    Error(String),
    /// The child has ended the run instead.
    Ended,
}

/// `is_bridge` if the child is the Java bridge, which may say more.
pub(super) fn replies_in(line: &str, is_bridge: bool) -> Result<Vec<Reply>, String> {
    let mut reader = Reader {
        is_bridge,
        replies: Vec::new(),
    };
    reader.read(serde_json::from_str(line).map_err(|why| why.to_string())?)?;
    Ok(reader.replies)
}

/// What a line from an environment changes.
#[cfg(any(test, feature = "internals"))]
pub(crate) fn changes_in(line: &str) -> Result<Vec<Change>, String> {
    let change = |reply| match reply {
        Reply::Change(change) => Some(change),
        _ => None,
    };
    Ok(Vec::from_iter(
        replies_in(line, true)?.into_iter().filter_map(change),
    ))
}

struct Reader {
    is_bridge: bool,
    replies: Vec<Reply>,
}

impl Reader {
    fn read(&mut self, line: Line) -> Result<(), String> {
        let micros = |ms: f64| (ms * 1000.0) as u64;
        let reply = match line {
            Line::Batch { lines } => return lines.into_iter().try_for_each(|line| self.read(line)),
            Line::Ready {} => Reply::Ready,
            Line::Version {
                version: version @ 1..=NEWEST_VERSION,
            } => Reply::Version(version),
            Line::Version { .. } => {
                return Err(format!("the versions are 1 to {NEWEST_VERSION}"));
            }
            Line::KeepAlive { value } => Reply::KeepAlive(value),
            Line::Percepts {
                agent,
                agents,
                percepts,
            } => for_agents(agent, agents, Edit::Replace(self.percepts(&percepts)?)),
            Line::Change {
                agent,
                agents,
                remove,
                add,
            } => {
                let (removed, added) = (self.percepts(&remove)?, self.percepts(&add)?);
                for_agents(
                    agent,
                    agents,
                    Edit::Change(PerceptChange { removed, added }),
                )
            }
            Line::Done {
                id,
                count,
                ids,
                values,
                error,
            } => return self.done(ranges(id, count, ids)?, &values, error),
            Line::WakeAfter { ms, token } => Change::Wake(When::After(micros(ms)), token).into(),
            Line::WakeAt { ms, token } => Change::Wake(When::At(micros(ms)), token).into(),
            Line::CancelWake { token } => Change::CancelWake(token).into(),
            Line::Print { text } => Change::Print(None, text).into(),
            Line::Record { result } => Change::Record(literal(&result, false)?).into(),
            Line::Draw { picture } => Change::Draw(picture).into(),
            Line::Stop { status } => Change::Stop(status.unwrap_or(0)).into(),
            Line::Answers { answers } => Reply::Answer(Answer::Solutions(answers, None)),
            Line::Value { value } => Reply::Answer(Answer::Value(Some(from_json(&value)?))),
            Line::Error { error } => Reply::Answer(Answer::Error(error)),
            Line::Bridge { line } if self.is_bridge => match line {
                BridgeLine::Solutions { answers, more } => {
                    Reply::Answer(Answer::Solutions(answers, Some(more)))
                }
                BridgeLine::NoFunction => Reply::Answer(Answer::Value(None)),
                BridgeLine::Suspends => Reply::Answer(Answer::AsAction),
                BridgeLine::Does(deed) => deed.change().into(),
            },
            Line::Bridge { .. } => return Err("only the Java bridge may say that".into()),
        };
        self.replies.push(reply);
        Ok(())
    }

    fn done(
        &mut self,
        ranges: impl Iterator<Item = RangeInclusive<u64>>,
        values: &[Value],
        error: Option<String>,
    ) -> Result<(), String> {
        let values: Vec<Term> = values.iter().map(from_json).collect::<Result<_, _>>()?;
        let outcome = error.map_or(Ok(values), Err);
        let done = |ids| Reply::Change(Change::Done(ids, outcome.clone()));
        self.replies.extend(ranges.map(done));
        Ok(())
    }

    /// Jason lets a percept have variables. One of Java's that is no term here is left out, with a warning.
    fn percepts(&mut self, values: &[Value]) -> Result<Vec<Term>, String> {
        let mut percepts = Vec::with_capacity(values.len());
        for value in values {
            match literal(value, self.is_bridge) {
                Ok(percept) => percepts.push(percept),
                Err(why) if self.is_bridge => {
                    let warning = Diagnostic::warning(format!("a percept is left out: {why}"));
                    self.replies.push(Change::Report(warning.into()).into());
                }
                Err(why) => return Err(why),
            }
        }
        Ok(percepts)
    }
}

/// The actions that a `done` line names.
fn ranges(
    id: Option<u64>,
    count: Option<NonZeroU64>,
    ids: Vec<u64>,
) -> Result<impl Iterator<Item = RangeInclusive<u64>>, String> {
    if id.is_none() && (ids.is_empty() || count.is_some()) {
        return Err("missing field `id`".into());
    }
    let others = count.map_or(0, |count| count.get() - 1);
    let counted = id.map(|id| id..=id.saturating_add(others));
    Ok(counted.into_iter().chain(ids.into_iter().map(|id| id..=id)))
}

/// A string is AgentSpeak text.
fn literal(value: &Value, may_have_variables: bool) -> Result<Term, String> {
    match value.as_str().map_or_else(|| from_json(value), parse)? {
        literal if literal.is_literal() && (literal.is_ground() || may_have_variables) => {
            Ok(literal)
        }
        other => Err(format!(
            "`{}` is not a literal without variables",
            other.brief()
        )),
    }
}

impl From<Change> for Reply {
    fn from(change: Change) -> Reply {
        Reply::Change(change)
    }
}

fn for_agents(agent: Option<String>, agents: Option<Vec<String>>, edit: Edit) -> Reply {
    let is_common = agent.is_none() && agents.is_none();
    let names = agent.iter().chain(agents.iter().flatten());
    let names = (!is_common).then(|| names.map(|name| Sym::new(name)).collect());
    Change::Percepts(names, edit).into()
}
