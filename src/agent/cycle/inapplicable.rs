//! Says of each relevant plan why it does not apply to an event: the part of it that fails, and the values.

use super::context::Context;
use super::trial;
use crate::agent::scope::Scope;
use crate::agent::state::State;
use crate::agent::trigger::Trigger;
use crate::compile::same_functor;
use crate::syntax::Diagnostic;
use crate::term::{Bindings, Kind, Plan, Term};

const MOST_PLANS: usize = 8;
const MOST_BELIEFS: usize = 3;
/// Each part is tried with all those before it.
const MOST_PARTS: usize = 32;

/// Adds that to the report. `scopes` are those in which the event has come.
pub(super) fn explain(
    state: &mut State,
    cx: &Context,
    event: &Trigger,
    scopes: &[Scope],
    report: &mut Diagnostic,
) {
    let inner = scopes.iter().rev().flat_map(|scope| {
        scope
            .plans
            .iter()
            .map(move |code| (code.term.clone(), Some(scope)))
    });
    let outer =
        (state.library(cx.program()).entries().iter()).map(|entry| (entry.term.clone(), None));
    let is_relevant = |(plan, _): &(Term, _)| {
        let trigger = plan.as_plan().and_then(|plan| plan.trigger().as_trigger());
        trigger.is_some_and(|it| {
            it.prefix == event.prefix
                && (it.literal.is_open() || same_functor(it.literal, &event.literal))
        })
    };
    let plans = Vec::from_iter(inner.chain(outer).filter(is_relevant));
    let mut explainer = Explainer { state, cx };
    let mut note = String::from("why no relevant plan applies:");
    for (plan, scope) in plans.iter().take(MOST_PLANS) {
        let Some(plan) = plan.as_plan() else { continue };
        let place = plan.trigger().span().map(|span| format!(" at {span}"));
        let why = explainer.plan(plan, *scope, event);
        note += &format!(
            "\n  {}{}: {why}",
            as_written(plan.trigger()),
            place.unwrap_or_default()
        );
    }
    if plans.len() > MOST_PLANS {
        note += &format!("\n  ... {} more", plans.len() - MOST_PLANS);
    }
    report.notes.insert(0, note);
}

struct Explainer<'a, 'p> {
    state: &'a mut State,
    cx: &'a Context<'p>,
}

impl Explainer<'_, '_> {
    fn plan(&mut self, plan: Plan, scope: Option<&Scope>, event: &Trigger) -> String {
        let Some(context) = context_for(plan, scope, event) else {
            return format!("its trigger does not match `{}`", event.annotated().brief());
        };
        let mut before = Term::boolean(true);
        let (written, bound) = (plan.context().conjuncts(), context.conjuncts());
        for (written, part) in written.into_iter().zip(bound).take(MOST_PARTS) {
            let so_far = Term::of_kind(Kind::And, [before.clone(), part.clone()]);
            match self.answers(&Term::Nil, &so_far, 1) {
                None => {
                    return format!("its context fails at `{}` or after it", as_written(written));
                }
                Some(none) if none.is_empty() => return self.part(written, part, &before),
                Some(_) => before = so_far,
            }
        }
        "its context does not hold".into()
    }

    /// `None` if asking again could have an effect, or give another answer than it gave.
    fn answers(&mut self, template: &Term, formula: &Term, most: usize) -> Option<Vec<Term>> {
        let (_, analysis) = self.state.waits_and_analysis(self.cx.program());
        analysis.reads(formula).is_repeatable().then_some(())?;
        let variables = formula.var_count().max(template.var_count());
        let query =
            |state: &mut State, cx: &mut Context| cx.find_all(state, template, formula, most);
        Some(trial::aside(self.state, self.cx, variables, query)?.0)
    }

