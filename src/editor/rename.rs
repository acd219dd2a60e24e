//! Gives something a new name everywhere, or says why that would change what the project does.

use super::index::Index;
use super::navigation::references;
use super::symbol::{Kind, Occurrence};
use crate::check::is_reserved;
use crate::protocol::Name;
use crate::syntax::asl::{self, Options};
use crate::term::{Span, Term};

pub(crate) fn check_renamable(index: &Index, word: &Occurrence) -> Result<(), String> {
    let name = word.span.text();
    let is_literal = matches!(word.kind, Kind::Goal | Kind::Belief);
    if !is_literal && word.kind != Kind::Variable && !word.kind.belongs_to_protocol() {
        return Err("only a goal, a belief, a variable, or a part of a protocol or a commitment can be renamed".into());
    }
    if is_literal && is_reserved(name) {
        return Err(format!("`{name}` has a meaning of its own in ragent"));
    }
    let all = references(index, word);
    if let Some(other) = all.iter().find(|it| it.is_built_in()) {
        return Err(format!(
            "`{name}` is also in {}, which is built in",
            other.span.source.name
        ));
    }
    if word.kind == Kind::Message && !all.iter().any(|it| it.is_declaration()) {
        return Err(format!(
            "`{name}` gets its number from its place in the protocol; give it a name there first"
        ));
    }
    match word.kind != Kind::Variable && index.contents.outside.has_in_code(&word.name) {
        true => Err(format!(
            "the code of the environment or the host has `{name}` too, and cannot be renamed from here"
        )),
        false => Ok(()),
    }
}

/// Each place, and what to write there.
pub(crate) fn rename(
    index: &Index,
    word: &Occurrence,
    new: &str,
) -> Result<Vec<(Span, String)>, String> {
    check_renamable(index, word)?;
    let atom = match word.kind.belongs_to_protocol() {
        true => Name::new(new).atom,
        false => new.to_owned(),
    };
    let is_one_word = new.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let parsed =
        asl::parse_term(&asl::loose_text("", &atom), &Options::default()).map(|it| it.term);
    let (is_fit, start) = match word.kind {
        Kind::Variable => (
            matches!(parsed, Ok(Term::Var(_))) && !new.starts_with('_'),
            "a capital",
        ),
        kind if kind.belongs_to_protocol() => (matches!(parsed, Ok(Term::Atom(_))), "a letter"),
        _ => (matches!(parsed, Ok(Term::Atom(_))), "a lower-case letter"),
    };
    if !is_one_word || !is_fit {
        return Err(format!(
            "a {} is named by {start} and then letters, digits or `_`",
            word.kind.noun()
        ));
    }
    if is_reserved(&atom)
        || asl::KEYWORDS.contains(&&*atom)
        || word.kind.belongs_to_protocol() && PROTOCOL_WORDS.contains(&&*atom)
    {
        return Err(format!("`{new}` has a meaning of its own in ragent"));
    }
    let all = references(index, word);
    let is_rival = |other: &&Occurrence| {
        let is_alike = (other.kind, other.arity) == (word.kind, word.arity)
            && (word.kind != Kind::Variable || other.span.source.name == word.span.source.name)
            && all
                .iter()
                .any(|it| it.kind == word.kind && it.shares_owner_with(other));
        // A message is a belief too.
        let kinds = [word.kind, other.kind];
        let is_mixed = kinds.contains(&Kind::Message) && kinds.contains(&Kind::Belief);
        atom != word.name && (is_alike || is_mixed)
    };
    if let Some(rival) = index
        .occurrences
        .iter()
        .filter(|it| it.name == atom)
        .find(is_rival)
    {
        return Err(format!(
            "there is already a {} `{}`, at {}",
            rival.kind.noun(),
            rival.span.text(),
            rival.span
        ));
    }
    let edit = |it: &Occurrence| {
        (
            it.span.clone(),
            if it.is_as_declared {
                new.to_owned()
            } else {
                atom.clone()
            },
        )
    };
    Ok(all.into_iter().map(edit).collect())
}

/// The keywords of protocols, and the annotations that every message has.
const PROTOCOL_WORDS: [&str; 12] = [
    "roles",
    "parameters",
    "private",
    "in",
    "out",
    "nil",
    "opt",
    "any",
    "key",
    "source",
    "receiver",
    "protocol",
];
