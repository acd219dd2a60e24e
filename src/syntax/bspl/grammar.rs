//! The grammar of BSPL. After an error, parsing goes on at the next message or protocol.

use std::sync::Arc;

use nom::Parser;
use nom::branch::alt;
use nom::combinator::{eof, map_opt, not, opt, peek, value};
use nom::multi::{many1, separated_list0, separated_list1};
use nom::sequence::{preceded, terminated};

use super::tokens::{
    Input, Parsed, Stop, after_token, arrow, expect, explain, keyword, name, same_line, sign,
    skip_blanks, span_between, word,
};
use super::{Adornment, Declaration, Item, Message, Parameter, Reference, Word};
use crate::syntax::Diagnostic;
use crate::term::Source;

/// Every protocol that could be read, and every syntax error.
pub(crate) fn parse(source: &Arc<Source>) -> (Vec<Declaration>, Vec<Diagnostic>) {
    let (mut declarations, mut errors) = (Vec::new(), Vec::new());
    let mut input = Input::new_extra(&source.text, source);
    loop {
        match expect("a protocol, such as `Name { roles ... }`", heading)(input) {
            Ok((rest, name)) => {
                let (rest, declaration) = protocol(rest, name, &mut errors);
                declarations.push(declaration);
                input = rest;
            }
            Err(stop) => {
                errors.push(explain(stop, input));
                input = skip_until(input, |at| heading(at).is_ok());
            }
        }
        if skip_blanks(input).is_empty() {
            return (declarations, errors);
        }
    }
}

fn heading(input: Input) -> Parsed<Word> {
    let plain = || terminated(name, sign("{"));
    alt((preceded(keyword("protocol"), plain()), plain())).parse(input)
}

fn protocol<'a>(
    mut input: Input<'a>,
    name: Word,
    errors: &mut Vec<Diagnostic>,
) -> (Input<'a>, Declaration) {
    let errors_before = errors.len();
    let mut declaration = Declaration {
        name,
        roles: Vec::new(),
        public: Vec::new(),
        private: Vec::new(),
        paper_dialect: false,
        items: Vec::new(),
        damaged: false,
    };
    let resumes = |at| item_start(at).is_ok() || end_of_protocol(at).is_ok();
    match declarations(input, &mut declaration) {
        Ok((rest, ())) => input = rest,
        Err(stop) => {
            errors.push(explain(stop, input));
            if !resumes(input) {
                input = skip_until(input, resumes);
            }
        }
    }
    while end_of_protocol(input).is_err() {
        match expect("a message, a reference to a protocol, or `}`", item)(input) {
            Ok((rest, item)) => {
                declaration.items.push(item);
                input = rest;
            }
            Err(stop) => {
                errors.push(explain(stop, input));
                input = skip_until(input, |at| resumes(at) || looks_like_message(at));
            }
        }
    }
    match expect("`}`", sign("}"))(input) {
        Ok((rest, ())) => input = rest,
        Err(stop) => {
            errors.push(explain(stop, input).at(&declaration.name.span, "to close this protocol"))
        }
    }
    declaration.damaged = errors.len() > errors_before;
    (input, declaration)
}

fn looks_like_message(input: Input) -> bool {
    word(input).is_ok() && input.lines().next().is_some_and(|line| line.contains('['))
}

fn end_of_protocol(input: Input) -> Parsed<()> {
    alt((sign("}"), heading.map(drop), eof.map(drop))).parse(skip_blanks(input))
}

fn declarations<'a>(input: Input<'a>, into: &mut Declaration) -> Parsed<'a, ()> {
    let comma = || sign(",");
    let roles = alt((keyword("roles"), keyword("role"), sign(r"$\role$")));
    let role = preceded(not(parameters_keyword), word);
    let (input, ()) = expect("`roles`", roles)(input)?;
    let (input, roles) = expect(
        "a role",
        terminated(separated_list1(comma(), role), opt(comma())),
    )(input)?;
    into.roles = roles;

    let declared = || {
        terminated(
            separated_list0(comma(), preceded(not(item_start), parameter)),
            opt(comma()),
        )
    };
    let (input, paper_dialect) = expect("`,` or `parameters`", parameters_keyword)(input)?;
    let (input, public) = declared().parse(input)?;
    let (input, private) =
        opt(preceded((not(item_start), keyword("private")), declared())).parse(input)?;
    into.paper_dialect = paper_dialect && private.is_none();
    into.public = public;
    into.private = private.unwrap_or_default();
    if item_start(input).is_err() && end_of_protocol(input).is_err() && same_line(input).is_ok() {
        return Err(nom::Err::Failure(Stop {
            at: input,
            expected: "`,` between parameters",
        }));
    }
    Ok((input, ()))
}

