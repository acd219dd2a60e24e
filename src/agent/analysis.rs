//! What a formula reads, under the rules and functions that an agent has now.

use super::beliefs::BeliefBase;
use super::plans::PlanLibrary;
use crate::compile::{Code, CodeTable, Definitions, Reads};
use crate::term::{Sym, Term};

pub(crate) struct Analysis<'a> {
    pub code: &'a CodeTable,
    pub beliefs: &'a BeliefBase,
    pub plans: &'a PlanLibrary,
}

impl Analysis<'_> {
    pub fn reads(&self, formula: &Term) -> Reads {
        Reads::of(&self.code.compile(formula), self)
    }
}

impl Definitions for Analysis<'_> {
    fn rules(&self, literal: &Term) -> impl Iterator<Item = &Code> {
        self.beliefs
            .rules_for(literal)
            .into_iter()
            .map(|rule| self.code.get(rule))
    }

    fn function(&self, call: &Term) -> Option<&Sym> {
        self.plans.function(call)
    }
}
