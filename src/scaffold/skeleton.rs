//! A project for a protocol: one agent for each role, which sends whatever it may, with placeholders for values.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use super::File;
use super::trial;
use crate::protocol::verify::verify;
use crate::protocol::{Protocol, RoleId, Schema, Slot, library};
use crate::syntax::Diagnostic;
use crate::syntax::asl::{self, Options};
use crate::syntax::bspl::Adornment;
use crate::term::{Source, Sym, Term, names};

const TESTS: &str = "enactment.scenario";

pub(crate) struct Skeleton<'a> {
    protocol: &'a Protocol,
    sources: &'a [Arc<Source>],
}

impl<'a> Skeleton<'a> {
    /// `sources` are the files that the protocol needs.
    pub fn new(
        protocol: &'a Protocol,
        sources: &'a [Arc<Source>],
    ) -> Result<Skeleton<'a>, Diagnostic> {
        if let Some(open) = protocol
            .adorned(Adornment::In)
            .next()
            .map(|id| &protocol.parameters[id])
        {
            return Err(
                Diagnostic::error(format!("{} cannot be enacted alone", protocol.name)).at(
                    &open.span,
                    "only another protocol can supply this `in` parameter",
                ),
            );
        }
        match protocol
            .schemas
            .iter()
            .find(|schema| !is_writable(&schema.name.atom))
        {
            Some(schema) => Err(Diagnostic::error(format!(
                "`{}` is not a name in AgentSpeak",
                schema.name.atom
            ))
            .at(&schema.span, "rename this message")),
            None => Ok(Skeleton { protocol, sources }),
        }
    }

    /// Gives the names of the files.
    pub fn write(&self, folder: &Path) -> Result<Vec<String>, Diagnostic> {
        let mut files = vec![("mas.toml".into(), self.manifest())];
        let copied = self.sources.iter().filter(|source| !is_built_in(source));
        let copies = copied.map(|source| (file_name(source), source.text.clone()));
        // The protocol may be in the folder already.
        files.extend(copies.filter(|(name, text)| {
            std::fs::read_to_string(folder.join(name)).ok().as_ref() != Some(text)
        }));
        files.extend(
            (0..self.protocol.roles.len())
                .map(|role| (format!("{}.asl", self.agent(role)), self.program(role))),
        );
        super::ensure_free(folder, [TESTS])?;
        super::write(folder, &files)?;
        let tests: File = (TESTS.into(), self.tests(&trial::sent_messages(folder)));
        super::write(folder, std::slice::from_ref(&tests))?;
        Ok(files
            .into_iter()
            .chain([tests])
            .map(|(name, _)| name)
            .collect())
    }

    fn agent(&self, role: RoleId) -> String {
        let name = &self.protocol.roles[role].name.atom;
        let is_reserved = [&names::SELF, &names::PERCEPT, &names::DF, &names::OUT]
            .iter()
            .any(|reserved| reserved.as_str() == name);
        if is_writable(name) && !is_reserved {
            name.clone()
        } else {
            format!("agent{}", role + 1)
        }
    }

    fn manifest(&self) -> String {
        let quoted = |text: String| toml::Value::String(text).to_string();
        let paths = self.sources.iter().map(|source| {
            quoted(if is_built_in(source) {
                source.name.clone()
            } else {
                file_name(source)
            })
        });
        let mut text = format!("protocols = [{}]\n", paths.collect::<Vec<_>>().join(", "));
        for (id, role) in self.protocol.roles.iter().enumerate() {
            text += &format!(
                "\n[agents.{}]\nroles = [{}]\n",
                self.agent(id),
                quoted(format!("{}.{}", self.protocol.name, role.name))
            );
        }
        text
    }

    fn program(&self, role: RoleId) -> String {
        let protocol = self.protocol;
        let mut text = format!(
            "// Plays {} in {}.\n",
            protocol.roles[role].name, protocol.name
        );
        let sent = || {
            protocol
                .schemas
                .iter()
                .filter(move |schema| schema.sender == role)
        };
        let received = || {
            protocol
                .schemas
                .iter()
                .filter(move |schema| schema.receivers.contains(&role))
        };
        if sent().next().is_some() {
            text += "// Replace each `todo` with a value. Where messages exclude each other, give their plans contexts.\n";
        }
        for schema in sent() {
            let enabled = written(schema, |slot, variable| slot.key.then_some(variable));
            let attempt = written(schema, |slot, variable| {
                if slot.key {
                    Some(variable)
                } else {
                    slot.out.then(|| "todo".into())
                }
            });
            let declaration = schema
                .span
                .text()
                .split_whitespace()
                .collect::<Vec<_>>()
                .join(" ");
            text +=
                &format!("\n// {declaration}\n+enabled({enabled})\n   <- !attempt({attempt}).\n");
        }
        let rules_out = |schema: &Schema| {
            let outs = schema
                .slots
                .iter()
                .filter(|slot| slot.out && !slot.key)
                .map(|slot| &slot.parameter);
            outs.chain(&schema.nils)
                .any(|&parameter| received().any(|other| other.carries(parameter)))
        };
        if sent().any(rules_out) {
            text += "\n// What arrives in the meantime may rule a message out.\n\
                -!attempt(Message)[error(not_enabled)]\n   <- .print(\"too late for \", Message).\n";
        }
        for schema in received() {
            let message = written(schema, |_, variable| Some(variable));
            let values = variables(schema).join(", ");
            text += &format!(
                "\n+{message}\n   <- .print(\"received {} \", [{values}]).\n",
                schema.name.atom
            );
        }
        text + "\n+completed(Outcome)\n   <- .print(\"completed \", Outcome).\n"
    }

    /// Expects each public parameter to be bound, as far as these agents get.
    fn tests(&self, sent: &BTreeSet<String>) -> String {
        let (protocol, mut expectations) = (self.protocol, Vec::<(Vec<&str>, String)>::new());
        let is_live = verify(protocol).live.decided() == Some(true);
        let mut is_complete = true;
        for parameter in protocol.adorned(Adornment::Out) {
            let binders = || {
                protocol
                    .schemas
                    .iter()
                    .filter(move |schema| schema.binds(parameter))
            };
            // Where an enactment can get stuck, only its start is sure to happen in any order of arrival.
            let is_sure = |schema: &Schema| {
                sent.contains(&schema.name.atom)
                    && (is_live || schema.slots.iter().all(|slot| slot.out))
            };
            if !binders().any(is_sure) {
                is_complete = false;
                continue;
            }
            let cases = binders().map(|schema| {
                format!(
                    "holds({}, sent({}))",
                    self.agent(schema.sender),
                    written(schema, |slot, _| slot.key.then(|| "_".into()))
                )
            });
            let name = protocol.parameters[parameter].name.written.as_str();
            let formula = cases.collect::<Vec<_>>().join(" | ");
            match expectations.iter_mut().find(|(_, other)| *other == formula) {
                Some((names, _)) => names.push(name),
                None => expectations.push((vec![name], formula)),
            }
        }
        let title = if is_complete {
            "an enactment completes"
        } else {
            "an enactment begins"
        };
        let expectations = expectations.iter().map(|(names, formula)| {
            format!(
                "// Someone has bound {}.\n:expect {formula}\n",
                names.join(", ")
            )
        });
        format!(
            "// `ragent test --seeds 100` runs this under many schedules.\n:load mas.toml\n\n:test {title}\n:run\n{}",
            expectations.collect::<String>()
        )
    }
}

