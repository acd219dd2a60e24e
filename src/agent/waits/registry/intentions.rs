//! The intentions that wait.

use super::{Parked, Registry, Waits};
use crate::agent::analysis::Analysis;
use crate::agent::host::TimerKey;
use crate::agent::intention::Id;
use crate::agent::patterns::shrink;
use crate::agent::waits::accesses;
use crate::agent::waits::index::{Filing, Waiter};
use crate::agent::waits::key::{Concerns, Key};
use crate::agent::waits::wait::{Ask, Until, Wait};
use crate::term::Term;

impl Registry {
    fn unpark(&mut self, id: Id) -> Option<Parked> {
        let parked = self.parked.remove(&id)?;
        shrink(&mut self.parked);
        self.index.remove(Waiter::Intention(id), &parked.filing);
        Some(*parked)
    }
}

impl Waits {
    /// `timer` has been set to the wait's [`Timer::Timeout`].
    pub fn park(&mut self, id: Id, wait: Wait, timer: Option<TimerKey>, analysis: &Analysis) {
        accesses::note_wait(&wait.until);
        if let Until::Request { .. } = wait.until
            && let free @ None = &mut **self.request.get_or_insert_default()
        {
            // A registry that is made later counts from 1.
            let arrival = self.registry.as_mut().map_or(0, |it| it.next_number());
            let concerns = Concerns::default();
            let parked = Parked {
                wait,
                timer,
                filing: Filing { arrival, concerns },
                is_untried: false,
            };
            *free = Some((id, parked));
            return;
        }
        let registry = self.registry();
        let arrival = registry.next_number();
        let concerns = Concerns::of_wait(&wait.until, analysis);
        let is_untried = concerns.is_tracked;
        if is_untried {
            registry.woken.push((id, None));
        }
        let parked = Parked {
            wait,
            timer,
            filing: (registry.index).file(Waiter::Intention(id), concerns, arrival),
            is_untried,
        };
        registry.parked.insert(id, Box::new(parked));
    }

    /// True once for a wait that has just begun, and is woken only to learn what its condition asks for.
    pub fn take_untried(&mut self, id: Id) -> bool {
        (self.parked_mut(id)).is_some_and(|parked| std::mem::take(&mut parked.is_untried))
    }

    /// Whether to note what a waiter's condition asks for, and to pass that to [`Waits::has_asked`] if it fails.
    pub fn is_tracked(&mut self, waiter: Waiter) -> bool {
        let condition = self
            .registry
            .as_mut()
            .and_then(|it| it.condition_of(waiter));
        condition.is_some_and(|(_, filing, _)| filing.concerns.is_tracked)
    }

    pub fn has_asked(&mut self, waiter: Waiter, asked: Option<Vec<Term>>, analysis: &Analysis) {
        self.registry().refile(waiter, asked, analysis);
    }

    pub fn unpark(&mut self, id: Id) -> Option<Wait> {
        let request = self.request.as_mut();
        let parked = match request.and_then(|it| it.take_if(|(own, _)| *own == id)) {
            Some((_, parked)) => parked,
            None => self.registry.as_mut()?.unpark(id)?,
        };
        accesses::note_wait(&parked.wait.until);
        if let Some(timer) = parked.timer {
            self.cancel_timer(timer);
        }
        Some(parked.wait)
    }

    #[inline]
    fn request(&self) -> Option<&(Id, Parked)> {
        self.request.as_deref()?.as_ref()
    }

    fn parked(&self, id: Id) -> Option<&Parked> {
        match self.request() {
            Some((own, parked)) if *own == id => Some(parked),
            _ => Some(self.registry.as_ref()?.parked.get(&id)?),
        }
    }

    fn parked_mut(&mut self, id: Id) -> Option<&mut Parked> {
        match self.request.as_deref_mut() {
            Some(Some((own, parked))) if *own == id => Some(parked),
            _ => Some(self.registry.as_mut()?.parked.get_mut(&id)?),
        }
    }

    pub fn of(&self, id: Id) -> Option<&Wait> {
        Some(&self.parked(id)?.wait)
    }

    /// A number that rises with the order in which waits began, and the timer of the timeout.
    pub fn arrival_of(&self, id: Id) -> Option<(u64, Option<TimerKey>)> {
        (self.parked(id)).map(|parked| (parked.filing.arrival, parked.timer))
    }

    fn intention_under(&self, key: Key) -> Option<Id> {
        match self.registry.as_ref()?.index.under(key).next()? {
            (_, Waiter::Intention(id)) => Some(id),
            _ => None,
        }
    }

    fn until_mut(&mut self, id: Id) -> Option<&mut Until> {
        Some(&mut self.parked_mut(id)?.wait.until)
    }

    /// Who waits for the answer to this message.
    pub fn asker_of(&mut self, message: u64) -> Option<(Id, &mut Ask)> {
        accesses::note_answer(message);
        let id = self.intention_under(Key::Answer(message))?;
        if let Until::Answer(ask) = self.until_mut(id)? {
            Some((id, ask))
        } else {
            None
        }
    }

    /// Who waits for the request with this ticket.
    pub fn holder_of(&self, ticket: u64) -> Option<Id> {
        match self.request() {
            Some((id, parked)) if matches!(parked.wait.until, Until::Request { ticket: own, .. } if own == ticket) => {
                Some(*id)
            }
            _ => self.intention_under(Key::Request(ticket)),
        }
    }

    /// Gives the request that an intention waits for a sequel and a timeout, or takes those away. Gives the old sequel.
    pub fn set_sequel(&mut self, id: Id, new: Option<(Term, f64, TimerKey)>) -> Option<Term> {
        let parked = self.parked_mut(id)?;
        let Until::Request { sequel, .. } = &mut parked.wait.until else {
            return None;
        };
        parked.wait.timeout = new.as_ref().map(|(_, millis, _)| *millis);
        parked.timer = new.as_ref().map(|(.., timer)| *timer);
        std::mem::replace(sequel, new.map(|(sequel, ..)| sequel))
    }

    /// The branches that an intention waits for.
    pub fn branches_of(&self, id: Id) -> &[Id] {
        match self.of(id).map(|wait| &wait.until) {
            Some(Until::Branches { running, .. }) => running,
            _ => &[],
        }
    }

    /// Strikes a branch off its parent's list, and says whether the parent has waited enough.
    pub fn branch_ended(&mut self, parent: Id, branch: Id) -> bool {
        let Some(Until::Branches { running, needs_all }) = self.until_mut(parent) else {
            return false;
        };
        running.retain(|&other| other != branch);
        running.is_empty() || !*needs_all
    }

    /// The same for one that has failed. Says whether the parent may still succeed, by another branch of a `|||`.
    pub fn branch_failed(&mut self, parent: Id, branch: Id) -> bool {
        self.branch_ended(parent, branch) && !self.branches_of(parent).is_empty()
    }

    #[inline]
    pub fn has_woken(&self) -> bool {
        self.registry
            .as_ref()
            .is_some_and(|registry| !registry.woken.is_empty())
    }

    /// The intentions to look at again, each with the event that it may have waited for.
    pub fn take_woken(&mut self) -> Vec<(Id, Option<Term>)> {
        self.registry
            .as_mut()
            .map(|registry| std::mem::take(&mut registry.woken))
            .unwrap_or_default()
    }
}
