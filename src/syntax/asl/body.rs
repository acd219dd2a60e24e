//! Plans, their bodies, and code between braces.

use nom::Parser;
use nom::combinator::opt;
use nom::sequence::preceded;

use super::expression::{as_argument, between, formula, list, literal, located, relation_operator};
use super::gap::{self, Placed};
use super::lexeme::*;
use super::scope::{Input, Parsed, Problem};
use crate::syntax::Diagnostic;
use crate::term::{Kind, Prefix, Sym, Term, names};

fn prefix(input: Input, wanted: impl Fn(Prefix) -> bool) -> Option<(Input, Prefix)> {
    let next = skip_blank(input);
    Prefix::ALL
        .iter()
        .copied()
        .filter(|&prefix| {
            wanted(prefix) && prefix.text().as_bytes().first() == next.as_bytes().first()
        })
        .find_map(|prefix| {
            // The two marks may stand apart, as in `+ !go` or `- +count(1)`.
            let (sign, mark) = prefix.text().split_at(1);
            let (rest, _) = symbol(sign)(next).ok()?;
            Some((
                if mark.is_empty() {
                    rest
                } else {
                    symbol(mark)(rest).ok()?.0
                },
                prefix,
            ))
        })
}

fn at_goal_trigger(input: Input) -> bool {
    prefix(input, |prefix| !prefix.is_step()).is_some()
}

pub(super) fn at_plan(input: Input) -> bool {
    follows(input, "@") || prefix(input, Prefix::is_trigger).is_some()
}

fn at_plan_part(input: Input) -> bool {
    [":", "<-", "<:"]
        .into_iter()
        .any(|part| symbol(part)(input).is_ok())
}

fn trigger(input: Input) -> Parsed<Term> {
    let Some((rest, prefix)) = prefix(input, Prefix::is_trigger) else {
        return expected(input, "a trigger, such as `+!goal` or `+belief`");
    };
    let (rest, literal) = literal(rest)?;
    Ok((
        rest,
        located(Kind::Prefixed(prefix), [literal], input, rest),
    ))
}

/// `[]` when there is none. The name of `@[atomic]` is empty until the plan joins a library.
fn label(input: Input) -> Parsed<Term> {
    let Ok((rest, _)) = symbol("@")(input) else {
        return Ok((input, Term::Nil));
    };
    if follows(rest, "[") {
        return list
            .map(|annots| Term::from(&names::OPERATOR).with_annots(annots))
            .parse(rest);
    }
    literal(rest)
}

/// A whole plan, including its period and sub-plans.
pub(super) fn plan(input: Input) -> Parsed<Term> {
    let (rest, (label, trigger)) = (label, trigger).parse(input)?;
    plan_after_trigger(input, rest, label, trigger, true)
}

fn plan_after_trigger<'a>(
    start: Input<'a>,
    input: Input<'a>,
    label: Term,
    trigger: Term,
    needs_period: bool,
) -> Parsed<'a, Term> {
    let part = |keyword| opt(preceded(symbol(keyword), formula));
    let (rest, (early_context, condition, context)) =
        (part(":"), part("<:"), part(":")).parse(input)?;
    let (mut rest, steps) = opt(preceded(symbol("<-"), body)).parse(rest)?;
    let end = rest;
    let mut subplans = Vec::new();
    match symbol(".")(rest) {
        Ok((after, _)) => rest = after,
        Err(_) if !needs_period || opens_subplans(rest) => {}
        Err(_) if at_end(rest) || at_margin(rest) || on_new_line(rest) && at_plan(rest) => {
            return missing_period(rest, "plan");
        }
        Err(_) if steps.is_some() => return expected(rest, "`;` or `.`"),
        Err(_) => return expected(rest, "`<-` or `.`"),
    }
    if opens_subplans(rest) {
        let opened;
        (rest, opened) = symbol("{")(rest)?;
        while at_plan(rest) {
            let (after, subplan) = nested(rest, plan)?;
            subplans.push(subplan);
            rest = after;
        }
        rest = close(rest, "}", "a plan or `}`", opened)?;
    }
    let or_true = |part: Option<Term>| part.unwrap_or(Term::boolean(true));
    let context = or_true(early_context.or(context));
    let parts = [
        label,
        trigger,
        context,
        or_true(steps),
        condition.unwrap_or_default(),
        Term::list(subplans),
    ];
    Ok((rest, located(Kind::Plan, parts, start, end)))
}

/// A directive also starts with a brace, but goes on with a name.
fn opens_subplans(input: Input) -> bool {
    symbol("{")(input).is_ok_and(|(inside, _)| at_plan(inside) || follows(inside, "}"))
}

pub(super) fn body(input: Input) -> Parsed<Term> {
    if at_body_end(input) {
        return Ok((input, Term::boolean(true)));
    }
    let (rest, first) = step(input)?;
    body_after(input, rest, first)
}

