//! The usual `!attempt`, which needs no resolved copy of its message and one search of the local state.

use smallvec::SmallVec;

use super::roles::plain_parts;
use super::written::is_out;
use super::{Roles, Target};
use crate::agent::cycle::Run;
use crate::protocol::adapter::Draft;
use crate::term::{Term, names};

impl Run<'_> {
    /// Sends one message of a flat view, written out, with values or variables in its slots
    /// and at most a receiver's name. False, with nothing done, for any other and for a refusal.
    pub(crate) fn attempt_simply(&mut self, roles: &Roles, attempt: &Term, base: u32) -> bool {
        let Some((_, [message])) =
            plain_parts(attempt).filter(|(verb, _)| **verb == names::ATTEMPT)
        else {
            return false;
        };
        let Some(target) = roles.sole_target(message) else {
            return false;
        };
        let (mark, fresh) = (self.bindings.mark(), self.state.enacting().fresh);
        let mut changes = std::mem::take(&mut self.state.enacting().spare_changes);
        let sent = self
            .simple_draft(roles, target, message, base)
            .and_then(|draft| {
                let (bindings, most) = (&*self.bindings, self.limits.message_size);
                let accept = |values: &[Term]| {
                    let mut open = message
                        .args()
                        .iter()
                        .zip(values)
                        .zip(&draft.values)
                        .filter(|(_, given)| given.is_none());
                    values
                        .iter()
                        .fold(0_u32, |size, value| size.saturating_add(value.size()))
                        <= most
                        && open.all(|((arg, value), _)| bindings.unify(arg, base, value, 0))
                };
                let local = &mut self.state.enacting().states[target.part];
                local.send_at_once(&roles.adapters[target.part], &draft, &mut changes, accept)
            });
        let Some(sent) = sent else {
            self.bindings.take_fault();
            self.bindings.undo(mark);
            self.state.enacting().fresh = fresh;
            return false;
        };
        self.announce_sent(roles, target, &sent, true, changes);
        true
    }

    #[inline(always)]
    fn simple_draft(
        &mut self,
        roles: &Roles,
        target: Target,
        message: &Term,
        base: u32,
    ) -> Option<Draft> {
        let schema = roles.schema(target);
        let mut draft = Draft {
            schema: target.schema,
            values: SmallVec::new(),
            receivers: SmallVec::new(),
        };
        match message.annots() {
            Term::Nil => schema
                .receivers
                .iter()
                .for_each(|_| draft.receivers.push(None)),
            Term::Cons(only) if matches!(only.tail, Term::Nil) && schema.receivers.len() == 1 => {
                let named = self
                    .bindings
                    .deref(&only.head.args_of(&names::RECEIVER, 1)?[0], base)
                    .0;
                let named = named
                    .as_atom()
                    .filter(|name| **name != names::SELF && **name != names::OUT)?;
                draft.receivers.push(Some(named.clone()));
            }
            _ => return None,
        }
        for (slot, arg) in schema.slots.iter().zip(message.args()) {
            draft.values.push(match self.bindings.resolve(arg, base) {
                open @ Term::Var(_) if slot.out && slot.key => {
                    let fresh = self.fresh_value();
                    self.bindings.unify(&open, 0, &fresh, 0);
                    Some(fresh)
                }
                Term::Var(_) => None,
                value if value.is_ground() && !is_out(&value) => Some(value),
                _ => return None,
            });
        }
        (!self.bindings.is_faulted() && self.state.rare().collections.is_empty()).then_some(draft)
    }
}
