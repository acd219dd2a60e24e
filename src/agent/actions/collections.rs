//! Actions on sets, queues and maps, which change in place.

use std::ops::Bound;
use std::sync::LazyLock;

use super::action::{Action, Done, Perform, YES, action};
use super::context::Call;
use crate::agent::collections::{Collections, Contents};
use crate::agent::cursor::Outcome;
use crate::query::{Error, Fallible};
use crate::term::Term;

pub(super) const ACTIONS: &[Action] = &[
    action(
        ".set.create Set",
        1..=1,
        "A new, empty set.",
        ".set.create(S); .empty(S)",
        Perform::ChangesCollections(create_set),
    ),
    action(
        ".set.add Set, Item",
        2..=2,
        "Adds an item.",
        ".set.create(S); .set.add(S, a); .member(a, S)",
        Perform::ChangesCollections(|call, all, args| with_set(call, all, args, add)),
    ),
    action(
        ".set.add_all Set, Items",
        2..=2,
        "Adds the items of a list or collection.",
        ".set.create(S); .set.add_all(S, [a, b, a]); .length(S, 2)",
        Perform::ChangesCollections(|call, all, args| with_set(call, all, args, add_all)),
    ),
    action(
        ".set.remove Set, Item",
        2..=2,
        "Removes an item, if it is there.",
        ".set.create(S); .set.add(S, a); .set.remove(S, a); .empty(S)",
        Perform::ChangesCollections(|call, all, args| with_set(call, all, args, remove_item)),
    ),
    action(
        ".set.union Set, Items",
        2..=2,
        "The same as `.set.add_all`.",
        ".set.create(S); .set.union(S, [a]); .member(a, S)",
        Perform::ChangesCollections(|call, all, args| with_set(call, all, args, add_all)),
    ),
    action(
        ".set.intersection Set, Items",
        2..=2,
        "Keeps only these items.",
        ".set.create(S); .set.add_all(S, [a, b]); .set.intersection(S, [b, c]); .set.to_list(S, [b])",
        Perform::ChangesCollections(|call, all, args| with_set(call, all, args, intersect)),
    ),
    action(
        ".set.difference Set, Items",
        2..=2,
        "Removes these items.",
        ".set.create(S); .set.add_all(S, [a, b]); .set.difference(S, [b]); .set.to_list(S, [a])",
        Perform::ChangesCollections(|call, all, args| with_set(call, all, args, subtract)),
    ),
    action(
        ".set.copy Set, Copy",
        2..=2,
        "A new set with the same items.",
        ".set.create(S); .set.copy(S, T); .set.add(T, a); .empty(S)",
        Perform::ChangesCollections(|call, all, args| with_set(call, all, args, copy)),
    ),
    action(
        ".set.to_list Set, List",
        2..=2,
        "The items, sorted.",
        ".set.create(S); .set.add_all(S, [b, a]); .set.to_list(S, [a, b])",
        Perform::ReadsCollections(to_list),
    ),
    action(
        ".set.clear Set",
        1..=1,
        "Removes every item.",
        ".set.create(S); .set.add(S, a); .set.clear(S); .empty(S)",
        Perform::ChangesCollections(|call, all, args| with_set(call, all, args, clear)),
    ),
    action(
        ".queue.create Queue [, priority]",
        1..=2,
        "A new, empty queue: first in first out, or least first.",
        ".queue.create(Q, priority); .queue.add_all(Q, [2, 1]); .queue.head(Q, 1)",
        Perform::ChangesCollections(create_queue),
    ),
    action(
        ".queue.add Queue, Item",
        2..=2,
        "Adds an item.",
        ".queue.create(Q); .queue.add(Q, a); .length(Q, 1)",
        Perform::ChangesCollections(add),
    ),
    action(
        ".queue.add_all Queue, Items",
        2..=2,
        "Adds the items of a list or collection.",
        ".queue.create(Q); .queue.add_all(Q, [a, a]); .length(Q, 2)",
        Perform::ChangesCollections(add_all),
    ),
    action(
        ".queue.head Queue, Item",
        2..=2,
        "The next item; fails if there is none.",
        ".queue.create(Q); .queue.add_all(Q, [b, a]); .queue.head(Q, b)",
        Perform::ReadsCollections(head),
    ),
    action(
        ".queue.remove Queue, Item",
        2..=2,
        "Takes the next item out; fails if there is none.",
        ".queue.create(Q); .queue.add(Q, a); .queue.remove(Q, a); .empty(Q)",
        Perform::ChangesCollections(remove_head),
    ),
    action(
        ".queue.copy Queue, Copy",
        2..=2,
        "A new queue with the same items.",
        ".queue.create(Q); .queue.copy(Q, R); .queue.add(R, a); .empty(Q)",
        Perform::ChangesCollections(copy),
    ),
    action(
        ".queue.to_list Queue, List",
        2..=2,
        "The items, next first.",
        ".queue.create(Q); .queue.add_all(Q, [b, a]); .queue.to_list(Q, [b, a])",
        Perform::ReadsCollections(to_list),
    ),
    action(
        ".queue.clear Queue",
        1..=1,
        "Removes every item.",
        ".queue.create(Q); .queue.add(Q, a); .queue.clear(Q); .empty(Q)",
        Perform::ChangesCollections(clear),
    ),
    action(
        ".map.create Map",
        1..=1,
        "A new, empty map.",
        ".map.create(M); .empty(M)",
        Perform::ChangesCollections(create_map),
    ),
    action(
        ".map.put Map, Key, Value",
        3..=3,
        "Sets the value of a key.",
        ".map.create(M); .map.put(M, a, 1); .map.get(M, a, 1)",
        Perform::ChangesCollections(|call, all, args| with_map(call, all, args, put)),
    ),
    action(
        ".map.get Map, Key, Value [, Default]",
        3..=4,
        "The value of a key, or else the default.",
        ".map.create(M); .map.get(M, a, V, none); V == none",
        Perform::ReadsCollections(get),
    ),
    action(
        ".map.remove Map, Key, Value",
        3..=3,
        "Takes a key out, giving its value; fails if it is not there.",
        ".map.create(M); .map.put(M, a, 1); .map.remove(M, a, 1); .empty(M)",
        Perform::ChangesCollections(|call, all, args| with_map(call, all, args, remove_key)),
    ),
    action(
        ".map.key Map, Key",
        2..=2,
        "Holds for each key, in order.",
        ".map.create(M); .map.put(M, a, 1); .map.key(M, a)",
        Perform::ReadsCollections(keys),
    ),
    action(
        ".map.value Map, Value",
        2..=2,
        "Holds for each value, in the order of the keys.",
        ".map.create(M); .map.put(M, a, 1); .map.value(M, 1)",
        Perform::ReadsCollections(values),
    ),
    action(
        ".map.copy Map, Copy",
        2..=2,
        "A new map with the same entries.",
        ".map.create(M); .map.copy(M, N); .map.put(N, a, 1); .empty(M)",
        Perform::ChangesCollections(|call, all, args| with_map(call, all, args, copy)),
    ),
    action(
        ".map.clear Map",
        1..=1,
        "Removes every entry.",
        ".map.create(M); .map.put(M, a, 1); .map.clear(M); .empty(M)",
        Perform::ChangesCollections(|call, all, args| with_map(call, all, args, clear)),
    ),
];

