//! What a letter from another process may not bring in.

use std::sync::Arc;

use crate::agent::Message;
use crate::limits::Limits;
use crate::snapshot::{self, RoleBinding};
use crate::term::{Kind, Sym, Term, names};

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

/// In a protocol message, binds the roles that are picked to another agent.
pub(super) fn rebind(
    letter: &mut snapshot::Message,
    picks: impl Fn(&RoleBinding) -> bool,
    agent: &Sym,
) {
    if let Some(instance) = &mut letter.instance {
        let bindings = Arc::make_mut(&mut instance.roles).iter_mut();
        (bindings.filter(|it| picks(it))).for_each(|it| it.agent = agent.clone());
    }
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::snapshot::{Parcel, VERSION, encode, read_parcel};

    /// Sends a term that doubles this many times.
    fn send_doubled(times: u32) -> Result<(), String> {
        let name = Sym::new("f");
        let double = |inner: Term, _| Term::structure(&name, [inner.clone(), inner]);
        let bytes = encode(&Parcel::Letter(snapshot::Message {
            from: name.clone(),
            to: name.clone(),
            performative: names::TELL.clone(),
            content: (0..times).fold(Term::Nil, double),
            id: 2,
            reply_to: 0,
            waited_since: None,
            instance: None,
        }));
        assert!(bytes.len() < 1000);
        match read_parcel(VERSION, &mut &bytes[..], std::iter::empty())? {
            Parcel::Letter(letter) => check_size(&letter, &Limits::default()),
            _ => panic!("it is no letter"),
        }
    }

    #[test]
    fn a_short_letter_cannot_hold_a_huge_term() {
        assert_eq!(send_doubled(20), Ok(()));
        assert!(send_doubled(28).unwrap_err().contains("`term_size`"));
        assert!(
            send_doubled(60)
                .unwrap_err()
                .contains("a term is too large")
        );
    }
}
