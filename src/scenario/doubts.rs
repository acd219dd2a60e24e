//! Works out what a change of belief casts doubt on, in an invariant that has held so far.
//!
//! Most invariants deny something, as in `not (shipped(I) & not paid(I))`. A new case of what is denied must involve
//! a belief that has changed, and that belief gives values to some variables. So only that case has to be tried.

use super::patterns::pair_of;
use super::question::Observer;
use crate::term::{Bindings, Kind, Relation, Sym, Term, Var, VarName, deep, names};

/// How many rules are put in the place of their heads, in one invariant.
const MOST_UNFOLDED: usize = 16;

/// Stands for the value of a variable, in the literals that a formula reads. No program can write this name.
const MARKER: &str = "the value of";

/// What an invariant reads.
#[derive(Clone, Default)]
pub(super) struct Dependencies(Vec<Dependency>);

#[derive(Clone)]
struct Dependency {
    agent: Sym,
    /// With markers.
    literal: Term,
    /// What must have no solution, if it is known. The markers are for its variables.
    denied: Option<Term>,
}

pub(super) enum Doubt {
    /// The invariant is as it was.
    None,
    /// It still holds if it did, and none of these has a solution.
    Cases(Vec<Term>),
    Whole,
}

/// A formula, and the agent in which it must hold.
type Conjunct = (Option<Sym>, Term);

fn inside(formula: &Term) -> Option<Conjunct> {
    let (agent, inner) = pair_of(formula, "holds")?;
    Some((Some(agent.to_name()?), inner.clone()))
}

fn conjuncts((agent, formula): Conjunct) -> Vec<Conjunct> {
    match (inside(&formula), formula.kind()) {
        (Some(inner), _) => deep(|| conjuncts(inner)),
        (None, Some(Kind::And)) => (formula.args().iter())
            .flat_map(|side| deep(|| conjuncts((agent.clone(), side.clone()))))
            .collect(),
        _ => vec![(agent, formula)],
    }
}

fn conjunction(conjuncts: &[Conjunct]) -> Term {
    let each = conjuncts.iter().rev().map(|(agent, formula)| match agent {
        Some(agent) => Term::structure(&Sym::new("holds"), [agent.into(), formula.clone()]),
        None => formula.clone(),
    });
    let all = each.reduce(|rest, first| Term::of_kind(Kind::And, [first, rest]));
    all.unwrap_or(Term::boolean(true))
}

fn has_part(formula: &Term, is_it: impl Fn(&Term) -> bool) -> bool {
    let mut has = false;
    formula.walk(|part| {
        has |= is_it(part);
        !has
    });
    has
}

/// The literals that a formula reads, each with its agent. `None` if it reads more than beliefs.
fn literals_read(observer: &Observer, (agent, formula): &Conjunct) -> Option<Vec<(Sym, Term)>> {
    let reads = observer.with_agent(agent.as_ref(), |agent| agent.reads(formula))?;
    let reads = reads.filter(|reads| reads.is_repeatable())?;
    let own =
        (agent.iter()).flat_map(|it| reads.beliefs.iter().map(|read| (it.clone(), read.clone())));
    let (mut literals, mut is_known): (Vec<_>, _) = (own.collect(), true);
    formula.walk(|part| {
        let is_nested = pair_of(part, "holds").is_some();
        if is_nested {
            let inner = inside(part).and_then(|inner| deep(|| literals_read(observer, &inner)));
            is_known &= inner.map(|inner| literals.extend(inner)).is_some();
        }
        is_known &= pair_of(part, "acted").is_none();
        !is_nested
    });
    is_known.then_some(literals)
}

