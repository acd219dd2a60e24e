//! A short cut: the usual `!attempt`, which needs no resolved copy of its message and one search of the local state.

use std::sync::Arc;

use super::drafting::Drafting;
use super::ids::SchemaRef;
use super::roles::plain_parts;
use super::written::is_out;
use crate::protocol::Slot;
use crate::protocol::adapter::{Change, Key, KnownValues, Message};
use crate::term::{Bindings, Renaming, Term, names};

impl Drafting<'_> {
    /// Records as sent one message of a flat view, written out, with values or variables in its slots
    /// and at most a receiver's name. `None`, with nothing done, for any other and for a refusal.
    #[inline]
    pub fn send_flat(
        &mut self,
        attempt: &Term,
        base: u32,
        changes: &mut Vec<Change>,
    ) -> Option<(SchemaRef, Arc<Message>)> {
        let Some((_, [message])) =
            plain_parts(attempt).filter(|(verb, _)| **verb == names::ATTEMPT)
        else {
            return None;
        };
        let target =
            (self.roles.sole_schema_for(message)).filter(|_| self.collections.is_empty())?;
        let (mark, fresh) = (self.bindings.mark(), self.enactments.fresh_count());
        let sent = self.record_flat(target, message, base, changes);
        if sent.is_none() {
            self.bindings.take_fault();
            self.bindings.undo(mark);
            self.enactments.set_fresh_count(fresh);
        }
        Some((target, sent?))
    }

    #[inline(always)]
    fn record_flat(
        &mut self,
        target: SchemaRef,
        message: &Term,
        base: u32,
        changes: &mut Vec<Change>,
    ) -> Option<Arc<Message>> {
        let adapter = &self.roles.adapters[target.protocol];
        let (schema, args) = (&adapter.protocol.schemas[target.schema], message.args());
        let receiver = match message.annots() {
            Term::Nil => None,
            Term::Cons(only) if matches!(only.tail, Term::Nil) && schema.receivers.len() == 1 => {
                let written = only.head.args_of(&names::RECEIVER, 1)?.first()?;
                let named = self.bindings.deref(written, base).0.as_atom();
                Some(
                    named
                        .filter(|it| **it != names::SELF && **it != names::OUT)?
                        .clone(),
                )
            }
            _ => return None,
        };
        let mut value_of = |at: usize| match self.bindings.resolve(&args[at], base) {
            Term::Var(_) => self.fresh_keys(&schema.slots, args, base, at),
            value => Some(value).filter(Term::is_ground),
        };
        let key = match adapter.key_slots(target.schema) {
            &[only] => Key::One(value_of(only)?),
            slots => slots
                .iter()
                .map(|&at| value_of(at))
                .collect::<Option<Key>>()?,
        };
        let (bindings, most) = (&*self.bindings, self.limits.message_size);
        let fill = |known: KnownValues| {
            bind_inputs(&schema.slots, (args, base), known, bindings)?;
            let literal = match message.annots() {
                Term::Nil if !message.is_ground() => {
                    bindings.export_literal(message, base, &mut Renaming::default())
                }
                _ => Term::structure(
                    message.name()?,
                    args.iter().map(|it| bindings.resolve(it, base)),
                ),
            };
            let is_whole = literal.is_ground() && !literal.args().iter().any(is_out);
            (is_whole && literal.size() <= most && !bindings.is_faulted()).then_some(literal)
        };
        let players = self.players(target.protocol);
        let local = self.enactments.local_mut(target.protocol);
        local.send_at_once(
            (adapter, players),
            (target.schema, &key, receiver.as_ref()),
            changes,
            fill,
        )
    }

    /// Gives each open `out` key a fresh value, in the order of the slots. Then gives the value in one slot.
    #[inline(never)]
    fn fresh_keys(&mut self, slots: &[Slot], args: &[Term], base: u32, at: usize) -> Option<Term> {
        for (_, arg) in slots
            .iter()
            .zip(args)
            .filter(|(slot, _)| slot.out && slot.key)
        {
            if self.bindings.deref(arg, base).0.is_var() {
                let fresh = self.fresh_value();
                self.bindings.unify(arg, base, &fresh, 0);
            }
        }
        Some(self.bindings.resolve(&args[at], base)).filter(|it| it.is_ground() && slots[at].out)
    }
}

/// Gives the open `in` slots their known values. `None` if another has a different one.
#[inline(always)]
fn bind_inputs(
    slots: &[Slot],
    (args, base): (&[Term], u32),
    known: KnownValues,
    bindings: &Bindings,
) -> Option<()> {
    for (slot, arg) in slots.iter().zip(args) {
        if slot.out || slot.key {
            continue;
        }
        let value = known.of(slot.parameter)?;
        match bindings.deref(arg, base) {
            (Term::Var(open), base) => bindings.bind(open.index() + base, value.clone()),
            (given, _) if given == value || bindings.resolve(arg, base) == *value => {}
            _ => return None,
        }
    }
    Some(())
}
