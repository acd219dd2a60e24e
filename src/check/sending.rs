//! What a program may send, and which `out` parameters it must bind itself.

use super::code::{Plan, Unit, is_unknown, name_of};
use super::messages::{arguments, is_plain};
use super::{Finding, Lint};
use crate::agent::Roles;
use crate::protocol::{Schema, Slot};
use crate::syntax::Diagnostic;
use crate::term::{Kind, Prefix, Span, Term, names};

/// An `out` slot of a message as written.
pub(super) struct Opening<'t> {
    message: &'t Term,
    slot: &'t Slot,
    pub value: &'t Term,
}

impl Opening<'_> {
    pub fn complaint(&self, around: &Span) -> Finding {
        let (message, parameter) = (name_of(self.message), &self.slot.name.atom);
        let warning = Diagnostic::warning(format!("nothing binds the `out` parameter `{parameter}` of `{message}`"))
            .at(self.message.span().unwrap_or(around), "this cannot be sent")
            .at(&self.slot.span, "the sender must give it a value")
            .hint(format!("write the value here, or use `!enact` and a plan `+!complete({message}[{parameter}(Value)]) <- Value = ...`"));
        Lint::UnboundOut.found(warning)
    }
}

pub(super) struct Sender<'u> {
    roles: &'u Roles,
    completions: Vec<Plan<'u>>,
    /// It may gain `+!complete` plans at run time.
    is_open: bool,
}

impl<'u> Sender<'u> {
    pub fn of(unit: &'u Unit) -> Option<Sender<'u>> {
        let roles = unit.roles.as_deref()?;
        let mut completions = unit.plans();
        completions.retain(|plan| plan.prefix == Prefix::Goal && name_of(plan.head) == "complete");
        Some(Sender {
            roles,
            completions,
            is_open: may_gain_plans(unit),
        })
    }

    /// The slots that stay as they are in `enabled(M)` or in a goal: neither a default nor a plan fills them.
    pub fn openings(&self, literal: &'u Term) -> Vec<Opening<'u>> {
        let verb = if is_plain(literal) {
            name_of(literal)
        } else {
            ""
        };
        if !["attempt", "enact", "complete", "enabled"].contains(&verb) {
            return Vec::new();
        }
        let mut openings = Vec::new();
        for message in arguments(literal) {
            let targets = self.roles.schemas_for(message);
            let mut sent =
                targets.filter(|target| self.roles.adapters[target.protocol].sends(target.schema));
            let (Some(target), None) = (sent.next(), sent.next()) else {
                continue;
            };
            for (at, (slot, value)) in self
                .roles
                .schema(target)
                .slots
                .iter()
                .zip(message.args())
                .enumerate()
            {
                let is_filled = match verb {
                    "enabled" => false,
                    "attempt" => slot.key && !value.is_atom(&names::OUT),
                    _ => slot.key || self.is_completed(message, at),
                };
                openings.extend((slot.out && !is_filled).then_some(Opening {
                    message,
                    slot,
                    value,
                }));
            }
        }
        openings
    }

    fn is_completed(&self, message: &Term, at: usize) -> bool {
        let binds = |plan: &Plan, head: &Term| match head
            .args_of(message.name().unwrap_or(&names::OUT), message.args().len())
        {
            Some(args) => match &args[at] {
                Term::Var(var) => plan
                    .clause
                    .uses
                    .get(var.index() as usize)
                    .is_some_and(|uses| uses.len() > 1),
                value => !value.is_atom(&names::OUT),
            },
            None => is_unknown(head),
        };
        self.is_open
            || self
                .completions
                .iter()
                .any(|plan| arguments(plan.head).any(|head| binds(plan, head)))
    }
}

fn may_gain_plans(unit: &Unit) -> bool {
    let mut has_plan_as_data = false;
    unit.each_term(|term| {
        has_plan_as_data |= term
            .as_compound()
            .is_some_and(|code| code.braced && code.kind == Kind::Plan)
    });
    has_plan_as_data
        || unit
            .calls()
            .iter()
            .any(|(call, _)| matches!(name_of(call), ".add_plan" | ".include"))
}

#[derive(PartialEq)]
pub(super) enum Attempt {
    None,
    /// It attempts messages that it gets at run time.
    Possible,
    Written,
}

pub(super) fn spells_out_attempts(unit: &Unit) -> bool {
    unit.roles.is_none() || !attempted_names(unit).1
}

/// With whether it may attempt others too.
fn attempted_names(unit: &Unit) -> (Vec<&str>, bool) {
    let (mut names, mut is_open) = (Vec::new(), may_gain_plans(unit));
    // Also as data: a goal may be passed around before it is started.
    unit.each_term(|term| {
        if term.is_literal() && matches!(name_of(term), "attempt" | "enact") {
            is_open |= arguments(term).any(is_unknown)
                || term
                    .args()
                    .iter()
                    .any(|arg| arg.is_list() && arg.end().is_var());
            names.extend(arguments(term).map(name_of));
        }
    });
    (names, is_open)
}

/// Tells whether the program has an attempt of a given message.
pub(super) fn attempts(unit: &Unit) -> impl Fn(&Schema) -> Attempt {
    let (names, is_open) = attempted_names(unit);
    move |schema| match (names.contains(&schema.name.atom.as_str()), is_open) {
        (true, _) => Attempt::Written,
        (false, true) => Attempt::Possible,
        (false, false) => Attempt::None,
    }
}
