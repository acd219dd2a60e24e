//! Words, numbers, strings and punctuation, and the errors that name them.

use std::ops::Range;

use nom::branch::alt;
use nom::bytes::complete::{tag, take_till, take_while};
use nom::character::complete::{char, digit1, one_of, satisfy};
use nom::combinator::{opt, recognize};
use nom::error::{ErrorKind, ParseError};
use nom::multi::many0_count;
use nom::{Input as _, Parser};

use super::scope::{Input, Parsed, Problem, Scope};
use super::tokens::without_blank;
use crate::syntax::Diagnostic;
use crate::term::deep;

pub(super) fn diagnostic(error: nom::Err<Problem>, scope: &Scope) -> Diagnostic {
    match error {
        nom::Err::Error(Problem {
            diagnostic: Some(diagnostic),
            ..
        })
        | nom::Err::Failure(Problem {
            diagnostic: Some(diagnostic),
            ..
        }) => *diagnostic,
        nom::Err::Error(Problem { offset, .. }) | nom::Err::Failure(Problem { offset, .. }) => {
            Diagnostic::error("this is not AgentSpeak").at(&scope.span(offset..offset), "from here")
        }
        nom::Err::Incomplete(_) => Diagnostic::error("the text ends too soon"),
    }
}

pub(super) fn fail<T>(input: Input, diagnostic: Diagnostic) -> Result<T, nom::Err<Problem>> {
    let diagnostic = Some(Box::new(diagnostic));
    Err(nom::Err::Failure(Problem {
        offset: input.location_offset(),
        diagnostic,
        resumes_here: false,
    }))
}

fn no_match<T>(input: Input) -> Result<T, nom::Err<Problem>> {
    Err(nom::Err::Error(Problem::from_error_kind(
        input,
        ErrorKind::Tag,
    )))
}

/// Says what was wanted and what stands there instead.
pub(super) fn unexpected(input: Input, wanted: &str) -> Diagnostic {
    let next = skip_blank(input);
    let (scope, start) = (input.extra, next.location_offset());
    let Some(first) = next.chars().next() else {
        return Diagnostic::error(format!("expected {wanted}, but the text ends"))
            .at(&scope.span(last_character(input)), "after this");
    };
    if next.starts_with("/*") {
        return Diagnostic::error("this comment is never closed")
            .at(&scope.span(start..start + 2), "it opens here")
            .hint("close it with `*/`");
    }
    let word = next
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .next()
        .unwrap_or_default();
    let operator = ["<-", ":-", "<:", "::"]
        .into_iter()
        .find(|operator| next.starts_with(operator));
    let found = if word.is_empty() {
        operator.unwrap_or(&next[..first.len_utf8()])
    } else {
        word
    };
    let shown: String = found
        .chars()
        .take(40)
        .flat_map(|c| visible(c).chars().collect::<Vec<_>>())
        .collect();
    let error = Diagnostic::error(format!("expected {wanted}, found `{shown}`")).at(
        &scope.span(start..start + found.len()),
        format!("expected {wanted}"),
    );
    match first {
        _ if first.is_alphabetic() && !first.is_ascii() => {
            error.hint("names are ASCII; put other letters in a \"string\" or a 'quoted atom'")
        }
        _ if next.starts_with("!=") || next.starts_with("\\=") => {
            error.hint("`\\==` means \"differs from\"")
        }
        '%' | '#' => error.hint("comments start with `//`"),
        _ => error.hint_look_alike(),
    }
}

fn visible(character: char) -> String {
    if character.is_control() {
        character.escape_default().collect()
    } else {
        character.into()
    }
}

pub(super) fn expected<T>(input: Input, wanted: &str) -> Result<T, nom::Err<Problem>> {
    fail(skip_blank(input), unexpected(input, wanted))
}

