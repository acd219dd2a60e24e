//! Applies the lints that need the whole system.

use rustc_hash::{FxHashMap, FxHashSet};

use super::code::Unit;
use super::evidence::Evidence;
use super::flow::Outside;
use super::{Finding, beliefs, comparisons, mail, steps, triggers};
use crate::syntax::asl::Clause;
use crate::term::is_in_std;

/// A file, and where a clause starts in it.
type Place<'u> = (&'u str, usize);

fn place_of(clause: &Clause) -> Place<'_> {
    (&clause.span.source.name, clause.span.range().start)
}

/// Findings that stand unless other lints have said more about the same thing.
pub(super) struct Suspects {
    found: Vec<Finding>,
    idle: Option<Finding>,
}

pub(super) fn check(units: &[Unit], outside: &Outside) -> Suspects {
    let evidence = Evidence::of(units, outside);
    let mut found: Vec<(Finding, Place, FxHashSet<usize>)> = Vec::new();
    let mut by_place = FxHashMap::default();
    let is_own = |file: &str| !is_in_std(file);
    for sight in (evidence.sights.iter()).filter(|it| is_own(&it.clause.span.source.name)) {
        let finding = beliefs::check(&evidence, sight)
            .or_else(|| mail::check(&evidence, sight))
            .or_else(|| triggers::check(&evidence, sight))
            .or_else(|| triggers::unmatched(&evidence, sight))
            .or_else(|| steps::action(&evidence, sight))
            .or_else(|| comparisons::check(&evidence, sight));
        let Some(finding) = finding else { continue };
        let place = finding.diagnostic.span().map(|span| format!("{span:?}"));
        let at = *by_place.entry(place).or_insert(found.len());
        if at == found.len() {
            found.push((finding, place_of(sight.clause), FxHashSet::default()));
        }
        found[at].2.insert(sight.unit);
    }
    // Code that several programs share is right if it makes sense in any of them.
    let mut sharers = FxHashMap::from_iter(
        found
            .iter()
            .map(|(_, place, _)| (*place, FxHashSet::default())),
    );
    for (at, unit) in units.iter().enumerate() {
        for clause in unit.clauses() {
            sharers
                .entry(place_of(clause))
                .and_modify(|all| all.extend([at]));
        }
    }
    found.retain(|(_, place, units)| units.len() == sharers[place].len());
    Suspects {
        found: found.into_iter().map(|(finding, ..)| finding).collect(),
        idle: triggers::idle_system(&evidence),
    }
}

impl Suspects {
    /// One slip gets one warning.
    pub fn add_to(mut self, findings: &mut Vec<Finding>, loads_cleanly: bool) {
        let line = |finding: &Finding| finding.diagnostic.span().map(ToString::to_string);
        let taken = FxHashSet::from_iter(findings.iter().filter_map(line));
        (self.found).retain(|finding| line(finding).is_none_or(|line| !taken.contains(&line)));
        // Where two places do not fit, both may be reported. The one that has an edit is kept.
        self.found
            .sort_by_key(|finding| finding.diagnostic.remedy.is_none());
        let mut pairs = FxHashSet::default();
        for finding in self.found {
            let ends = Vec::from_iter(
                finding
                    .diagnostic
                    .labels
                    .iter()
                    .map(|(span, _)| span.to_string()),
            );
            let is_echo =
                matches!(&ends[..], [own, other] if pairs.contains(&[other.clone(), own.clone()]));
            pairs.extend(<[String; 2]>::try_from(ends));
            findings.extend((!is_echo).then_some(finding));
        }
        if findings.is_empty() && loads_cleanly {
            findings.extend(self.idle);
        }
    }
}
