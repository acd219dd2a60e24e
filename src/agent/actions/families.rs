//! Finds an action by its name, or by the id that the compiler was given for it.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::action::Action;
use super::{
    agents, beliefs, collections, goals, lists, messages, output, plans, strings, system, terms,
    testing, time,
};
use crate::compile::Builtin;

/// With their headings in the manual.
pub(crate) static FAMILIES: [(&str, &[Action]); 13] = [
    ("Beliefs", beliefs::ACTIONS),
    ("Goals and intentions", goals::ACTIONS),
    ("Plans", plans::ACTIONS),
    ("Lists", lists::ACTIONS),
    ("Strings", strings::ACTIONS),
    ("Terms", terms::ACTIONS),
    ("Messages", messages::ACTIONS),
    ("Agents and the directory", agents::ACTIONS),
    ("Time and chance", time::ACTIONS),
    ("System", system::ACTIONS),
    ("Output", output::ACTIONS),
    ("Sets, queues and maps", collections::ACTIONS),
    ("Testing", testing::ACTIONS),
];

pub(crate) fn all() -> impl Iterator<Item = &'static Action> {
    FAMILIES.iter().flat_map(|(_, actions)| actions.iter())
}

/// An id is the index of the family, then the index within it, a byte each.
fn id_of(name: &str) -> Option<u16> {
    static IDS: LazyLock<FxHashMap<&str, u16>> = LazyLock::new(|| {
        let families = (0_u8..).zip(&FAMILIES);
        let ids = families.flat_map(|(family, (_, actions))| {
            (0_u8..)
                .zip(*actions)
                .map(move |(index, action)| (action.name, u16::from_be_bytes([family, index])))
        });
        ids.collect()
    });
    // Jason also knows its actions by the name of their Java package.
    IDS.get(name.strip_prefix("jason.stdlib").unwrap_or(name))
        .copied()
}

#[inline]
pub(in crate::agent) fn by_id(id: u16) -> &'static Action {
    let [family, index] = id.to_be_bytes();
    &FAMILIES[usize::from(family)].1[usize::from(index)]
}

pub(crate) fn find(name: &str) -> Option<&'static Action> {
    id_of(name).map(by_id)
}

pub(in crate::agent) fn builtin(name: &str) -> Option<Builtin> {
    let id = id_of(name)?;
    let perform = &by_id(id).perform;
    Some(Builtin {
        id,
        form: perform.form(),
        access: perform.access(),
    })
}
