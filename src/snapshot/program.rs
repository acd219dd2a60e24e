//! The program that a stored agent ran, and references into it.

use minicbor::{Decode, Encode};

use super::enactment::Protocol;
use super::terms::Terms;
use crate::term::{Sym, Term};

/// What it takes to fit an agent to a later version of its program.
#[derive(Clone, Debug, Default, PartialEq, Encode, Decode)]
#[cbor(context_bound = "AsMut<Terms>")]
pub(crate) struct Program {
    /// The plans and rules, in the order of the source.
    #[n(0)]
    pub code: Vec<Term>,
    /// For each predicate that has initial facts, a literal whose arguments are variables.
    #[n(1)]
    pub initial_predicates: Vec<Term>,
    /// The `plays` beliefs.
    #[n(2)]
    pub casting: Vec<Term>,
    #[n(3)]
    pub protocols: Vec<Protocol>,
}

/// Where an agent's program is loaded from.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
pub(crate) enum Origin {
    /// It is the program of this agent of the project file.
    #[n(0)]
    Declared(#[n(0)] Sym),
    /// The path that `.create_agent` was given.
    #[n(1)]
    File(#[n(0)] String),
    #[n(2)]
    Empty,
    /// One of the above with more roles. With neither an agent nor a path, that is the empty program.
    #[n(3)]
    Recast {
        #[n(0)]
        declared: Option<Sym>,
        #[n(1)]
        file: Option<String>,
        /// Each is a protocol and a role.
        #[n(2)]
        roles: Vec<(Sym, Sym)>,
    },
}

/// A plan or a rule.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
#[cbor(context_bound = "AsMut<Terms>")]
pub(crate) enum Code {
    /// An index into [`Program::code`].
    #[n(0)]
    Written(#[n(0)] u32),
    /// One that was added at run time, a sub-plan, or one that an edit has taken out of the program.
    #[n(1)]
    Own(#[n(0)] Term),
    /// The built-in plan of `!complete` and `!enact`. Its one variable holds the list of messages.
    #[n(2)]
    Completing(#[n(0)] Progress),
}

#[derive(Clone, Copy, Debug, PartialEq, Encode, Decode)]
pub(crate) enum Progress {
    #[n(0)]
    Start,
    /// It is at this message of the list, and has tried this many of the `+!complete` plans for that message.
    #[n(1)]
    Message {
        #[n(0)]
        index: u32,
        #[n(1)]
        plans_tried: u32,
    },
    /// Only the defaults are left to fill in.
    #[n(2)]
    Defaults,
}

impl Code {
    /// `None` for the built-in plan, and for an index that the program lacks.
    pub(super) fn term<'t>(&'t self, program: &'t Program) -> Option<&'t Term> {
        match self {
            Code::Written(index) => program.code.get(*index as usize),
            Code::Own(term) => Some(term),
            Code::Completing(_) => None,
        }
    }
}
