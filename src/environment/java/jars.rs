//! Finds the user's Jason jar.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::sources::has_extension;
use crate::syntax::Diagnostic;

const VARIABLE: &str = "JASON_JAR";
const SIGN_OF_JASON: &str = "jason.environment.Environment";
/// A Jason with this class cannot make a term without javax.json, which its plain jar lacks.
const NEEDS_JSON: &str = "jason.util.ToJson";
const SIGN_OF_JSON: &str = "javax.json.JsonValue";
const JSON_CACHES: [&str; 3] = [
    ".gradle/caches/modules-2/files-2.1/org.glassfish/javax.json",
    ".m2/repository/org/glassfish/javax.json",
    "/usr/share/java",
];

/// Where Gradle and Maven keep it, under the home folder.
const CACHES: [&str; 4] = [
    ".gradle/caches/modules-2/files-2.1/io.github.jason-lang",
    ".m2/repository/io/github/jason-lang",
    ".gradle/caches/modules-2/files-2.1/org.jason",
    ".m2/repository/org/jason",
];

/// The names of the classes in a jar, or under a folder.
pub(super) fn classes_in(entry: &Path) -> Vec<String> {
    let class = |path: &str| Some(path.strip_suffix(".class")?.replace(['/', '\\'], "."));
    if entry.is_dir() {
        let found = WalkDir::new(entry).into_iter().flatten();
        return found
            .filter_map(|it| class(it.path().strip_prefix(entry).ok()?.to_str()?))
            .collect();
    }
    let archive = std::fs::File::open(entry).ok();
    let archive = archive.and_then(|file| zip::ZipArchive::new(std::io::BufReader::new(file)).ok());
    (archive.iter())
        .flat_map(|archive| {
            archive
                .file_names()
                .flatten()
                .filter_map(|name| class(&name))
        })
        .collect()
}

fn has_class(entry: &Path, class: &str) -> bool {
    classes_in(entry).iter().any(|name| name == class)
}

fn is_jason(entry: &Path) -> bool {
    has_class(entry, SIGN_OF_JASON)
}

/// As in Java, `lib/*` stands for the jars in `lib`. Ant's `lib/*.jar` and `lib/**/*.jar` do too.
pub(super) fn expand(entry: &Path) -> Vec<PathBuf> {
    let is_plain = |part: &&std::ffi::OsStr| !part.as_encoded_bytes().contains(&b'*');
    let folder: PathBuf = entry.iter().take_while(is_plain).collect();
    match entry.iter().count() - folder.iter().count() {
        0 => vec![entry.into()],
        1 => jars_under(&Path::new(".").join(folder), 1),
        _ => jars_under(&Path::new(".").join(folder), 8),
    }
}

fn jars_under(folder: &Path, depth: usize) -> Vec<PathBuf> {
    let found = WalkDir::new(folder).max_depth(depth).sort_by_file_name();
    let paths = found.into_iter().flatten().map(|entry| entry.into_path());
    paths.filter(|path| has_extension(path, "jar")).collect()
}

/// The project's own class path, with Jason and what it needs put first.
pub(super) fn with_jason(own: &[PathBuf]) -> Result<Vec<PathBuf>, Diagnostic> {
    let mut class_path = [&find_jason(own)?, own].concat();
    let Some(jason) = class_path
        .iter()
        .find(|entry| has_class(entry, SIGN_OF_JASON))
    else {
        return Ok(class_path);
    };
    if has_class(jason, NEEDS_JSON) && !class_path.iter().any(|it| has_class(it, SIGN_OF_JSON)) {
        class_path.push(find_json(jason)?);
    }
    Ok(class_path)
}

fn find_json(jason: &Path) -> Result<PathBuf, Diagnostic> {
    let home = std::env::home_dir().unwrap_or_default();
    let beside = jars_under(&Path::new(".").join(jason).with_file_name(""), 1);
    let cached = JSON_CACHES
        .iter()
        .flat_map(|cache| jars_under(&home.join(cache), 4));
    let mut jars = beside.into_iter().chain(cached);
    jars.find(|jar| is_named(jar, "javax.json") && has_class(jar, SIGN_OF_JSON)).ok_or_else(|| {
        Diagnostic::error(format!("{} needs the library javax.json, and it was not found", jason.display()))
            .hint(format!("put javax.json-1.1.4.jar beside it, or add that to {VARIABLE}, which is a class path"))
    })
}

fn is_named(jar: &Path, start: &str) -> bool {
    jar.file_name()
        .is_some_and(|name| name.as_encoded_bytes().starts_with(start.as_bytes()))
}

fn find_jason(own: &[PathBuf]) -> Result<Vec<PathBuf>, Diagnostic> {
    if let Some(value) = std::env::var_os(VARIABLE).filter(|value| !value.is_empty()) {
        let entries = Vec::from_iter(std::env::split_paths(&value).flat_map(|it| expand(&it)));
        if entries.iter().any(|entry| is_jason(entry)) {
            return Ok(entries);
        }
        let what = match entries.iter().any(|entry| entry.exists()) {
            true => "has no Jason in it",
            false => "does not exist",
        };
        let error = Diagnostic::error(format!("{VARIABLE} is `{}`, which {what}", value.display()));
        return Err(error.hint("set it to the file, such as jason-interpreter-3.3.0.jar"));
    }
    if own.iter().any(|entry| is_jason(entry)) {
        return Ok(Vec::new());
    }
    let newest_in = |folder: PathBuf| {
        let mut jars = jars_under(&folder, 5);
        jars.retain(|jar| is_named(jar, "jason"));
        jars.sort_by_key(|jar| version_of(jar));
        jars.into_iter().rev().find(|jar| is_jason(jar))
    };
    let jar = usual_places().into_iter().find_map(newest_in);
    jar.map(|jar| vec![jar]).ok_or_else(|| {
        Diagnostic::error("the project's Java code needs Jason's jar, and none was found").hint(format!(
            "get Jason from https://jason-lang.github.io, and set {VARIABLE} to its jar, such as jason-interpreter-3.3.0.jar"
        ))
    })
}

fn version_of(jar: &Path) -> Vec<u32> {
    let name = jar.file_name().unwrap_or_default().to_string_lossy();
    let numbers = name.split(|character: char| !character.is_ascii_digit());
    numbers.filter_map(|number| number.parse().ok()).collect()
}

/// The folders and files in which Jason's installers and build tools leave it, the likeliest first.
fn usual_places() -> Vec<PathBuf> {
    let mut places = Vec::from_iter(
        std::env::var_os("JASON_HOME")
            .filter(|it| !it.is_empty())
            .map(PathBuf::from),
    );
    let home = std::env::home_dir().unwrap_or_default();
    let settings = std::fs::read(home.join(".jason/user.properties")).unwrap_or_default();
    let settings = String::from_utf8_lossy(&settings);
    let written = settings
        .lines()
        .find_map(|line| line.strip_prefix("jasonJar="));
    places.extend(written.map(|path| path.replace("\\:", ":").replace("\\\\", "\\").into()));
    places.extend(CACHES.map(|cache| home.join(cache)));
    places
}
