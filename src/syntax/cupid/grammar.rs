//! The grammar of commitments. After an error, parsing goes on at the next commitment.

use std::cell::Cell;
use std::sync::Arc;

use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::{tag, take_till, take_while, take_while1};
use nom::character::complete::{digit1, satisfy};
use nom::combinator::{eof, map_opt, not, opt, peek, recognize, value, verify};
use nom::sequence::{delimited, preceded, terminated};

use super::tree::{
    Arithmetic, Bound, Comparison, Declaration, Event, Expression, Form, Offset, Operator,
    Relation, Stage, Value,
};
use crate::syntax::bspl::Word;
use crate::syntax::bspl::tokens::{
    Input, Parsed, Stop, after_token, expect, explain, keyword, sign, skip_blanks, span_between,
    word,
};
use crate::syntax::{Diagnostic, parse_time};
use crate::term::{Source, Term};

/// Judging an `except` visits its right side twice, so the depth is held low.
const DEEPEST: u32 = 10;
const MOST_OPERATORS: u32 = 200;
pub(crate) const RESERVED: [&str; 8] = [
    "commitment",
    "create",
    "detach",
    "discharge",
    "and",
    "or",
    "except",
    "where",
];

/// Every commitment that could be read, and every syntax error.
pub(crate) fn parse(source: &Arc<Source>) -> (Vec<Declaration>, Vec<Diagnostic>) {
    let (mut declarations, mut errors) = (Vec::new(), Vec::new());
    let mut input = Input::new_extra(&source.text, source);
    while !skip_blanks(input).is_empty() {
        match Reader::default().commitment(input) {
            Ok((rest, declaration)) => {
                declarations.push(declaration);
                input = rest;
            }
            Err(stop) => {
                errors.push(explain(stop, input));
                input = after_token(skip_blanks(input));
                while !skip_blanks(input).is_empty() && keyword("commitment")(input).is_err() {
                    input = after_token(skip_blanks(input));
                }
            }
        }
    }
    (declarations, errors)
}

/// Reads one commitment, and keeps it within the limits.
#[derive(Default)]
struct Reader {
    depth: Cell<u32>,
    operators: Cell<u32>,
}

fn failure<'a, T>(at: Input<'a>, expected: &'static str) -> Parsed<'a, T> {
    Err(nom::Err::Failure(Stop { at, expected }))
}

