//! `mas.toml`.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use super::group::Group;
use super::project::Project;
use super::table::{Located, Table, read_toml};
use crate::environment::{ChildActions, Program};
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
        read_children(top, project);
        for (name, mut table) in top.named_tables("agents") {
            project.groups.push(read_group(name, &mut table));
        }
        project.deployment = super::Deployment::read(top, &project.groups, &project.sources.folder);
    });
}

fn read_children(top: &mut Table, project: &mut Project) {
    if let Some(mut table) = top.table("environment") {
        let program = read_program(&mut table, &project.sources.folder);
        let keep_alive = table.flag("keep_alive");
        project.environment = program.map(|program| (program, keep_alive.unwrap_or(false)));
        project.java_environment.clear();
    }
    for (package, mut table) in top.named_tables("actions") {
        if let Some(program) = read_program(&mut table, &project.sources.folder) {
            project
                .suppliers
                .push(Arc::new(ChildActions::new(&package.text, &program)));
        }
    }
}

fn read_program(table: &mut Table, folder: &Path) -> Option<Program> {
    let command = table.strings("command");
    let seconds = table.whole("timeout").unwrap_or(10);
    let Some(span) = command.first().map(|first| first.span.clone()) else {
        let error = Diagnostic::error("this table needs a `command`").at(&table.span, "here");
        table.report(error.hint("for example, command = [\"python3\", \"world.py\"]"));
        return None;
    };
    let command = command
        .into_iter()
        .map(|Located { text, .. }| text)
        .collect();
    Some(Program {
        command,
        folder: Path::new(".").join(folder),
        timeout: Duration::from_secs(seconds.into()),
        span,
    })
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
