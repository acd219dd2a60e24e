//! An agent's enactments, for people.

use std::collections::BTreeMap;

use super::query::all_beliefs;
use super::roles::wrap;
use super::{Roles, Target};
use crate::agent::cycle::{Run, Workspace};
use crate::agent::{Agent, Host};
use crate::protocol::{ParameterId, Schema};
use crate::term::{Sym, Term, names};

/// A protocol's place, and values for the keys of one of its messages.
type Binding = (usize, Vec<(ParameterId, Term)>);

impl Roles {
    fn target_named(&self, message: &Term) -> Option<Target> {
        let is_tagged = |target: &Target| {
            self.terms(*target)
                .tag
                .iter()
                .all(|tag| message.annots().items().any(|annot| annot == tag))
        };
        self.targets(message).find(is_tagged)
    }
}

impl Agent {
    /// Such as `EBusiness.Seller`.
    pub fn role_names(&self) -> Vec<String> {
        let adapters = self.program.roles.iter().flat_map(|roles| &roles.adapters);
        let named = adapters.flat_map(|adapter| {
            let played = adapter
                .protocol
                .roles
                .iter()
                .enumerate()
                .filter(|(role, _)| adapter.plays(*role));
            played.map(|(_, role)| format!("{}.{}", adapter.protocol.name, role.name))
        });
        named.collect()
    }

    /// Its protocols as they are written.
    pub fn protocol_texts(&self) -> Vec<&str> {
        let protocols = self
            .program
            .roles
            .iter()
            .flat_map(|roles| &roles.adapters)
            .map(|adapter| &adapter.protocol);
        protocols
            .flat_map(|protocol| protocol.schemas.iter().map(|schema| schema.span.text()))
            .collect()
    }

    /// The kinds of message that its roles send.
    pub fn sendable(&self) -> impl Iterator<Item = &Schema> {
        self.program.roles.iter().flat_map(|roles| {
            let own = roles
                .all()
                .filter(|target| roles.adapters[target.part].sends(target.schema));
            own.map(|target| roles.schema(target))
        })
    }

    /// The messages that it has received and sent, and its complete enactments, as beliefs.
    pub(in crate::agent) fn protocol_facts(&self) -> Vec<Term> {
        all_beliefs(&self.program, &self.state)
    }

    /// Each binding of keys, with the messages that have just these keys.
    fn bindings(&self, roles: &Roles) -> BTreeMap<Binding, Vec<(Target, Term)>> {
        let mut found: BTreeMap<Binding, Vec<_>> = BTreeMap::new();
        for fact in self.protocol_facts() {
            let message = fact.args_of(&names::SENT, 1).map_or(&fact, |args| &args[0]);
            let Some(target) = roles.target_named(message) else {
                continue;
            };
            let slots = roles.schema(target).slots.iter().zip(message.args());
            let mut key: Vec<_> = slots
                .filter(|(slot, _)| slot.key)
                .map(|(slot, value)| (slot.parameter, value.clone()))
                .collect();
            key.sort();
            found
                .entry((target.part, key))
                .or_default()
                .push((target, message.clone()));
        }
        found
    }

    /// For each enactment a heading, and a line for each parameter with the message that bound it.
    pub fn enactments(&self) -> Vec<String> {
        let Some(roles) = &self.program.roles else {
            return Vec::new();
        };
        let mut lines = Vec::new();
        for ((part, key), messages) in self.bindings(roles) {
            let protocol = &roles.adapters[part].protocol;
            let name = |parameter: ParameterId| &protocol.parameters[parameter].name.atom;
            let keys: Vec<String> = key
                .iter()
                .map(|(parameter, value)| format!("{} = {value}", name(*parameter)))
                .collect();
            lines.push(format!("{} {}", protocol.name, keys.join(", ")));
            let mut known = BTreeMap::new();
            for (target, message) in &messages {
                let schema = roles.schema(*target);
                for (slot, value) in schema
                    .slots
                    .iter()
                    .zip(message.args())
                    .filter(|(slot, _)| !slot.key)
                {
                    let entry = (
                        value.brief(),
                        format!("{}{}", schema.name.atom, message.annots()),
                    );
                    if slot.out || !known.contains_key(&slot.parameter) {
                        known.insert(slot.parameter, entry);
                    }
                }
            }
            lines.extend(known.into_iter().map(|(parameter, (value, by))| {
                format!("  {} = {value}  ({by})", name(parameter))
            }));
        }
        lines
    }

    /// A message of its protocols with all its slots, from one that may be only a name.
    pub fn message_pattern(&self, written: &Term) -> Option<Term> {
        let roles = self.program.roles.as_ref()?;
        let by_name = |name: &Sym| {
            roles
                .all()
                .map(|target| roles.terms(target))
                .find(|terms| terms.name == *name)
        };
        match written.as_atom().and_then(by_name) {
            Some(terms) => Some(terms.sample.clone()),
            None => roles.is_message(written).then(|| written.clone()),
        }
    }

    /// Why `enabled(M)` does not hold: where `M` leaves keys open, for each enactment that the agent knows.
    pub fn why_not_enabled(&self, host: &dyn Host, query: &Term) -> Option<String> {
        let (roles, message) = (
            self.program.roles.as_ref()?,
            query.args_of(&names::ENABLED, 1)?.first()?,
        );
        let (mut copy, mut workspace) = (self.clone(), Workspace::default());
        let run = Run::new(&mut copy, host, &mut workspace);
        let in_general = run.why_not_enabled(query)?;
        let target = roles.targets(message).next()?;
        let slots = &roles.schema(target).slots;
        let for_enactment = |(_, key): &Binding| {
            let mut chosen = Vec::new();
            let args = slots.iter().zip(message.args()).map(|(slot, arg)| {
                match key
                    .iter()
                    .find(|(parameter, _)| *parameter == slot.parameter)
                {
                    _ if !slot.key || slot.out => Some(arg.clone()),
                    Some((_, value)) if arg.is_var() => {
                        chosen.push(format!("{} = {value}", slot.name.atom));
                        Some(value.clone())
                    }
                    Some((_, value)) if arg == value => Some(value.clone()),
                    _ => None,
                }
            });
            let args = args.collect::<Option<_>>()?;
            let why = run.why_not_enabled(&wrap(
                &names::ENABLED,
                message.edited(|message| message.args = args),
            ))?;
            (!chosen.is_empty()).then(|| format!("for {}: {why}", chosen.join(", ")))
        };
        let mut reasons: Vec<String> = self
            .bindings(roles)
            .keys()
            .filter(|(part, _)| *part == target.part)
            .filter_map(for_enactment)
            .take(20)
            .collect();
        reasons.dedup();
        Some(if reasons.is_empty() {
            in_general
        } else {
            reasons.join("\n")
        })
    }
}
