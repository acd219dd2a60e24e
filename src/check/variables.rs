//! A variable that is used before anything can have bound it, that looks like a slip for another, or that is used only once.

use std::collections::{BTreeMap, BTreeSet};

use super::code::{Plan, Unit, inner_query, name_of};
use super::messages::VERBS;
use super::sending::{Opening, Sender};
use super::{Finding, Lint};
use crate::agent::actions;
use crate::syntax::asl::{Clause, Item};
use crate::syntax::{Diagnostic, nearest};
use crate::term::{Function, Kind, Prefix, Relation, Rule, Span, Step, Term, deep, names};

/// The variables that may have a value.
type Bound = BTreeSet<u32>;

const GOES_TO_GOAL: &str = "the goal gets no value here";
const IS_NOT_READ: &str = "nothing reads this value";

pub(super) fn check(unit: &Unit, findings: &mut Vec<Finding>) {
    let sender = Sender::of(unit);
    for item in &unit.items {
        if let Item::Rule(clause) | Item::Plan(clause) | Item::Goal(clause) = item {
            let mut flow = Flow::through(clause, sender.as_ref());
            findings.append(&mut flow.unsendable);
            findings.extend(
                flow.unbound
                    .iter()
                    .filter_map(|(&index, &(span, why))| flow.unbound_use(index, span, why)),
            );
            findings.extend((0..clause.uses.len() as u32).filter_map(|index| {
                (flow.typo(index)).or_else(|| flow.used_once(index, flow.handed_over.get(&index)?))
            }));
        }
    }
}

/// Follows a clause in the order in which it runs.
struct Flow<'c> {
    sender: Option<&'c Sender<'c>>,
    unsendable: Vec<Finding>,
    clause: &'c Clause,
    bound: Bound,
    /// The first use of each that needs a value too early, and what needs it.
    unbound: BTreeMap<u32, (&'c Span, &'static str)>,
    /// Operands of arithmetic that is kept until they are bound.
    delayed: BTreeMap<u32, &'c Span>,
    /// Variables that make no sense unless they occur elsewhere too, and why.
    handed_over: BTreeMap<u32, &'static str>,
}

impl<'c> Flow<'c> {
    fn through(clause: &'c Clause, sender: Option<&'c Sender<'c>>) -> Flow<'c> {
        let mut flow = Flow {
            sender,
            unsendable: Vec::new(),
            clause,
            bound: Bound::new(),
            unbound: BTreeMap::new(),
            delayed: BTreeMap::new(),
            handed_over: BTreeMap::new(),
        };
        match (Plan::of(&clause.term, clause), clause.term.as_rule()) {
            (Some(plan), _) => flow.plan(plan),
            (None, Some(Rule { head, body })) => {
                flow.bind_all(head);
                flow.query(body, &clause.span);
            }
            _ => flow.goal(&clause.term, &clause.span),
        }
        for (index, span) in std::mem::take(&mut flow.delayed) {
            flow.unbound
                .entry(index)
                .or_insert((span, "arithmetic needs a number"));
        }
        flow
    }

    fn plan(&mut self, plan: Plan<'c>) {
        self.bind_all(plan.label());
        if plan.prefix == Prefix::Add {
            self.bind_message(plan.head, plan.span());
        } else {
            self.bind_all(plan.head);
        }
        self.query(plan.context(), plan.span());
        if let Some(condition) = plan.goal_condition() {
            self.bind_all(condition);
        }
        self.step(plan.body(), plan.span());
        for subplan in plan.subplans() {
            self.scoped(|flow| deep(|| flow.plan(subplan)));
        }
    }

    /// Follows a part, then undoes its bindings. Gives what was bound at its end.
    fn scoped(&mut self, part: impl FnOnce(&mut Self)) -> Bound {
        let before = self.bound.clone();
        part(self);
        std::mem::replace(&mut self.bound, before)
    }

    fn bind_all(&mut self, term: &Term) {
        term.each_var(|var| {
            self.bound.insert(var.index());
            self.delayed.remove(&var.index());
        });
    }

    /// Unification may bind any variable but those in arithmetic.
    fn bind(&mut self, term: &'c Term, span: &'c Span) {
        let mut operands = Vec::new();
        term.walk(|part| match part.kind() {
            Some(Kind::Function(_)) => {
                operands.extend(needed(part));
                false
            }
            Some(kind) if !kind.is_code() => true,
            None if !part.is_var() => true,
            _ => {
                self.bind_all(part);
                false
            }
        });
        for index in operands
            .into_iter()
            .filter(|index| !self.bound.contains(index))
        {
            self.delayed.entry(index).or_insert(span);
        }
    }

    /// Like `bind`, but a variable that stands only in open slots of messages stays unbound. Gives those slots.
    fn bind_message(&mut self, literal: &'c Term, span: &'c Span) -> Vec<Opening<'c>> {
        let openings = self
            .sender
            .map(|sender| sender.openings(literal))
            .unwrap_or_default();
        if openings.is_empty() {
            self.bind(literal, span);
            return openings;
        }
        let mut elsewhere = Bound::new();
        literal.walk(|part| {
            let is_open = openings
                .iter()
                .any(|opening| std::ptr::eq(opening.value, part));
            if let (Term::Var(var), false) = (part, is_open) {
                elsewhere.insert(var.index());
            }
            !is_open
        });
        let before = self.bound.clone();
        self.bind(literal, span);
        for opening in &openings {
            for index in needed(opening.value)
                .into_iter()
                .filter(|index| !before.contains(index) && !elsewhere.contains(index))
            {
                self.bound.remove(&index);
            }
        }
        openings
    }

