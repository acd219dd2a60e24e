//! Every name is declared once, the goals form trees, and arrows stay within one action map.

use std::collections::{BTreeMap, BTreeSet};

use super::graph::Graph;
use crate::hermes::design::{Design, Link, Remedy};
use crate::syntax::Diagnostic;
use crate::term::Span;

/// The names of one kind.
struct Declared<'d> {
    kind: &'static str,
    spans: BTreeMap<&'d str, &'d Option<Span>>,
}

impl<'d> Declared<'d> {
    fn new(
        kind: &'static str,
        names: impl Iterator<Item = (&'d String, &'d Option<Span>)>,
        errors: &mut Vec<Diagnostic>,
    ) -> Declared<'d> {
        let mut spans = BTreeMap::new();
        for (name, span) in names {
            if let Some(first) = spans.insert(name.as_str(), span) {
                errors.push(
                    Diagnostic::error(format!("the {kind} `{name}` is declared twice"))
                        .near(span.as_ref(), "here")
                        .near(first.as_ref(), "and here"),
                );
            }
        }
        Declared { kind, spans }
    }

    fn lacks(&self, name: &str, span: &Option<Span>) -> Option<Diagnostic> {
        (!self.spans.contains_key(name)).then(|| {
            Diagnostic::error(format!("there is no {} `{name}`", self.kind))
                .near(span.as_ref(), "named here")
                .suggest(name, self.spans.keys().copied())
        })
    }
}

pub(super) fn check(design: &Design, errors: &mut Vec<Diagnostic>) {
    let roots = design
        .interactions
        .iter()
        .map(|interaction| (&interaction.goal, &interaction.span));
    let parts = design.parts.iter().map(|link| (&link.to, &link.span));
    let goals = Declared::new("goal", roots.chain(parts), errors);
    let actions = Declared::new(
        "action",
        design.actions.iter().map(|a| (&a.name, &a.span)),
        errors,
    );
    let stores = Declared::new(
        "data store",
        design.stores.iter().map(|link| (&link.from, &link.span)),
        errors,
    );

    let causes = || design.causes.iter().map(|cause| &cause.link);
    let mut refer =
        |Link { from, to, span }: &Link, first: &Declared, second: Option<&Declared>| {
            errors.extend(
                first
                    .lacks(from, span)
                    .into_iter()
                    .chain(second.and_then(|names| names.lacks(to, span))),
            )
        };
    design
        .parts
        .iter()
        .for_each(|link| refer(link, &goals, None));
    design
        .constraints
        .iter()
        .for_each(|link| refer(link, &goals, Some(&goals)));
    causes().for_each(|link| refer(link, &actions, Some(&actions)));
    design
        .timeouts
        .iter()
        .for_each(|link| refer(link, &actions, None));
    design
        .reads
        .iter()
        .chain(&design.writes)
        .for_each(|link| refer(link, &actions, Some(&stores)));
    errors.extend(
        design
            .actions
            .iter()
            .filter_map(|action| goals.lacks(&action.goal, &action.span)),
    );
    errors.extend(causes().filter_map(|link| leaves_map(design, &link.from, &link.to, &link.span)));
    for failure in &design.failures {
        errors.extend(actions.lacks(&failure.action, &failure.span));
        errors.extend(match &failure.remedy {
            Remedy::Try(other) => actions
                .lacks(other, &failure.span)
                .or_else(|| leaves_map(design, &failure.action, other, &failure.span)),
            Remedy::Rollback(goal) => goals.lacks(goal, &failure.span),
            Remedy::Retry | Remedy::Terminate => None,
        });
    }
    if errors.is_empty() {
        check_hierarchy(design, &goals, errors);
    }
}

fn leaves_map(design: &Design, from: &str, to: &str, span: &Option<Span>) -> Option<Diagnostic> {
    let (own, other) = (&design.action(from)?.goal, &design.action(to)?.goal);
    (own != other).then(|| {
        Diagnostic::error(format!("`{from}` and `{to}` are in different action maps"))
            .near(
                span.as_ref(),
                format!("this leads from `{own}` to `{other}`"),
            )
            .hint("goals are ordered by `before`, and returned to by `rollback`")
    })
}

fn check_hierarchy(design: &Design, goals: &Declared, errors: &mut Vec<Diagnostic>) {
    let mut hierarchy = Graph::default();
    design
        .parts
        .iter()
        .for_each(|link| hierarchy.add(&link.from, &link.to, &link.span));
    for cycle in hierarchy.cycles() {
        errors.push(cycle.label(
            Diagnostic::error(format!("a goal is part of itself: {cycle}")),
            "here",
        ));
    }
    let compound: BTreeSet<_> = design.parts.iter().map(|link| link.from.as_str()).collect();
    for (&goal, span) in &goals.spans {
        match (compound.contains(goal), design.actions_of(goal).next()) {
            (true, Some(action)) => errors.push(
                Diagnostic::error(format!(
                    "the goal `{goal}` has parts, so it cannot have an action map"
                ))
                .near(action.span.as_ref(), "give this action to one of its parts"),
            ),
            (false, None) => errors.push(
                Diagnostic::error(format!("the goal `{goal}` has neither parts nor actions"))
                    .near(span.as_ref(), "nothing can achieve it"),
            ),
            _ => {}
        }
    }
}
