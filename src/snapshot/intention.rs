//! Intentions: their stacks of plans, and what they wait for. Times are in microseconds.

use minicbor::{Decode, Encode};

use super::body::Path;
use super::enactment::{Enabled, Enactment};
use super::program::{Code, Program};
use super::search::Search;
use super::terms::Terms;
use crate::term::{Prefix, Sym, Term};

#[derive(Clone, Debug, PartialEq, Encode, Decode)]
#[cbor(context_bound = "AsMut<Terms>")]
pub(crate) struct Intention {
    /// What programs know it by, and what the rest of the state refers to it by.
    #[n(0)]
    pub number: u64,
    /// Outermost first.
    #[n(1)]
    pub frames: Vec<Frame>,
    #[n(2)]
    pub status: Status,
    #[n(3)]
    pub is_suspended: bool,
    /// The intention whose fork this is a branch of.
    #[n(4)]
    pub parent: Option<u64>,
    /// Who gets the answer, if it serves an `askOne`.
    #[n(5)]
    pub asker: Option<Asker>,
    /// The enabled message whose `+enabled` event started it.
    #[n(6)]
    pub attends_to: Option<Enabled>,
    /// The enactment whose further `+enabled` events wait until this intention ends or blocks.
    #[n(7)]
    pub holds_turn_of: Option<Enactment>,
    /// The failures that are being handled, by rising depth.
    #[n(8)]
    pub failures: Option<Vec<Failed>>,
}

/// The plans that a failure has popped, which a program still sees below the failure plan.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
#[cbor(context_bound = "AsMut<Terms>")]
pub(crate) struct Failed {
    /// The index of the failure plan's frame, or the number of frames while it has none.
    #[n(0)]
    pub depth: u32,
    /// Innermost first.
    #[n(1)]
    pub goals: Vec<Goal>,
    /// The plans as `.intention` gives them. Each has variables of its own.
    #[n(2)]
    pub described: Vec<Term>,
    /// Where the failure plan is looked for.
    #[n(3)]
    pub scopes: Vec<Scope>,
}

/// The sub-plans of a plan that has been chosen.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
#[cbor(context_bound = "AsMut<Terms>")]
pub(crate) struct Scope {
    #[n(0)]
    pub plans: Vec<Term>,
    /// A list with the value that each variable starts with in them. It has variables of its own.
    #[n(1)]
    pub values: Term,
}

impl Intention {
    /// Whether a plan on its stack has a goal condition or sub-plans.
    pub(super) fn has_scope(&self, program: &Program) -> bool {
        let mut plans = self
            .frames
            .iter()
            .filter_map(|frame| frame.plan.term(program)?.as_plan());
        plans.any(|plan| plan.goal_condition().is_some() || plan.subplans().next().is_some())
    }
}

#[derive(Clone, Debug, PartialEq, Encode, Decode)]
#[cbor(context_bound = "AsMut<Terms>")]
pub(crate) struct Asker {
    #[n(0)]
    pub agent: Sym,
    #[n(1)]
    pub message: u64,
    #[n(2)]
    pub question: Term,
}

/// A goal or a change of belief. Its variables are its own, numbered from 0.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
#[cbor(context_bound = "AsMut<Terms>")]
pub(crate) struct Goal {
    #[n(0)]
    pub prefix: Prefix,
    #[n(1)]
    pub literal: Term,
    /// A list. An atom is short for `[source(Atom)]`.
    #[n(2)]
    pub annotations: Term,
    #[n(3)]
    pub variable_count: u32,
    /// What it hands back for each variable that its caller awaits. `None` for its variables 0, 1, ...
    #[n(4)]
    pub results: Option<Vec<Term>>,
}

