//! Formulas, arithmetic, literals and lists.

use std::ops::Range;

use nom::Parser;
use nom::branch::alt;
use nom::combinator::{opt, value};
use nom::multi::separated_list1;

use super::gap::starts_another_step;
use super::lexeme::*;
use super::scope::{Input, Parsed};
use crate::term::{Args, Function, Kind, Parts, Relation, Term, names};

/// Builds a term with the span of the text between two inputs.
pub(super) fn located(
    kind: Kind,
    args: impl IntoIterator<Item = Term>,
    from: Input,
    to: Input,
) -> Term {
    finish_with_span(Parts::of_kind(kind, args), from, to)
}

fn finish_with_span(mut compound: Parts, from: Input, to: Input) -> Term {
    compound.span = Some(from.extra.span(between(from, to)));
    compound.finish()
}

pub(super) fn between(from: Input, to: Input) -> Range<usize> {
    skip_blank(from).location_offset().min(to.location_offset())..to.location_offset()
}

pub(super) fn formula(input: Input) -> Parsed<Term> {
    chain(input, "|", Kind::Or, conjunction)
}

fn conjunction(input: Input) -> Parsed<Term> {
    chain(input, "&", Kind::And, negation)
}

/// Operands joined by an operator that groups to the right.
fn chain<'a>(
    input: Input<'a>,
    operator: &'static str,
    kind: Kind,
    operand: fn(Input<'a>) -> Parsed<'a, Term>,
) -> Parsed<'a, Term> {
    let (mut earlier, mut start) = (Vec::new(), input);
    loop {
        let (rest, term) = operand(start)?;
        match symbol(operator)(rest) {
            Ok((next, _)) => earlier.push((std::mem::replace(&mut start, next), term)),
            Err(_) => {
                let join = |right, (from, left)| located(kind, [left, right], from, rest);
                return Ok((rest, earlier.into_iter().rfold(term, join)));
            }
        }
    }
}

fn negation(input: Input) -> Parsed<Term> {
    let Ok((rest, ())) = keyword("not")(input) else {
        return relation(input);
    };
    let (rest, inner) = nested(rest, negation)?;
    Ok((rest, located(Kind::Not, [inner], input, rest)))
}

pub(super) fn relation_operator(input: Input) -> Option<(Input, Relation)> {
    let next = skip_blank(input);
    if !next.starts_with(['<', '>', '=', '\\']) {
        return None;
    }
    Relation::ALL
        .iter()
        .find_map(|&relation| Some((symbol(relation.text())(next).ok()?.0, relation)))
}

fn relation(input: Input) -> Parsed<Term> {
    let (rest, left) = sum(input)?;
    let Some((rest, relation)) = relation_operator(rest) else {
        return Ok((rest, left));
    };
    let (rest, right) = sum(rest)?;
    Ok((
        rest,
        located(
            Kind::Relation(relation),
            [left, right].map(|term| as_operand(term, input)),
            input,
            rest,
        ),
    ))
}

fn sum(input: Input) -> Parsed<Term> {
    let (mut rest, mut total) = product(input)?;
    while let Ok((next, function)) = alt((
        value(Function::Add, symbol("+")),
        value(Function::Subtract, symbol("-")),
    ))
    .parse(rest)
        && !starts_another_step(&total, rest, next)
    {
        let (after, right) = product(next)?;
        (rest, total) = (after, arithmetic(function, [total, right], input, after));
    }
    Ok((rest, total))
}

fn product(input: Input) -> Parsed<Term> {
    let mut operator = alt((
        value(Function::Multiply, symbol("*")),
        value(Function::Divide, symbol("/")),
        value(Function::Div, keyword("div")),
        value(Function::Mod, keyword("mod")),
    ));
    let (mut rest, mut total) = power(input)?;
    while let Ok((next, function)) = operator.parse(rest) {
        let (after, right) = power(next)?;
        (rest, total) = (after, arithmetic(function, [total, right], input, after));
    }
    Ok((rest, total))
}

