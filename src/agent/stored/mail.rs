//! Messages, for a stored mailbox and for other nodes.

use std::num::NonZeroU64;
use std::sync::Arc;

use crate::agent::mailbox::Message;
use crate::protocol::adapter::Vocabulary;
use crate::snapshot;

impl Message {
    /// `None` for a message of a protocol that is not among these.
    pub fn to_stored(&self, vocabularies: &[Vocabulary]) -> Option<snapshot::Message> {
        let vocabulary = || {
            vocabularies
                .iter()
                .find(|it| *it.name() == self.performative)
        };
        Some(snapshot::Message {
            instance: match &self.instance {
                Some(instance) => Some(vocabulary()?.write_message(instance)?),
                None => None,
            },
            from: self.from.clone(),
            to: self.to.clone(),
            performative: self.performative.clone(),
            content: self.content.clone(),
            id: self.id,
            reply_to: self.reply_to,
            waited_since: self.waited_since.map(NonZeroU64::get),
        })
    }

    /// `theirs` are the protocols as its writer declared them. One that is not among them is taken to be as here.
    pub fn from_stored(
        stored: snapshot::Message,
        theirs: &[snapshot::Protocol],
        vocabularies: &[Vocabulary],
    ) -> Result<Message, String> {
        let read = |instance| {
            let name = &stored.performative;
            let ours = vocabularies.iter().find(|it| it.name() == name);
            let ours = ours.ok_or_else(|| {
                format!("it has a message of `{name}`, and no role in that protocol")
            })?;
            let theirs = theirs.iter().find(|protocol| protocol.name == *name);
            ours.read_message(instance, theirs.unwrap_or(ours.declaration()))
                .map(Arc::new)
        };
        Ok(Message {
            instance: stored.instance.as_ref().map(read).transpose()?,
            from: stored.from,
            to: stored.to,
            performative: stored.performative,
            content: stored.content,
            id: stored.id,
            reply_to: stored.reply_to,
            waited_since: stored.waited_since.and_then(NonZeroU64::new),
        })
    }
}
