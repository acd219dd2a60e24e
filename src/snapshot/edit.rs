//! Fits a stored agent to a program that may have been edited since.
//!
//! An agent refers to the program's plans and rules by index. Those that are still written the same get their new
//! index. An intention inside any other plan goes on with the text that it started with.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::agent::{Agent, Clause};
use super::program::{Code, Program};
use crate::term::{Prefix, Sym, Term};

/// How one program differs from another.
pub(crate) struct Edit<'p> {
    old: &'p Program,
    new: Program,
    /// The new index of each old plan and rule that is unchanged.
    unchanged: Vec<Option<u32>>,
    rewrites: Vec<Rewrite>,
    /// The `plays` beliefs that no longer hold.
    old_casting: BTreeSet<Term>,
}

/// Old plans or rules, and the new ones that seem to be edits of them.
#[derive(Default)]
struct Rewrite {
    old: Vec<u32>,
    new: Vec<u32>,
    is_by_label: bool,
}

/// What its user should know of how an agent was fitted.
#[derive(Default)]
pub(crate) struct Fit {
    /// How many intentions are inside a plan that the program no longer has.
    pub outdated_intentions: usize,
    pub guesses: Vec<Guess>,
}

/// A new plan or rule without a label, which may be an edit of one that the agent had removed.
pub(crate) struct Guess {
    pub code: Term,
    pub stays_removed: bool,
}

/// The name, arity, sign and namespace of a literal.
type Functor<'t> = (Option<&'t Sym>, usize, bool, Option<&'t Term>);

fn functor(literal: &Term) -> Functor<'_> {
    (
        literal.name(),
        literal.args().len(),
        literal.is_negated(),
        literal.namespace(),
    )
}

/// What a plan is for, or what a rule defines.
fn subject(code: &Term) -> Option<(Option<Prefix>, Functor<'_>)> {
    match code.as_plan() {
        Some(plan) => plan
            .trigger()
            .as_trigger()
            .map(|it| (Some(it.prefix), functor(it.literal))),
        None => code.as_rule().map(|rule| (None, functor(rule.head))),
    }
}

/// The plan with a blank label, if its label was made up. Such labels are numbered, so any edit may change them.
pub(crate) fn without_made_label(code: &Term) -> Option<Term> {
    let plan = code.as_plan()?;
    let is_made = plan.label().name()?.as_str().starts_with("p__");
    is_made.then(|| plan.with_label(Term::atom("").with_annots(plan.label().annots().clone())))
}

fn written_label(code: &Term) -> Option<Term> {
    let plan = code
        .as_plan()
        .filter(|_| without_made_label(code).is_none())?;
    Some(plan.label().without_annots())
}

