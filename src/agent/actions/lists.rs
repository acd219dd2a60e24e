//! Actions on lists. Those that Jason also offers for strings take strings too.

use std::collections::BTreeSet;

use super::action::{Action, Done, MANY, Perform, action};
use super::arguments::{index, number, text};
use super::context::Call;
use crate::agent::collections::{Collections, Contents};
use crate::agent::cursor::Outcome;
use crate::agent::random::Random;
use crate::compile::Gathering;
use crate::query::Error;
use crate::term::{Function, Term};

pub(super) const ACTIONS: &[Action] = &[
    action(
        ".concat Part, ..., Whole",
        2..=MANY,
        "Joins lists into a list, or any other terms into a string.",
        ".concat([a], [b], [a, b]); .concat(\"n\", 1, \"n1\")",
        Perform::ReadsCollections(concat),
    ),
    action(
        ".delete What, List, Rest",
        3..=4,
        "Deletes the first item that unifies and those equal to it, the item at an index, or those from one index up to another. In a string, deletes a substring or characters.",
        ".delete(a, [a, b, a], [b]); .delete(0, \"abc\", \"bc\"); .delete(1, 3, [a, b, c, d], [a, d])",
        Perform::ReadsCollections(delete),
    ),
    action(
        ".empty Whole",
        1..=1,
        "Holds for an empty list, string, set, queue or map.",
        ".empty([]); .empty(\"\")",
        Perform::ReadsCollections(empty),
    ),
    action(
        ".length Whole, Number",
        2..=2,
        "The length of a list, string, set, queue or map.",
        ".length([a, b], 2); .length(\"abc\", 3)",
        Perform::ReadsCollections(length),
    ),
    action(
        ".member Item, List",
        2..=2,
        "Holds for each item of a list, set or queue.",
        ".member(X, [1, 2]); X == 1",
        Perform::ReadsCollections(member),
    ),
    action(
        ".nth Index, List, Item",
        3..=3,
        "Holds for each item of a list, or character of a string, with its index from 0.",
        ".nth(1, [a, b], b); .nth(I, [a, b], b); I == 1",
        Perform::ReadsCollections(nth),
    ),
    action(
        ".max List, Item",
        2..=3,
        "The greatest item; or, as `.max(Template, Formula, Item)`, the greatest answer.",
        ".max([2, 7, 4], 7); .max(X, .member(X, [b, c]), c)",
        Perform::Gathers(Gathering::Greatest, Some(max)),
    ),
    action(
        ".min List, Item",
        2..=3,
        "The least item; or, as `.min(Template, Formula, Item)`, the least answer.",
        ".min([2, 7, 4], 2)",
        Perform::Gathers(Gathering::Least, Some(min)),
    ),
    action(
        ".range Number, From, To [, Step]",
        3..=4,
        "Holds for each number from one bound to the other, both included.",
        ".findall(N, .range(N, 1, 5, 2), [1, 3, 5])",
        Perform::Pure(range),
    ),
    action(
        ".reverse Whole, Reversed",
        2..=2,
        "Reverses a list or a string.",
        ".reverse([1, 2], [2, 1]); .reverse(\"ab\", \"ba\")",
        Perform::Pure(reverse),
    ),
    action(
        ".shuffle List, Shuffled",
        2..=2,
        "The items in a random order.",
        ".shuffle([1, 2, 3], L); .sort(L, [1, 2, 3])",
        Perform::Chance(shuffle),
    ),
    action(
        ".sort List, Sorted",
        2..=2,
        "Sorts, keeping repeats: numbers, strings, lists, literals, then variables.",
        ".sort([b, 2, a, 2], [2, 2, a, b])",
        Perform::ReadsCollections(sort),
    ),
    action(
        ".prefix Part, List",
        2..=2,
        "Holds for each beginning of a list, longest first.",
        ".prefix([a], [a, b])",
        Perform::ReadsCollections(prefix),
    ),
    action(
        ".suffix Part, List",
        2..=2,
        "Holds for each ending of a list, longest first.",
        ".suffix([b], [a, b])",
        Perform::ReadsCollections(suffix),
    ),
    action(
        ".sublist Part, List",
        2..=2,
        "Holds for each unbroken stretch of a list.",
        ".sublist([b, c], [a, b, c, d])",
        Perform::ReadsCollections(sublist),
    ),
    action(
        ".union A, B, Set",
        3..=3,
        "The items of either list, sorted and without repeats.",
        ".union([c, a], [b, a], [a, b, c])",
        Perform::ReadsCollections(union),
    ),
    action(
        ".intersection A, B, Set",
        3..=3,
        "The items of both lists, sorted and without repeats.",
        ".intersection([c, a], [b, a], [a])",
        Perform::ReadsCollections(intersection),
    ),
    action(
        ".difference A, B, Set",
        3..=3,
        "The items of the first list only, sorted and without repeats.",
        ".difference([c, a], [b, a], [c])",
        Perform::ReadsCollections(difference),
    ),
];