/// The variables to which a fact that matches this term gives a value.
fn add_matched(term: &Term, variables: &mut Vec<u32>) {
    match term {
        Term::Var(var) => variables.push(var.index()),
        Term::Cons(cell) => [&cell.head, &cell.tail]
            .into_iter()
            .for_each(|part| deep(|| add_matched(part, variables))),
        _ if term.is_literal() => (term.args().iter().chain(term.annots().items()))
            .for_each(|part| deep(|| add_matched(part, variables))),
        _ => {}
    }
}

/// Only a variable that has a name gets its value out of `holds`.
fn named(term: &Term) -> Term {
    match term {
        Term::Var(var) => Term::Var(Var::new(var.index(), VarName::intern("Value"))),
        _ if term.is_ground() => term.clone(),
        _ => term.map_parts(named),
    }
}

fn marked(term: &Term, keys: &[u32]) -> Term {
    match term {
        Term::Var(var) if keys.contains(&var.index()) => {
            Term::structure(&Sym::new(MARKER), [Term::from(var.index() as usize)])
        }
        _ if term.is_ground() => term.clone(),
        _ => term.map_parts(|part| marked(part, keys)),
    }
}

/// Whether the two may unify. Adds an equation for each marker that meets a value.
fn meet(literal: &Term, change: &Term, equations: &mut Vec<Term>) -> bool {
    let is_unsettled = |term: &Term| term.is_var() || term.kind().is_some() && !term.is_literal();
    match (literal, change) {
        _ if literal.name().is_some_and(|name| name.as_str() == MARKER) => {
            let is_annotated = |part: &Term| !matches!(part.annots(), Term::Nil);
            if change.is_ground() && !has_part(change, is_annotated) {
                let number = literal.args().first().and_then(Term::as_number);
                let sides = [Term::var(number.unwrap_or(0.0) as u32), change.clone()];
                equations.push(Term::of_kind(Kind::Relation(Relation::Unify), sides));
            }
            true
        }
        _ if is_unsettled(literal) || is_unsettled(change) => true,
        (Term::Cons(a), Term::Cons(b)) => {
            deep(|| meet(&a.head, &b.head, equations) && meet(&a.tail, &b.tail, equations))
        }
        _ if literal.is_literal() && change.is_literal() => {
            let mut pairs = literal.args().iter().zip(change.args());
            (literal.name(), literal.args().len()) == (change.name(), change.args().len())
                && pairs.all(|(a, b)| deep(|| meet(a, b, equations)))
        }
        _ => literal == change,
    }
}

/// The conjunction with the body of a rule in the place of one conjunct. `Some(None)` if the head does not fit.
fn unfolded(conjuncts: &[Conjunct], at: usize, rule: &Term) -> Option<Option<Term>> {
    let (written, call) = (rule.as_rule()?, &conjuncts[at].1);
    let is_special = |part: &Term| {
        ["holds", "acted"]
            .iter()
            .any(|it| pair_of(part, it).is_some())
    };
    let is_subtle = |part: &Term| {
        !matches!(part.annots(), Term::Nil) || part.kind().is_some() && !part.is_literal()
    };
    if has_part(rule, is_special) || has_part(written.head, is_subtle) || has_part(call, is_subtle)
    {
        return None;
    }
    let mut bindings = Bindings::default();
    bindings.allocate(conjunction(conjuncts).var_count());
    let base = bindings.allocate(rule.var_count());
    let mut replaced = conjuncts.to_vec();
    replaced[at].1 = bindings.resolve(written.body, base);
    let fits = bindings.unify(call, 0, written.head, base);
    let whole = fits.then(|| bindings.export(&conjunction(&replaced), 0));
    bindings.take_fault().is_none().then_some(whole)
}

