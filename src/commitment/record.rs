//! One agent's verdicts, kept up to date: a message or a deadline has only its own instances judged again.

use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};
use std::ops::Bound::{Excluded, Included, Unbounded};
use std::sync::Arc;

use smallvec::SmallVec;

use super::judge::{Evidence, Judge, Row};
use super::keys::{Binding, is_within, members};
use super::model::{Commitment, Contract, Expression};
use super::verdicts::{Fact, Instance, Verdicts, instances_under};
use crate::protocol::adapter::{Key, Message};
use crate::syntax::cupid::Stage;
use crate::term::{Span, Term};

/// Each but the last is about the commitment at some place in the contract.
pub(crate) enum News {
    Came(usize, Fact),
    Went(usize, Fact),
    /// What is pending has another deadline: as it was, and as it is.
    Changed(usize, Fact, Fact),
    /// The parameter that is written here has this value, and should count milliseconds.
    Unreadable(Span, Term),
}

#[derive(Clone)]
pub(crate) struct Record {
    /// One for each commitment.
    verdicts: Vec<Verdicts>,
    /// Which commitments this agent judges.
    judged: Arc<[bool]>,
    /// The instances that time alone may change: when, of which commitment, and under which keys.
    dues: im::OrdSet<(u64, usize, Key)>,
    /// The instances that are at a stage which few may be at, so that a search for it skips the others.
    rare: im::OrdSet<(usize, Stage, Key)>,
    horizon: u64,
}

const RARE: [Stage; 3] = [Stage::Expired, Stage::Violated, Stage::Pending];

