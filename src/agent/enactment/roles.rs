//! The roles that an agent plays, and how the messages of their protocols look as terms.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::contracts::ContractTerms;
use super::ids::{EnactmentId, FormId, SchemaRef};
use crate::commitment::Stage;
use crate::compile::{functor_key, same_functor};
use crate::protocol::adapter::{Adapter, Message};
use crate::protocol::{ParameterId, Protocol, RoleId, Schema};
use crate::query::{Error, Fallible};
use crate::term::{Annotations, Sym, Term, names};

/// Fixed at load, and shared by the agents that play the same roles.
pub(crate) struct Roles {
    /// One for each protocol, in the project's order.
    pub adapters: Vec<Adapter>,
    pub(super) protocols: Vec<ProtocolTerms>,
    /// Only for the protocols that have commitments.
    pub contracts: Vec<ContractTerms>,
    by_functor: FxHashMap<u64, SmallVec<[SchemaRef; 1]>>,
}

/// The samples have variables for arguments. They tell cheaply whether any plan could take an event.
pub(super) struct ProtocolTerms {
    pub name: Sym,
    /// Such as `sale(_, _, _)`.
    pub outcome: Term,
    pub completed: Term,
    player_died: Term,
    pub messages: Vec<MessageTerms>,
}

pub(crate) struct MessageTerms {
    pub name: Sym,
    pub sample: Term,
    pub enabled: Term,
    pub sent: Term,
    /// `protocol(P)`, where another protocol of the agent has a message of this name.
    pub tag: Option<Term>,
}

pub(crate) fn wrap(name: &Sym, inner: Term) -> Term {
    Term::structure(name, [inner])
}

pub(crate) fn observed_at_any_time(message: &Term) -> Term {
    Term::structure(
        &names::OBSERVED_AT,
        [message.clone(), Term::var(message.var_count())],
    )
}

fn sample(name: &Sym, arity: usize) -> Term {
    Term::structure(name, (0..arity as u32).map(Term::var))
}

/// `protocol(P)`, if more than one of the protocols has the name in question.
fn tag(adapters: &[Adapter], own: &Protocol, has_name: impl Fn(&Protocol) -> bool) -> Option<Term> {
    (adapters.len() > 1
        && adapters
            .iter()
            .filter(|adapter| has_name(&adapter.protocol))
            .count()
            > 1)
    .then(|| wrap(&names::PROTOCOL, Term::atom(&own.name.atom)))
}

impl Roles {
    pub fn new(adapters: Vec<Adapter>, contracts: Vec<ContractTerms>) -> Roles {
        let terms = |adapter: &Adapter| {
            let protocol = &adapter.protocol;
            let message = |schema: &Schema| {
                let name = Sym::intern(&schema.name.atom);
                let sample = sample(&name, schema.slots.len());
                let has_name = |other: &Protocol| {
                    other
                        .schemas
                        .iter()
                        .any(|other| other.name.atom == schema.name.atom)
                };
                MessageTerms {
                    enabled: wrap(&names::ENABLED, sample.clone()),
                    sent: wrap(&names::SENT, sample.clone()),
                    tag: tag(&adapters, protocol, has_name),
                    name,
                    sample,
                }
            };
            let name = Sym::intern(&protocol.name.atom);
            let outcome = sample(&name, protocol.public().count());
            let completed = wrap(&names::COMPLETED, outcome.clone());
            let anyone = Term::var(outcome.var_count());
            ProtocolTerms {
                player_died: Term::structure(&names::PLAYER_DIED, [anyone, outcome.clone()]),
                name,
                outcome,
                completed,
                messages: protocol.schemas.iter().map(message).collect(),
            }
        };
        let protocols = adapters.iter().map(terms).collect();
        let mut roles = Roles {
            adapters,
            protocols,
            contracts,
            by_functor: FxHashMap::default(),
        };
        for target in roles.all().collect::<Vec<_>>() {
            roles
                .by_functor
                .entry(functor_key(&roles.terms(target).sample))
                .or_default()
                .push(target);
        }
        roles
    }

