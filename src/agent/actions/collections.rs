//! Actions on sets, queues and maps, which change in place.

use super::{Action, Outcome, YES, action};
use crate::agent::collections::Contents;
use crate::agent::cycle::Run;
use crate::agent::error::{Error, Fallible};
use crate::term::Term;

#[rustfmt::skip]
pub(super) const ACTIONS: &[Action] = &[
    action(".set.create Set", 1..=1, "A new, empty set.", ".set.create(S); .empty(S)",
        |run, args| create(run, &args[0], Contents::Set(Default::default()))),
    action(".set.add Set, Item", 2..=2, "Adds an item.", ".set.create(S); .set.add(S, a); .member(a, S)", add),
    action(".set.add_all Set, Items", 2..=2, "Adds the items of a list or collection.", ".set.create(S); .set.add_all(S, [a, b, a]); .length(S, 2)", add_all),
    action(".set.remove Set, Item", 2..=2, "Removes an item, if it is there.", ".set.create(S); .set.add(S, a); .set.remove(S, a); .empty(S)",
        |run, args| keep(run, &args[0], &Term::list([args[1].clone()]), false)),
    action(".set.union Set, Items", 2..=2, "The same as `.set.add_all`.", ".set.create(S); .set.union(S, [a]); .member(a, S)", add_all),
    action(".set.intersection Set, Items", 2..=2, "Keeps only these items.", ".set.create(S); .set.add_all(S, [a, b]); .set.intersection(S, [b, c]); .set.to_list(S, [b])",
        |run, args| keep(run, &args[0], &args[1], true)),
    action(".set.difference Set, Items", 2..=2, "Removes these items.", ".set.create(S); .set.add_all(S, [a, b]); .set.difference(S, [b]); .set.to_list(S, [a])",
        |run, args| keep(run, &args[0], &args[1], false)),
    action(".set.copy Set, Copy", 2..=2, "A new set with the same items.", ".set.create(S); .set.copy(S, T); .set.add(T, a); .empty(S)", copy),
    action(".set.to_list Set, List", 2..=2, "The items, sorted.", ".set.create(S); .set.add_all(S, [b, a]); .set.to_list(S, [a, b])", to_list),
    action(".set.clear Set", 1..=1, "Removes every item.", ".set.create(S); .set.add(S, a); .set.clear(S); .empty(S)", clear),
    action(".queue.create Queue [, priority]", 1..=2, "A new, empty queue: first in first out, or least first.", ".queue.create(Q, priority); .queue.add_all(Q, [2, 1]); .queue.head(Q, 1)",
        |run, args| create(run, &args[0], Contents::Queue { items: Default::default(), by_priority: args.get(1).is_some_and(|order| order.to_plain() == "priority") })),
    action(".queue.add Queue, Item", 2..=2, "Adds an item.", ".queue.create(Q); .queue.add(Q, a); .length(Q, 1)", add),
    action(".queue.add_all Queue, Items", 2..=2, "Adds the items of a list or collection.", ".queue.create(Q); .queue.add_all(Q, [a, a]); .length(Q, 2)", add_all),
    action(".queue.head Queue, Item", 2..=2, "The next item; fails if there is none.", ".queue.create(Q); .queue.add_all(Q, [b, a]); .queue.head(Q, b)",
        |run, args| head(run, args, false)),
    action(".queue.remove Queue, Item", 2..=2, "Takes the next item out; fails if there is none.", ".queue.create(Q); .queue.add(Q, a); .queue.remove(Q, a); .empty(Q)",
        |run, args| head(run, args, true)),
    action(".queue.copy Queue, Copy", 2..=2, "A new queue with the same items.", ".queue.create(Q); .queue.copy(Q, R); .queue.add(R, a); .empty(Q)", copy),
    action(".queue.to_list Queue, List", 2..=2, "The items, next first.", ".queue.create(Q); .queue.add_all(Q, [b, a]); .queue.to_list(Q, [b, a])", to_list),
    action(".queue.clear Queue", 1..=1, "Removes every item.", ".queue.create(Q); .queue.add(Q, a); .queue.clear(Q); .empty(Q)", clear),
    action(".map.create Map", 1..=1, "A new, empty map.", ".map.create(M); .empty(M)",
        |run, args| create(run, &args[0], Contents::Map(Default::default()))),
    action(".map.put Map, Key, Value", 3..=3, "Sets the value of a key.", ".map.create(M); .map.put(M, a, 1); .map.get(M, a, 1)",
        |run, args| {
            let (key, value) = (run.bindings.export(&args[1], 0), run.bindings.export(&args[2], 0));
            map(run, &args[0])?.insert(key, value);
            YES
        }),
    action(".map.get Map, Key, Value [, Default]", 3..=4, "The value of a key, or else the default.", ".map.create(M); .map.get(M, a, V, none); V == none",
        |run, args| match (map(run, &args[0])?.get(&args[1]).cloned(), args.get(3)) {
            (None, Some(default)) => run.give(&args[2], default.clone()),
            (value, _) => Ok(Outcome::fresh(args[2].clone(), value)),
        }),
    action(".map.remove Map, Key, Value", 3..=3, "Takes a key out, giving its value; fails if it is not there.", ".map.create(M); .map.put(M, a, 1); .map.remove(M, a, 1); .empty(M)",
        |run, args| Ok(Outcome::fresh(args[2].clone(), map(run, &args[0])?.remove(&args[1])))),
    action(".map.key Map, Key", 2..=2, "Holds for each key, in order.", ".map.create(M); .map.put(M, a, 1); .map.key(M, a)",
        |run, args| match map(run, &args[0])? {
            entries if entries.contains_key(&args[1]) => YES,
            entries => Ok(Outcome::fresh(args[1].clone(), entries.clone().into_iter().map(|(key, _)| key))),
        }),
    action(".map.value Map, Value", 2..=2, "Holds for each value, in the order of the keys.", ".map.create(M); .map.put(M, a, 1); .map.value(M, 1)",
        |run, args| Ok(Outcome::fresh(args[1].clone(), map(run, &args[0])?.clone().into_iter().map(|(_, value)| value)))),
    action(".map.copy Map, Copy", 2..=2, "A new map with the same entries.", ".map.create(M); .map.copy(M, N); .map.put(N, a, 1); .empty(M)", copy),
    action(".map.clear Map", 1..=1, "Removes every entry.", ".map.create(M); .map.put(M, a, 1); .map.clear(M); .empty(M)", clear),
];

