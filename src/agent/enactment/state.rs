//! What changes in an agent that plays roles.

use std::sync::Arc;

use super::believed::Believed;
use super::ids::{EnactmentId, FormId, SchemaRef};
use super::roles::{Roles, wrap};
use super::turns::Turns;
use crate::agent::host::{Micros, TimerKey};
use crate::commitment::{Evidence, Record};
use crate::protocol::SchemaId;
use crate::protocol::adapter::{
    Approved, Change, Draft, Key, LocalState, Membership, Message, Reception,
};
use crate::short_cuts::ShortCuts;
use crate::term::{Sym, Term, names};

#[derive(Clone, Default)]
pub(crate) struct Enactments {
    /// One for each protocol.
    locals: Vec<LocalState>,
    /// How many fresh key values have been made.
    fresh: u64,
    /// How many messages have been refused.
    violations: u64,
    turns: Turns,
    believed: Believed,
    /// One for each contract.
    records: Vec<Record>,
    /// The key of the timer for the next deadline of any commitment.
    timer: Option<TimerKey>,
}

fn evidence<'a>(roles: &'a Roles, locals: &'a [LocalState], contract: usize) -> Evidence<'a> {
    let terms = &roles.contracts[contract];
    Evidence {
        contract: &terms.contract,
        adapter: &roles.adapters[terms.protocol],
        local: &locals[terms.protocol],
    }
}

impl Enactments {
    /// Also gives the forms that start an enactment.
    pub fn new(roles: &Roles, agent: &Sym, membership: &Membership) -> (Enactments, Vec<FormId>) {
        let (mut enactments, mut forms) = (Enactments::default(), Vec::new());
        for (protocol, adapter) in roles.adapters.iter().enumerate() {
            let mut changes = Vec::new();
            enactments.locals.push(LocalState::new(
                adapter,
                agent.clone(),
                membership.now(&adapter.players),
                &mut changes,
            ));
            for change in changes {
                if let Change::Enabled(schema, key) = change {
                    forms.push(FormId {
                        schema: SchemaRef { protocol, schema },
                        key,
                    });
                }
            }
        }
        enactments.judge_anew(roles, 0);
        (enactments, forms)
    }

    /// With no `+enabled` event due.
    pub fn restored(locals: Vec<LocalState>, fresh: u64, violations: u64) -> Enactments {
        Enactments {
            locals,
            fresh,
            violations,
            believed: Believed::unsure(),
            ..Enactments::default()
        }
    }

    /// A copy that serves to answer queries.
    pub fn without_turns(&self) -> Enactments {
        Enactments {
            believed: self.believed.clone(),
            records: self.records.clone(),
            ..Enactments::restored(self.locals.clone(), self.fresh, self.violations)
        }
    }

    /// Keeps up the lists that searches have made in a copy, which must have observed the same.
    pub fn take_lists_of(&mut self, copy: &Enactments) {
        self.locals.clone_from(&copy.locals);
        self.believed.clone_from(&copy.believed);
        self.records.clone_from(&copy.records);
    }

    pub fn believed_mut(&mut self) -> &mut Believed {
        &mut self.believed
    }

    #[inline]
    pub fn locals(&self) -> &[LocalState] {
        &self.locals
    }

    #[inline]
    pub fn turns(&self) -> &Turns {
        &self.turns
    }

    #[inline]
    pub fn turns_mut(&mut self) -> &mut Turns {
        &mut self.turns
    }

    /// The form's values, whether or not it is still enabled.
    pub fn form(&self, roles: &Roles, form: &FormId) -> Draft {
        let SchemaRef { protocol, schema } = form.schema;
        self.locals[protocol].form(&roles.adapters[protocol], schema, &form.key)
    }

    #[inline]
    pub fn form_if_enabled(&self, roles: &Roles, form: &FormId) -> Option<Draft> {
        let SchemaRef { protocol, schema } = form.schema;
        self.locals[protocol].form_if_enabled(&roles.adapters[protocol], schema, &form.key)
    }

    /// The belief `completed(Outcome)` of a complete enactment.
    pub fn completed(&self, roles: &Roles, protocol: usize, key: &Key) -> Term {
        wrap(&names::COMPLETED, self.outcome(roles, protocol, key))
    }

    /// The public parameters of an enactment, under the name of its protocol.
    pub fn outcome(&self, roles: &Roles, protocol: usize, key: &Key) -> Term {
        let values = self.locals[protocol].outcome(&roles.adapters[protocol], key);
        Term::structure(roles.protocol_name(protocol), values)
    }

    #[inline]
    pub fn receive(
        &mut self,
        roles: &Roles,
        protocol: usize,
        (sender, message): (&Sym, &Arc<Message>),
        changes: &mut Vec<Change>,
        short_cuts: ShortCuts,
    ) -> Reception {
        self.locals[protocol].receive(
            &roles.adapters[protocol],
            sender,
            message,
            changes,
            short_cuts,
        )
    }

