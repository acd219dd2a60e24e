//! Compiles a project's sources and the bridge, into a cache outside the project.

use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};

use super::classes::Classes;
use crate::syntax::Diagnostic;
use crate::term::{Span, in_one_line};

macro_rules! bridge {
    ($($class:literal)*) => {
        &[$((
            concat!("ragent.bridge.", $class),
            include_str!(concat!("../../../stdlib/java/ragent/bridge/", $class, ".java")),
        )),*]
    };
}

const BRIDGE: &[(&str, &str)] = bridge!(
    "Activity" "Beliefs" "Bridge" "Calls" "Faults" "Json" "Logs" "Mind" "Objects" "Reporter" "Senses" "Services" "Stage"
    "Suspensions" "Terms" "Wire"
);

/// A build that nobody has used for this long is removed.
const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 3600);
const ERRORS_SHOWN: usize = 10;

/// `java` or `javac`: that of `JAVA_HOME`, or else the one on the path.
pub(super) fn tool(name: &str) -> Result<PathBuf, Diagnostic> {
    let name = format!("{name}{}", std::env::consts::EXE_SUFFIX);
    let home = std::env::var_os("JAVA_HOME").map(|home| Path::new(&home).join("bin"));
    let path = std::env::var_os("PATH").unwrap_or_default();
    let mut candidates =
        (home.into_iter().chain(std::env::split_paths(&path))).map(|it| it.join(&name));
    candidates.find(|it| it.is_file()).ok_or_else(|| {
        Diagnostic::error(format!(
            "the project's Java code needs a JDK, and there is no `{name}` here"
        ))
        .hint("install one, such as openjdk-21-jdk, and put it on the PATH or set JAVA_HOME")
    })
}

pub(super) struct Build<'b> {
    pub javac: &'b Path,
    pub classes: &'b Classes,
    pub class_path: &'b [PathBuf],
    /// The classes that the agents and the project file name.
    pub needed: Vec<&'b str>,
}

