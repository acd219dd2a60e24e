//! One agent's verdicts, kept up to date: a message or a deadline has only its own instances judged again.

use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::facts::{Fact, News};
use super::judge::{Evidence, Judge};
use super::keys::{Binding, is_within};
use super::model::{Commitment, Contract, Expression};
use super::stages::facts_of;
use super::verdicts::{Instance, Verdicts};
use crate::protocol::adapter::{Key, Message};
use crate::syntax::cupid::Stage;
use crate::term::Term;

/// Gathers the news of some stages.
pub(crate) struct Bulletin {
    /// A bit for each stage.
    wanted: u8,
    pub news: Vec<News>,
}

impl Bulletin {
    pub fn of(wanted: u8) -> Bulletin {
        Bulletin {
            wanted,
            news: Vec::new(),
        }
    }
}

#[derive(Clone)]
pub(crate) struct Record {
    /// One for each level of each commitment.
    verdicts: Vec<Verdicts>,
    /// Which commitments this agent judges.
    judged: Arc<[bool]>,
    horizon: u64,
}

/// The instances to judge again, each after its level. Taken in order, each comes after those that it may use.
type Agenda = BTreeSet<(usize, Key)>;

/// How one clause stands for an instance.
pub(crate) struct Standing<'c> {
    pub keyword: &'static str,
    pub text: &'c str,
    /// Since when it holds.
    pub since: Option<u64>,
    /// Otherwise, from when it cannot.
    pub closing: Option<u64>,
}

impl Record {
    /// As it stands at a time, whatever has been observed.
    pub fn new(evidence: Evidence, judged: Arc<[bool]>, horizon: u64) -> Record {
        let contract = evidence.contract;
        let verdicts = contract.levels.iter().map(|level| {
            let first = contract.commitments[level.place].create.keys;
            Verdicts::new([first, level.keys & !first], contract.no_keys())
        });
        let mut record = Record {
            verdicts: verdicts.collect(),
            judged,
            horizon,
        };
        for level in 0..record.verdicts.len() {
            for key in record.instances_for(evidence, level, &contract.no_keys()) {
                record.judge(evidence, level, &key, &mut Bulletin::of(0));
            }
        }
        record
    }

    /// The time up to which it has judged. No later message may be given an earlier one.
    pub fn horizon(&self) -> u64 {
        self.horizon
    }

    #[inline]
    pub fn next_due(&self) -> Option<u64> {
        self.verdicts.iter().filter_map(Verdicts::next_due).min()
    }

    /// Goes on to this time, unless a deadline comes by then. Says whether it did.
    #[inline]
    pub fn advance_quietly(&mut self, time: u64) -> bool {
        let is_quiet = self.next_due().is_none_or(|due| due > time);
        if is_quiet {
            self.horizon = self.horizon.max(time);
        }
        is_quiet
    }

    /// Lets the deadlines up to this time pass, each in its turn.
    pub fn advance(&mut self, evidence: Evidence, time: u64, bulletin: &mut Bulletin) {
        while let Some(due) = self.next_due().filter(|&due| due <= time) {
            self.horizon = self.horizon.max(due);
            let mut all = self
                .verdicts
                .iter()
                .enumerate()
                .filter(|(_, it)| it.next_due() == Some(due));
            let first = all.find_map(|(level, it)| Some((level, it.first_due()?.clone())));
            self.work_off(evidence, first.into_iter().collect(), bulletin);
        }
        self.horizon = self.horizon.max(time);
    }

    /// For a message that has just been observed.
    pub fn note_message(&mut self, evidence: Evidence, message: &Message, bulletin: &mut Bulletin) {
        let (contract, mut agenda) = (evidence.contract, Agenda::new());
        let keys = contract.keys_of(message.schema, &message.values);
        for &level in &contract.readers[message.schema] {
            for key in self.instances_for(evidence, level, &keys) {
                // One that uses another must wait for whatever that may yet change.
                if contract.commitments[contract.levels[level].place]
                    .uses
                    .is_empty()
                {
                    self.judge_and_pass_on(evidence, (level, &key), &mut agenda, bulletin);
                } else {
                    agenda.insert((level, key));
                }
            }
        }
        if !agenda.is_empty() {
            self.work_off(evidence, agenda, bulletin);
        }
    }