    /// In the order of the protocols, and of the messages in each.
    pub fn all(&self) -> impl Iterator<Item = SchemaRef> {
        (0..self.protocols.len()).flat_map(|protocol| self.schemas_of(protocol))
    }

    pub fn schemas_of(&self, protocol: usize) -> impl Iterator<Item = SchemaRef> + use<> {
        (0..self.protocols[protocol].messages.len())
            .map(move |schema| SchemaRef { protocol, schema })
    }

    pub fn protocol_name(&self, protocol: usize) -> &Sym {
        &self.protocols[protocol].name
    }

    /// The name of a message's protocol, if another protocol has a message of the same name.
    pub fn qualifier(&self, target: SchemaRef) -> Option<&Sym> {
        (self.terms(target).tag.as_ref()).map(|_| self.protocol_name(target.protocol))
    }

    pub fn protocol_named(&self, name: &Sym) -> Option<usize> {
        self.protocols
            .iter()
            .position(|protocol| protocol.name == *name)
    }

    #[inline]
    pub fn enactment_of(&self, form: &FormId) -> EnactmentId {
        let protocol = form.schema.protocol;
        EnactmentId {
            protocol,
            key: self.adapters[protocol]
                .enactment(&form.key)
                .unwrap_or_default(),
        }
    }

    /// Literals that unify with each belief of an enactment: its messages, `sent`, `enabled`, `completed`,
    /// `observed_at` and its commitments.
    pub fn beliefs_in(&self, enactment: &EnactmentId) -> Vec<Term> {
        let (adapter, mut patterns, mut keys) =
            (&self.adapters[enactment.protocol], Vec::new(), Vec::new());
        let with_keys =
            |sample: &Term, keys: &[(ParameterId, Term)], parameters: Vec<ParameterId>| {
                sample.edited(|literal| {
                    for (arg, parameter) in literal.args.iter_mut().zip(parameters) {
                        if let Some((_, value)) = keys.iter().find(|(key, _)| *key == parameter) {
                            *arg = value.clone();
                        }
                    }
                })
            };
        for target in self.schemas_of(enactment.protocol) {
            let parameters: Vec<ParameterId> = self
                .schema(target)
                .slots
                .iter()
                .map(|slot| slot.parameter)
                .collect();
            // Given the parameters in place of their values, the adapter picks out those that are the keys.
            let numbers: Vec<Term> = parameters
                .iter()
                .map(|&parameter| parameter.into())
                .collect();
            let numbers = adapter
                .enactment_of(target.schema, &numbers)
                .unwrap_or_default();
            let numbers = numbers
                .iter()
                .filter_map(|number| Some(number.as_number()? as ParameterId));
            keys = numbers.zip(enactment.key.iter().cloned()).collect();
            let message = with_keys(&self.terms(target).sample, &keys, parameters);
            patterns.extend([
                wrap(&names::SENT, message.clone()),
                wrap(&names::ENABLED, message.clone()),
                observed_at_any_time(&message),
                message,
            ]);
        }
        let public = adapter
            .protocol
            .public()
            .map(|(parameter, _)| parameter)
            .collect();
        patterns.push(wrap(
            &names::COMPLETED,
            with_keys(&self.protocols[enactment.protocol].outcome, &keys, public),
        ));
        if let Some((_, terms)) = self.contract_over(enactment.protocol) {
            patterns.extend(terms.beliefs_under(&terms.keys_of(adapter, &enactment.key)));
        }
        patterns
    }

    /// With its place among the contracts.
    #[inline]
    pub fn contract_over(&self, protocol: usize) -> Option<(usize, &ContractTerms)> {
        (self.contracts.iter().enumerate()).find(|(_, it)| it.protocol == protocol)
    }

