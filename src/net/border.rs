//! What a letter from another process may not bring in.

use crate::agent::{Limits, Message};
use crate::snapshot;
use crate::term::{Kind, Term, names};

/// Terms share their parts on the wire, so a short letter can hold one that takes too long to look through.
pub(super) fn check_size(letter: &snapshot::Message, limits: &Limits) -> Result<(), String> {
    let values = letter.instance.iter().flat_map(|instance| &instance.values);
    let mut terms = values.chain([&letter.content]);
    // An answer may wrap a term of the largest size in a few more nodes.
    if terms.all(|term| term.size() / 2 <= limits.term_size) {
        return Ok(());
    }
    Err(format!(
        "a message from {} to {} is far beyond the limit `term_size`",
        letter.from, letter.to
    ))
}

/// Whether obeying it could change the receiver's plans or rules, or run code of the sender's choosing:
/// a question may be an internal action, and `kqml_received` passes on any performative.
pub(super) fn brings_code(letter: &Message) -> bool {
    if letter.instance.is_some() {
        return false;
    }
    let mut found = ["tellHow", "untellHow"].contains(&letter.performative.as_str());
    // A string that stands for a whole literal is parsed on arrival.
    let names_kqml = |item: &Term| {
        item.as_str()
            .is_some_and(|text| text.contains(names::KQML_RECEIVED.as_str()))
    };
    found |= letter.content.one_or_many().any(names_kqml);
    letter.content.walk(|part| {
        found |= matches!(part.kind(), Some(Kind::Plan | Kind::Rule))
            || part.is_internal_action()
            || part.name() == Some(&names::KQML_RECEIVED);
        !found
    });
    found
}