const ANY: &str = "a set, queue or map";

fn contents<'c>(collections: &'c Collections, handle: &Term) -> Fallible<&'c Contents> {
    collections
        .get(handle)
        .ok_or_else(|| Error::expected(ANY, handle))
}

fn contents_mut<'c>(collections: &'c mut Collections, handle: &Term) -> Fallible<&'c mut Contents> {
    collections
        .get_mut(handle)
        .ok_or_else(|| Error::expected(ANY, handle))
}

fn set_mut<'c>(
    collections: &'c mut Collections,
    handle: &Term,
) -> Fallible<&'c mut im::OrdSet<Term>> {
    match contents_mut(collections, handle)? {
        Contents::Set(items) => Ok(items),
        _ => Err(Error::expected("a set", handle)),
    }
}

/// An unbound variable reads as an empty map.
fn map<'c>(collections: &'c Collections, handle: &Term) -> Fallible<&'c im::OrdMap<Term, Term>> {
    static EMPTY: LazyLock<im::OrdMap<Term, Term>> = LazyLock::new(im::OrdMap::new);
    if handle.is_var() {
        return Ok(&EMPTY);
    }
    match contents(collections, handle)? {
        Contents::Map(entries) => Ok(entries),
        _ => Err(Error::expected("a map", handle)),
    }
}

