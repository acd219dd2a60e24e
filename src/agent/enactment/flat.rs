//! A short cut: the usual `!attempt`, which needs no resolved copy of its message and one search of the local state.

use std::sync::Arc;

use smallvec::SmallVec;

use super::drafting::Drafting;
use super::ids::SchemaRef;
use super::roles::plain_parts;
use super::written::is_out;
use crate::protocol::adapter::{Change, Draft, Message};
use crate::term::{Term, names};

impl Drafting<'_> {
    /// Records as sent one message of a flat view, written out, with values or variables in its slots
    /// and at most a receiver's name. `None`, with nothing done, for any other and for a refusal.
    pub fn send_flat(
        &mut self,
        attempt: &Term,
        base: u32,
        changes: &mut Vec<Change>,
    ) -> Option<(SchemaRef, Arc<Message>)> {
        let roles = self.roles;
        let Some((_, [message])) =
            plain_parts(attempt).filter(|(verb, _)| **verb == names::ATTEMPT)
        else {
            return None;
        };
        let target = roles.sole_schema_for(message)?;
        let (mark, fresh) = (self.bindings.mark(), self.enactments.fresh_count());
        let sent = self.flat_draft(target, message, base).and_then(|draft| {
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
            self.enactments
                .send_at_once(roles, target.protocol, &draft, changes, accept)
        });
        if sent.is_none() {
            self.bindings.take_fault();
            self.bindings.undo(mark);
            self.enactments.set_fresh_count(fresh);
        }
        Some((target, sent?))
    }

    #[inline]
    fn flat_draft(&mut self, target: SchemaRef, message: &Term, base: u32) -> Option<Draft> {
        let roles = self.roles;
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
                    .deref(only.head.args_of(&names::RECEIVER, 1)?.first()?, base)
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
        (!self.bindings.is_faulted() && self.collections.is_empty()).then_some(draft)
    }
}
