//! Joins a project's Java code to it, once all its files are read.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::jason::unknown_option;
use super::project::Project;
use crate::environment::{Child, JavaCode};
use crate::syntax::Diagnostic;

pub(super) fn attach(project: &mut Project, diagnostics: &mut Vec<Diagnostic>) {
    let Some(mut settings) = project.java_settings.take() else {
        return;
    };
    if project.environment.is_some() {
        settings.environment = None;
    }
    for group in &project.groups {
        let others = group
            .other_options
            .iter()
            .map(|(key, value)| (key.text().into(), value.clone()));
        let verbosity = group
            .verbosity
            .map(|level| ("verbose".into(), level.to_string()));
        let options = BTreeMap::from_iter(others.chain(verbosity));
        // The bridge finds the instances of a group by the digits that they end in.
        let mark = if group.count.is_some() { "#" } else { "" };
        if !options.is_empty() {
            settings
                .options
                .insert(format!("{}{mark}", group.name.text), options);
        }
    }
    let code = JavaCode::find(&project.sources.files, settings).map(Arc::new);
    if !code.as_ref().is_some_and(|code| code.reads_options()) {
        let keys = project.groups.iter().flat_map(|group| &group.other_options);
        diagnostics.extend(keys.map(|(key, _)| unknown_option(key)));
    }
    let Some(code) = code else { return };
    project.unless_replaced.extend(code.check_environment());
    let child = Child::new(code.clone());
    project.suppliers.push(child.clone());
    project.java = Some((child, code));
}