fn map_mut<'c>(
    collections: &'c mut Collections,
    handle: &Term,
) -> Fallible<&'c mut im::OrdMap<Term, Term>> {
    match contents_mut(collections, handle)? {
        Contents::Map(entries) => Ok(entries),
        _ => Err(Error::expected("a map", handle)),
    }
}

type Change = fn(&mut Call, &mut Collections, &[Term]) -> Done;

fn with_set(call: &mut Call, collections: &mut Collections, args: &[Term], change: Change) -> Done {
    creating(create_set, call, collections, args, change)
}

fn with_map(call: &mut Call, collections: &mut Collections, args: &[Term], change: Change) -> Done {
    creating(create_map, call, collections, args, change)
}

/// An unbound variable in the place of a set or map becomes a new one.
fn creating(
    create: Change,
    call: &mut Call,
    collections: &mut Collections,
    args: &[Term],
    change: Change,
) -> Done {
    if !args[0].is_var() {
        return change(call, collections, args);
    }
    create(call, collections, args)?;
    let args = call.bindings.resolve_all(args, 0);
    change(call, collections, &args)
}

fn create_set(call: &mut Call, collections: &mut Collections, args: &[Term]) -> Done {
    call.give(
        &args[0],
        collections.create(Contents::Set(Default::default())),
    )
}

fn create_queue(call: &mut Call, collections: &mut Collections, args: &[Term]) -> Done {
    let by_priority = args.get(1).is_some_and(|order| {
        order
            .to_name()
            .is_some_and(|name| name.as_str() == "priority")
    });
    call.give(
        &args[0],
        collections.create(Contents::queue(Vec::new(), by_priority)),
    )
}

fn create_map(call: &mut Call, collections: &mut Collections, args: &[Term]) -> Done {
    call.give(
        &args[0],
        collections.create(Contents::Map(Default::default())),
    )
}

fn copy(call: &mut Call, collections: &mut Collections, args: &[Term]) -> Done {
    let same = contents(collections, &args[0])?.clone();
    call.give(&args[1], collections.create(same))
}

fn add(call: &mut Call, collections: &mut Collections, args: &[Term]) -> Done {
    let item = call.bindings.export(&args[1], 0);
    match contents_mut(collections, &args[0])?.add(item) {
        true => YES,
        false => Err(Error::expected("a set or a queue", &args[0])),
    }
}

fn add_all(call: &mut Call, collections: &mut Collections, args: &[Term]) -> Done {
    call.items_of(collections, &args[1])?
        .into_iter()
        .try_for_each(|item| add(call, collections, &[args[0].clone(), item]).map(drop))
        .and(YES)
}

fn clear(_: &mut Call, collections: &mut Collections, args: &[Term]) -> Done {
    match contents_mut(collections, &args[0])? {
        Contents::Set(items) => items.clear(),
        Contents::Queue(items) => items.clear(),
        Contents::Ranked(counts, length) => (*counts, *length) = Default::default(),
        Contents::Map(entries) => entries.clear(),
    }
    YES
}

fn to_list(call: &mut Call, collections: &Collections, args: &[Term]) -> Done {
    let items = match args[0].is_var() {
        true => Vec::new(),
        false => {
            call.check_size(collections.get(&args[0]).map_or(0, Contents::len) as u64)?;
            call.items_of(collections, &args[0])?
        }
    };
    call.give(&args[1], Term::list(items))
}

