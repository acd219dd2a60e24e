//! One record, as the cells of a table.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::environment::to_json;
use crate::term::Term;
use crate::world::Record;

/// Lists inside each other deeper than this are text.
const MAX_DEPTH: u32 = 20;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Row {
    pub time_ms: u64,
    pub agent: String,
    pub name: String,
    pub values: Vec<Value>,
}

impl From<Record> for Row {
    fn from(
        Record {
            time,
            agent,
            result,
        }: Record,
    ) -> Row {
        Row {
            time_ms: time / 1000,
            agent: agent.as_str().into(),
            name: result
                .without_annots()
                .edited(|it| it.args.clear())
                .to_string(),
            values: result.args().iter().map(|value| cell(value, 0)).collect(),
        }
    }
}

/// Numbers, strings, booleans and lists are JSON's own. Any other term is its text.
fn cell(term: &Term, depth: u32) -> Value {
    if term.is_list() && *term.end() == Term::Nil && depth < MAX_DEPTH {
        return term.items().map(|item| cell(item, depth + 1)).collect();
    }
    match term.as_compound().is_none().then(|| to_json(term)) {
        Some(value) if !value.is_object() => value,
        _ => term.to_string().into(),
    }
}
