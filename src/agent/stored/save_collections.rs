//! What has changed in an agent's sets, queues and maps. Parts that two versions share are not visited.

use im::{OrdMap, OrdSet, ordmap, ordset};

use crate::agent::collections::{Collections, Contents};
use crate::snapshot::{Changes, CollectionChange, Queue};
use crate::term::Term;

pub(super) fn save_collections(old: &Collections, new: &Collections, changes: &mut Changes) {
    if old.shares_all_with(new) {
        return;
    }
    for (&handle, contents) in new.iter() {
        let (sets, maps) = (&mut changes.sets.sets, &mut changes.sets.maps);
        match (old.numbered(handle), contents) {
            (Some(Contents::Set(old)), Contents::Set(new)) if old.ptr_eq(new) => {}
            (Some(Contents::Set(old)), Contents::Set(new)) => sets.push(set(handle, old, new)),
            (_, Contents::Set(new)) => sets.push(set(handle, &OrdSet::new(), new)),
            (Some(Contents::Map(old)), Contents::Map(new)) if old.ptr_eq(new) => {}
            (Some(Contents::Map(old)), Contents::Map(new)) => maps.push(map(handle, old, new)),
            (_, Contents::Map(new)) => maps.push(map(handle, &OrdMap::new(), new)),
            (Some(Contents::Queue(old)), Contents::Queue(new)) if old.ptr_eq(new) => {}
            (Some(Contents::Ranked(old, _)), Contents::Ranked(new, _)) if old.ptr_eq(new) => {}
            (_, Contents::Queue(_) | Contents::Ranked(..)) => {
                let by_priority = matches!(contents, Contents::Ranked(..));
                let items = contents.to_vec();
                changes.queues.push((handle, Queue { items, by_priority }));
            }
        }
    }
}

fn set(handle: u64, old: &OrdSet<Term>, new: &OrdSet<Term>) -> CollectionChange<Term> {
    let (mut put, mut removed) = (Vec::new(), Vec::new());
    for difference in old.diff(new) {
        match difference {
            ordset::DiffItem::Add(member) => put.push(member.clone()),
            ordset::DiffItem::Remove(member) => removed.push(member.clone()),
        }
    }
    CollectionChange {
        handle,
        put,
        removed,
    }
}

fn map(
    handle: u64,
    old: &OrdMap<Term, Term>,
    new: &OrdMap<Term, Term>,
) -> CollectionChange<(Term, Term)> {
    let (mut put, mut removed) = (Vec::new(), Vec::new());
    for difference in old.diff(new) {
        match difference {
            ordmap::DiffItem::Add(key, value)
            | ordmap::DiffItem::Update {
                new: (key, value), ..
            } => put.push((key.clone(), value.clone())),
            ordmap::DiffItem::Remove(key, _) => removed.push(key.clone()),
        }
    }
    CollectionChange {
        handle,
        put,
        removed,
    }
}
