//! Steps whose operand is a variable, such as `!Goal` and `+Belief`, or that are one.

use super::context::Context;
use crate::compile::{Step, StepKind};
use crate::query::{Error, Fallible};
use crate::term::{self, Kind, Term};

/// What a step does with the value of its variable.
pub(super) enum Use<'s> {
    Usual,
    /// The value is an internal action, which runs whatever the operator is.
    Run(&'s Term),
    Skip,
}

/// The errors have the ids that Jason gives them.
#[inline(never)]
pub(super) fn check<'s>(cx: &mut Context, step: &'s Step, base: u32) -> Fallible<Use<'s>> {
    let Some(operand) = step.kind.variable_operand() else {
        return Ok(Use::Usual);
    };
    let variable = operand.undecorated();
    let found = cx.bindings.deref(variable, base).0;
    if found.is_literal() && !found.is_internal_action() {
        return Ok(Use::Usual);
    }
    let value = cx.checked(cx.bindings.resolve(variable, base))?;
    let refuse = |id, wanted: &str| {
        let why = format!("`{variable}` is `{}`, and must be {wanted}", value.brief());
        Err(Error::new(id, why))
    };
    match (&step.kind, value.as_step()) {
        (_, term::Step::Variable) => Err(Error::new(
            "body_var_without_value",
            format!("`{variable}` is not bound"),
        )),
        (StepKind::Test(..), _) if matches!(value, Term::Num(_) | Term::Str(_)) => Ok(Use::Usual),
        _ if matches!(value, Term::Num(_) | Term::Str(_)) => {
            refuse("body_var_not_literal", "a literal")
        }
        (StepKind::Dynamic(_), _) => Ok(Use::Usual),
        (_, term::Step::Sequence { .. } | term::Step::Prefixed(..)) => refuse(
            "body_var_with_op",
            "no body when an operator comes before it",
        ),
        _ if value.is_internal_action() => Ok(Use::Run(variable)),
        _ if value.is_literal() => Ok(Use::Usual),
        (StepKind::Test(..), _) => Ok(Use::Usual),
        (StepKind::Change(..), _) if value.kind().is_some_and(Kind::is_code) => Ok(Use::Usual),
        (StepKind::Achieve(_), _) => refuse("no_relevant", "a literal to be a goal"),
        _ => {
            let why = format!(
                "`{variable}` is `{}`, which is no literal, so the step does nothing",
                value.brief()
            );
            cx.effects.warn(why, step.source.span());
            Ok(Use::Skip)
        }
    }
}