/// `input` is just after the last thing in a clause, and another clause follows.
pub(super) fn missing_period<T>(input: Input, clause: &str) -> Result<T, nom::Err<Problem>> {
    let last = input.extra.span(last_character(input));
    let error = Diagnostic::error(format!("this {clause} does not end with a period"))
        .at(&last, "add `.` after this")
        .replacing(&last, format!("{}.", last.text().trim_end_matches(';')));
    let offset = skip_blank(input).location_offset();
    Err(nom::Err::Failure(Problem {
        offset,
        diagnostic: Some(Box::new(error)),
        resumes_here: true,
    }))
}

/// The character before the input.
pub(super) fn last_character(input: Input) -> Range<usize> {
    let end = input.location_offset();
    end - input.extra.source.text[..end]
        .chars()
        .next_back()
        .map_or(0, char::len_utf8)..end
}

/// Skips white space and comments. An unclosed comment stays, to be reported where it stands.
pub(super) fn skip_blank(input: Input) -> Input {
    // Each alternative of the grammar asks again, and mostly there is nothing to skip.
    if matches!(input.as_bytes(), [first, ..] if first.is_ascii_graphic() && *first != b'/') {
        return input;
    }
    input.take_from(input.len() - without_blank(&input).len())
}

pub(super) fn at_end(input: Input) -> bool {
    skip_blank(input).is_empty()
}

/// Whether a period, a closing bracket or nothing follows. A dot before a word starts a name.
pub(super) fn at_body_end(input: Input) -> bool {
    let next = skip_blank(input);
    let is_period = next.starts_with('.') && !next[1..].starts_with(is_word_character);
    is_period || next.is_empty() || next.starts_with(['}', ')'])
}

pub(super) fn follows(input: Input, text: &str) -> bool {
    skip_blank(input).starts_with(text)
}

/// Whether the next token is on a later line.
pub(super) fn on_new_line(input: Input) -> bool {
    skip_blank(input).location_line() > input.location_line()
}

/// Whether the next token is at the very start of a later line, as clauses usually are.
pub(super) fn at_margin(input: Input) -> bool {
    on_new_line(input)
        && input.extra.source.text[..skip_blank(input).location_offset()].ends_with('\n')
}

/// Operators that begin like a shorter one, and must not be read as it.
const LONGER: &[&str] = &["|||", "|&|", "<-", "<:", ":-", "::", "**", "/*"];

/// Matches punctuation, and gives its range of bytes.
pub(super) fn symbol<'a>(text: &'static str) -> impl Fn(Input<'a>) -> Parsed<'a, Range<usize>> {
    move |input| {
        let input = skip_blank(input);
        if input.as_bytes().first() != text.as_bytes().first() {
            return no_match(input);
        }
        let (rest, _) = tag(text).parse(input)?;
        if text.len() == 1 && LONGER.iter().any(|longer| input.starts_with(longer)) {
            return no_match(input);
        }
        Ok((rest, input.location_offset()..rest.location_offset()))
    }
}

pub(super) fn keyword<'a>(word: &'static str) -> impl Fn(Input<'a>) -> Parsed<'a, ()> {
    move |input| match follows(input, word).then(|| name(input)) {
        Some(Ok((rest, found))) if *found == word => Ok((rest, ())),
        _ => no_match(input),
    }
}

pub(super) fn require<'a>(
    input: Input<'a>,
    text: &'static str,
) -> Result<Input<'a>, nom::Err<Problem>> {
    symbol(text)(input)
        .map(|(rest, _)| rest)
        .or_else(|_| expected(input, &format!("`{text}`")))
}

/// The end of a bracket. The error also shows where it opened.
pub(super) fn close<'a>(
    input: Input<'a>,
    text: &'static str,
    wanted: &str,
    opened: Range<usize>,
) -> Result<Input<'a>, nom::Err<Problem>> {
    symbol(text)(input).map(|(rest, _)| rest).or_else(|_| {
        fail(
            skip_blank(input),
            unexpected(input, wanted).at(&input.extra.span(opened), "to close this"),
        )
    })
}