    fn work_off(&mut self, evidence: Evidence, mut agenda: Agenda, bulletin: &mut Bulletin) {
        while let Some((level, key)) = agenda.pop_first() {
            self.judge_and_pass_on(evidence, (level, &key), &mut agenda, bulletin);
        }
    }

    /// Adds the instances that use what has come of this one.
    #[inline]
    fn judge_and_pass_on(
        &mut self,
        evidence: Evidence,
        (level, key): (usize, &Key),
        agenda: &mut Agenda,
        bulletin: &mut Bulletin,
    ) {
        let first = bulletin.news.len();
        self.judge(evidence, level, key, bulletin);
        for news in &bulletin.news[first..] {
            let News::Came(place, fact) = news else {
                continue;
            };
            let users = evidence.contract.commitments[*place].users.iter();
            for &(_, user) in users.filter(|(stage, _)| *stage == fact.stage) {
                agenda.extend(
                    self.instances_for(evidence, user, &fact.keys)
                        .map(|key| (user, key)),
                );
            }
        }
    }

    /// Those of a level that a row with these keys may bear on.
    #[inline]
    fn instances_for(
        &self,
        evidence: Evidence,
        at: usize,
        keys: &Binding,
    ) -> impl Iterator<Item = Key> + use<> {
        let (level, mut only, mut several) = (&evidence.contract.levels[at], None, Vec::new());
        if self.judged[level.place] && is_within(level.keys, keys.keys() & level.narrowing) {
            only = Some(self.verdicts[at].key_of(keys));
        } else if self.judged[level.place] {
            several = self.search_instances(evidence, at, &keys.only(level.narrowing));
        }
        only.into_iter().chain(several)
    }

    fn search_instances(&self, evidence: Evidence, at: usize, given: &Binding) -> Vec<Key> {
        let level = &evidence.contract.levels[at];
        let commitment = &evidence.contract.commitments[level.place];
        let (judge, mut found) = (
            Judge::new(evidence, &self.verdicts, self.horizon, given).lenient(),
            Vec::new(),
        );
        let detach = commitment
            .detach
            .iter()
            .filter(|_| level.has(Stage::Detached));
        let clauses = detach.chain(
            level
                .has(Stage::Discharged)
                .then_some(&commitment.discharge),
        );
        for created in judge.rows(&commitment.create, given) {
            let given = given.merged(&created.keys);
            if level.has(Stage::Created) {
                found.push(self.verdicts[at].key_of(&given));
                continue;
            }
            let rows = clauses
                .clone()
                .flat_map(|clause| judge.rows(clause, &given));
            found.extend(rows.map(|row| self.verdicts[at].key_of(&given.merged(&row.keys))));
        }
        found.sort();
        found.dedup();
        found
    }

    fn judge(&mut self, evidence: Evidence, at: usize, key: &Key, bulletin: &mut Bulletin) {
        let level = &evidence.contract.levels[at];
        let (commitment, keys) = (
            &evidence.contract.commitments[level.place],
            self.verdicts[at].binding_of(key),
        );
        let judge = Judge::new(evidence, &self.verdicts, self.horizon, &keys);
        let facts = facts_of(&judge, commitment, level, &keys);
        let (due, unreadable) = judge.finish();
        let wanted =
            (commitment.users.iter()).fold(bulletin.wanted, |all, (stage, _)| all | stage.bit());
        self.verdicts[at].edit(key, |instance| {
            if wanted & (facts.stages() | instance.facts.stages()) != 0 {
                facts.report_since(
                    &instance.facts,
                    (level.place, &keys),
                    wanted,
                    &mut bulletin.news,
                );
            }
            (instance.facts, instance.due) = (facts, due);
            if let Some((span, value)) = unreadable.filter(|_| !instance.has_warned) {
                instance.has_warned = true;
                bulletin.news.push(News::Unreadable(span, value));
            }
        });
    }

