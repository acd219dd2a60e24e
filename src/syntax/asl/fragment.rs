//! Parsing one term, body or plan that is not part of a program.

use nom::Parser;
use nom::multi::separated_list0;

use super::lexeme::{self, at_end, symbol};
use super::scope::{Input, Parsed, Scope};
use super::{Clause, Options, body, expression};
use crate::syntax::Diagnostic;
use crate::term::{Source, Span, Term};

/// Parses the whole of a span as one term or formula.
pub(crate) fn parse_term(span: &Span, options: &Options) -> Result<Clause, Diagnostic> {
    parse_part(span, options, expression::formula)
}

/// Parses the whole of a span as a plan body, with or without a final period.
pub(crate) fn parse_body(span: &Span, options: &Options) -> Result<Clause, Diagnostic> {
    parse_part(span, options, |input| {
        let (input, steps) = body::body(input)?;
        Ok((symbol(".")(input).map_or(input, |(rest, _)| rest), steps))
    })
}

/// Parses what may stand between braces: a plan, trigger, rule or body.
pub(crate) fn parse_code(span: &Span, options: &Options) -> Result<Clause, Diagnostic> {
    parse_part(span, options, body::code)
}

/// Parses terms separated by commas, giving a list.
pub(crate) fn parse_terms(span: &Span, options: &Options) -> Result<Clause, Diagnostic> {
    parse_part(span, options, |input| {
        if at_end(input) {
            return Ok((input, Term::Nil));
        }
        separated_list0(symbol(","), expression::formula)
            .map(Term::list)
            .parse(input)
    })
}

/// A span over text that is in no file.
pub(crate) fn loose_text(name: &str, text: &str) -> Span {
    Source::new(name, text).span(0..text.len())
}

fn parse_part(
    span: &Span,
    options: &Options,
    parser: impl for<'a> Fn(Input<'a>) -> Parsed<'a, Term>,
) -> Result<Clause, Diagnostic> {
    let scope = Scope::new(&span.source, options, body::braces);
    let text = Input::new_extra(&span.source.text[..span.range().end], &scope);
    let whole =
        parser(nom::Input::take_from(&text, span.range().start)).and_then(|(rest, term)| {
            if at_end(rest) {
                Ok(term)
            } else {
                lexeme::expected(rest, "nothing more")
            }
        });
    match whole {
        Ok(term) => Ok(scope.finish_clause(term, span.clone())),
        Err(error) => Err(lexeme::diagnostic(error, &scope)),
    }
}
