//! The tables of `mas.toml` that name what agents act on: `[environment]`, `[java]`, `[actions.NAME]` and `[http]`.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use super::project::Project;
use super::table::{Located, Table};
use crate::environment::{BackgroundChild, Child, Command, Program};
use crate::sources::ProjectSources;
use crate::syntax::Diagnostic;
use crate::world::Supplier;

pub(super) fn read(top: &mut Table, project: &mut Project) {
    if let Some(mut table) = top.table("environment") {
        read_environment(&mut table, project);
    }
    if let Some(mut table) = top.table("java") {
        read_java(&mut table, project);
    }
    for (package, mut table) in top.named_tables("actions") {
        let supplier = read_actions(&package.text, &mut table, project);
        project.suppliers.extend(supplier);
    }
    if let Some(mut table) = top.table("http") {
        project.suppliers.extend(read_http(&mut table));
    }
}

fn read_environment(table: &mut Table, project: &mut Project) {
    let program = read_program(table, project);
    project.setup.keeps_alive = table.flag("keep_alive").unwrap_or(false);
    if let Some(arguments) = table.values("arguments") {
        project.setup.arguments = arguments;
    }
    let packages = Vec::from_iter(table.strings("actions").into_iter().map(|it| it.text));
    project.unless_replaced.clear();
    let Some(program) = program else { return };
    let has_actions = !packages.is_empty();
    let child = Child::new(Arc::new(Command { program, packages }));
    if has_actions {
        project.suppliers.push(child.clone());
    }
    project.environment = Some(child);
}

fn read_java(table: &mut Table, project: &mut Project) {
    let folder = project.sources.folder.clone();
    let settings = project.java_settings(&table.span.source);
    // They go before those of an imported file.
    let entries = table
        .strings("classpath")
        .into_iter()
        .map(|it| folder.join(it.text));
    settings.class_path.splice(0..0, entries);
    if let Some(seconds) = table.whole("timeout") {
        settings.timeout = Duration::from_secs(seconds.into());
    }
}

fn read_timeout(table: &mut Table) -> Duration {
    Duration::from_secs(table.whole("timeout").unwrap_or(10).into())
}

fn read_program(table: &mut Table, project: &mut Project) -> Option<Program> {
    let (command, timeout) = (table.strings("command"), read_timeout(table));
    let Some(span) = command.first().map(|first| first.span.clone()) else {
        let error = Diagnostic::error("this table needs a `command`").at(&table.span, "here");
        table.report(error.hint("for example, command = [\"python3\", \"world.py\"]"));
        return None;
    };
    let ProjectSources { files, folder, .. } = &project.sources;
    let paths = command.iter().map(|word| folder.join(&word.text));
    project
        .child_files
        .extend(paths.filter(|path| files.is_file(path)));
    let command = command
        .into_iter()
        .map(|Located { text, .. }| text)
        .collect();
    Some(Program {
        command,
        folder: Path::new(".").join(folder),
        timeout,
        span,
        is_bridge: false,
    })
}

fn read_actions(
    package: &str,
    table: &mut Table,
    project: &mut Project,
) -> Option<Arc<dyn Supplier>> {
    let program = read_program(table, project);
    let [is_background, is_repeatable] =
        ["background", "repeatable"].map(|key| table.flag(key).unwrap_or(false));
    if is_repeatable && !is_background {
        let error = Diagnostic::error("only background actions can be cut off and repeated");
        table.report((error.at(&table.span, "in here")).hint("add background = true"));
    }
    Some(match is_background {
        true => Arc::new(BackgroundChild::new(package, &program?, is_repeatable)),
        false => Child::new(Arc::new(Command {
            program: program?,
            packages: vec![package.into()],
        })),
    })
}

#[cfg(feature = "http")]
fn read_http(table: &mut Table) -> Option<Arc<dyn Supplier>> {
    use crate::environment::{Host, HttpActions, HttpSettings};

    let host = |written: &Located| {
        let error = || {
            Diagnostic::error(format!("`{}` is not a host", written.text))
                .at(&written.span, "here")
                .hint("write a name and perhaps a port, such as \"example.org\" or \"127.0.0.1:8000\"")
        };
        Host::parse(&written.text).ok_or_else(error)
    };
    let mut hosts = Vec::new();
    for written in table.strings("hosts") {
        hosts.extend(host(&written).map_err(|error| table.report(error)));
    }
    Some(Arc::new(HttpActions::new(HttpSettings {
        hosts,
        timeout: read_timeout(table),
        max_bytes: table.whole("max_bytes").unwrap_or(1 << 20) as usize,
        is_repeatable: table.flag("repeatable").unwrap_or(false),
    })))
}

#[cfg(not(feature = "http"))]
fn read_http(table: &mut Table) -> Option<Arc<dyn Supplier>> {
    table.ignore_keys();
    let error = Diagnostic::error("this ragent was built without the feature `http`");
    table.report(error.at(&table.span, "this needs it"));
    None
}
