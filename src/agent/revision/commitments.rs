//! Gives messages their times, keeps the verdicts on commitments up to date, and raises their events.

use std::num::NonZeroU64;

use super::reviser::Reviser;
use crate::agent::enactment::Roles;
use crate::agent::waits::Timer;
use crate::commitment::{Bulletin, Fact, News};
use crate::footprint::{self, Place, Region, Sight, Use};
use crate::protocol::adapter::Message;
use crate::term::Prefix;

impl Reviser<'_, '_> {
    /// Before a message is observed. The deadlines up to its time pass first.
    pub fn set_message_time(&mut self, roles: &Roles, waited_since: Option<NonZeroU64>) {
        let host = self.runtime.host;
        let now = host.timestamp();
        // A verdict is never taken back, so no message counts from before the last.
        let earliest = self.state.enactments_mut().judged_until().unwrap_or(0);
        let time = waited_since
            .map_or(now, |since| since.get().min(now))
            .max(earliest);
        self.state.enactments_mut().set_time(time);
        // While mail from before this time is unread, no deadline may pass.
        if !roles.contracts.is_empty() && !host.is_catching_up() {
            self.pass_deadlines(roles, time);
        }
    }

    /// After one has been observed.
    pub fn judge_message(&mut self, roles: &Roles, contract: usize, message: &Message) {
        let mut bulletin = self.bulletin(contract);
        let (record, evidence) = self.state.enactments_mut().record_mut(roles, contract);
        let was_due = record.next_due();
        record.note_message(evidence, message, &mut bulletin);
        let has_new_deadline = record.next_due() != was_due;
        if !bulletin.news.is_empty() {
            self.report(roles, contract, bulletin.news);
        }
        if has_new_deadline {
            self.set_deadline_timer();
        }
    }

    /// The timer has expired. Under the explorer the clock may not show that.
    pub fn meet_deadline(&mut self, deadline: u64) {
        *self.state.enactments_mut().timer_mut() = None;
        if let Some(roles) = self.runtime.program.roles() {
            self.pass_deadlines(roles, deadline);
        }
        self.set_deadline_timer();
    }

    fn pass_deadlines(&mut self, roles: &Roles, time: u64) {
        footprint::note(Use::Write, || Place::whole(Region::Agent));
        footprint::note_sight(Sight::Clock);
        for contract in 0..roles.contracts.len() {
            let (record, _) = self.state.enactments_mut().record_mut(roles, contract);
            if !record.advance_quietly(time) {
                let mut bulletin = self.bulletin(contract);
                let (record, evidence) = self.state.enactments_mut().record_mut(roles, contract);
                record.advance(evidence, time, &mut bulletin);
                self.report(roles, contract, bulletin.news);
                self.set_deadline_timer();
            }
        }
    }

    /// Whether more than the plans for its event may care about a change.
    #[inline]
    fn is_awaited(&self) -> bool {
        self.state.waits.is_watching() || self.state.circumstance.has_scopes()
    }

    /// For the stages that someone may care about.
    #[inline]
    fn bulletin(&self, contract: usize) -> Bulletin {
        let wants_all = self.is_awaited()
            || self.is_observed()
            || footprint::is_recording()
            || self.state.plans.changed().is_some();
        let protocols = self
            .runtime
            .program
            .protocols
            .as_ref()
            .filter(|_| !wants_all);
        Bulletin::of(protocols.map_or(u8::MAX, |it| it.stage_interests[contract]))
    }

    /// One timer serves all deadlines. It keeps the run alive, and so must go with the last of them.
    pub fn set_deadline_timer(&mut self) {
        let Some(enactments) = &mut self.state.enactments else {
            return;
        };
        let (next, timer) = (enactments.next_deadline(), enactments.timer_mut());
        let due = next.map(|millis| self.runtime.host.time_of(millis));
        if timer.map(|(due, _)| due) != due {
            let waits = &mut self.state.waits;
            timer
                .take()
                .into_iter()
                .for_each(|key| waits.cancel_timer(key));
            *timer =
                (due.zip(next)).map(|(due, next)| waits.set_timer(due, Timer::Commitments(next)));
        }
    }

    #[inline]
    fn report(&mut self, roles: &Roles, contract: usize, news: Vec<News>) {
        for news in news {
            match news {
                News::Came(place, fact) => {
                    self.announce(roles, (contract, place), Prefix::Add, &fact, true)
                }
                News::Went(place, fact) => {
                    self.announce(roles, (contract, place), Prefix::Delete, &fact, true)
                }
                News::Changed(place, old, new) => {
                    self.announce(roles, (contract, place), Prefix::Delete, &old, false);
                    self.announce(roles, (contract, place), Prefix::Add, &new, false);
                }
                News::Unreadable(span, value) => {
                    let (name, value) = (span.text(), value.brief());
                    let warning = format!(
                        "the deadline `{name}` is `{value}`, not a number of milliseconds, so it sets no limit"
                    );
                    self.warn(warning, &span);
                }
            }
        }
    }

    /// Makes the fact into a term only if someone may care.
    fn announce(
        &mut self,
        roles: &Roles,
        (contract, place): (usize, usize),
        prefix: Prefix,
        fact: &Fact,
        is_event: bool,
    ) {
        let terms = &roles.contracts[contract];
        let is_noticed = self.is_awaited()
            || (self.state.library(self.runtime.program))
                .has_candidate(prefix, terms.sample(place, fact.stage));
        if is_noticed || self.is_observed() || footprint::is_recording() {
            let (_, evidence) = self.state.enactments_mut().record(roles, contract);
            let (literal, annots) = terms.belief(evidence, place, fact);
            let event = self.changed(prefix, literal, annots);
            if is_noticed && is_event {
                self.post(event);
            }
        }
    }
}
