//! Actions on lists. Those that Jason also offers for strings take strings too.

use std::collections::BTreeSet;

use super::action::{Action, Done, MANY, Perform, action};
use super::arguments::{number, of_action, result};
use super::context::Call;
use super::regex;
use super::strings::offset;
use super::text::Text;
use crate::agent::collections::{Collections, Contents};
use crate::agent::cursor::Outcome;
use crate::agent::random::Random;
use crate::compile::Gathering;
use crate::query::Error;
use crate::term::{Function, Term};

pub(super) const ACTIONS: &[Action] = &[
    action(
        ".concat Part, ..., Whole",
        1..=MANY,
        "Joins lists into a list, or any other terms into a string.",
        ".concat([a], [b], [a, b]); .concat(\"n\", 1, \"n1\")",
        Perform::ReadsCollections(concat),
    ),
    action(
        ".delete What, List, Rest",
        3..=4,
        "Deletes the first item that unifies and those equal to it, the item at an index, or those from one index up to another. In a string, deletes characters, or the matches of a regular expression.",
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
        "Holds for each beginning of a list or string, longest first.",
        ".prefix([a], [a, b])",
        Perform::ReadsCollections(prefix),
    ),
    action(
        ".suffix Part, List",
        2..=2,
        "Holds for each ending of a list or string, longest first.",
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
    // A lone argument is both the part and the whole.
    let (parts, whole) = (&args[..(args.len() - 1).max(1)], &args[args.len() - 1]);
    if !parts[0].is_list() {
        let joined = Text::build(call.limits, |text| {
            parts.iter().try_for_each(|part| {
                match part.as_atom().and_then(|name| unquoted(name.as_str())) {
                    Some(name) => text.push(name),
                    None => text.plain(part, collections),
                }
            })
        })?;
        return match whole.is_open() || whole.as_str().is_some() {
            true => call.give(whole, Term::string(joined)),
            false => Ok((joined == call.text(whole)?).into()),
        };
    }
    result(whole, "a list", whole.is_list()).map_err(of_action)?;
    // An open list ends the whole, as in Jason. The last list is shared, not copied.
    let is_open = |part: &Term| part.is_list() && part.end().is_var();
    let last = parts[..parts.len() - 1].iter().position(is_open);
    let last = last.unwrap_or(parts.len() - 1);
    let size = |part: &Term| match collections.get(part) {
        Some(contents) => contents.len() as u64,
        None => u64::from(part.size()) - 1,
    };
    call.check_size(parts[..=last].iter().map(size).sum())?;
    let mut items = Vec::new();
    for (at, part) in parts.iter().enumerate() {
        if at < last || !part.is_list() {
            let more = call.items_of(collections, part)?;
            items.extend(more.into_iter().filter(|_| at <= last));
        }
    }
    let shared = Some(&parts[last]).filter(|part| part.is_list());
    let joined = Term::list_with_tail(items, shared.cloned().unwrap_or_default());
    call.give_whole(whole, joined)
}

fn unquoted(name: &str) -> Option<&str> {
    name.strip_prefix('\'')?.strip_suffix('\'')
}

fn delete(call: &mut Call, collections: &Collections, args: &[Term]) -> Done {
    let is_range = args.len() == 4 && args[..2].iter().all(|arg| arg.as_number().is_some());
    let (what, whole, rest) = match is_range {
        true => (&args[0], &args[2], &args[3]),
        false => (&args[0], &args[1], &args[2]),
    };
    let positions = what.as_number().map(|from| {
        let to = args[1].as_number().filter(|_| is_range);
        from as i64..to.map_or((from as i64).saturating_add(1), |to| to as i64)
    });
    let is_sequence = whole.is_list() || collections.get(whole).is_some();
    let left = match (positions, whole.as_str()) {
        (Some(positions), Some(text)) => {
            let [from, to] =
                [positions.start, positions.end].map(|at| offset(text, at.try_into().ok()?));
            match from.zip(to) {
                Some((from, to)) => Term::string([&text[..from], &text[to..]].concat()),
                None => whole.clone(),
            }
        }
        (Some(positions), None) if is_sequence => {
            let items = (0..).zip(call.items_of(collections, whole)?);
            Term::list(items.filter_map(|(at, item)| (!positions.contains(&at)).then_some(item)))
        }
        (None, None) if is_sequence => {
            // As in Jason, the first match binds the pattern for the items after it, but not for the plan.
            let mut items = call.items_of(collections, whole)?;
            let mark = call.bindings.mark();
            items.retain(|item| !call.bindings.try_unify(what, 0, item, 0));
            call.bindings.undo(mark);
            Term::list(items)
        }
        (None, string) if string.is_some() || what.as_str().is_some() => {
            let (pattern, whole) = (call.text(what)?, call.text(whole)?);
            match regex::compile(&pattern) {
                Ok(regex) if what.as_str().is_some() => call.replaced(&whole, &regex, "")?,
                _ => Term::string(whole.replace(&*pattern, "")),
            }
        }
        _ => return Err(of_action(Error::expected("a list or a string", whole))),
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
    length.map_or(Ok(Outcome::No), |length| call.give(&args[1], length))
}

fn member(_: &mut Call, collections: &Collections, args: &[Term]) -> Done {
    match collections.get(&args[1]) {
        Some(Contents::Set(items)) if args[0].is_ground() => {
            return Ok(items.contains(&args[0]).into());
        }
        Some(Contents::Ranked(counts, _)) if args[0].is_ground() => {
            return Ok(counts.contains_key(&args[0]).into());
        }
        Some(Contents::Queue(items)) if args[0].is_ground() => {
            return Ok(items.contains(&args[0]).into());
        }
        Some(contents) => return Ok(Outcome::fresh(args[0].clone(), contents.one_by_one())),
        None if !args[1].is_list() => return Err(Error::expected("a list", &args[1])),
        None => {}
    }
    Ok(Outcome::each(args[0].clone(), one_by_one(args[1].clone())))
}

fn one_by_one(mut list: Term) -> impl Iterator<Item = Term> + Clone {
    std::iter::from_fn(move || {
        let Term::Cons(cell) = std::mem::take(&mut list) else {
            return None;
        };
        list = cell.tail.clone();
        Some(cell.head.clone())
    })
}

fn characters(string: Term) -> impl Iterator<Item = Term> + Clone {
    let mut at = 0;
    std::iter::from_fn(move || {
        let next = string.as_str()?[at..].chars().next()?;
        at += next.len_utf8();
        Some(Term::string(next))
    })
}

fn nth(call: &mut Call, collections: &Collections, args: &[Term]) -> Done {
    let whole = &args[1];
    if args[0].is_open() {
        let pattern = Term::cons(args[0].clone(), args[2].clone());
        let pair = |(at, item): (usize, Term)| Term::cons(at.into(), item);
        return Ok(match whole {
            Term::Str(_) => Outcome::each(pattern, characters(whole.clone()).enumerate().map(pair)),
            Term::Cons(_) => {
                Outcome::each(pattern, one_by_one(whole.clone()).enumerate().map(pair))
            }
            _ => {
                let items = call.items_of(collections, whole)?;
                Outcome::each(pattern, items.into_iter().enumerate().map(pair))
            }
        });
    }
    let at = number(&args[0])?.trunc();
    let item = match (whole.as_str(), collections.get(whole)) {
        (Some(text), _) => offset(text, at as usize)
            .and_then(|start| text[start..].chars().next())
            .map(Term::string),
        (_, Some(contents)) => contents.nth(at as usize).map(|it| call.bindings.import(it)),
        _ if whole.is_list() => whole.items().nth(at as usize).cloned(),
        _ => return Err(Error::expected("a list", whole)),
    };
    let beyond = || Error::internal_action(format!("`{}` has no item {at}", args[1].brief()));
    call.give(&args[2], item.filter(|_| at >= 0.0).ok_or_else(beyond)?)
}

fn max(call: &mut Call, collections: &Collections, args: &[Term]) -> Done {
    if let Some(Contents::Set(items)) = collections.get(&args[0]) {
        return call.give_found(&args[1], items.get_max());
    }
    let greatest = call.items_of(collections, &args[0])?.into_iter().max();
    greatest.map_or(Ok(Outcome::No), |item| call.give(&args[1], item))
}

fn min(call: &mut Call, collections: &Collections, args: &[Term]) -> Done {
    if let Some(Contents::Set(items)) = collections.get(&args[0]) {
        return call.give_found(&args[1], items.get_min());
    }
    let least = call.items_of(collections, &args[0])?.into_iter().min();
    least.map_or(Ok(Outcome::No), |item| call.give(&args[1], item))
}

fn range(_: &mut Call, args: &[Term]) -> Done {
    let (from, to) = (number(&args[1])?.trunc(), number(&args[2])?.trunc());
    let step = args.get(3).map_or(Ok(1.0), number)?.trunc();
    if let Some(value) = args[0].as_number() {
        // As in Jason, a test pays no heed to the step.
        return Ok((from..=to).contains(&value.trunc()).into());
    }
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
        other => Term::string(call.text(other)?.chars().rev().collect::<String>()),
    };
    let (wanted, fits) = match reversed.is_list() {
        true => ("a list", args[1].is_list()),
        false => ("a string", args[1].as_str().is_some()),
    };
    call.give_whole(result(&args[1], wanted, fits)?, reversed)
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
    call.give_whole(&args[1], Term::list(items))
}

fn prefix(call: &mut Call, collections: &Collections, args: &[Term]) -> Done {
    stretches(call, collections, args, |length, _| {
        (0..=length).rev().map(|end| (0, end))
    })
}

fn suffix(call: &mut Call, collections: &Collections, args: &[Term]) -> Done {
    // The empty ending of an open list is not known.
    let open = usize::from(args[1].is_list() && args[1].end().is_var());
    stretches(call, collections, args, move |length, _| {
        (0..length + 1 - open).map(move |start| (start, length))
    })
}

fn sublist(call: &mut Call, collections: &Collections, args: &[Term]) -> Done {
    result(&args[0], "a list", args[0].is_list())?;
    if args[1].as_str().is_some() {
        return Err(Error::expected("a list", &args[1]));
    }
    stretches(call, collections, args, |length, wanted| {
        let (least, most) = wanted.map_or((1, length), |wanted| (wanted.max(1), wanted));
        let from = move |start: usize| {
            let ends = start + least..=length.min(start + most);
            ends.rev().map(move |end| (start, end))
        };
        (0..length).flat_map(from).chain([(0, 0)])
    })
}

/// The items or characters between each pair of bounds. Only stretches of the pattern's length are made, if it has one.
fn stretches<Bounds: Iterator<Item = (usize, usize)> + Clone + Send + 'static>(
    call: &mut Call,
    collections: &Collections,
    args: &[Term],
    bounds: impl FnOnce(usize, Option<usize>) -> Bounds,
) -> Done {
    let (pattern, whole) = (&args[0], &args[1]);
    let length = Function::Length.of_whole(pattern);
    result(pattern, "a list, a string", length.is_some())?;
    let length = length.filter(|_| !pattern.end().is_var());
    let length = length.map(|length| length as usize);
    let fits = move |(start, end): &(usize, usize)| length.is_none_or(|it| end - start == it);
    if let Some(text) = whole.as_str() {
        let characters: Vec<char> = text.chars().collect();
        let fitting = bounds(characters.len(), length).filter(fits);
        let cut = move |(start, end)| Term::string(String::from_iter(&characters[start..end]));
        return Ok(Outcome::each(pattern.clone(), fitting.map(cut)));
    }
    let items = call.items_of(collections, whole)?;
    let fitting = bounds(items.len(), length).filter(fits);
    let cut = move |(start, end)| Term::list(items[start..end].to_vec());
    Ok(Outcome::each(pattern.clone(), fitting.map(cut)))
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
    let set = result(&args[2], "a list", args[2].is_list())?;
    call.give(set, Term::list(operation(&a, &b)))
}
