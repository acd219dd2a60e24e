//! Finds the predicate of a literal, and adds and removes its clauses.

use triomphe::Arc;

use super::accesses;
use super::index::Probe;
use super::predicate::{Clauses, Insert, Predicate};
use super::table::Table;
use crate::compile::{Code, CodeRef};
use crate::footprint::{self, Place, Region, Sight, Use};
use crate::query::{Call, Clause};
use crate::term::{Annotations, Bindings, Term, lone_source};

#[derive(Clone, Default)]
pub(crate) struct BeliefBase(Arc<Contents>);

#[derive(Clone, Default)]
struct Contents {
    table: Table,
    /// Some rule has named an action that can see the goals below the top of a stack.
    observes_goals: bool,
}

/// A clause that a pattern matched. Once any clause has been removed, it only says where to search on.
pub(crate) struct Found {
    predicate: usize,
    rank: i64,
}

impl BeliefBase {
    #[inline(always)]
    fn place_of(&self, literal: &Term) -> Option<usize> {
        self.0.table.place_of(literal)
    }

    #[inline(always)]
    fn at(&self, place: usize) -> &Predicate {
        &self.0.table.all()[place]
    }

    #[inline(always)]
    fn table_mut(&mut self) -> &mut Table {
        &mut Arc::make_mut(&mut self.0).table
    }

    #[inline(always)]
    fn at_mut(&mut self, place: usize) -> &mut Predicate {
        self.table_mut().at_mut(place)
    }

    #[inline]
    fn place_or_add(&mut self, literal: &Term) -> usize {
        (self.place_of(literal)).unwrap_or_else(|| self.table_mut().add(literal))
    }

    /// The predicate with a literal's name, arity, sign and namespace. It may be empty.
    pub fn predicate(&self, literal: &Term) -> Option<&Predicate> {
        accesses::all_like(Use::Read, literal);
        self.place_of(literal).map(|place| self.at(place))
    }

    #[inline(always)]
    fn note_pass(&self, literal: &Term) {
        if footprint::is_recording() {
            accesses::pass(literal, self.predicate(literal).map_or(0, Predicate::len));
        }
    }

    /// Also those that are empty now.
    pub fn all_predicates(&self) -> &[Predicate] {
        self.0.table.all()
    }

    /// Drops the predicates that are empty, unless a copy shares them.
    pub fn shed_spare_room(&mut self) {
        if let Some(own) = Arc::get_mut(&mut self.0) {
            own.table.shed_spare_room();
        }
    }

    /// True only if neither has changed since one was cloned from the other.
    pub(super) fn shares_all_with(&self, other: &BeliefBase) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// The first clause from a rank on that may answer, and the rank of the next that may.
    #[inline(always)]
    pub fn candidates(&mut self, call: Call, from: i64) -> Option<(&Clause, Option<i64>)> {
        if footprint::is_recording() {
            self.note_search(call.literal, call.args, call.bindings);
        }
        let place = self.place_of(call.literal)?;
        if let Clauses::Many(_) = self.at(place).storage() {
            return self.candidates_among_many(place, call, from);
        }
        let Clauses::Few(few) = self.at(place).storage() else {
            return None;
        };
        first_two_among(few, call.args, from)
    }

    #[inline(never)]
    fn candidates_among_many(
        &mut self,
        place: usize,
        call: Call,
        from: i64,
    ) -> Option<(&Clause, Option<i64>)> {
        let source = || {
            let agent = lone_source(call.literal.annots())?;
            call.bindings.deref(agent, call.base).0.as_atom()
        };
        let probe = Probe::new(call.args, source, call.bindings);
        self.search(place, &probe, from, |it| it.may_answer(call.args), true)
    }

    /// Builds an index the first time that one would help.
    #[inline]
    fn ensure_index(&mut self, place: usize, probe: &Probe) {
        if matches!(self.at(place).storage(), Clauses::Many(pages) if pages.lacks_index(probe))
            && let Some(pages) = self.at_mut(place).pages_mut()
        {
            pages.build_index(probe);
        }
    }