fn concat(call: &mut Call, collections: &Collections, args: &[Term]) -> Done {
    let (parts, whole) = (&args[..args.len() - 1], &args[args.len() - 1]);
    if !parts[0].is_list() {
        let mut joined = String::new();
        parts
            .iter()
            .for_each(|part| collections.write_plain(part, &mut joined));
        return call.give(whole, Term::string(joined));
    }
    // The last list is shared, not copied.
    let (copied, shared) =
        parts.split_at(parts.len() - usize::from(parts[parts.len() - 1].is_list()));
    let mut items = Vec::new();
    for part in copied {
        items.extend(call.items_of(collections, part)?);
    }
    call.give(
        whole,
        Term::list_with_tail(items, shared.first().cloned().unwrap_or_default()),
    )
}

fn delete(call: &mut Call, collections: &Collections, args: &[Term]) -> Done {
    let (whole, rest) = (&args[args.len() - 2], &args[args.len() - 1]);
    let positions = match args {
        [from, to, _, _] => Some(index(from)?..index(to)?),
        [Term::Num(_), ..] => Some(index(&args[0]).map_or(0..0, |at| at..at.saturating_add(1))),
        _ => None,
    };
    let left = match (positions, whole.as_str()) {
        (Some(positions), Some(whole)) => Term::string(
            whole
                .chars()
                .enumerate()
                .filter(|(at, _)| !positions.contains(at))
                .map(|(_, c)| c)
                .collect::<String>(),
        ),
        (None, Some(whole)) => Term::string(whole.replace(&text(&args[0])?, "")),
        (Some(positions), None) => Term::list(
            call.items_of(collections, whole)?
                .into_iter()
                .enumerate()
                .filter(|(at, _)| !positions.contains(at))
                .map(|(_, item)| item),
        ),
        (None, None) => {
            // As in Jason, the first match binds the pattern for the items after it.
            Term::list(
                call.items_of(collections, whole)?
                    .into_iter()
                    .filter(|item| !call.bindings.try_unify(&args[0], 0, item, 0)),
            )
        }
    };
    call.give(rest, left)
}

fn empty(_: &mut Call, collections: &Collections, args: &[Term]) -> Done {
    let is_empty_collection = collections
        .get(&args[0])
        .is_some_and(|items| items.len() == 0);
    Ok((args[0] == Term::Nil || args[0].as_str() == Some("") || is_empty_collection).into())
}

fn length(call: &mut Call, collections: &Collections, args: &[Term]) -> Done {
    let length = collections
        .get(&args[0])
        .map(|items| items.len() as f64)
        .or_else(|| Function::Length.of_whole(&args[0]));
    call.give(
        &args[1],
        length.ok_or_else(|| Error::expected("a list or a string", &args[0]))?,
    )
}

fn member(_: &mut Call, collections: &Collections, args: &[Term]) -> Done {
    match collections.get(&args[1]) {
        Some(Contents::Set(items)) if args[0].is_ground() && items.contains(&args[0]) => {
            return Ok(Outcome::Yes);
        }
        Some(contents) => return Ok(Outcome::fresh(args[0].clone(), contents.to_vec())),
        None if !args[1].is_list() => return Err(Error::expected("a list", &args[1])),
        None => {}
    }
    let mut rest = args[1].clone();
    let items = std::iter::from_fn(move || {
        let Term::Cons(cell) = std::mem::take(&mut rest) else {
            return None;
        };
        rest = cell.tail.clone();
        Some(cell.head.clone())
    });
    Ok(Outcome::each(args[0].clone(), items))
}

fn nth(call: &mut Call, collections: &Collections, args: &[Term]) -> Done {
    let items = |call: &mut Call| match args[1].as_str() {
        Some(text) => Ok(text.chars().map(Term::string).collect()),
        None => call.items_of(collections, &args[1]),
    };
    if args[0].is_var() {
        let pairs = items(call)?
            .into_iter()
            .enumerate()
            .map(|(at, item)| Term::cons(at.into(), item));
        return Ok(Outcome::each(
            Term::cons(args[0].clone(), args[2].clone()),
            pairs,
        ));
    }
    let at = number(&args[0])?;
    let item = match args[1].is_list() {
        _ if at < 0.0 => None,
        true => args[1].items().nth(at as usize).cloned(),
        false => items(call)?.into_iter().nth(at as usize),
    };
    item.map_or(Ok(Outcome::No), |item| call.give(&args[2], item))
}