    fn goal(&mut self, goal: &'c Term, span: &'c Span) {
        let openings = self.bind_message(goal, span);
        if !matches!(name_of(goal), "attempt" | "enact") {
            return;
        }
        for opening in openings {
            if opening.value.is_atom(&names::OUT)
                || needed(opening.value)
                    .iter()
                    .any(|index| !self.bound.contains(index))
            {
                self.unsendable.push(opening.complaint(span));
            }
        }
        self.bind_all(goal);
    }

    fn need(&mut self, term: &Term, span: &'c Span, why: &'static str) {
        for index in needed(term)
            .into_iter()
            .filter(|index| !self.bound.contains(index))
        {
            self.unbound.entry(index).or_insert((span, why));
        }
    }

    fn query(&mut self, formula: &'c Term, around: &'c Span) {
        let span = formula.span().unwrap_or(around);
        deep(|| match (formula.kind(), formula.args()) {
            (Some(Kind::And), parts) => parts.iter().for_each(|part| self.query(part, span)),
            (Some(Kind::Or), [first, second]) => {
                let by_first = self.scoped(|flow| flow.query(first, span));
                self.query(second, span);
                self.bound.extend(by_first);
            }
            (Some(Kind::Not), [inner]) => drop(self.scoped(|flow| flow.query(inner, span))),
            (Some(Kind::Relation(Relation::Unify | Relation::Univ)), _) => self.bind(formula, span),
            (Some(Kind::Relation(_)), _) => self.need(formula, span, "this compares it"),
            _ if formula.is_internal_action() => self.action(formula, span),
            _ => drop(self.bind_message(formula, span)),
        });
    }

    fn action(&mut self, call: &'c Term, span: &'c Span) {
        let args = call.args();
        if let Some(query) = inner_query(call) {
            self.scoped(|flow| {
                flow.query(query, span);
                if let [template, _, _] = args {
                    flow.need(template, span, "the query does not bind it");
                }
            });
            if let (".eval", [result, _]) | (_, [.., result]) = (name_of(call), args) {
                self.bind(result, span);
            }
            return;
        }
        let inputs = match (name_of(call), args) {
            (".print" | ".println" | ".printf" | ".log", _) => args,
            (".send", [_, performative, _]) | (".broadcast", [performative, _])
                if performative.is_atom(&names::TELL) =>
            {
                args
            }
            (".send", [_, _, ..]) => &args[..2],
            (".concat", [parts @ .., _]) => parts,
            (".length" | ".sort" | ".reverse" | ".max" | ".min", [_, _])
            | (".at" | ".kill_agent", [_, ..]) => &args[..1],
            (".member" | ".nth" | ".range", [_, _, ..]) => &args[1..2],
            (".wait", [time, ..]) if time.is_var() => &args[..1],
            _ => &[],
        };
        // A list of fresh variables, or a rule, may be passed with its variables unbound.
        let is_told = matches!(name_of(call), ".send" | ".broadcast");
        let is_printed = inputs.len() == args.len();
        for input in inputs
            .iter()
            .filter(|input| is_told || is_printed || !input.is_list())
        {
            self.need(input, span, "this action needs its value");
        }
        if actions::find(name_of(call)).is_some() {
            self.bind(call, span)
        } else {
            self.bind_all(call)
        }
    }

