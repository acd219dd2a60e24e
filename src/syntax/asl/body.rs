//! Plans, their bodies, and code between braces.

use nom::Parser;
use nom::combinator::opt;
use nom::sequence::preceded;

use super::expression::{between, formula, list, literal, located, relation_operator};
use super::lexeme::*;
use super::scope::{Input, Parsed};
use crate::syntax::Diagnostic;
use crate::term::{Kind, Prefix, Sym, Term, names};

fn prefix(input: Input, wanted: impl Fn(Prefix) -> bool) -> Option<(Input, Prefix)> {
    let next = skip_blank(input);
    Prefix::ALL
        .iter()
        .copied()
        .filter(|&prefix| wanted(prefix))
        .find_map(|prefix| {
            // The two marks of a trigger may stand apart, as in `+ !go`.
            let (sign, mark) = prefix.text().split_at(if prefix.is_step() {
                prefix.text().len()
            } else {
                1
            });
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

fn at_body_end(input: Input) -> bool {
    let next = skip_blank(input);
    let is_period =
        next.starts_with('.') && !next[1..].starts_with(|c: char| c.is_ascii_alphanumeric());
    is_period || next.is_empty() || next.starts_with(['}', ')'])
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
    loop {
        let before = rest;
        let after_block = steps.last().is_some_and(|(_, step, _)| step.is_control());
        let separated = symbol(";")(rest).map(|(after, _)| rest = after).is_ok();
        if at_body_end(rest) || !separated && !after_block && rest.starts_with('.') {
            break;
        }
        let starts_clause = follows(rest, "@")
            || at_goal_trigger(rest)
            || !separated && !after_block && at_margin(rest) && !follows(rest, ".");
        if starts_clause && on_new_line(rest) {
            return missing_period(rest, "plan");
        }
        if !separated && !after_block && !on_new_line(rest) && !follows(rest, ".") {
            break;
        }
        let (after, next) = step(rest)?;
        if on_new_line(rest) && (at_plan_part(after) || follows(after, ":-")) {
            return missing_period(rest, "plan");
        }
        if !separated && !after_block {
            let warning = Diagnostic::warning("a `;` is missing between two steps")
                .at(
                    &rest.extra.span(last_character(before)),
                    "add `;` after this",
                )
                .note("the steps run as if it were there, as in Jason 2");
            rest.extra.report(warning);
        }
        steps.push((rest, next, after));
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
        let operators = ["&", "|", "+", "-", "*", "**", "/", "div", "mod"];
        relation_operator(rest).is_none()
            && !operators
                .into_iter()
                .any(|operator| symbol(operator)(rest).is_ok())
    });
    formulas
        .borrow_mut()
        .extend(found.is_none().then_some(offset));
    found
}

fn simple_step(input: Input) -> Parsed<Term> {
    if let Some(found) = group(input) {
        return Ok(found);
    }
    let starts_number = skip_blank(input)
        .trim_start_matches(['+', '-'])
        .starts_with(|c: char| c.is_ascii_digit());
    let Some((rest, prefix)) = prefix(input, Prefix::is_step).filter(|_| !starts_number) else {
        return formula(input);
    };
    let (rest, operand) = if matches!(prefix, Prefix::Achieve | Prefix::Spawn) {
        literal(rest)
    } else {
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
    let (rest, label) = label(input)?;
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
    if !head.is_literal() {
        let error = Diagnostic::error("the head of a rule must be a literal");
        return fail(
            rest,
            error.at(&start.extra.span(between(start, input)), "not a literal"),
        );
    }
    Ok((rest, located(Kind::Rule, [head, condition], start, rest)))
}
