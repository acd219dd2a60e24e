//! The times at which things may still happen, as bounds on their differences: a zone of a timed automaton.

/// In microseconds.
pub(super) type Duration = i64;

/// A variable of a zone, and a fixed time after it. Only mail with a delay needs a variable of its own.
#[derive(Clone, Copy)]
pub(super) struct Moment {
    variable: usize,
    offset: Duration,
}

/// Every bound is as tight as the others allow, so that equal zones have equal bounds.
#[derive(Clone)]
pub(super) struct Zone {
    variables: usize,
    /// In row `a` and column `b`, the most that `a - b` can be.
    bounds: Vec<Duration>,
}

impl Moment {
    /// When the zone was made.
    pub const ORIGIN: Moment = Moment {
        variable: 0,
        offset: 0,
    };

    pub fn plus(self, time: Duration) -> Moment {
        Moment {
            offset: self.offset.saturating_add(time),
            ..self
        }
    }
}

impl Default for Zone {
    fn default() -> Zone {
        Zone {
            variables: 1,
            bounds: vec![0],
        }
    }
}

impl Zone {
    fn bound(&self, a: usize, b: usize) -> Duration {
        self.bounds[a * self.variables + b]
    }

    /// The most by which `a` can come after `b`. It is negative if `a` must come first.
    pub fn most_after(&self, a: Moment, b: Moment) -> Duration {
        self.bound(a.variable, b.variable)
            .saturating_add(a.offset.saturating_sub(b.offset))
    }

    /// Whether every moment has one possible time.
    pub fn is_point(&self) -> bool {
        self.variables == 1
    }

    /// A new moment, anywhere from `earliest` to `latest`, which must be in this order.
    pub fn between(&mut self, earliest: Moment, latest: Moment) -> Moment {
        if self.most_after(latest, earliest) <= 0 {
            return earliest;
        }
        let (new, at) = (self.variables, |variable| Moment {
            variable,
            offset: 0,
        });
        let bound = |a, b| match (a == new, b == new) {
            (true, true) => 0,
            (true, false) => self.most_after(latest, at(b)),
            (false, true) => self.most_after(at(a), earliest),
            (false, false) => self.bound(a, b),
        };
        let pairs = (0..=new).flat_map(|a| (0..=new).map(move |b| (a, b)));
        self.bounds = pairs.map(|(a, b)| bound(a, b)).collect();
        self.variables += 1;
        at(new)
    }

    /// Keeps only the times at which `first` comes no later than `second`. False, with no change, if there are none.
    pub fn order(&mut self, first: Moment, second: Moment) -> bool {
        if self.most_after(second, first) < 0 {
            return false;
        }
        if self.most_after(first, second) > 0 {
            let most = second.offset.saturating_sub(first.offset);
            for a in 0..self.variables {
                let to_second = self.bound(a, first.variable).saturating_add(most);
                for b in 0..self.variables {
                    let through = to_second.saturating_add(self.bound(second.variable, b));
                    let bound = &mut self.bounds[a * self.variables + b];
                    *bound = through.min(*bound);
                }
            }
        }
        true
    }

    /// Forgets the variables that none of these moments uses, and renumbers the others in them.
    pub fn keep_only<'m>(&mut self, moments: impl Iterator<Item = &'m mut Moment>) {
        if self.is_point() {
            return;
        }
        let mut kept = vec![0];
        for moment in moments {
            let known = kept.iter().position(|old| *old == moment.variable);
            kept.extend(known.is_none().then_some(moment.variable));
            moment.variable = known.unwrap_or(kept.len() - 1);
        }
        let pairs = kept.iter().flat_map(|&a| kept.iter().map(move |&b| (a, b)));
        self.bounds = pairs.map(|(a, b)| self.bound(a, b)).collect();
        self.variables = kept.len();
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Default::default() })]

        /// With whole bounds, the extremes of a zone are whole times, so those can be listed.
        #[test]
        fn its_bounds_are_those_of_all_possible_times(
            steps in prop::collection::vec((any::<bool>(), 0..9_usize, 0..9_usize, 0..3_i64, 0..4_i64), 1..9),
        ) {
            let (mut zone, mut moments, mut worlds) = (Zone::default(), vec![Moment::ORIGIN], vec![vec![0]]);
            for (is_new, a, b, least, more) in steps {
                let (a, b) = (a % moments.len(), b % moments.len());
                if is_new {
                    moments.push(zone.between(moments[a].plus(least), moments[a].plus(least + more)));
                    let longer = |times: &Vec<i64>, wait| [&times[..], &[times[a] + wait]].concat();
                    worlds = worlds.iter().flat_map(|times| (least..=least + more).map(|wait| longer(times, wait))).collect();
                } else {
                    let is_possible = worlds.iter().any(|times| times[a] <= times[b]);
                    prop_assert_eq!(zone.order(moments[a], moments[b]), is_possible);
                    worlds.retain(|times| times[a] <= times[b] || !is_possible);
                }
            }
            let kept = moments.len() / 2;
            zone.keep_only(moments[kept..].iter_mut());
            for (a, b) in (kept..moments.len()).flat_map(|a| (kept..moments.len()).map(move |b| (a, b))) {
                let most = worlds.iter().map(|times| times[a] - times[b]).max();
                prop_assert_eq!(Some(zone.most_after(moments[a], moments[b])), most);
            }
        }
    }
}
