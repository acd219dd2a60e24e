//! Finds every error of a broken clause: mends the first in a copy, parses that, and so on.
//!
//! A repair keeps the length of the text, so a place in the copy is the same place in the file.

use std::ops::Range;
use std::sync::Arc;

use super::habits::{Habit, Scene};
use super::tokens::{Token, tokens};
use crate::syntax::Diagnostic;
use crate::term::{Source, Span};

/// Each repair parses the clause again.
const MOST_REPAIRS: usize = 20;

/// Put before steps, it makes a plan of them.
const ANY_HEAD: &str = "+a <- ";

/// Gives the first error in a text of clauses, and where the parser gave up.
pub(super) type Parser<'p> = &'p dyn Fn(&Arc<Source>) -> Option<(usize, Diagnostic)>;

struct Draft<'p> {
    clause: &'p Span,
    parse: Parser<'p>,
    /// What has been put before the clause.
    head: &'static str,
    text: String,
    fault: Option<(usize, Diagnostic)>,
}

/// `first` is the error that the parser found, and `period` ends the plan just before the clause.
pub(super) fn errors_of(
    clause: &Span,
    first: Diagnostic,
    period: Option<&Span>,
    parse: Parser,
) -> Vec<Diagnostic> {
    let mut draft = Draft::new(clause, "", parse);
    let mut errors = Vec::new();
    if let Some(period) = period.filter(|_| looks_like_steps(clause)) {
        let steps = Draft::new(clause, ANY_HEAD, parse);
        if steps.reach() - ANY_HEAD.len() > draft.reach() {
            errors.push(period_for_semicolon(period, clause));
            draft = steps;
        }
    }
    let mut has_passed_over = false;
    let mut first = errors.is_empty().then_some(first);
    while let Some((_, error)) = draft.fault.clone().filter(|_| errors.len() < MOST_REPAIRS) {
        let own = first.take().unwrap_or_else(|| draft.in_file(error));
        if let Some(habit) = draft.mend_habit() {
            errors.push(draft.explain(habit));
            continue;
        }
        // A bracket that is left over, or still open at the end, most likely follows from an earlier error.
        let is_at_end = draft.text[draft.reach()..]
            .chars()
            .next()
            .is_none_or(|c| c == '}' || c == '.');
        if has_passed_over && is_at_end {
            break;
        }
        errors.push(own);
        has_passed_over = draft.pass_over_part();
        if !has_passed_over {
            break;
        }
    }
    errors.extend(first);
    errors
}

fn period_for_semicolon(period: &Span, steps: &Span) -> Diagnostic {
    Diagnostic::error("steps are separated by `;`; a period ends the plan")
        .at(period, "write `;` here")
        .at(steps, "this is outside the plan")
        .replacing(period, ";")
}

/// Clauses stand at the margin, and steps are indented or start as no clause can.
fn looks_like_steps(clause: &Span) -> bool {
    let mut all = tokens(&clause.source.text, clause.range());
    let is_at_margin = clause.source.text[..clause.range().start].ends_with('\n');
    let text = clause.text();
    let is_assignment = text.starts_with(|c: char| c.is_ascii_uppercase()) && text.contains('=');
    (!is_at_margin || is_assignment || text.starts_with(['.', '?']) || text.starts_with("-+"))
        && !all.any(|token| matches!(token.text, "<-" | ":-"))
}

impl<'p> Draft<'p> {
    fn new(clause: &'p Span, head: &'static str, parse: Parser<'p>) -> Draft<'p> {
        let text = format!("{head}{}", clause.text());
        let fault = parse(&Source::new("", text.as_str()));
        Draft {
            clause,
            parse,
            head,
            text,
            fault,
        }
    }

    /// How far it parses.
    fn reach(&self) -> usize {
        self.fault.as_ref().map_or(usize::MAX, |(at, _)| *at)
    }

    fn span(&self, range: Range<usize>) -> Span {
        let place = |at: usize| self.clause.range().start + at.saturating_sub(self.head.len());
        self.clause
            .source
            .span(place(range.start)..place(range.end))
    }

    fn in_file(&self, error: Diagnostic) -> Diagnostic {
        error.moved(|span| self.span(span.range()))
    }

    fn explain(&self, habit: Habit) -> Diagnostic {
        let span = self.span(habit.range);
        let error = Diagnostic::error(habit.message);
        match habit.right {
            Some(right) => error
                .at(&span, format!("write `{}` here", right.trim()))
                .replacing(&span, right),
            None => error.at(&span, "this would change it"),
        }
    }

    /// Keeps the repair if the parser then gets past `goal`.
    fn try_repair(&mut self, (range, stand_in): (Range<usize>, &str), goal: usize) -> bool {
        let Some(rest) = self.text.as_bytes()[range.clone()].get(stand_in.len()..) else {
            return false;
        };
        let blanks = rest
            .iter()
            .map(|&byte| if byte == b'\n' { '\n' } else { ' ' });
        let mut text = self.text.clone();
        text.replace_range(range, &String::from_iter(stand_in.chars().chain(blanks)));
        let fault = (self.parse)(&Source::new("", text.as_str()));
        let is_further = fault.as_ref().is_none_or(|(at, _)| *at > goal);
        if is_further {
            (self.text, self.fault) = (text, fault);
        }
        is_further
    }

    fn mend_habit(&mut self) -> Option<Habit> {
        let (all, reach) = (
            Vec::from_iter(tokens(&self.text, 0..self.text.len())),
            self.reach(),
        );
        let at = all.partition_point(|token| token.end() <= reach);
        let scene = Scene {
            text: &self.text,
            tokens: &all,
            at,
        };
        let habits = scene.habits();
        (habits.into_iter())
            .find(|it| self.try_repair(it.stand_in.clone(), reach.max(it.range.end)))
    }

    /// Blanks the step or the head that holds the error. False if that does not help.
    fn pass_over_part(&mut self) -> bool {
        let (all, reach) = (
            Vec::from_iter(tokens(&self.text, 0..self.text.len())),
            self.reach(),
        );
        let (before, after) = all.split_at(all.partition_point(|token| token.end() <= reach));
        let is_border = |token: &&Token| matches!(token.text, "<-" | ";" | "{" | "}");
        let start = before.iter().rfind(is_border).map(Token::end);
        let Some(end) = after.iter().find(is_border) else {
            return false;
        };
        let (start, stand_in) = match (start, end.text) {
            (None, "<-") => (0, "+a"),
            (Some(start), ";" | "}") => (start, "a"),
            (Some(start), "{") => (start, "if(a)"),
            _ => return false,
        };
        let (range, goal) = (start..end.start, end.end());
        self.try_repair((range, stand_in), goal)
    }
}