fn power(input: Input) -> Parsed<Term> {
    let (rest, base) = signed(input)?;
    let Ok((rest, _)) = symbol("**")(rest) else {
        return Ok((rest, base));
    };
    let (rest, exponent) = nested(rest, power)?;
    Ok((
        rest,
        arithmetic(Function::Power, [base, exponent], input, rest),
    ))
}

fn signed(input: Input) -> Parsed<Term> {
    if let Ok((rest, _)) = symbol("+")(input) {
        return nested(rest, signed);
    }
    let Ok((rest, _)) = symbol("-")(input) else {
        return primary(input);
    };
    Ok(match nested(rest, signed)? {
        (rest, Term::Num(number)) => (rest, Term::num(-number.get())),
        (rest, operand) => (rest, arithmetic(Function::Negate, [operand], input, rest)),
    })
}

fn arithmetic(
    function: Function,
    operands: impl IntoIterator<Item = Term>,
    from: Input,
    to: Input,
) -> Term {
    located(
        Kind::Function(function),
        operands.into_iter().map(|term| as_operand(term, from)),
        from,
        to,
    )
}

fn primary(input: Input) -> Parsed<Term> {
    let next = skip_blank(input);
    match next.as_bytes() {
        [b'0'..=b'9', ..] => number.map(Term::num).parse(next),
        [b'.', b'0'..=b'9', ..] if name(next).is_err() => number.map(Term::num).parse(next),
        [b'"', ..] => string.map(Term::string).parse(next),
        [b'[', ..] => list(next),
        [b'{', ..] => code_between_braces(next),
        [b'(', ..] => {
            let (rest, opened) = symbol("(")(next)?;
            let (rest, inner) = nested(rest, formula)?;
            Ok((close(rest, ")", "`)`", opened)?, inner))
        }
        _ => literal_or(input, "a term", Function::named),
    }
}

fn code_between_braces(input: Input) -> Parsed<Term> {
    let scope = input.extra;
    let is_added = scope.operand_of_step.get() == Some(input.location_offset());
    let outer = scope.in_pattern.get();
    scope.in_pattern.set(outer || !is_added);
    let code = nested(input, scope.braces);
    scope.in_pattern.set(outer);
    code
}

pub(super) fn as_argument<'a, T>(
    input: Input<'a>,
    inner: impl FnOnce(Input<'a>) -> Parsed<'a, T>,
) -> Parsed<'a, T> {
    let outer = input.extra.in_arguments.replace(true);
    let result = nested(input, inner);
    input.extra.in_arguments.set(outer);
    result
}

pub(super) fn list(input: Input) -> Parsed<Term> {
    let (rest, opened) = symbol("[")(input)?;
    as_argument(rest, |rest| {
        let is_empty = follows(rest, "]") || follows(rest, "|");
        let (rest, items) = if is_empty {
            (rest, vec![])
        } else {
            separated_list1(symbol(","), conjunction).parse(rest)?
        };
        let (rest, tail) = match symbol("|")(rest) {
            Ok((rest, _)) => alt((list, variable))
                .parse(rest)
                .or_else(|error| match error {
                    nom::Err::Error(_) => expected(rest, "a variable or a list after `|`"),
                    failure => Err(failure),
                })?,
            Err(_) => (rest, Term::Nil),
        };
        Ok((
            close(rest, "]", "`,` or `]`", opened)?,
            Term::list_with_tail(items, tail),
        ))
    })
}

fn arguments(input: Input) -> Parsed<Args> {
    let Ok((rest, opened)) = symbol("(")(input) else {
        return Ok((input, Args::new()));
    };
    let (rest, args) = match follows(rest, ")") {
        true => (rest, vec![]),
        false => as_argument(rest, |rest| {
            separated_list1(symbol(","), formula).parse(rest)
        })?,
    };
    Ok((close(rest, ")", "`,` or `)`", opened)?, args.into()))
}

fn variable(input: Input) -> Parsed<Term> {
    let (rest, text) = variable_name(input)?;
    Ok((rest, input.extra.variable(&text, between(text, rest))))
}