/// Whether it is written as in the papers.
fn parameters_keyword(input: Input) -> Parsed<bool> {
    let paper = alt((keyword("parameter"), sign(r"$\param$")));
    alt((value(false, keyword("parameters")), value(true, paper))).parse(input)
}

fn item_start(input: Input) -> Parsed<()> {
    peek(alt((preceded(role, arrow), preceded(name, sign("("))))).parse(input)
}

fn item(input: Input) -> Parsed<Item> {
    alt((reference.map(Item::Reference), message.map(Item::Message))).parse(input)
}

fn message(input: Input) -> Parsed<Message> {
    let (rest, sender) = role(input)?;
    let (rest, ()) = expect("`->` after the sender", arrow)(rest)?;
    let (rest, receivers) =
        separated_list1(sign(","), expect("the receiving role", role)).parse(rest)?;
    let (rest, name) =
        preceded(opt(sign(":")), expect("the name of the message", word)).parse(rest)?;
    let (rest, parameters) = match sign("[")(rest) {
        Ok((rest, ())) => {
            terminated(parameter_list, expect("`,` or `]`", sign("]"))).parse(rest)?
        }
        Err(_) if same_line(rest).is_ok() && end_of_protocol(rest).is_err() => {
            return Err(nom::Err::Failure(Stop {
                at: rest,
                expected: "`[` and the parameters",
            }));
        }
        Err(_) => (rest, Vec::new()),
    };
    Ok((
        rest,
        Message {
            sender,
            receivers,
            name,
            parameters,
            span: span_between(input, rest),
        },
    ))
}

/// Papers adorn roles. That adds nothing here, where the first message to a role always binds it.
fn role(input: Input) -> Parsed<Word> {
    alt((
        preceded((alt((keyword("in"), keyword("out"))), same_line), word),
        word,
    ))
    .parse(input)
}

fn reference(input: Input) -> Parsed<Reference> {
    let (rest, name) = terminated(name, sign("(")).parse(input)?;
    let (rest, mut arguments) = parameter_list(rest)?;
    let (rest, after_bar) = opt(preceded(sign("|"), parameter_list)).parse(rest)?;
    arguments.extend(after_bar.unwrap_or_default());
    let (rest, ()) = expect("`,` or `)`", sign(")"))(rest)?;
    // A role may be called `as`.
    let (rest, alias) = opt(preceded(
        (not(item_start), keyword("as")),
        expect("a name for this use", word),
    ))
    .parse(rest)?;
    let (rest, renamed) = opt(preceded(sign("["), renamings)).parse(rest)?;
    Ok((
        rest,
        Reference {
            name,
            arguments,
            alias,
            renamed: renamed.unwrap_or_default(),
            span: span_between(input, rest),
        },
    ))
}

fn renamings(input: Input) -> Parsed<Vec<(Word, Word)>> {
    let new_name = preceded(
        expect("`:` and the message's new name", sign(":")),
        expect("the message's new name", word),
    );
    let list = terminated(separated_list0(sign(","), (word, new_name)), opt(sign(",")));
    terminated(list, expect("`,` or `]`", sign("]"))).parse(input)
}

fn parameter_list(input: Input) -> Parsed<Vec<Parameter>> {
    terminated(separated_list0(sign(","), parameter), opt(sign(","))).parse(input)
}

fn parameter(input: Input) -> Parsed<Parameter> {
    let adornment = map_opt(word, |word| {
        Adornment::ALL
            .into_iter()
            .find(|a| a.keyword() == word.text)
    });
    let (rest, adornment) = opt(adornment).parse(input)?;
    let (rest, key_first) =
        opt((keyword("key"), same_line, not(keyword("key")), peek(word))).parse(rest)?;
    let (rest, name) = match adornment {
        Some(_) => expect("the name of the parameter", word)(rest)?,
        None => word(rest)?,
    };
    let (rest, key_last) = opt(terminated(keyword("key"), not(arrow))).parse(rest)?;
    let tags = expect("a tag, such as `key`", many1(preceded(same_line, word)));
    let (rest, tags) = opt(preceded(sign(":"), tags)).parse(rest)?;
    let key = key_first.is_some()
        || key_last.is_some()
        || tags.iter().flatten().any(|tag| tag.text == "key");
    Ok((
        rest,
        Parameter {
            adornment,
            name,
            key,
            span: span_between(input, rest),
        },
    ))
}

/// Moves on by at least one token, to a `}` or the start of a line where `resumes` holds.
fn skip_until<'a>(mut input: Input<'a>, resumes: impl Fn(Input<'a>) -> bool) -> Input<'a> {
    loop {
        input = after_token(skip_blanks(input));
        let next = skip_blanks(input);
        if next.is_empty()
            || ((same_line(input).is_err() || next.starts_with('}')) && resumes(next))
        {
            return input;
        }
    }
}
