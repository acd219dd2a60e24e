//! What a letter from another process may not bring in.

use crate::agent::Message;
use crate::term::{Kind, Term, names};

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