    /// The stage and the instance, if this is a literal such as `violated(X)` and there are commitments.
    #[inline]
    pub fn stage_of<'t>(&self, literal: &'t Term) -> Option<(Stage, &'t Term)> {
        self.contracts.first()?.stage_of(literal)
    }

    #[inline]
    pub fn schema(&self, target: SchemaRef) -> &Schema {
        &self.adapters[target.protocol].protocol.schemas[target.schema]
    }

    #[inline]
    pub(crate) fn terms(&self, target: SchemaRef) -> &MessageTerms {
        &self.protocols[target.protocol].messages[target.schema]
    }

    /// The messages that have the name and arity of this term.
    #[inline]
    pub fn schemas_for<'a>(
        &'a self,
        term: &'a Term,
    ) -> impl Iterator<Item = SchemaRef> + Clone + 'a {
        let found = term
            .is_literal()
            .then(|| self.by_functor.get(&functor_key(term)))
            .flatten();
        found
            .into_iter()
            .flatten()
            .copied()
            .filter(|&target| same_functor(&self.terms(target).sample, term))
    }

    /// The message of this term, if there is just one.
    #[inline]
    pub(crate) fn sole_schema_for(&self, term: &Term) -> Option<SchemaRef> {
        let (name, args) = plain_parts(term)?;
        let &[only] = &self.by_functor.get(&functor_key(term))?[..] else {
            return None;
        };
        let terms = self.terms(only);
        (terms.name == *name && terms.sample.args().len() == args.len()).then_some(only)
    }

    #[inline]
    pub fn is_message(&self, term: &Term) -> bool {
        self.by_functor.contains_key(&functor_key(term)) && self.schemas_for(term).next().is_some()
    }

    /// The protocol of which this is the outcome, as in `completed(Outcome)`.
    pub(crate) fn protocol_of_outcome(&self, outcome: &Term) -> Option<usize> {
        let is_outcome = |protocol: &ProtocolTerms| same_functor(&protocol.outcome, outcome);
        self.protocols.iter().position(is_outcome)
    }

    /// Whether only the adapter may add or delete this belief.
    pub fn is_read_only(&self, literal: &Term) -> bool {
        self.is_message(literal)
            || match plain_parts(literal) {
                Some((name, [inner])) if *name == names::SENT || *name == names::ENABLED => {
                    self.is_message(inner)
                }
                Some((name, [inner])) if *name == names::COMPLETED => {
                    self.protocol_of_outcome(inner).is_some()
                }
                _ => self.stage_of(literal).is_some_and(|(_, instance)| {
                    (self.contracts.iter()).any(|it| it.place_of(instance).is_some())
                }),
            }
    }

    /// Whether this pattern may match a belief that the adapter keeps.
    pub fn concerns(&self, pattern: &Term) -> bool {
        self.is_message(pattern)
            || [&names::SENT, &names::COMPLETED]
                .iter()
                .any(|name| pattern.args_of(name, 1).is_some())
            || self.stage_of(pattern).is_some()
    }

    /// False for a query that only the belief base can answer.
    pub fn may_answer(&self, query: &Term) -> bool {
        let reserved = [
            &names::ENABLED,
            &names::CONSISTENT,
            &names::SENT,
            &names::COMPLETED,
            &names::OBSERVED_AT,
        ];
        query.name().is_some_and(|name| reserved.contains(&name))
            || self.is_message(query)
            || self.stage_of(query).is_some()
    }

    /// Whether this is `attempt`, `complete`, `enact` or `resend` of a message.
    pub fn is_protocol_goal(&self, literal: &Term) -> bool {
        plain_parts(literal).is_some_and(|(name, args)| {
            is_protocol_verb(name)
                && args
                    .iter()
                    .flat_map(Term::one_or_many)
                    .any(|arg| self.is_message(arg))
        })
    }

    /// The error, if only the adapter may add or delete this belief.
    #[inline]
    pub fn check_writable(&self, literal: &Term) -> Fallible<()> {
        if !self.is_read_only(literal) {
            return Ok(());
        }
        let why = "is kept by the protocol, and changes only as messages are sent and received";
        Err(Error::new(
            "read_only",
            format!("`{}` {why}", literal.brief()),
        ))
    }

    /// The annotations of a received message.
    #[inline]
    pub(crate) fn provenance(&self, target: SchemaRef, sender: &Sym) -> Annotations {
        let source = Annotations::source(sender);
        match &self.terms(target).tag {
            None => source,
            Some(tag) => source.union(&Annotations::new([tag.clone()])),
        }
    }

    /// `literal[receiver(..)]`, with a list where the schema has several receivers.
    pub(crate) fn addressed(
        &self,
        target: SchemaRef,
        literal: &Term,
        receivers: impl IntoIterator<Item = Term>,
    ) -> Term {
        let receivers: SmallVec<[Term; 1]> = receivers.into_iter().collect();
        let receiver = wrap(&names::RECEIVER, one_or_list(&receivers));
        literal.with_annots(Term::list(
            self.terms(target).tag.clone().into_iter().chain([receiver]),
        ))
    }

    /// `M[source(A)]`.
    #[inline]
    pub(super) fn as_received(&self, target: SchemaRef, message: &Message) -> Option<Term> {
        let sender = message.agent(self.schema(target).sender)?;
        Some(self.provenance(target, sender).on(message.values.literal()))
    }

    /// `sent(M[receiver(A)])`.
    pub(crate) fn as_sent(&self, target: SchemaRef, message: &Message) -> Term {
        let receivers = self
            .schema(target)
            .receivers
            .iter()
            .filter_map(|&role| message.agent(role));
        wrap(
            &names::SENT,
            self.addressed(target, message.values.literal(), receivers.map(Term::from)),
        )
    }

    /// Each role of each of its protocols, whoever plays it.
    pub fn every_role(&self) -> impl Iterator<Item = (usize, RoleId)> {
        (self.adapters.iter().enumerate())
            .flat_map(|(at, it)| (0..it.protocol.roles.len()).map(move |role| (at, role)))
    }

    /// The belief that an agent plays a role.
    pub fn plays(&self, agent: Term, (protocol, role): (usize, RoleId)) -> Term {
        let protocol = &self.adapters[protocol].protocol;
        let name = &protocol.roles[role].name.atom;
        let has_name = |other: &Protocol| other.roles.iter().any(|it| it.name.atom == *name);
        Term::structure(&names::PLAYS, [agent, Term::atom(name)]).with_annots(Term::list(tag(
            &self.adapters,
            protocol,
            has_name,
        )))
    }

    /// Those beliefs at the start, for each protocol, role and agent, in order.
    pub fn casting(&self) -> impl Iterator<Item = Term> {
        self.every_role().flat_map(move |(protocol, role)| {
            let agents = self.adapters[protocol].players.declared(role).iter();
            agents.map(move |agent| self.plays(agent.into(), (protocol, role)))
        })
    }

    /// `player_died(Agent, Outcome)`, for any agent and enactment of a protocol.
    pub fn any_death(&self, protocol: usize) -> &Term {
        &self.protocols[protocol].player_died
    }
}

pub(crate) fn one_or_list(items: &[Term]) -> Term {
    match items {
        [only] => only.clone(),
        _ => Term::list(items.iter().cloned()),
    }
}

#[inline]
pub(crate) fn is_protocol_verb(name: &Sym) -> bool {
    [
        &names::ATTEMPT,
        &names::ENACT,
        &names::COMPLETE,
        &names::RESEND,
    ]
    .contains(&name)
}

/// The name and arguments of a literal that has neither `~` nor a namespace.
#[inline]
pub(crate) fn plain_parts(literal: &Term) -> Option<(&Sym, &[Term])> {
    let is_plain = literal.is_literal() && !literal.is_negated() && literal.namespace().is_none();
    literal
        .name()
        .filter(|_| is_plain)
        .map(|name| (name, literal.args()))
}

/// The argument of the annotation `name(..)`.
#[inline]
pub(crate) fn annotation<'t>(term: &'t Term, name: &Sym) -> Option<&'t Term> {
    term.annots()
        .items()
        .find_map(|annot| annot.args_of(name, 1)?.first())
}
