//! A comparison whose outcome is fixed, arithmetic on what is no number, and a variable that is given a second value.

use super::code::name_of;
use super::evidence::Evidence;
use super::flow::{Sight, Usage, Values};
use super::patterns::{is_constant, meant};
use super::{Finding, Lint};
use crate::syntax::Diagnostic;
use crate::term::{Kind, Relation, Span, Term};

pub(super) fn check(evidence: &Evidence, sight: &Sight) -> Option<Finding> {
    match (&sight.usage, sight.term.kind()) {
        (Usage::Relation { is_step }, Some(Kind::Relation(relation))) => {
            let again = (*is_step && relation == Relation::Unify).then(|| assigned_again(sight));
            (again.flatten())
                .or_else(|| Some(Lint::NeverTrue.found(fixed(evidence, sight, relation)?)))
        }
        (Usage::Result(call), _) => given_again(sight, call),
        (Usage::Operand, _) => not_a_number(sight),
        _ => None,
    }
}

fn fixed(evidence: &Evidence, sight: &Sight, relation: Relation) -> Option<Diagnostic> {
    let ([left, right], [lefts, rights]) = (sight.term.args(), &sight.values[..]) else {
        return None;
    };
    let is_order = !matches!(
        relation,
        Relation::Equal | Relation::Unify | Relation::NotEqual
    );
    if left.is_var()
        && left == right
        && matches!(
            relation,
            Relation::Less | Relation::Greater | Relation::NotEqual
        )
    {
        let warning = Diagnostic::warning(format!("this compares `{left}` with itself"));
        return Some(warning.at(&sight.span(), "this never holds"));
    }
    if relation == Relation::Univ || !lefts.excludes(rights) {
        return None;
    }
    let label = match relation {
        Relation::NotEqual => "this always holds",
        _ if is_order => "the outcome does not depend on the values",
        _ => "this never holds",
    };
    let is_other_kind = !lefts.shares_a_kind_with(rights);
    let message = match is_other_kind {
        true => format!(
            "this compares {} with {}",
            lefts.describe_kinds(),
            rights.describe_kinds()
        ),
        false => format!(
            "this compares {} with {}",
            lefts.describe(),
            rights.describe()
        ),
    };
    let warning = Diagnostic::warning(message).at(&sight.span(), label);
    for (side, others) in [(right, lefts), (left, rights)] {
        if let Some(text) = is_constant(side)
            .then(|| meant(evidence, sight, side, others))
            .flatten()
            && (is_other_kind || !is_order)
        {
            return Some(
                warning
                    .hint(format!("did you mean `{text}`?"))
                    .replacing(&sight.span_of(side), text),
            );
        }
    }
    let both_are_written =
        is_constant(left) && is_constant(right) && left.as_atom().or(right.as_atom()).is_some();
    // A mark such as `none` may well stand where no number has come yet.
    let is_mark = !is_order
        && [left, right]
            .iter()
            .any(|side| side.as_atom().is_some() || **side == Term::Nil);
    let is_close = !is_order
        && lefts
            .constants()
            .iter()
            .any(|it| meant(evidence, sight, it, rights).is_some());
    let warning = [(left, lefts), (right, rights)]
        .into_iter()
        .filter(|(side, _)| side.is_var())
        .fold(warning, |warning, (side, values)| {
            warning.note(format!("`{side}` is always {}", values.describe()))
        });
    match both_are_written {
        true => Some(warning.hint("a variable starts with a capital")),
        false => (is_other_kind && !is_mark || is_close).then_some(warning),
    }
}

fn not_a_number(sight: &Sight) -> Option<Finding> {
    let values = &sight.values[0];
    (values.is_constant() && values.excludes(&Values::NUMBERS)).then(|| {
        let warning = Diagnostic::warning(format!(
            "`{}` is always {}, and arithmetic needs a number",
            sight.term,
            values.describe()
        ));
        Lint::NotANumber.found(
            warning
                .at(&sight.span(), "this is no number")
                .hint("write numbers without quotes, and join text with `.concat`"),
        )
    })
}

fn has_variable(term: &Term, variable: &Term) -> bool {
    let mut has = false;
    term.each_var(|var| has |= Term::Var(var) == *variable);
    has
}

fn uses_of<'s>(sight: &'s Sight, variable: &Term) -> &'s [Span] {
    match variable {
        Term::Var(var) => sight
            .clause
            .uses
            .get(var.index() as usize)
            .map_or(&[], |uses| uses),
        _ => &[],
    }
}

fn bound_twice(sight: &Sight, variable: &Term, step: &Span) -> Finding {
    let mut warning = Diagnostic::warning(format!(
        "`{variable}` has a value already, and a variable cannot change"
    ))
    .at(step, "this fails unless the new value is the same")
    .hint(format!(
        "give the new value a new name, such as `New{variable}`"
    ));
    if let Some(first) = uses_of(sight, variable)
        .first()
        .filter(|it| it.range().start < step.range().start)
    {
        warning = warning.at(first, "first used here");
    }
    Lint::BoundTwice.found(warning)
}

