//! Actions on lists. Those that Jason also offers for strings take strings too.

use std::collections::BTreeSet;

use super::arguments::{index, number, text};
use super::{Action, Behaviour, MANY, Outcome, action, declare};
use crate::agent::code::Gathering;
use crate::agent::collections::Contents;
use crate::agent::cycle::Run;
use crate::agent::error::{Error, Fallible};
use crate::term::Term;

#[rustfmt::skip]
pub(super) const ACTIONS: &[Action] = &[
    action(".concat Part, ..., Whole", 2..=MANY, "Joins lists into a list, or any other terms into a string.",
        ".concat([a], [b], [a, b]); .concat(\"n\", 1, \"n1\")",
        concat),
    action(".delete What, List, Rest", 3..=4, "Deletes the first item that unifies and those equal to it, the item at an index, or those from one index up to another. In a string, deletes a substring or characters.",
        ".delete(a, [a, b, a], [b]); .delete(0, \"abc\", \"bc\"); .delete(1, 3, [a, b, c, d], [a, d])",
        delete),
    action(".empty Whole", 1..=1, "Holds for an empty list, string, set, queue or map.",
        ".empty([]); .empty(\"\")",
        |run, args| Ok((args[0] == Term::Nil || args[0].as_str() == Some("") || run.contents(&args[0]).is_some_and(|items| items.len() == 0)).into())),
    action(".length Whole, Number", 2..=2, "The length of a list, string, set, queue or map.",
        ".length([a, b], 2); .length(\"abc\", 3)",
        |run, args| {
            let length = run.contents(&args[0]).map(|items| items.len() as f64).or_else(|| crate::term::Function::Length.of_whole(&args[0]));
            run.give(&args[1], length.ok_or_else(|| Error::expected("a list or a string", &args[0]))?)
        }),
    action(".member Item, List", 2..=2, "Holds for each item of a list, set or queue.",
        ".member(X, [1, 2]); X == 1",
        member),
    action(".nth Index, List, Item", 3..=3, "Holds for each item of a list, or character of a string, with its index from 0.",
        ".nth(1, [a, b], b); .nth(I, [a, b], b); I == 1",
        nth),
    declare(".max List, Item", 2..=3, "The greatest item; or, as `.max(Template, Formula, Item)`, the greatest answer.",
        ".max([2, 7, 4], 7); .max(X, .member(X, [b, c]), c)",
        Behaviour::Gathers(Gathering::Greatest, Some(|run, args| extreme(run, args, |items| items.into_iter().max())))),
    declare(".min List, Item", 2..=3, "The least item; or, as `.min(Template, Formula, Item)`, the least answer.",
        ".min([2, 7, 4], 2)",
        Behaviour::Gathers(Gathering::Least, Some(|run, args| extreme(run, args, |items| items.into_iter().min())))),
    action(".range Number, From, To [, Step]", 3..=4, "Holds for each number from one bound to the other, both included.",
        ".findall(N, .range(N, 1, 5, 2), [1, 3, 5])",
        range),
    action(".reverse Whole, Reversed", 2..=2, "Reverses a list or a string.",
        ".reverse([1, 2], [2, 1]); .reverse(\"ab\", \"ba\")",
        |run, args| match &args[0] {
            list if list.is_list() => run.give(&args[1], Term::list_with_tail(list.items().cloned().collect::<Vec<_>>().into_iter().rev().collect(), list.end().clone())),
            other => run.give(&args[1], Term::string(text(other)?.chars().rev().collect::<String>())),
        }),
    action(".shuffle List, Shuffled", 2..=2, "The items in a random order.",
        ".shuffle([1, 2, 3], L); .sort(L, [1, 2, 3])",
        |run, args| {
            let mut items = run.items_of(&args[0])?;
            (1..items.len()).rev().for_each(|last| items.swap(last, run.state.random.below(last + 1)));
            run.give(&args[1], Term::list(items))
        }),
    action(".sort List, Sorted", 2..=2, "Sorts, keeping repeats: numbers, strings, lists, literals, then variables.",
        ".sort([b, 2, a, 2], [2, 2, a, b])",
        |run, args| {
            let mut items = run.items_of(&args[0])?;
            items.sort();
            run.give(&args[1], Term::list(items))
        }),
    action(".prefix Part, List", 2..=2, "Holds for each beginning of a list, longest first.",
        ".prefix([a], [a, b])",
        |run, args| stretches(run, args, |length| Box::new((0..=length).rev().map(|end| (0, end))))),
    action(".suffix Part, List", 2..=2, "Holds for each ending of a list, longest first.",
        ".suffix([b], [a, b])",
        |run, args| stretches(run, args, |length| Box::new((0..=length).map(move |start| (start, length))))),
    action(".sublist Part, List", 2..=2, "Holds for each unbroken stretch of a list.",
        ".sublist([b, c], [a, b, c, d])",
        |run, args| stretches(run, args, |length| {
            Box::new((0..length).flat_map(move |start| (start + 1..=length).rev().map(move |end| (start, end))).chain([(0, 0)]))
        })),
    action(".union A, B, Set", 3..=3, "The items of either list, sorted and without repeats.",
        ".union([c, a], [b, a], [a, b, c])",
        |run, args| combine(run, args, |a, b| a | b)),
    action(".intersection A, B, Set", 3..=3, "The items of both lists, sorted and without repeats.",
        ".intersection([c, a], [b, a], [a])",
        |run, args| combine(run, args, |a, b| a & b)),
    action(".difference A, B, Set", 3..=3, "The items of the first list only, sorted and without repeats.",
        ".difference([c, a], [b, a], [c])",
        |run, args| combine(run, args, |a, b| a - b)),
];