fn body_after<'a>(start: Input<'a>, mut rest: Input<'a>, first: Term) -> Parsed<'a, Term> {
    let mut steps = vec![(start, first, rest)];
    while let Some(previous @ (_, last, _)) = steps.last() {
        let separated = symbol(";")(rest).map(|(after, _)| rest = after).is_ok();
        let lacks_semicolon = !separated && !last.is_control();
        if at_body_end(rest) || lacks_semicolon && rest.starts_with('.') {
            break;
        }
        if on_new_line(rest) && (follows(rest, "@") || at_goal_trigger(rest)) {
            return missing_period(rest, "plan");
        }
        let next = if lacks_semicolon && !follows(rest, ".") {
            unseparated_step(rest, previous)?
        } else {
            Some(placed_step(rest)?)
        };
        let Some(next @ (_, _, after)) = next else {
            break;
        };
        if on_new_line(rest) && ends_clause_head(after) {
            return missing_period(rest, "plan");
        }
        if lacks_semicolon {
            gap::warn_of_missing_semicolon(rest);
        }
        steps.push(next);
        rest = after;
    }
    // A variable as the last step stands for the whole rest, as in `{ First; Rest }`.
    let end = steps
        .pop_if(|(_, step, _)| step.is_var())
        .map_or(Term::boolean(true), |(_, step, _)| step);
    let steps = steps
        .into_iter()
        .filter(|(_, step, _)| !step.is_atom(&names::TRUE));
    Ok((
        rest,
        steps.rfold(end, |later, (from, step, to)| {
            located(Kind::Sequence, [step, later], from, to)
        }),
    ))
}

fn ends_clause_head(input: Input) -> bool {
    at_plan_part(input) || follows(input, ":-")
}

fn placed_step(input: Input) -> Result<Placed, nom::Err<Problem>> {
    step(input).map(|(rest, step)| (input, step, rest))
}

/// The step that follows another with no `;`. `None` leaves the caller to say what it expected.
fn unseparated_step<'a>(
    input: Input<'a>,
    (previous_start, previous, _): &Placed<'a>,
) -> Result<Option<Placed<'a>>, nom::Err<Problem>> {
    let next = placed_step(input);
    if !on_new_line(input) {
        let is_step =
            |next: &Placed| gap::is_step_in_line(next, previous) && !ends_clause_head(next.2);
        return Ok(next.ok().filter(is_step));
    }
    let is_clause = |next: &Placed| gap::is_clause_at_margin(next, *previous_start);
    if at_margin(input) && next.as_ref().map_or(true, is_clause) {
        return missing_period(input, "plan");
    }
    next.map(Some)
}

fn step(input: Input) -> Parsed<Term> {
    for (word, name) in [
        ("if", &names::IF),
        ("for", &names::FOR),
        ("while", &names::WHILE),
    ] {
        if let Ok((rest, ())) = keyword(word)(input)
            && follows(rest, "(")
        {
            return nested(rest, |rest| control(rest, name));
        }
    }
    if keyword("else")(input).is_ok() || keyword("elif")(input).is_ok() {
        return fail(
            input,
            unexpected(input, "a step")
                .hint("`else` and `elif` follow the `}` of an `if` directly, with no `;`"),
        );
    }
    fork(input, "|||", &names::FORK_OR, |input| {
        fork(input, "|&|", &names::FORK_AND, simple_step)
    })
}

fn fork<'a>(
    input: Input<'a>,
    operator: &'static str,
    mode: &Sym,
    branch: fn(Input<'a>) -> Parsed<'a, Term>,
) -> Parsed<'a, Term> {
    let (mut rest, first) = branch(input)?;
    if symbol(operator)(rest).is_err() {
        return Ok((rest, first));
    }
    let as_body = |step, from, to| located(Kind::Sequence, [step, Term::boolean(true)], from, to);
    let mut parts = vec![Term::from(mode), as_body(first, input, rest)];
    while let Ok((next, _)) = symbol(operator)(rest) {
        let (after, step) = branch(next)?;
        parts.push(as_body(step, next, after));
        rest = after;
    }
    Ok((rest, Term::structure(&names::FORK, parts)))
}

fn control<'a>(input: Input<'a>, name: &Sym) -> Parsed<'a, Term> {
    let (rest, opened) = symbol("(")(input).or_else(|_| expected(input, "`(`"))?;
    let (rest, condition) = formula(rest)?;
    let (mut rest, first) = block(close(rest, ")", "`)`", opened)?)?;
    let mut parts = vec![condition, first];
    if *name == names::IF {
        let else_if = (keyword("else"), keyword("if")).map(|_| ());
        if let Ok((next, ())) = keyword("elif").or(else_if).parse(rest) {
            let (after, inner) = crate::term::deep(|| control(next, name))?;
            parts.push(located(
                Kind::Sequence,
                [inner, Term::boolean(true)],
                rest,
                after,
            ));
            rest = after;
        } else if let (after, Some(other)) = opt(preceded(keyword("else"), block)).parse(rest)? {
            parts.push(other);
            rest = after;
        }
    }
    Ok((rest, Term::structure(name, parts)))
}

