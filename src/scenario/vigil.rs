//! Tries an invariant again only as far as the beliefs that have changed can affect it.

use super::doubts::{Dependencies, Doubt};
use super::question::{Observer, Question};
use crate::agent::Believer;
use crate::syntax::Diagnostic;
use crate::term::{Sym, Term};
use crate::world::World;

#[derive(Clone, Default)]
pub(super) struct Vigil {
    /// The agents that invariants read, as they were at the last check.
    believers: Vec<Believer>,
    /// For each invariant that has been tried under the present code: what it reads, if that is only beliefs.
    dependencies: Vec<Option<Dependencies>>,
    /// Since the check before that, each with its agent.
    changes: Vec<(Sym, Term)>,
    has_asked: bool,
}

impl Vigil {
    /// Begins a check, in which each invariant must be tried, in order.
    pub fn catch_up(&mut self, observer: &Observer) {
        self.changes.clear();
        for earlier in std::mem::take(&mut self.believers) {
            let now = observer.agent(earlier.name()).ok().map(Believer::of);
            let Some((changes, now)) = now.and_then(|it| Some((it.changes_since(&earlier)?, it)))
            else {
                return *self = Vigil::default();
            };
            (self.changes).extend(changes.into_iter().map(|it| (now.name().clone(), it)));
            self.believers.push(now);
        }
    }

    /// Whether the invariant of this number holds. `None` if it is as it was.
    pub fn verdict(
        &mut self,
        observer: &Observer,
        (number, has_held): (usize, bool),
        agent: Option<&Sym>,
        question: &Question,
    ) -> Option<Result<bool, Diagnostic>> {
        let doubt = match self.dependencies.get(number) {
            Some(Some(dependencies)) => dependencies.doubt_after(&self.changes),
            Some(None) => return Some(observer.holds(agent, question)),
            None => {
                self.watch(
                    observer,
                    Dependencies::of(observer, agent, &question.formula),
                );
                return Some(observer.holds(agent, question));
            }
        };
        let observer = observer.asking(&self.believers);
        let is_refuted =
            |case: &Term| observer.holds(None, &Question::new(case.clone())) == Ok(false);
        self.has_asked |= !matches!(doubt, Doubt::None);
        match doubt {
            Doubt::None => None,
            Doubt::Cases(cases) if has_held && cases.iter().all(is_refuted) => None,
            Doubt::Cases(_) | Doubt::Whole => Some(observer.holds(agent, question)),
        }
    }

    fn watch(&mut self, observer: &Observer, dependencies: Option<Dependencies>) {
        for name in dependencies.iter().flat_map(Dependencies::agents) {
            if self.believers.iter().all(|other| other.name() != name) {
                self.believers
                    .extend(observer.agent(name).map(Believer::of));
            }
        }
        self.dependencies.push(dependencies);
    }

    /// Ends a check. An index that only invariants need would otherwise be built anew for each.
    pub fn leave_indexes(&mut self, world: &mut World) {
        if std::mem::take(&mut self.has_asked) {
            for believer in &self.believers {
                if let Some(agent) = world.resident_mut(believer.name()) {
                    believer.leave_indexes_to(agent);
                }
            }
        }
    }
}