/// A plan that is being carried out.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
#[cbor(context_bound = "AsMut<Terms>")]
pub(crate) struct Frame {
    #[n(0)]
    pub plan: Code,
    #[n(1)]
    pub purpose: Purpose,
    /// The values of the goal's variables, then of the plan's, then of those that were made at run time.
    /// A variable in a value, and any number of a variable in this frame, is an index into this list.
    #[n(2)]
    pub variables: Vec<Option<Term>>,
    #[n(3)]
    pub first_plan_variable: u32,
    #[n(4)]
    pub next_step: Path,
    /// The step that a failure is reported at.
    #[n(5)]
    pub last_step: Path,
    #[n(6)]
    pub is_atomic: bool,
    /// The variables that the results of the current sub-goal will fill.
    #[n(7)]
    pub awaiting: Vec<u32>,
    /// One for each loop around the next step, outermost first.
    #[n(8)]
    pub loops: Vec<Loop>,
    /// The goal as the plan's trigger and context bound it, which is what a failure plan sees.
    #[n(9)]
    pub bound_goal: Option<Goal>,
    #[n(10)]
    pub deadline: Option<Timer>,
    /// Those that the plan is written in, outermost first, and then its own. Without them they follow from the stack.
    #[n(11)]
    pub scopes: Option<Vec<Scope>>,
    /// The intentions that its sub-plans have started for external events, each with the trigger that `.done` ends.
    #[n(12)]
    pub reactions: Option<Vec<(u64, Term)>>,
}

#[derive(Clone, Debug, PartialEq, Encode, Decode)]
#[cbor(context_bound = "AsMut<Terms>")]
pub(crate) enum Purpose {
    #[n(0)]
    Goal(#[n(0)] Goal),
    /// A branch of a fork. It began with a copy of this many of its parent's variables.
    #[n(1)]
    Branch {
        #[n(0)]
        shared_variables: u32,
    },
    /// A body that was held in a variable.
    #[n(2)]
    Body,
}

#[derive(Clone, Debug, PartialEq, Encode, Decode)]
#[cbor(context_bound = "AsMut<Terms>")]
pub(crate) struct Loop {
    /// How many variables the frame had at the start of the loop. Each round drops the later ones.
    #[n(0)]
    pub variable_count: u32,
    /// The variables that each round frees.
    #[n(1)]
    pub unbound: Vec<u32>,
    /// For each round that a `for` without a search has left, the variables that it binds.
    #[n(2)]
    pub rounds: Vec<Vec<(u32, Term)>>,
    /// It finds the rounds that a `for` has left.
    #[n(3)]
    pub search: Option<Search>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Encode, Decode)]
pub(crate) struct Timer {
    #[n(0)]
    pub due: u64,
    /// Of an agent's timers that are due at one time, the lowest fires first.
    #[n(1)]
    pub order: u64,
}

#[derive(Clone, Debug, PartialEq, Encode, Decode)]
#[cbor(context_bound = "AsMut<Terms>")]
pub(crate) enum Status {
    #[n(0)]
    Ready,
    /// An event holds it until a plan is chosen.
    #[n(1)]
    InEvent,
    #[n(2)]
    Waiting(#[n(0)] Box<Waiting>),
}

/// The variables in here are those of the top frame.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
#[cbor(context_bound = "AsMut<Terms>")]
pub(crate) struct Waiting {
    #[n(0)]
    pub wait: Wait,
    #[n(1)]
    pub since: u64,
    /// Of an agent's waits that end together, the lowest wakes first. Timers have numbers from the same series.
    #[n(2)]
    pub order: u64,
    /// As the program gave it, in milliseconds.
    #[n(3)]
    pub timeout: Option<f64>,
    #[n(4)]
    pub timer: Option<Timer>,
    /// Gets the time waited. With it, a timeout is no failure.
    #[n(5)]
    pub elapsed: Option<Term>,
}

#[derive(Clone, Debug, PartialEq, Encode, Decode)]
#[cbor(context_bound = "AsMut<Terms>")]
pub(crate) enum Wait {
    #[n(0)]
    Time,
    #[n(1)]
    Event(#[n(0)] Term),
    #[n(2)]
    Condition(#[n(0)] Term),
    #[n(3)]
    Answer {
        #[n(0)]
        message: u64,
        /// Those who have not answered yet.
        #[n(1)]
        from: Vec<Sym>,
        /// The answers so far, if several agents were asked. Each has variables of its own.
        #[n(2)]
        gathered: Option<Vec<Term>>,
        #[n(3)]
        pattern: Term,
        #[n(4)]
        is_ask_how: bool,
    },
    /// The outcome of an action on the environment, or of a request to the world such as `.create_agent`.
    #[n(4)]
    Outcome {
        #[n(0)]
        ticket: u64,
        #[n(1)]
        result: Option<Term>,
        #[n(2)]
        is_action: bool,
    },
    #[n(5)]
    Branches {
        #[n(0)]
        running: Vec<u64>,
        #[n(1)]
        needs_all: bool,
    },
    /// The body has ended, and the goal ends when its `<:` condition holds.
    #[n(6)]
    GoalCondition,
}
