//! BSPL as written: the Python toolkit's grammar and the dialect of the papers.

mod grammar;
#[cfg(test)]
mod tests;
pub(super) mod tokens;

use std::fmt;

pub(crate) use grammar::parse;

use crate::term::Span;

#[derive(Clone, Debug)]
pub(crate) struct Declaration {
    pub name: Word,
    pub roles: Vec<Word>,
    pub public: Vec<Parameter>,
    pub private: Vec<Parameter>,
    /// Papers write `parameter`, and leave private parameters undeclared.
    pub paper_dialect: bool,
    pub items: Vec<Item>,
    /// Parts were skipped after a syntax error, so nothing follows from what is missing.
    pub damaged: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Item {
    Message(Message),
    Reference(Reference),
}

#[derive(Clone, Debug)]
pub(crate) struct Message {
    pub sender: Word,
    pub receivers: Vec<Word>,
    pub name: Word,
    pub parameters: Vec<Parameter>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) struct Reference {
    pub name: Word,
    /// Roles first, then parameters.
    pub arguments: Vec<Parameter>,
    /// The name of this use of the protocol.
    pub alias: Option<Word>,
    /// Messages of the protocol, each with the name that it has in this use.
    pub renamed: Vec<(Word, Word)>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) struct Parameter {
    pub adornment: Option<Adornment>,
    pub name: Word,
    pub key: bool,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) struct Word {
    pub text: String,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Adornment {
    In,
    Out,
    Nil,
    Opt,
    Any,
}

impl Adornment {
    const ALL: [Adornment; 5] = [Self::In, Self::Out, Self::Nil, Self::Opt, Self::Any];

    fn keyword(self) -> &'static str {
        match self {
            Self::In => "in",
            Self::Out => "out",
            Self::Nil => "nil",
            Self::Opt => "opt",
            Self::Any => "any",
        }
    }
}

impl fmt::Display for Adornment {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.keyword())
    }
}
