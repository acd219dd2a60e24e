//! The outline of one file.

use std::path::Path;
use std::sync::Arc;

use super::scenarios::all_entries;
use super::symbol::Kind;
use crate::sources::has_extension;
use crate::syntax::asl::{self, Item, Options};
use crate::syntax::bspl::{self, Word};
use crate::syntax::cupid;
use crate::term::{Prefix, Source, Span, Term, in_one_line};

pub(crate) struct Heading {
    pub title: String,
    pub detail: String,
    pub kind: Kind,
    pub whole: Span,
    /// It lies in the whole.
    pub name: Span,
    pub parts: Vec<Heading>,
}

impl Heading {
    fn new(kind: Kind, name: &Span, whole: &Span) -> Heading {
        Heading {
            title: in_one_line(name.text()),
            detail: String::new(),
            kind,
            whole: joined(name, whole),
            name: name.clone(),
            parts: Vec::new(),
        }
    }

    fn with_parts(mut self, parts: Vec<Heading>) -> Heading {
        self.whole = parts
            .iter()
            .fold(self.whole, |whole, part| joined(&whole, &part.whole));
        Heading { parts, ..self }
    }
}

fn joined(a: &Span, b: &Span) -> Span {
    a.source
        .span(a.range().start.min(b.range().start)..a.range().end.max(b.range().end))
}

pub(crate) fn headings(source: &Arc<Source>) -> Vec<Heading> {
    let is = |extension| has_extension(Path::new(&source.name), extension);
    let mut all: Vec<Heading> = match () {
        _ if is("bspl") => bspl::parse(source).0.iter().map(protocol).collect(),
        _ if is("cupid") => {
            let all = cupid::parse(source).0;
            all.iter()
                .map(|it| Heading::new(Kind::Commitment, &it.label.span, &it.discharge.span))
                .collect()
        }
        _ if is("scenario") => {
            let tests = all_entries(source).filter(|entry| entry.name() == ":test");
            let name = |rest: &Span| {
                source.span(rest.range().start..rest.range().start + rest.text().trim_end().len())
            };
            tests
                .map(|it| Heading::new(Kind::Command, &name(&it.rest), &name(&it.rest)))
                .collect()
        }
        _ if is("asl") => asl::parse_program(source, &Options::default())
            .0
            .iter()
            .filter_map(clause)
            .collect(),
        _ => Vec::new(),
    };
    all.retain(|it| !it.title.is_empty());
    all
}

fn clause(item: &Item) -> Option<Heading> {
    let asl::Clause { term, span, .. } = item.clause()?;
    let head = term.as_rule().and_then(|rule| rule.head.span());
    match item {
        Item::Plan(_) => plan(term),
        Item::Goal(_) => Some(Heading::new(Kind::Goal, span, span)),
        _ => Some(Heading::new(Kind::Belief, head.unwrap_or(span), span)),
    }
}

fn plan(term: &Term) -> Option<Heading> {
    let plan = term.as_plan()?;
    let is_for_belief = matches!(
        plan.trigger().as_trigger()?.prefix,
        Prefix::Add | Prefix::Delete
    );
    let kind = if is_for_belief {
        Kind::Belief
    } else {
        Kind::Goal
    };
    // A goal pattern adds plans that are written nowhere.
    let trigger = plan
        .trigger()
        .span()
        .filter(|it| it.text().starts_with(['+', '-', '^']))?;
    let mut heading = Heading::new(kind, trigger, plan.span()?);
    if *plan.context() != Term::boolean(true) {
        heading.detail = plan
            .context()
            .span()
            .map_or_else(|| plan.context().brief(), |span| in_one_line(span.text()));
    }
    Some(
        heading.with_parts(
            plan.subplans()
                .filter_map(|it| self::plan(it.term()))
                .collect(),
        ),
    )
}

fn protocol(declaration: &bspl::Declaration) -> Heading {
    let word = |kind, word: &Word| Heading::new(kind, &word.span, &word.span);
    let roles = declaration.roles.iter().map(|it| word(Kind::Role, it));
    let parameters = (declaration.public.iter().chain(&declaration.private))
        .map(|it| word(Kind::Parameter, &it.name));
    let items = declaration.items.iter().map(|item| match item {
        bspl::Item::Message(it) => Heading {
            detail: format!(
                "{} -> {}",
                it.sender.text,
                Vec::from_iter(it.receivers.iter().map(|it| &*it.text)).join(", ")
            ),
            ..Heading::new(Kind::Message, &it.name.span, &it.span)
        },
        bspl::Item::Reference(it) => Heading::new(Kind::Protocol, &it.name.span, &it.span),
    });
    word(Kind::Protocol, &declaration.name)
        .with_parts(roles.chain(parameters).chain(items).collect())
}
