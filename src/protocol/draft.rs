//! One protocol while it is put together: name resolution, substitution and the static checks.

use std::collections::{BTreeMap, BTreeSet};

use super::{Name, Parameter, ParameterId, Protocol, Role, RoleId, Schema, SchemaId, Slot, uses};
use crate::syntax::bspl::{self, Adornment, Declaration, Word};
use crate::syntax::{Diagnostic, has_errors};

/// Of one protocol, with those of its references.
const MAX_MESSAGES: usize = 10_000;
const MAX_PARAMETERS: usize = 10_000;
const MAX_KEYS: usize = 16;

/// Repeated names are not numbered yet, so that a parent can number them in its own order.
#[derive(Clone)]
pub(super) struct Draft {
    protocol: Protocol,
    roles: BTreeMap<String, RoleId>,
    /// Leaves out the private parameters of references.
    parameters: BTreeMap<String, ParameterId>,
    mentioned: BTreeSet<ParameterId>,
    /// How often each protocol has been referred to so far.
    uses: BTreeMap<String, u32>,
    /// The messages that its own references have renamed.
    chosen: Vec<(SchemaId, Word)>,
    paper_dialect: bool,
    diagnostics: Vec<Diagnostic>,
}

impl Draft {
    pub fn new(declaration: &Declaration) -> Draft {
        let mut draft = Draft {
            protocol: Protocol {
                name: Name::new(&declaration.name.text),
                roles: Vec::new(),
                parameters: Vec::new(),
                schemas: Vec::new(),
                uses: Vec::new(),
                is_part: false,
                span: declaration.name.span.clone(),
            },
            roles: BTreeMap::new(),
            parameters: BTreeMap::new(),
            mentioned: BTreeSet::new(),
            uses: BTreeMap::new(),
            chosen: Vec::new(),
            paper_dialect: declaration.paper_dialect,
            diagnostics: Vec::new(),
        };
        declaration
            .roles
            .iter()
            .for_each(|role| draft.declare_role(role));
        for parameter in &declaration.public {
            draft.declare(
                parameter,
                Some(parameter.adornment.unwrap_or(Adornment::Any)),
            );
        }
        declaration
            .private
            .iter()
            .for_each(|parameter| draft.declare(parameter, None));
        draft
    }

    fn declare_role(&mut self, word: &Word) {
        if let Some(&first) = self.roles.get(&word.text) {
            return self.diagnostics.push(
                Diagnostic::error(format!("role `{}` is declared twice", word.text))
                    .at(&word.span, "declared again here")
                    .at(&self.protocol.roles[first].span, "first declared here"),
            );
        }
        self.roles
            .insert(word.text.clone(), self.protocol.roles.len());
        self.protocol.roles.push(Role {
            name: Name::new(&word.text),
            span: word.span.clone(),
        });
    }

    fn declare(&mut self, parameter: &bspl::Parameter, public: Option<Adornment>) {
        let name = &parameter.name.text;
        let Some(&first) = self.parameters.get(name) else {
            self.add_parameter(&parameter.name, public, parameter.key);
            return;
        };
        let first = &mut self.protocol.parameters[first];
        first.key |= parameter.key;
        let diagnostic = match (first.public, public) {
            (Some(_), Some(_)) => {
                Diagnostic::error(format!("parameter `{name}` is declared twice"))
            }
            (Some(_), None) => {
                Diagnostic::warning(format!("parameter `{name}` is both public and private"))
                    .note("it is taken as public")
            }
            (None, _) => Diagnostic::warning(format!("parameter `{name}` is declared twice")),
        };
        self.diagnostics.push(
            diagnostic
                .at(&parameter.span, "declared again here")
                .at(&first.span, "first declared here"),
        );
    }

    fn add_parameter(&mut self, word: &Word, public: Option<Adornment>, key: bool) -> ParameterId {
        let id = self.protocol.parameters.len();
        self.parameters.insert(word.text.clone(), id);
        self.protocol.parameters.push(Parameter {
            name: Name::new(&word.text),
            public,
            key,
            span: word.span.clone(),
        });
        id
    }