impl Reader {
    fn commitment<'a>(&self, input: Input<'a>) -> Parsed<'a, Declaration> {
        let (input, ()) = expect("`commitment`", keyword("commitment"))(input)?;
        let (input, label) = expect("the commitment's label", name)(input)?;
        let (input, debtor) = expect("the role that owes", role)(input)?;
        let (input, ()) =
            expect("`to` after the label and the role that owes", keyword("to"))(input)?;
        let (input, creditor) = expect("the role that is owed", role)(input)?;
        let clause = |name| preceded(keyword(name), |it| self.expression(it));
        let (input, create) = expect("`create`", clause("create"))(input)?;
        let (input, detach) = opt(clause("detach")).parse(input)?;
        let wanted = match detach {
            Some(_) => "`and`, `or`, `except`, `where` or `discharge`",
            None => "`and`, `or`, `except`, `where`, `detach` or `discharge`",
        };
        let (input, discharge) = expect(wanted, clause("discharge"))(input)?;
        let next = peek(alt((keyword("commitment"), eof.map(drop))));
        let wanted = "`and`, `or`, `except`, `where` or the next commitment";
        let (input, ()) = expect(wanted, next)(skip_blanks(input))?;
        let declaration = Declaration {
            label,
            debtor,
            creditor,
            create,
            detach,
            discharge,
        };
        Ok((input, declaration))
    }

    /// Operands with operators between them, grouped from the left.
    fn chain<'a, T, O>(
        &self,
        start: Input<'a>,
        first: impl Fn(Input<'a>) -> Parsed<'a, T>,
        mut operator: impl Parser<Input<'a>, Output = O, Error = Stop<'a>>,
        join: impl Fn(T, O, Input<'a>) -> Parsed<'a, T>,
    ) -> Parsed<'a, T> {
        let (mut input, mut left) = first(start)?;
        while let Ok((rest, operator)) = operator.parse(input) {
            if self.operators.replace(self.operators.get() + 1) == MOST_OPERATORS {
                return failure(input, "no more than 200 operators in a commitment");
            }
            (input, left) = join(left, operator, rest)?;
        }
        Ok((input, left))
    }

    fn nested<'a, T>(
        &self,
        input: Input<'a>,
        inner: impl Fn(Input<'a>) -> Parsed<'a, T>,
    ) -> Parsed<'a, T> {
        let (rest, ()) = sign("(")(input)?;
        if self.depth.replace(self.depth.get() + 1) == DEEPEST {
            return failure(input, "no more than 10 levels of parentheses");
        }
        let parsed = terminated(inner, expect("`)`", sign(")"))).parse(rest);
        self.depth.set(self.depth.get() - 1);
        parsed
    }

    fn expression<'a>(&self, input: Input<'a>) -> Parsed<'a, Expression> {
        self.level(
            input,
            &[
                ("except", Operator::Except),
                ("or", Operator::Or),
                ("and", Operator::And),
            ],
        )
    }

    /// The operators come from the loosest to the tightest.
    fn level<'a>(
        &self,
        start: Input<'a>,
        operators: &[(&'static str, Operator)],
    ) -> Parsed<'a, Expression> {
        let spanned = |(rest, form)| {
            let span = span_between(start, rest);
            (rest, Expression { form, span })
        };
        let [(text, operator), tighter @ ..] = operators else {
            return self.chain(
                start,
                |it| self.primary(it),
                keyword("where"),
                |left, (), rest| {
                    let (rest, comparison) = self.comparison(rest)?;
                    Ok(spanned((rest, Form::Where(left.into(), comparison))))
                },
            );
        };
        self.chain(
            start,
            |it| self.level(it, tighter),
            keyword(text),
            |left, (), rest| {
                let (rest, right) = self.level(rest, tighter)?;
                Ok(spanned((
                    rest,
                    Form::Both(*operator, left.into(), right.into()),
                )))
            },
        )
    }

    fn primary<'a>(&self, input: Input<'a>) -> Parsed<'a, Expression> {
        let grouped = |it| self.nested(it, |inner| self.expression(inner));
        expect(
            "a message, or a commitment as in `violated Label`",
            alt((grouped, window)),
        )(input)
    }

    fn comparison<'a>(&self, input: Input<'a>) -> Parsed<'a, Comparison> {
        let relation = alt((
            value(Relation::AtMost, sign("<=")),
            value(Relation::AtLeast, sign(">=")),
            value(Relation::Less, sign("<")),
            value(Relation::Greater, sign(">")),
            value(Relation::Equal, alt((sign("=="), sign("=")))),
            value(Relation::Unequal, sign("\\==")),
        ));
        let (input, left) = self.sum(input)?;
        let (input, relation) = expect("`<`, `<=`, `>`, `>=`, `==` or `\\==`", relation)(input)?;
        let (input, right) = self.sum(input)?;
        let sides = [left, right];
        Ok((input, Comparison { relation, sides }))
    }

    fn sum<'a>(&self, input: Input<'a>) -> Parsed<'a, Value> {
        let operator = alt((
            value(Arithmetic::Plus, sign("+")),
            value(Arithmetic::Minus, sign("-")),
        ));
        self.arithmetic(input, |it| self.product(it), operator)
    }

    fn product<'a>(&self, input: Input<'a>) -> Parsed<'a, Value> {
        let operator = alt((
            value(Arithmetic::Times, sign("*")),
            value(Arithmetic::Over, sign("/")),
            value(Arithmetic::Div, keyword("div")),
            value(Arithmetic::Mod, keyword("mod")),
        ));
        self.arithmetic(input, |it| self.operand(it), operator)
    }

    fn arithmetic<'a>(
        &self,
        input: Input<'a>,
        operand: impl Fn(Input<'a>) -> Parsed<'a, Value>,
        operator: impl Parser<Input<'a>, Output = Arithmetic, Error = Stop<'a>>,
    ) -> Parsed<'a, Value> {
        self.chain(input, &operand, operator, |left, operator, rest| {
            let (rest, right) = operand(rest)?;
            Ok((rest, Value::Both(operator, [left, right].into())))
        })
    }

    fn operand<'a>(&self, input: Input<'a>) -> Parsed<'a, Value> {
        let number = recognize((opt(tag("-")), digit1, opt((tag("."), digit1))));
        let number = map_opt(
            terminated(number, not(satisfy(char::is_alphabetic))),
            |it: Input| it.parse().ok().map(Term::num),
        );
        let text = delimited(tag("\""), take_till(|c| "\"\\\n".contains(c)), tag("\""));
        let constant = alt((number, text.map(|it: Input| Term::string(*it))));
        let grouped = |it| self.nested(it, |inner| self.sum(inner));
        let operand = alt((
            constant.map(Value::Constant),
            parameter.map(Value::Name),
            grouped,
        ));
        expect("a parameter, a number, an atom or a plain string", operand)(skip_blanks(input))
    }
}