fn concat(run: &mut Run, args: &[Term]) -> Fallible<Outcome> {
    let (parts, whole) = (&args[..args.len() - 1], &args[args.len() - 1]);
    if !parts[0].is_list() {
        let mut joined = String::new();
        parts
            .iter()
            .for_each(|part| run.write_for_people(part, &mut joined));
        return run.give(whole, Term::string(joined));
    }
    // The last list is shared, not copied.
    let (copied, shared) =
        parts.split_at(parts.len() - usize::from(parts[parts.len() - 1].is_list()));
    let mut items = Vec::new();
    for part in copied {
        items.extend(run.items_of(part)?);
    }
    run.give(
        whole,
        Term::list_with_tail(items, shared.first().cloned().unwrap_or_default()),
    )
}

fn delete(run: &mut Run, args: &[Term]) -> Fallible<Outcome> {
    let (whole, rest) = (&args[args.len() - 2], &args[args.len() - 1]);
    let places = match args {
        [from, to, _, _] => Some(index(from)?..index(to)?),
        [Term::Num(_), ..] => Some(index(&args[0]).map_or(0..0, |at| at..at.saturating_add(1))),
        _ => None,
    };
    let left = match (places, whole.as_str()) {
        (Some(places), Some(whole)) => Term::string(
            whole
                .chars()
                .enumerate()
                .filter(|(at, _)| !places.contains(at))
                .map(|(_, c)| c)
                .collect::<String>(),
        ),
        (None, Some(whole)) => Term::string(whole.replace(&text(&args[0])?, "")),
        (Some(places), None) => Term::list(
            run.items_of(whole)?
                .into_iter()
                .enumerate()
                .filter(|(at, _)| !places.contains(at))
                .map(|(_, item)| item),
        ),
        (None, None) => {
            // As in Jason, the first match binds the pattern for the items after it.
            Term::list(
                run.items_of(whole)?
                    .into_iter()
                    .filter(|item| !run.bindings.try_unify(&args[0], 0, item, 0)),
            )
        }
    };
    run.give(rest, left)
}

fn member(run: &mut Run, args: &[Term]) -> Fallible<Outcome> {
    match run.contents(&args[1]) {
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

fn nth(run: &mut Run, args: &[Term]) -> Fallible<Outcome> {
    let items = |run: &mut Run| match args[1].as_str() {
        Some(text) => Ok(text.chars().map(Term::string).collect()),
        None => run.items_of(&args[1]),
    };
    if args[0].is_var() {
        let pairs = items(run)?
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
        false => items(run)?.into_iter().nth(at as usize),
    };
    item.map_or(Ok(Outcome::No), |item| run.give(&args[2], item))
}

fn extreme(run: &mut Run, args: &[Term], pick: fn(Vec<Term>) -> Option<Term>) -> Fallible<Outcome> {
    pick(run.items_of(&args[0])?).map_or(Ok(Outcome::No), |item| run.give(&args[1], item))
}

fn range(_: &mut Run, args: &[Term]) -> Fallible<Outcome> {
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

type Stretches = Box<dyn Iterator<Item = (usize, usize)>>;

fn stretches(run: &mut Run, args: &[Term], choose: fn(usize) -> Stretches) -> Fallible<Outcome> {
    let items = run.items_of(&args[1])?;
    let length =
        (args[0].is_list() && *args[0].end() == Term::Nil).then(|| args[0].items().count());
    let chosen = choose(items.len())
        .filter(move |(start, end)| length.is_none_or(|length| end - start == length));
    Ok(Outcome::each(
        args[0].clone(),
        chosen.map(move |(start, end)| Term::list(items[start..end].to_vec())),
    ))
}

fn combine(
    run: &mut Run,
    args: &[Term],
    operation: fn(&BTreeSet<Term>, &BTreeSet<Term>) -> BTreeSet<Term>,
) -> Fallible<Outcome> {
    let (a, b) = (
        run.items_of(&args[0])?.into_iter().collect(),
        run.items_of(&args[1])?.into_iter().collect(),
    );
    run.give(&args[2], Term::list(operation(&a, &b)))
}
