//! Messages as a program writes them, with gaps, and how they match what is enabled.

use smallvec::SmallVec;

use super::ids::SchemaRef;
use super::roles::{Roles, annotation, wrap};
use crate::protocol::adapter::{Draft, LocalState, Membership};
use crate::term::{Sym, Term, names};

#[inline]
pub(super) fn is_out(term: &Term) -> bool {
    term.is_atom(&names::OUT)
}

/// What is written for each receiving role. Anything that is not one item for each stands for the first.
pub(super) fn receiver_terms(message: &Term, roles: usize) -> SmallVec<[Option<&Term>; 2]> {
    let mut terms = SmallVec::from_elem(None, roles);
    match annotation(message, &names::RECEIVER) {
        Some(list) if list.is_list() && list.items().count() == roles => {
            terms = list.items().map(Some).collect()
        }
        Some(whole) if is_out(whole) => terms.fill(Some(whole)),
        whole => terms[0] = whole,
    }
    terms
}

impl Roles {
    /// What is settled in a message. A receiver that is not a name is turned into one that no agent has, so that sending fails.
    pub fn draft(&self, target: SchemaRef, message: &Term, own_name: &Sym) -> Draft {
        let schema = self.schema(target);
        let value = |(slot, arg): (&crate::protocol::Slot, &Term)| {
            (arg.is_ground() && !(slot.out && is_out(arg))).then(|| arg.clone())
        };
        let agent = |written: Option<&Term>| match written
            .filter(|term| !term.is_var() && !is_out(term))?
        {
            term if term.is_atom(&names::SELF) => Some(own_name.clone()),
            term => Some(term.to_name().unwrap_or_else(|| Sym::new(&term.brief()))),
        };
        Draft {
            schema: target.schema,
            values: schema.slots.iter().zip(message.args()).map(value).collect(),
            receivers: receiver_terms(message, schema.receivers.len())
                .into_iter()
                .map(agent)
                .collect(),
        }
    }

    /// The message alone, with the atom `out` in each gap of the form.
    pub fn open_message(&self, target: SchemaRef, form: &Draft) -> Term {
        let values = form
            .values
            .iter()
            .map(|value| value.clone().unwrap_or_else(|| Term::from(&names::OUT)));
        Term::structure(&self.terms(target).name, values)
    }

    /// `enabled(M[receiver(..)])`, with the atom `out` in each gap of the form.
    pub fn as_enabled(&self, target: SchemaRef, form: &Draft) -> Term {
        let out = || Term::from(&names::OUT);

        let receivers = form
            .receivers
            .iter()
            .map(|agent| agent.as_ref().map_or_else(out, Term::from));
        wrap(
            &names::ENABLED,
            self.addressed(target, &self.open_message(target, form), receivers),
        )
    }

    /// Whether a form could be sent with the values that a pattern has for its `out` keys.
    fn may_use_keys(
        &self,
        target: SchemaRef,
        form: &Draft,
        pattern: &Term,
        local: &LocalState,
    ) -> bool {
        let slots = self
            .schema(target)
            .slots
            .iter()
            .zip(pattern.args())
            .enumerate();
        let mut new_keys = slots
            .filter(|(_, (slot, arg))| slot.out && slot.key && arg.is_ground() && !is_out(arg))
            .peekable();
        new_keys.peek().is_none() || {
            let mut draft = form.clone();
            new_keys.for_each(|(at, (_, arg))| draft.values[at] = Some(arg.clone()));
            local
                .why_not(&self.adapters[target.protocol], &draft)
                .is_none()
        }
    }

    /// A free-standing `enabled(M)` to unify with `enabled(pattern)`: a gap is the atom `out` where the
    /// pattern says so, and else a variable. `None` if the pattern puts a value there that could not be sent.
    ///
    /// `local` is left out for a message that is no longer enabled.
    pub fn fitted(
        &self,
        target: SchemaRef,
        form: &Draft,
        pattern: &Term,
        local: Option<&LocalState>,
        membership: &Membership,
    ) -> Option<Term> {
        if !pattern.is_literal() {
            return Some(self.as_enabled(target, form));
        }
        let adapter = &self.adapters[target.protocol];
        let schema = self.schema(target);
        let terms = self.terms(target);
        pattern.args_of(&terms.name, schema.slots.len())?;
        let mut vars = 0;
        let mut gap = |written: Option<&Term>| match written {
            Some(out) if is_out(out) => out.clone(),
            _ => {
                vars += 1;
                Term::var(vars - 1)
            }
        };
        if let Some(local) = local.filter(|_| adapter.has_out_keys(target.schema))
            && !self.may_use_keys(target, form, pattern, local)
        {
            return None;
        }
        let values = form
            .values
            .iter()
            .zip(pattern.args())
            .map(|(value, arg)| value.clone().unwrap_or_else(|| gap(Some(arg))));
        let literal = Term::structure(&terms.name, values);
        if matches!(pattern.annots(), Term::Nil) {
            return Some(wrap(&names::ENABLED, literal));
        }
        let written = receiver_terms(pattern, schema.receivers.len());
        let receivers = form
            .receivers
            .iter()
            .zip(written)
            .zip(&schema.receivers)
            .map(|((bound, written), &role)| {
                let is_open = |term: &&Term| term.is_var() || is_out(term);
                match (bound, written.filter(|term| !is_open(term))) {
                    (Some(agent), _) => Some(Term::from(agent)),
                    (None, None) => Some(gap(written)),
                    (None, Some(chosen)) => (membership.now(&adapter.players))
                        .may_receive(role, &chosen.to_name()?)
                        .then(|| chosen.clone()),
                }
            });
        let receivers: SmallVec<[Term; 1]> = receivers.collect::<Option<_>>()?;
        Some(wrap(
            &names::ENABLED,
            self.addressed(target, &literal, receivers),
        ))
    }
}
