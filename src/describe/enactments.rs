//! An agent's roles and enactments.

use std::collections::BTreeMap;

use crate::agent::Agent;
use crate::agent::enactment::{self, Roles, SchemaRef, wrap};
use crate::protocol::{ParameterId, Schema};
use crate::term::{Sym, Term, names};

/// The index of a protocol, and values for the keys of one of its messages.
type Binding = (usize, Vec<(ParameterId, Term)>);

fn schema_named(roles: &Roles, message: &Term) -> Option<SchemaRef> {
    let is_tagged = |schema: &SchemaRef| {
        roles
            .terms(*schema)
            .tag
            .iter()
            .all(|tag| message.annots().items().any(|annot| annot == tag))
    };
    roles.schemas_for(message).find(is_tagged)
}

/// Such as `EBusiness.Seller`.
pub(crate) fn role_names(agent: &Agent) -> Vec<String> {
    let adapters = agent.program().adapters().iter().zip(agent.local_states());
    let named = adapters.flat_map(|(adapter, local)| {
        let roles = adapter.protocol.roles.iter().enumerate();
        let played = roles.filter(|(role, _)| local.plays(*role));
        played.map(|(_, role)| format!("{}.{}", adapter.protocol.name, role.name))
    });
    named.collect()
}

/// Its protocols as they are written.
pub(crate) fn protocol_texts(agent: &Agent) -> Vec<&str> {
    let protocols = agent
        .program()
        .adapters()
        .iter()
        .map(|adapter| &adapter.protocol);
    protocols
        .flat_map(|protocol| protocol.schemas.iter().map(|schema| schema.span.text()))
        .collect()
}

/// The kinds of message that its roles send.
pub(crate) fn sendable(agent: &Agent) -> impl Iterator<Item = &Schema> {
    agent.program().roles().into_iter().flat_map(|roles| {
        let own = roles
            .all()
            .filter(|target| roles.adapters[target.protocol].sends(target.schema));
        own.map(|target| roles.schema(target))
    })
}

/// Each binding of keys, with the messages that have just these keys.
fn bindings(agent: &Agent, roles: &Roles) -> BTreeMap<Binding, Vec<(SchemaRef, Term)>> {
    let mut found: BTreeMap<Binding, Vec<_>> = BTreeMap::new();
    for fact in agent.protocol_facts() {
        let message = fact.args_of(&names::SENT, 1).map_or(&fact, |args| &args[0]);
        let Some(target) = schema_named(roles, message) else {
            continue;
        };
        let slots = roles.schema(target).slots.iter().zip(message.args());
        let mut key: Vec<_> = slots
            .filter(|(slot, _)| slot.key)
            .map(|(slot, value)| (slot.parameter, value.clone()))
            .collect();
        key.sort();
        found
            .entry((target.protocol, key))
            .or_default()
            .push((target, message.clone()));
    }
    found
}

/// For each enactment a heading, and a line for each parameter with the message that bound it.
pub(crate) fn enactments(agent: &Agent) -> Vec<String> {
    let Some(roles) = agent.program().roles() else {
        return Vec::new();
    };
    let mut lines = Vec::new();
    for ((index, key), messages) in bindings(agent, roles) {
        let protocol = &roles.adapters[index].protocol;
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
        lines.extend(
            known
                .into_iter()
                .map(|(parameter, (value, by))| format!("  {} = {value}  ({by})", name(parameter))),
        );
    }
    lines
}

/// A message of its protocols with all its slots, from one that may be only a name.
pub(crate) fn message_pattern(agent: &Agent, written: &Term) -> Option<Term> {
    let roles = agent.program().roles()?;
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
pub(crate) fn why_not_enabled(agent: &Agent, query: &Term) -> Option<String> {
    let roles = agent.program().roles()?;
    let message = query.args_of(&names::ENABLED, 1)?.first()?;
    let enactments = agent.enactments()?;
    let why_not = |query: &Term| enactment::why_not_enabled(roles, enactments, agent.name(), query);
    let in_general = why_not(query)?;
    let target = roles.schemas_for(message).next()?;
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
        let why = why_not(&wrap(
            &names::ENABLED,
            message.edited(|message| message.args = args),
        ))?;
        (!chosen.is_empty()).then(|| format!("for {}: {why}", chosen.join(", ")))
    };
    let mut reasons: Vec<String> = bindings(agent, roles)
        .keys()
        .filter(|(protocol, _)| *protocol == target.protocol)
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