    /// See [`super::pages::Pages::search`].
    #[inline]
    fn search(
        &mut self,
        place: usize,
        probe: &Probe,
        from: i64,
        fits: impl Fn(&Clause) -> bool,
        wants_next: bool,
    ) -> Option<(&Clause, Option<i64>)> {
        self.ensure_index(place, probe);
        match self.at(place).storage() {
            Clauses::Many(pages) => pages.search(probe, from, fits, wants_next),
            Clauses::Few(_) => None,
        }
    }

    /// The first clause from a rank on that `fits`, which must be false of all that the probe rules out.
    #[inline]
    fn first_fitting(
        &mut self,
        place: usize,
        probe: impl FnOnce() -> Probe,
        from: i64,
        fits: impl Fn(&Clause) -> bool,
    ) -> Option<&Clause> {
        if let Clauses::Many(_) = self.at(place).storage() {
            return Some(self.search(place, &probe(), from, fits, false)?.0);
        }
        let Clauses::Few(few) = self.at(place).storage() else {
            return None;
        };
        few.iter().find(|it| it.rank >= from && fits(it))
    }

    /// `None` if they are many, and while a footprint is recorded: only a search gets the arguments that it names.
    #[inline(always)]
    pub fn few_clauses(&self, literal: &Term) -> Option<&[Clause]> {
        match self.place_of(literal).map(|place| self.at(place).storage()) {
            _ if footprint::is_recording() => None,
            Some(Clauses::Few(few)) => Some(few),
            Some(Clauses::Many(_)) => None,
            None => Some(&[]),
        }
    }

    pub fn clause_from(&self, literal: &Term, from: i64) -> Option<&Clause> {
        if footprint::is_recording() {
            self.note_search(literal, &[], &Bindings::default());
        }
        self.at(self.place_of(literal)?).first_from(from)
    }

    #[cold]
    fn note_search(&self, literal: &Term, args: &[Term], bindings: &Bindings) {
        accesses::search(literal, 0, args, 0, bindings);
        if let Some(predicate) = self.place_of(literal).map(|place| self.at(place)) {
            accesses::search(literal, predicate.len(), args, 0, bindings);
            if predicate.has_rules() {
                footprint::note_sight(Sight::Rule);
            }
        }
    }

    /// Adds a fact, or more annotations to it. Gives the annotations that are new, if any are.
    pub fn add(
        &mut self,
        literal: &Term,
        annots: Annotations,
        insert: Insert,
    ) -> Option<Annotations> {
        accesses::one(Use::Write, literal);
        let at = self.place_or_add(literal);
        let Some(held) = self.at(at).fact(literal) else {
            self.at_mut(at)
                .insert(Clause::fact(literal.clone(), annots.clone()), insert);
            return Some(annots);
        };
        let new = annots.without(&held.annots);
        if new.is_empty() {
            return None;
        }
        let (rank, merged) = (held.rank, held.annots.union(&new));
        self.at_mut(at).set_annots(rank, merged);
        Some(new)
    }

    /// `code` is what `reference` refers to.
    pub fn add_rule(&mut self, reference: CodeRef, code: &Code, insert: Insert) {
        let Some(clause) = Clause::rule(reference, code) else {
            return;
        };
        footprint::note(Use::Write, || Place::whole(Region::Agent));
        let at = self.place_or_add(&clause.head);
        self.at_mut(at).insert(clause, insert);
        Arc::make_mut(&mut self.0).observes_goals |= code.observes_goals;
    }

    pub fn observes_goals(&self) -> bool {
        self.0.observes_goals
    }

    /// The first fact after `previous` that unifies with the pattern and has the annotations wanted.
    /// The bindings are kept. The pattern's own annotations are ignored.
    pub fn find(
        &mut self,
        pattern: &Term,
        wanted: &Annotations,
        previous: Option<&Found>,
        bindings: &mut Bindings,
    ) -> Option<Found> {
        let is_fact = |clause: &Clause| clause.rule.is_none();
        self.find_clause(pattern, wanted, previous, is_fact, bindings)
    }

