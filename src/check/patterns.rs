//! A query or a trigger whose arguments or source rule out all that can come.

use super::code::{is_written, name_of, signature};
use super::evidence::{Evidence, supplies};
use super::flow::{Channel, Sight, Supply, Usage, Values};
use super::spelling::is_slip;
use super::{Finding, Lint};
use crate::syntax::Diagnostic;
use crate::term::{Kind, Prefix, Term, names};

pub(super) fn check(evidence: &Evidence, sight: &Sight, supply: &Supply) -> Option<Finding> {
    let arguments = arguments(evidence, sight, sight.term, &sight.values, &supply.args);
    let mismatch = (arguments.or_else(|| annotation(evidence, sight, &supply.annots)))
        .or_else(|| namespace(evidence, sight));
    let (lint, warning) = (mismatch.map(|it| (Lint::NeverMatches, it)))
        .or_else(|| Some((Lint::WrongSource, source(evidence, sight, &supply.sources)?)))?;
    let supplier = evidence.supplier(sight.unit, sight.usage.reads(), sight.key());
    Some(lint.found(warning.near(supplier.map(Sight::span).as_ref(), "it comes from here")))
}

/// What a constant was most likely meant to be, among `values` or the variables of its clause.
pub(super) fn meant(
    evidence: &Evidence,
    sight: &Sight,
    constant: &Term,
    values: &Values,
) -> Option<String> {
    let text = |term: &Term| {
        term.as_str()
            .map_or_else(|| term.to_string(), str::to_owned)
    };
    let own = text(constant);
    let is_lone = own.len() > 2
        && evidence.system.survey.is_written_once(&own)
        && !own.ends_with(|c: char| c.is_ascii_digit());
    let is_close = |other: &&Term| {
        text(other) == own
            || is_slip(&own, &text(other))
            || is_lone && strsim::osa_distance(&own, &text(other)) == 1
    };
    let mut variables = sight
        .clause
        .uses
        .iter()
        .filter_map(|uses| Some(uses.first()?.text()));
    match values.constants().iter().find(is_close) {
        Some(Term::Str(text)) => Some(format!("{:?}", text.as_str())),
        Some(other) => Some(other.to_string()),
        None => (variables
            .find(|name| constant.as_atom().is_some() && name.eq_ignore_ascii_case(&own)))
        .map(str::to_owned),
    }
}

pub(super) fn is_constant(term: &Term) -> bool {
    matches!(term, Term::Atom(_) | Term::Num(_) | Term::Str(_))
}

/// A program may well ask for a value that never comes, so there must be a sign of a slip.
fn arguments(
    evidence: &Evidence,
    sight: &Sight,
    pattern: &Term,
    own: &[Values],
    given: &[Values],
) -> Option<Diagnostic> {
    let (args, name) = (pattern.args(), name_of(pattern));
    let differs = |at: usize, place: usize| own[at].excludes(&given[place]);
    let is_sum = |at: usize| matches!(args[at].kind(), Some(Kind::Function(_)));
    (0..args.len())
        .filter(|&at| differs(at, at) && !is_sum(at))
        .find_map(|at| {
            let (arg, expected) = (&args[at], &given[at]);
            if let Some((own, given)) = own[at]
                .arguments_like(arg)
                .zip(expected.arguments_like(arg))
            {
                return arguments(evidence, sight, arg, own, given);
            }
            let span = sight.span_within(pattern, arg);
            let message = format!(
                "argument {} of `{name}` is always {}",
                at + 1,
                expected.describe()
            );
            let label = match arg.is_var() {
                true => format!("this is {}, so it never matches", own[at].describe()),
                false => "this never matches".into(),
            };
            let warning = Diagnostic::warning(message).at(&span, label);
            let is_other_kind = !own[at].shares_a_kind_with(expected);
            let is_swapped = |other: usize| {
                other != at && !differs(at, other) && !differs(other, at) && given[other].is_bound()
            };
            let is_like = |other: &&str| {
                is_written(arg)
                    && !arg.args().is_empty()
                    && (*other == name_of(arg) || is_slip(name_of(arg), other))
            };
            if let Some(right) = is_constant(arg)
                .then(|| meant(evidence, sight, arg, expected))
                .flatten()
            {
                Some(
                    warning
                        .hint(format!("did you mean `{right}`?"))
                        .replacing(&span, right),
                )
            } else if let Some(right) = expected.structure_names().find(is_like) {
                Some(match right == name_of(arg) {
                    true => warning
                        .hint("structures match only if they have the same number of arguments"),
                    false => warning.suggest(name_of(arg), [right]),
                })
            } else if is_other_kind && (0..args.len()).any(is_swapped) {
                Some(warning.hint("the arguments seem to be in another order"))
            } else {
                let is_close = own[at]
                    .constants()
                    .iter()
                    .any(|it| meant(evidence, sight, it, expected).is_some());
                let is_asked = matches!(
                    sight.usage,
                    Usage::Query {
                        is_under_not: false
                    }
                );
                (arg.is_var() && (is_close || is_other_kind && is_asked)).then_some(warning)
            }
        })
}