fn create(run: &mut Run, result: &Term, contents: Contents) -> Fallible<Outcome> {
    let handle = run.state.rare().collections.create(contents);
    run.give(result, handle)
}

fn contents<'r>(run: &'r mut Run, handle: &Term) -> Fallible<&'r mut Contents> {
    run.state
        .rare()
        .collections
        .get_mut(handle)
        .ok_or_else(|| Error::expected("a set, queue or map", handle))
}

fn map<'r>(run: &'r mut Run, handle: &Term) -> Fallible<&'r mut im::OrdMap<Term, Term>> {
    match contents(run, handle)? {
        Contents::Map(entries) => Ok(entries),
        _ => Err(Error::expected("a map", handle)),
    }
}

fn add(run: &mut Run, args: &[Term]) -> Fallible<Outcome> {
    let item = run.bindings.export(&args[1], 0);
    match contents(run, &args[0])? {
        Contents::Set(items) => drop(items.insert(item)),
        Contents::Queue {
            items,
            by_priority: true,
        } => items.insert_ord(item),
        Contents::Queue { items, .. } => items.push_back(item),
        Contents::Map(_) => return Err(Error::expected("a set or a queue", &args[0])),
    }
    YES
}

fn add_all(run: &mut Run, args: &[Term]) -> Fallible<Outcome> {
    run.items_of(&args[1])?
        .into_iter()
        .try_for_each(|item| add(run, &[args[0].clone(), item]).map(drop))
        .and(YES)
}

/// Keeps the items of a set that are among `others`, or those that are not.
fn keep(run: &mut Run, set: &Term, others: &Term, among: bool) -> Fallible<Outcome> {
    let others = run.items_of(others)?;
    let Contents::Set(items) = contents(run, set)? else {
        return Err(Error::expected("a set", set));
    };
    if among {
        *items = others
            .into_iter()
            .filter(|other| items.contains(other))
            .collect();
    } else {
        others.iter().for_each(|other| drop(items.remove(other)));
    }
    YES
}

fn head(run: &mut Run, args: &[Term], removes: bool) -> Fallible<Outcome> {
    let Contents::Queue { items, .. } = contents(run, &args[0])? else {
        return Err(Error::expected("a queue", &args[0]));
    };
    Ok(Outcome::fresh(
        args[1].clone(),
        if removes {
            items.pop_front()
        } else {
            items.front().cloned()
        },
    ))
}

fn copy(run: &mut Run, args: &[Term]) -> Fallible<Outcome> {
    let same = contents(run, &args[0])?.clone();
    create(run, &args[1], same)
}

fn to_list(run: &mut Run, args: &[Term]) -> Fallible<Outcome> {
    let items = run.items_of(&args[0])?;
    run.give(&args[1], Term::list(items))
}

fn clear(run: &mut Run, args: &[Term]) -> Fallible<Outcome> {
    match contents(run, &args[0])? {
        Contents::Set(items) => items.clear(),
        Contents::Queue { items, .. } => items.clear(),
        Contents::Map(entries) => entries.clear(),
    }
    YES
}
