//! The intentions with a goal condition or sub-plans on their stack, in the order in which they got one.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use slotmap::SlotMap;

use super::intention::{Id, Intention};
use super::patterns::{FEW, Outline, Patterns, name_hash, shrink};
use super::trigger::Trigger;
use crate::term::{Bindings, Prefix, Term};

/// Most agents have none, and then this is one null pointer.
#[derive(Clone, Default)]
pub(crate) struct Scoped(Option<Box<Members>>);

#[derive(Clone, Default)]
struct Members {
    by_place: BTreeMap<u64, Id>,
    /// Each with its place, and its outlines in `triggers`.
    by_id: FxHashMap<Id, (u64, Vec<Outline>)>,
    /// The places of the intentions by the changes of belief that their sub-plans take. It may name too many.
    triggers: Patterns<u64>,
    /// The places of those that have entered a scope since `triggers` was last searched.
    unfiled: std::collections::BTreeSet<u64>,
}

fn outline(prefix: Prefix, literal: &Term) -> Outline {
    match literal.is_literal() {
        true => Outline::new(name_hash(literal) ^ (prefix as u64) << 32, literal.args()),
        false => Outline::new(prefix as u64, []),
    }
}

fn is_change(prefix: Prefix) -> bool {
    matches!(prefix, Prefix::Add | Prefix::Delete)
}

/// The triggers of the sub-plans on a stack, with the values that their scopes give them.
fn outlines_of(intention: &Intention) -> Vec<Outline> {
    let (mut outlines, mut bindings) = (Vec::new(), Bindings::default());
    for scope in intention.frames.iter().filter_map(|it| it.scopes().last()) {
        for plan in scope.plans.iter() {
            if let Some(trigger) = plan.trigger().filter(|it| is_change(it.prefix)) {
                bindings.renew(plan.vars);
                scope.bind(&plan.term, &mut bindings, 0);
                let literal = bindings.export_or_keep(trigger.literal, 0);
                outlines.push(outline(trigger.prefix, &literal));
            }
        }
    }
    outlines
}

impl Scoped {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Id> {
        self.0.iter().flat_map(|members| members.by_place.values())
    }

    /// A number that rises along the order.
    pub fn place_of(&self, id: Id) -> Option<u64> {
        Some(self.0.as_ref()?.by_id.get(&id)?.0)
    }

    pub(super) fn enter(&mut self, id: Id) {
        let members = self.0.get_or_insert_default();
        let next = (members.by_place.last_key_value()).map_or(0, |(last, _)| last + 1);
        let (place, _) = members.by_id.entry(id).or_insert((next, Vec::new()));
        members.by_place.insert(*place, id);
        members.unfiled.insert(*place);
    }

    pub(super) fn leave(&mut self, id: Id) {
        if let Some(members) = &mut self.0
            && let Some((place, outlines)) = members.by_id.remove(&id)
        {
            members.by_place.remove(&place);
            members.unfiled.remove(&place);
            (outlines.iter()).for_each(|outline| members.triggers.remove(outline, place));
            shrink(&mut members.by_id);
        }
        self.0.take_if(|members| members.by_id.is_empty());
    }

    /// Those that may have a sub-plan for an external event, in order.
    pub(super) fn reacting_to(
        &mut self,
        event: &Trigger,
        intentions: &SlotMap<Id, Intention>,
    ) -> Vec<Id> {
        let Some(members) = self.0.as_mut().filter(|_| is_change(event.prefix)) else {
            return Vec::new();
        };
        if members.by_id.len() <= FEW {
            return members.by_place.values().copied().collect();
        }
        for place in std::mem::take(&mut members.unfiled) {
            let id = members.by_place[&place];
            if let Some((_, outlines)) = members.by_id.get_mut(&id) {
                (outlines.iter()).for_each(|old| members.triggers.remove(old, place));
                *outlines = outlines_of(&intentions[id]);
                (outlines.iter()).for_each(|new| members.triggers.insert(new, place));
            }
        }
        let mut places = Vec::new();
        for literal in [&event.literal, &Term::var(0)] {
            (members.triggers).find(&outline(event.prefix, literal), &mut places);
        }
        places.sort_unstable();
        places.dedup();
        places.iter().map(|place| members.by_place[place]).collect()
    }
}
