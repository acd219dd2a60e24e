//! The directory facilitator, `df`: who provides which service, and who wants to hear of it.

use std::collections::BTreeSet;

use crate::agent::Message;
use crate::snapshot;
use crate::term::{Sym, Term, names};

/// A service and an agent. A service is a list of its name and, perhaps, its type.
pub(crate) type Listing = (Term, Sym);

/// Found by service and by agent.
#[derive(Clone, Default, Hash)]
struct Listings {
    by_service: BTreeSet<Listing>,
    by_agent: BTreeSet<(Sym, Term)>,
}

impl FromIterator<Listing> for Listings {
    fn from_iter<I: IntoIterator<Item = Listing>>(listings: I) -> Listings {
        let mut all = Listings::default();
        for listing in listings {
            all.set(listing, true);
        }
        all
    }
}

impl Listings {
    /// False if nothing has changed.
    fn set(&mut self, (service, agent): Listing, is_listed: bool) -> bool {
        let turned = (agent.clone(), service.clone());
        if is_listed {
            self.by_service.insert((service, agent));
            self.by_agent.insert(turned)
        } else {
            self.by_service.remove(&(service, agent));
            self.by_agent.remove(&turned)
        }
    }

    /// A service with no type is followed by all those of its name that have one.
    fn starting_at(&self, service: &Term) -> impl Iterator<Item = &Listing> + use<'_> {
        self.by_service.range((service.clone(), Sym::new(""))..)
    }

    fn services_of(&self, agent: &Sym) -> Vec<Term> {
        let later = self.by_agent.range((agent.clone(), Term::Nil)..);
        let own = later.take_while(|(other, _)| other == agent);
        own.map(|(_, service)| service.clone()).collect()
    }
}

/// A change gives the messages that tell the subscribers of it.
#[derive(Clone, Default, Hash)]
pub(crate) struct Directory {
    providers: Listings,
    subscribers: Listings,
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
            providers: self.providers().cloned().collect(),
            subscribers: self.subscribers.by_service.iter().cloned().collect(),
        }
    }

    pub(super) fn len(&self) -> usize {
        self.providers.by_service.len() + self.subscribers.by_service.len()
    }

    pub fn providers(&self) -> impl Iterator<Item = &Listing> {
        self.providers.by_service.iter()
    }

    /// In order of name.
    pub(super) fn providers_of(&self, wanted: &Term) -> Vec<Sym> {
        let found: BTreeSet<&Sym> = self.matching(wanted).map(|(_, agent)| agent).collect();
        found.into_iter().cloned().collect()
    }

    fn matching(&self, wanted: &Term) -> impl Iterator<Item = &Listing> {
        (self.providers.starting_at(wanted))
            .take_while(move |(offered, _)| is_wanted(wanted, offered))
    }

    /// Registers or deregisters a provider.
    pub(super) fn set_listed(&mut self, listing: Listing, is_listed: bool) -> Vec<Message> {
        if !self.providers.set(listing.clone(), is_listed) {
            return Vec::new();
        }
        let (service, _) = &listing;
        let untyped = Term::list(service.items().take(1).cloned());
        let wishes = [&untyped]
            .into_iter()
            .chain(Some(service).filter(|it| **it != untyped));
        wishes
            .flat_map(|wish| {
                (self.subscribers.starting_at(wish)).take_while(move |(it, _)| it == wish)
            })
            .map(|(_, subscriber)| announcement(subscriber, &listing, is_listed))
            .collect()
    }

    pub(super) fn subscribe(&mut self, wanted: Term, subscriber: Sym) -> Vec<Message> {
        let known = self
            .matching(&wanted)
            .map(|listing| announcement(&subscriber, listing, true))
            .collect();
        self.subscribers.set((wanted, subscriber), true);
        known
    }

    /// Ends an agent's subscriptions, and gives the services that they were for.
    pub(super) fn unsubscribe(&mut self, subscriber: &Sym) -> Vec<Term> {
        let services = self.subscribers.services_of(subscriber);
        for service in &services {
            (self.subscribers).set((service.clone(), subscriber.clone()), false);
        }
        services
    }

    /// Removes an agent, as a subscriber and as a provider.
    pub(super) fn remove(&mut self, agent: &Sym) -> Vec<Message> {
        self.unsubscribe(agent);
        (self.providers.services_of(agent).into_iter())
            .flat_map(|service| self.set_listed((service, agent.clone()), false))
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
        waited_since: None,
        instance: None,
    }
}
