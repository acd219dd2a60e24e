//! What an agent holds much of, to say what grew when memory runs out. The weights only have to rank them.

use super::effect::Effect;
use super::handle::Agent;
use super::mailbox::Input;
use crate::term::Term;

/// The terms of a holding are judged by this many of them.
const SAMPLE: usize = 32;
const BYTES_OF_A_PART: u64 = 24;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stock {
    Beliefs,
    Plans,
    Mail,
    Inputs,
    Events,
    Intentions,
    Goals,
    Timers,
    Collections,
    Items,
    Properties,
    Enactments,
    /// Effects of a round that have not been carried out.
    Sent,
    Printed,
    Reports,
    Listings,
    Agents,
}

#[derive(Clone)]
pub(crate) struct Holding {
    pub stock: Stock,
    pub count: usize,
    /// A guess.
    pub bytes: u64,
    /// One that is typical.
    pub example: Option<Term>,
}

impl Holding {
    /// `each` is the bytes that one takes, apart from its terms.
    pub fn of<'t>(
        stock: Stock,
        count: usize,
        each: u64,
        terms: impl IntoIterator<Item = &'t Term>,
    ) -> Holding {
        let (mut sampled, mut parts, mut example) = (0, 0, None);
        for term in terms.into_iter().take(SAMPLE) {
            (sampled, parts, example) = (sampled + 1, parts + u64::from(term.size()), Some(term));
        }
        let each = each + parts * BYTES_OF_A_PART / u64::max(sampled, 1);
        Holding {
            stock,
            count,
            bytes: each.saturating_mul(count as u64),
            example: example.cloned(),
        }
    }

    pub fn of_effect(effect: &Effect) -> Holding {
        match effect {
            Effect::Send(message) => Holding::of(Stock::Sent, 1, 80, [&message.content]),
            Effect::Print(line) | Effect::PrintAs(_, line) => {
                Holding::of(Stock::Printed, 1, 80 + line.len() as u64, [])
            }
            _ => Holding::of(Stock::Reports, 1, 300, []),
        }
    }

    /// Adds what the terms weigh, for each of the holding.
    fn with<'t>(mut self, terms: impl Iterator<Item = &'t Term>) -> Holding {
        let parts: u64 = terms.map(|term| u64::from(term.size())).sum();
        let bytes = (parts * BYTES_OF_A_PART).saturating_mul(self.count as u64);
        self.bytes = self.bytes.saturating_add(bytes);
        self
    }

    /// The example stays that of the heavier.
    pub fn add(&mut self, other: Holding) {
        if other.bytes > self.bytes {
            self.example = other.example;
        }
        self.count += other.count;
        self.bytes = self.bytes.saturating_add(other.bytes);
    }
}

impl Agent {
    /// At most one for each kind.
    pub fn holdings(&self) -> impl Iterator<Item = Holding> {
        let (state, circumstance) = (&self.state, self.circumstance());
        let mut beliefs = Holding::of(Stock::Beliefs, 0, 0, []);
        for predicate in self.beliefs().predicates() {
            let heads = predicate.clauses().map(|clause| &clause.head);
            beliefs.add(Holding::of(Stock::Beliefs, predicate.len(), 200, heads));
        }
        let (mut goals, mut items) = (
            Holding::of(Stock::Goals, 0, 0, []),
            Holding::of(Stock::Items, 0, 0, []),
        );
        for (_, intention) in circumstance.intentions() {
            let frames = intention.frames.iter().rev();
            let triggers = frames.map(|frame| &frame.trigger.literal);
            let middle = intention.frames.get(intention.frames.len() / 2);
            let values = middle.iter().flat_map(|frame| frame.slots.iter().flatten());
            goals
                .add(Holding::of(Stock::Goals, intention.frames.len(), 250, triggers).with(values));
        }
        for (_, contents) in state.collections.iter() {
            items.add(Holding::of(
                Stock::Items,
                contents.len(),
                40,
                contents.terms(),
            ));
        }
        let plans = state
            .plans
            .changed()
            .into_iter()
            .flat_map(|own| own.entries());
        let plans: Vec<_> = plans.collect();
        let mail = self.mailbox().messages();
        let percepts = self.mailbox().inputs().map(|input| match input {
            Input::Percepts(percepts) => percepts.len().max(1),
            Input::PerceptChange(change) => (change.removed.len() + change.added.len()).max(1),
            _ => 1,
        });
        let events = circumstance.events().map(|event| &event.trigger.literal);
        let posts = self.waits().posts().map(|(_, event)| &event.literal);
        let properties = &state.settings.namespace_properties;
        let locals = self.local_states().iter().zip(self.program.adapters());
        let enactments = locals.map(|(local, adapter)| local.census(adapter));
        let enactments = enactments.map(|census| census.held + census.retired).sum();
        [
            beliefs,
            goals,
            items,
            Holding::of(
                Stock::Plans,
                plans.len(),
                1000,
                plans.iter().rev().map(|it| &it.term),
            ),
            Holding::of(
                Stock::Mail,
                mail.len(),
                80,
                mail.iter().rev().map(|it| &it.content),
            ),
            Holding::of(Stock::Inputs, percepts.sum(), 80, []),
            Holding::of(Stock::Events, circumstance.queue().len(), 100, events),
            Holding::of(Stock::Intentions, circumstance.intention_count(), 500, []),
            Holding::of(Stock::Timers, self.waits().timers().count(), 200, posts),
            Holding::of(Stock::Collections, state.collections.len(), 200, []),
            Holding::of(Stock::Properties, properties.len(), 80, properties.values()),
            Holding::of(Stock::Enactments, enactments, 700, []),
        ]
        .into_iter()
        .filter(|holding| holding.count > 0)
    }
}
