//! Typed views of the terms that are code: plans, triggers, rules and steps.
//!
//! Programs can take code apart, so code is terms. Only this file knows which argument holds which part.

use super::{Kind, Prefix, Span, Term, names};

/// `@label trigger : context <: goal_condition <- body { subplans }`
#[derive(Clone, Copy)]
pub(crate) struct Plan<'t> {
    term: &'t Term,
    parts: &'t [Term; 6],
}

/// `+!literal`, `-literal` and their kin.
#[derive(Clone, Copy)]
pub(crate) struct Trigger<'t> {
    pub prefix: Prefix,
    pub literal: &'t Term,
}

/// `head :- body`
#[derive(Clone, Copy)]
pub(crate) struct Rule<'t> {
    pub head: &'t Term,
    pub body: &'t Term,
}

/// What a term does when it stands in a plan's body.
#[derive(Clone, Copy)]
pub(crate) enum Step<'t> {
    /// `true`, which is also the empty body.
    Nothing,
    Sequence {
        first: &'t Term,
        rest: &'t Term,
    },
    /// A goal, a test or a change of belief.
    Prefixed(Prefix, &'t Term),
    If {
        condition: &'t Term,
        then: &'t Term,
        otherwise: Option<&'t Term>,
    },
    While {
        condition: &'t Term,
        body: &'t Term,
    },
    For {
        condition: &'t Term,
        body: &'t Term,
    },
    /// `|&|` needs all of its branches to end, and `|||` needs one.
    Fork {
        needs_all: bool,
        branches: &'t [Term],
    },
    /// Such as `X = 1` or `X < Y`.
    Relation,
    InternalAction,
    /// A variable that will hold a step or a body.
    Variable,
    /// An action on the environment.
    Action,
}

impl<'t> Plan<'t> {
    /// The whole plan.
    pub fn term(self) -> &'t Term {
        self.term
    }

    pub fn span(self) -> Option<&'t Span> {
        self.term.span()
    }

    /// `[]` if the plan has none.
    pub fn label(self) -> &'t Term {
        &self.parts[0]
    }

    /// In a pattern for plans this may be a variable.
    #[inline]
    pub fn trigger(self) -> &'t Term {
        &self.parts[1]
    }

    pub fn context(self) -> &'t Term {
        &self.parts[2]
    }

    pub fn body(self) -> &'t Term {
        &self.parts[3]
    }

    pub fn goal_condition(self) -> Option<&'t Term> {
        Some(&self.parts[4]).filter(|condition| !matches!(condition, Term::Nil))
    }

    pub fn subplans(self) -> impl Iterator<Item = Plan<'t>> + Clone {
        self.parts[5].items().filter_map(Term::as_plan)
    }

    pub fn with_label(self, label: Term) -> Term {
        self.term.edited(|plan| plan.args[0] = label)
    }

    pub fn with_context_and_body(self, context: Term, body: Term) -> Term {
        self.term
            .edited(|plan| (plan.args[2], plan.args[3]) = (context, body))
    }

    pub fn equals_but_for_label(self, other: Plan) -> bool {
        self.parts[1..] == other.parts[1..]
    }
}

impl Term {
    /// `trigger <- body`
    pub fn plan(trigger: Term, body: Term) -> Term {
        Term::of_kind(
            Kind::Plan,
            [
                Term::Nil,
                trigger,
                Term::boolean(true),
                body,
                Term::Nil,
                Term::Nil,
            ],
        )
    }

    /// A trigger, or a step such as `!goal`.
    pub fn prefixed(prefix: Prefix, literal: Term) -> Term {
        Term::of_kind(Kind::Prefixed(prefix), [literal])
    }

    #[inline]
    pub fn as_plan(&self) -> Option<Plan<'_>> {
        let parts = self.args().try_into().ok()?;
        (self.kind() == Some(Kind::Plan)).then_some(Plan { term: self, parts })
    }

    #[inline]
    pub fn as_trigger(&self) -> Option<Trigger<'_>> {
        match (self.kind()?, self.args()) {
            (Kind::Prefixed(prefix), [literal]) if prefix.is_trigger() => {
                Some(Trigger { prefix, literal })
            }
            _ => None,
        }
    }

    pub fn as_rule(&self) -> Option<Rule<'_>> {
        match (self.kind()?, self.args()) {
            (Kind::Rule, [head, body]) => Some(Rule { head, body }),
            _ => None,
        }
    }

    pub fn as_step(&self) -> Step<'_> {
        match (self.kind(), self.args()) {
            (Some(Kind::Sequence), [first, rest]) => Step::Sequence { first, rest },
            (Some(Kind::Prefixed(prefix)), [operand]) if prefix.is_step() => {
                Step::Prefixed(prefix, operand)
            }
            (Some(Kind::Relation(_)), _) => Step::Relation,
            _ if self.is_atom(&names::TRUE) => Step::Nothing,
            _ if let Some(control) = self.as_control() => control,
            _ if self.is_internal_action() => Step::InternalAction,
            _ if self.is_open() => Step::Variable,
            _ => Step::Action,
        }
    }

    /// The parts of a conjunction, in order, or else the term itself.
    pub fn conjuncts(&self) -> Vec<&Term> {
        let mut parts = Vec::new();
        self.walk(|part| {
            let is_and = part.kind() == Some(Kind::And);
            parts.extend((!is_and).then_some(part));
            is_and
        });
        parts
    }

    /// The first step of a body, or the term itself if it is a single step.
    pub fn first_step(&self) -> &Term {
        match (self.kind(), self.args()) {
            (Some(Kind::Sequence), [first, _]) => first,
            _ => self,
        }
    }

    /// Whether this is an `if`, a `while`, a `for` or a fork.
    pub fn is_control(&self) -> bool {
        self.as_control().is_some()
    }

    fn as_control(&self) -> Option<Step<'_>> {
        let name = self.name().filter(|_| self.is_literal())?;
        Some(match self.args() {
            [condition, body] if *name == names::FOR => Step::For { condition, body },
            [condition, body] if *name == names::WHILE => Step::While { condition, body },
            [condition, then, rest @ ..] if *name == names::IF && rest.len() <= 1 => Step::If {
                condition,
                then,
                otherwise: rest.first(),
            },
            [how, branches @ ..] if *name == names::FORK && branches.len() >= 2 => Step::Fork {
                needs_all: !how.is_atom(&names::FORK_OR),
                branches,
            },
            _ => return None,
        })
    }
}
