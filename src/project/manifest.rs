//! `mas.toml`.

use std::sync::Arc;

use super::group::Group;
use super::parameters::{Given, Parameters};
use super::project::Project;
use super::table::{Located, Table, read_toml};
use super::{jacamo, jason, services};
use crate::limits::Limits;
use crate::sources::{PARAMETERS, has_extension};
use crate::syntax::Diagnostic;
use crate::term::Source;

pub(super) fn read(
    source: &Arc<Source>,
    given: &[(String, Given)],
    project: &mut Project,
    diagnostics: &mut Vec<Diagnostic>,
) {
    read_toml(source, diagnostics, |top| {
        read_parameters(top, given, project);
        if let Some(mut limits) = top.table("limits") {
            read_limits(&mut limits, &mut project.sources.limits);
        }
        project.sources.source_path = top
            .strings("source_path")
            .into_iter()
            .map(|folder| folder.text.into())
            .collect();
        project.protocols = top.strings("protocols");
        project.commitments = top.strings("commitments");
        if let Some(import) = top.string("import") {
            let mut found = Vec::new();
            read_import(&import, project, &mut found);
            found
                .into_iter()
                .for_each(|diagnostic| top.report(diagnostic));
        }
        services::read(top, project);
        for (name, mut table) in top.named_tables("agents") {
            project
                .groups
                .push(read_group(name, &mut table, &project.parameters));
        }
        project.deployment = super::Deployment::read(top, &project.groups, &project.sources.folder);
    });
}

/// Takes in the agents of a `.mas2j` or a `.jcm`.
fn read_import(file: &Located, project: &mut Project, diagnostics: &mut Vec<Diagnostic>) {
    let sources = &project.sources;
    let path = sources.folder.join(&file.text);
    match sources.files.source_within(&path, &sources.limits) {
        Ok(source) if has_extension(&path, "jcm") => jacamo::read(&source, project, diagnostics),
        Ok(source) => jason::read(&source, project, diagnostics),
        Err(error) => diagnostics.push(error.at(&file.span, "imported here")),
    }
}

fn read_limits(table: &mut Table, limits: &mut Limits) {
    for (name, ..) in Limits::ALL {
        if let (Some(value), Some(limit)) = (table.whole(name), limits.named(name)) {
            *limit = value;
        }
    }
    limits.memory = table.megabytes("memory");
}

fn read_parameters(top: &mut Table, given: &[(String, Given)], project: &mut Project) {
    let mut parameters = top
        .table("parameters")
        .map(|mut table| Parameters::read(&mut table))
        .unwrap_or_default();
    parameters
        .set_all(given)
        .into_iter()
        .for_each(|error| top.report(error));
    project.setup.parameters = parameters
        .iter()
        .map(|(name, value)| (name.into(), value.clone()))
        .collect();
    project.sources.parameters = parameters
        .as_beliefs()
        .map(|text| Source::new(PARAMETERS, text));
    project.parameters = parameters;
}

/// With the parameter that gives it.
fn read_count(table: &mut Table, parameters: &Parameters) -> (Option<u32>, Option<String>) {
    match table.whole_or_name("count") {
        Some(Err(name)) => (
            parameters
                .count(&name)
                .map_err(|error| table.report(error))
                .ok(),
            Some(name.text),
        ),
        other => (other.and_then(Result::ok), None),
    }
}

fn read_group(name: Located, table: &mut Table, parameters: &Parameters) -> Group {
    let (sources, (count, counted_by)) = (table.strings("source"), read_count(table, parameters));
    let group = Group {
        sources,
        count,
        counted_by,
        roles: table.strings("roles"),
        beliefs: table.strings("beliefs"),
        goals: table.strings("goals"),
        address: table.address("address"),
        listen: table.address("listen"),
        is_outside: table.flag("outside").unwrap_or(false),
        token_env: table.string("token_env"),
        ..Group::new(name)
    };
    if let ([], Some(span), [default]) = (
        &group.sources[..],
        table.span_of_value("source"),
        &group.source_files()[..],
    ) {
        let message = format!("`source` names no file, so `{}` is used", default.text);
        let warning = Diagnostic::warning(message).at(&span, "this is empty");
        table.report(warning.hint("name a file, or leave `source` out"));
    }
    check_outside(&group)
        .into_iter()
        .for_each(|error| table.report(error));
    group
}

fn check_outside(group: &Group) -> Option<Diagnostic> {
    let name = &group.name.text;
    let is_variable = |text: &str| {
        text.starts_with(|c: char| !c.is_ascii_digit())
            && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    let (message, hint) = match &group.token_env {
        // With a span, the report would show the line.
        Some(variable) if !is_variable(&variable.text) => {
            let error = Diagnostic::error(format!(
                "the `token_env` of `{name}` is not the name of an environment variable"
            ));
            return Some(
                error.hint("write a name such as \"CUSTOMER_TOKEN\", never the token itself"),
            );
        }
        Some(_) if !group.is_outside => (
            format!("`{name}` has a `token_env`, but is no outside agent"),
            "add outside = true",
        ),
        _ if group.is_outside && group.roles.is_empty() => (
            format!("the outside agent `{name}` plays no role"),
            "it can only send the messages of a protocol; give it `roles`",
        ),
        _ if group.is_outside && group.address.is_some() => (
            format!("`{name}` has both `outside` and an `address`"),
            "keep `outside` for a client over HTTP, or `address` for an agent over UDP",
        ),
        _ => return None,
    };
    Some((Diagnostic::error(message).at(&group.name.span, "this agent")).hint(hint))
}
