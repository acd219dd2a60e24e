//! Actions on strings. Positions count characters.

use super::action::{Action, Done, Perform, action};
use super::arguments::{index, regex, string, text};
use super::context::Call;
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
        "Replaces every match of a regular expression.",
        ".replace(\"a-b-c\", \"-\", \"+\", \"a+b+c\")",
        Perform::Pure(replace),
    ),
    action(
        ".substring Part, Text [, From [, To]]",
        2..=4,
        "Holds for each position at which the part occurs. An unbound part, or text, is cut out of the other.",
        ".substring(\"an\", \"banana\", 1); .substring(P, \"banana\", 1, 3); P == \"an\"",
        Perform::Pure(substring),
    ),
    action(
        ".term2string Term, String",
        2..=2,
        "Prints a term, or parses a string.",
        ".term2string(f(1), \"f(1)\"); .term2string(T, \"g(2)\"); T == g(2)",
        Perform::Pure(term_to_string),
    ),
];

fn lower_case(call: &mut Call, args: &[Term]) -> Done {
    call.give(&args[1], Term::string(text(&args[0])?.to_lowercase()))
}

fn upper_case(call: &mut Call, args: &[Term]) -> Done {
    call.give(&args[1], Term::string(text(&args[0])?.to_uppercase()))
}

fn replace(call: &mut Call, args: &[Term]) -> Done {
    let replaced = regex(&text(&args[1])?)?
        .replace_all(&text(&args[0])?, text(&args[2])?)
        .into_owned();
    call.give(&args[3], Term::string(replaced))
}

fn substring(call: &mut Call, args: &[Term]) -> Done {
    if let [part, whole, from, to @ ..] = args
        && (part.is_var() || whole.is_var())
    {
        let (part, whole) = if whole.is_var() {
            (whole, part)
        } else {
            (part, whole)
        };
        let characters: Vec<char> = text(whole)?.chars().collect();
        let from = index(from)?;
        let to = to.first().map_or(Ok(characters.len()), index)?;
        let cut = characters.get(from..to).ok_or_else(|| {
            Error::wrong_arguments(format!(
                "the text has {} characters, and none from {from} to {to}",
                characters.len()
            ))
        })?;
        return call.give(part, Term::string(cut.iter().collect::<String>()));
    }
    let (part, whole) = (text(&args[0])?, text(&args[1])?);
    let Some(position) = args.get(2) else {
        return Ok(whole.contains(&part).into());
    };
    let starts = whole
        .char_indices()
        .enumerate()
        .filter(|(_, (byte, _))| whole[*byte..].starts_with(&part));
    Ok(Outcome::each(
        position.clone(),
        starts.map(|(at, _)| Term::from(at)).collect::<Vec<_>>(),
    ))
}

fn term_to_string(call: &mut Call, args: &[Term]) -> Done {
    if args[1].is_var() || args[0].is_ground() && args[1].as_str() == Some(&args[0].to_string()) {
        return call.give(&args[1], Term::string(args[0].to_string()));
    }
    let parsed = call
        .bindings
        .import(&parse::term(string(&args[1])?, call.limits)?);
    call.give(&args[0], parsed)
}
