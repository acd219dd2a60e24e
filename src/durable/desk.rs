//! What a run keeps for its clients, and commits with its agents: the mail of outside agents in order of arrival,
//! and the answers to requests that had an `Idempotency-Key`.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};

use crate::agent::Notice;
use crate::snapshot::{Answer, DeskChange, Letter, Receipt};
use crate::term::Sym;

/// For each agent, so that none can push out another's.
const MOST_LETTERS: usize = 100_000;
const MOST_RECEIPTS: usize = 100_000;
const MOST_RECEIPT_BYTES: usize = 64 << 20;

/// The latest items of a series that is numbered from 0.
struct Series<T> {
    first: u64,
    items: VecDeque<T>,
    /// The store has those below this number.
    written: u64,
}

impl<T> Default for Series<T> {
    fn default() -> Series<T> {
        Series {
            first: 0,
            items: VecDeque::new(),
            written: 0,
        }
    }
}

impl<T: Clone> Series<T> {
    fn end(&self) -> u64 {
        self.first + self.items.len() as u64
    }

    fn from(&self, number: u64) -> impl Iterator<Item = &T> {
        let skipped = number.clamp(self.first, self.end()) - self.first;
        self.items.range(skipped as usize..)
    }

    fn drop_oldest(&mut self) -> Option<T> {
        self.items.pop_front().inspect(|_| self.first += 1)
    }

    fn take_change(&mut self, is_whole: bool) -> ((u64, u64), Vec<T>) {
        let new = self.from(if is_whole { 0 } else { self.written });
        let new = new.cloned().collect();
        self.written = self.end();
        ((self.first, self.end()), new)
    }

    /// `None` if the change does not follow from those before it.
    fn apply(&mut self, (first, end): (u64, u64), new: Vec<T>) -> Option<()> {
        while self.first < first && self.drop_oldest().is_some() {}
        self.first = self.first.max(first);
        self.items.extend(new);
        let length = end.checked_sub(first).filter(|_| end < 1 << 62);
        (self.first == first && length == Some(self.items.len() as u64)).then_some(())
    }
}

/// All that is kept for one agent.
#[derive(Default)]
struct Tray {
    letters: Series<Letter>,
    receipts: Series<Receipt>,
    /// The number of the latest receipt for each key.
    by_key: HashMap<String, u64>,
    /// The key and digest of each goal that has not ended, by its intention.
    pending: HashMap<u64, (String, u32)>,
    receipt_bytes: usize,
}

fn weight(receipt: &Receipt) -> usize {
    receipt.key.len()
        + match &receipt.answer {
            Answer::Pending(_) => 0,
            Answer::Achieved(bindings) => bindings.size() as usize * 16,
            Answer::Refused { detail: text, .. } | Answer::Body(text) => text.len(),
        }
}

impl Tray {
    fn receipt(&self, key: &str) -> Option<&Receipt> {
        self.receipts.from(*self.by_key.get(key)?).next()
    }

    fn file(&mut self, receipt: Receipt) {
        if let Some(&Answer::Pending(earlier)) = self.receipt(&receipt.key).map(|it| &it.answer) {
            self.pending.remove(&earlier);
        }
        if let Answer::Pending(intention) = receipt.answer {
            (self.pending).insert(intention, (receipt.key.clone(), receipt.digest));
        }
        self.by_key.insert(receipt.key.clone(), self.receipts.end());
        self.receipt_bytes += weight(&receipt);
        self.receipts.items.push_back(receipt);
        while self.receipts.items.len() > MOST_RECEIPTS
            || self.receipt_bytes > MOST_RECEIPT_BYTES && self.receipts.items.len() > 1
        {
            self.drop_oldest_receipt();
        }
    }

    fn drop_oldest_receipt(&mut self) {
        let number = self.receipts.first;
        if let Some(oldest) = self.receipts.drop_oldest() {
            self.receipt_bytes -= weight(&oldest);
            if self.by_key.get(&oldest.key) == Some(&number) {
                self.by_key.remove(&oldest.key);
            }
        }
    }

    fn end_goal(&mut self, intention: u64, answer: Answer) {
        if let Some((key, digest)) = self.pending.remove(&intention) {
            self.file(Receipt {
                key,
                digest,
                answer,
            });
        }
    }
}

#[derive(Default)]
pub(crate) struct Desk {
    trays: BTreeMap<Sym, Tray>,
    changed: BTreeSet<Sym>,
}

impl Desk {
    pub(super) fn restore(changes: Vec<DeskChange>) -> Result<Desk, String> {
        let mut desk = Desk::default();
        for change in changes {
            let tray = desk.trays.entry(change.agent).or_default();
            (tray.letters.apply(change.letters_kept, change.letters))
                .and_then(|()| tray.receipts.apply(change.receipts_kept, change.receipts))
                .ok_or("what is kept for clients does not follow from earlier commits")?;
        }
        for tray in desk.trays.values_mut() {
            let receipts = std::mem::take(&mut tray.receipts.items);
            receipts.into_iter().for_each(|receipt| tray.file(receipt));
        }
        Ok(desk)
    }

    pub(super) fn has_changed(&self) -> bool {
        !self.changed.is_empty()
    }