impl Dependencies {
    /// `None` if the invariant must be tried after every step.
    pub fn of(observer: &Observer, agent: Option<&Sym>, formula: &Term) -> Option<Dependencies> {
        let whole = (agent.cloned(), formula.clone());
        let (literals, parts) = (literals_read(observer, &whole)?, conjuncts(whole));
        let mut all = Dependencies::default();
        if parts.iter().any(|(_, part)| part.kind() != Some(Kind::Not)) {
            all.add(literals, None);
            return Some(all);
        }
        let denials = parts.into_iter();
        let mut unread: Vec<Conjunct> =
            (denials.map(|(agent, part)| (agent, part.args()[0].clone()))).collect();
        let mut room = MOST_UNFOLDED;
        while let Some(denied) = unread.pop() {
            match &conjuncts(denied)[..] {
                [(agent, either)] if either.kind() == Some(Kind::Or) => unread.extend(
                    either
                        .args()
                        .iter()
                        .map(|side| (agent.clone(), side.clone())),
                ),
                parts => all.add_denied(observer, parts, &mut unread, &mut room)?,
            }
        }
        Some(all)
    }

    fn add(&mut self, literals: Vec<(Sym, Term)>, denied: Option<&Term>) {
        let dependency = |(agent, literal)| Dependency {
            agent,
            literal,
            denied: denied.cloned(),
        };
        self.0.extend(literals.into_iter().map(dependency));
    }

    /// A variable may get its value beforehand if a fact would give it one before anything else looks at it.
    /// Where a rule would, its body is denied too, and goes to `unread`.
    fn add_denied(
        &mut self,
        observer: &Observer,
        parts: &[Conjunct],
        unread: &mut Vec<Conjunct>,
        room: &mut usize,
    ) -> Option<()> {
        let (denied, mut keys, mut seen) = (named(&conjunction(parts)), Vec::new(), Vec::new());
        for (at, (agent, part)) in parts.iter().enumerate() {
            let is_belief = part.is_literal()
                && !part.is_internal_action()
                && part.name() != Some(&names::ENABLED)
                && pair_of(part, "holds").is_none();
            let rules = observer.with_agent(agent.as_ref(), |agent| agent.rules_for(part))?;
            let mut new = Vec::new();
            add_matched(part, &mut new);
            new.retain(|var| !seen.contains(var));
            part.each_var(|var| seen.push(var.index()));
            let is_needed = is_belief && (keys.is_empty() || !new.is_empty());
            let bodies = (is_needed && rules.len() <= *room).then(|| {
                let bodies = rules.iter().map(|rule| unfolded(parts, at, rule));
                bodies.collect::<Option<Vec<_>>>()
            });
            let bodies = bodies.flatten();
            keys.extend(new.into_iter().filter(|_| bodies.is_some()));
            let marked = (agent.clone(), marked(part, &keys));
            let literals = match bodies.filter(|bodies| !bodies.is_empty()) {
                Some(bodies) => {
                    *room -= bodies.len();
                    unread.extend(bodies.into_iter().flatten().map(|body| (None, body)));
                    vec![(marked.0?, marked.1)]
                }
                None => literals_read(observer, &marked)?,
            };
            self.add(literals, Some(&denied));
        }
        Some(())
    }

    pub fn agents(&self) -> impl Iterator<Item = &Sym> {
        self.0.iter().map(|dependency| &dependency.agent)
    }

    /// `changes` has patterns for the beliefs that have changed in each agent.
    pub fn doubt_after(&self, changes: &[(Sym, Term)]) -> Doubt {
        let mut cases = Vec::new();
        for (agent, change) in changes {
            for dependency in self.0.iter().filter(|it| it.agent == *agent) {
                let mut equations = Vec::new();
                if !meet(&dependency.literal, change, &mut equations) {
                    continue;
                }
                let Some(denied) = dependency.denied.clone().filter(|_| !equations.is_empty())
                else {
                    return Doubt::Whole;
                };
                let given = |rest, equation| Term::of_kind(Kind::And, [equation, rest]);
                cases.push(equations.into_iter().fold(denied, given));
            }
        }
        cases.sort();
        cases.dedup();
        match cases.is_empty() {
            true => Doubt::None,
            false => Doubt::Cases(cases),
        }
    }
}