/// An atom with no arguments yet, or a variable.
fn head(input: Input) -> Parsed<Term> {
    let scope = input.extra;
    match name(input) {
        Ok((rest, text)) if *text == "this_ns" && !follows(rest, "(") && !follows(rest, "[") => {
            Ok((rest, scope.this_namespace()))
        }
        Ok((rest, text)) => Ok((rest, Term::Atom(scope.name(&text)))),
        Err(nom::Err::Error(_)) => variable(input),
        Err(failure) => Err(failure),
    }
}

/// Where only a literal can stand, the name of a function is a name like any other.
pub(super) fn literal(input: Input) -> Parsed<Term> {
    literal_or(input, "a literal", |_, _| None)
}

fn literal_or<'a>(
    input: Input<'a>,
    wanted: &str,
    function_named: fn(&str, usize) -> Option<Function>,
) -> Parsed<'a, Term> {
    let scope = input.extra;
    let (rest, first) = opt(head).parse(input)?;
    let (rest, mut namespace, first) = match (symbol("::")(rest), first) {
        (Ok((rest, _)), None) => (rest, Some(scope.this_namespace()), None),
        (Ok((rest, _)), Some(Term::Atom(name))) => {
            (rest, Some(Term::Atom(scope.real_namespace(&name))), None)
        }
        (Ok((rest, _)), variable) => (rest, variable, None),
        (Err(_), first) => (rest, None, first),
    };
    let (rest, negated, first) = match first {
        Some(first) => (rest, false, first),
        None => match (opt(symbol("~")), opt(head)).parse(rest)? {
            (rest, (tilde, Some(first))) => (rest, tilde.is_some(), first),
            (rest, _) => return expected(rest, wanted),
        },
    };
    let (rest, mut compound) = match &first {
        Term::Atom(name) => arguments
            .map(|args| Parts::new(Kind::Literal, name.clone(), args))
            .parse(rest)?,
        _ => (rest, Parts::of_kind(Kind::Decorated, [first.clone()])),
    };
    let is_dotted = compound.name.is_dotted();
    if is_dotted && let Some(function) = function_named(compound.name.as_str(), compound.args.len())
    {
        return Ok((
            rest,
            located(
                Kind::Function(function),
                std::mem::take(&mut compound.args),
                input,
                rest,
            ),
        ));
    }
    let (rest, annots) = opt(list).parse(rest)?;
    let is_global = is_dotted || first.is_atom(&names::TRUE) || first.is_atom(&names::FALSE);
    let is_plain =
        is_global || scope.in_arguments.get() || first.is_var() && scope.in_pattern.get();
    let implied = || (!is_plain).then(|| scope.this_namespace());
    compound.negated = negated;
    // `.include(File)` loads into the namespace in which it stands, so that becomes its second argument.
    if compound.name.as_str() == ".include" && compound.args.len() == 1 {
        let own = || (!scope.in_arguments.get()).then(|| scope.this_namespace());
        let target = namespace.take().or_else(own);
        compound
            .args
            .extend(target.filter(|target| !target.is_atom(&names::DEFAULT)));
    }
    if !is_reserved(compound.name.as_str(), compound.args.len()) {
        compound.set_namespace(namespace.or_else(implied));
    }
    compound.set_annots(annots.unwrap_or_default());
    Ok((rest, finish_with_span(compound, input, rest)))
}

/// The words of the language itself mean the same in every namespace.
fn is_reserved(name: &str, arity: usize) -> bool {
    matches!(
        (name, arity),
        ("source", 1)
            | ("self" | "percept" | "default", 0)
            | ("atomic" | "breakpoint" | "all_unifs", 0)
            | ("tell" | "untell" | "achieve" | "unachieve", 0)
            | ("askOne" | "askAll" | "askHow" | "tellHow" | "untellHow", 0)
    )
}

/// An operand is data, not a goal or a belief, so it is not in the module's namespace, even if it says so.
fn as_operand(term: Term, input: Input) -> Term {
    let scope = input.extra;
    let is_own = !scope.in_arguments.get()
        && matches!(term.kind(), Some(Kind::Decorated | Kind::Literal))
        && term.namespace() == Some(&scope.this_namespace());
    if is_own {
        term.in_namespace(None)
    } else {
        term
    }
}