    /// Since the last call, or from nothing.
    pub(super) fn take_changes(&mut self, is_whole: bool) -> Vec<DeskChange> {
        if is_whole {
            self.changed.extend(self.trays.keys().cloned());
        }
        let change = |agent: Sym| {
            let tray = self.trays.get_mut(&agent)?;
            let (letters_kept, letters) = tray.letters.take_change(is_whole);
            let (receipts_kept, receipts) = tray.receipts.take_change(is_whole);
            Some(DeskChange {
                agent,
                letters_kept,
                letters,
                receipts_kept,
                receipts,
            })
        };
        let changed = std::mem::take(&mut self.changed);
        changed.into_iter().filter_map(change).collect()
    }

    fn tray_mut(&mut self, agent: &Sym) -> &mut Tray {
        self.changed.insert(agent.clone());
        self.trays.entry(agent.clone()).or_default()
    }

    pub(super) fn note(&mut self, agent: &Sym, notice: Notice) {
        match notice {
            Notice::Arrived(letter) => {
                let letters = &mut self.tray_mut(agent).letters;
                letters.items.push_back(letter);
                if letters.items.len() > MOST_LETTERS {
                    letters.drop_oldest();
                }
            }
            Notice::Ended(intention, answer) if self.trays.contains_key(agent) => {
                self.tray_mut(agent).end_goal(intention, answer)
            }
            Notice::Ended(..) => {}
        }
    }

    /// A new agent of this name would number its intentions anew.
    pub(super) fn note_death(&mut self, agent: &Sym) {
        if self.trays.contains_key(agent) {
            let tray = self.tray_mut(agent);
            let mut pending: Vec<u64> = tray.pending.keys().copied().collect();
            pending.sort_unstable();
            for intention in pending {
                tray.end_goal(intention, Desk::agent_gone());
            }
        }
    }

    /// The answer for a goal whose agent is no longer here.
    pub fn agent_gone() -> Answer {
        let why = "the agent was killed or has moved before the goal ended";
        Answer::refused("agent_gone", why)
    }
}

#[cfg(any(test, feature = "http"))]
impl Desk {
    /// The numbers of the letters that are kept.
    pub fn letters_kept(&self, agent: &Sym) -> std::ops::Range<u64> {
        let letters = self.trays.get(agent).map(|tray| &tray.letters);
        letters.map_or(0..0, |letters| letters.first..letters.end())
    }

    pub fn letters_from(&self, agent: &Sym, number: u64) -> impl Iterator<Item = &Letter> {
        let tray = self.trays.get(agent).into_iter();
        tray.flat_map(move |tray| tray.letters.from(number))
    }

    pub fn receipt(&self, agent: &Sym, key: &str) -> Option<&Receipt> {
        self.trays.get(agent)?.receipt(key)
    }

    pub fn file(&mut self, agent: &Sym, receipt: Receipt) {
        self.tray_mut(agent).file(receipt);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::term::Term;

    fn letter(number: usize) -> Notice {
        Notice::Arrived(Letter {
            message: Sym::intern("offer"),
            protocol: None,
            parameters: vec![(Sym::intern("id"), number.into())],
            source: Sym::intern("seller"),
        })
    }

    fn receipt(key: impl ToString, answer: Answer) -> Receipt {
        Receipt {
            key: key.to_string(),
            digest: 0,
            answer,
        }
    }

    #[test]
    fn the_oldest_are_dropped_and_the_numbers_go_on() {
        let (mut desk, agent, mut log) = (Desk::default(), Sym::intern("a"), Vec::new());
        for number in 0..MOST_LETTERS + 5 {
            desk.note(&agent, letter(number));
            desk.file(&agent, receipt(number, Answer::Body(String::new())));
            if number == 2 {
                log.extend(desk.take_changes(false));
            }
        }
        log.extend(desk.take_changes(false));
        for desk in [Desk::restore(log).unwrap(), desk] {
            assert_eq!(desk.letters_kept(&agent), 5..MOST_LETTERS as u64 + 5);
            let first = desk.letters_from(&agent, 7).next().unwrap();
            assert_eq!(first.parameters[0].1, Term::num(7.0));
            assert_eq!(
                ["4", "5"].map(|key| desk.receipt(&agent, key).is_some()),
                [false, true]
            );
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_restart_after_any_commit_changes_nothing(steps in prop::collection::vec((0..6_u8, 0..4_u64), 0..40)) {
            let agent = Sym::intern("a");
            let (mut steady, mut restarted, mut log) = (Desk::default(), Desk::default(), Vec::new());
            for (kind, number) in steps {
                for desk in [&mut steady, &mut restarted] {
                    match kind {
                        0 => desk.note(&agent, letter(number as usize)),
                        1 => desk.file(&agent, receipt(number, Answer::Pending(number))),
                        2 => desk.note(&agent, Notice::Ended(number, Answer::Achieved(Term::Nil))),
                        3 if number == 0 => desk.note_death(&agent),
                        _ => {}
                    }
                }
                log.extend(restarted.take_changes(false));
                if kind == 5 {
                    restarted = Desk::restore(log).unwrap();
                    log = restarted.take_changes(true);
                }
            }
            prop_assert_eq!(steady.take_changes(true), restarted.take_changes(true));
        }
    }
}
