//! A short description of what a word names, in Markdown.

use super::index::Index;
use super::navigation::definitions;
use super::symbol::{Kind, Occurrence};
use crate::agent::PERFORMATIVES;
use crate::agent::actions;
use crate::protocol::{Protocol, Schema};
use crate::scenario::COMMANDS;
use crate::syntax::asl::{Stance, tokens};
use crate::term::{Function, Span};

const MOST_SHOWN: usize = 8;

/// What an agent with a role has without writing it.
pub(super) const NATIVE: [(Kind, &str, &str); 11] = [
    (
        Kind::Goal,
        "attempt",
        "Sends all the messages, or none if the protocol forbids one.",
    ),
    (
        Kind::Goal,
        "enact",
        "Completes the messages with the `+!complete` plans, and attempts them.",
    ),
    (
        Kind::Goal,
        "complete",
        "Gives the `out` parameters of a message their values.",
    ),
    (
        Kind::Goal,
        "resend",
        "Transmits a message again that has been sent.",
    ),
    (
        Kind::Belief,
        "enabled",
        "The protocol lets the agent send this message now.",
    ),
    (Kind::Belief, "sent", "The agent has sent this message."),
    (
        Kind::Belief,
        "completed",
        "The agent knows every public `out` parameter of this enactment.",
    ),
    (
        Kind::Belief,
        "consistent",
        "An attempt of these messages would succeed.",
    ),
    (
        Kind::Belief,
        "plays",
        "`plays(Agent, Role)`: that agent plays that role now.",
    ),
    (
        Kind::Belief,
        "duplicate",
        "An event: this message has arrived again.",
    ),
    (
        Kind::Belief,
        "violation",
        "`violation(Why, Message)`, an event: a message has been refused.",
    ),
];

/// The fence is longer than any that the text holds, so the user's text stays text.
fn code(language: &str, text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{text}\n{fence}")
}

pub(super) fn internal(name: &str) -> Option<String> {
    let function = Function::ALL.iter().find(|it| it.text() == name);
    let function = function.map(|it| format!("As a function: {}", it.help()));
    let action = actions::find(name).map(|action| {
        let (signature, example) = (
            code("agentspeak", &action.signature()),
            code("agentspeak", action.example),
        );
        format!("{signature}\n\n{}\n\nExample:\n{example}", action.help)
    });
    [action, function]
        .into_iter()
        .flatten()
        .reduce(|a, b| format!("{a}\n\n{b}"))
}

pub(crate) fn hover(index: &Index, word: &Occurrence) -> Option<String> {
    let protocols = || {
        word.owners
            .iter()
            .filter_map(|&at| index.contents.protocols.get(at))
    };
    let has_roles = || index.contents.programs.iter().any(|it| it.roles.is_some());
    let native = NATIVE
        .iter()
        .find(|(kind, name, _)| (*kind, *name) == (word.kind, &word.name));
    let parts = match word.kind {
        Kind::Internal => return internal(&word.name),
        Kind::Performative => {
            return PERFORMATIVES
                .iter()
                .find(|it| it.0 == word.name)
                .map(|it| it.1.into());
        }
        Kind::Command => {
            let (name, usage, help) = COMMANDS.iter().find(|it| it.0 == word.name)?;
            vec![code("", format!("{name} {usage}").trim()), help.to_string()]
        }
        Kind::Goal | Kind::Belief if let Some((.., help)) = native.filter(|_| has_roles()) => {
            vec![help.to_string()]
        }
        Kind::Goal | Kind::Belief => literal(index, word),
        Kind::Message => {
            let own = protocols()
                .flat_map(|protocol| protocol.schemas.iter().map(move |it| (protocol, it)));
            own.filter(|(_, it)| it.name.atom == word.name)
                .take(1)
                .map(|(protocol, it)| message(protocol, it))
                .collect()
        }
        Kind::Parameter => protocols()
            .take(1)
            .map(|it| parameter(it, &word.name))
            .collect(),
        Kind::Role => protocols().take(1).map(|it| role(it, &word.name)).collect(),
        Kind::Protocol => protocols()
            .filter(|it| it.name.atom == word.name)
            .map(|it| outcome(it))
            .collect(),
        Kind::Commitment => definitions(index, word)
            .iter()
            .map(|it| code("cupid", paragraph(it)))
            .collect(),
        Kind::Agent => agent(index, word).into_iter().collect(),
        _ => Vec::new(),
    };
    (!parts.is_empty()).then(|| parts.join("\n\n"))
}

fn line_start(span: &Span) -> usize {
    span.source.text[..span.range().start]
        .rfind('\n')
        .map_or(0, |at| at + 1)
}

fn paragraph(span: &Span) -> &str {
    let rest = &span.source.text[line_start(span)..];
    let end = ["\n\n", "\ncommitment"]
        .iter()
        .filter_map(|it| rest.find(it))
        .min();
    rest[..end.unwrap_or(rest.len())].trim()
}

