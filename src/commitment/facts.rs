//! The stages that a commitment is at under one binding of keys, and how they differ from those that it was at.

use super::keys::Binding;
use crate::syntax::cupid::Stage;
use crate::term::{Span, Term};

/// Times are milliseconds since 1970.
#[derive(Clone, Debug, PartialEq)]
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

/// Without their keys, which are the same for all.
#[derive(Clone, Default, PartialEq, Hash)]
pub(super) struct Facts {
    /// A bit for each.
    stages: u8,
    times: [u64; 6],
    pub deadline: Option<u64>,
}

impl Facts {
    #[inline]
    pub fn stages(&self) -> u8 {
        self.stages
    }

    #[inline]
    pub fn add(&mut self, stage: Stage, time: u64) {
        (self.stages, self.times[stage as usize]) = (self.stages | stage.bit(), time);
    }

    #[inline]
    pub fn time(&self, stage: Stage) -> Option<u64> {
        (self.stages & stage.bit() != 0).then_some(self.times[stage as usize])
    }

    pub fn at(&self, stage: Stage, keys: &Binding) -> Option<Fact> {
        self.time(stage).map(|time| Fact {
            stage,
            keys: keys.clone(),
            time,
            deadline: self.deadline.filter(|_| stage == Stage::Pending),
        })
    }

    /// By stage.
    pub fn all(&self, keys: &Binding) -> Vec<Fact> {
        Vec::from_iter(
            Stage::ALL
                .into_iter()
                .filter_map(|stage| self.at(stage, keys)),
        )
    }

    /// Reports the changes to the wanted stages. That it has ceased to be pending comes first.
    pub fn report_since(
        &self,
        old: &Facts,
        (place, keys): (usize, &Binding),
        wanted: u8,
        news: &mut Vec<News>,
    ) {
        if wanted & old.stages & !self.stages & Stage::Pending.bit() != 0 {
            news.extend(
                old.at(Stage::Pending, keys)
                    .map(|fact| News::Went(place, fact)),
            );
        }
        let stages = Stage::ALL
            .into_iter()
            .filter(|stage| wanted & stage.bit() != 0);
        for fact in stages.filter_map(|stage| self.at(stage, keys)) {
            match old.at(fact.stage, keys) {
                None => news.push(News::Came(place, fact)),
                Some(old) if old != fact => news.push(News::Changed(place, old, fact)),
                Some(_) => {}
            }
        }
    }
}