fn is_built_in(source: &Source) -> bool {
    library::source(&source.name).is_some_and(|own| own.text == source.text)
}

fn file_name(source: &Source) -> String {
    Path::new(&source.name)
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into()
}

/// Whether the parser reads it as an ordinary name wherever it stands.
fn is_writable(name: &str) -> bool {
    let parsed = asl::parse_term(
        &asl::loose_text("", &format!("{name}(a)")),
        &Options::default(),
    );
    parsed.is_ok_and(|clause| {
        clause.term == Term::structure(&Sym::new(name), [Term::atom("a")])
            && !clause.term.is_internal_action()
    }) && !["true", "false"].contains(&name)
}

/// One for each slot, all different.
fn variables(schema: &Schema) -> Vec<String> {
    let mut variables: Vec<String> = Vec::new();
    for (at, slot) in schema.slots.iter().enumerate() {
        let name = slot.name.variable();
        variables.push(if variables.contains(&name) {
            format!("{name}_{}", at + 1)
        } else {
            name
        });
    }
    variables
}

/// A message with the parameters that `value` gives: by name, unless one of them cannot be named.
fn written(schema: &Schema, value: impl Fn(&Slot, String) -> Option<String>) -> String {
    let values: Vec<_> = schema
        .slots
        .iter()
        .zip(variables(schema))
        .map(|(slot, variable)| (&slot.name.atom, value(slot, variable)))
        .collect();
    let given = || {
        values
            .iter()
            .filter_map(|(name, value)| Some((name.as_str(), value.as_ref()?)))
    };
    if given()
        .all(|(name, _)| is_writable(name) && !["source", "receiver", "protocol"].contains(&name))
    {
        format!(
            "{}[{}]",
            schema.name.atom,
            given()
                .map(|(name, value)| format!("{name}({value})"))
                .collect::<Vec<_>>()
                .join(", ")
        )
    } else {
        format!(
            "{}({})",
            schema.name.atom,
            values
                .iter()
                .map(|(_, value)| value.as_deref().unwrap_or("_"))
                .collect::<Vec<_>>()
                .join(", ")
        )
    }
}
