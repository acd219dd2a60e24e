//! Finds what the words of protocols and commitments name.

use std::sync::Arc;

use super::symbol::{Kind, Occurrence, Owners};
use crate::check::Contents;
use crate::protocol::{Name, Protocol};
use crate::syntax::asl::Stance;
use crate::syntax::bspl::{self, Declaration, Item, Word};
use crate::syntax::cupid::{self, Event, Expression, Form, Offset, Value};
use crate::term::{Source, Span};

pub(super) fn names(protocol: &Protocol, kind: Kind) -> Box<dyn Iterator<Item = &Name> + '_> {
    match kind {
        Kind::Message => Box::new(protocol.schemas.iter().map(|it| &it.name)),
        Kind::Parameter => Box::new(protocol.parameters.iter().map(|it| &it.name)),
        Kind::Role => Box::new(protocol.roles.iter().map(|it| &it.name)),
        Kind::Protocol => Box::new([&protocol.name].into_iter()),
        _ => Box::new([].into_iter()),
    }
}

/// The protocols in which any of these programs has a role.
pub(super) fn played_by(programs: &[usize], contents: &Contents) -> Vec<usize> {
    let roles = || {
        programs
            .iter()
            .filter_map(|&at| contents.programs[at].roles.as_ref())
    };
    let is_played = |protocol: &Protocol| {
        roles()
            .flat_map(|it| &it.adapters)
            .any(|it| it.protocol.name == protocol.name)
    };
    (0..contents.protocols.len())
        .filter(|&at| is_played(&contents.protocols[at]))
        .collect()
}

fn word(span: &Span, kind: Kind, stance: Stance, owners: &Owners) -> Occurrence {
    Occurrence {
        name: Name::new(span.text()).atom,
        stance,
        is_as_declared: true,
        ..Occurrence::new(span, kind, owners)
    }
}

fn having(contents: &Contents, kind: Kind, written: &str) -> Owners {
    let atom = Name::new(written).atom;
    let has_it = |at: &usize| names(&contents.protocols[*at], kind).any(|it| it.atom == atom);
    (0..contents.protocols.len()).filter(has_it).collect()
}

/// For `Role` or `Protocol.Role`.
pub(super) fn role_words(span: &Span, contents: &Contents) -> Vec<Occurrence> {
    let (start, end) = (span.range().start, span.range().end);
    let Some((protocol, _)) = span.text().split_once('.') else {
        return vec![word(
            span,
            Kind::Role,
            Stance::Uses,
            &having(contents, Kind::Role, span.text()),
        )];
    };
    let (owners, dot) = (
        having(contents, Kind::Protocol, protocol),
        start + protocol.len(),
    );
    let parts = [(start..dot, Kind::Protocol), (dot + 1..end, Kind::Role)];
    parts
        .map(|(range, kind)| word(&span.source.span(range), kind, Stance::Uses, &owners))
        .into()
}

pub(super) fn occurrences(contents: &Contents) -> Vec<Occurrence> {
    let mut reader = Reader {
        contents,
        found: Vec::new(),
        spare: contents.protocols.len(),
    };
    for source in &contents.protocol_files {
        bspl::parse(source)
            .0
            .iter()
            .for_each(|it| reader.protocol(it));
    }
    contents
        .commitment_files
        .iter()
        .for_each(|it| reader.commitments(it));
    reader.found
}

struct Reader<'c> {
    contents: &'c Contents,
    found: Vec<Occurrence>,
    /// A number that no protocol has.
    spare: usize,
}