    /// False if it had been sent before.
    #[inline]
    pub fn send(
        &mut self,
        roles: &Roles,
        protocol: usize,
        approved: &Approved,
        changes: &mut Vec<Change>,
    ) -> bool {
        self.locals[protocol].send(&roles.adapters[protocol], approved, changes)
    }

    #[inline]
    pub(in crate::agent) fn local_mut(&mut self, protocol: usize) -> &mut LocalState {
        &mut self.locals[protocol]
    }

    /// Has a local state keep the lists that a search needs: for a message's forms, or else for outcomes.
    pub(super) fn prepare_search(
        &mut self,
        roles: &Roles,
        protocol: usize,
        schema: Option<SchemaId>,
        given: &[Option<Term>],
    ) {
        self.locals[protocol].prepare_search(&roles.adapters[protocol], schema, given);
    }

    /// Notes that the message's enactment is still in use.
    pub fn note_activity(
        &mut self,
        roles: &Roles,
        protocol: usize,
        message: &Message,
        now: Micros,
    ) {
        self.locals[protocol].note_activity(&roles.adapters[protocol], message, now);
    }

    /// An enactment that has had no message after this time.
    pub fn quiet_since(&self, time: Micros) -> Option<EnactmentId> {
        self.locals
            .iter()
            .enumerate()
            .find_map(|(protocol, local)| {
                let (_, key) = local.quietest().filter(|(since, _)| *since <= time)?;
                Some(EnactmentId {
                    protocol,
                    key: key.clone(),
                })
            })
    }

    pub fn retire(&mut self, roles: &Roles, enactment: &EnactmentId) {
        self.locals[enactment.protocol].retire(&roles.adapters[enactment.protocol], &enactment.key);
        if let Some((at, terms)) = roles.contract_over(enactment.protocol) {
            let keys = terms.keys_of(&roles.adapters[terms.protocol], &enactment.key);
            self.records[at].forget(&keys);
        }
        roles
            .schemas_of(enactment.protocol)
            .for_each(|schema| self.turns.forget_failed_in(schema, enactment));
    }

    /// The plan for this form's `+enabled` event has failed. That matters only while it is enabled.
    pub fn note_failed(&mut self, roles: &Roles, form: FormId) {
        if self.form_if_enabled(roles, &form).is_some() {
            self.turns.note_failed(form);
        }
    }

    pub fn fresh_count(&self) -> u64 {
        self.fresh
    }

    /// Also takes back the values made since the count was read.
    pub fn set_fresh_count(&mut self, count: u64) {
        self.fresh = count;
    }

    pub fn violations(&self) -> u64 {
        self.violations
    }

    pub fn count_violation(&mut self) {
        self.violations += 1;
    }
}

/// Its commitments. Times are milliseconds since 1970.
impl Enactments {
    /// For the messages that are observed from now on.
    #[inline]
    pub fn set_time(&mut self, time: u64) {
        (self.locals.iter_mut()).for_each(|local| local.set_time(time));
    }

    /// Finds how all commitments stood at a time, with no news.
    pub fn judge_anew(&mut self, roles: &Roles, time: u64) {
        let record = |at| {
            Record::new(
                evidence(roles, &self.locals, at),
                roles.contracts[at].judged.clone(),
                time,
            )
        };
        self.records = (0..roles.contracts.len()).map(record).collect();
    }

    pub fn records(&self) -> &[Record] {
        &self.records
    }

    pub fn record<'a>(&'a self, roles: &'a Roles, contract: usize) -> (&'a Record, Evidence<'a>) {
        (
            &self.records[contract],
            evidence(roles, &self.locals, contract),
        )
    }

    pub fn judged_until(&self) -> Option<u64> {
        self.records.first().map(Record::horizon)
    }

    #[inline]
    pub fn record_mut<'a>(
        &'a mut self,
        roles: &'a Roles,
        contract: usize,
    ) -> (&'a mut Record, Evidence<'a>) {
        (
            &mut self.records[contract],
            evidence(roles, &self.locals, contract),
        )
    }

    #[inline]
    pub fn next_deadline(&self) -> Option<u64> {
        self.records.iter().filter_map(Record::next_due).min()
    }

    pub fn timer_mut(&mut self) -> &mut Option<TimerKey> {
        &mut self.timer
    }

    /// Whether a commitment in it is pending, or waits for a deadline. It then counts as active at this time.
    pub fn keep_if_open(&mut self, roles: &Roles, enactment: &EnactmentId, now: Micros) -> bool {
        let adapter = &roles.adapters[enactment.protocol];
        let is_open = (roles.contract_over(enactment.protocol)).is_some_and(|(at, terms)| {
            self.records[at].is_open(&terms.keys_of(adapter, &enactment.key))
        });
        if is_open {
            self.locals[enactment.protocol].set_age(enactment.key.clone(), now);
        }
        is_open
    }
}
