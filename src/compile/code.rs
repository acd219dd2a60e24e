//! Compiled code: the ops of queries, and the steps of plan bodies.

use std::sync::Arc;

use super::builtin::{Builtin, Gathering};
use crate::term::{self, Head, Plan, Prefix, Relation, Span, Sym, Term, Trigger};

/// One instruction of a query. Its numbers are addresses in the same list of ops.
#[repr(u8)]
pub(crate) enum Op {
    Call(Term),
    /// A formula that is known only at run time.
    Meta(Term),
    Unify(Term, Term),
    Relate(Relation, Term, Term),
    Action(Builtin, Term),
    /// One of the user's own internal actions.
    UserAction {
        call: Term,
        /// It is a whole step of a body, so it may make its intention wait.
        is_step: bool,
    },
    /// Binds a variable to the value of a function that needs the agent.
    Function(Term, Term),
    /// Goes on; on failure, resumes at the address.
    Either(u32),
    Jump(u32),
    Fail,
    /// Like `Either`, and marks how far `Refute` cuts.
    Barrier(u32),
    /// Drops the alternatives down to and with the barrier, and fails.
    Refute,
    /// Makes the bindings so far outlast the failure of this many barriers around it.
    /// One more than there are stands for the whole query.
    Settle(u32),
    /// Starts a new list of answers.
    Gather,
    /// Adds an answer, and looks for the next.
    Keep(Term),
    Gathered(Gathering, Term),
    Exit,
}

/// A query is given as the address of its first op, and a step as its index.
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
    /// Remembers which variables to free after each round; for a `for`, also starts the search.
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
    /// The one step of the plan for `!complete` and `!enact`.
    Complete,
    End,
}

pub(crate) struct Step {
    pub kind: StepKind,
    /// A query that computes the functions in the step.
    pub prelude: Option<u32>,
    /// It neither waits nor looks at the stack, so it can be taken before its plan has a frame.
    pub needs_no_frame: bool,
    pub has_variable_operand: bool,
    /// The end of the plan comes next.
    pub is_last: bool,
    /// The body from this step on, as written.
    pub source: Term,
}

impl StepKind {
    /// The `X` of `!X`, `+X[a]` and their kin, or of `X` alone.
    pub fn variable_operand(&self) -> Option<&Term> {
        match self {
            StepKind::Achieve(operand)
            | StepKind::Spawn(operand)
            | StepKind::Test(_, operand)
            | StepKind::Change(_, operand)
            | StepKind::Dynamic(operand) => {
                Some(operand).filter(|it| matches!(it.as_step(), term::Step::Variable))
            }
            _ => None,
        }
    }
}

impl Step {
    /// Whether it can be taken as it is written.
    #[inline(always)]
    pub fn is_ready(&self) -> bool {
        self.prelude.is_none() && !self.has_variable_operand
    }

    pub fn new(kind: StepKind, source: Term) -> Step {
        Step {
            has_variable_operand: kind.variable_operand().is_some(),
            kind,
            prelude: None,
            needs_no_frame: false,
            is_last: false,
            source,
        }
    }
}

/// A compiled plan, rule or formula. All of it follows from `term`.
#[derive(Default)]
pub(crate) struct Code {
    pub term: Term,
    /// Its index in the program's table, if it is there.
    pub(super) index: u32,
    /// The variables of the term, and those that hold the values of functions.
    pub vars: u32,
    /// The context of a plan, the body of a rule or the formula itself starts at 0.
    pub ops: Vec<Op>,
    pub steps: Vec<Step>,
    pub goal_condition: Option<u32>,
    pub subplans: Vec<Arc<Code>>,
    pub atomic: bool,
    /// It names an action that can see the goals below the top of a stack.
    pub observes_goals: bool,
    /// It is a plan whose context does.
    pub context_observes_goals: bool,
    /// None of its steps does.
    pub needs_no_frame: bool,
    /// Of a rule, and of a plan whose trigger is a literal.
    pub head: Option<Arc<Head>>,
    /// Of a plan.
    pub prefix: Option<Prefix>,
}

impl Code {
    /// `None` for a rule or a formula.
    #[inline]
    pub fn trigger(&self) -> Option<Trigger<'_>> {
        self.term.as_plan().map(Plan::trigger)?.as_trigger()
    }

    /// Whether a query has nothing left to do at this op.
    #[inline(always)]
    pub fn ends_at(&self, op: u32) -> bool {
        matches!(self.ops[op as usize], Op::Exit)
    }

    /// The comparisons with which its context or body starts.
    pub(super) fn guards(&self) -> Vec<(Relation, &Term, &Term)> {
        let guards = self.ops.iter().map_while(|op| match op {
            Op::Relate(relation, left, right) if *relation != Relation::Univ => {
                Some((*relation, left, right))
            }
            _ => None,
        });
        guards.collect()
    }

    /// Whether it is a plan with a goal condition or sub-plans.
    #[inline]
    pub fn has_scope(&self) -> bool {
        self.goal_condition.is_some() || !self.subplans.is_empty()
    }

    /// Where a step is written, or else the plan.
    pub fn span_of(&self, step: u32) -> Option<&Span> {
        self.steps
            .get(step as usize)
            .and_then(|step| step.source.span())
            .or(self.term.span())
    }
}
