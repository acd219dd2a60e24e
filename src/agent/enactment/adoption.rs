//! At load: finds the roles that a program takes up or gives to others, and `plays` beliefs that it adds by hand.

use std::collections::BTreeSet;

use super::repertoire::{Part, Repertoire, find_role};
use super::roles::{Roles, plain_parts};
use crate::syntax::Diagnostic;
use crate::syntax::asl::Item;
use crate::term::{Span, Step, Term, names};

/// The roles that an option of `.create_agent` names, if it is `roles(..)`.
pub(crate) fn roles_in_option(option: &Term) -> Option<impl Iterator<Item = &Term>> {
    let (_, args) = plain_parts(option).filter(|(name, _)| name.as_str() == "roles")?;
    Some(args.iter().flat_map(Term::one_or_many))
}

/// Visits each part of each plan and rule.
fn walk_code<'t>(items: &'t [Item], mut visit: impl FnMut(&'t Term, &'t Span)) {
    for item in items {
        if let Item::Plan(clause) | Item::Rule(clause) = item {
            clause.term.walk(|part| {
                visit(part, part.span().unwrap_or(&clause.span));
                true
            });
        }
    }
}

impl Repertoire {
    /// The roles that `.adopt_role` names in a program. A variable may stand for any.
    /// Also reports the names in the other actions on roles that are none.
    pub fn adopted_in(&self, items: &[Item], errors: &mut Vec<Diagnostic>) -> BTreeSet<Part> {
        let mut adopted = BTreeSet::new();
        walk_code(items, |call, span| {
            let mut find = |role: &Term| {
                let found = find_role(role.to_name()?.as_str(), &self.protocols);
                (found.map_err(|error| errors.push(error.at(span, "this role")))).ok()
            };
            match (call.name().map_or("", |name| name.as_str()), call.args()) {
                (".adopt_role", [role]) if role.is_var() => adopted.extend(self.main_parts()),
                (".adopt_role", [role]) => adopted.extend(find(role)),
                (".leave_role", [role]) => drop(find(role)),
                (".create_agent", [_, _, options]) => {
                    let roles = options.one_or_many().filter_map(roles_in_option).flatten();
                    roles.for_each(|role| _ = find(role));
                }
                _ => {}
            }
        });
        adopted
    }
}

impl Roles {
    /// Such a belief looks as if it made a player, and makes none.
    pub fn warn_of_plays_by_hand(&self, items: &[Item], warnings: &mut Vec<Diagnostic>) {
        let is_role = |term: &Term| {
            let mut roles = self.adapters.iter().flat_map(|it| &it.protocol.roles);
            let name = term.to_name();
            term.is_var() || name.is_some_and(|it| roles.any(|role| role.name.atom == it.as_str()))
        };
        let mut check = |belief: &Term, span: &Span| {
            if matches!(plain_parts(belief), Some((name, [_, role])) if *name == names::PLAYS && is_role(role))
            {
                let warning = Diagnostic::warning(
                    "a `plays` belief that is added by hand gives nobody a role",
                );
                warnings.push(warning.at(span, "only this agent believes it").hint(
                    "have the player call `.adopt_role(\"Role\")`, or create it with the option `roles([\"Role\"])`",
                ));
            }
        };
        for item in items {
            if let Item::Belief(belief) = item {
                check(&belief.term, &belief.span);
            }
        }
        // A plan's trigger is written like a step, and is visited after its plan.
        let mut triggers: Vec<&Term> = Vec::new();
        walk_code(items, |part, span| {
            triggers.extend(part.as_plan().map(|plan| plan.trigger()));
            match (part.name().map_or("", |name| name.as_str()), part.args()) {
                (".asserta" | ".assertz", [belief]) => check(belief, span),
                // The event that these name is written like a step too.
                (".wait" | ".signal" | ".at", args) => triggers.extend(args),
                _ => {}
            }
            if let Step::Prefixed(prefix, belief) = part.as_step()
                && prefix.text().contains('+')
                && belief.name() == Some(&names::PLAYS)
                && !triggers.iter().any(|it| std::ptr::eq(*it, part))
            {
                check(belief, span);
            }
        });
    }
}
