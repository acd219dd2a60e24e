//! What the compiler knows of a built-in action.

use crate::term::Term;

pub(crate) type FindBuiltin = fn(&str) -> Option<Builtin>;

#[derive(Clone, Copy)]
pub(crate) struct Builtin {
    /// Means something only to whoever declared the action.
    pub id: u16,
    pub form: Form,
    pub access: Access,
}

/// How a call is compiled.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Form {
    Plain,
    /// An argument is a formula, whose answers are gathered.
    Gathers(Gathering),
    /// `.eval`, whose formula becomes a count of 0 or 1.
    Truth,
    Wait,
    Send,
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

/// What an action's outcome depends on, beside its arguments.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Access {
    Nothing,
    /// The contents of sets, queues and maps.
    Collections,
    Beliefs,
    /// The goals on the stacks of the agent's intentions.
    Intentions,
    /// Time, chance, the world or anything else that changes without notice. Also any action with an effect.
    Untracked,
}

impl Builtin {
    /// Whether this call makes its intention wait.
    pub fn blocks(self, call: &Term) -> bool {
        match (self.form, call.args()) {
            (Form::Wait, _) => true,
            (Form::Send, [_, Term::Atom(performative), _, _, ..]) => {
                performative.as_str().starts_with("ask")
            }
            _ => false,
        }
    }
}
