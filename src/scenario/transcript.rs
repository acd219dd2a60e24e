//! What has been typed in a session, for `:save` to write as a scenario.

use std::io::Write;
use std::path::{Path, PathBuf};

use super::entries::is_unfinished;
use crate::sources::has_extension;
use crate::syntax::Diagnostic;

#[derive(Default)]
pub(super) struct Transcript {
    commands: Vec<String>,
    /// Whether one of them is a `:test`.
    names_a_test: bool,
    /// Only these files may be written over.
    saved_to: Vec<PathBuf>,
}

impl Transcript {
    pub fn add(&mut self, command: impl Into<String>) {
        self.commands.push(command.into());
    }

    pub fn add_test(&mut self, command: &str) {
        self.names_a_test = true;
        self.add(command);
    }

    pub fn clear(&mut self) {
        self.names_a_test = false;
        self.commands.clear();
    }

    /// Gives the number of commands saved.
    pub fn save(&mut self, file: &Path, project: Option<&Path>) -> Result<usize, Diagnostic> {
        if !has_extension(file, "scenario") {
            return Err(Diagnostic::error(
                "the name must end in `.scenario`, for `ragent test` to find it",
            ));
        }
        let is_ours = self.saved_to.iter().any(|earlier| earlier == file);
        std::fs::File::options()
            .write(true)
            .create(true)
            .truncate(true)
            .create_new(!is_ours)
            .open(file)
            .and_then(|mut opened| opened.write_all(self.text(file, project).as_bytes()))
            .map_err(|why| match why.kind() {
                std::io::ErrorKind::AlreadyExists => Diagnostic::error(format!(
                    "{} exists already; choose another name",
                    file.display()
                )),
                _ => Diagnostic::error(format!("cannot write {}: {why}", file.display())),
            })?;
        self.saved_to.push(file.to_owned());
        Ok(self.commands.len())
    }

    fn text(&self, file: &Path, project: Option<&Path>) -> String {
        let folder = file.parent().unwrap_or(Path::new(""));
        let mut text = project.map_or(String::new(), |project| {
            format!(":load {}\n\n", relative_to(folder, project).display())
        });
        if !self.names_a_test {
            text += &format!(":test {}\n", file.file_stem().unwrap_or_default().display());
        }
        for command in &self.commands {
            // An empty line ends a command that would otherwise take in the next.
            let gap = if is_unfinished(command) { "\n" } else { "" };
            text += &format!("{command}\n{gap}");
        }
        text
    }
}

/// A path that leads from a folder to a file.
fn relative_to(folder: &Path, file: &Path) -> PathBuf {
    let whole = |path: &Path| {
        let canonical = Path::new(".").join(path).canonicalize();
        canonical.unwrap_or_else(|_| path.to_owned())
    };
    pathdiff::diff_paths(whole(file), whole(folder)).unwrap_or_else(|| whole(file))
}
