//! A copy of a live system, which the REPL and tests load in place of a project. It calls nothing outside itself.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use crate::agent::{Caller, Supplied};
use crate::project::Project;
use crate::snapshot::{self, SystemCopy};
use crate::sources::{Files, in_memory};
use crate::syntax::{Diagnostic, has_errors};
use crate::term::{Sym, Term};
use crate::world::{Background, Cancel, Clock, Done, Origins, Supplier, World};

/// Has the names of a supplier, and fails each call.
struct Absent(Arc<dyn Supplier>);

fn absence(call: &Term) -> String {
    format!(
        "a copy calls nothing outside itself, so not `{}`",
        call.brief()
    )
}

impl Supplier for Absent {
    fn supplies(&self, name: &str) -> bool {
        self.0.supplies(name)
    }

    fn call(&self, _: &mut dyn Caller, call: &Term, _: bool) -> Result<Supplied, String> {
        Err(absence(call))
    }

    fn background(&self) -> Option<&dyn Background> {
        self.0.background().and(Some(self))
    }
}

impl Background for Absent {
    fn begin(&self, _: &Sym, call: &Term, done: Done) -> Cancel {
        done(Err(absence(call) + "; say what it does with `:action`"));
        Box::new(|| {})
    }

    fn timeout(&self) -> Duration {
        self.0
            .background()
            .map_or(Duration::ZERO, |it| it.timeout())
    }

    /// So the calls that were under way go to the script's `:action` lines.
    fn is_repeatable(&self) -> bool {
        true
    }
}

/// The world must be a detached one. `files` are the project's sources.
#[cfg(feature = "http")]
pub(crate) fn write_copy(
    mut world: World,
    origins: &Origins,
    project: &Path,
    files: impl IntoIterator<Item = (std::path::PathBuf, Vec<u8>)>,
) -> Vec<u8> {
    let text = |path: &Path| path.to_string_lossy().into_owned();
    let mut recorder = super::recorder::Recorder::default();
    let copy = SystemCopy {
        project: text(project),
        files: Vec::from_iter((files.into_iter()).map(|(path, bytes)| (text(&path), bytes.into()))),
        elsewhere: world.elsewhere().cloned().collect(),
        state: snapshot::Versioned {
            version: snapshot::VERSION,
            bytes: recorder.commit(&mut world, origins, &Default::default()),
        },
    };
    copy.write()
}

/// The world is of use only if no diagnostic is an error.
pub(crate) fn open_copy(
    files: &Arc<dyn Files>,
    path: &Path,
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<(Project, World), Diagnostic> {
    let cannot = |why: String| Diagnostic::error(format!("cannot read {}: {why}", path.display()));
    let bytes = files.read(path, u64::MAX);
    let bytes = bytes.map_err(|why| cannot(why.to_string()))?;
    let copy = SystemCopy::read(&bytes).map_err(cannot)?;
    let sources =
        Vec::from_iter((copy.files.iter()).map(|(path, bytes)| (path.as_str(), &bytes[..])));
    let mut project = Project::open(&in_memory(&sources), copy.project.as_ref(), diagnostics);
    (project.environment, project.java) = (None, None);
    project.unless_replaced.clear();
    for supplier in &mut project.suppliers {
        *supplier = Arc::new(Absent(supplier.clone()));
    }
    let mut world = project.world(0, Clock::Virtual(0), diagnostics);
    if !has_errors(diagnostics) {
        let snapshot =
            snapshot::read_log(copy.state.version, &copy.state.bytes, &[]).map_err(cannot)?;
        (Origins::of(&world).restore(snapshot, &mut world)).map_err(cannot)?;
        (copy.elsewhere.into_iter()).for_each(|name| world.add_elsewhere(name));
    }
    Ok((project, world))
}
