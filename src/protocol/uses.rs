//! What a reference adds to the protocol that it uses: a name for the use, and names for its messages.

use std::collections::BTreeSet;

use super::{Name, Protocol, RoleId, SchemaId, Use};
use crate::syntax::Diagnostic;
use crate::syntax::bspl::{Reference, Word};

impl Protocol {
    /// The protocol as a use of itself.
    pub(super) fn own_use(&self) -> Use {
        let names = self.schemas.iter().map(|schema| schema.name.atom.clone());
        Use {
            template: self.name.written.clone(),
            alias: None,
            roles: (0..self.roles.len()).collect(),
            messages: names.zip(0..).collect(),
        }
    }

    /// The uses that a reference to this protocol brings. Its messages will be numbered from `first` on.
    pub(super) fn uses_through(
        &self,
        reference: &Reference,
        roles: &[RoleId],
        first: SchemaId,
    ) -> Vec<Use> {
        let alias = (reference.alias.as_ref()).map(|word| Name::new(&word.text).atom);
        let placed = |inner: Use| Use {
            alias: inner.alias.or_else(|| alias.clone()),
            roles: inner.roles.iter().map(|&role| roles[role]).collect(),
            messages: (inner
                .messages
                .into_iter()
                .map(|(name, id)| (name, first + id)))
            .collect(),
            template: inner.template,
        };
        let all = std::iter::once(self.own_use()).chain(self.uses.iter().cloned());
        all.map(placed).collect()
    }
}

/// The messages that a reference renames, by their place among `names`, each with its new name.
pub(super) fn renamed<'r>(
    reference: &'r Reference,
    names: &[Name],
    errors: &mut Vec<Diagnostic>,
) -> Vec<(SchemaId, &'r Word)> {
    let (mut found, mut seen) = (Vec::new(), BTreeSet::new());
    for (old, new) in &reference.renamed {
        let written = || names.iter().map(|name| name.written.as_str());
        match written().position(|name| name == old.text) {
            Some(id) if seen.insert(id) => found.push((id, new)),
            Some(_) => errors.push(
                Diagnostic::error(format!("the message `{}` is renamed twice", old.text))
                    .at(&old.span, "again here"),
            ),
            None => errors.push(
                Diagnostic::error(format!(
                    "`{}` has no message `{}`",
                    reference.name.text, old.text
                ))
                .at(&old.span, "renamed here")
                .note(format!(
                    "its messages are {}",
                    Vec::from_iter(written()).join(", ")
                ))
                .suggest(&old.text, written()),
            ),
        }
    }
    found
}
