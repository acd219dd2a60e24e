//! All the agents, their mail and the time: a value that can be cloned and run round by round.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::Clock;
use super::residence::{Departure, Tracked};
use super::society::{Society, View};
use crate::agent::{Agent, Effect, Failure, Input, Message, Micros, Program, Transition};
use crate::syntax::Diagnostic;
use crate::term::{Sym, Term};
use crate::trace::Tracer;

/// What a round leaves for whoever drives the world.
#[derive(Clone)]
pub(crate) enum Output {
    Print(Sym, String),
    Warning(Box<Diagnostic>),
    Failure(Sym, Box<Failure>),
    /// An action on the environment. Answer it with [`Input::Done`].
    Act {
        agent: Sym,
        ticket: u64,
        action: Term,
    },
    /// A file to write. Answer it with [`Input::Done`].
    Save {
        agent: Sym,
        ticket: u64,
        path: String,
        text: String,
    },
    /// A message that the world has not delivered: it holds all mail, or the receiver is not here.
    Mail(Message),
    Born(Sym),
    Gone(Sym),
    /// Only while the world is observed.
    Transition(Sym, Transition),
}

#[derive(Clone)]
pub(super) struct Place {
    /// `None` once the agent has been killed.
    pub agent: Option<Box<Agent>>,
    pub is_active: bool,
    /// Its entry among the alarms.
    pub alarm: Option<Micros>,
}

#[derive(Clone)]
pub(crate) struct World {
    pub society: Arc<Society>,
    pub clock: Clock,
    pub seed: u64,
    pub(super) places: Vec<Place>,
    /// Those who will run in the next round, in order.
    pub(super) active: Vec<u32>,
    /// Those who may not run for now.
    pub(super) paused: BTreeSet<u32>,
    /// The earliest timer of each agent that has one.
    pub(super) alarms: BTreeSet<(Micros, u32)>,
    /// Agents in their period of grace, and when it ends.
    pub(super) doomed: BTreeSet<(Micros, Sym)>,
    /// The programs that `.create_agent` has loaded, by path.
    pub(super) programs: HashMap<String, Arc<Program>>,
    /// When the run ends, and with what status.
    pub stop: Option<(Micros, u8)>,
    /// Every message goes to the outputs, for the driver to deliver when and if it likes.
    pub holds_mail: bool,
    pub is_observed: bool,
    pub(super) tracer: Option<Tracer>,
    pub outputs: Vec<Output>,
    pub departures: Vec<Departure>,
    /// What has changed since a store last asked.
    pub(super) tracked: Option<Tracked>,
    /// How many messages have reached a mailbox.
    pub delivered: u64,
}

impl World {
    pub fn new(society: Society, seed: u64, clock: Clock) -> World {
        World {
            society: Arc::new(society),
            clock,
            seed,
            places: Vec::new(),
            active: Vec::new(),
            alarms: BTreeSet::new(),
            doomed: BTreeSet::new(),
            programs: HashMap::new(),
            stop: None,
            holds_mail: false,
            is_observed: false,
            tracer: None,
            outputs: Vec::new(),
            paused: BTreeSet::new(),
            departures: Vec::new(),
            tracked: None,
            delivered: 0,
        }
    }

