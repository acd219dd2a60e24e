//! New projects.

mod greeting;
mod skeleton;
mod trial;

use std::io::Write;
use std::path::Path;

pub(crate) use self::greeting::greeting;
pub(crate) use self::skeleton::Skeleton;
use crate::syntax::Diagnostic;

/// A name and a text.
pub(crate) type File = (String, String);

/// Fails if any of the names is taken, so that nothing is ever written over.
pub(crate) fn ensure_free<'a>(
    folder: &Path,
    names: impl IntoIterator<Item = &'a str>,
) -> Result<(), Diagnostic> {
    let mut seen = std::collections::HashSet::new();
    for name in names {
        let path = folder.join(name);
        if path.symlink_metadata().is_ok() {
            let error = Diagnostic::error(format!(
                "{} exists already, so nothing was written",
                path.display()
            ));
            return Err(error.hint("name a new or empty folder"));
        }
        if !seen.insert(name.to_lowercase()) {
            return Err(Diagnostic::error(format!(
                "two files of the project would be called {name}"
            )));
        }
    }
    Ok(())
}

pub(crate) fn write(folder: &Path, files: &[File]) -> Result<(), Diagnostic> {
    ensure_free(folder, files.iter().map(|(name, _)| name.as_str()))?;
    std::fs::create_dir_all(folder).map_err(|why| {
        Diagnostic::error(format!(
            "cannot make the folder {}: {why}",
            folder.display()
        ))
    })?;
    files.iter().try_for_each(|(name, text)| {
        let path = folder.join(name);
        let written =
            std::fs::File::create_new(&path).and_then(|mut file| file.write_all(text.as_bytes()));
        written.map_err(|why| Diagnostic::error(format!("cannot write {}: {why}", path.display())))
    })
}
