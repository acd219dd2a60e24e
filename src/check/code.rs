//! The clauses of one program, and ways to walk the parts of them that run.

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use crate::agent::{Part, Roles};
pub(super) use crate::syntax::asl::NAMING_GOALS;
use crate::syntax::asl::{Clause, Item};
use crate::term::{self, Kind, Prefix, Rule, Source, Span, Step, Sym, Term, Trigger, deep};

/// A program with the agents that run it.
#[derive(Default)]
pub(super) struct Unit {
    /// Empty for a file that `.create_agent` names.
    pub agents: Vec<Sym>,
    pub items: Vec<Item>,
    /// With all that they include.
    pub sources: Vec<Arc<Source>>,
    pub roles: Option<Arc<Roles>>,
    /// Those of its roles that agents take up as they run.
    pub joins: Vec<Part>,
    /// Its name in the project file.
    pub span: Option<Span>,
    /// Another program plays its roles, so nothing is known of what it does.
    pub is_remote: bool,
    /// It is checked without a project, which may give it roles.
    pub is_alone: bool,
    /// It includes `std/deadlines.asl`.
    pub has_deadlines: bool,
}

/// A plan or a sub-plan, with the clause in which it is written.
#[derive(Clone, Copy)]
pub(super) struct Plan<'u> {
    view: term::Plan<'u>,
    pub clause: &'u Clause,
    pub prefix: Prefix,
    /// The trigger without its prefix.
    pub head: &'u Term,
}

impl<'u> Plan<'u> {
    pub fn of(term: &'u Term, clause: &'u Clause) -> Option<Plan<'u>> {
        let view = term.as_plan()?;
        let Trigger { prefix, literal } = view.trigger().as_trigger()?;
        Some(Plan {
            view,
            clause,
            prefix,
            head: literal,
        })
    }

    pub fn label(self) -> &'u Term {
        self.view.label()
    }

    pub fn context(self) -> &'u Term {
        self.view.context()
    }

    pub fn body(self) -> &'u Term {
        self.view.body()
    }

    pub fn goal_condition(self) -> Option<&'u Term> {
        self.view.goal_condition()
    }

    pub fn subplans(self) -> impl Iterator<Item = Plan<'u>> {
        self.view
            .subplans()
            .filter_map(move |subplan| Plan::of(subplan.term(), self.clause))
    }

    /// The span of the trigger.
    pub fn span(self) -> &'u Span {
        self.view.trigger().span().unwrap_or(&self.clause.span)
    }

    /// A goal pattern adds plans whose span is its directive.
    pub fn is_written_by_hand(self) -> bool {
        self.span().text().starts_with(['+', '-', '^'])
    }

    /// Every step, those in blocks included, with its span.
    pub fn steps(self) -> Vec<(&'u Term, &'u Span)> {
        let (mut steps, mut pending) = (Vec::new(), vec![(self.body(), &self.clause.span)]);
        while let Some((term, around)) = pending.pop() {
            let span = term.span().unwrap_or(around);
            let step = term.as_step();
            steps.extend((!matches!(step, Step::Sequence { .. })).then_some((term, span)));
            pending.extend(parts(step).into_iter().rev().map(|part| (part, span)));
        }
        steps
    }
}

/// Of a sequence, or the bodies inside an `if`, a loop or a fork.
fn parts(step: Step<'_>) -> SmallVec<[&Term; 2]> {
    match step {
        Step::Sequence { first, rest } => [first, rest].into(),
        Step::If {
            then, otherwise, ..
        } => [then].into_iter().chain(otherwise).collect(),
        Step::While { body, .. } | Step::For { body, .. } => smallvec![body],
        Step::Fork { branches, .. } => branches.iter().collect(),
        _ => SmallVec::new(),
    }
}

impl Unit {
    pub fn clauses(&self) -> impl Iterator<Item = &Clause> {
        self.items.iter().filter_map(Item::clause)
    }

