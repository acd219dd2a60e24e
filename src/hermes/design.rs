//! Reads the design of Hermes interactions, which `std/hermes.asl` enacts, from a program's beliefs.
//!
//! Only the form of each declaration is judged here. Names may be undeclared, and graphs may have cycles.

use std::collections::BTreeSet;

use crate::agent::Program;
use crate::syntax::Diagnostic;
use crate::term::{Span, Term};

/// Each declaration by name, with an example.
const FORMS: &[(&str, &str)] = &[
    ("interaction", "interaction(order_book(customer, book))"),
    (
        "goal",
        "goal(order_book, [retrieve_details, process_order])",
    ),
    ("before", "before(retrieve_details, process_order)"),
    (
        "action",
        "action(pay, bank, caused, charge(in(card), out(receipt)))",
    ),
    (
        "causes",
        "causes(check_stock, ship)` or `causes(check_stock, ship, availability(in_stock))",
    ),
    ("on_failure", "on_failure(charge, declined, retry(2))"),
    ("timeout", "timeout(charge, 5000)"),
    ("patience", "patience(60000)"),
    ("store", "store(stock_db, stock_manager)"),
    ("reads", "reads(check_stock, stock_db)"),
    ("writes", "writes(log_books, stock_db)"),
];

#[derive(Default)]
pub(crate) struct Design {
    pub interactions: Vec<Interaction>,
    /// From a compound goal to each of its parts.
    pub parts: Vec<Link>,
    /// From a goal to one that must wait for it.
    pub constraints: Vec<Link>,
    pub actions: Vec<Action>,
    pub causes: Vec<Cause>,
    pub failures: Vec<Failure>,
    /// From an action to its time limit.
    pub timeouts: Vec<Link>,
    /// From a data store to the role that has it.
    pub stores: Vec<Link>,
    /// From an action to a data store.
    pub reads: Vec<Link>,
    pub writes: Vec<Link>,
}

pub(crate) struct Interaction {
    pub goal: String,
    /// The data that it starts with.
    pub given: Vec<String>,
    pub span: Option<Span>,
}

pub(crate) struct Link {
    pub from: String,
    pub to: String,
    pub span: Option<Span>,
}

pub(crate) struct Action {
    pub name: String,
    pub goal: String,
    pub role: String,
    pub is_independent: bool,
    pub is_final: bool,
    pub needs: Vec<String>,
    pub gives: Vec<String>,
    pub span: Option<Span>,
}

pub(crate) struct Cause {
    pub link: Link,
    /// A datum with the value that it must have, such as `availability(in_stock)`.
    pub condition: Option<Term>,
}

pub(crate) struct Failure {
    pub action: String,
    /// A variable stands for any reason.
    pub reason: Term,
    pub remedy: Remedy,
    /// How often the remedy may be used.
    pub limit: Option<u32>,
    pub span: Option<Span>,
}

pub(crate) enum Remedy {
    Retry,
    /// Go on at this action.
    Try(String),
    /// Go back to this goal.
    Rollback(String),
    Terminate,
}

impl Design {
    /// What is well formed, and an error for each declaration that is not.
    pub fn read(program: &Program) -> (Design, Vec<Diagnostic>) {
        let (mut design, mut errors) = (Design::default(), Vec::new());
        for clause in program.beliefs.clauses() {
            if clause.head.namespace().and_then(atom).as_deref() != Some("hermes") {
                continue;
            }
            let rule = clause
                .rule
                .as_ref()
                .map(|rule| &program.code.get(rule).term);
            let span = clause.head.span().or(rule.and_then(Term::span));
            if rule
                .and_then(Term::as_rule)
                .is_some_and(|rule| *rule.body != Term::boolean(true))
            {
                let error = Diagnostic::error("a Hermes declaration is a fact, not a rule");
                errors.push(error.near(span, "this has a body"));
            } else if design.declare(&clause.head, span.cloned()).is_none() {
                errors.push(malformed(&clause.head, span));
            }
        }
        (design, errors)
    }