/// Pairs off the old and new indexes whose code has the same key, and takes them out of both lists.
fn take_rewrites<'p, K: Ord>(
    (old, old_indexes): (&'p Program, &mut Vec<u32>),
    (new, new_indexes): (&'p Program, &mut Vec<u32>),
    key: impl Fn(&'p Term) -> Option<K>,
) -> Vec<Rewrite> {
    let mut by_key: BTreeMap<K, Rewrite> = BTreeMap::new();
    for &index in old_indexes.iter() {
        if let Some(key) = key(&old.code[index as usize]) {
            by_key.entry(key).or_default().old.push(index);
        }
    }
    new_indexes.retain(|&index| {
        let rewrite = key(&new.code[index as usize]).and_then(|key| by_key.get_mut(&key));
        rewrite.map(|rewrite| rewrite.new.push(index)).is_none()
    });
    by_key.retain(|_, rewrite| !rewrite.new.is_empty());
    old_indexes.retain(|&index| {
        key(&old.code[index as usize]).is_none_or(|key| !by_key.contains_key(&key))
    });
    by_key.into_values().collect()
}

impl<'p> Edit<'p> {
    pub fn between(old: &'p Program, new: Program) -> Edit<'p> {
        let text = |code: &Term| without_made_label(code).unwrap_or_else(|| code.clone());
        let mut by_text: BTreeMap<Term, VecDeque<u32>> = BTreeMap::new();
        for (index, code) in (0..).zip(&new.code) {
            by_text.entry(text(code)).or_default().push_back(index);
        }
        let new_index = |code| by_text.get_mut(&text(code))?.pop_front();
        let unchanged: Vec<Option<u32>> = old.code.iter().map(new_index).collect();

        let mut gone: Vec<u32> = (0..)
            .zip(&unchanged)
            .filter(|(_, new)| new.is_none())
            .map(|(old, _)| old)
            .collect();
        let mut come: Vec<u32> = by_text.into_values().flatten().collect();
        come.sort_unstable();
        let mut rewrites = take_rewrites((old, &mut gone), (&new, &mut come), written_label);
        rewrites
            .iter_mut()
            .for_each(|rewrite| rewrite.is_by_label = true);
        rewrites.extend(take_rewrites((old, &mut gone), (&new, &mut come), subject));

        let casting = BTreeSet::from_iter(&new.casting);
        let old_casting = old.casting.iter().filter(|plays| !casting.contains(plays));
        Edit {
            old,
            old_casting: old_casting.map(Term::without_annots).collect(),
            new,
            unchanged,
            rewrites,
        }
    }

    /// Takes all plans and rules as new, so those that the agent had removed come back.
    pub fn replacing_all(old: &'p Program, new: Program) -> Edit<'p> {
        Edit {
            unchanged: vec![None; old.code.len()],
            rewrites: Vec::new(),
            ..Edit::between(old, new)
        }
    }

    pub fn old_program(&self) -> &'p Program {
        self.old
    }

    /// The predicates whose initial facts the agent gains, as they had none before.
    pub fn new_predicates(&self) -> impl Iterator<Item = &Term> {
        let old = BTreeSet::from_iter(&self.old.initial_predicates);
        self.new
            .initial_predicates
            .iter()
            .filter(move |predicate| !old.contains(predicate))
    }

    /// The `plays` beliefs that the agent gains.
    pub fn new_casting(&self) -> impl Iterator<Item = &Term> {
        let old = BTreeSet::from_iter(&self.old.casting);
        self.new
            .casting
            .iter()
            .filter(move |plays| !old.contains(plays))
    }

    /// From now on the agent's code refers to the new program.
    pub fn fit(&self, agent: &mut Agent) -> Fit {
        let mut fit = Fit::default();
        for intention in &mut agent.intentions {
            let mut is_outdated = false;
            for frame in &mut intention.frames {
                if let Code::Written(old) = frame.plan {
                    let new = self.unchanged[old as usize];
                    is_outdated |= new.is_none();
                    frame.plan = new.map_or_else(
                        || Code::Own(self.old.code[old as usize].clone()),
                        Code::Written,
                    );
                }
            }
            fit.outdated_intentions += usize::from(is_outdated);
        }
        self.fit_beliefs(&mut agent.beliefs, &mut fit);
        if let Some(library) = &mut agent.library {
            library.plans = self.fit_plans(&library.plans, &mut fit);
        }
        fit
    }

    /// The new indexes of the code of one kind that an agent has now, if it held these old ones.
    fn successors(
        &self,
        held: &BTreeSet<u32>,
        is_of_kind: fn(&Term) -> bool,
        fit: &mut Fit,
    ) -> BTreeSet<u32> {
        let of_kind = (0..)
            .zip(&self.new.code)
            .filter(|(_, code)| is_of_kind(code));
        let mut successors: BTreeSet<u32> = of_kind.map(|(index, _)| index).collect();
        for (old, new) in (0..).zip(&self.unchanged) {
            if let Some(new) = new.filter(|_| !held.contains(&old)) {
                successors.remove(&new);
            }
        }
        for Rewrite {
            old,
            new,
            is_by_label,
        } in &self.rewrites
        {
            // With as many as before, they are paired in order. Otherwise nothing tells which is which.
            let is_paired = old.len() == new.len();
            for (at, index) in new.iter().enumerate() {
                let candidates = if is_paired { &old[at..=at] } else { old };
                if successors.contains(index) && candidates.iter().any(|old| !held.contains(old)) {
                    if is_paired {
                        successors.remove(index);
                    }
                    let code = self.new.code[*index as usize].clone();
                    fit.guesses.extend((!is_by_label).then_some(Guess {
                        code,
                        stays_removed: is_paired,
                    }));
                }
            }
        }
        successors
    }

    fn fit_beliefs(&self, beliefs: &mut Vec<Clause>, fit: &mut Fit) {
        let held = beliefs.iter().filter_map(written_rule).collect();
        let rules = self.successors(&held, |code| code.as_rule().is_some(), fit);
        let head = |index: u32| {
            self.new.code[index as usize]
                .as_rule()
                .map(|rule| functor(rule.head))
        };
        let mut by_predicate: BTreeMap<_, VecDeque<u32>> = BTreeMap::new();
        for index in rules {
            by_predicate
                .entry(head(index))
                .or_default()
                .push_back(index);
        }
        // The program's rules keep their positions among the other clauses, and fill them in the order now written.
        beliefs.retain_mut(|clause| match clause {
            Clause::Fact { literal, .. } => !self.old_casting.contains(literal),
            Clause::Rule(Code::Written(index)) => {
                let next = self.unchanged[*index as usize]
                    .and_then(|new| by_predicate.get_mut(&head(new))?.pop_front());
                next.map(|next| *index = next).is_some()
            }
            Clause::Rule(_) => true,
        });
        beliefs.extend(
            by_predicate
                .into_values()
                .flatten()
                .map(|index| Clause::Rule(Code::Written(index))),
        );
    }

    /// The program's plans as they are now, without those that the agent removed and with those that it added.
    fn fit_plans(&self, plans: &[Code], fit: &mut Fit) -> Vec<Code> {
        let held = plans.iter().filter_map(written).collect();
        let successors = self.successors(&held, |code| code.as_plan().is_some(), fit);
        // Each added plan stays behind the nearest of the program's that is still there, or behind all if it was.
        let last_written = plans.iter().rposition(|plan| written(plan).is_some());
        let (mut ranked, mut behind) = (Vec::new(), None);
        for (at, plan) in plans.iter().enumerate() {
            match written(plan) {
                Some(old) => behind = self.unchanged[old as usize].or(behind),
                None if Some(at) > last_written => {
                    ranked.push(((Some(u32::MAX), true), plan.clone()))
                }
                None => ranked.push(((behind, true), plan.clone())),
            }
        }
        ranked.extend(
            successors
                .into_iter()
                .map(|index| ((Some(index), false), Code::Written(index))),
        );
        ranked.sort_by_key(|(rank, _)| *rank);
        ranked.into_iter().map(|(_, plan)| plan).collect()
    }
}

fn written(code: &Code) -> Option<u32> {
    match code {
        Code::Written(index) => Some(*index),
        _ => None,
    }
}

fn written_rule(clause: &Clause) -> Option<u32> {
    match clause {
        Clause::Rule(code) => written(code),
        Clause::Fact { .. } => None,
    }
}
