//! The directory facilitator, `df`: who provides which service, and who wants to hear of it.

use std::collections::BTreeSet;

use crate::agent::Message;
use crate::snapshot;
use crate::term::{Sym, Term, names};

/// A service and an agent. A service is a list of its name and, perhaps, its type.
pub(crate) type Listing = (Term, Sym);

/// A change gives the messages that tell the subscribers of it.
#[derive(Clone, Default, Hash)]
pub(crate) struct Directory {
    providers: BTreeSet<Listing>,
    subscribers: BTreeSet<Listing>,
}

impl Directory {
    pub(super) fn from_stored(stored: snapshot::Directory) -> Directory {
        Directory {
            providers: stored.providers.into_iter().collect(),
            subscribers: stored.subscribers.into_iter().collect(),
        }
    }

    pub fn to_stored(&self) -> snapshot::Directory {
        snapshot::Directory {
            providers: self.providers.iter().cloned().collect(),
            subscribers: self.subscribers.iter().cloned().collect(),
        }
    }

    pub fn providers(&self) -> impl Iterator<Item = &Listing> {
        self.providers.iter()
    }

    /// In order of name.
    pub(super) fn providers_of(&self, wanted: &Term) -> Vec<Sym> {
        let found: BTreeSet<&Sym> = self.matching(wanted).map(|(_, agent)| agent).collect();
        found.into_iter().cloned().collect()
    }

    fn matching(&self, wanted: &Term) -> impl Iterator<Item = &Listing> {
        self.providers()
            .filter(move |(offered, _)| is_wanted(wanted, offered))
    }

    /// Registers or deregisters a provider.
    pub(super) fn set_listed(&mut self, listing: Listing, is_listed: bool) -> Vec<Message> {
        let has_changed = if is_listed {
            self.providers.insert(listing.clone())
        } else {
            self.providers.remove(&listing)
        };
        let (service, _) = &listing;
        self.subscribers
            .iter()
            .filter(|(wanted, _)| has_changed && is_wanted(wanted, service))
            .map(|(_, subscriber)| announcement(subscriber, &listing, is_listed))
            .collect()
    }

    pub(super) fn subscribe(&mut self, wanted: Term, subscriber: Sym) -> Vec<Message> {
        let known = self
            .matching(&wanted)
            .map(|listing| announcement(&subscriber, listing, true))
            .collect();
        self.subscribers.insert((wanted, subscriber));
        known
    }

    /// Ends an agent's subscriptions, and gives the services that they were for.
    pub(super) fn unsubscribe(&mut self, subscriber: &Sym) -> Vec<Term> {
        self.subscribers
            .extract_if(.., |(_, other)| other == subscriber)
            .map(|(service, _)| service)
            .collect()
    }

    /// Removes an agent, as a subscriber and as a provider.
    pub(super) fn remove(&mut self, agent: &Sym) -> Vec<Message> {
        self.unsubscribe(agent);
        let own = self.providers().filter(|(_, other)| other == agent);
        let own: Vec<Listing> = own.cloned().collect();
        own.into_iter()
            .flat_map(|listing| self.set_listed(listing, false))
            .collect()
    }
}

/// Asking without a type finds services of any type.
fn is_wanted(wanted: &Term, offered: &Term) -> bool {
    wanted == offered
        || wanted.items().count() == 1 && wanted.items().next() == offered.items().next()
}

/// Tells or untells `provider(Agent, Service)`.
fn announcement(to: &Sym, (service, provider): &Listing, is_listed: bool) -> Message {
    let arguments = std::iter::once(provider.into()).chain(service.items().take(1).cloned());
    Message {
        from: names::DF.clone(),
        to: to.clone(),
        performative: if is_listed {
            names::TELL.clone()
        } else {
            names::UNTELL.clone()
        },
        content: Term::structure(&names::PROVIDER, arguments),
        id: 0,
        reply_to: 0,
        instance: None,
    }
}