    fn role(&mut self, word: &Word) -> Option<RoleId> {
        let role = self.roles.get(&word.text).copied();
        if role.is_none() {
            self.diagnostics.push(
                Diagnostic::error(format!("unknown role `{}`", word.text))
                    .at(
                        &word.span,
                        format!("not among the roles of `{}`", self.protocol.name),
                    )
                    .suggest(&word.text, self.roles.keys().map(String::as_str)),
            );
        }
        role
    }

    fn parameter(&mut self, word: &Word) -> ParameterId {
        let id = self.parameters.get(&word.text).copied().unwrap_or_else(|| {
            if !self.paper_dialect && self.parameters.len() <= MAX_PARAMETERS {
                self.diagnostics.push(
                    Diagnostic::warning(format!("parameter `{}` is not declared", word.text))
                        .at(&word.span, "taken as private")
                        .hint("list it after `private`")
                        .suggest(&word.text, self.parameters.keys().map(String::as_str)),
                );
            }
            self.add_parameter(word, None, false)
        });
        self.mentioned.insert(id);
        id
    }

    pub fn add_message(&mut self, message: &bspl::Message) {
        let sender = self.role(&message.sender);
        let receivers = message
            .receivers
            .iter()
            .filter_map(|role| self.role(role))
            .collect();
        let (mut slots, mut nils) = (Vec::new(), Vec::new());
        for written in &message.parameters {
            let parameter = self.parameter(&written.name);
            let declared = &self.protocol.parameters[parameter];
            match written.adornment {
                Some(Adornment::Nil) => nils.push(parameter),
                Some(adornment @ (Adornment::In | Adornment::Out)) => slots.push(Slot {
                    parameter,
                    name: declared.name.clone(),
                    wire_name: declared.name.written.clone(),
                    out: adornment == Adornment::Out,
                    key: written.key || declared.key,
                    span: written.span.clone(),
                }),
                Some(Adornment::Opt | Adornment::Any) | None => self.diagnostics.push(
                    Diagnostic::error(format!(
                        "a message must adorn `{}` with `in`, `out` or `nil`",
                        declared.name
                    ))
                    .at(&written.span, format!("in message `{}`", message.name.text)),
                ),
            }
        }
        let wire_name = format!("{}/{}", self.protocol.name, message.name.text);
        self.add_schema(Schema {
            name: Name::new(&message.name.text),
            former_wire_name: wire_name.clone(),
            wire_name,
            // An unknown sender has been reported, so this draft is never finished.
            sender: sender.unwrap_or_default(),
            receivers,
            slots,
            nils,
            span: message.span.clone(),
        });
    }

    fn add_schema(&mut self, mut schema: Schema) {
        let mut seen = BTreeSet::new();
        schema.receivers.retain(|role| seen.insert(*role));
        seen.clear();
        let mut parameters = schema
            .slots
            .iter()
            .map(|slot| &slot.parameter)
            .chain(&schema.nils);
        if let Some(&repeated) = parameters.find(|parameter| !seen.insert(**parameter)) {
            let name = &self.protocol.parameters[repeated].name;
            self.diagnostics.push(
                Diagnostic::error(format!(
                    "message `{}` has parameter `{name}` twice",
                    schema.name
                ))
                .at(&schema.span, format!("as used in `{}`", self.protocol.name)),
            );
        }
        self.protocol.schemas.push(schema);
    }