fn name(input: Input) -> Parsed<Word> {
    verify(word, |word| !RESERVED.contains(&word.text.as_str())).parse(input)
}

fn role(input: Input) -> Parsed<Word> {
    let (rest, _) = (name, opt((tag("."), word))).parse(input)?;
    Ok((rest, taken(input, rest)))
}

/// In arithmetic a name has no `-`.
fn parameter(input: Input) -> Parsed<Word> {
    let letters = (
        satisfy(char::is_alphabetic),
        take_while(|c: char| c.is_alphanumeric() || c == '_'),
    );
    let is_free = |it: &Input| !RESERVED.contains(it.fragment());
    let (rest, _) = verify(recognize(letters), is_free).parse(skip_blanks(input))?;
    Ok((rest, taken(input, rest)))
}

fn taken(start: Input, rest: Input) -> Word {
    let span = span_between(start, rest);
    let text = span.text().into();
    Word { text, span }
}

/// A message may be called `created`, so a stage counts only before a name.
fn event(input: Input) -> Parsed<Event> {
    let stage = map_opt(word, |word| {
        Stage::ALL.into_iter().find(|it| it.name() == word.text)
    });
    let (input, stage) = opt(terminated(stage, peek(name))).parse(input)?;
    let (input, name) = name(input)?;
    Ok((input, Event { stage, name }))
}

fn window(start: Input) -> Parsed<Expression> {
    let (input, event) = event(start)?;
    let bounds = (
        sign("["),
        opt(bound),
        expect(
            "`,` between the start and the end, as in `[, offer + 5s]`",
            sign(","),
        ),
        opt(bound),
        expect("`+` or `]`", sign("]")),
    );
    let (rest, bounds) = opt(bounds).parse(input)?;
    let (from, until) = bounds.map_or((None, None), |((), from, (), until, ())| (from, until));
    let (form, span) = (
        Form::Window { event, from, until },
        span_between(start, rest),
    );
    Ok((rest, Expression { form, span }))
}

fn bound(input: Input) -> Parsed<Bound> {
    if skip_blanks(input).starts_with(|c: char| c.is_ascii_digit()) {
        return failure(
            input,
            "an event from which the time counts, as in `offer + 5s`",
        );
    }
    let (input, event) = event(input)?;
    let offset = expect(
        "a time such as `5s`, or a parameter",
        alt((duration, parameter.map(Offset::Parameter))),
    );
    let (input, offset) = opt(preceded(sign("+"), offset)).parse(input)?;
    let offset = offset.unwrap_or(Offset::Millis(0));
    Ok((input, Bound { event, offset }))
}

fn duration(input: Input) -> Parsed<Offset> {
    let number = take_while1(|c: char| c.is_ascii_digit() || c == '.');
    let text = recognize((
        number,
        take_while(|c| c == ' '),
        take_while(char::is_alphanumeric),
    ));
    let millis = |it: Input| Some(Offset::Millis(parse_time(&it)?.div_ceil(1000)));
    map_opt(text, millis).parse(skip_blanks(input))
}
