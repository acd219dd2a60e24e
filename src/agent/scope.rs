//! The sub-plans that a running plan can call. They follow from where it is written, and not from its callers.

use std::sync::Arc;

use crate::compile::{Code, same_functor};
use crate::term::{Bindings, Prefix, Term};

/// Outermost first.
pub(crate) type Scopes = Vec<Scope>;

/// Of a plan that has been chosen, and has sub-plans or a goal condition.
#[derive(Clone)]
pub(crate) struct Scope {
    pub plans: Arc<[Arc<Code>]>,
    /// A free-standing list with the value of each of its variables, as its trigger and context have bound them.
    pub values: Term,
}

impl Scope {
    /// With the variables as the bindings have them now.
    pub fn of(owner: &Code, bindings: &Bindings, base: u32) -> Scope {
        let variables = Term::list((0..owner.term.var_count()).map(Term::var));
        Scope {
            plans: owner.subplans.as_slice().into(),
            values: bindings.export_or_keep(&variables, base),
        }
    }

    /// Whether some sub-plan has a trigger of this name and arity.
    pub fn has_relevant(&self, prefix: Prefix, literal: &Term) -> bool {
        let mut triggers = self.plans.iter().filter_map(|plan| plan.trigger());
        triggers.any(|own| {
            own.prefix == prefix
                && (!own.literal.is_literal() || same_functor(own.literal, literal))
        })
    }

    /// Gives the variables of the plan itself, or of a sub-plan, their values.
    pub fn bind(&self, plan: &Term, bindings: &mut Bindings, base: u32) {
        let values = bindings.import(&self.values);
        for (number, value) in (0..plan.var_count()).zip(values.items()) {
            bindings.unify(value, 0, &Term::var(number), base);
        }
    }
}

impl PartialEq for Scope {
    fn eq(&self, other: &Scope) -> bool {
        let mut pairs = self.plans.iter().zip(&*other.plans);
        self.plans.len() == other.plans.len()
            && pairs.all(|(a, b)| Arc::ptr_eq(a, b) || a.term == b.term)
            && self.values == other.values
    }
}

impl std::hash::Hash for Scope {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.plans.iter().for_each(|plan| plan.term.hash(state));
        self.values.hash(state);
    }
}
