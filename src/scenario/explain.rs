//! Says which part of a formula fails, and which beliefs came nearest.

use super::network::Network;
use super::patterns::{pair_of, variables};
use super::question::{Observer, Question};
use super::words::bindings_text;
use crate::describe;
use crate::syntax::{Diagnostic, nearest};
use crate::term::{Bindings, Kind, Span, Sym, Term, deep};

const NEAREST_SHOWN: usize = 5;

/// How many parts of a belief agree with a pattern, argument by argument.
fn likeness(pattern: &Term, belief: &Term) -> usize {
    let inside = || {
        pattern
            .args()
            .iter()
            .zip(belief.args())
            .map(|(a, b)| deep(|| likeness(a, b)))
            .sum::<usize>()
    };
    match pattern.name() {
        Some(name) if belief.name() == Some(name) => {
            1 + usize::from(pattern.args().len() == belief.args().len()) + inside()
        }
        _ => 2 * usize::from(pattern == belief),
    }
}

#[derive(Clone, Copy)]
pub(super) struct Explainer<'s> {
    observer: Observer<'s>,
    network: &'s Network,
}

impl<'s> Explainer<'s> {
    pub fn new(observer: Observer<'s>, network: &'s Network) -> Explainer<'s> {
        Explainer { observer, network }
    }

    pub fn observer(&self) -> Observer<'s> {
        self.observer
    }

    /// The fault of a question that does not hold, with the reason.
    pub fn unmet(
        &self,
        message: &str,
        span: &Span,
        agent: Option<&Sym>,
        question: &Question,
    ) -> Diagnostic {
        let fault = Diagnostic::error(message).at(span, "this does not hold");
        match self.explain(agent, &question.formula).join("\n") {
            lines if lines.is_empty() => fault,
            lines => fault.note(lines),
        }
    }

    /// The template at the first solution of a formula.
    fn first(&self, agent: Option<&Sym>, formula: &Term, template: &Term) -> Option<Term> {
        self.observer
            .ask(agent, &Question::new(formula.clone()), template, 1)
            .ok()?
            .pop()
    }

    /// The first part of a conjunction that no solution of the parts before it satisfies, as the first of them binds it.
    pub fn failing_part(&self, agent: Option<&Sym>, formula: &Term) -> Term {
        let mut before = Term::boolean(true);
        for part in formula.conjuncts() {
            let with_part = Term::of_kind(Kind::And, [before.clone(), part.clone()]);
            if self.first(agent, &with_part, &Term::Nil).is_none() {
                return self
                    .first(agent, &before, part)
                    .unwrap_or_else(|| part.clone());
            }
            before = with_part;
        }
        formula.clone()
    }

    /// Lines that explain why a formula does not hold.
    pub fn explain(&self, agent: Option<&Sym>, formula: &Term) -> Vec<String> {
        let part = self.failing_part(agent, formula);
        let mut lines = Vec::new();
        if formula.kind() == Some(Kind::And) {
            lines.push(format!("the part that fails is `{}`", part.brief()));
        }
        lines.extend(deep(|| self.explain_part(agent, &part)));
        lines
    }

    pub fn explain_part(&self, agent: Option<&Sym>, part: &Term) -> Vec<String> {
        if let Some((Some(other), inner)) =
            pair_of(part, "holds").map(|(who, inner)| (who.to_name(), inner))
        {
            return self.explain(Some(&other), inner);
        }
        match (part.kind(), part.args(), agent) {
            (Some(Kind::Or), [left, right], _) => [left, right]
                .iter()
                .flat_map(|side| self.explain(agent, side))
                .collect(),
            (Some(Kind::Not), [inner], _) => vec![self.witness(agent, inner)],
            _ if pair_of(part, "acted").is_some() => {
                let acted = self.observer.acted().iter().take(NEAREST_SHOWN);
                let acted: Vec<String> = acted
                    .map(|(agent, action)| format!("{} by {agent}", action.brief()))
                    .collect();
                vec![format!(
                    "the actions so far: {}",
                    if acted.is_empty() {
                        "none".into()
                    } else {
                        acted.join(", ")
                    }
                )]
            }
            (Some(Kind::Literal), _, Some(agent)) if !part.is_internal_action() => {
                self.nearest_beliefs(agent, part)
            }
            (Some(Kind::Literal), [counted, _], _)
                if part.name().is_some_and(|name| name.as_str() == ".count") =>
            {
                let count = Term::var(part.var_count());
                let recount =
                    Term::structure(&Sym::new(".count"), [counted.clone(), count.clone()]);
                self.first(agent, &recount, &count)
                    .map(|count| format!("the count is {count}"))
                    .into_iter()
                    .collect()
            }
            _ => Vec::new(),
        }
    }

    /// Shows how something that should not hold does.
    fn witness(&self, agent: Option<&Sym>, formula: &Term) -> String {
        if let (Some(agent), true) = (
            agent,
            formula.is_literal() && pair_of(formula, "holds").is_none(),
        ) && let Some(belief) = self.first(Some(agent), formula, formula)
        {
            return format!("{agent} believes {}", belief.brief());
        }
        let variables = variables(formula);
        let values = self
            .first(agent, formula, &variables)
            .map(|values| bindings_text(&variables, &values));
        match values.filter(|values| !values.is_empty()) {
            Some(values) => format!("`{}` holds, with {values}", formula.brief()),
            None => format!("`{}` holds", formula.brief()),
        }
    }

    fn nearest_beliefs(&self, name: &Sym, pattern: &Term) -> Vec<String> {
        let Ok(agent) = self.observer.agent(name) else {
            return Vec::new();
        };
        let pattern = &agent.expanded(pattern).unwrap_or_else(|_| pattern.clone());
        if let Some(why) = describe::why_not_enabled(agent, pattern) {
            return vec![why];
        }
        let (facts, wanted) = (agent.facts(), pattern.name().map_or("", Sym::as_str));
        let mut lines = Vec::new();
        lines.extend(
            agent
                .rules()
                .filter_map(|rule| self.disproof(name, rule, pattern))
                .take(NEAREST_SHOWN),
        );
        let closest = nearest(wanted, facts.iter().filter_map(Term::name).map(Sym::as_str));
        let mut near: Vec<&Term> = facts
            .iter()
            .filter(|fact| closest.is_some() && fact.name().map(Sym::as_str) == closest)
            .collect();
        near.sort_by_key(|fact| std::cmp::Reverse(likeness(pattern, fact)));
        if near.is_empty() && lines.is_empty() {
            lines.push(format!("{name} has no belief called `{wanted}`"));
        } else if !near.is_empty() {
            let shown = near
                .iter()
                .take(NEAREST_SHOWN)
                .map(|fact| format!("\n  {}", fact.brief()));
            lines.push(format!(
                "the nearest beliefs of {name}:{}",
                shown.collect::<String>()
            ));
        }
        let mut coming = self.network.parcels().map(|(parcel, _)| &parcel.message);
        if let Some(message) =
            coming.find(|message| message.to == *name && message.content.name() == pattern.name())
        {
            lines.push(format!(
                "{} from {} is still in transit",
                message.content.brief(),
                message.from
            ));
        }
        lines
    }

    /// How a rule makes a literal hold, if it does.
    pub fn proof(&self, name: &Sym, rule: &Term, literal: &Term) -> Option<String> {
        let body = rule_body(rule, literal)?;
        let met = self
            .observer
            .ask(Some(name), &Question::new(body.clone()), &body, 1)
            .ok()?
            .pop()?;
        Some(format!(
            "by the rule{}, as {} holds",
            rule.span()
                .map_or(String::new(), |span| format!(" at {span}")),
            met.brief()
        ))
    }

    /// Where a rule for this literal fails.
    fn disproof(&self, name: &Sym, rule: &Term, literal: &Term) -> Option<String> {
        let part = self.failing_part(Some(name), &rule_body(rule, literal)?);
        Some(format!(
            "the rule{} fails at `{}`",
            rule.span()
                .map_or(String::new(), |span| format!(" at {span}")),
            part.brief()
        ))
    }
}

/// The body of a rule as its head binds it to a literal.
fn rule_body(rule: &Term, literal: &Term) -> Option<Term> {
    let (parts, mut bindings) = (rule.as_rule()?, Bindings::default());
    bindings.allocate(rule.var_count());
    let literal = bindings.import(&literal.without_annots());
    bindings
        .unify(&literal, 0, parts.head, 0)
        .then(|| bindings.export(parts.body, 0))
}
