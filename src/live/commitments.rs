//! `/commitments`: how an agent's commitments stand, as it judges them.

use std::collections::BTreeMap;

use serde::Serialize;

use super::door::{Door, aside};
use super::reply::{Reply, Served};
use super::values::Object;
use crate::describe;
use crate::term::Sym;

/// Times are milliseconds since 1970.
#[derive(Serialize)]
struct Instance<'a> {
    commitment: String,
    #[serde(flatten)]
    parties: Object,
    keys: Object,
    /// When it came to each.
    stages: BTreeMap<&'a str, u64>,
    deadline: Option<u64>,
}

pub(super) async fn commitments(door: &Door, name: Sym) -> Served {
    let portrait =
        door.ask(move |_, world| world.portrait(&name).ok_or_else(|| Reply::no_agent(&name)));
    let portrait = portrait.await?;
    aside(move || {
        let instances = describe::commitment_instances(&portrait.agent).map(|it| {
            let values = it
                .term
                .args()
                .iter()
                .map(|value| Some(value).filter(|it| !it.is_atom(&Sym::intern("nil"))));
            let mut arguments = it.parameters.iter().copied().zip(values);
            Instance {
                commitment: it.term.name().map(Sym::to_string).unwrap_or_default(),
                parties: Object::new(arguments.by_ref().take(2)),
                keys: Object::new(arguments),
                stages: it
                    .facts
                    .iter()
                    .map(|fact| (fact.stage.name(), fact.time))
                    .collect(),
                deadline: it.facts.iter().find_map(|fact| fact.deadline),
            }
        });
        Reply::json(&Vec::from_iter(instances))
    })
    .await
}
