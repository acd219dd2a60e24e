//! Actions on strings. Positions count characters.

use super::action::{Action, Done, Perform, action};
use super::arguments::{index, of_action, text};
use super::context::Call;
use super::regex;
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
    call.give(&args[1], Term::string(text(&args[0])?.to_lowercase()))
}

fn upper_case(call: &mut Call, args: &[Term]) -> Done {
    call.give(&args[1], Term::string(text(&args[0])?.to_uppercase()))
}

fn replace(call: &mut Call, args: &[Term]) -> Done {
    let regex = regex::compile(&text(&args[1])?)?;
    let replaced = call.replaced(&text(&args[0])?, &regex, &text(&args[2])?)?;
    call.give(&args[3], replaced)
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
        let characters: Vec<char> = text(whole)?.chars().collect();
        let from = index(from)?;
        let to = to.first().filter(|to| to.as_number().is_some());
        let to = to.map_or(Ok(characters.len()), index)?;
        let cut = characters.get(from..to).ok_or_else(|| {
            Error::wrong_arguments(format!(
                "the text has {} characters, and none from {from} to {to}",
                characters.len()
            ))
        })?;
        return call.give(part, Term::string(cut.iter().collect::<String>()));
    }
    let (part, whole) = (text(&args[0])?, text(&args[1])?);
    if args.len() == 2 {
        return Ok(whole.contains(&part).into());
    }
    let starts = whole
        .char_indices()
        .enumerate()
        .filter(|(_, (byte, _))| whole[*byte..].starts_with(&part));
    let (length, wanted) = (part.chars().count() as f64, &args[2..]);
    let bounds = |first: f64| [first, first + length - 1.0].map(Term::num);
    let places = starts.map(|(at, _)| Term::list(bounds(at as f64).into_iter().take(wanted.len())));
    Ok(Outcome::each(
        Term::list(wanted.to_vec()),
        places.collect::<Vec<_>>(),
    ))
}

fn term_to_string(call: &mut Call, collections: &Collections, args: &[Term]) -> Done {
    let [term, string] = [&args[0], &args[1]];
    if term.is_open() && !string.is_open() {
        let text = string.to_plain();
        let parsed = parse::term(&text, call.limits).unwrap_or_else(|_| Term::atom(&text));
        let parsed = call.bindings.import(&parsed);
        return call.give(term, parsed);
    }
    if string.as_str().is_none() && !string.is_open() {
        return Err(of_action(Error::expected("a string", string)));
    }
    let mut text = String::new();
    collections.shown(term).write_for_program(&mut text);
    call.give(string, Term::string(text))
}
