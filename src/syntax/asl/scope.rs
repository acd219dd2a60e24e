//! The parser's input, and what it remembers as it goes: variables, namespaces and depth.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use nom::IResult;
use nom::error::{ErrorKind, ParseError};

use super::Clause;
use crate::syntax::Diagnostic;
use crate::term::{Source, Span, Sym, Term, Var, VarName};

pub(super) type Input<'a> = nom_locate::LocatedSpan<&'a str, &'a Scope>;

pub(super) type Parsed<'a, T> = IResult<Input<'a>, T, Problem>;

/// Why a parser did not match.
pub(super) struct Problem {
    pub offset: usize,
    /// `None` when one alternative did not match, and the caller will try another.
    pub diagnostic: Option<Box<Diagnostic>>,
    /// The next clause starts right at `offset`.
    pub resumes_here: bool,
}

impl ParseError<Input<'_>> for Problem {
    fn from_error_kind(input: Input, _: ErrorKind) -> Problem {
        Problem {
            offset: input.location_offset(),
            diagnostic: None,
            resumes_here: false,
        }
    }

    fn append(_: Input, _: ErrorKind, other: Problem) -> Problem {
        other
    }
}

pub(super) type TermParser = for<'a> fn(Input<'a>) -> Parsed<'a, Term>;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Options {
    /// The namespace of top-level literals, when the text is a module.
    pub namespace: Option<Sym>,
    pub max_nesting: u32,
    /// Text made at run time must not add names to the table, which is never emptied.
    pub at_load: bool,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            namespace: None,
            max_nesting: 1000,
            at_load: false,
        }
    }
}

#[derive(Clone, Default)]
pub(super) struct Variables {
    numbers: HashMap<String, u32>,
    uses: Vec<Vec<Span>>,
}

pub(super) struct Scope {
    pub source: Arc<Source>,
    options: Options,
    /// Parses code between braces. Code is made of terms and a term may be code, so `expression` calls `body` through this.
    pub braces: TermParser,
    pub namespace: RefCell<Option<Sym>>,
    local_namespaces: RefCell<HashMap<Sym, Sym>>,
    pub variables: RefCell<Variables>,
    /// Arguments and annotations stay in the default namespace.
    pub in_arguments: Cell<bool>,
    /// Between braces a variable may stand for any part of the code, so it takes no namespace.
    pub in_pattern: Cell<bool>,
    /// The offset of the latest operand of a step such as `+`. Braces there hold code to add, not a pattern.
    pub operand_of_step: Cell<Option<usize>>,
    pub depth: Cell<u32>,
    /// The offsets of parentheses that did not parse as steps. Trying them again would double the work at each level.
    pub bracketed_formulas: RefCell<HashSet<usize>>,
    pub diagnostics: RefCell<Vec<Diagnostic>>,
}

impl Scope {
    pub fn new(source: &Arc<Source>, options: &Options, braces: TermParser) -> Scope {
        Scope {
            source: source.clone(),
            options: options.clone(),
            braces,
            namespace: RefCell::new(options.namespace.clone()),
            local_namespaces: RefCell::default(),
            variables: RefCell::default(),
            in_arguments: Cell::new(false),
            in_pattern: Cell::new(false),
            operand_of_step: Cell::new(None),
            depth: Cell::new(0),
            bracketed_formulas: RefCell::default(),
            diagnostics: RefCell::default(),
        }
    }

    pub fn max_nesting(&self) -> u32 {
        self.options.max_nesting
    }

    pub fn span(&self, bytes: Range<usize>) -> Span {
        self.source.span(bytes)
    }

    pub fn name(&self, text: &str) -> Sym {
        if self.options.at_load {
            Sym::intern(text)
        } else {
            Sym::new(text)
        }
    }

    pub fn report(&self, diagnostic: Diagnostic) {
        let mut diagnostics = self.diagnostics.borrow_mut();
        if !diagnostics
            .iter()
            .rev()
            .take(16)
            .any(|earlier| *earlier == diagnostic)
        {
            diagnostics.push(diagnostic);
        }
    }

    /// `_` and `_Name` are new each time; `_1` is an ordinary name.
    pub fn variable(&self, text: &str, bytes: Range<usize>) -> Term {
        let Variables { numbers, uses } = &mut *self.variables.borrow_mut();
        let is_fresh = text
            .strip_prefix('_')
            .is_some_and(|rest| !rest.starts_with(|c: char| c.is_ascii_digit()));
        let next = uses.len() as u32;
        let index = if is_fresh {
            next
        } else {
            *numbers.entry(text.to_owned()).or_insert(next)
        };
        if index == next {
            uses.push(Vec::new());
        }
        let uses = &mut uses[index as usize];
        // The parser backtracks, so it may read the same variable twice.
        if uses
            .last()
            .is_none_or(|last| last.range().start < bytes.start)
        {
            uses.push(self.span(bytes));
        }
        let name = if self.options.at_load {
            VarName::intern(text)
        } else {
            VarName::new(text)
        };
        Term::Var(Var::new(index, name))
    }

    pub fn finish_clause(&self, term: Term, span: Span) -> Clause {
        Clause {
            term,
            span,
            uses: self.variables.take().uses.into(),
        }
    }

    pub fn this_namespace(&self) -> Term {
        Term::from(
            self.namespace
                .borrow()
                .as_ref()
                .unwrap_or(&crate::term::names::DEFAULT),
        )
    }

    /// Hides a namespace under a name that only this file, as this module, can write.
    pub fn make_local(&self, name: &Sym) {
        let hidden = self.name(&format!("'{name}#{}'", self.identity('#')));
        self.local_namespaces
            .borrow_mut()
            .insert(name.clone(), hidden);
    }

    pub fn make_global(&self, name: &Sym) {
        self.local_namespaces.borrow_mut().remove(name);
    }

    /// A namespace that only the directive at this offset uses.
    pub fn new_namespace(&self, offset: usize) -> Sym {
        self.name(&format!("'{offset}@{}'", self.identity('@')))
    }

    /// This module and this file.
    fn identity(&self, separator: char) -> String {
        let owner = self
            .options
            .namespace
            .as_ref()
            .map_or("default", Sym::as_str);
        let file = self
            .source
            .name
            .rsplit(['/', '\\'])
            .next()
            .unwrap_or_default();
        format!("{owner}{separator}{file}").replace('\'', "")
    }

    pub fn real_namespace(&self, written: &Sym) -> Sym {
        self.local_namespaces
            .borrow()
            .get(written)
            .unwrap_or(written)
            .clone()
    }
}