fn max(call: &mut Call, collections: &Collections, args: &[Term]) -> Done {
    let greatest = call.items_of(collections, &args[0])?.into_iter().max();
    greatest.map_or(Ok(Outcome::No), |item| call.give(&args[1], item))
}

fn min(call: &mut Call, collections: &Collections, args: &[Term]) -> Done {
    let least = call.items_of(collections, &args[0])?.into_iter().min();
    least.map_or(Ok(Outcome::No), |item| call.give(&args[1], item))
}

fn range(_: &mut Call, args: &[Term]) -> Done {
    let (from, to) = (number(&args[1])?.trunc(), number(&args[2])?.trunc());
    let step = args.get(3).map_or(Ok(1.0), number)?.trunc();
    if step == 0.0 {
        return Err(Error::expected("a whole step other than 0", &args[3]));
    }
    let is_within = move |value: f64| {
        if step > 0.0 {
            from <= value && value <= to
        } else {
            to <= value && value <= from
        }
    };
    if let Some(value) = args[0].as_number() {
        return Ok((is_within(value) && (args.len() == 3 || (value - from) % step == 0.0)).into());
    }
    let values = (0_u64..)
        .map(move |count| from + count as f64 * step)
        .take_while(move |value| is_within(*value));
    Ok(Outcome::each(args[0].clone(), values.map(Term::num)))
}

fn reverse(call: &mut Call, args: &[Term]) -> Done {
    let reversed = match &args[0] {
        list if list.is_list() => list.items().fold(list.end().clone(), |rest, item| {
            Term::cons(item.clone(), rest)
        }),
        other => Term::string(text(other)?.chars().rev().collect::<String>()),
    };
    call.give(&args[1], reversed)
}

fn shuffle(call: &mut Call, collections: &Collections, random: &mut Random, args: &[Term]) -> Done {
    let mut items = call.items_of(collections, &args[0])?;
    (1..items.len())
        .rev()
        .for_each(|last| items.swap(last, random.below(last + 1)));
    call.give(&args[1], Term::list(items))
}

fn sort(call: &mut Call, collections: &Collections, args: &[Term]) -> Done {
    let mut items = call.items_of(collections, &args[0])?;
    items.sort();
    call.give(&args[1], Term::list(items))
}

fn prefix(call: &mut Call, collections: &Collections, args: &[Term]) -> Done {
    let items = call.items_of(collections, &args[1])?;
    let bounds = (0..=items.len()).rev().map(|end| (0, end));
    Ok(stretches(&args[0], items, bounds))
}

fn suffix(call: &mut Call, collections: &Collections, args: &[Term]) -> Done {
    let items = call.items_of(collections, &args[1])?;
    let length = items.len();
    Ok(stretches(
        &args[0],
        items,
        (0..=length).map(move |start| (start, length)),
    ))
}

fn sublist(call: &mut Call, collections: &Collections, args: &[Term]) -> Done {
    let items = call.items_of(collections, &args[1])?;
    let length = items.len();
    let bounds =
        (0..length).flat_map(move |start| (start + 1..=length).rev().map(move |end| (start, end)));
    Ok(stretches(&args[0], items, bounds.chain([(0, 0)])))
}

/// The items between each pair of bounds. Only stretches of the pattern's length are made, if it has one.
fn stretches(
    pattern: &Term,
    items: Vec<Term>,
    bounds: impl Iterator<Item = (usize, usize)> + Clone + Send + 'static,
) -> Outcome {
    let length =
        (pattern.is_list() && *pattern.end() == Term::Nil).then(|| pattern.items().count());
    let fitting =
        bounds.filter(move |(start, end)| length.is_none_or(|length| end - start == length));
    Outcome::each(
        pattern.clone(),
        fitting.map(move |(start, end)| Term::list(items[start..end].to_vec())),
    )
}

fn union(call: &mut Call, collections: &Collections, args: &[Term]) -> Done {
    combine(call, collections, args, |a, b| a | b)
}

fn intersection(call: &mut Call, collections: &Collections, args: &[Term]) -> Done {
    combine(call, collections, args, |a, b| a & b)
}

fn difference(call: &mut Call, collections: &Collections, args: &[Term]) -> Done {
    combine(call, collections, args, |a, b| a - b)
}

fn combine(
    call: &mut Call,
    collections: &Collections,
    args: &[Term],
    operation: fn(&BTreeSet<Term>, &BTreeSet<Term>) -> BTreeSet<Term>,
) -> Done {
    let a = call.items_of(collections, &args[0])?.into_iter().collect();
    let b = call.items_of(collections, &args[1])?.into_iter().collect();
    call.give(&args[2], Term::list(operation(&a, &b)))
}