fn annotation(evidence: &Evidence, sight: &Sight, given: &Values) -> Option<Diagnostic> {
    let is_missing = |it: &&Term| {
        let name = it
            .name()
            .filter(|name| is_written(it) && **name != names::SOURCE);
        name.is_some_and(|name| !given.admits(&name.into()))
    };
    let annot = sight.term.annots().items().find(is_missing)?;
    let wrong = name_of(annot);
    let known = given.constants().iter().map(name_of).chain(["source"]);
    let like = known
        .chain(["sender", "from"])
        .find(|name| *name == wrong || is_slip(wrong, name));
    let warning = Diagnostic::warning(format!(
        "`{}` never has the annotation `{wrong}`",
        sight.key().name
    ))
    .at(&sight.span_of(annot), "this never matches");
    match like.map(|name| {
        if matches!(name, "sender" | "from") {
            "source"
        } else {
            name
        }
    }) {
        Some(right) => Some(
            warning
                .hint(format!("did you mean `{right}`?"))
                .respelling(wrong, right),
        ),
        None => (evidence.is_closed()
            && sight.usage
                == Usage::Query {
                    is_under_not: false,
                })
        .then_some(warning),
    }
}

/// A belief that the agent only ever adds itself, and always in another namespace.
fn namespace(evidence: &Evidence, sight: &Sight) -> Option<Diagnostic> {
    let (own, channels) = (sight.term.namespace(), sight.usage.reads());
    let mut suppliers = (evidence.named(sight.key().name))
        .filter(|it| it.key() == sight.key() && supplies(it, sight.unit, channels));
    let is_elsewhere = |it: &Sight| {
        let other = it.term.namespace();
        matches!(it.usage, Usage::Supply(_))
            && other != own
            && !other.or(own).into_iter().chain(own).any(Term::is_var)
    };
    let first = suppliers.next().filter(|it| is_elsewhere(it))?;
    let is_needed = matches!(sight.usage, Usage::Query { .. }) && own.is_none();
    (is_needed && suppliers.all(is_elsewhere)).then(|| {
        let warning = Diagnostic::warning(format!(
            "`{}` is only ever in another namespace",
            signature(sight.term)
        ));
        (warning.at(&sight.span(), "this never holds"))
            .hint(format!("did you mean `{}`?", signature(first.term)))
    })
}

fn source(evidence: &Evidence, sight: &Sight, sources: &Values) -> Option<Diagnostic> {
    let (name, annots) = (sight.key().name, sight.term.annots());
    let is_out = |agent: &Term| !sources.is_empty() && !sources.admits(agent);
    let warning = || {
        Diagnostic::warning(format!(
            "the source of `{name}` is always {}",
            sources.describe()
        ))
    };
    match annots
        .items()
        .find_map(|it| it.args_of(&names::SOURCE, 1)?.first())
    {
        Some(written) if is_constant(written) && is_out(written) => {
            let span = sight.span_of(written);
            let warning = warning().at(&span, "this never matches");
            let is_failure = matches!(sight.usage, Usage::Trigger(prefix) if prefix != Prefix::Goal && sight.usage.reads() == [Channel::Goal]);
            let is_needed = evidence.is_closed()
                && !is_failure
                && sight.usage != Usage::Query { is_under_not: true };
            match meant(evidence, sight, written, sources) {
                Some(right) => Some(
                    warning
                        .hint(format!("did you mean `{right}`?"))
                        .replacing(&span, right),
                ),
                None => is_needed.then_some(warning),
            }
        }
        None if matches!(
            sight.usage,
            Usage::Deletion(Prefix::Delete | Prefix::DeleteApart)
        ) && annots.end() == &Term::Nil
            && is_out(&(&names::SELF).into()) =>
        {
            let span = sight.span();
            let warning = warning()
                .at(
                    &span,
                    "with no source, this deletes only the agent's own belief",
                )
                .hint(format!(
                    "write `-{}[source(_)]`, or use `.abolish`",
                    span.text()
                ));
            Some(match annots {
                Term::Nil => warning.replacing(&span, format!("{}[source(_)]", span.text())),
                _ => warning,
            })
        }
        _ => None,
    }
}