    fn step(&mut self, step: &'c Term, around: &'c Span) {
        let span = step.span().unwrap_or(around);
        deep(|| match step.as_step() {
            Step::Sequence { first, rest } => {
                self.step(first, span);
                self.step(rest, span);
            }
            Step::If {
                condition,
                then,
                otherwise,
            } => {
                let by_then = self.guarded(condition, then, span);
                if let Some(block) = otherwise {
                    self.step(block, span);
                }
                self.bound.extend(by_then);
            }
            Step::While { condition, body } | Step::For { condition, body } => {
                drop(self.guarded(condition, body, span))
            }
            Step::Fork { branches, .. } => {
                let by_branches: Bound = branches
                    .iter()
                    .flat_map(|branch| self.scoped(|flow| flow.step(branch, span)))
                    .collect();
                self.bound = by_branches;
            }
            Step::Prefixed(Prefix::Test, formula) => self.query(formula, span),
            Step::Prefixed(prefix @ (Prefix::Spawn | Prefix::Achieve), goal) => {
                if !VERBS.contains(&name_of(goal)) {
                    self.hand_over(goal, GOES_TO_GOAL);
                }
                match prefix {
                    Prefix::Spawn => drop(self.scoped(|flow| flow.goal(goal, span))),
                    _ => self.goal(goal, span),
                }
            }
            Step::Prefixed(Prefix::Delete | Prefix::DeleteApart, literal) => {
                self.bind(literal, span)
            }
            Step::Prefixed(_, belief) => {
                self.need(belief, span, "the belief would hold a variable")
            }
            _ => {
                match (step.kind(), name_of(step), step.args()) {
                    (Some(Kind::Relation(Relation::Unify)), _, [result @ Term::Var(_), _]) => {
                        self.hand_over(result, IS_NOT_READ)
                    }
                    (_, ".send", [_, how, goal]) | (_, ".broadcast", [how, goal])
                        if how.is_atom(&names::ACHIEVE) =>
                    {
                        self.hand_over(goal, "the receiver gets no value here")
                    }
                    _ => {}
                }
                self.query(step, span)
            }
        });
    }

    /// What is bound after a condition and the block that it guards.
    fn guarded(&mut self, condition: &'c Term, block: &'c Term, span: &'c Span) -> Bound {
        self.scoped(|flow| {
            flow.query(condition, span);
            flow.step(block, span);
        })
    }

