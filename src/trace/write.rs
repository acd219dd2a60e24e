//! Turns what happens in a world into lines of a trace.

use super::{Event, Letter};
use crate::agent::{Agent, Effect, Message, Request, Transition};
use crate::protocol::{ParameterId, Protocol};
use crate::term::{Sym, Term, names};
#[cfg(feature = "python")]
use {super::Record, crate::describe};

/// A term with more parts is cut short: shared parts can make its text huge.
const LARGEST_TERM: u32 = 10_000;

fn text(term: &Term) -> String {
    if term.size() > LARGEST_TERM {
        term.brief()
    } else {
        term.to_string()
    }
}

fn belief(agent: Option<&Agent>, is_added: bool, literal: &Term) -> Event {
    let belief = text(&literal.without_annots());
    let annotations = literal.annots().items().map(text).collect();
    if is_added {
        Event::Believe {
            belief,
            annotations,
            commitment_in: agent.and_then(|agent| enactment_of_commitment(agent, literal)),
        }
    } else {
        Event::Forget {
            belief,
            annotations,
        }
    }
}

pub(super) fn effect_event(agent: Option<&Agent>, effect: &Effect) -> Option<Event> {
    let event = match effect {
        Effect::Transition(transition) => return transition_event(agent, transition),
        Effect::Send(message) => Event::Send {
            to: message.to.as_str().into(),
            letter: letter(agent, message),
        },
        Effect::Print(line) | Effect::PrintAs(_, line) => Event::Print { text: line.clone() },
        Effect::Record(result) => Event::Record {
            result: text(result),
        },
        Effect::Warning(warning) => Event::Warn {
            text: warning.message.clone(),
        },
        Effect::Failure(failure) => Event::Fail {
            text: failure.report.message.clone(),
        },
        Effect::Act { action, .. } => Event::Act {
            action: text(action),
        },
        Effect::Request { request, .. } => match &**request {
            Request::Call(action) => Event::Act {
                action: text(action),
            },
            Request::Move(node) => Event::Move {
                to: node.to_string(),
            },
            _ => return None,
        },
        _ => return None,
    };
    Some(event)
}

pub(super) fn transition_event(agent: Option<&Agent>, transition: &Transition) -> Option<Event> {
    let event = match transition {
        Transition::Belief { added, literal, .. } => belief(agent, *added, literal),
        Transition::Enabled {
            added: true,
            message,
        } => Event::Enable {
            message: text(message),
        },
        Transition::Enabled {
            added: false,
            message,
        } => Event::Disable {
            message: text(message),
        },
        &Transition::Pushed {
            intention,
            depth,
            ref trigger,
            ref teller,
            ref span,
        } => {
            let trigger = if trigger.size() > LARGEST_TERM {
                trigger.brief()
            } else {
                crate::term::plan_text(trigger)
            };
            Event::Push {
                intention,
                depth,
                trigger,
                source: teller
                    .as_ref()
                    .filter(|it| !it.is_atom(&names::SELF))
                    .map(text),
                plan: span.as_ref().map(ToString::to_string),
            }
        }
        &Transition::Popped { intention, depth } => Event::Pop { intention, depth },
        Transition::Received(message) => Event::Receive {
            from: message.from.as_str().into(),
            letter: letter(agent, message),
        },
        _ => return None,
    };
    Some(event)
}

/// The line with which a trace starts an agent, but for its time.
#[cfg(feature = "python")]
pub(crate) fn start_of(agent: &Agent) -> Record {
    let roles = describe::role_names(agent);
    Record::new(0, agent.name().as_str(), Event::Start { roles })
}

/// The lines of a message that is read at once, but for their time.
#[cfg(feature = "python")]
pub(crate) fn exchange_of(message: &Message, witness: Option<&Agent>) -> [Record; 2] {
    let (from, to) = (message.from.to_string(), message.to.to_string());
    let sent = Event::Send {
        to: to.clone(),
        letter: letter(witness, message),
    };
    let received = Event::Receive {
        from: from.clone(),
        letter: letter(witness, message),
    };
    [(from, sent), (to, received)].map(|(agent, event)| Record::new(0, &agent, event))
}

fn letter(witness: Option<&Agent>, message: &Message) -> Letter {
    Letter {
        id: message.id,
        content: text(&message.content),
        performative: message
            .instance
            .is_none()
            .then(|| message.performative.as_str().into()),
        reply_to: (message.reply_to != 0).then_some(message.reply_to),
        enactment: enactment(witness, message),
    }
}

fn enactment(witness: Option<&Agent>, message: &Message) -> Option<String> {
    let instance = message.instance.as_ref()?;
    let mut protocols = witness?
        .program()
        .adapters()
        .iter()
        .map(|adapter| &adapter.protocol);
    let protocol =
        protocols.find(|protocol| protocol.name.atom == message.performative.as_str())?;
    let schema = protocol.schemas.get(instance.schema)?;
    Some(enactment_name(protocol, |key| {
        instance.values.get(schema.position(key)?)
    }))
}

fn enactment_of_commitment(agent: &Agent, belief: &Term) -> Option<String> {
    let roles = agent.program().roles()?;
    let (_, instance) = roles.stage_of(belief)?;
    roles.contracts.iter().find_map(|terms| {
        let keys = terms.keys_in(terms.place_of(instance)?, instance);
        let protocol = &roles.adapters[terms.protocol].protocol;
        Some(enactment_name(protocol, |key| {
            terms.contract.value_in(&keys, key)
        }))
    })
}

fn enactment_name<'t>(
    protocol: &Protocol,
    value_of: impl Fn(ParameterId) -> Option<&'t Term>,
) -> String {
    // A key that some message lacks tells parts of one enactment apart.
    let is_shared = |key: &usize| protocol.schemas.iter().all(|schema| schema.carries(*key));
    let has_shared = protocol.keys().any(|key| is_shared(&key));
    let keys = protocol.keys().filter(|key| !has_shared || is_shared(key));
    let values = keys.filter_map(|key| value_of(key).cloned());
    text(&Term::structure(&Sym::new(&protocol.name.atom), values))
}
