//! Whether each datum has been given, on every path, by the time that an action needs it.

use std::collections::BTreeSet;

use super::graph::{Graph, Path};
use crate::hermes::design::{Action, Design, Remedy};
use crate::syntax::Diagnostic;

pub(super) fn check(design: &Design, errors: &mut Vec<Diagnostic>) {
    let order = super::order::graph(design);
    let gap = |action, datum| Flow { design, datum }.gap(action, &order);
    for action in &design.actions {
        for (datum, path) in action
            .needs
            .iter()
            .filter_map(|datum| Some((datum, gap(action, datum)?)))
        {
            let error = Diagnostic::error(format!(
                "`{datum}` does not reach the action `{}`",
                action.name
            ));
            errors.push(explain(
                design,
                error.near(action.span.as_ref(), "needed here"),
                datum,
                &path,
            ));
        }
    }
    for cause in &design.causes {
        let datum = cause
            .condition
            .as_ref()
            .and_then(|condition| condition.name())
            .map(|name| name.as_str());
        if let (Some(datum), Some(action)) = (datum, design.action(&cause.link.from))
            && !gives(action, datum)
            && let Some(path) = gap(action, datum)
        {
            let error = Diagnostic::error(format!(
                "`{datum}` does not reach the branch after `{}`",
                action.name
            ));
            errors.push(explain(
                design,
                error.near(cause.link.span.as_ref(), "tested here"),
                datum,
                &path,
            ));
        }
    }
    for access in design.reads.iter().chain(&design.writes) {
        let store = design.stores.iter().find(|store| store.from == access.to);
        if let (Some(action), Some(store)) = (design.action(&access.from), store)
            && action.role != store.to
        {
            errors.push(
                Diagnostic::error(format!(
                    "the store `{}` does not reach the action `{}`",
                    store.from, action.name
                ))
                .near(
                    access.span.as_ref(),
                    format!("this action is performed by `{}`", action.role),
                )
                .near(
                    store.span.as_ref(),
                    format!("the store belongs to `{}`", store.to),
                )
                .hint("pass the data between actions of the two roles, as an `out` and an `in`"),
            );
        }
    }
}

fn explain(design: &Design, error: Diagnostic, datum: &str, path: &Path) -> Diagnostic {
    let Some(giver) = design.actions.iter().find(|action| gives(action, datum)) else {
        let given = design
            .interactions
            .iter()
            .flat_map(|interaction| &interaction.given);
        let known = design
            .actions
            .iter()
            .flat_map(|action| &action.gives)
            .chain(given)
            .map(String::as_str);
        return error
            .note("no action gives it, and this interaction does not start with it")
            .suggest(datum, known);
    };
    let error = error.near(
        giver.span.as_ref(),
        "given here, which need not have happened by then",
    );
    if path.is_empty() {
        error
    } else {
        error.note(format!("it is missing on the path {path}"))
    }
}

fn gives(action: &Action, datum: &str) -> bool {
    action.gives.iter().any(|given| given == datum)
}

/// The action maps as they concern one datum.
#[derive(Clone, Copy)]
struct Flow<'d> {
    design: &'d Design,
    datum: &'d str,
}

impl<'d> Flow<'d> {
    /// A way to come to the action before the datum has been given.
    fn gap(self, action: &'d Action, order: &Graph<'d>) -> Option<Path<'d>> {
        let (design, goal) = (self.design, action.goal.as_str());
        let interaction = design
            .interactions
            .iter()
            .find(|each| design.leaves(&each.goal).contains(&goal))?;
        let is_earlier = |leaf: &&'d str| *leaf != goal && order.path([*leaf], goal).is_some();
        if interaction.given.iter().any(|given| given == self.datum)
            || design
                .leaves(&interaction.goal)
                .into_iter()
                .filter(is_earlier)
                .any(|leaf| self.is_assured_by(leaf))
        {
            return None;
        }
        self.without_datum(|name| self.keeps_missing(name))
            .path(self.starts(goal), &action.name)
    }

    fn starts(self, goal: &'d str) -> impl Iterator<Item = &'d str> {
        self.design
            .actions_of(goal)
            .filter(|action| action.is_independent)
            .map(|action| action.name.as_str())
    }

    fn keeps_missing(self, action: &str) -> bool {
        self.design
            .action(action)
            .is_some_and(|action| !gives(action, self.datum))
    }

    /// The arrows of remedies, as a failed action gives nothing, and those of the actions that may succeed.
    fn without_datum(self, may_succeed: impl Fn(&str) -> bool) -> Graph<'d> {
        let mut graph = Graph::default();
        for link in self
            .design
            .causes
            .iter()
            .map(|cause| &cause.link)
            .filter(|link| may_succeed(&link.from))
        {
            graph.add(&link.from, &link.to, &link.span);
        }
        for failure in &self.design.failures {
            if let Remedy::Try(other) = &failure.remedy {
                graph.add(&failure.action, other, &failure.span);
            }
        }
        graph
    }

    /// A goal is achieved only once all its branches have ended, so any branch that must run counts.
    fn is_assured_by(self, goal: &'d str) -> bool {
        // The actions from which a run can end without the datum.
        let mut avoiding = BTreeSet::new();
        loop {
            let found: Vec<_> = (self
                .design
                .actions_of(goal)
                .map(|action| action.name.as_str()))
            .filter(|name| !avoiding.contains(name))
            .filter(|name| {
                self.succeeds_without(name, &avoiding) || self.fails_over_to(name, &avoiding)
            })
            .collect();
            if found.is_empty() {
                break;
            }
            avoiding.extend(found);
        }
        let may_succeed = |name: &str| self.succeeds_without(name, &avoiding);
        let reached = self
            .without_datum(may_succeed)
            .reached_from(self.starts(goal));
        let mut finals = self
            .design
            .actions_of(goal)
            .filter(|action| action.is_final);
        !(self.starts(goal).all(|start| avoiding.contains(start))
            && finals
                .any(|action| reached.contains(action.name.as_str()) && may_succeed(&action.name)))
    }

    fn succeeds_without(self, action: &str, avoiding: &BTreeSet<&str>) -> bool {
        let mut certain = self
            .design
            .causes
            .iter()
            .filter(|cause| cause.condition.is_none());
        self.keeps_missing(action)
            && certain
                .all(|cause| cause.link.from != action || avoiding.contains(cause.link.to.as_str()))
    }

    fn fails_over_to(self, action: &str, avoiding: &BTreeSet<&str>) -> bool {
        let mut own = self
            .design
            .failures
            .iter()
            .filter(|failure| failure.action == action);
        own.any(|failure| matches!(&failure.remedy, Remedy::Try(other) if avoiding.contains(other.as_str())))
    }
}