fn remove_item(_: &mut Call, collections: &mut Collections, args: &[Term]) -> Done {
    set_mut(collections, &args[0])?.remove(&args[1]);
    YES
}

fn intersect(call: &mut Call, collections: &mut Collections, args: &[Term]) -> Done {
    let others = call.items_of(collections, &args[1])?;
    let items = set_mut(collections, &args[0])?;
    *items = others
        .into_iter()
        .filter(|other| items.contains(other))
        .collect();
    YES
}

fn subtract(call: &mut Call, collections: &mut Collections, args: &[Term]) -> Done {
    let others = call.items_of(collections, &args[1])?;
    let items = set_mut(collections, &args[0])?;
    others.iter().for_each(|other| drop(items.remove(other)));
    YES
}

fn head(call: &mut Call, collections: &Collections, args: &[Term]) -> Done {
    match contents(collections, &args[0])? {
        queue if queue.is_queue() => call.give_found(&args[1], queue.nth(0)),
        _ => Err(Error::expected("a queue", &args[0])),
    }
}

fn remove_head(call: &mut Call, collections: &mut Collections, args: &[Term]) -> Done {
    match contents_mut(collections, &args[0])? {
        queue if queue.is_queue() => call.give_found(&args[1], queue.pop().as_ref()),
        _ => Err(Error::expected("a queue", &args[0])),
    }
}

fn put(call: &mut Call, collections: &mut Collections, args: &[Term]) -> Done {
    let key = call.bindings.export(&args[1], 0);
    let value = call.bindings.export(&args[2], 0);
    map_mut(collections, &args[0])?.insert(key, value);
    YES
}

fn get(call: &mut Call, collections: &Collections, args: &[Term]) -> Done {
    let entries = map(collections, &args[0])?;
    match (entries.get(&args[1]), args.get(3)) {
        (None, Some(default)) => call.give(&args[2], default.clone()),
        (value, _) => call.give_found(&args[2], value),
    }
}

fn remove_key(call: &mut Call, collections: &mut Collections, args: &[Term]) -> Done {
    let value = map_mut(collections, &args[0])?.remove(&args[1]);
    call.give_found(&args[2], value.as_ref())
}

fn keys(_: &mut Call, collections: &Collections, args: &[Term]) -> Done {
    match map(collections, &args[0])? {
        entries if entries.contains_key(&args[1]) => YES,
        entries if is_surely_absent(&args[1], entries) => Ok(Outcome::No),
        entries => Ok(Outcome::fresh(
            args[1].clone(),
            in_order(entries).map(|(key, _)| key),
        )),
    }
}

/// For a key with no parts that the map lacks. It could still unify with itself with annotations,
/// which would come next, or with a variable, which would come last.
fn is_surely_absent(key: &Term, entries: &im::OrdMap<Term, Term>) -> bool {
    let is_alike = |(next, _): (&Term, _)| next.is_literal() && next.name() == key.name();
    matches!(key, Term::Num(_) | Term::Str(_) | Term::Atom(_))
        && !entries.get_next(key).is_some_and(is_alike)
        && !entries.get_max().is_some_and(|(last, _)| last.is_open())
}

fn values(_: &mut Call, collections: &Collections, args: &[Term]) -> Done {
    Ok(Outcome::fresh(
        args[1].clone(),
        in_order(map(collections, &args[0])?).map(|(_, value)| value),
    ))
}

/// The entries as they are now. Unlike the map's own iterator, this one can be copied with a search.
fn in_order(
    entries: &im::OrdMap<Term, Term>,
) -> impl Iterator<Item = (Term, Term)> + Clone + use<> {
    let entries = entries.clone();
    std::iter::successors(entries.get_min().cloned(), move |(key, _)| {
        let mut later = entries.range::<_, Term>((Bound::Excluded(key), Bound::Unbounded));
        later
            .next()
            .map(|(key, value)| (key.clone(), value.clone()))
    })
}
