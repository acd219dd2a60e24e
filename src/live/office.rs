//! What the run's thread keeps for its clients: who waits for what, and the replies that wait for a commit.

use std::collections::HashMap;

use hyper::StatusCode;
use tokio::sync::oneshot::{Receiver, Sender, channel};

use super::audience::Audience;
use super::body::Key;
use super::reply::{Reply, Served};
use crate::agent::Notice;
use crate::durable::{Desk, DurableLink};
use crate::snapshot::{Answer, Letter, Receipt};
use crate::term::Sym;
use crate::world::{Output, World};

/// A client that is further behind asks again.
const LETTERS_IN_A_PAGE: usize = 1000;

pub(super) struct Page {
    pub letters: Vec<Letter>,
    pub next: u64,
}

pub(super) struct Office {
    pub link: DurableLink,
    pub audience: Audience,
    pub rounds: u64,
    pub attempts_refused: u64,
    /// Each sends a reply.
    held: Vec<Box<dyn FnOnce()>>,
    /// Who waits for an outside agent's next letter, each with its number.
    readers: HashMap<Sym, Vec<(u64, Sender<Page>)>>,
    /// The agents that have readers, and letters that the desk is about to get.
    have_mail: Vec<Sym>,
    /// Who waits for the end of a goal, by agent and intention.
    goals: HashMap<Sym, HashMap<u64, Vec<Sender<Answer>>>>,
    /// [`World::common_edits`] when it was last seen that the agents of `goals` are here.
    roster_edits: u64,
}

/// Clients that have left are cleared out whenever the list would grow.
fn enlist<T>(list: &mut Vec<T>, waiter: T, has_left: impl Fn(&T) -> bool) {
    if list.len() == list.capacity() {
        list.retain(|waiter| !has_left(waiter));
    }
    list.push(waiter);
}

impl Office {
    pub fn new(link: DurableLink, audience: Audience) -> Office {
        Office {
            link,
            audience,
            rounds: 0,
            attempts_refused: 0,
            held: Vec::new(),
            readers: HashMap::new(),
            have_mail: Vec::new(),
            goals: HashMap::new(),
            roster_edits: 0,
        }
    }

    /// Sends the value once all that has happened so far is committed.
    pub fn hold<T: 'static>(&mut self, to: Sender<T>, value: T) {
        self.held.push(Box::new(move || drop(to.send(value))));
    }

    pub fn holds_replies(&self) -> bool {
        !self.held.is_empty()
    }

    /// Learns from the world's outputs, before the link takes them.
    pub fn overhear(&mut self, world: &World) {
        for output in world.outputs() {
            match output {
                Output::Notice(agent, notice) => match &**notice {
                    Notice::Arrived(_) => self.have_mail.push(agent.clone()),
                    Notice::Ended(intention, answer) => self.end_goal(agent, *intention, answer),
                },
                Output::Gone(agent) => self.end_goals_of(agent),
                _ => {}
            }
        }
    }

    /// Follows the link's exchange.
    pub fn release(&mut self, world: &World) {
        for agent in std::mem::take(&mut self.have_mail) {
            for (number, reader) in self.readers.remove(&agent).into_iter().flatten() {
                let page = self.page(&agent, number);
                self.hold(reader, page);
            }
        }
        if std::mem::replace(&mut self.roster_edits, world.common_edits()) != world.common_edits() {
            let moved = self.goals.keys().filter(|agent| !world.is_here(agent));
            for agent in moved.cloned().collect::<Vec<_>>() {
                self.end_goals_of(&agent);
            }
        }
        if self.link.is_committed(world) {
            self.held.drain(..).for_each(|send| send());
        }
    }

    /// Those who still wait hear that the run has ended.
    pub fn dismiss(&mut self) {
        (self.held, self.readers, self.goals) = Default::default();
        self.audience.dismiss();
    }
}

/// The mail of outside agents.
impl Office {
    pub fn page(&mut self, agent: &Sym, number: u64) -> Page {
        let desk = self.link.desk();
        let first = number.max(desk.letters_kept(agent).start);
        let letters = desk.letters_from(agent, first).take(LETTERS_IN_A_PAGE);
        let letters: Vec<Letter> = letters.cloned().collect();
        let next = first + letters.len() as u64;
        Page { letters, next }
    }

    pub fn await_letter(&mut self, agent: &Sym, number: u64) -> Receiver<Page> {
        let (sender, receiver) = channel();
        let readers = self.readers.entry(agent.clone()).or_default();
        enlist(readers, (number, sender), |(_, it)| it.is_closed());
        receiver
    }
}

/// Goals.
impl Office {
    pub fn await_goal(&mut self, agent: &Sym, intention: u64) -> Receiver<Answer> {
        let (sender, receiver) = channel();
        let own = self.goals.entry(agent.clone()).or_default();
        enlist(own.entry(intention).or_default(), sender, Sender::is_closed);
        receiver
    }

    fn end_goal(&mut self, agent: &Sym, intention: u64, answer: &Answer) {
        let Some(own) = self.goals.get_mut(agent) else {
            return;
        };
        let waiters = own.remove(&intention);
        if own.is_empty() {
            self.goals.remove(agent);
        }
        (waiters.into_iter().flatten()).for_each(|waiter| self.hold(waiter, answer.clone()));
    }

    fn end_goals_of(&mut self, agent: &Sym) {
        for waiter in self
            .goals
            .remove(agent)
            .unwrap_or_default()
            .into_values()
            .flatten()
        {
            self.hold(waiter, Desk::agent_gone());
        }
    }
}

/// Requests that are repeated.
impl Office {
    /// The answer to the first request with this key.
    pub fn recall(&mut self, agent: &Sym, key: Option<&Key>) -> Served<Option<Answer>> {
        let Some(key) = key else { return Ok(None) };
        match self.link.desk().receipt(agent, &key.text) {
            Some(receipt) if receipt.digest != key.digest => Err(Reply::problem(
                StatusCode::UNPROCESSABLE_ENTITY,
                "key_reused",
                "this Idempotency-Key has been used with another body",
            )),
            receipt => Ok(receipt.map(|receipt| receipt.answer.clone())),
        }
    }

    /// The work's answer, and its effects, go into one commit. With a key that is known, it is not done again.
    pub fn once(
        &mut self,
        agent: &Sym,
        key: Option<Key>,
        work: impl FnOnce(&mut Office) -> Served<Answer>,
    ) -> Served<Answer> {
        if let Some(first) = self.recall(agent, key.as_ref())? {
            return Ok(first);
        }
        let answer = work(self)?;
        if let Some(Key { text, digest }) = key {
            let receipt = Receipt {
                key: text,
                digest,
                answer: answer.clone(),
            };
            self.link.desk().file(agent, receipt);
        }
        Ok(answer)
    }
}
