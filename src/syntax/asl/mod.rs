//! The AgentSpeak parser. It yields terms, since plans are terms too.

mod body;
mod expression;
mod lexeme;
mod patterns;
mod program;
mod scope;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use nom::Parser;
use nom::multi::separated_list0;

use self::lexeme::{Input, Parsed, at_end, symbol};
use self::scope::Scope;
use super::Diagnostic;
use crate::term::{Source, Span, Sym, Term};

/// A belief, rule, goal, plan or lone term. Its variables are numbered from 0.
#[derive(Clone, Debug)]
pub(crate) struct Clause {
    pub term: Term,
    pub span: Span,
    /// Where each variable is written, by its number.
    pub uses: Vec<Vec<Span>>,
}

#[derive(Clone, Debug)]
pub(crate) enum Item {
    Belief(Clause),
    Rule(Clause),
    Goal(Clause),
    Plan(Clause),
    Include {
        path: String,
        namespace: Option<Sym>,
        span: Span,
    },
    /// `register_function`: with no rule, the function is supplied from outside.
    Function {
        name: Sym,
        rule: Option<(usize, Sym)>,
        span: Span,
    },
    /// A directive that Jason would find in a Java class.
    Unknown(Clause),
}

#[derive(Clone)]
pub(crate) struct Options {
    /// The namespace of top-level literals, when the text is a module.
    pub namespace: Option<Sym>,
    pub max_nesting: u32,
    /// Text made at run time must not add names to the table, which is never emptied.
    pub at_load: bool,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            namespace: None,
            max_nesting: 1000,
            at_load: false,
        }
    }
}

/// Parses a whole file, going on after each error.
pub(crate) fn parse_program(
    source: &Arc<Source>,
    options: &Options,
) -> (Vec<Item>, Vec<Diagnostic>) {
    let scope = Scope::new(source, options);
    let items = program::file(Input::new_extra(&source.text, &scope));
    (items, scope.diagnostics.take())
}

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
    let scope = Scope::new(&span.source, options);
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
