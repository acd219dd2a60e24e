//! `ragent verify`.

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::{Value, json};

use super::render;
use super::terminal::{self, DOES_NOT_LOAD};
use crate::project::Project;
use crate::protocol::verify::{Answer, Verdict, verify};
use crate::protocol::{self, Protocol, library};
use crate::sources::{disk, has_extension};
use crate::term::Source;

/// Decide whether BSPL protocols are safe and live
#[derive(clap::Args)]
#[command(
    after_help = "Exit status: 1 if a protocol is not safe or not live, 2 if a file does not load.\n\n\
    Examples:\n  ragent verify shop.bspl\n  ragent verify whole.bspl parts.bspl --json\n  ragent verify mas.toml"
)]
pub(super) struct Verify {
    /// .bspl files, which may refer to each other; std/NAME for a built-in one; or a mas.toml or its folder
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
}

impl Verify {
    pub fn execute(self) -> u8 {
        let (mut sources, mut of_projects, mut diagnostics) =
            (Vec::<Arc<Source>>::new(), Vec::new(), Vec::new());
        for file in &self.files {
            if has_extension(file, "toml") || file.is_dir() {
                let project = Project::open(&disk(), file, &mut diagnostics);
                if project.protocols.is_empty() && diagnostics.is_empty() {
                    diagnostics.push(crate::syntax::Diagnostic::error(format!(
                        "{} names no protocol",
                        file.display()
                    )));
                }
                of_projects.extend(project.load_protocols(&mut diagnostics));
                continue;
            }
            match protocol_source(file) {
                Ok(source) if sources.iter().any(|other| other.name == source.name) => {}
                Ok(source) => sources.push(source),
                Err(error) => diagnostics.push(error),
            }
        }
        let (protocols, found) = protocol::load(&sources);
        diagnostics.extend(found);
        let mut status = if render::report_all(&diagnostics) {
            DOES_NOT_LOAD
        } else {
            0
        };
        for protocol in protocols.iter().chain(&of_projects) {
            let verdict = verify(protocol);
            let line = if self.json {
                as_json(protocol, &verdict).to_string()
            } else {
                summary(protocol, &verdict)
            };
            status = status.max(terminal::print_all(&format!("{line}\n")));
            let findings = verdict.diagnostics(protocol);
            let is_faulty = if self.json {
                crate::syntax::has_errors(&findings)
            } else {
                render::report_all(&findings)
            };
            status = status.max(is_faulty.into());
        }
        status
    }
}

/// A file, or else a built-in protocol.
pub(super) fn protocol_source(
    file: &std::path::Path,
) -> Result<Arc<Source>, crate::syntax::Diagnostic> {
    let name = file.to_string_lossy();
    let built_in = library::source(&name).filter(|_| !file.exists());
    built_in
        .map_or_else(|| disk().source(file), Ok)
        .map_err(|error| library::suggest(error, &name))
}

fn summary(protocol: &Protocol, verdict: &Verdict) -> String {
    let word = |answer: &Answer, property: &str, noun: &str| match answer.decided() {
        Some(true) => property.to_owned(),
        Some(false) => format!("not {property}"),
        None => format!("{noun} undecided"),
    };
    let safe = word(&verdict.safe, "safe", "safety");
    let live = word(&verdict.live, "live", "liveness");
    let bound = verdict
        .bindings
        .map(|count| format!(" (each sub-key with up to {count} values)"));
    format!(
        "{}: {safe}, {live}{}",
        protocol.name,
        bound.unwrap_or_default()
    )
}

fn as_json(protocol: &Protocol, verdict: &Verdict) -> Value {
    let detail = |answer: &Answer| match answer {
        Answer::Yes => Value::Null,
        Answer::Undecided(why) => json!({ "undecided": why }),
        Answer::No(fault) => {
            let messages = fault
                .causes
                .iter()
                .map(|(schema, _)| &protocol.schemas[*schema]);
            let messages = messages.map(
                |schema| json!({ "name": schema.name.written, "at": schema.span.to_string() }),
            );
            json!({
                "parameter": protocol.parameters[fault.parameter].name.written,
                "messages": messages.collect::<Vec<_>>(),
                "trace": fault.trace.iter().map(|step| step.describe(protocol)).collect::<Vec<_>>(),
                "shortest": fault.is_shortest,
            })
        }
    };
    let name = |&schema: &usize| &protocol.schemas[schema].name.written;
    json!({
        "protocol": protocol.name.written,
        "file": protocol.span.source.name,
        "safe": verdict.safe.decided(),
        "live": verdict.live.decided(),
        "dead": verdict.dead.as_ref().map(|dead| dead.iter().map(name).collect::<Vec<_>>()),
        "bindings": verdict.bindings,
        "safety": detail(&verdict.safe),
        "liveness": detail(&verdict.live),
    })
}