impl Build<'_> {
    /// The folder of the compiled classes.
    pub fn run(&self) -> Result<PathBuf, Diagnostic> {
        let cache = dirs::cache_dir().unwrap_or_default().join("ragent/java");
        let cannot = |why: std::io::Error| {
            Diagnostic::error(format!("cannot compile into {}: {why}", cache.display()))
                .hint("set XDG_CACHE_HOME to a folder that can be written")
        };
        let cache = std::path::absolute(&cache).map_err(cannot)?;
        let finished = cache.join(format!("{:016x}", self.fingerprint()));
        if !finished.is_dir() {
            std::fs::create_dir_all(&cache).map_err(cannot)?;
            remove_old_builds(&cache);
            let work = tempfile::tempdir_in(&cache).map_err(cannot)?;
            self.compile(work.path()).map_err(cannot)??;
            // Another run may have got there first.
            match std::fs::rename(work.path().join("classes"), &finished) {
                Err(why) if !finished.is_dir() => return Err(cannot(why)),
                _ => {}
            }
        }
        let _ = std::fs::File::open(&finished).and_then(|it| it.set_modified(SystemTime::now()));
        Ok(finished)
    }

    fn sources(&self) -> impl Iterator<Item = (&str, &str)> {
        let own = self.classes.sources.iter();
        (own.map(|(class, source)| (class.as_str(), source.text.as_str())))
            .chain(BRIDGE.iter().copied())
    }

    fn fingerprint(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        (Vec::from_iter(self.sources()), &self.needed).hash(&mut hasher);
        for path in self
            .class_path
            .iter()
            .map(PathBuf::as_path)
            .chain([self.javac])
        {
            let facts = path
                .metadata()
                .ok()
                .map(|it| (it.len(), it.modified().ok()));
            (path.canonicalize().ok(), facts).hash(&mut hasher);
        }
        hasher.finish()
    }

    /// It compiles copies in UTF-8, each where its package says, however the originals were saved.
    fn compile(&self, work: &Path) -> std::io::Result<Result<(), Diagnostic>> {
        for (class, text) in self.sources() {
            let path = work.join(file_of(class));
            std::fs::create_dir_all(path.parent().unwrap_or(work))?;
            std::fs::write(path, text)?;
        }
        std::fs::create_dir(work.join("classes"))?;
        let Some(log) = self.javac(work, self.sources().map(|(class, _)| class))? else {
            return Ok(Ok(()));
        };
        // Sources that nothing here uses, such as tests, may need libraries that are not here.
        let has_error = |class: &&str| {
            log.replace('\\', "/")
                .contains(&format!("{}:", file_of(class)))
        };
        let own = self.classes.sources.keys().map(String::as_str);
        let sound = Vec::from_iter(own.filter(|class| !has_error(class)));
        let mut last = log.clone();
        for classes in [&sound, &self.needed]
            .into_iter()
            .filter(|_| !self.needed.iter().any(has_error))
        {
            let bridge = BRIDGE.iter().map(|(class, _)| *class);
            match self.javac(work, classes.iter().copied().chain(bridge))? {
                Some(log) => last = log,
                // The bridge gives this reason when a class turns out to be missed.
                None => {
                    return std::fs::write(
                        work.join("classes/ragent/left-out"),
                        self.explain(&log).to_string(),
                    )
                    .map(Ok);
                }
            }
        }
        Ok(Err(self.explain(&last)))
    }

    /// What it says, if it fails.
    fn javac<'c>(
        &self,
        work: &Path,
        classes: impl Iterator<Item = &'c str>,
    ) -> std::io::Result<Option<String>> {
        let list: String = classes
            .map(|class| format!("{:?}\n", file_of(class)))
            .collect();
        std::fs::write(work.join("files"), list)?;
        let output = Command::new(self.javac)
            .args([
                "-J-Duser.language=en",
                "-J-Dfile.encoding=UTF-8",
                "-J-Dstderr.encoding=UTF-8",
            ])
            .args([
                "-J-XX:TieredStopAtLevel=1",
                "-encoding",
                "UTF-8",
                "-g",
                "-nowarn",
                "-proc:none",
            ])
            .args(["-d", "classes", "-sourcepath", "src", "-cp"])
            .arg(joined(self.class_path)?)
            .arg("@files")
            .current_dir(work)
            .stdin(std::process::Stdio::null())
            .output()?;
        Ok((!output.status.success()).then(|| String::from_utf8_lossy(&output.stderr).into()))
    }

    fn explain(&self, log: &str) -> Diagnostic {
        if let Some(needed) = java_needed(log) {
            let error = format!(
                "Jason's jar, or another, needs Java {needed}, and {} is older",
                self.javac.display()
            );
            return Diagnostic::error(error)
                .hint(format!("install JDK {needed}, and set JAVA_HOME to it"));
        }
        let lines = Vec::from_iter(log.lines());
        let errors = Vec::from_iter((0..lines.len()).filter_map(|at| self.error_at(&lines[at..])));
        let Some((span, first)) = errors.first() else {
            let error = Diagnostic::error("the bridge to Java does not compile against this Jason")
                .hint("it needs Jason 2.6 or later; set JASON_JAR to such a jar");
            return (lines.iter().take(ERRORS_SHOWN)).fold(error, |error, line| error.note(*line));
        };
        let mut error =
            Diagnostic::error(format!("the project's Java code does not compile: {first}"))
                .at(span, "here");
        for (span, message) in errors.iter().take(ERRORS_SHOWN).skip(1) {
            error = error.note(format!("{span}: {message}"));
        }
        match first.starts_with("package ") {
            true => error.hint("put the library's jar into the project's folder `lib`"),
            false => error,
        }
    }

    /// An error in the project is `FILE:LINE: error: TEXT`, the line, a caret under it, and then details.
    fn error_at(&self, lines: &[&str]) -> Option<(Span, String)> {
        let (place, message) = lines[0].split_once(": error: ")?;
        let (file, number) = place.strip_prefix("src")?.split_once(".java:")?;
        let source = (self.classes.sources).get(&file.get(1..)?.replace(['/', '\\'], "."))?;
        let before = source
            .text
            .split_inclusive('\n')
            .take(number.parse::<usize>().ok()?.checked_sub(1)?);
        let start: usize = before.map(str::len).sum();
        let caret = lines.iter().position(|line| line.trim() == "^")?;
        let line = source.text[start..].lines().next().unwrap_or_default();
        let (offset, letter) =
            (line.char_indices().nth(lines[caret].len() - 1)).unwrap_or((line.len(), '\0'));
        let end = line.len().min(offset + letter.len_utf8());
        let details = lines[caret + 1..]
            .iter()
            .take_while(|line| line.starts_with(' '));
        let details = details.map(|line| in_one_line(line));
        let message = Vec::from_iter([message.to_owned()].into_iter().chain(details)).join("; ");
        Some((source.span(start + offset..start + end), message))
    }
}

fn file_of(class: &str) -> String {
    format!("src/{}.java", class.replace('.', "/"))
}

pub(super) fn joined(class_path: &[PathBuf]) -> std::io::Result<OsString> {
    let whole = class_path
        .iter()
        .map(|entry| std::path::absolute(Path::new(".").join(entry)));
    std::env::join_paths(whole.collect::<Result<Vec<_>, _>>()?)
        .map_err(|why| std::io::Error::new(ErrorKind::InvalidInput, why))
}

/// The release of Java that a class file asks for. Format 65 is Java 21.
fn java_needed(log: &str) -> Option<u32> {
    let (_, after) = log.split_once("class file has wrong version ")?;
    after
        .split('.')
        .next()?
        .parse::<u32>()
        .ok()?
        .checked_sub(44)
}

fn remove_old_builds(cache: &Path) {
    for entry in std::fs::read_dir(cache).into_iter().flatten().flatten() {
        let used = entry.metadata().and_then(|facts| facts.modified());
        if used.is_ok_and(|used| used.elapsed().is_ok_and(|age| age > KEPT_FOR)) {
            let _ = std::fs::remove_dir_all(entry.path());
        }
    }
}
