//! How the commitments over one protocol look as beliefs.

use std::sync::Arc;

use crate::commitment::{Binding, Commitment, Contract, Evidence, Fact, Stage};
use crate::compile::same_functor;
use crate::protocol::adapter::{Adapter, Key};
use crate::protocol::{RoleId, SchemaId};
use crate::term::{Annotations, Prefix, Sym, Term};

/// Fixed at load, for the agents that play the same roles.
pub(crate) struct ContractTerms {
    /// The index of the protocol among the agent's.
    pub protocol: usize,
    pub contract: Arc<Contract>,
    /// Which of the commitments these agents judge.
    pub judged: Arc<[bool]>,
    /// For each commitment, a belief for each stage, such as `violated(delivery(_, _, _))`.
    samples: Vec<[Term; 6]>,
    stages: [Sym; 6],
    time: Sym,
    deadline: Sym,
    unknown: Term,
}

impl ContractTerms {
    pub(super) fn new(
        protocol: usize,
        adapter: &Adapter,
        contract: Arc<Contract>,
    ) -> ContractTerms {
        let stages = Stage::ALL.map(|stage| Sym::intern(stage.name()));
        let samples = |it: &Commitment| {
            let variables = (0..2 + it.instance_keys().count() as u32).map(Term::var);
            let instance = Term::structure(&Sym::intern(&it.label.atom), variables);
            (stages.each_ref()).map(|stage| Term::structure(stage, [instance.clone()]))
        };
        let sees = |schema: SchemaId| {
            let schema = &adapter.protocol.schemas[schema];
            (schema.receivers.iter().chain([&schema.sender])).any(|&role| adapter.plays(role))
        };
        ContractTerms {
            protocol,
            judged: contract.judged_by(|role| adapter.plays(role), sees).into(),
            samples: contract.commitments.iter().map(samples).collect(),
            contract,
            stages,
            time: Sym::intern("time"),
            deadline: Sym::intern("deadline"),
            unknown: Term::atom("nil"),
        }
    }

    pub(super) fn stage_of<'t>(&self, literal: &'t Term) -> Option<(Stage, &'t Term)> {
        let at = (self.stages.iter()).position(|stage| literal.name() == Some(stage))?;
        let is_plain = !literal.is_negated() && literal.namespace().is_none();
        let instance = literal.args_of(&self.stages[at], 1).filter(|_| is_plain)?;
        Some((Stage::ALL[at], &instance[0]))
    }

    /// Its variables stand for any instance.
    #[inline]
    pub fn sample(&self, place: usize, stage: Stage) -> &Term {
        &self.samples[place][stage as usize]
    }

    /// A bit for each stage that some plan is about.
    pub fn stages_of_interest(&self, has_plan: impl Fn(Prefix, &Term) -> bool) -> u8 {
        let all = self
            .samples
            .iter()
            .flat_map(|samples| samples.iter().zip(Stage::ALL));
        let wanted = all.filter(|(sample, _)| {
            has_plan(Prefix::Add, sample) || has_plan(Prefix::Delete, sample)
        });
        wanted.fold(0, |all, (_, stage)| all | stage.bit())
    }

    fn any_instance(&self, place: usize) -> &Term {
        &self.samples[place][0].args()[0]
    }

    /// The commitment that has the name and arity of this term.
    pub fn place_of(&self, instance: &Term) -> Option<usize> {
        (0..self.samples.len()).find(|&place| {
            instance.is_literal() && same_functor(self.any_instance(place), instance)
        })
    }

    /// The names of an instance's arguments.
    pub fn parameters<'a>(&self, adapter: &'a Adapter, place: usize) -> Vec<&'a str> {
        let name = |key: usize| {
            adapter.protocol.parameters[self.contract.keys[key]]
                .name
                .atom
                .as_str()
        };
        let keys = self.contract.commitments[place].instance_keys().map(name);
        ["debtor", "creditor"].into_iter().chain(keys).collect()
    }

    /// The values that a pattern for an instance gives.
    pub fn keys_in(&self, place: usize, pattern: &Term) -> Binding {
        let (mut keys, commitment) = (self.contract.no_keys(), &self.contract.commitments[place]);
        for (key, value) in commitment
            .instance_keys()
            .zip(pattern.args().iter().skip(2))
        {
            if value.is_ground() {
                keys.set(key, value.clone());
            }
        }
        keys
    }

    pub fn keys_of(&self, adapter: &Adapter, enactment: &Key) -> Binding {
        let mut keys = self.contract.no_keys();
        for (parameter, value) in adapter.enactment_keys().iter().zip(enactment.iter()) {
            let key = self.contract.keys.iter().position(|it| it == parameter);
            key.into_iter().for_each(|key| keys.set(key, value.clone()));
        }
        keys
    }

    /// Patterns that together match each belief about the instances with these keys.
    pub(super) fn beliefs_under(&self, keys: &Binding) -> Vec<Term> {
        let all = (0..self.samples.len()).flat_map(|place| Stage::ALL.map(|stage| (place, stage)));
        all.map(|(place, stage)| self.pattern(place, stage, keys))
            .collect()
    }

    /// It leaves the parties open, and the keys that have no value.
    pub(super) fn pattern(&self, place: usize, stage: Stage, keys: &Binding) -> Term {
        let instance = self.any_instance(place).edited(|literal| {
            let own = self.contract.commitments[place].instance_keys();
            for (arg, key) in literal.args.iter_mut().skip(2).zip(own) {
                keys.get(key)
                    .into_iter()
                    .for_each(|value| *arg = value.clone());
            }
        });
        Term::structure(&self.stages[stage as usize], [instance])
    }

    /// `label(Debtor, Creditor, Key, ..)`.
    pub fn instance(&self, evidence: Evidence, place: usize, keys: &Binding) -> Term {
        let commitment = &self.contract.commitments[place];
        let value_of = |parameter| self.contract.value_in(keys, parameter);
        let party = |role: RoleId| {
            (evidence.local.agent_under(evidence.adapter, role, value_of)).map(Term::from)
        };
        let parties = [commitment.debtor, commitment.creditor].map(party);
        let values = parties
            .into_iter()
            .chain(commitment.instance_keys().map(|key| keys.get(key).cloned()));
        let values = values.map(|value| value.unwrap_or_else(|| self.unknown.clone()));
        self.any_instance(place)
            .edited(|literal| literal.args = values.collect())
    }

    pub fn belief(&self, evidence: Evidence, place: usize, fact: &Fact) -> (Term, Annotations) {
        let instance = self.instance(evidence, place, &fact.keys);
        let annot = |name, millis: u64| Term::structure(name, [Term::num(millis as f64)]);
        let deadline = fact.deadline.map(|millis| annot(&self.deadline, millis));
        let times = Annotations::new(deadline.into_iter().chain([annot(&self.time, fact.time)]));
        let literal = Term::structure(&self.stages[fact.stage as usize], [instance]);
        (literal, times.union(&Annotations::own()))
    }
}
