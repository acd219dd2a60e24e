//! The stages that one instance is at, and how they differ from those that it was at.

use std::cmp::Ordering;

use super::keys::Binding;
use crate::syntax::cupid::Stage;
use crate::term::{Span, Term};

/// Times are milliseconds since 1970.
#[derive(Clone, Debug, PartialEq, Hash)]
pub(crate) struct Fact {
    pub stage: Stage,
    pub keys: Binding,
    pub time: u64,
    /// Of what is pending: when it will be violated, unless a message comes.
    pub deadline: Option<u64>,
}

/// Each but the last is about the commitment at some place in the contract.
pub(crate) enum News {
    Came(usize, Fact),
    Went(usize, Fact),
    /// What is pending has another deadline: as it was, and as it is.
    Changed(usize, Fact, Fact),
    /// The parameter that is written here has this value, and should count milliseconds.
    Unreadable(Span, Term),
}

/// All under one binding of the keys of `create`. Most facts have no other keys, and so need only their times.
#[derive(Clone, Default, PartialEq, Hash)]
pub(super) struct Facts {
    /// A bit for each stage that has any fact.
    stages: u8,
    /// Those of them whose one fact has no other keys.
    whole: u8,
    times: [u64; 6],
    deadline: Option<u64>,
    /// The facts that have other keys, in order.
    parts: Vec<Fact>,
}

fn order(one: &Fact, other: &Fact) -> Ordering {
    (one.stage, &one.keys).cmp(&(other.stage, &other.keys))
}

impl Facts {
    #[inline]
    pub fn stages(&self) -> u8 {
        self.stages
    }

    /// `part` has the keys, if there are more than those of `create`. [`Facts::finish`] must follow.
    #[inline(always)]
    pub fn add(&mut self, stage: Stage, part: Option<Binding>, time: u64, deadline: Option<u64>) {
        self.stages |= stage.bit();
        if let Some(keys) = part {
            self.parts.push(Fact {
                stage,
                keys,
                time,
                deadline,
            });
        } else if self.whole & stage.bit() == 0 || time < self.times[stage as usize] {
            (self.whole, self.times[stage as usize]) = (self.whole | stage.bit(), time);
            self.deadline = deadline.or(self.deadline);
        }
    }

    /// Of a fact that has been added twice, keeps the earlier.
    #[inline]
    pub fn finish(&mut self) {
        if self.parts.len() > 1 {
            self.parts
                .sort_by(|a, b| order(a, b).then(a.time.cmp(&b.time)));
            self.parts
                .dedup_by(|later, first| order(later, first).is_eq());
        }
    }

    /// `own` has the keys of `create`.
    pub fn at(&self, stage: Stage, own: &Binding) -> impl Iterator<Item = Fact> + use<'_> {
        let whole = (self.whole & stage.bit() != 0).then(|| Fact {
            stage,
            keys: own.clone(),
            time: self.times[stage as usize],
            deadline: self.deadline.filter(|_| stage == Stage::Pending),
        });
        let parts = &self.parts[self.parts.partition_point(|it| it.stage < stage)..];
        (whole.into_iter()).chain(
            parts
                .iter()
                .take_while(move |it| it.stage == stage)
                .cloned(),
        )
    }

    /// By stage, and then by keys.
    pub fn all(&self, own: &Binding) -> Vec<Fact> {
        Vec::from_iter(Stage::ALL.into_iter().flat_map(|stage| self.at(stage, own)))
    }

    /// Reports the changes to the wanted stages. What has ceased to be pending comes first.
    #[inline]
    pub fn report_since(
        &self,
        old: &Facts,
        (place, own): (usize, &Binding),
        wanted: u8,
        news: &mut Vec<News>,
    ) {
        let wanted = wanted & (self.stages | old.stages);
        if wanted != 0 {
            self.compare(old, (place, own), wanted, news);
        }
    }

    fn compare(
        &self,
        old: &Facts,
        (place, own): (usize, &Binding),
        wanted: u8,
        news: &mut Vec<News>,
    ) {
        if wanted & old.stages & Stage::Pending.bit() != 0 {
            let gone = old
                .at(Stage::Pending, own)
                .filter(|it| self.find(it).is_none());
            news.extend(gone.map(|fact| News::Went(place, fact)));
        }
        for stage in Stage::ALL
            .into_iter()
            .filter(|it| wanted & self.stages & it.bit() != 0)
        {
            for fact in self.at(stage, own) {
                match old.find(&fact) {
                    None => news.push(News::Came(place, fact)),
                    Some(times) if times == (fact.time, fact.deadline) => {}
                    Some((time, deadline)) => {
                        let old = Fact {
                            time,
                            deadline,
                            ..fact.clone()
                        };
                        news.push(News::Changed(place, old, fact))
                    }
                }
            }
        }
    }

    /// The time and the deadline of its fact with the same stage and keys.
    fn find(&self, fact: &Fact) -> Option<(u64, Option<u64>)> {
        if self.whole & fact.stage.bit() != 0 {
            let deadline = self.deadline.filter(|_| fact.stage == Stage::Pending);
            return Some((self.times[fact.stage as usize], deadline));
        }
        let found = &self.parts[self.parts.binary_search_by(|it| order(it, fact)).ok()?];
        Some((found.time, found.deadline))
    }
}
