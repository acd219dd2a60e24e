//! Checks the names in a program that stand for a protocol, a commitment, a role or the player of a role.

use super::code::{Unit, name_of};
use super::messages::{arguments, is_plain};
use super::{Finding, Lint};
use crate::agent::Roles;
use crate::agent::enactment::annotation;
use crate::syntax::Diagnostic;
use crate::term::{Span, Term, names};

pub(super) fn check(unit: &Unit, may_join: bool, findings: &mut Vec<Finding>) {
    let Some(roles) = unit.roles.as_deref() else {
        return;
    };
    let triggers = unit
        .plans()
        .into_iter()
        .map(|plan| (plan.head, plan.span()));
    let own = unit.asserted();
    for (literal, span) in unit.calls().into_iter().chain(triggers).chain(unit.goals()) {
        let span = literal.span().unwrap_or(span);
        let is_own = || own.iter().any(|it| it.name() == literal.name());
        if is_plain(literal) {
            findings.extend(unknown_name(roles, literal, span).filter(|_| !is_own()));
        }
        for message in arguments(literal).chain([literal]).filter(|_| !may_join) {
            findings.extend(wrong_player(roles, message, span));
        }
    }
}

fn unknown_name(roles: &Roles, literal: &Term, span: &Span) -> Option<Finding> {
    let protocols = || roles.adapters.iter().map(|it| &*it.protocol);
    let (named, what, known): (_, _, Vec<&str>) = match (name_of(literal), literal.args()) {
        ("completed", [outcome]) | ("player_died", [_, outcome])
            if !matches!(outcome, Term::Atom(_)) =>
        {
            (
                outcome,
                "protocol",
                protocols().map(|it| &*it.name.atom).collect(),
            )
        }
        ("plays", [_, role]) => {
            let all = protocols().flat_map(|it| &it.roles);
            (role, "role", all.map(|it| &*it.name.atom).collect())
        }
        _ => {
            let (_, instance) = roles
                .stage_of(literal)
                .filter(|(_, it)| !it.args().is_empty())?;
            let all = roles
                .contracts
                .iter()
                .flat_map(|it| &it.contract.commitments);
            (
                instance,
                "commitment",
                all.map(|it| &*it.label.atom).collect(),
            )
        }
    };
    let name = Some(name_of(named)).filter(|name| is_plain(named) && !known.contains(name))?;
    let warning = Diagnostic::warning(format!("this agent has no {what} called `{name}`"))
        .at(named.span().unwrap_or(span), "this never holds");
    Some(
        Lint::UnknownProtocol.found(match known[..] {
            [only] => warning
                .hint(format!("did you mean `{only}`?"))
                .respelling(name, only),
            _ => {
                (warning.hint(format!("its {what}s are {}", known.join(", ")))).suggest(name, known)
            }
        }),
    )
}

/// A receiver or a source that does not play the role which the protocol has there.
fn wrong_player(roles: &Roles, message: &Term, around: &Span) -> Option<Finding> {
    let target = roles.sole_schema_for(message)?;
    let (schema, adapter) = (roles.schema(target), &roles.adapters[target.protocol]);
    let (agent, role, verb) = match (annotation(message, &names::RECEIVER), &schema.receivers[..]) {
        (Some(agent), &[role]) => (agent, role, "goes to"),
        _ => (
            annotation(message, &names::SOURCE)?,
            schema.sender,
            "comes from",
        ),
    };
    let (agent, players) = (
        agent.as_atom().filter(|it| **it != names::OUT)?,
        adapter.players.declared(role),
    );
    let first = players.first().filter(|_| !players.contains(agent))?;
    let role = &adapter.protocol.roles[role].name;
    let warning = Diagnostic::warning(format!(
        "`{}` {verb} the role {role}, which `{agent}` does not play",
        schema.name.atom
    ))
    .at(message.span().unwrap_or(around), "this names another agent")
    .at(&schema.span, "declared here")
    .hint(format!("{role} is played by `{first}`"));
    Some(Lint::WrongRole.found(warning.respelling(agent.as_str(), first.as_str())))
}