    pub fn view(&self) -> View<'_> {
        View {
            society: &self.society,
            clock: &self.clock,
        }
    }

    /// Its name must be free.
    pub fn add(&mut self, agent: Agent) {
        if let Some(tracer) = &self.tracer {
            tracer.start(self.clock.now(), &agent);
        }
        let place = self.places.len() as u32;
        Arc::make_mut(&mut self.society)
            .places
            .insert(agent.name().clone(), place);
        self.places.push(Place {
            agent: Some(Box::new(agent)),
            is_active: false,
            alarm: None,
        });
        self.activate(place);
    }

    pub fn remove(&mut self, name: &Sym) -> Option<Box<Agent>> {
        let society = Arc::make_mut(&mut self.society);
        let place = society.places.remove(name)?;
        society.flooded.retain(|other| other != name);
        self.paused.remove(&place);
        self.tracked
            .iter_mut()
            .for_each(|tracked| tracked.gone.push(name.clone()));
        self.set_alarm(place, None);
        if let Some(tracer) = &self.tracer {
            tracer.end(self.clock.now(), name);
        }
        self.places[place as usize].agent.take()
    }

    /// Forgets the agents without freeing them.
    pub fn abandon_agents(&mut self) {
        std::mem::forget(std::mem::take(&mut self.places));
    }

    /// Oldest first.
    pub fn agents(&self) -> impl Iterator<Item = &Agent> {
        self.places
            .iter()
            .filter_map(|place| place.agent.as_deref())
    }

    /// The agent will run in the next round, to see what has changed.
    #[inline(always)]
    pub fn agent_mut(&mut self, name: &Sym) -> Option<&mut Agent> {
        let place = self.society.place_of(name)?;
        let Place {
            agent, is_active, ..
        } = &mut self.places[place as usize];
        if !std::mem::replace(is_active, true) {
            self.active.push(place);
        }
        agent.as_deref_mut()
    }

    #[inline(always)]
    pub(super) fn activate(&mut self, place: u32) {
        if !std::mem::replace(&mut self.places[place as usize].is_active, true) {
            self.active.push(place);
        }
    }

    /// Puts a message in its receiver's mailbox, or gives it back if there is no such agent here.
    #[inline(always)]
    pub fn deliver(&mut self, message: Message) -> Option<Message> {
        let most = self.society.disk.limits.mailbox_length as usize;
        let Some(agent) = self.agent_mut(&message.to) else {
            return Some(message);
        };
        agent.deliver(message);
        if agent.state.mailbox.len() >= most {
            let name = agent.name().clone();
            if !self.society.flooded.contains(&name) {
                Arc::make_mut(&mut self.society).flooded.push(name);
            }
        }
        self.delivered += 1;
        None
    }

    pub fn notify(&mut self, agent: &Sym, input: Input) {
        if let Some(agent) = self.agent_mut(agent) {
            agent.notify(input);
        }
    }

    /// The exit status, once `.stopMAS` has taken effect.
    #[inline]
    pub fn stopped(&self) -> Option<u8> {
        self.stop
            .filter(|(time, _)| *time <= self.clock.now())
            .map(|(_, status)| status)
    }

    /// Whether a round now would run someone.
    #[inline(always)]
    pub fn is_busy(&self) -> bool {
        !self.active.is_empty() || self.next_timer().is_some_and(|due| due <= self.clock.now())
    }

    /// How many agents the next round runs, timers aside.
    pub fn active_count(&self) -> usize {
        self.active.len()
    }

    /// When something next happens by itself.
    #[inline]
    pub fn next_timer(&self) -> Option<Micros> {
        let (alarm, doom) = (
            self.alarms.first().map(|alarm| alarm.0),
            self.doomed.first().map(|doom| doom.0),
        );
        [alarm, doom, self.stop.map(|stop| stop.0)]
            .into_iter()
            .flatten()
            .min()
    }

    #[inline(always)]
    pub fn apply(&mut self, agent: &Sym, effect: Effect) {
        if let Some(tracer) = &self.tracer {
            tracer.effect(self.clock.now(), agent, self.agent(agent), &effect);
        }
        match effect {
            Effect::Send(message) if !self.holds_mail => {
                if let Some(undelivered) = self.deliver(message) {
                    self.outputs.push(Output::Mail(undelivered));
                }
            }
            other => self.apply_rarer(agent, other),
        }
    }

    fn apply_rarer(&mut self, agent: &Sym, effect: Effect) {
        let output = match effect {
            Effect::Transition(transition) => Output::Transition(agent.clone(), *transition),
            Effect::Send(message) => Output::Mail(message),
            Effect::Print(line) => Output::Print(agent.clone(), line),
            Effect::Warning(warning) => Output::Warning(warning),
            Effect::Failure(failure) => Output::Failure(agent.clone(), failure),
            Effect::Request { ticket, request } => return self.serve(agent, ticket, *request),
            Effect::Stop { after, status } => {
                let time = self.clock.now().saturating_add(after);
                self.stop = Some(
                    self.stop
                        .filter(|(earlier, _)| *earlier <= time)
                        .unwrap_or((time, status)),
                );
                return;
            }
        };
        self.outputs.push(output);
    }
}