fn block(input: Input) -> Parsed<Term> {
    let (rest, opened) = symbol("{")(input).or_else(|_| expected(input, "`{`"))?;
    let (rest, steps) = body(rest)?;
    Ok((close(rest, "}", "`;` or `}`", opened)?, steps))
}

/// Steps in parentheses, unless those turn out to be part of a formula.
fn group(input: Input) -> Option<(Input, Term)> {
    let (inside, _) = symbol("(")(input).ok()?;
    let (offset, formulas) = (inside.location_offset(), &input.extra.bracketed_formulas);
    if formulas.borrow().contains(&offset) {
        return None;
    }
    let closed = nested(inside, body).and_then(|(rest, steps)| Ok((symbol(")")(rest)?.0, steps)));
    let found = closed.ok().filter(|&(rest, _)| {
        !at_operator(rest) && symbol("&").or(symbol("|")).parse(rest).is_err()
    });
    formulas
        .borrow_mut()
        .extend(found.is_none().then_some(offset));
    found
}

/// Whether a `+` or `-` here is a sign, as in `-1 < X` or `-X < 1`, rather than a change of belief.
fn at_signed_number(input: Input) -> bool {
    let mut rest = input;
    while let Ok((after, _)) = symbol("+").or(symbol("-")).parse(rest) {
        rest = after;
    }
    number(rest).is_ok()
        || variable_name(rest).is_ok_and(|(after, _)| at_operator(after) && !on_new_line(after))
}

/// Whether arithmetic or a comparison goes on here.
fn at_operator(input: Input) -> bool {
    let operators = ["+", "-", "*", "**", "/"];
    relation_operator(input).is_some()
        || operators
            .into_iter()
            .any(|text| symbol(text)(input).is_ok())
        || keyword("div").or(keyword("mod")).parse(input).is_ok()
}

fn simple_step(input: Input) -> Parsed<Term> {
    if let Some(found) = group(input) {
        return Ok(found);
    }
    let Some((rest, prefix)) = prefix(input, Prefix::is_step).filter(|_| !at_signed_number(input))
    else {
        return formula(input);
    };
    let (rest, operand) = if matches!(prefix, Prefix::Achieve | Prefix::Spawn) {
        literal(rest)
    } else {
        let offset = skip_blank(rest).location_offset();
        input.extra.operand_of_step.set(Some(offset));
        formula(rest)
    }?;
    Ok((
        rest,
        located(Kind::Prefixed(prefix), [operand], input, rest),
    ))
}

pub(super) fn braces(input: Input) -> Parsed<Term> {
    let (rest, opened) = symbol("{")(input)?;
    let (rest, inner) = code(rest)?;
    let rest = close(rest, "}", "`}`", opened)?;
    let is_code = inner.kind().is_some_and(Kind::is_code);
    Ok((
        rest,
        if is_code {
            inner.edited(|code| code.braced = true)
        } else {
            inner
        },
    ))
}

/// A trigger, a plan, a rule or a body.
pub(super) fn code(input: Input) -> Parsed<Term> {
    if at_body_end(input) {
        return body(input);
    }
    // The label of a plan that is a term takes no namespace.
    let (rest, label) = match follows(input, "@") {
        true => as_argument(input, label)?,
        false => (input, Term::Nil),
    };
    let is_plan = label != Term::Nil;
    let (rest, first) = if is_plan || at_goal_trigger(rest) {
        trigger(rest)
    } else {
        step(rest)
    }?;
    let is_trigger = first.as_trigger().is_some();
    if is_trigger && (is_plan || at_plan_part(rest) || at_body_end(rest) && follows(rest, ".")) {
        plan_after_trigger(input, rest, label, first, false)
    } else if is_trigger && at_body_end(rest) {
        Ok((rest, first))
    } else if follows(rest, ":-") {
        rule_after_head(input, rest, first)
            .map(|(rest, rule)| (symbol(".")(rest).map_or(rest, |(after, _)| after), rule))
    } else {
        body_after(input, rest, first)
    }
}

pub(super) fn rule_after_head<'a>(
    start: Input<'a>,
    input: Input<'a>,
    head: Term,
) -> Parsed<'a, Term> {
    let (rest, condition) = formula(require(input, ":-")?)?;
    // In a term, a variable may stand for the head.
    if !head.is_literal() && !head.is_open() {
        let error = Diagnostic::error("the head of a rule must be a literal");
        return fail(
            rest,
            error.at(&start.extra.span(between(start, input)), "not a literal"),
        );
    }
    Ok((rest, located(Kind::Rule, [head, condition], start, rest)))
}
