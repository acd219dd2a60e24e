//! What a file consists of.

use std::sync::Arc;

use crate::term::{Span, Sym, Term};

/// A belief, rule, goal, plan or lone term. Its variables are numbered from 0.
#[derive(Clone, Debug)]
pub(crate) struct Clause {
    pub term: Term,
    pub span: Span,
    /// Where each variable is written, by its number.
    pub uses: Arc<[Vec<Span>]>,
}

#[derive(Clone, Debug)]
pub(crate) enum Item {
    Belief(Clause),
    Rule(Clause),
    Goal(Clause),
    Plan(Clause),
    Include {
        path: String,
        namespace: Option<Sym>,
        span: Span,
    },
    /// `register_function`: with no rule, the function is supplied from outside.
    Function {
        name: Sym,
        rule: Option<(usize, Sym)>,
        span: Span,
    },
    /// A directive that Jason would find in a Java class.
    Unknown(Clause),
}

impl Item {
    /// `None` for a directive.
    pub fn clause(&self) -> Option<&Clause> {
        match self {
            Item::Belief(clause) | Item::Rule(clause) | Item::Goal(clause) | Item::Plan(clause) => {
                Some(clause)
            }
            _ => None,
        }
    }
}

/// The actions whose first argument is a goal.
pub(crate) const NAMING_GOALS: [&str; 10] = [
    ".intend",
    ".desire",
    ".drop_intention",
    ".drop_desire",
    ".drop_event",
    ".succeed_goal",
    ".fail_goal",
    ".suspend",
    ".resume",
    ".suspended",
];
