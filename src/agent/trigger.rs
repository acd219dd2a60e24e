//! Triggering events: what an event is about, and what a plan was chosen for.

use crate::term::{Annotations, Bindings, Prefix, Spares, Term, names};

/// A goal, or a change of belief.
#[derive(Clone, Debug, Hash)]
pub(crate) struct Trigger {
    pub prefix: Prefix,
    /// Free-standing, and without its annotations.
    pub literal: Term,
    pub annots: Annotations,
    /// How many variables the literal, annotations and results have.
    pub vars: u32,
    /// The value of each variable that the caller awaits. `None` stands for variables 0, 1, ...
    #[expect(
        clippy::box_collection,
        reason = "it is rarely there, and triggers are moved often"
    )]
    pub results: Option<Box<Vec<Term>>>,
}

impl Trigger {
    #[inline(always)]
    pub fn new(prefix: Prefix, literal: Term, annots: Annotations) -> Trigger {
        Trigger {
            prefix,
            vars: literal.var_count().max(annots.var_count()),
            literal,
            annots,
            results: None,
        }
    }

    /// With `source(self)`, unless the literal names a source.
    #[inline]
    pub fn own(prefix: Prefix, literal: Term) -> Trigger {
        let (literal, annots) = Annotations::split(literal);
        Trigger::new(prefix, literal, annots.or_own())
    }

    /// With the annotation `signal`.
    pub fn as_signal(&self) -> Trigger {
        let annots = self
            .annots
            .union(&Annotations::new([Term::from(&names::SIGNAL)]));
        Trigger {
            annots,
            ..self.clone()
        }
    }

    /// One that owns nothing, to stand in the place of another.
    #[inline(always)]
    pub fn blank() -> Trigger {
        Trigger::new(Prefix::Goal, Term::Nil, Annotations::default())
    }

    /// Drops the trigger, keeping its storage for another.
    #[inline(always)]
    pub fn release(self, spares: &mut Spares) {
        spares.take_back(self.literal);
        self.annots.release();
    }

    /// Whether this is a goal to achieve that a quick look cannot tell from the pattern.
    pub fn may_be(&self, pattern: &Term) -> bool {
        let is_simple = |term: &Term| matches!(term, Term::Num(_) | Term::Atom(_) | Term::Str(_));
        let differ = |(a, b): (&Term, &Term)| is_simple(a) && is_simple(b) && a != b;
        let mut args = pattern.args().iter().zip(self.literal.args());
        self.prefix == Prefix::Goal
            && pattern.reaches(&self.literal)
            && (!pattern.is_literal() || pattern.name() == self.literal.name() && !args.any(differ))
    }

    pub fn annotated(&self) -> Term {
        self.annots.on(&self.literal)
    }

    pub fn to_term(&self) -> Term {
        Term::prefixed(self.prefix, self.annotated())
    }

    /// Such as `+!go(1)`, shortened and without annotations.
    pub fn brief(&self) -> String {
        format!("{}{}", self.prefix.text(), self.literal.brief())
    }

    /// Whether it is the goal that a KQML message raises.
    pub fn is_message(&self) -> bool {
        self.literal.args_of(&names::KQML_RECEIVED, 4).is_some()
    }

    /// The prefix of the event that a failure of this goal raises.
    pub fn failure_prefix(&self) -> Option<Prefix> {
        match self.prefix {
            Prefix::Goal => Some(Prefix::GoalFailure),
            Prefix::TestGoal => Some(Prefix::TestFailure),
            _ => None,
        }
    }

    /// Unifies with the trigger of a plan, whose variables follow those of this one.
    #[inline(never)]
    pub fn unifies_with(&self, plan: Option<crate::term::Trigger>, bindings: &Bindings) -> bool {
        let Some(own) = plan
            .filter(|plan| plan.prefix == self.prefix)
            .map(|plan| plan.literal)
        else {
            return false;
        };
        let (literal, base) = (&self.literal, self.vars);
        if !own.is_literal() {
            // A message is not for plans that take any goal.
            return !self.is_message()
                && own.reaches(literal)
                && bindings.unify(own, base, &self.annotated(), 0);
        }
        own.name() == literal.name()
            && own.args().len() == literal.args().len()
            && own.is_negated() == literal.is_negated()
            && bindings.unify_all(own.args(), base, literal.args(), 0)
            && bindings.unify_namespaces(own, base, literal, 0)
            && self.annots.cover(0, own.annots(), base, bindings)
    }
}
