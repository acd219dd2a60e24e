//! `mas.toml`.

use std::sync::Arc;

use super::group::Group;
use super::project::Project;
use super::services;
use super::table::{Located, Table, read_toml};
use crate::limits::Limits;
use crate::syntax::Diagnostic;
use crate::term::Source;

pub(super) fn read(source: &Arc<Source>, project: &mut Project, diagnostics: &mut Vec<Diagnostic>) {
    read_toml(source, diagnostics, |top| {
        if let Some(mut limits) = top.table("limits") {
            read_limits(&mut limits, &mut project.sources.limits);
        }
        project.sources.source_path = top
            .strings("source_path")
            .into_iter()
            .map(|folder| folder.text.into())
            .collect();
        project.protocols = top.strings("protocols");
        if let Some(import) = top.string("import") {
            let mut found = Vec::new();
            super::jason::import(&import, project, &mut found);
            found
                .into_iter()
                .for_each(|diagnostic| top.report(diagnostic));
        }
        services::read(top, project);
        for (name, mut table) in top.named_tables("agents") {
            project.groups.push(read_group(name, &mut table));
        }
        project.deployment = super::Deployment::read(top, &project.groups, &project.sources.folder);
    });
}

fn read_limits(table: &mut Table, limits: &mut Limits) {
    for (name, ..) in Limits::ALL {
        if let (Some(value), Some(limit)) = (table.whole(name), limits.named(name)) {
            *limit = value;
        }
    }
    limits.memory = table.megabytes("memory");
}

fn read_group(name: Located, table: &mut Table) -> Group {
    Group {
        sources: table.strings("source"),
        count: table.whole("count"),
        roles: table.strings("roles"),
        beliefs: table.strings("beliefs"),
        goals: table.strings("goals"),
        address: table.address("address"),
        listen: table.address("listen"),
        ..Group::new(name)
    }
}
