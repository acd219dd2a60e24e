//! Feeds bytes to the readers of datagrams and envelopes, with no socket or server.

use super::ledger::Parcel;
use super::outbox::{Inbox, Outbox};
use super::udp::Udp;
use super::{Intake, Post, border};
use crate::agent::Message;
use crate::project::UdpSettings;
use crate::protocol::adapter::Signature;
use crate::store::{decode, encode};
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
    intake.received > 0
}

fn signatures(world: &World) -> Vec<Signature> {
    let adapters = world
        .agents()
        .take(1)
        .flat_map(|agent| agent.program.adapters());
    adapters.map(|adapter| adapter.signature()).collect()
}

/// Decodes every parcel, and delivers the letters that hold no code. Says whether one was delivered.
pub(crate) fn take_envelope(bytes: &[u8], world: &mut World) -> bool {
    let (ours, mut theirs, mut intake) = (signatures(world), Vec::new(), Intake::default());
    for bundle in Inbox::default().open(bytes).unwrap_or_default().bundles {
        let mut rest = bundle.as_slice();
        while let Ok((parcel, after)) = postcard::take_from_bytes(rest) {
            rest = after;
            match parcel {
                Parcel::Protocols(protocols) => theirs = protocols,
                Parcel::Letter(mut letter) => {
                    let is_understood = border::translate(&mut letter, &theirs, &ours).is_ok();
                    if is_understood && !border::brings_code(&letter) {
                        intake.deliver(letter, world);
                    }
                }
                _ => {}
            }
        }
    }
    intake.received > 0
}

/// What a node with this world would publish for these letters.
pub(crate) fn envelope_of(letters: Vec<Message>, world: &World) -> Vec<u8> {
    let mut outbox = Outbox::default();
    outbox.add(&encode(&Parcel::Protocols(signatures(world))));
    letters
        .into_iter()
        .for_each(|letter| outbox.add(&encode(&Parcel::Letter(letter))));
    outbox.seal(Vec::new());
    outbox.envelope(1, u64::MAX, |_| true).unwrap_or_default().0
}

/// Reads the unsent mail that is stored with a world.
pub(crate) fn read_post(bytes: &[u8]) -> bool {
    decode::<Post>(bytes).is_ok()
}