    /// The same, among the facts and rules that `is_eligible` lets through.
    #[inline]
    pub fn find_clause(
        &mut self,
        pattern: &Term,
        wanted: &Annotations,
        previous: Option<&Found>,
        is_eligible: impl Fn(&Clause) -> bool,
        bindings: &mut Bindings,
    ) -> Option<Found> {
        let args = pattern.args();
        if footprint::is_recording() {
            self.note_search(pattern, args, bindings);
        }
        let (predicate, mark) = (self.place_of(pattern)?, bindings.mark());
        let mut from = previous.map_or(i64::MIN, |found| found.rank + 1);
        loop {
            let probe = || Probe::new(args, || wanted.lone_source(), bindings);
            let fits = |clause: &Clause| clause.resembles(args) && is_eligible(clause);
            let clause = self.first_fitting(predicate, probe, from, fits)?;
            let (base, rank) = (bindings.allocate(clause.vars), clause.rank);
            if bindings.unify_all(args, 0, clause.head.args(), base)
                && clause.annots.cover_set(base, wanted, bindings)
            {
                return Some(Found { predicate, rank });
            }
            bindings.undo(mark);
            from = rank + 1;
        }
    }

    /// Swaps a literal with the only fact of its predicate, if that has exactly these annotations.
    #[inline]
    pub fn exchange(&mut self, literal: &mut Term, annots: &Annotations) -> bool {
        let Some(place) = self.place_of(literal) else {
            return false;
        };
        self.at_mut(place).exchange(literal, annots)
    }

    /// Puts a fact in the place of another of the same predicate, and with its annotations.
    pub fn replace(&mut self, old: &Term, new: &Term) {
        if let Some(found) = self.exactly(old, &Annotations::default())
            && let Some(clause) = self.remove(&found)
        {
            let at = self.place_or_add(new);
            if self.at(at).fact(new).is_none() {
                let clause = Clause::fact(new.clone(), clause.annots);
                self.at_mut(at).insert_at(clause, found.rank);
            }
        }
    }

    /// The fact with exactly this literal, if it has these annotations.
    #[inline]
    pub fn exactly(&self, literal: &Term, annots: &Annotations) -> Option<Found> {
        accesses::one(Use::Read, literal);
        let predicate = self.place_of(literal)?;
        let fact = self.at(predicate).fact(literal)?;
        let rank = fact.rank;
        fact.annots
            .include(annots)
            .then_some(Found { predicate, rank })
    }

    /// The first fact or rule of a literal's predicate that has these annotations.
    #[inline]
    pub fn first_like(&mut self, literal: &Term, annots: &Annotations) -> Option<Found> {
        self.note_pass(literal);
        let predicate = self.place_of(literal)?;
        let has_them = |clause: &Clause| clause.annots.include(annots);
        // Mostly the very first has them, which is worth no index.
        let rank = match self.at(predicate).first_from(i64::MIN)? {
            first if has_them(first) => first.rank,
            _ => {
                let probe = || Probe::new(&[], || annots.lone_source(), &Bindings::default());
                self.first_fitting(predicate, probe, i64::MIN, has_them)?
                    .rank
            }
        };
        Some(Found { predicate, rank })
    }

    /// The first rule with exactly this head whose code `is_it` picks.
    pub fn rule(&self, head: &Term, is_it: impl Fn(&CodeRef) -> bool) -> Option<Found> {
        let predicate = self.place_of(head)?;
        let is_it = |clause: &Clause| clause.rule.as_ref().is_some_and(&is_it);
        let rank = self.at(predicate).with_head(head, is_it)?.rank;
        Some(Found { predicate, rank })
    }

