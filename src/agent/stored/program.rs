//! What is stored of a program.

use crate::agent::program::Program;
use crate::protocol::adapter::Vocabulary;
use crate::snapshot;

impl Program {
    pub fn to_stored(&self) -> snapshot::Program {
        // With roles, the built-in plan of `!complete` comes last.
        let all = self.code.all();
        let written = &all[..all.len() - usize::from(self.roles().is_some())];
        let predicates = self.beliefs.predicates().into_iter();
        let with_facts = predicates.filter(|predicate| {
            predicate
                .clauses()
                .find(|clause| clause.rule.is_none())
                .is_some()
        });
        snapshot::Program {
            code: written.iter().map(|code| code.term.clone()).collect(),
            initial_predicates: with_facts.map(|predicate| predicate.sample()).collect(),
            casting: self
                .roles()
                .iter()
                .flat_map(|roles| roles.casting())
                .collect(),
            protocols: self
                .vocabularies()
                .iter()
                .map(|it| it.declaration().clone())
                .collect(),
        }
    }

    /// One for each adapter.
    pub fn vocabularies(&self) -> Vec<Vocabulary> {
        self.adapters().iter().map(Vocabulary::of).collect()
    }
}
