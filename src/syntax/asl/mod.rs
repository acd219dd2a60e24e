//! The AgentSpeak parser. It yields terms, since plans are terms too.

mod body;
mod expression;
mod fragment;
mod gap;
mod habits;
mod item;
mod lexeme;
#[cfg(feature = "lsp")]
mod outline;
mod patterns;
mod program;
mod recovery;
mod scope;
#[cfg(test)]
mod tests;
mod tokens;

pub(crate) use fragment::{loose_text, parse_body, parse_code, parse_term, parse_terms};
pub(crate) use item::{Clause, Item, NAMING_GOALS};
#[cfg(feature = "lsp")]
pub(crate) use outline::{KEYWORDS, Mention, Part, Sense, Stance, outline};
pub(crate) use program::parse_program;
pub(crate) use scope::Options;
#[cfg(feature = "lsp")]
pub(crate) use tokens::Class;
pub(crate) use tokens::{tokens, word_in};
