//! Starts and ends intentions, and changes their status.

use super::{Circumstance, Event, Queued, place_in};
use crate::agent::intention::{Asker, Failed, Frame, Id, Intention, Status};
use crate::agent::scope::Scope;

impl Circumstance {
    #[inline]
    pub fn contains(&self, id: Id) -> bool {
        self.intentions.contains_key(id)
    }

    #[inline]
    pub fn intention_count(&self) -> usize {
        self.intentions.len()
    }

    /// Those that queued events hold, oldest first.
    pub fn ids_in_events(&self) -> Vec<Id> {
        let mut ids: Vec<Id> = self.queue.iter().filter_map(Queued::intention).collect();
        ids.sort_unstable_by_key(|&id| self[id].number);
        ids
    }

    /// Oldest first.
    pub fn intentions(&self) -> impl Iterator<Item = (Id, &Intention)> {
        self.ids().into_iter().map(|id| (id, &self[id]))
    }

    pub fn root_of(&self, id: Id) -> Id {
        self.lineage(id).last().unwrap_or(id)
    }

    /// A new intention, with no frame and in no queue.
    #[inline]
    pub fn start(&mut self) -> Id {
        self.start_with(Vec::with_capacity(1))
    }

    /// The same, with this empty list for its frames.
    #[inline]
    pub fn start_with(&mut self, frames: Vec<Frame>) -> Id {
        self.started += 1;
        let id = self.intentions.insert(Intention {
            number: self.started,
            frames,
            status: Status::Running,
            suspended: false,
            parent: None,
            asker: None,
            failures: None,
        });
        self.touch(id);
        id
    }

    pub fn start_branch(&mut self, parent: Id, frame: Frame) -> Id {
        let id = self.start();
        self.intentions[id].parent = Some(parent);
        self.intentions[id].frames.push(frame);
        id
    }

    pub fn start_answering(&mut self, asker: Asker) -> Id {
        let id = self.start();
        self.intentions[id].asker = Some(Box::new(asker));
        id
    }

    /// Uses up a number, for an intention that ended before it needed a frame.
    #[inline]
    pub fn skip_number(&mut self) {
        self.started += 1;
    }

    /// The intention must be in no queue. Gives its list of frames.
    #[inline]
    pub fn remove(&mut self, id: Id) -> Vec<Frame> {
        if self.followers.are_there() {
            (self.followers).note_ended(id, self.intentions[id].number, self.intentions.len() == 1);
        }
        self.atomic.take_if(|holder| *holder == id);
        self.intentions
            .remove(id)
            .map_or(Vec::new(), |it| it.frames)
    }

    /// The caller must have changed the intention's status in this cycle, or have touched it.
    #[inline]
    pub fn frames_mut(&mut self, id: Id) -> &mut Vec<Frame> {
        debug_assert!(
            self.followers
                .changed()
                .is_none_or(|changed| changed.contains_key(&id))
        );
        &mut self.intentions[id].frames
    }

    #[inline]
    pub fn top_mut(&mut self, id: Id) -> Option<&mut Frame> {
        self.frames_mut(id).last_mut()
    }

    /// The scopes in which the plans for an intention's next event are looked for.
    pub fn scopes_of(&self, id: Id) -> &[Scope] {
        if let Some(failed) = self[id].failure_at(self[id].frames.len()) {
            return &failed.scopes;
        }
        let mut frames = self.lineage(id).flat_map(|id| self[id].frames.iter().rev());
        frames
            .find(|frame| frame.is_plan())
            .map_or(&[], Frame::scopes)
    }

    pub fn note_failure(&mut self, id: Id, failed: Failed) {
        self.intentions[id]
            .failures
            .get_or_insert_default()
            .push(failed);
    }

    /// Forgets the failures whose plans are no longer on the stack.
    #[cold]
    pub fn forget_failures(&mut self, id: Id) {
        let Intention {
            frames, failures, ..
        } = &mut self.intentions[id];
        if let Some(all) = failures {
            all.truncate(all.partition_point(|it| it.depth < frames.len()));
        }
        failures.take_if(|all| all.is_empty());
    }

    pub fn take_asker(&mut self, id: Id) -> Option<Box<Asker>> {
        self.intentions[id].asker.take()
    }

    #[inline]
    pub fn set_waiting(&mut self, id: Id) {
        self.set_status(id, Status::Waiting);
    }

    /// Takes an intention out of the queue that it is in. Gives the event that held it, if one did.
    pub fn withdraw(&mut self, id: Id) -> Option<Event> {
        let status = self[id].status;
        self.set_status(id, Status::Running);
        match status {
            Status::Ready => self.unready(id, self[id].suspended),
            Status::InEvent => {
                let at = place_in(&self.queue, |queued| queued.intention() == Some(id))?;
                if let Some(Queued::Event(event)) = self.take_queued(at) {
                    return Some(event);
                }
            }
            Status::Waiting | Status::Running => {}
        }
        None
    }

    /// Says whether that changed anything. An intention that is ready must then be made ready again.
    pub fn set_suspended(&mut self, id: Id, suspended: bool) -> bool {
        self.touch(id);
        let is_new = std::mem::replace(&mut self.intentions[id].suspended, suspended) != suspended;
        if is_new && suspended && self[id].status == Status::Ready {
            self.unready(id, false);
        }
        is_new
    }

    /// Takes an intention that is ready out of the queue of those. One that was suspended is not in it,
    /// nor is the atomic one.
    fn unready(&mut self, id: Id, was_suspended: bool) {
        if !was_suspended
            && self.atomic != Some(id)
            && let Some(at) = place_in(&self.ready, |&other| other == id)
        {
            self.ready.remove(at);
        }
    }
}