    pub fn outer_plans(&self) -> impl Iterator<Item = Plan<'_>> {
        self.clauses()
            .filter_map(|clause| Plan::of(&clause.term, clause))
    }

    /// With sub-plans.
    pub fn plans(&self) -> Vec<Plan<'_>> {
        let mut plans: Vec<Plan> = self.outer_plans().collect();
        for at in 0.. {
            let Some(&plan) = plans.get(at) else { break };
            plans.extend(plan.subplans());
        }
        plans
    }

    /// Every goal that is started, at first or by a step.
    pub fn goals(&self) -> Vec<(&Term, &Span)> {
        let initial = self.items.iter().filter_map(|item| match item {
            Item::Goal(goal) => Some((&goal.term, &goal.span)),
            _ => None,
        });
        let steps = self.plans().into_iter().flat_map(Plan::steps);
        initial
            .chain(steps.filter_map(|(step, span)| Some((started_goal(step)?, span))))
            .collect()
    }

    /// Every literal and relation that is asked, and every internal action that is called, with its span.
    pub fn calls(&self) -> Vec<(&Term, &Span)> {
        let mut calls = Vec::new();
        for item in &self.items {
            if let Item::Rule(rule) = item
                && let Some(Rule { body, .. }) = rule.term.as_rule()
            {
                conditions(body, &rule.span, &mut calls);
            }
        }
        for (goal, span) in self
            .has_deadlines
            .then(|| self.goals())
            .into_iter()
            .flatten()
        {
            (awaited_by(goal, self).into_iter()).for_each(|it| conditions(it, span, &mut calls));
        }
        for plan in self.plans() {
            conditions(plan.context(), plan.span(), &mut calls);
            if let Some(condition) = plan.goal_condition() {
                conditions(condition, plan.span(), &mut calls);
            }
            for (step, span) in plan.steps() {
                match step.as_step() {
                    Step::Prefixed(Prefix::Test, condition)
                    | Step::If { condition, .. }
                    | Step::While { condition, .. }
                    | Step::For { condition, .. } => conditions(condition, span, &mut calls),
                    Step::Nothing | Step::Prefixed(..) | Step::Fork { .. } => {}
                    Step::Action if step.is_literal() => {}
                    _ => conditions(step, span, &mut calls),
                }
            }
        }
        calls
    }

    /// The same, or none if its text has none of these words. Searching the text is much quicker.
    pub fn calls_if_it_has(&self, words: &[&str]) -> Vec<(&Term, &Span)> {
        let has_one = |source: &Arc<Source>| words.iter().any(|word| source.text.contains(word));
        match self.sources.iter().any(has_one) {
            true => self.calls(),
            false => Vec::new(),
        }
    }

    /// The body of each rule, and each context and condition.
    pub fn formulas(&self) -> Vec<&Term> {
        let mut formulas = Vec::from_iter(
            self.clauses()
                .filter_map(|it| Some(it.term.as_rule()?.body)),
        );
        for plan in self.plans() {
            formulas.push(plan.context());
            formulas.extend(plan.steps().into_iter().filter_map(
                |(step, _)| match step.as_step() {
                    Step::If { condition, .. }
                    | Step::While { condition, .. }
                    | Step::For { condition, .. } => Some(condition),
                    _ => None,
                },
            ));
        }
        formulas
    }

    /// The heads of its beliefs and rules, and the beliefs that its plans add.
    pub fn asserted(&self) -> Vec<&Term> {
        let initial = self.items.iter().filter_map(|item| match item {
            Item::Belief(belief) => Some(&belief.term),
            Item::Rule(rule) => Some(rule.term.as_rule()?.head),
            _ => None,
        });
        let steps = self
            .plans()
            .into_iter()
            .flat_map(Plan::steps)
            .map(|(step, _)| step);
        initial.chain(steps.filter_map(added_belief)).collect()
    }

    /// Visits every term in every clause, whether it runs or is data.
    pub fn each_term<'u>(&'u self, mut visit: impl FnMut(&'u Term)) {
        for clause in self.clauses() {
            clause.term.walk(|term| {
                visit(term);
                true
            });
        }
    }
}

