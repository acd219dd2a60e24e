//! A program's compiled code, and the two ways to refer to code.

use std::ops::Deref;
use std::sync::Arc;

use super::body::compile;
use super::builtin::FindBuiltin;
use super::code::{Code, Step, StepKind};
use super::formula::Finding;
use crate::term::Term;

/// Every plan and rule of a program, in the order in which they are written.
pub(crate) struct CodeTable {
    code: Vec<Code>,
    builtins: FindBuiltin,
}

/// Code as an agent's state holds it. The program's own goes by index, so that agents on different
/// threads share no reference count.
#[derive(Clone)]
pub(crate) enum CodeRef {
    Program(u32),
    /// Compiled while the agent ran.
    Made(Arc<Code>),
}

/// Something of the program's or of the agent's own, held without borrowing the agent.
pub(crate) enum Held<'p, T> {
    Program(&'p T),
    Made(Arc<T>),
}

impl CodeTable {
    pub fn new(builtins: FindBuiltin) -> CodeTable {
        CodeTable {
            code: Vec::new(),
            builtins,
        }
    }

    pub fn all(&self) -> &[Code] {
        &self.code
    }

    /// The term must be free-standing.
    pub fn add(&mut self, term: &Term, findings: &mut Vec<Finding>) -> CodeRef {
        self.push(compile(term, self.builtins, findings))
    }

    /// Adds a plan with an empty body, whose one step is then [`StepKind::Complete`].
    pub fn add_completing(&mut self, plan: &Term) -> CodeRef {
        let mut code = compile(plan, self.builtins, &mut Vec::new());
        code.steps
            .insert(0, Step::new(StepKind::Complete, Term::boolean(true)));
        code.needs_no_frame = false;
        self.push(code)
    }

    fn push(&mut self, mut code: Code) -> CodeRef {
        let index = self.code.len() as u32;
        code.index = index;
        self.code.push(code);
        CodeRef::Program(index)
    }

    /// For a free-standing term made at run time, whose mistakes show when it runs.
    pub fn compile(&self, term: &Term) -> Arc<Code> {
        Arc::new(compile(term, self.builtins, &mut Vec::new()))
    }

    #[inline]
    pub fn get<'a>(&'a self, code: &'a CodeRef) -> &'a Code {
        match code {
            CodeRef::Program(index) => &self.code[*index as usize],
            CodeRef::Made(code) => code,
        }
    }

    #[inline(always)]
    pub fn hold(&self, code: &CodeRef) -> Held<'_, Code> {
        match code {
            CodeRef::Program(index) => Held::Program(&self.code[*index as usize]),
            CodeRef::Made(code) => Held::Made(code.clone()),
        }
    }
}

impl PartialEq for CodeRef {
    fn eq(&self, other: &CodeRef) -> bool {
        match (self, other) {
            (CodeRef::Program(a), CodeRef::Program(b)) => a == b,
            (CodeRef::Made(a), CodeRef::Made(b)) => a.term == b.term,
            _ => false,
        }
    }
}

impl std::hash::Hash for CodeRef {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        match self {
            CodeRef::Program(index) => index.hash(state),
            CodeRef::Made(code) => code.term.hash(state),
        }
    }
}

impl Held<'_, Code> {
    #[inline]
    pub fn to_ref(&self) -> CodeRef {
        match self {
            Held::Program(code) => CodeRef::Program(code.index),
            Held::Made(code) => CodeRef::Made(code.clone()),
        }
    }
}

impl<T> Deref for Held<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        match self {
            Held::Program(value) => value,
            Held::Made(value) => value,
        }
    }
}