    fn declare(&mut self, fact: &Term, span: Option<Span>) -> Option<()> {
        let link = |from, to| {
            Some(Link {
                from: atom(from)?,
                to: atom(to)?,
                span: span.clone(),
            })
        };
        match (fact.name()?.as_str(), fact.args()) {
            ("interaction", [root]) => self.interactions.push(Interaction {
                goal: root.name()?.to_string(),
                given: root.args().iter().map(atom).collect::<Option<_>>()?,
                span,
            }),
            ("goal", [whole, parts @ Term::Cons(_)]) if parts.is_ground() => self.parts.extend(
                parts
                    .items()
                    .map(|part| link(whole, part))
                    .collect::<Option<Vec<_>>>()?,
            ),
            ("before", [first, then]) => self.constraints.push(link(first, then)?),
            ("action", [goal, role, kind, signature]) => self
                .actions
                .push(Action::read(goal, role, kind, signature, span)?),
            ("causes", [from, to]) => self.causes.push(Cause {
                link: link(from, to)?,
                condition: None,
            }),
            ("causes", [from, to, condition])
                if condition.is_literal() && condition.args().len() == 1 =>
            {
                self.causes.push(Cause {
                    link: link(from, to)?,
                    condition: Some(condition.clone()),
                })
            }
            ("on_failure", [action, reason, remedy]) => {
                let (remedy, limit) = Remedy::read(remedy)?;
                let (action, reason) = (atom(action)?, reason.clone());
                self.failures.push(Failure {
                    action,
                    reason,
                    remedy,
                    limit,
                    span,
                });
            }
            ("timeout", [action, Term::Num(millis)]) if millis.get() > 0.0 => {
                self.timeouts.push(Link {
                    from: atom(action)?,
                    to: millis.get().to_string(),
                    span,
                })
            }
            ("patience", [Term::Num(millis)]) if millis.get() > 0.0 => {}
            ("store", [store, role]) => self.stores.push(link(store, role)?),
            ("reads", [action, store]) => self.reads.push(link(action, store)?),
            ("writes", [action, store]) => self.writes.push(link(action, store)?),
            _ => return None,
        }
        Some(())
    }

    pub fn action(&self, name: &str) -> Option<&Action> {
        self.actions.iter().find(|action| action.name == name)
    }

    /// The action map of a goal.
    pub fn actions_of<'a>(&'a self, goal: &'a str) -> impl Iterator<Item = &'a Action> + Clone {
        self.actions
            .iter()
            .filter(move |action| action.goal == goal)
    }

    pub fn parts_of<'a>(&'a self, goal: &'a str) -> impl Iterator<Item = &'a str> {
        self.parts
            .iter()
            .filter(move |link| link.from == goal)
            .map(|link| link.to.as_str())
    }

    /// The goals without parts at or under `goal`, as declared from left to right.
    pub fn leaves<'a>(&'a self, goal: &'a str) -> Vec<&'a str> {
        let (mut leaves, mut seen, mut pending) = (Vec::new(), BTreeSet::new(), vec![goal]);
        while let Some(goal) = pending.pop() {
            if seen.insert(goal) {
                let parts: Vec<_> = self.parts_of(goal).collect();
                leaves.extend(parts.is_empty().then_some(goal));
                pending.extend(parts.into_iter().rev());
            }
        }
        leaves
    }
}

impl Action {
    fn read(
        goal: &Term,
        role: &Term,
        kind: &Term,
        signature: &Term,
        span: Option<Span>,
    ) -> Option<Action> {
        let mut action = Action {
            name: signature.name()?.to_string(),
            goal: atom(goal)?,
            role: atom(role)?,
            is_independent: false,
            is_final: false,
            needs: Vec::new(),
            gives: Vec::new(),
            span,
        };
        for kind in kind.one_or_many() {
            match atom(kind)?.as_str() {
                "independent" => action.is_independent = true,
                "final" => action.is_final = true,
                "caused" => {}
                _ => return None,
            }
        }
        for slot in signature.args() {
            match (slot.name()?.as_str(), slot.args()) {
                ("in", [datum]) => action.needs.push(atom(datum)?),
                ("out", [datum]) => action.gives.push(atom(datum)?),
                _ => return None,
            }
        }
        Some(action)
    }
}

impl Remedy {
    fn read(term: &Term) -> Option<(Remedy, Option<u32>)> {
        let (remedy, rest) = match (term.name()?.as_str(), term.args()) {
            ("retry", rest) => (Remedy::Retry, rest),
            ("try", [action, rest @ ..]) => (Remedy::Try(atom(action)?), rest),
            ("rollback", [goal, rest @ ..]) => (Remedy::Rollback(atom(goal)?), rest),
            ("terminate", []) => return Some((Remedy::Terminate, None)),
            _ => return None,
        };
        match rest {
            [] => Some((remedy, None)),
            [Term::Num(times)] if times.get() >= 1.0 && times.get().fract() == 0.0 => {
                Some((remedy, Some(times.get() as u32)))
            }
            _ => None,
        }
    }
}

fn atom(term: &Term) -> Option<String> {
    term.as_atom().map(ToString::to_string)
}

fn malformed(fact: &Term, span: Option<&Span>) -> Diagnostic {
    let name = fact.name().map_or("", |name| name.as_str());
    let Some((_, example)) = FORMS.iter().find(|(known, _)| *known == name) else {
        return Diagnostic::error(format!("Hermes has no declaration `{name}`"))
            .near(span, "unknown declaration")
            .suggest(name, FORMS.iter().map(|(known, _)| *known));
    };
    let error = Diagnostic::error(format!("this `{name}` declaration is malformed"))
        .near(span, "cannot be read")
        .hint(format!("write it like `{example}`"));
    match name {
        "action" => error.note("the kind is `independent`, `caused`, `final` or `[independent, final]`"),
        "on_failure" => error.note(
            "the remedy is `retry(N)`, `try(Action)`, `try(Action, N)`, `rollback(Goal, N)` or `terminate`",
        ),
        _ => error,
    }
}