    /// The facts of each instance of a commitment that may match, in the order of their keys.
    pub fn facts(&self, contract: &Contract, place: usize, given: &Binding) -> Vec<Vec<Fact>> {
        let own =
            (self.verdicts.iter().zip(&contract.levels)).filter(|(_, level)| level.place == place);
        let mut found = Vec::from_iter(own.flat_map(|(verdicts, _)| {
            (verdicts.under(given)).map(|(key, it)| (key, it.facts.all(&verdicts.binding_of(key))))
        }));
        found.sort_by_key(|(key, _)| *key);
        Vec::from_iter(
            found
                .into_iter()
                .map(|(_, facts)| facts)
                .filter(|it| !it.is_empty()),
        )
    }

    /// Keeps up the lists by which a search that does not give all keys skips the instances at other stages.
    pub fn prepare_search(&mut self, (commitment, stage): (&Commitment, Stage), given: &Binding) {
        self.verdicts[commitment.levels[stage as usize]].prepare_search(given);
    }

    /// The first of those instances that is at a stage, going on after a key, with that fact.
    pub fn next_at(
        &self,
        (commitment, stage): (&Commitment, Stage),
        given: &Binding,
        after: Option<&Key>,
    ) -> Option<(&Key, Fact)> {
        self.verdicts[commitment.levels[stage as usize]].next_at(stage, given, after)
    }

    /// Each after its level.
    fn matching<'r>(
        &'r self,
        given: &'r Binding,
    ) -> impl Iterator<Item = (usize, &'r Key, &'r Instance)> {
        self.verdicts
            .iter()
            .enumerate()
            .flat_map(move |(level, verdicts)| {
                let all = verdicts
                    .under(given)
                    .filter(move |(key, _)| verdicts.binding_of(key).matches(given));
                all.map(move |(key, instance)| (level, key, instance))
            })
    }

    /// Whether something under these keys is pending, or waits for a deadline.
    pub fn is_open(&self, given: &Binding) -> bool {
        self.matching(given)
            .any(|(.., it)| it.due.is_some() || it.facts.stages() & Stage::Pending.bit() != 0)
    }

    /// For the keys of an enactment that is retired.
    pub fn forget(&mut self, given: &Binding) {
        let found = self
            .matching(given)
            .map(|(level, key, _)| (level, key.clone()));
        for (level, key) in Vec::from_iter(found) {
            self.verdicts[level].remove(&key);
        }
    }

    /// The facts of the instances that differ from those of an earlier copy, as they were and as they are.
    pub fn changes_since<'r>(
        &'r self,
        contract: &'r Contract,
        earlier: &'r Record,
    ) -> impl Iterator<Item = (usize, Fact)> {
        let pairs = self
            .verdicts
            .iter()
            .zip(&earlier.verdicts)
            .zip(&contract.levels);
        pairs.flat_map(|((new, old), level)| {
            new.unlike(old)
                .chain(old.unlike(new))
                .map(|fact| (level.place, fact))
        })
    }

    /// For each clause of an instance.
    pub fn standings<'c>(
        &self,
        evidence: Evidence<'c>,
        place: usize,
        keys: &Binding,
    ) -> Vec<Standing<'c>> {
        let commitment = &evidence.contract.commitments[place];
        let judge = Judge::new(evidence, &self.verdicts, self.horizon, keys);
        let standing = |(keyword, clause): (&'static str, &'c Expression)| Standing {
            keyword,
            text: clause.span.text(),
            since: judge.earliest(clause, keys),
            closing: judge.exclusion(clause, keys),
        };
        let detach = commitment.detach.iter().map(|it| ("detach", it));
        let clauses = [("create", &commitment.create)].into_iter().chain(detach);
        clauses
            .chain([("discharge", &commitment.discharge)])
            .map(standing)
            .collect()
    }

    /// The messages that an instance depends on, in the order of their times.
    pub fn history<'c>(
        &'c self,
        evidence: Evidence<'c>,
        place: usize,
        keys: &'c Binding,
    ) -> Vec<(u64, &'c Term)> {
        let (judge, mut found) = (
            Judge::new(evidence, &self.verdicts, self.horizon, keys),
            Vec::new(),
        );
        for &schema in &evidence.contract.commitments[place].evidence {
            judge.each_message(schema, keys, |_, seen| {
                found.push((seen.time.millis(), seen.message.values.literal()))
            });
        }
        found.sort_by_key(|(time, _)| *time);
        found
    }
}

/// The rest follows from the messages and their times.
impl Hash for Record {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.verdicts.hash(state);
    }
}
