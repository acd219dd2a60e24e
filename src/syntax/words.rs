//! The words, strings and signs of a `.mas2j` or a `.jcm`, and a cursor over them.

use std::sync::Arc;

use nom::branch::alt;
use nom::bytes::complete::{tag, take_till, take_until, take_while1};
use nom::character::complete::{anychar, char, none_of};
use nom::combinator::recognize;
use nom::multi::many0_count;
use nom::{IResult, Parser};

use super::Diagnostic;
use crate::term::{Source, Span};

pub(super) struct Words {
    tokens: Vec<Span>,
    at: usize,
    source: Arc<Source>,
}

impl Words {
    pub fn of(source: &Arc<Source>) -> Result<Words, Diagnostic> {
        Ok(Words {
            tokens: tokens(source)?,
            at: 0,
            source: source.clone(),
        })
    }

    pub fn skip(&mut self) {
        self.at += 1;
    }

    /// The token that was taken last.
    pub fn last(&self) -> &Span {
        &self.tokens[self.at - 1]
    }

    pub fn starts_line(&self) -> bool {
        let next = self.tokens.get(self.at).map(|next| next.range().start);
        next.is_some_and(|next| self.source.text[self.last().range().end..next].contains('\n'))
    }

    /// Takes a token and, if it opens a bracket, all up to the one that closes it.
    pub fn skip_group(&mut self) -> Result<(), Diagnostic> {
        let mut closers = Vec::new();
        loop {
            match self.peek(0) {
                "(" => closers.push(")"),
                "[" => closers.push("]"),
                "{" => closers.push("}"),
                next if closers.last() == Some(&next) => drop(closers.pop()),
                "" | ")" | "]" | "}" => {
                    let wanted = closers
                        .last()
                        .map_or("a value".into(), |it| format!("`{it}`"));
                    return Err(self.expected(&wanted));
                }
                _ => {}
            }
            self.skip();
            if closers.is_empty() {
                return Ok(());
            }
        }
    }

    /// Takes at least one group, and all up to where `is_end` holds. Gives them as one span.
    pub fn until(&mut self, is_end: impl Fn(&Words) -> bool) -> Result<Span, Diagnostic> {
        let first = self.at;
        self.skip_group()?;
        while !is_end(self) && !matches!(self.peek(0), "" | ")" | "]" | "}") {
            self.skip_group()?;
        }
        Ok(self
            .source
            .span(self.tokens[first].range().start..self.last().range().end))
    }

    pub fn peek(&self, ahead: usize) -> &str {
        self.tokens.get(self.at + ahead).map_or("", Span::text)
    }

    pub fn accept(&mut self, text: &str) -> bool {
        let found = self.peek(0) == text;
        self.at += usize::from(found);
        found
    }

    pub fn expected(&self, wanted: &str) -> Diagnostic {
        match self.tokens.get(self.at) {
            Some(token) => {
                Diagnostic::error(format!("expected {wanted}, found `{}`", token.text()))
                    .at(token, format!("expected {wanted}"))
                    .hint_look_alike()
            }
            None => Diagnostic::error(format!("expected {wanted}, but the file ends")).at(
                self.tokens.last().unwrap_or(&self.source.span(0..0)),
                "after this",
            ),
        }
    }

    pub fn require(&mut self, text: &str) -> Result<(), Diagnostic> {
        if self.accept(text) {
            Ok(())
        } else {
            Err(self.expected(&format!("`{text}`")))
        }
    }

    /// A word or a string.
    pub fn value(&mut self, wanted: &str) -> Result<Span, Diagnostic> {
        if !self
            .peek(0)
            .starts_with(|c| c == '"' || is_word_character(c))
        {
            return Err(self.expected(wanted));
        }
        self.at += 1;
        Ok(unquoted(&self.tokens[self.at - 1]))
    }
}

fn tokens(source: &Arc<Source>) -> Result<Vec<Span>, Diagnostic> {
    let blank = || {
        let line_comment = recognize((tag("//"), take_till(|c| c == '\n')));
        alt((
            take_while1(char::is_whitespace),
            line_comment,
            recognize((tag("/*"), take_until("*/"), tag("*/"))),
        ))
    };
    let word = || {
        let character = (
            nom::combinator::not(alt((tag("//"), tag("/*")))),
            nom::character::complete::satisfy(is_word_character),
        );
        recognize(nom::multi::many1_count(character))
    };
    let string = || {
        recognize((
            char('"'),
            many0_count(alt((
                recognize((char('\\'), anychar)),
                recognize(none_of("\"\\")),
            ))),
            char('"'),
        ))
    };
    let (mut rest, mut tokens) = (source.text.as_str(), Vec::new());
    loop {
        let token: IResult<&str, (usize, &str)> = (
            many0_count(blank()),
            alt((string(), word(), recognize(anychar))),
        )
            .parse(rest);
        let Ok((after, (_, text))) = token else {
            return Ok(tokens);
        };
        let end = source.text.len() - after.len();
        let span = source.span(end - text.len()..end);
        if text == "\"" || text == "/" && after.starts_with('*') {
            let what = if text == "/" { "comment" } else { "string" };
            return Err(Diagnostic::error(format!("this {what} is never closed"))
                .at(&span, "it opens here"));
        }
        tokens.push(span);
        rest = after;
    }
}

pub(super) fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || "_./\\$-".contains(character)
}

pub(crate) fn unquoted(token: &Span) -> Span {
    let range = token.range();
    if token.text().len() > 1 && token.text().starts_with('"') && token.text().ends_with('"') {
        token.source.span(range.start + 1..range.end - 1)
    } else {
        token.clone()
    }
}