/// The instances to judge again. Taken in order, each comes after those that it may use.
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
        let mut record = Record {
            verdicts: vec![Verdicts::new(); judged.len()],
            judged,
            dues: im::OrdSet::new(),
            rare: im::OrdSet::new(),
            horizon,
        };
        for place in 0..record.verdicts.len() {
            let mut agenda = Agenda::new();
            record.find_instances(evidence, place, &evidence.contract.no_keys(), &mut agenda);
            for (_, key) in agenda {
                record.judge(evidence, place, key, &mut Vec::new());
            }
        }
        record
    }

    /// The time up to which it has judged. No later message may be given an earlier one.
    pub fn horizon(&self) -> u64 {
        self.horizon
    }

    pub fn next_due(&self) -> Option<u64> {
        self.dues.get_min().map(|(time, ..)| *time)
    }

    /// Lets the deadlines up to this time pass, each in its turn.
    pub fn advance(&mut self, evidence: Evidence, time: u64, news: &mut Vec<News>) {
        while let Some((due, place, key)) = self.dues.get_min().filter(|it| it.0 <= time).cloned() {
            self.horizon = self.horizon.max(due);
            self.work_off(evidence, [(place, key)].into(), news);
        }
        self.horizon = self.horizon.max(time);
    }

    /// For a message that has just been observed.
    pub fn note_message(&mut self, evidence: Evidence, message: &Message, news: &mut Vec<News>) {
        let (contract, mut agenda) = (evidence.contract, Agenda::new());
        let keys = contract.keys_of(message.schema, &message.values);
        for (place, commitment) in contract.commitments.iter().enumerate() {
            if commitment.messages.contains(&message.schema) {
                self.find_instances(evidence, place, &keys, &mut agenda);
            }
        }
        self.work_off(evidence, agenda, news);
    }

    fn work_off(&mut self, evidence: Evidence, mut agenda: Agenda, news: &mut Vec<News>) {
        while let Some((place, key)) = agenda.pop_first() {
            let first = news.len();
            self.judge(evidence, place, key, news);
            let later = evidence
                .contract
                .commitments
                .iter()
                .enumerate()
                .skip(place + 1);
            for (user, commitment) in later.filter(|(_, it)| !it.uses.is_empty()) {
                for news in &news[first..] {
                    if let News::Came(_, fact) = news
                        && commitment.uses.contains(&(place, fact.stage))
                    {
                        self.find_instances(evidence, user, &fact.keys, &mut agenda);
                    }
                }
            }
        }
    }

    /// Adds those of a commitment that a row with these keys may bear on.
    fn find_instances(
        &self,
        evidence: Evidence,
        place: usize,
        keys: &Binding,
        agenda: &mut Agenda,
    ) {
        let commitment = &evidence.contract.commitments[place];
        let (create, keys) = (&commitment.create, keys.only(commitment.narrowing));
        if !self.judged[place] {
            return;
        }
        if is_within(create.keys, keys.keys()) {
            agenda.insert((place, keys.prefix(create.keys)));
            return;
        }
        let judge = Judge::new(evidence, &self.verdicts, self.horizon, &keys).lenient();
        let rows = judge.rows(create, &keys).into_iter();
        agenda.extend(rows.map(|row| (place, row.keys.prefix(create.keys))));
    }

    fn judge(&mut self, evidence: Evidence, place: usize, key: Key, news: &mut Vec<News>) {
        let commitment = &evidence.contract.commitments[place];
        let keys = binding_of(evidence.contract, commitment, &key);
        let judge = Judge::new(evidence, &self.verdicts, self.horizon, &keys);
        let facts = facts_of(&judge, commitment, &keys);
        let (due, unreadable) = judge.finish();
        let nothing = Instance::default();
        let old = self.verdicts[place].get(&key).map_or(&nothing, Arc::as_ref);
        compare(place, &old.facts, &facts, news);
        let has_warned = old.has_warned || unreadable.is_some();
        let unreadable = unreadable.filter(|_| !old.has_warned);
        news.extend(unreadable.map(|(span, value)| News::Unreadable(span, value)));
        if due != old.due {
            (old.due.iter()).for_each(|&due| _ = self.dues.remove(&(due, place, key.clone())));
            self.dues.extend(due.map(|due| (due, place, key.clone())));
        }
        for stage in RARE {
            let has = |facts: &[Fact]| facts.iter().any(|it| it.stage == stage);
            match (has(&old.facts), has(&facts)) {
                (false, true) => _ = self.rare.insert((place, stage, key.clone())),
                (true, false) => _ = self.rare.remove(&(place, stage, key.clone())),
                _ => {}
            }
        }
        if (&facts[..], due, has_warned) != (&old.facts[..], old.due, old.has_warned) {
            let facts = facts.into_iter().collect();
            self.verdicts[place].insert(
                key,
                Arc::new(Instance {
                    facts,
                    due,
                    has_warned,
                }),
            );
        }
    }

    /// The facts of each instance of a commitment that may match, in order, going on after a key.
    pub fn facts<'r>(
        &'r self,
        contract: &Contract,
        place: usize,
        (given, after): (&Binding, Option<&Key>),
    ) -> impl Iterator<Item = (&'r Key, &'r [Fact])> + use<'r> {
        let keys = contract.commitments[place].create.keys;
        instances_under(&self.verdicts[place], keys, given, after)
            .map(|(key, it)| (key, &it.facts[..]))
    }

    /// The same for the first such instance that is at a stage, with its facts of that stage.
    pub fn next_at(
        &self,
        contract: &Contract,
        (place, stage): (usize, Stage),
        given: &Binding,
        after: Option<&Key>,
    ) -> Option<(&Key, &[Fact])> {
        let at_stage = |facts: &[Fact]| {
            facts.partition_point(|it| it.stage < stage)
                ..facts.partition_point(|it| it.stage <= stage)
        };
        let keys = contract.commitments[place].create.keys;
        let (key, facts) = if RARE.contains(&stage) && !is_within(keys, given.keys()) {
            let prefix = given.prefix(keys);
            let from = after.map_or(Included((place, stage, prefix.clone())), |it| {
                Excluded((place, stage, it.clone()))
            });
            let next = self.rare.range((from, Unbounded)).next();
            let (.., key) =
                next.filter(|it| (it.0, it.1) == (place, stage) && it.2.starts_with(&prefix))?;
            (key, &self.verdicts[place].get(key)?.facts[..])
        } else {
            (self.facts(contract, place, (given, after)))
                .find(|(_, facts)| !at_stage(facts).is_empty())?
        };
        Some((key, &facts[at_stage(facts)]))
    }

    fn matching<'r>(
        &'r self,
        contract: &'r Contract,
        given: &'r Binding,
    ) -> impl Iterator<Item = (usize, &'r Key, &'r Instance)> {
        contract
            .commitments
            .iter()
            .enumerate()
            .flat_map(move |(place, commitment)| {
                let all =
                    instances_under(&self.verdicts[place], commitment.create.keys, given, None);
                all.filter(move |(key, _)| binding_of(contract, commitment, key).matches(given))
                    .map(move |(key, instance)| (place, key, &**instance))
            })
    }

    /// Whether something under these keys is pending, or waits for a deadline.
    pub fn is_open(&self, contract: &Contract, given: &Binding) -> bool {
        self.matching(contract, given).any(|(.., instance)| {
            instance.due.is_some() || instance.facts.iter().any(|it| it.stage == Stage::Pending)
        })
    }

    /// For the keys of an enactment that is retired.
    pub fn forget(&mut self, contract: &Contract, given: &Binding) {
        let found = self
            .matching(contract, given)
            .map(|(place, key, it)| (place, key.clone(), it.due));
        for (place, key, due) in Vec::from_iter(found) {
            self.verdicts[place].remove(&key);
            RARE.iter()
                .for_each(|&stage| _ = self.rare.remove(&(place, stage, key.clone())));
            due.into_iter()
                .for_each(|due| _ = self.dues.remove(&(due, place, key.clone())));
        }
    }

    /// The facts of the instances that differ from those of an earlier copy, as they were and as they are.
    pub fn changes_since(&self, earlier: &Record) -> Vec<(usize, Fact)> {
        use im::ordmap::DiffItem::{Add, Remove, Update};
        let mut changed = Vec::new();
        for (place, (old, new)) in earlier.verdicts.iter().zip(&self.verdicts).enumerate() {
            for difference in old.diff(new) {
                let (one, other) = match difference {
                    Add(_, only) | Remove(_, only) => (only, None),
                    Update { old, new } => (old.1, Some(new.1)),
                };
                let facts = [one].into_iter().chain(other).flat_map(|it| &it.facts);
                changed.extend(facts.map(|fact| (place, fact.clone())));
            }
        }
        changed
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
            since: judge.rows(clause, keys).iter().map(|row| row.time).min(),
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

fn binding_of(contract: &Contract, commitment: &Commitment, key: &Key) -> Binding {
    let mut keys = contract.no_keys();
    (members(commitment.create.keys).zip(key.iter()))
        .for_each(|(at, value)| keys.set(at, value.clone()));
    keys
}

type Facts = SmallVec<[Fact; 4]>;

/// By stage, and then by keys.
fn facts_of(judge: &Judge, commitment: &Commitment, keys: &Binding) -> Facts {
    let mut facts = Facts::new();
    let Some(created) = judge.rows(&commitment.create, keys).pop() else {
        return facts;
    };
    let mut note = |stage, Row { keys, time }, deadline| {
        facts.push(Fact {
            stage,
            keys,
            time,
            deadline,
        })
    };
    note(Stage::Created, created.clone(), None);
    let discharges = judge.rows(&commitment.discharge, keys);
    for row in &discharges {
        let mut row = created.with(row);
        row.keys = row.keys.only(commitment.keys_at(Stage::Discharged));
        note(Stage::Discharged, row, None);
    }
    let detachments = match &commitment.detach {
        Some(detach) => judge.rows(detach, keys),
        None => [created.clone()].into(),
    };
    if let Some(detach) = commitment
        .detach
        .as_ref()
        .filter(|_| detachments.is_empty())
    {
        let expired = judge.once(judge.closing(detach, keys), &created);
        expired
            .into_iter()
            .for_each(|row| note(Stage::Expired, row, None));
    }
    for row in detachments.iter().map(|row| created.with(row)) {
        note(Stage::Detached, row.clone(), None);
        if !discharges.iter().any(|it| it.keys.matches(&row.keys)) {
            let deadline = judge.closing(&commitment.discharge, &row.keys);
            match judge.once(deadline, &row) {
                Some(violated) => note(Stage::Violated, violated, None),
                None => note(Stage::Pending, row, deadline),
            }
        }
    }
    facts.sort_by(|a, b| (a.stage, &a.keys, a.time).cmp(&(b.stage, &b.keys, b.time)));
    facts.dedup_by(|later, first| (later.stage, &later.keys) == (first.stage, &first.keys));
    facts
}

/// Reports how an instance has changed. What has ceased to be pending comes first.
fn compare(place: usize, old: &[Fact], new: &[Fact], news: &mut Vec<News>) {
    let find = |all: &[Fact], fact: &Fact| {
        all.binary_search_by(|it| (it.stage, &it.keys).cmp(&(fact.stage, &fact.keys)))
    };
    let gone = old
        .iter()
        .filter(|it| it.stage == Stage::Pending && find(new, it).is_err());
    news.extend(gone.map(|fact| News::Went(place, fact.clone())));
    for fact in new.iter() {
        match find(old, fact) {
            Err(_) => news.push(News::Came(place, fact.clone())),
            Ok(at) if old[at] != *fact => {
                news.push(News::Changed(place, old[at].clone(), fact.clone()))
            }
            Ok(_) => {}
        }
    }
}