    /// For a part that fails after each solution of what is `before` it.
    fn part(&mut self, written: &Term, part: &Term, before: &Term) -> String {
        let mut variables = Vec::new();
        pair_variables(written, part, &mut variables);
        let template = Term::list(
            variables
                .iter()
                .map(|(_, value)| value.clone())
                .chain([part.clone()]),
        );
        let first = (self
            .answers(&template, before, 1)
            .and_then(|mut all| all.pop()))
        .unwrap_or(template);
        let values = Vec::from_iter(first.items());
        let named = variables
            .iter()
            .zip(&values)
            .filter(|(_, value)| !value.is_var());
        let named =
            Vec::from_iter(named.map(|((name, _), value)| format!("{name} = {}", value.brief())));
        let mut why = format!("`{}` is false", as_written(written));
        if !named.is_empty() {
            why += &format!(" with {}", named.join(", "));
        }
        why + &self
            .beliefs_about(values[variables.len()])
            .unwrap_or_default()
    }

    /// What the agent believes in place of a literal, or against its negation.
    fn beliefs_about(&mut self, part: &Term) -> Option<String> {
        let (is_denied, literal) = match (part.kind(), part.args()) {
            (Some(Kind::Not), [inner]) => (true, inner),
            _ => (false, part),
        };
        let name = literal
            .name()
            .filter(|_| literal.is_literal() && !literal.is_internal_action())?;
        let any = literal.without_annots().edited(|any| {
            any.args
                .iter_mut()
                .zip(0..)
                .for_each(|(arg, number)| *arg = Term::var(number));
        });
        let pattern = if is_denied { literal } else { &any };
        let found = self.answers(pattern, pattern, MOST_BELIEFS + 1)?;
        let more = if found.len() > MOST_BELIEFS {
            " and more"
        } else {
            ""
        };
        let shown = Vec::from_iter(
            found
                .iter()
                .take(MOST_BELIEFS)
                .map(|it| format!("`{}`", it.brief())),
        );
        Some(match shown.is_empty() {
            true if literal.args().is_empty() => return None,
            true => format!("; no `{name}` holds at all"),
            false => format!("; what holds is {}{more}", shown.join(", ")),
        })
    }
}

/// The context, free-standing, with the values that the event gives it. `None` if the trigger does not match.
fn context_for(plan: Plan, scope: Option<&Scope>, event: &Trigger) -> Option<Term> {
    let mut bindings = Bindings::default();
    bindings.allocate(plan.term().var_count());
    if let Some(scope) = scope {
        scope.bind(plan.term(), &mut bindings, 0);
    }
    let literal = bindings.import(&event.annotated());
    let matches = bindings.unify(plan.trigger().as_trigger()?.literal, 0, &literal, 0);
    // Exporting the whole would work out its arithmetic, and lose the shape in which it is written.
    let values = Term::list((0..plan.term().var_count()).map(Term::var));
    let values = bindings.export(&values, 0);
    matches.then(|| substituted(plan.context(), &Vec::from_iter(values.items())))
}

fn substituted(term: &Term, values: &[&Term]) -> Term {
    match term {
        Term::Var(var) => values[var.index() as usize].clone(),
        _ => term.map_parts(|part| substituted(part, values)),
    }
}

/// The name of each variable of `written`, with what stands in its place in `bound`.
fn pair_variables(written: &Term, bound: &Term, pairs: &mut Vec<(String, Term)>) {
    crate::term::deep(|| match (written, bound) {
        (Term::Var(var), _) => {
            let name = var.name().as_str().to_owned();
            if !name.starts_with('_') && pairs.iter().all(|(other, _)| *other != name) {
                pairs.push((name, bound.clone()));
            }
        }
        _ => {
            let inner = written.args().iter().chain(written.items());
            let parts = inner.zip(bound.args().iter().chain(bound.items()));
            parts.for_each(|(written, bound)| pair_variables(written, bound, pairs));
        }
    })
}

/// In one line.
fn as_written(code: &Term) -> String {
    match code.span() {
        Some(span) => Vec::from_iter(span.text().lines().map(str::trim)).join(" "),
        None => code.brief(),
    }
}
