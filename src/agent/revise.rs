//! Fits an agent, stored or running, to a program that may have been edited since.
//!
//! A state refers to the program's plans and rules by position. Those that are still written the same
//! get their new position. An intention inside any other plan goes on with the text that it started with.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::beliefs::{BeliefBase, Clause, Place};
use super::code::{Code, CodeRef, Entry, Library, label_key};
use super::cycle::Run;
use super::{Agent, Host, Program, State, Workspace};
use crate::protocol::adapter::{Adapter, Signature};
use crate::term::{Annotations, Kind, Term};

/// What a stored state needs to know of the program that it ran.
#[derive(Serialize, Deserialize)]
pub(crate) struct Outline {
    code: Vec<Term>,
    /// One literal for each predicate that has initial facts.
    initial: Vec<Term>,
    /// The `plays` beliefs.
    casting: Vec<Term>,
    pub(super) protocols: Vec<Signature>,
}

impl Program {
    pub fn outline(&self) -> Outline {
        let predicates = self.beliefs.predicates().into_iter();
        let with_facts =
            predicates.filter(|predicate| predicate.find(|clause| clause.rule.is_none()).is_some());
        Outline {
            code: self.code.iter().map(|code| code.term.clone()).collect(),
            initial: with_facts
                .map(|predicate| predicate.sample.clone())
                .collect(),
            casting: self
                .roles
                .iter()
                .flat_map(|roles| roles.casting())
                .collect(),
            protocols: self.adapters().iter().map(Adapter::signature).collect(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.code.is_empty() && self.beliefs.clauses().next().is_none()
    }

    pub fn adapters(&self) -> &[Adapter] {
        self.roles.as_ref().map_or(&[], |roles| &roles.adapters)
    }
}

impl Agent {
    /// Takes the plans and rules of a program that was loaded again, in place of all that it has.
    pub fn take_code_of(&mut self, program: Arc<Program>, host: &dyn Host) -> Result<(), String> {
        let outline = self.program.outline();
        // With no old code kept, what the agent had removed comes back too.
        let (positions, kept) = (vec![None; outline.code.len()], BTreeSet::new());
        let revision = Revision {
            positions,
            kept,
            ..Revision::new(&outline, program)
        };
        let facts = self
            .state
            .beliefs
            .clauses()
            .filter(|clause| clause.rule.is_none());
        self.state.beliefs = revision.beliefs(facts.cloned().collect())?;
        self.state.library = None;
        revision.plans(&mut self.state)?;
        self.program = revision.program;
        Run::new(self, host, &mut Workspace::default()).index_waits_anew();
        Ok(())
    }
}

/// How a program differs from an outline.
pub(crate) struct Revision<'o> {
    pub(super) outline: &'o Outline,
    pub(super) program: Arc<Program>,
    /// The new position of each old plan and rule.
    positions: Vec<Option<u32>>,
    /// The new positions that are among those.
    kept: BTreeSet<u32>,
    /// Initial facts of predicates that had none, and new `plays` beliefs.
    new_facts: Vec<Term>,
    old_casting: BTreeSet<Term>,
}

/// Made-up labels are numbered by position too.
fn without_made_label(code: &Term) -> Term {
    match code
        .args()
        .first()
        .filter(|_| code.kind() == Some(Kind::Plan))
    {
        Some(label)
            if label
                .name()
                .is_some_and(|name| name.as_str().starts_with("p__")) =>
        {
            code.edited(|plan| plan.args[0] = Term::atom("").with_annots(label.annots().clone()))
        }
        _ => code.clone(),
    }
}

impl<'o> Revision<'o> {
    pub fn new(outline: &'o Outline, program: Arc<Program>) -> Revision<'o> {
        let mut by_text: BTreeMap<Term, VecDeque<u32>> = BTreeMap::new();
        for (position, code) in (0..).zip(&program.code) {
            by_text
                .entry(without_made_label(&code.term))
                .or_default()
                .push_back(position);
        }
        let position = |old: &Term| by_text.get_mut(&without_made_label(old))?.pop_front();
        let positions: Vec<Option<u32>> = outline.code.iter().map(position).collect();

        let now = program.outline();
        let [before, after] = [&outline.casting, &now.casting].map(BTreeSet::from_iter);
        let initial = BTreeSet::from_iter(&outline.initial);
        let new_predicates = now
            .initial
            .iter()
            .filter(|sample| !initial.contains(sample));
        let new_clauses = new_predicates.flat_map(|sample| program.beliefs.clauses_like(sample));
        let mut new_facts: Vec<Term> = new_clauses
            .filter(|clause| clause.rule.is_none())
            .map(Clause::annotated)
            .collect();
        new_facts.extend(
            now.casting
                .iter()
                .filter(|plays| !before.contains(plays))
                .cloned(),
        );
        let old_casting = before
            .difference(&after)
            .map(|plays| plays.without_annots())
            .collect();
        let kept = positions.iter().flatten().copied().collect();
        Revision {
            outline,
            program,
            positions,
            kept,
            new_facts,
            old_casting,
        }
    }

    fn position(&self, old: u32) -> Result<Option<u32>, String> {
        self.positions
            .get(old as usize)
            .copied()
            .ok_or_else(|| "it refers to a plan that never was".into())
    }

    fn is_new(&self, code: &CodeRef) -> bool {
        matches!(code, CodeRef::Program(position) if !self.kept.contains(position))
    }

    /// The stored clauses, with the program's rules as they are now.
    pub(super) fn beliefs(&self, stored: Vec<Clause>) -> Result<BeliefBase, String> {
        let mut clauses = Vec::with_capacity(stored.len());
        for mut clause in stored
            .into_iter()
            .filter(|clause| !self.old_casting.contains(&clause.head))
        {
            if let Some(CodeRef::Program(position)) = &mut clause.rule {
                let Some(new) = self.position(*position)? else {
                    continue;
                };
                *position = new;
            }
            clauses.push(clause);
        }
        let written = |clause: &Clause| match clause.rule {
            Some(CodeRef::Program(position)) => Some(position),
            _ => None,
        };
        let is_new = |clause: &&Clause| clause.rule.as_ref().is_some_and(|rule| self.is_new(rule));
        clauses.extend(self.program.beliefs.clauses().filter(is_new).cloned());
        // The program's rules answer in the order in which they are now written.
        let places: Vec<usize> = (0..clauses.len())
            .filter(|&at| written(&clauses[at]).is_some())
            .collect();
        let mut by_predicate: BTreeMap<Option<u32>, Vec<usize>> = BTreeMap::new();
        for at in places {
            by_predicate
                .entry(self.program.beliefs.place_of(&clauses[at].head))
                .or_default()
                .push(at);
        }
        for places in by_predicate.values() {
            let mut rules: Vec<Clause> = places.iter().map(|&at| clauses[at].clone()).collect();
            rules.sort_by_key(written);
            places
                .iter()
                .zip(rules)
                .for_each(|(&at, rule)| clauses[at] = rule);
        }
        let mut beliefs = BeliefBase::from(clauses);
        for fact in &self.new_facts {
            let (literal, annots) = Annotations::split(fact.clone());
            beliefs.add(&literal, annots.or_own(), Place::Last);
        }
        Ok(beliefs)
    }

    /// Gives the number of intentions that are inside a plan which the program no longer has.
    pub(super) fn plans(&self, state: &mut State) -> Result<usize, String> {
        let (mut outdated, mut compiled) = (0, BTreeMap::new());
        for id in state.intentions.ids() {
            let mut is_outdated = false;
            for frame in &mut state.intentions[id].frames {
                let CodeRef::Program(old) = frame.plan else {
                    continue;
                };
                frame.plan = self
                    .position(old)?
                    .map(CodeRef::Program)
                    .unwrap_or_else(|| {
                        is_outdated = true;
                        let compile = || Code::made(&self.outline.code[old as usize]);
                        CodeRef::Made(compiled.entry(old).or_insert_with(compile).clone())
                    });
            }
            outdated += usize::from(is_outdated);
        }
        if let Some(stored) = state.library.take() {
            state.library = Some(Arc::new(self.library(&stored)?));
        }
        Ok(outdated)
    }

    /// The program's plans as they are now, without those that the agent removed and with those it added.
    fn library(&self, stored: &Library) -> Result<Library, String> {
        // Each added plan stays behind the nearest of the program's that is still there.
        let (mut held, mut added, mut anchor) =
            (BTreeSet::new(), BTreeMap::<_, Vec<Entry>>::new(), None);
        let last_written = stored
            .entries()
            .iter()
            .rposition(|entry| matches!(entry.code, CodeRef::Program(_)));
        for (at, entry) in stored.entries().iter().enumerate() {
            match entry.code {
                CodeRef::Program(old) => {
                    anchor = self.position(old)?.or(anchor);
                    held.extend(self.position(old)?);
                }
                CodeRef::Made(_) if Some(at) > last_written => {
                    added.entry(Some(u32::MAX)).or_default().push(entry.clone())
                }
                CodeRef::Made(_) => added.entry(anchor).or_default().push(entry.clone()),
            }
        }
        let mut library = self.program.library.clone();
        library.learn_functions_of(stored);
        for entry in added.values_mut().flatten() {
            let is_made = without_made_label(&entry.term) != entry.term;
            if is_made
                && label_key(entry.label()).is_some_and(|label| library.labelled(&label).is_some())
            {
                entry.term = library.with_label(&without_made_label(&entry.term), &Term::Nil);
            }
        }
        library.rearrange(|entries| {
            let written = std::mem::replace(entries, added.remove(&None).unwrap_or_default());
            for entry in written {
                let CodeRef::Program(position) = entry.code else {
                    continue;
                };
                entries.extend(
                    (held.contains(&position) || self.is_new(&entry.code)).then_some(entry),
                );
                entries.extend(added.remove(&Some(position)).into_iter().flatten());
            }
            entries.extend(added.into_values().flatten());
        });
        Ok(library)
    }
}