impl Reader<'_> {
    /// The protocol of this name, and those that refer to it.
    fn users(&mut self, name: &Word) -> Owners {
        let uses_it = |at: &usize| {
            self.contents.protocols[*at]
                .uses
                .iter()
                .any(|it| it.template == name.text)
        };
        let users = Owners::from_iter((0..self.contents.protocols.len()).filter(uses_it));
        // One that does not load still has names of its own.
        self.spare += 1;
        if users.is_empty() {
            [self.spare].into()
        } else {
            users
        }
    }

    fn add<'w>(
        &mut self,
        words: impl IntoIterator<Item = &'w Word>,
        kind: Kind,
        stance: Stance,
        owners: &Owners,
    ) {
        self.found.extend(
            words
                .into_iter()
                .map(|it| word(&it.span, kind, stance, owners)),
        );
    }

    fn protocol(&mut self, declaration: &Declaration) {
        let owners = &self.users(&declaration.name);
        self.add([&declaration.name], Kind::Protocol, Stance::Handles, owners);
        self.add(&declaration.roles, Kind::Role, Stance::Handles, owners);
        let parameters = declaration.public.iter().chain(&declaration.private);
        self.add(
            parameters.map(|it| &it.name),
            Kind::Parameter,
            Stance::Handles,
            owners,
        );
        for item in &declaration.items {
            match item {
                Item::Message(message) => {
                    self.add(
                        [&message.sender].into_iter().chain(&message.receivers),
                        Kind::Role,
                        Stance::Uses,
                        owners,
                    );
                    self.add([&message.name], Kind::Message, Stance::Handles, owners);
                    self.add(
                        message.parameters.iter().map(|it| &it.name),
                        Kind::Parameter,
                        Stance::Uses,
                        owners,
                    );
                }
                Item::Reference(reference) => {
                    self.add([&reference.name], Kind::Protocol, Stance::Uses, owners);
                    for Word { text, span } in reference.arguments.iter().map(|it| &it.name) {
                        let is_role = declaration.roles.iter().any(|role| role.text == *text);
                        self.found.push(word(
                            span,
                            if is_role { Kind::Role } else { Kind::Parameter },
                            Stance::Uses,
                            owners,
                        ));
                    }
                    self.add(
                        reference.renamed.iter().map(|(old, _)| old),
                        Kind::Message,
                        Stance::Uses,
                        owners,
                    );
                    self.add(
                        reference.renamed.iter().map(|(_, new)| new),
                        Kind::Message,
                        Stance::Handles,
                        owners,
                    );
                }
            }
        }
    }

    fn commitments(&mut self, source: &Arc<Source>) {
        let all = Owners::from_iter(0..=self.contents.protocols.len());
        for declaration in cupid::parse(source).0 {
            self.add(
                [&declaration.label],
                Kind::Commitment,
                Stance::Handles,
                &all,
            );
            for role in [&declaration.debtor, &declaration.creditor] {
                self.found.extend(role_words(&role.span, self.contents));
            }
            let expressions = [&declaration.create, &declaration.discharge]
                .into_iter()
                .chain(&declaration.detach);
            expressions.for_each(|it| self.expression(it, &all));
        }
    }

    fn known(&mut self, name: &Word, kind: Kind) {
        let owners = having(self.contents, kind, &name.text);
        self.add(
            (!owners.is_empty()).then_some(name),
            kind,
            Stance::Uses,
            &owners,
        );
    }

    fn event(&mut self, event: &Event, all: &Owners) {
        match event.stage {
            Some(_) => self.add([&event.name], Kind::Commitment, Stance::Uses, all),
            None => self.known(&event.name, Kind::Message),
        }
    }

    fn expression(&mut self, expression: &Expression, all: &Owners) {
        match &expression.form {
            Form::Window { event, from, until } => {
                self.event(event, all);
                for bound in from.iter().chain(until) {
                    self.event(&bound.event, all);
                    if let Offset::Parameter(name) = &bound.offset {
                        self.known(name, Kind::Parameter);
                    }
                }
            }
            Form::Both(_, left, right) => {
                [left, right].iter().for_each(|it| self.expression(it, all))
            }
            Form::Where(inner, comparison) => {
                self.expression(inner, all);
                comparison.sides.iter().for_each(|it| self.value(it));
            }
        }
    }

    fn value(&mut self, value: &Value) {
        match value {
            Value::Constant(_) => {}
            Value::Name(name) => self.known(name, Kind::Parameter),
            Value::Both(_, sides) => sides.iter().for_each(|it| self.value(it)),
        }
    }
}