/// The comment above a clause, and the clause up to its body.
fn head(word: &Span, is_first: bool) -> String {
    let (text, start) = (&word.source.text, line_start(word));
    let line_end = |from: usize| text[from..].find('\n').map_or(text.len(), |at| from + at);
    let mut after = tokens(text, word.range().start..text.len()).take(60);
    let end = after
        .find(|it| matches!(it.text, "<-" | "." | ";"))
        .map_or(line_end(start), |it| it.start);
    // A line may hold many clauses.
    let own = tokens(text, start..word.range().start)
        .filter(|it| matches!(it.text, "." | ";" | "<-"))
        .last();
    let lines = text[..start]
        .lines()
        .rev()
        .skip_while(|line| line.starts_with('@'));
    let mut shown = Vec::from_iter(
        lines
            .take_while(|line| is_first && own.is_none() && line.starts_with("//"))
            .take(MOST_SHOWN),
    );
    shown.reverse();
    shown.push(text[own.map_or(start, |it| it.end())..end].trim());
    shown.join("\n")
}

fn literal(index: &Index, word: &Occurrence) -> Vec<String> {
    let declared = (index.occurrences.iter())
        .filter(|it| it.is_declaration() && it.is_namesake_of(word) && it.shares_owner_with(word));
    let all = Vec::from_iter(declared);
    let heads = Vec::from_iter(
        all.iter()
            .take(MOST_SHOWN)
            .enumerate()
            .map(|(at, it)| head(&it.span, at == 0)),
    );
    let title = format!("{} `{}/{}`", word.kind.noun(), word.name, word.arity);
    let mut parts = match (word.kind, all.is_empty()) {
        (Kind::Goal, true) => vec![format!("The {title} has no plan.")],
        (Kind::Goal, false) => vec![format!("The plans for the {title}:")],
        (_, true) if word.stance != Stance::Gives => {
            vec![format!("No agent's code adds the {title}.")]
        }
        _ => vec![format!("The {title} comes from:")],
    };
    parts.extend((!heads.is_empty()).then(|| code("agentspeak", &heads.join("\n"))));
    parts.extend(
        (all.len() > MOST_SHOWN).then(|| format!("There are {} more.", all.len() - MOST_SHOWN)),
    );
    parts
}

pub(super) fn message(protocol: &Protocol, schema: &Schema) -> String {
    let role = |id: &usize| &*protocol.roles[*id].name.written;
    let (sender, receivers) = (
        role(&schema.sender),
        Vec::from_iter(schema.receivers.iter().map(role)).join(" and "),
    );
    let mut text = format!(
        "{}\n\n{sender} sends it to {receivers} in {}.\n",
        code("agentspeak", &schema.positional()),
        protocol.name
    );
    for slot in &schema.slots {
        let (adornment, meaning) = if slot.out {
            ("out", "gives it a value")
        } else {
            ("in", "must know it")
        };
        let key = if slot.key { ", key" } else { "" };
        text += &format!(
            "\n- `{}` ({adornment}{key}): {sender} {meaning}",
            slot.name.atom
        );
    }
    for &id in &schema.nils {
        text += &format!(
            "\n- `{}` (nil): {sender} must not know it",
            protocol.parameters[id].name.atom
        );
    }
    text
}

fn listed<'s>(schemas: impl Iterator<Item = &'s Schema>) -> String {
    let names = Vec::from_iter(schemas.map(|it| format!("`{}`", it.name.atom)));
    if names.is_empty() {
        "nothing".into()
    } else {
        names.join(", ")
    }
}

fn parameter(protocol: &Protocol, name: &str) -> String {
    let with = |out: bool| {
        listed(protocol.schemas.iter().filter(|it| {
            it.slots
                .iter()
                .any(|slot| slot.out == out && slot.name.atom == name)
        }))
    };
    format!(
        "The parameter `{name}` of {} is bound by {} and needed by {}.",
        protocol.name,
        with(true),
        with(false)
    )
}

fn role(protocol: &Protocol, name: &str) -> String {
    let is_it = |id: &usize| protocol.roles[*id].name.atom == name;
    let sent = listed(protocol.schemas.iter().filter(|it| is_it(&it.sender)));
    let received = listed(
        protocol
            .schemas
            .iter()
            .filter(|it| it.receivers.iter().any(is_it)),
    );
    format!(
        "The role `{name}` of {} sends {sent} and receives {received}.",
        protocol.name
    )
}

fn outcome(protocol: &Protocol) -> String {
    let parameters = Vec::from_iter(protocol.public().map(|(_, it)| it.name.variable()));
    let outcome = code(
        "agentspeak",
        &format!(
            "completed({}({}))",
            protocol.name.atom,
            parameters.join(", ")
        ),
    );
    format!(
        "{outcome}\n\nThe protocol {} has the messages {}.",
        protocol.name,
        listed(protocol.schemas.iter())
    )
}

fn agent(index: &Index, word: &Occurrence) -> Option<String> {
    let mut groups = index
        .contents
        .programs
        .iter()
        .filter_map(|it| it.group.as_ref());
    let group = groups.find(|it| it.name.text == word.name)?;
    let files = group
        .source_files()
        .into_iter()
        .map(|it| format!("runs {}", it.text));
    let facts =
        Vec::from_iter(files.chain(group.roles.iter().map(|it| format!("plays {}", it.text))));
    Some(code(
        "",
        &format!("agent {}\n{}", word.name, facts.join("\n")),
    ))
}
