//! Lifelines, and what is sent and received along them.

use std::collections::{BTreeSet, HashMap, VecDeque};

#[derive(Clone, Default)]
pub(crate) struct Sequence {
    pub(super) title: String,
    pub(super) caption: Vec<String>,
    pub(super) lifelines: Vec<String>,
    /// In order of sending.
    pub(super) messages: Vec<Message>,
    /// From top to bottom.
    pub(super) marks: Vec<Mark>,
}

#[derive(Clone)]
pub(super) struct Message {
    pub from: usize,
    pub to: usize,
    pub label: String,
    pub enactment: Option<usize>,
    pub is_reply: bool,
    /// If it does not arrive in the trace, that does not show that it is lost.
    pub may_arrive_unseen: bool,
}

#[derive(Clone)]
pub(super) struct Mark {
    pub lifeline: usize,
    /// The number of its event in the trace.
    pub step: usize,
    pub kind: MarkKind,
}

#[derive(Clone, PartialEq)]
pub(super) enum MarkKind {
    Send(usize),
    /// Comes after the message's one `Send`.
    Receive(usize, Arrival),
    Note(Note),
}

/// A failure, or the stage of a commitment.
#[derive(Clone, PartialEq)]
pub(super) struct Note {
    pub text: String,
    pub is_fault: bool,
    pub enactment: Option<usize>,
}

impl Note {
    pub fn fault(text: String) -> Note {
        Note {
            text,
            is_fault: true,
            enactment: None,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Arrival {
    InOrder,
    /// A later message between the same two has arrived first.
    Overtaken,
    Duplicate,
}

impl Arrival {
    pub fn remark(self) -> Option<&'static str> {
        match self {
            Arrival::InOrder => None,
            Arrival::Overtaken => Some("overtaken"),
            Arrival::Duplicate => Some("duplicate"),
        }
    }
}

impl Sequence {
    pub(super) fn send(&mut self, step: usize, message: Message) -> usize {
        let id = self.messages.len();
        self.marks.push(Mark {
            lifeline: message.from,
            step,
            kind: MarkKind::Send(id),
        });
        self.messages.push(message);
        id
    }

    pub(super) fn receive(&mut self, step: usize, id: usize) {
        self.marks.push(Mark {
            lifeline: self.messages[id].to,
            step,
            kind: MarkKind::Receive(id, Arrival::InOrder),
        });
    }

    pub(super) fn note(&mut self, step: usize, lifeline: usize, note: Note) {
        self.marks.push(Mark {
            lifeline,
            step,
            kind: MarkKind::Note(note),
        });
    }

    /// Says which arrivals are out of order, and makes as many arrows level as it can.
    pub(super) fn finished(mut self) -> Sequence {
        let (mut newest, mut arrived) = (HashMap::new(), vec![false; self.messages.len()]);
        for mark in &mut self.marks {
            if let MarkKind::Receive(id, arrival) = &mut mark.kind {
                let newest = newest
                    .entry((self.messages[*id].from, mark.lifeline))
                    .or_insert(*id);
                *arrival = match std::mem::replace(&mut arrived[*id], true) {
                    true => Arrival::Duplicate,
                    false if *id < *newest => Arrival::Overtaken,
                    false => Arrival::InOrder,
                };
                *newest = (*id).max(*newest);
            }
        }
        let mut leveller = Leveller::new(&self);
        self.marks = std::iter::from_fn(|| leveller.next())
            .map(|at| self.marks[at].clone())
            .collect();
        self
    }
}

/// Interleaves the lifelines anew. Each keeps its own order, and nothing arrives before it is sent.
struct Leveller<'s> {
    sequence: &'s Sequence,
    /// The marks still to come on each lifeline.
    waiting: Vec<VecDeque<usize>>,
    is_sent: Vec<bool>,
    /// Marks that may come next, the best first.
    possible: BTreeSet<(Priority, usize)>,
    /// The reception that makes the arrow just begun level.
    forced: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Priority {
    Arrival,
    LevelSend,
    Other,
}

impl<'s> Leveller<'s> {
    fn new(sequence: &'s Sequence) -> Leveller<'s> {
        let mut waiting = vec![VecDeque::new(); sequence.lifelines.len()];
        sequence
            .marks
            .iter()
            .enumerate()
            .for_each(|(at, mark)| waiting[mark.lifeline].push_back(at));
        let mut leveller = Leveller {
            sequence,
            waiting,
            is_sent: vec![false; sequence.messages.len()],
            possible: BTreeSet::new(),
            forced: None,
        };
        (0..sequence.lifelines.len()).for_each(|lifeline| leveller.review(lifeline));
        leveller
    }

    fn head(&self, lifeline: usize) -> Option<(usize, &'s MarkKind)> {
        self.waiting[lifeline]
            .front()
            .map(|&at| (at, &self.sequence.marks[at].kind))
    }

    fn awaiting(&self, id: usize) -> Option<usize> {
        let (at, kind) = self.head(self.sequence.messages[id].to)?;
        matches!(kind, MarkKind::Receive(other, _) if *other == id).then_some(at)
    }

    fn review(&mut self, lifeline: usize) {
        let entry = self.head(lifeline).and_then(|(at, kind)| match *kind {
            MarkKind::Send(id) if self.awaiting(id).is_some() => Some((Priority::LevelSend, at)),
            MarkKind::Receive(id, _) if self.is_sent[id] => Some((Priority::Arrival, at)),
            MarkKind::Receive(id, _) => {
                let sender = self.head(self.sequence.messages[id].from);
                sender
                    .filter(|(_, kind)| **kind == MarkKind::Send(id))
                    .map(|(at, _)| (Priority::LevelSend, at))
            }
            _ => Some((Priority::Other, at)),
        });
        self.possible.extend(entry);
    }

    fn next(&mut self) -> Option<usize> {
        let at = self
            .forced
            .take()
            .or_else(|| self.possible.first().map(|(_, at)| *at))?;
        for priority in [Priority::Arrival, Priority::LevelSend, Priority::Other] {
            self.possible.remove(&(priority, at));
        }
        let mark = &self.sequence.marks[at];
        self.waiting[mark.lifeline].pop_front();
        if let MarkKind::Send(id) = mark.kind {
            self.is_sent[id] = true;
            self.forced = self.awaiting(id);
        }
        self.review(mark.lifeline);
        Some(at)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn levelling_keeps_every_lifeline_and_causality(events in prop::collection::vec((any::<bool>(), 0..4_usize, 0..40_usize), 0..60)) {
            let mut sequence = Sequence { lifelines: vec![String::new(); 4], ..Sequence::default() };
            for (step, (sends, from, other)) in events.into_iter().enumerate() {
                if sends || sequence.messages.is_empty() {
                    sequence.send(step, Message { from, to: other % 4, label: String::new(), enactment: None, is_reply: false, may_arrive_unseen: false });
                } else {
                    sequence.receive(step, other % sequence.messages.len());
                }
            }
            let count = sequence.marks.len();
            let marks = sequence.finished().marks;
            prop_assert_eq!(marks.len(), count);
            for (at, mark) in marks.iter().enumerate() {
                prop_assert!(marks[..at].iter().all(|above| above.lifeline != mark.lifeline || above.step < mark.step));
                if let MarkKind::Receive(id, _) = mark.kind {
                    prop_assert!(marks[..at].iter().any(|above| above.kind == MarkKind::Send(id)));
                }
            }
        }
    }
}
