//! Tells a forgotten `;`, which Jason 2 lets pass, from a forgotten period and from other mistakes.

use super::lexeme::*;
use super::scope::Input;
use crate::syntax::Diagnostic;
use crate::term::{Kind, Prefix, Term};

/// A step, and the input on both sides of it.
pub(super) type Placed<'a> = (Input<'a>, Term, Input<'a>);

/// Whether a step with no `;` before it, on the same line as the last, can be nothing else.
pub(super) fn is_step_in_line((before, step, after): &Placed, previous: &Term) -> bool {
    let last = &before.extra.source.text[last_character(*before)];
    let is_closed = last == ")" || last == "]";
    let is_apart = skip_blank(*before).location_offset() > before.location_offset();
    let follows_trigger =
        matches!(previous.kind(), Some(Kind::Prefixed(prefix)) if !prefix.is_step());
    if follows_trigger || follows(*before, "{") {
        return false;
    }
    // A word alone is more often a keyword or an operator, as in `if X > 1`, `X is Y` or `a and b`.
    if is_word(step) {
        return is_closed && ends_step(*after);
    }
    match step.kind() {
        Some(Kind::Prefixed(_)) => true,
        Some(Kind::Literal | Kind::Relation(_)) if !is_word(previous) => {
            is_apart || is_closed && !follows(*before, "(")
        }
        _ => false,
    }
}

fn is_word(step: &Term) -> bool {
    step.is_open() || step.is_literal() && step.args().is_empty() && !step.is_internal_action()
}

fn ends_step(input: Input) -> bool {
    at_body_end(input) || follows(input, ";")
}

/// Whether a step with no `;` before it, at the start of a line, is rather the next clause.
pub(super) fn is_clause_at_margin((_, step, after): &Placed, previous_start: Input) -> bool {
    let could_be_clause = match step.kind() {
        Some(Kind::Prefixed(prefix)) => prefix == Prefix::Achieve || prefix.is_trigger(),
        _ => step.is_literal() && !step.is_control(),
    };
    let goes_on = follows(*after, ";") || follows(*after, "}");
    // Some people indent nothing.
    could_be_clause && !goes_on && !at_margin(previous_start)
}

/// Where a `;` or a period was forgotten, the `+` or `-` that follows is no arithmetic.
pub(super) fn starts_another_step(left: &Term, before_sign: Input, after_sign: Input) -> bool {
    if after_sign.starts_with(['!', '?']) {
        return true;
    }
    if before_sign.extra.in_arguments.get() || !on_new_line(before_sign) {
        return false;
    }
    let marks = usize::from(after_sign.starts_with(['+', '-', '<', '>']));
    let operand = nom::Input::take_from(&after_sign, marks);
    let touches_name = operand.starts_with(|c: char| c.is_ascii_lowercase() || c == '~');
    let is_belief = touches_name && name(operand).map_or(true, |(_, name)| !name.contains('.'));
    is_belief || (touches_name || marks > 0) && !could_be_number(left)
}

/// Only a name with a dot can be a function, and the user's own do not start with it.
fn could_be_number(term: &Term) -> bool {
    !term.is_literal()
        || term.name().is_some_and(|name| {
            name.is_dotted() && !name.as_str().starts_with('.') || name.as_str() == ".count"
        })
}

/// `input` is just after the step that lacks it.
pub(super) fn warn_of_missing_semicolon(input: Input) {
    let last = input.extra.span(last_character(input));
    let warning = Diagnostic::warning("a `;` is missing between two steps")
        .at(&last, "add `;` after this")
        .replacing(&last, format!("{};", last.text()))
        .note("the steps run as if it were there, as in Jason 2");
    input.extra.report(warning);
}
