//! The words and signs of BSPL. Each parser here skips the blanks and comments before its token.

use std::sync::Arc;

use nom::branch::alt;
use nom::bytes::complete::{tag, take_till, take_while, take_while1};
use nom::character::complete::satisfy;
use nom::combinator::{not, recognize, verify};
use nom::error::{ErrorKind, ParseError};
use nom::multi::{many0_count, many1_count};
use nom::sequence::{delimited, preceded};
use nom::{IResult, Input as _, Parser};
use nom_locate::LocatedSpan;

use super::Word;
use crate::syntax::Diagnostic;
use crate::term::{Source, Span};

pub(in crate::syntax) type Input<'a> = LocatedSpan<&'a str, &'a Arc<Source>>;
pub(in crate::syntax) type Parsed<'a, T> = IResult<Input<'a>, T, Stop<'a>>;

/// Where parsing stopped, and what should have been there.
pub(in crate::syntax) struct Stop<'a> {
    pub at: Input<'a>,
    pub expected: &'static str,
}

impl<'a> ParseError<Input<'a>> for Stop<'a> {
    fn from_error_kind(at: Input<'a>, _: ErrorKind) -> Self {
        Stop {
            at,
            expected: "something else",
        }
    }

    fn append(_: Input<'a>, _: ErrorKind, other: Self) -> Self {
        other
    }
}

/// Commits to `parser`: if it does not match here, that is the syntax error.
pub(in crate::syntax) fn expect<'a, T>(
    expected: &'static str,
    mut parser: impl Parser<Input<'a>, Output = T, Error = Stop<'a>>,
) -> impl FnMut(Input<'a>) -> Parsed<'a, T> {
    move |at| match parser.parse(at) {
        Err(nom::Err::Error(_)) => Err(nom::Err::Failure(Stop { at, expected })),
        other => other,
    }
}

pub(in crate::syntax) fn skip_blanks(input: Input) -> Input {
    let comment = preceded(alt((tag("//"), tag("#"))), take_till(|c| c == '\n'));
    let skipped: Parsed<usize> =
        many0_count(alt((take_while1(char::is_whitespace), comment))).parse(input);
    skipped.map_or(input, |(rest, _)| rest)
}

/// From the first token of `start` up to `rest`.
pub(in crate::syntax) fn span_between(start: Input, rest: Input) -> Span {
    let end = rest.location_offset();
    start
        .extra
        .span(skip_blanks(start).location_offset().min(end)..end)
}

pub(in crate::syntax) fn same_line(input: Input) -> Parsed<()> {
    let (rest, _) = spaces(input)?;
    not(alt((tag("\n"), tag("//"), tag("#")))).parse(rest)
}

fn spaces(input: Input) -> Parsed<Input> {
    take_while(|c: char| c.is_whitespace() && c != '\n')(input)
}

pub(in crate::syntax) fn sign<'a>(text: &'static str) -> impl Fn(Input<'a>) -> Parsed<'a, ()> {
    move |input| tag(text).map(drop).parse(skip_blanks(input))
}

pub(in crate::syntax) fn arrow(input: Input) -> Parsed<()> {
    alt((
        sign("->"),
        sign("→"),
        sign("↦"),
        sign(r"$\mapsto$"),
        sign(r"$\mo$"),
    ))
    .parse(input)
}

pub(in crate::syntax) fn keyword<'a>(text: &'static str) -> impl Fn(Input<'a>) -> Parsed<'a, ()> {
    move |input| {
        verify(letters, |found: &Input| **found == text)
            .map(drop)
            .parse(skip_blanks(input))
    }
}

/// A word may hold `-` and `>`, but ends before an arrow.
fn letters(input: Input) -> Parsed<Input> {
    let letter = satisfy(|c| c.is_alphanumeric() || "_@>-".contains(c));
    recognize(many1_count(preceded(not(tag("->")), letter))).parse(input)
}

pub(in crate::syntax) fn word(input: Input) -> Parsed<Word> {
    let typeset = delimited(tag(r"$\msf{"), letters, tag("}$"));
    let (rest, text) = alt((letters, typeset)).parse(skip_blanks(input))?;
    Ok((
        rest,
        Word {
            text: text.to_string(),
            span: span_between(input, rest),
        },
    ))
}

/// The name of a protocol: the words up to the end of the line.
pub(in crate::syntax) fn name(input: Input) -> Parsed<Word> {
    let (mut rest, mut name) = word(input)?;
    while let Ok((after, next)) = preceded(same_line, word).parse(rest) {
        name.text.push(' ');
        name.text.push_str(&next.text);
        rest = after;
    }
    Ok((
        rest,
        Word {
            span: span_between(input, rest),
            ..name
        },
    ))
}

pub(in crate::syntax) fn after_token(input: Input) -> Input {
    match alt((word.map(drop), arrow)).parse(input) {
        Ok((rest, ())) => rest,
        Err(_) => input.take_from(input.chars().next().map_or(0, char::len_utf8)),
    }
}

pub(in crate::syntax) fn explain<'a>(error: nom::Err<Stop<'a>>, start: Input<'a>) -> Diagnostic {
    let Stop { at, expected } = match error {
        nom::Err::Error(stop) | nom::Err::Failure(stop) => stop,
        nom::Err::Incomplete(_) => Stop {
            at: start,
            expected: "more text",
        },
    };
    let next = skip_blanks(at);
    if next.is_empty() {
        return Diagnostic::error(format!("expected {expected}, found the end of the file"))
            .at(&span_between(at, at), "the text ends here");
    }
    let found = span_between(next, after_token(next));
    let error = Diagnostic::error(format!("expected {expected}, found `{}`", found.text()))
        .at(&found, format!("expected {expected}"));
    if next.starts_with("/*") {
        return error.hint("there are no block comments here; start each line with `//`");
    }
    error.hint_look_alike()
}
