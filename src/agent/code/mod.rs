//! Compiled plans, rules and formulas, and the programs made of them.

mod body;
mod formula;
mod library;
mod load;
mod program;

use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub(crate) use self::formula::Finding;
pub(crate) use self::library::{Entry, Library, first_argument_key, label_key};
pub(crate) use self::load::{Loaded, Setting, Sources, load};
pub(crate) use self::program::{Program, fact_as_rule};
use super::actions::Action;
use crate::term::{Head, Kind, Prefix, Relation, Sym, Term, names};

/// One instruction of a query. Places are indexes into the same list.
#[repr(u8)]
pub(crate) enum Op {
    Call(Term),
    /// A formula that is known only at run time.
    Meta(Term),
    Unify(Term, Term),
    Relate(Relation, Term, Term),
    Action(&'static Action, Term),
    /// One of the user's own internal actions.
    External(Term),
    /// Puts the value of a function that needs the agent in a slot.
    Function(Term, Term),
    /// Goes on; on failure, resumes at the place.
    Either(u32),
    Jump(u32),
    Fail,
    /// Like `Either`, and marks how far `Refute` and `Keep` cut.
    Barrier(u32),
    /// Drops the alternatives down to and with the barrier, and fails.
    Refute,
    /// Starts a new list of answers.
    Gather,
    /// Adds an answer, and looks for the next.
    Keep(Term),
    Gathered(Gathering, Term),
    Exit,
}

/// What is made of all the answers of a formula.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Gathering {
    All,
    Set,
    Count,
    Least,
    Greatest,
}

/// A query is the place of its first op.
#[repr(u8)]
pub(crate) enum StepKind {
    Achieve(Term),
    Spawn(Term),
    /// `?formula`. Plans are tried only for a literal.
    Test(u32, Term),
    Change(Prefix, Term),
    /// An internal action or a relation.
    Check(u32),
    /// A `.send` that waits for no answer. The query serves for all but the simplest.
    Send {
        query: u32,
        to: Term,
        performative: Sym,
        content: Term,
    },
    Act(Term),
    /// A variable that holds a step or a body.
    Dynamic(Term),
    If {
        query: u32,
        otherwise: u32,
    },
    Jump(u32),
    /// Remembers which variables to free after each round; for a `for`, also finds all solutions.
    Enter(Option<u32>),
    /// Starts a round, or leaves the loop. A `while` has a query.
    Round {
        query: Option<u32>,
        exit: u32,
    },
    Fork {
        needs_all: bool,
        branches: Vec<u32>,
        join: u32,
    },
    Join,
    /// The one step of the plan for native protocol goals.
    Complete,
    End,
}

pub(crate) struct Step {
    pub kind: StepKind,
    /// A query that computes the functions in the step.
    pub prelude: Option<u32>,
    /// It neither waits nor looks at the stack, so it can be taken before its plan has a frame.
    pub needs_no_frame: bool,
    /// The body from this step on, as written.
    pub source: Term,
}

impl Step {
    pub fn term(&self) -> &Term {
        if self.source.kind() == Some(Kind::Sequence) {
            &self.source.args()[0]
        } else {
            &self.source
        }
    }
}

/// A compiled plan, rule or formula. All of it follows from `term`.
pub(crate) struct Code {
    pub term: Term,
    /// The variables of the term, and those that hold the values of functions.
    pub vars: u32,
    /// The context of a plan, the body of a rule or the formula itself starts at 0.
    pub ops: Vec<Op>,
    pub steps: Vec<Step>,
    pub goal_condition: Option<u32>,
    pub subplans: Vec<Arc<Code>>,
    pub atomic: bool,
    /// The body is empty, or its first step needs no frame.
    pub may_start_frameless: bool,
    /// Of a plan whose trigger is a literal with no namespace.
    pub head: Option<(Prefix, Head)>,
}

impl Code {
    /// The term must be free-standing.
    pub fn compile(term: &Term, findings: &mut Vec<Finding>) -> Code {
        let mut compiler = formula::Compiler::new(term, findings);
        match (term.kind(), term.args()) {
            (Some(Kind::Plan), [label, trigger, context, body, condition, subplans]) => {
                compiler.condition(context);
                compiler.code.goal_condition =
                    (*condition != Term::Nil).then(|| compiler.condition(condition));
                compiler.plan_body(body);
                let mut code = compiler.code;
                code.atomic = label
                    .annots()
                    .items()
                    .any(|annot| annot.is_atom(&names::ATOMIC));
                code.may_start_frameless = code.steps[0].needs_no_frame || code.steps.len() == 1;
                code.head = trigger_parts(trigger)
                    .and_then(|(prefix, own)| Some((prefix, Head::new(own)?)));
                let plans = subplans.items().filter(|plan| is_plan(plan));
                code.subplans = plans
                    .map(|plan| Arc::new(crate::term::deep(|| Code::compile(plan, findings))))
                    .collect();
                return code;
            }
            (Some(Kind::Rule), [_, body]) => compiler.condition(body),
            _ => compiler.condition(term),
        };
        compiler.code
    }

    /// For code made at run time, whose mistakes show when it runs.
    pub fn made(term: &Term) -> Arc<Code> {
        Arc::new(Code::compile(term, &mut Vec::new()))
    }

    /// Of a plan.
    #[inline]
    pub fn trigger(&self) -> &Term {
        &self.term.args()[1]
    }

    pub fn has_scope(&self) -> bool {
        self.goal_condition.is_some() || !self.subplans.is_empty()
    }
}

/// A plan whose trigger is known.
pub(crate) fn is_plan(term: &Term) -> bool {
    term.kind() == Some(Kind::Plan) && trigger_parts(&term.args()[1]).is_some()
}

#[inline]
pub(crate) fn trigger_parts(trigger: &Term) -> Option<(Prefix, &Term)> {
    match trigger.kind()? {
        Kind::Prefixed(prefix) if prefix.is_trigger() => Some((prefix, &trigger.args()[0])),
        _ => None,
    }
}

/// Code as an agent's state holds it. The program's own goes by number: agents on different threads
/// then share no reference count, and the state can be stored without it.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum CodeRef {
    Program(u32),
    Made(#[serde(serialize_with = "store_term", deserialize_with = "compile_stored")] Arc<Code>),
}

impl PartialEq for CodeRef {
    fn eq(&self, other: &CodeRef) -> bool {
        match (self, other) {
            (CodeRef::Program(a), CodeRef::Program(b)) => a == b,
            (CodeRef::Made(a), CodeRef::Made(b)) => a.term == b.term,
            _ => false,
        }
    }
}

fn store_term<S: Serializer>(code: &Arc<Code>, serializer: S) -> Result<S::Ok, S::Error> {
    code.term.serialize(serializer)
}

fn compile_stored<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Arc<Code>, D::Error> {
    Term::deserialize(deserializer).map(|term| Code::made(&term))
}

/// Something of the program's or of the agent's own, held without borrowing the agent.
pub(crate) enum Held<'p, T> {
    Program(&'p T),
    Made(Arc<T>),
}

impl<T> Clone for Held<'_, T> {
    #[inline]
    fn clone(&self) -> Self {
        match self {
            Held::Program(value) => Held::Program(value),
            Held::Made(value) => Held::Made(value.clone()),
        }
    }
}

impl<T> Deref for Held<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        match self {
            Held::Program(value) => value,
            Held::Made(value) => value,
        }
    }
}