    pub fn add_part(&mut self, reference: &bspl::Reference, part: &Draft) {
        let part = &part.protocol;
        let public = part.public().count();
        if reference.arguments.len() != part.roles.len() + public {
            let names = part
                .roles
                .iter()
                .map(|role| &role.name)
                .chain(part.public().map(|(_, p)| &p.name));
            let names: Vec<_> = names.map(Name::to_string).collect();
            return self.diagnostics.push(
                Diagnostic::error(format!("`{}` takes {} arguments", part.name, names.len()))
                    .at(
                        &reference.span,
                        format!("{} given", reference.arguments.len()),
                    )
                    .hint(format!(
                        "its roles, then its public parameters: {}",
                        names.join(", ")
                    )),
            );
        }
        if self.is_too_large() {
            return;
        }
        let (roles, arguments) = reference.arguments.split_at(part.roles.len());
        let roles: Vec<_> = roles
            .iter()
            .map(|role| self.role(&role.name).unwrap_or_default())
            .collect();
        let mut renamed: Vec<_> = arguments
            .iter()
            .map(|argument| self.parameter(&argument.name))
            .collect();
        for private in &part.parameters[public..] {
            self.mentioned.insert(self.protocol.parameters.len());
            renamed.push(self.protocol.parameters.len());
            self.protocol.parameters.push(private.clone());
        }
        let first = self.protocol.schemas.len();
        (self.protocol.uses).extend(part.uses_through(reference, &roles, first));
        for (schema, wire_name) in part.schemas.iter().zip(self.wire_names_for(part)) {
            let mut schema = Schema {
                wire_name,
                ..schema.clone()
            };
            schema.sender = roles[schema.sender];
            schema
                .receivers
                .iter_mut()
                .for_each(|role| *role = roles[*role]);
            schema
                .nils
                .iter_mut()
                .for_each(|parameter| *parameter = renamed[*parameter]);
            for slot in &mut schema.slots {
                let actual = &self.protocol.parameters[renamed[slot.parameter]];
                slot.key |= actual.key
                    || arguments
                        .get(slot.parameter)
                        .is_some_and(|argument| argument.key);
                slot.name = actual.name.clone();
                slot.parameter = renamed[slot.parameter];
            }
            self.add_schema(schema);
        }
        self.rename_messages(reference, first);
    }

    /// The messages of the reference are those from `first` on.
    fn rename_messages(&mut self, reference: &bspl::Reference, first: SchemaId) {
        let schemas = &mut self.protocol.schemas;
        let mut names = Vec::from_iter(schemas[first..].iter().map(|it| it.name.clone()));
        number_names(names.iter_mut());
        for (id, word) in uses::renamed(reference, &names, &mut self.diagnostics) {
            schemas[first + id].name = Name::new(&word.text);
            self.chosen.push((first + id, word.clone()));
        }
    }

    /// A name that has been chosen must not get a number.
    fn check_chosen_names(&mut self) {
        let mut counts = BTreeMap::new();
        for schema in &self.protocol.schemas {
            *counts.entry(&schema.name.atom).or_insert(0) += 1;
        }
        for (id, word) in &self.chosen {
            if counts[&self.protocol.schemas[*id].name.atom] > 1 {
                let error = Diagnostic::error(format!("two messages are called `{}`", word.text));
                self.diagnostics
                    .push(error.at(&word.span, "choose another name"));
            }
        }
    }

    /// For each message of a part that is about to be added. A protocol that is used again gets a number.
    fn wire_names_for(&mut self, part: &Protocol) -> Vec<String> {
        let mut renamed = BTreeMap::new();
        let wire_name = |schema: &Schema| {
            let (protocol, message) = schema.wire_name.split_once('/').unwrap_or_default();
            let protocol = renamed.entry(protocol.to_owned()).or_insert_with(|| {
                let uses = self.uses.entry(protocol.into()).or_default();
                *uses += 1;
                match *uses {
                    1 => protocol.to_owned(),
                    number => format!("{protocol}{number}"),
                }
            });
            format!("{protocol}/{message}")
        };
        part.schemas.iter().map(wire_name).collect()
    }

    fn is_too_large(&self) -> bool {
        self.protocol.schemas.len() > MAX_MESSAGES
            || self.protocol.parameters.len() > MAX_PARAMETERS
    }

