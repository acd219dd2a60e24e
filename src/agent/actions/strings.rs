//! Actions on strings. Positions count characters.

use std::sync::Arc;

use super::action::{Action, Done, Perform, action};
use super::arguments::{index, of_action};
use super::context::Call;
use super::regex;
use super::text::Text;
use crate::agent::collections::Collections;
use crate::agent::cursor::Outcome;
use crate::agent::parse;
use crate::query::Error;
use crate::term::Term;

pub(super) const ACTIONS: &[Action] = &[
    action(
        ".lower_case Text, Lower",
        2..=2,
        "The text in lower case.",
        ".lower_case(\"École\", \"école\")",
        Perform::Pure(lower_case),
    ),
    action(
        ".upper_case Text, Upper",
        2..=2,
        "The text in upper case.",
        ".upper_case(abc, \"ABC\")",
        Perform::Pure(upper_case),
    ),
    action(
        ".replace Text, Pattern, Replacement, Result",
        4..=4,
        "Replaces every match of a Java regular expression. `$1` and `${name}` stand for its groups.",
        ".replace(\"a-b-c\", \"-\", \"+\", \"a+b+c\")",
        Perform::Pure(replace),
    ),
    action(
        ".substring Part, Text [, From [, To]]",
        2..=4,
        "Holds for each occurrence of the part, with its first and last position. An unbound part, or text, is cut out of the other.",
        ".substring(\"an\", \"banana\", 1); .substring(P, \"banana\", 1, 3); P == \"an\"",
        Perform::Pure(substring),
    ),
    action(
        ".term2string Term, String",
        2..=2,
        "Prints a term, or parses a string into an unbound one. Text that is no term becomes an atom.",
        ".term2string(f(1), \"f(1)\"); .term2string(T, \"g(2)\"); T == g(2)",
        Perform::ReadsCollections(term_to_string),
    ),
];

fn lower_case(call: &mut Call, args: &[Term]) -> Done {
    call.give(&args[1], Term::string(call.text(&args[0])?.to_lowercase()))
}

fn upper_case(call: &mut Call, args: &[Term]) -> Done {
    call.give(&args[1], Term::string(call.text(&args[0])?.to_uppercase()))
}

fn replace(call: &mut Call, args: &[Term]) -> Done {
    let regex = regex::compile(&call.text(&args[1])?)?;
    let replaced = call.replaced(&call.text(&args[0])?, &regex, &call.text(&args[2])?)?;
    call.give(&args[3], replaced)
}

/// Where the character at a position begins. The end of the text is a position too.
pub(super) fn offset(text: &str, position: usize) -> Option<usize> {
    match text.as_bytes().get(..position)?.is_ascii() {
        true => Some(position),
        false => (text.char_indices().map(|(at, _)| at).chain([text.len()])).nth(position),
    }
}

fn substring(call: &mut Call, args: &[Term]) -> Done {
    if let [part, whole, from, to @ ..] = args
        && (part.is_var() || whole.is_var())
        && from.as_number().is_some()
    {
        let (part, whole) = if whole.is_var() {
            (whole, part)
        } else {
            (part, whole)
        };
        let (whole, from) = (call.text(whole)?, index(from)?);
        let to = to.first().filter(|to| to.as_number().is_some());
        let to = to.map(index).transpose()?;
        let end = to.map_or(Some(whole.len()), |to| offset(&whole, to));
        let cut = offset(&whole, from).and_then(|start| whole.get(start..end?));
        let cut = cut.ok_or_else(|| {
            let length = whole.chars().count();
            Error::wrong_arguments(format!(
                "the text has {length} characters, and none from {from} to {}",
                to.unwrap_or(length)
            ))
        })?;
        return call.give(part, Term::string(cut));
    }
    let (part, whole) = (call.text(&args[0])?, call.text(&args[1])?);
    if args.len() == 2 {
        return Ok(whole.contains(&*part).into());
    }
    let (length, wanted) = (part.chars().count() as f64, args.len() - 2);
    let bounds = move |first: f64| [first, first + length - 1.0].map(Term::num);
    let places = occurrences(part.into(), whole.into())
        .map(move |at| Term::list(bounds(at as f64).into_iter().take(wanted)));
    Ok(Outcome::each(Term::list(args[2..].to_vec()), places))
}

/// The position of each, though they overlap.
fn occurrences(part: Arc<str>, whole: Arc<str>) -> impl Iterator<Item = usize> + Clone {
    let (mut byte, mut position) = (0, 0);
    std::iter::from_fn(move || {
        let rest = &whole[byte..];
        let (before, after) = rest.split_at(rest.find(&*part)?);
        byte += before.len() + after.chars().next()?.len_utf8();
        position += before.chars().count() + 1;
        Some(position - 1)
    })
}

fn term_to_string(call: &mut Call, collections: &Collections, args: &[Term]) -> Done {
    let [term, string] = [&args[0], &args[1]];
    if term.is_open() && !string.is_open() {
        let text = call.text(string)?;
        let parsed = parse::term(&text, call.limits).unwrap_or_else(|_| Term::atom(&text));
        let parsed = call.bindings.import(&parsed);
        return call.give(term, parsed);
    }
    if string.as_str().is_none() && !string.is_open() {
        return Err(of_action(Error::expected("a string", string)));
    }
    let text = Text::build(call.limits, |text| text.term(term, collections))?;
    call.give(string, Term::string(text))
}
