//! Feeds bytes to the readers of datagrams and envelopes, with no socket or server.

use super::border;
use super::intake::Intake;
use super::outbox::{Inbox, Outbox};
use super::udp::Udp;
use crate::agent::Message;
use crate::project::UdpSettings;
use crate::protocol::adapter::Vocabulary;
use crate::snapshot::{self, Parcel, encode};
use crate::term::Sym;
use crate::world::World;

/// As if the outside agent `from` had sent it to `to`. Says whether a message was delivered.
pub(crate) fn take_datagram(
    bytes: &[u8],
    from: Sym,
    to: Sym,
    read_terms: bool,
    world: &mut World,
) -> bool {
    let settings = UdpSettings {
        system: "s".into(),
        max_bytes: bytes.len(),
        read_terms,
    };
    let mut intake = Intake::default();
    Udp::holding(settings, from, to, bytes).take_in(world, &mut intake);
    intake.received() > 0
}

/// Decodes every parcel, and delivers the letters that hold no code.
/// Says whether one was delivered, or an agent was read.
pub(crate) fn take_envelope(bytes: &[u8], world: &mut World) -> bool {
    let mut has_agent = false;
    let ours = world.settings().repertoire.vocabularies();
    let mut theirs = Vec::new();
    let mut intake = Intake::default();
    let opened = snapshot::read_envelope(bytes).map(|it| Inbox::default().open(it, true));
    for bundle in opened.unwrap_or_default().bundles {
        let mut rest = bundle.bytes.as_slice();
        while !rest.is_empty() {
            let protocols = theirs
                .iter()
                .chain(ours.iter().map(Vocabulary::declaration));
            match snapshot::read_parcel(bundle.version, &mut rest, protocols) {
                Ok(Parcel::Protocols(protocols)) => theirs = protocols,
                Ok(Parcel::Letter(letter))
                    if border::check_size(&letter, world.limits()).is_ok() =>
                {
                    let letter = Message::from_stored(letter, &theirs, &ours).ok();
                    if let Some(letter) = letter.filter(|letter| !border::brings_code(letter)) {
                        intake.deliver(letter, world);
                    }
                }
                Ok(Parcel::Agent { packed, .. }) => {
                    has_agent |= snapshot::read_moving_agent(&packed).is_ok()
                }
                _ => {}
            }
        }
    }
    has_agent || intake.received() > 0
}

/// What a node with this world would publish for these letters.
pub(crate) fn envelope_of(letters: Vec<Message>, world: &World) -> Vec<u8> {
    let (vocabularies, mut outbox) = (
        world.settings().repertoire.vocabularies(),
        Outbox::default(),
    );
    let declarations = vocabularies.iter().map(|it| it.declaration().clone());
    outbox.add(&encode(&Parcel::Protocols(declarations.collect())));
    for letter in letters.iter().filter_map(|it| it.to_stored(&vocabularies)) {
        outbox.add(&encode(&Parcel::Letter(letter)));
    }
    outbox.seal(Vec::new());
    outbox
        .envelope(1, (u64::MAX, usize::MAX), |_| true)
        .unwrap_or_default()
        .0
}