    pub fn rules_like(&self, literal: &Term) -> impl Iterator<Item = &CodeRef> + use<'_> {
        let predicate = self
            .place_of(literal)
            .map(|index| self.at(index))
            .filter(|predicate| predicate.has_rules());
        predicate
            .into_iter()
            .flat_map(Predicate::clauses)
            .filter_map(|clause| clause.rule.as_ref())
    }

    /// The same, but it may leave out those whose head cannot unify with the literal.
    pub fn rules_for(&self, literal: &Term) -> Vec<&CodeRef> {
        let predicate = self.place_of(literal).map(|index| self.at(index));
        match predicate
            .filter(|it| it.has_rules())
            .map(Predicate::storage)
        {
            Some(Clauses::Many(pages)) => (pages.matching(&probe_of(literal)))
                .filter_map(|clause| clause.rule.as_ref())
                .collect(),
            _ => self.rules_like(literal).collect(),
        }
    }

    pub fn remove(&mut self, found: &Found) -> Option<Clause> {
        let clause = self
            .table_mut()
            .remove_clause(found.predicate, found.rank)?;
        match clause.rule {
            Some(_) => footprint::note(Use::Write, || Place::whole(Region::Agent)),
            None => accesses::one(Use::Write, &clause.head),
        }
        Some(clause)
    }

    /// Takes annotations from a fact. The fact itself goes with its last source, and a rule at once.
    /// Gives the literal, and all its annotations if it is gone.
    pub fn strip(
        &mut self,
        found: &Found,
        annots: &Annotations,
    ) -> Option<(Term, Option<Annotations>)> {
        let clause = self.at(found.predicate).get(found.rank)?;
        let left = clause.annots.without(annots);
        if !left.has_source() || clause.rule.is_some() {
            return self
                .remove(found)
                .map(|clause| (clause.head, Some(clause.annots)));
        }
        let literal = clause.head.clone();
        accesses::one(Use::Write, &literal);
        self.at_mut(found.predicate).set_annots(found.rank, left);
        Some((literal, None))
    }

    pub fn has_clause_in(&self, namespace: &Term) -> bool {
        footprint::note_sight(Sight::Everything);
        self.0.table.has_clause_in(namespace)
    }

    /// Those that hold something, in the order of their names: the order of arrival leaves no mark.
    pub fn predicates(&self) -> Vec<&Predicate> {
        footprint::note_sight(Sight::Everything);
        let mut all: Vec<&Predicate> = self
            .all_predicates()
            .iter()
            .filter(|predicate| predicate.len() > 0)
            .collect();
        all.sort_by_cached_key(|predicate| predicate.sample());
        all
    }

    pub fn clauses(&self) -> impl Iterator<Item = &Clause> {
        self.predicates().into_iter().flat_map(Predicate::clauses)
    }

    /// With their annotations.
    pub fn facts(&self) -> impl Iterator<Item = Term> {
        self.clauses()
            .filter(|clause| clause.rule.is_none())
            .map(Clause::annotated)
    }

    /// Builds the index that [`BeliefBase::clauses_for`] would use.
    pub fn prepare_for(&mut self, pattern: &Term) {
        if let Some(place) = self.place_of(pattern) {
            self.ensure_index(place, &probe_of(pattern));
        }
    }

    /// Among them are all the facts and rules whose head unifies with a literal, in order.
    pub fn clauses_for(&self, pattern: &Term) -> Vec<&Clause> {
        self.note_pass(pattern);
        match self.predicate(pattern).map(Predicate::storage) {
            Some(Clauses::Few(few)) => few.iter().collect(),
            Some(Clauses::Many(pages)) => pages.matching(&probe_of(pattern)).collect(),
            None => Vec::new(),
        }
    }

    /// The facts and rules that share a literal's name, arity, sign and namespace.
    pub fn clauses_like(&self, literal: &Term) -> impl Iterator<Item = &Clause> + use<'_> {
        self.note_pass(literal);
        self.predicate(literal)
            .into_iter()
            .flat_map(Predicate::clauses)
    }
}

#[inline(never)]
fn first_two_among<'c>(
    few: &'c [Clause],
    args: &[Term],
    from: i64,
) -> Option<(&'c Clause, Option<i64>)> {
    let mut first = None;
    for clause in few {
        if clause.rank >= from && clause.may_answer(args) {
            match first {
                None => first = Some(clause),
                Some(first) => return Some((first, Some(clause.rank))),
            }
        }
    }
    Some((first?, None))
}

/// Every variable counts as unbound.
fn probe_of(pattern: &Term) -> Probe {
    Probe::new(pattern.args(), || None, &Bindings::default())
}