pub(super) fn started_goal(step: &Term) -> Option<&Term> {
    match step.as_step() {
        Step::Prefixed(Prefix::Achieve | Prefix::Spawn, goal) => Some(goal),
        _ => None,
    }
}

fn added_belief(step: &Term) -> Option<&Term> {
    match step.as_step() {
        Step::Prefixed(prefix, belief) if prefix.text().contains('+') => Some(belief),
        _ => None,
    }
}

pub(super) fn name_of(term: &Term) -> &str {
    term.name().map_or("", Sym::as_str)
}

/// The argument of an action that is itself a query.
pub(super) fn inner_query(call: &Term) -> Option<&Term> {
    match (name_of(call), call.args()) {
        (".findall" | ".setof" | ".min" | ".max", [_, query, _]) | (".count", [query, _]) => {
            Some(query)
        }
        (".eval", [_, query]) => Some(query),
        _ => None,
    }
}

fn conditions<'t>(formula: &'t Term, around: &'t Span, found: &mut Vec<(&'t Term, &'t Span)>) {
    let span = formula.span().unwrap_or(around);
    deep(|| match formula.kind() {
        Some(Kind::And | Kind::Or | Kind::Not) => formula
            .args()
            .iter()
            .for_each(|part| conditions(part, span, found)),
        Some(_) => {
            found.push((formula, span));
            inner_query(formula)
                .into_iter()
                .for_each(|query| conditions(query, span, found));
        }
        None => {}
    });
}

/// A variable, or something that is worked out at run time.
pub(super) fn is_unknown(term: &Term) -> bool {
    term.is_var()
        || matches!(term.kind(), Some(Kind::Decorated | Kind::Function(_)))
        || term.is_internal_action()
}

/// A literal whose name is written out, other than `true` and `false`.
pub(super) fn is_written(term: &Term) -> bool {
    term.is_literal() && !is_unknown(term) && !matches!(name_of(term), "true" | "false")
}

/// The condition of a `!deadline` from `std/deadlines.asl`.
pub(super) fn awaited_by<'t>(goal: &'t Term, unit: &Unit) -> Option<&'t Term> {
    match (name_of(goal), goal.args()) {
        ("deadline", [_, _, condition]) if unit.has_deadlines => Some(condition),
        _ => None,
    }
}

/// False only if no values of the variables make the two unify. Annotations are not compared.
pub(super) fn may_match(left: &Term, right: &Term) -> bool {
    deep(|| match (left, right) {
        _ if is_unknown(left) || is_unknown(right) => true,
        (Term::Cons(left), Term::Cons(right)) => {
            may_match(&left.head, &right.head) && may_match(&left.tail, &right.tail)
        }
        _ if left.is_literal() && right.is_literal() => {
            may_share_functor(left, right)
                && left
                    .args()
                    .iter()
                    .zip(right.args())
                    .all(|(a, b)| may_match(a, b))
        }
        _ if left.kind().is_some() && right.kind().is_some() => true,
        _ => left == right,
    })
}

pub(super) fn may_share_functor(left: &Term, right: &Term) -> bool {
    let is_open = |term: &Term| term.namespace().is_some_and(Term::is_var);
    left.name() == right.name()
        && left.args().len() == right.args().len()
        && left.is_negated() == right.is_negated()
        && (left.namespace() == right.namespace() || is_open(left) || is_open(right))
}

/// As in `go/2`, `~go/2` or `trip::go/2`.
pub(super) fn signature(literal: &Term) -> String {
    let namespace = literal
        .namespace()
        .map(|namespace| format!("{namespace}::"))
        .unwrap_or_default();
    let sign = if literal.is_negated() { "~" } else { "" };
    format!(
        "{namespace}{sign}{}/{}",
        name_of(literal),
        literal.args().len()
    )
}
