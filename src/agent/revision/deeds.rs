//! Carries out what the user's own code does to an agent.

use super::reviser::Reviser;
use crate::agent::beliefs::Insert;
use crate::agent::supplied::Deed;
use crate::agent::trigger::Trigger;
use crate::term::{Annotations, Bindings};

impl Reviser<'_, '_> {
    pub fn undergo(&mut self, deed: Deed) {
        match deed {
            Deed::Believe(belief) => {
                let (literal, annots) = Annotations::split(belief);
                self.add_belief(literal, annots.or_own(), Insert::First);
            }
            Deed::Forget(belief) => {
                let (literal, annots) = Annotations::split(belief);
                if self.check_writable(&literal).is_ok() {
                    self.retract(&literal, &annots.or_own(), &mut Bindings::default());
                }
            }
            Deed::Event(prefix, literal) => self.post(Trigger::own(prefix, literal)),
            Deed::Print(speaker, line) => self.effects.print_as(speaker, line),
            Deed::Record(result) => self.effects.record(result),
            Deed::Stop(status) => self.effects.stop(0, status),
        }
    }
}
