//! The lines that are written to an environment.

use rustc_hash::FxHashMap;
use serde::Serialize;
use serde_json::{Map, Value};

use super::json::{to_json, to_json_with_names};
use crate::term::{Sym, Term};
use crate::world::{Moment, Stimulus};

/// What a project says of its environment, beside the program.
#[derive(Clone, Default)]
pub(crate) struct Setup {
    pub arguments: Vec<Value>,
    pub parameters: Map<String, Value>,
    /// The run goes on for as long as the child lives.
    pub keeps_alive: bool,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Request<'s> {
    Start {
        /// Always 1. A child that knows more says so.
        version: u32,
        agents: Vec<&'s str>,
        seed: u64,
        #[serde(skip_serializing_if = "<[_]>::is_empty")]
        arguments: &'s [Value],
        #[serde(skip_serializing_if = "Map::is_empty")]
        parameters: &'s Map<String, Value>,
    },
    Act {
        id: u64,
        agent: &'s str,
        action: Value,
    },
    /// In a crowd few actions differ, so each is written once.
    Acts {
        id: u64,
        agents: Vec<&'s str>,
        actions: Vec<usize>,
        terms: Vec<Value>,
    },
    Wake {
        #[serde(skip_serializing_if = "Option::is_none")]
        token: Option<u64>,
    },
    Born {
        agent: &'s str,
    },
    Gone {
        agent: &'s str,
    },
    Clauses {
        id: u64,
        clauses: Option<Vec<Value>>,
    },
    End,
    Batch {
        time: f64,
        #[serde(rename = "virtual")]
        is_virtual: bool,
        traced: bool,
        lines: Vec<Request<'s>>,
    },
}

impl<'s> Request<'s> {
    fn of(stimulus: &'s Stimulus, setup: &'s Setup) -> Request<'s> {
        match stimulus {
            Stimulus::Start { agents, seed } => Request::Start {
                version: 1,
                agents: agents.iter().map(Sym::as_str).collect(),
                seed: *seed,
                arguments: &setup.arguments,
                parameters: &setup.parameters,
            },
            Stimulus::Act { id, agent, action } => Request::Act {
                id: *id,
                agent: agent.as_str(),
                action: to_json(action),
            },
            Stimulus::Wake(token) => Request::Wake { token: *token },
            Stimulus::Born(agent) => Request::Born {
                agent: agent.as_str(),
            },
            Stimulus::Gone(agent) => Request::Gone {
                agent: agent.as_str(),
            },
            Stimulus::Clauses(id, clauses) => Request::clauses(*id, clauses.as_deref()),
            Stimulus::End => Request::End,
        }
    }

    fn clauses(id: u64, clauses: Option<&[Term]>) -> Request<'s> {
        let clauses = clauses.map(|all| all.iter().map(to_json).collect());
        Request::Clauses { id, clauses }
    }

    /// The actions that follow one another.
    fn acts(stimuli: &'s [Stimulus], is_bridge: bool) -> Request<'s> {
        let (mut first, mut agents, mut actions) = (None, Vec::new(), Vec::new());
        let (mut terms, mut places) = (Vec::new(), FxHashMap::default());
        for stimulus in stimuli {
            if let Stimulus::Act { id, agent, action } = stimulus {
                first.get_or_insert(*id);
                agents.push(agent.as_str());
                // Terms that differ only in the names of their variables are equal.
                let key = (action, if action.is_ground() { 0 } else { *id });
                actions.push(*places.entry(key).or_insert_with(|| {
                    terms.push(match is_bridge && !action.is_internal_action() {
                        true => to_json_with_names(action),
                        false => to_json(action),
                    });
                    terms.len() - 1
                }));
            }
        }
        Request::Acts {
            id: first.unwrap_or_default(),
            agents,
            actions,
            terms,
        }
    }

    fn line(&self) -> String {
        serde_json::to_string(self).expect("all keys are strings") + "\n"
    }
}

pub(super) fn single(stimulus: &Stimulus, setup: &Setup) -> String {
    Request::of(stimulus, setup).line()
}

pub(super) fn clauses(id: u64, clauses: Option<&[Term]>) -> String {
    Request::clauses(id, clauses).line()
}

pub(super) fn batch(
    stimuli: &[Stimulus],
    moment: Moment,
    setup: &Setup,
    is_bridge: bool,
) -> String {
    let is_act = |stimulus: &Stimulus| matches!(stimulus, Stimulus::Act { .. });
    let runs = stimuli.chunk_by(|one, next| is_act(one) && is_act(next));
    let lines = runs.map(|run| match is_act(&run[0]) {
        true => Request::acts(run, is_bridge),
        false => Request::of(&run[0], setup),
    });
    let batch = Request::Batch {
        time: moment.time as f64 / 1000.0,
        is_virtual: moment.is_virtual,
        traced: moment.is_traced,
        lines: lines.collect(),
    };
    batch.line()
}