    fn name(&self, index: u32) -> Option<&'c str> {
        Some(self.clause.uses.get(index as usize)?.first()?.text())
            .filter(|name| !name.starts_with('_'))
    }

    fn others(&self, index: u32) -> impl Iterator<Item = (u32, &'c str)> {
        (0..self.clause.uses.len() as u32)
            .filter(move |other| *other != index)
            .filter_map(|other| Some((other, self.name(other)?)))
    }

    fn unbound_use(&self, index: u32, around: &Span, why: &str) -> Option<Finding> {
        let (name, uses) = (self.name(index)?, &self.clause.uses[index as usize]);
        let at = uses
            .iter()
            .position(|span| span.range().start >= around.range().start)?;
        let mut warning =
            Diagnostic::warning(format!("`{name}` has no value here")).at(&uses[at], why);
        if at > 0 {
            warning = warning.at(&uses[at - 1], "a value found here does not last");
        } else if let Some(other) = nearest(
            name,
            self.others(index)
                .map(|(_, name)| name)
                .filter(|name| name.len() > 1),
        ) {
            warning = warning
                .hint(format!("did you mean `{other}`?"))
                .respelling(name, other);
        }
        Some(Lint::Unbound.found(warning))
    }

    fn typo(&self, index: u32) -> Option<Finding> {
        let (name, [only]) = (self.name(index)?, &self.clause.uses[index as usize][..]) else {
            return None;
        };
        let (other, meant) = self.others(index).find(|(_, other)| is_slip(name, other))?;
        let other_uses = &self.clause.uses[other as usize];
        // Of two that are each used once, the later is taken for the slip.
        if [index, other]
            .iter()
            .any(|index| self.unbound.contains_key(index))
            || other_uses.len() == 1 && other > index
        {
            return None;
        }
        let warning = Diagnostic::warning(format!(
            "`{name}` is used only once, and looks like `{meant}`"
        ))
        .at(only, "used only here")
        .at(&other_uses[0], "did you mean this?")
        .hint(format!("if its value does not matter, write `_{name}`"));
        Some(Lint::Typo.found(warning.respelling(name, meant)))
    }

    /// Notes a step in which a variable that occurs nowhere else is of no use.
    fn hand_over(&mut self, term: &Term, why: &'static str) {
        self.handed_over
            .extend(needed(term).into_iter().map(|index| (index, why)));
    }

    fn used_once(&self, index: u32, why: &str) -> Option<Finding> {
        let (name, [only]) = (self.name(index)?, &self.clause.uses[index as usize][..]) else {
            return None;
        };
        // A goal may give a result that its caller has no use for.
        let trigger = Plan::of(&self.clause.term, self.clause)?.span().range();
        let is_unused = |(other, _): &(u32, &str)| matches!(&self.clause.uses[*other as usize][..], [only] if trigger.contains(&only.range().start));
        let unused = self.others(index).find(is_unused);
        if why == GOES_TO_GOAL && unused.is_none() || self.unbound.contains_key(&index) {
            return None;
        }
        let warning = Diagnostic::warning(format!("`{name}` is used only once")).at(only, why);
        Some(
            Lint::UsedOnce.found(match unused.filter(|_| why != IS_NOT_READ) {
                Some((_, other)) => (warning
                    .hint(format!("did you mean `{other}`, which is never used?")))
                .respelling(name, other),
                None => (warning.hint(format!("if that is as it should be, write `_{name}`")))
                    .respelling(name, format!("_{name}")),
            }),
        )
    }
}

/// The variables whose values a term stands for: not those of code or of a counted query.
fn needed(term: &Term) -> Vec<u32> {
    let mut indexes = Vec::new();
    term.walk(|part| {
        if let Term::Var(var) = part {
            indexes.push(var.index());
        }
        let is_list_length = part.kind() == Some(Kind::Function(Function::Length))
            && matches!(part.args(), [whole] if whole.is_list());
        !is_list_length
            && !part
                .kind()
                .is_some_and(|kind| kind.is_code() || kind == Kind::Function(Function::Count))
    });
    indexes
}

/// Names that differ in a digit, a capital or a plural, like `NewX` and `NewY`, are meant to differ.
fn is_slip(name: &str, other: &str) -> bool {
    if name.eq_ignore_ascii_case(other) {
        return true;
    }
    let marks = |name: &str| {
        name.chars()
            .filter(|c| !c.is_ascii_lowercase())
            .collect::<String>()
    };
    let is_plural = name.strip_suffix('s') == Some(other) || other.strip_suffix('s') == Some(name);
    // Two short words often differ in one letter, as `Cost` and `Coat` do.
    let shortest = if name.len() == other.len() && strsim::hamming(name, other) == Ok(1) {
        5
    } else {
        4
    };
    name.len().max(other.len()) >= shortest
        && marks(name) == marks(other)
        && !is_plural
        && strsim::osa_distance(name, other) == 1
}
