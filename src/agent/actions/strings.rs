//! Actions on strings. Positions count characters.

use regex_lite::Regex;

use super::arguments::{index, string, text};
use super::{Action, Outcome, action};
use crate::agent::cycle::Run;
use crate::agent::error::{Error, Fallible};
use crate::term::Term;

#[rustfmt::skip]
pub(super) const ACTIONS: &[Action] = &[
    action(".lower_case Text, Lower", 2..=2, "The text in lower case.",
        ".lower_case(\"École\", \"école\")",
        |run, args| run.give(&args[1], Term::string(text(&args[0])?.to_lowercase()))),
    action(".upper_case Text, Upper", 2..=2, "The text in upper case.",
        ".upper_case(abc, \"ABC\")",
        |run, args| run.give(&args[1], Term::string(text(&args[0])?.to_uppercase()))),
    action(".replace Text, Pattern, Replacement, Result", 4..=4, "Replaces every match of a regular expression.",
        ".replace(\"a-b-c\", \"-\", \"+\", \"a+b+c\")",
        |run, args| {
            let replaced = regex(&text(&args[1])?)?.replace_all(&text(&args[0])?, text(&args[2])?).into_owned();
            run.give(&args[3], Term::string(replaced))
        }),
    action(".substring Part, Text [, From [, To]]", 2..=4, "Holds for each position at which the part occurs. An unbound part, or text, is cut out of the other.",
        ".substring(\"an\", \"banana\", 1); .substring(P, \"banana\", 1, 3); P == \"an\"",
        substring),
    action(".term2string Term, String", 2..=2, "Prints a term, or parses a string.",
        ".term2string(f(1), \"f(1)\"); .term2string(T, \"g(2)\"); T == g(2)",
        |run, args| {
            if args[1].is_var() || args[0].is_ground() && args[1].as_str() == Some(&args[0].to_string()) {
                return run.give(&args[1], Term::string(args[0].to_string()));
            }
            let parsed = run.parse_term(string(&args[1])?)?;
            let parsed = run.bindings.import(&parsed);
            run.give(&args[0], parsed)
        }),
];

pub(super) fn regex(pattern: &str) -> Fallible<Regex> {
    Regex::new(pattern).map_err(|why| {
        Error::wrong_arguments(format!("`{pattern}` is no regular expression: {why}"))
    })
}

fn substring(run: &mut Run, args: &[Term]) -> Fallible<Outcome> {
    if let [part, whole, from, to @ ..] = args
        && (part.is_var() || whole.is_var())
    {
        let (part, whole) = if whole.is_var() {
            (whole, part)
        } else {
            (part, whole)
        };
        let characters: Vec<char> = text(whole)?.chars().collect();
        let (from, to) = (
            index(from)?,
            to.first().map_or(Ok(characters.len()), index)?,
        );
        let cut = characters.get(from..to).ok_or_else(|| {
            Error::wrong_arguments(format!(
                "the text has {} characters, and none from {from} to {to}",
                characters.len()
            ))
        })?;
        return run.give(part, Term::string(cut.iter().collect::<String>()));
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