    /// The checks that need the whole protocol.
    pub fn check(&mut self) {
        self.check_chosen_names();
        let protocol = &self.protocol;
        if self.is_too_large() {
            let limits =
                format!("the limits are {MAX_MESSAGES} messages and {MAX_PARAMETERS} parameters");
            let error = Diagnostic::error(format!("protocol `{}` is too large", protocol.name));
            return self.diagnostics.push(error.at(&protocol.span, limits));
        }
        if has_errors(&self.diagnostics) {
            return;
        }
        let mut report = |diagnostic| self.diagnostics.push(diagnostic);
        if protocol.keys().next().is_none() {
            report(
                Diagnostic::error(format!(
                    "protocol `{}` has no public key parameter",
                    protocol.name
                ))
                .at(&protocol.span, "nothing tells its enactments apart")
                .hint("mark one on the `parameters` line, as in `out ID key`"),
            );
        }
        if protocol.keys().count() > MAX_KEYS {
            report(
                Diagnostic::error(format!(
                    "protocol `{}` has too many public keys",
                    protocol.name
                ))
                .at(&protocol.span, format!("the limit is {MAX_KEYS}")),
            );
        }
        let mut binders = BTreeMap::new();
        for schema in &protocol.schemas {
            match schema.keys().count() {
                0 => report(
                    Diagnostic::error(format!("message `{}` has no key", schema.name))
                        .at(&schema.span, "it belongs to no enactment")
                        .hint("give it a key parameter, adorned `in` or `out`"),
                ),
                1..=MAX_KEYS => {}
                _ => report(
                    Diagnostic::error(format!("message `{}` has too many keys", schema.name))
                        .at(&schema.span, format!("the limit is {MAX_KEYS}")),
                ),
            }
            for slot in schema.slots.iter().filter(|slot| slot.out) {
                binders.entry(slot.parameter).or_insert(slot);
            }
        }
        for (
            id,
            Parameter {
                name, public, span, ..
            },
        ) in protocol.parameters.iter().enumerate()
        {
            match (public, binders.get(&id)) {
                (Some(Adornment::Out), None) => report(
                    Diagnostic::error(format!(
                        "no message binds the public `out` parameter `{name}`"
                    ))
                    .at(span, format!("so `{}` can never complete", protocol.name)),
                ),
                (Some(Adornment::In), Some(slot)) => report(
                    Diagnostic::error(format!(
                        "a message binds the public `in` parameter `{name}`"
                    ))
                    .at(&slot.span, "bound here")
                    .at(span, "declared as supplied from outside"),
                ),
                _ if !self.mentioned.contains(&id) => {
                    report(
                        Diagnostic::warning(format!("parameter `{name}` is unused"))
                            .at(span, "no message has it"),
                    );
                }
                _ => {}
            }
        }
    }

    pub fn take_diagnostics(&mut self) -> Vec<Diagnostic> {
        std::mem::take(&mut self.diagnostics)
    }

    pub fn finish(self, is_part: bool) -> Protocol {
        let mut protocol = Protocol {
            is_part,
            ..self.protocol
        };
        number_names(protocol.roles.iter_mut().map(|role| &mut role.name));
        number_names(protocol.schemas.iter_mut().map(|schema| &mut schema.name));
        let schemas = protocol.schemas.iter_mut();
        let (present, former) = schemas
            .map(|it| (&mut it.wire_name, &mut it.former_wire_name))
            .unzip();
        number_repeats(present);
        number_repeats(former);
        for schema in &mut protocol.schemas {
            number_names(schema.slots.iter_mut().map(|slot| &mut slot.name));
        }
        protocol.uses.insert(0, protocol.own_use());
        protocol
    }
}

fn number_names<'a>(names: impl Iterator<Item = &'a mut Name>) {
    let (written, atoms) = names
        .map(|name| (&mut name.written, &mut name.atom))
        .unzip();
    number_repeats(written);
    number_repeats(atoms);
}

/// `pay, pay, pay` becomes `pay, pay2, pay3`, passing over names that are in use.
fn number_repeats(names: Vec<&mut String>) {
    let mut taken: BTreeSet<String> = names.iter().map(|name| name.to_string()).collect();
    let mut counts = BTreeMap::new();
    for name in names {
        let count = counts.entry(name.clone()).or_insert(0);
        *count += 1;
        if *count > 1 {
            while !taken.insert(format!("{name}{count}")) {
                *count += 1;
            }
            *name = format!("{name}{count}");
        }
    }
}