/// A step such as `X = Y + 1` may be meant as a test, but then nothing would use `X` after it.
fn is_used_after(sight: &Sight, variable: &Term, step: &Span) -> bool {
    (uses_of(sight, variable).last()).is_some_and(|last| last.range().start >= step.range().end)
}

fn assigned_again(sight: &Sight) -> Option<Finding> {
    let ([variable, value], [old, new]) = (sight.term.args(), &sight.values[..]) else {
        return None;
    };
    let span = sight.span();
    let is_own_part = !value.is_var() && has_variable(value, variable);
    let is_replaced = old.is_constant()
        && new.is_constant()
        && !value.is_var()
        && old != new
        && (old.excludes(new) || is_used_after(sight, variable, &span));
    let is_sum_again = *old == Values::NUMBERS
        && old == new
        && !value.is_var()
        && is_used_after(sight, variable, &span);
    (variable.is_var() && (is_own_part || is_replaced || is_sum_again))
        .then(|| bound_twice(sight, variable, &span))
}

fn given_again(sight: &Sight, call: &Term) -> Option<Finding> {
    let (variable, step) = (sight.term, call.span()?);
    let (_, inputs) = call.args().split_last()?;
    let is_test = matches!(
        name_of(call),
        ".length" | ".count" | ".concat" | ".sort" | ".reverse"
    ) && !is_used_after(sight, variable, step);
    let is_set = sight.values[0].is_constant()
        || sight.values[0] == Values::LISTS
            && name_of(call) == ".findall"
            && uses_of(sight, variable).first()?.range().start
                > sight.clause.term.as_plan()?.trigger().span()?.range().end;
    let before = &step.source.text
        [sight.clause.span.range().start.min(step.range().start)..step.range().start];
    let is_repeated = name_of(call) == ".length" && before.contains(step.text());
    (!is_test && !is_repeated && (is_set || inputs.contains(variable)))
        .then(|| bound_twice(sight, variable, step))
}

/// Two parts of one conjunction that cannot both hold, as in `X > 5 & X < 3` or `p & not p`.
pub(super) fn contradiction(formula: &Term) -> Option<Finding> {
    // Long conjunctions are written by programs, and comparing their parts in pairs would be slow.
    let parts = Some(formula.conjuncts()).filter(|parts| parts.len() <= 32)?;
    let pairs = (1..parts.len()).flat_map(|later| (0..later).map(move |earlier| (earlier, later)));
    let (earlier, later) = pairs
        .map(|(a, b)| (parts[a], parts[b]))
        .find(|(a, b)| exclude_each_other(a, b))?;
    let warning = Diagnostic::warning("these two conditions cannot both hold")
        .at(later.span().or(formula.span())?, "this is false")
        .near(earlier.span(), "whenever this is true")
        .hint("for one or the other, join them with `|`");
    Some(Lint::NeverTrue.found(warning))
}

fn exclude_each_other(earlier: &Term, later: &Term) -> bool {
    let denies = |not: &Term, other: &Term| {
        not.kind() == Some(Kind::Not) && not.args()[0] == *other && !other.is_internal_action()
    };
    if denies(earlier, later) || denies(later, earlier) {
        return true;
    }
    let (Some((variable, first, a)), Some((other, second, b))) = (bound(earlier), bound(later))
    else {
        return false;
    };
    let holds = |value: &Term| first(value.cmp(a)) && second(value.cmp(b));
    let (Some(x), Some(y)) = (a.as_number(), b.as_number()) else {
        let is_equality = |term: &Term| {
            matches!(
                term.kind(),
                Some(Kind::Relation(Relation::Equal | Relation::Unify))
            )
        };
        return variable == other && is_equality(earlier) && is_equality(later) && a != b;
    };
    // If any number fits both, one of these does.
    let trials = [x, y, x.min(y) - 1.0, x.max(y) + 1.0, x.midpoint(y)];
    variable == other && !trials.into_iter().any(|number| holds(&Term::num(number)))
}

/// For a variable compared with a constant: the variable, which orders of the two satisfy it, and the constant.
fn bound(part: &Term) -> Option<(&Term, impl Fn(std::cmp::Ordering) -> bool, &Term)> {
    let (Some(Kind::Relation(relation)), [left, right]) = (part.kind(), part.args()) else {
        return None;
    };
    let is_reversed = right.is_var();
    let (variable, constant) = if is_reversed {
        (right, left)
    } else {
        (left, right)
    };
    let accepts = move |order: std::cmp::Ordering| {
        relation.accepts(if is_reversed { order.reverse() } else { order })
    };
    (variable.is_var()
        && is_constant(constant)
        && !constant.is_internal_action()
        && relation != Relation::Univ)
        .then_some((variable, accepts, constant))
}