/// One level further inside brackets.
pub(super) fn nested<'a, T>(
    input: Input<'a>,
    inner: impl FnOnce(Input<'a>) -> Parsed<'a, T>,
) -> Parsed<'a, T> {
    let scope = input.extra;
    if scope.depth.get() >= scope.max_nesting() {
        let error = Diagnostic::error(format!(
            "this is nested more than {} deep",
            scope.max_nesting()
        ))
        .at(
            &scope.span(last_character(input)),
            "the limit `source_nesting` is reached here",
        )
        .hint("raise `source_nesting` in the [limits] table of mas.toml");
        return fail(input, error);
    }
    scope.depth.set(scope.depth.get() + 1);
    let result = deep(|| inner(input));
    scope.depth.set(scope.depth.get() - 1);
    result
}

fn is_word_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

fn word_rest(input: Input) -> Parsed<Input> {
    take_while(is_word_character).parse(input)
}

/// An atom's name: it may hold dots, as in `v1.2`, or be quoted.
pub(super) fn name(input: Input) -> Parsed<Input> {
    let input = skip_blank(input);
    if input.starts_with('\'') {
        return quoted_name(input);
    }
    let dotted = || (char('.'), satisfy(is_word_character), word_rest);
    let start = alt((
        recognize((satisfy(|c| c.is_ascii_lowercase()), word_rest)),
        recognize(dotted()),
    ));
    let (rest, found) = recognize((start, many0_count(dotted()))).parse(input)?;
    // The longer reading wins, so `.5` is a number and `.5th` is a name.
    if found.starts_with('.') && number(input).is_ok_and(|(after, _)| after.len() <= rest.len()) {
        return no_match(input);
    }
    Ok((rest, found))
}

fn quoted_name(input: Input) -> Parsed<Input> {
    let quoted: Parsed<Input> =
        recognize((char('\''), take_till(|c| c == '\''), char('\''))).parse(input);
    // A quote on a later line more often opens another atom. Then a word follows it, not punctuation.
    let ends_term = |rest: Input| skip_blank(rest).starts_with(|c| ",;.:=<>&|()[]}\\".contains(c));
    match quoted {
        Ok((rest, found)) if !found.contains('\n') || ends_term(rest) => Ok((rest, found)),
        _ => unclosed(input, "quoted atom"),
    }
}

pub(super) fn variable_name(input: Input) -> Parsed<Input> {
    recognize((satisfy(|c| c.is_ascii_uppercase() || c == '_'), word_rest)).parse(skip_blank(input))
}

pub(super) fn number(input: Input) -> Parsed<f64> {
    let fraction = || (char('.'), digit1);
    let mantissa = alt((recognize((digit1, opt(fraction()))), recognize(fraction())));
    let exponent = (one_of("eE"), opt(one_of("+-")), digit1);
    recognize((mantissa, opt(exponent)))
        .map_opt(|digits: Input| digits.parse().ok())
        .parse(skip_blank(input))
}

pub(super) fn string(input: Input) -> Parsed<String> {
    let opening = skip_blank(input);
    let (mut rest, _) = char('"').parse(opening)?;
    let mut text = String::new();
    loop {
        let (after, plain) = take_till(|c| matches!(c, '"' | '\\' | '\n')).parse(rest)?;
        text.push_str(&plain);
        let mut next = after.chars();
        match (next.next(), next.next()) {
            (Some('"'), _) => return Ok((after.take_from(1), text)),
            (Some('\\'), Some(escaped)) if escaped != '\n' => {
                match escaped {
                    'n' => text.push('\n'),
                    't' => text.push('\t'),
                    'r' => text.push('\r'),
                    '"' | '\\' | '\'' => text.push(escaped),
                    _ => text.extend(['\\', escaped]),
                }
                rest = after.take_from(1 + escaped.len_utf8());
            }
            _ => return unclosed(opening, "string"),
        }
    }
}

fn unclosed<T>(opening: Input, what: &str) -> Result<T, nom::Err<Problem>> {
    let start = opening.location_offset();
    let error = Diagnostic::error(format!("this {what} is never closed"))
        .at(&opening.extra.span(start..start + 1), "it opens here")
        .hint(format!("a {what} ends on the line where it starts"));
    fail(opening, error)
}
