//! A project's Java code: which names it supplies, and the command that runs it.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use serde_json::json;

use super::classes::Classes;
use super::compile::{Build, joined, tool};
use super::jars::{classes_in, expand, with_jason};
use crate::environment::child::Launcher;
use crate::environment::process::Program;
use crate::sources::Files;
use crate::syntax::Diagnostic;
use crate::term::Span;
use crate::threads::locked;

#[derive(Clone)]
pub(crate) struct JavaEnvironment {
    pub class: Span,
    /// As `init` gets them.
    pub arguments: Vec<String>,
}

/// What the project files say.
#[derive(Clone)]
pub(crate) struct JavaSettings {
    /// The folder of the Jason project, in which its code runs.
    pub folder: PathBuf,
    /// The start of the file that says so.
    pub span: Span,
    pub environment: Option<JavaEnvironment>,
    pub class_path: Vec<PathBuf>,
    pub timeout: Duration,
    /// By the name of an agent or group: the options that only Java can read.
    pub options: BTreeMap<String, BTreeMap<String, String>>,
}

impl JavaSettings {
    pub fn new(folder: &Path, span: Span) -> JavaSettings {
        JavaSettings {
            folder: folder.into(),
            span,
            environment: None,
            class_path: Vec::new(),
            timeout: Duration::from_secs(60),
            options: BTreeMap::new(),
        }
    }
}

pub(crate) struct JavaCode {
    settings: JavaSettings,
    classes: Classes,
    /// Without Jason, unless the project has it among its own jars.
    class_path: Vec<PathBuf>,
    /// The classes on that path, listed at the first name that no source has.
    compiled: OnceLock<HashSet<String>>,
    /// The names that the agents' programs have asked for.
    used: Mutex<BTreeSet<String>>,
}

impl JavaCode {
    /// `None` if the project has no Java, and names none.
    pub fn find(files: &Arc<dyn Files>, settings: JavaSettings) -> Option<JavaCode> {
        let classes = Classes::find(files, &settings.folder);
        let named = settings.class_path.iter().flat_map(|entry| expand(entry));
        let class_path = Vec::from_iter(named.chain(classes.jars.iter().cloned()));
        let is_there =
            settings.environment.is_some() || !classes.sources.is_empty() || !class_path.is_empty();
        is_there.then(|| JavaCode {
            settings,
            classes,
            class_path,
            compiled: OnceLock::new(),
            used: Mutex::default(),
        })
    }

    pub fn has_environment(&self) -> bool {
        self.settings.environment.is_some()
    }

    /// A jar may, for all that is known of it.
    pub fn reads_options(&self) -> bool {
        !self.class_path.is_empty() || self.mentions("getUserParameter")
    }

    fn mentions(&self, word: &str) -> bool {
        self.texts().any(|text| text.contains(word))
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.classes.sources.values().map(|source| &*source.text)
    }

    /// Whether its environment, or an action that a loaded program calls, has no source in the project.
    pub fn runs_unseen_classes(&self) -> bool {
        let environment = self.settings.environment.iter().map(|it| it.class.text());
        let used = locked(&self.used);
        let mut names = environment.chain(used.iter().map(String::as_str));
        names.any(|name| {
            self.classes.declaring(name).is_none() && !self.classes.functions.contains_key(name)
        })
    }

    /// Whether a program that has been loaded calls it.
    pub fn is_called(&self) -> bool {
        !locked(&self.used).is_empty()
    }

    /// The error if the environment's class is neither in the project nor one of Jason's.
    pub fn check_environment(&self) -> Option<Diagnostic> {
        let class = &self.settings.environment.as_ref()?.class;
        let name = class.text();
        if name.starts_with("jason.") || self.has_class(name) {
            return None;
        }
        let root = Path::new(".").join(&self.classes.root);
        let simple = |class: &str| class.rsplit('.').next().unwrap_or_default().to_owned();
        let sources = || self.classes.sources.keys().map(String::as_str);
        let error = Diagnostic::error(format!("`{name}` is a Java class, and there is no source or jar with it"))
            .at(class, "the environment")
            .note(format!("{} and the folders in it were searched", root.components().collect::<PathBuf>().display()))
            .hint("add the class, or write the environment in any language and name it in a mas.toml under [environment], beside `import = \"this.mas2j\"`; see docs/environments.md")
            .suggest(name, sources());
        let error = match sources().find(|other| simple(other) == simple(name)) {
            Some(other) => error.hint(format!("did you mean `{other}`?")),
            None => error,
        };
        Some((self.classes.unreadable.iter()).fold(error, |error, why| error.note(&why.message)))
    }

    fn has_class(&self, class: &str) -> bool {
        let list = || {
            self.class_path
                .iter()
                .flat_map(|it| classes_in(it))
                .collect()
        };
        self.classes.declaring(class).is_some()
            || !class.starts_with("jason.") && self.compiled.get_or_init(list).contains(class)
    }

    fn prepare(&self) -> Result<Program, Diagnostic> {
        let (jason, javac) = (with_jason(&self.class_path), tool("javac"));
        let (mut class_path, javac) = match (jason, javac) {
            (Ok(jason), Ok(javac)) => (jason, javac),
            (Err(no_jar), Err(no_jdk)) => {
                let hint =
                    Vec::from_iter(no_jdk.hint.iter().chain(&no_jar.hint).map(String::as_str))
                        .join("; then ");
                return Err(no_jdk.note(no_jar.message).hint(hint));
            }
            (Err(error), _) | (_, Err(error)) => return Err(error),
        };
        let environment = self.settings.environment.as_ref();
        let used = locked(&self.used).clone();
        let named = used
            .iter()
            .map(String::as_str)
            .chain(environment.map(|it| it.class.text()));
        let build = Build {
            javac: &javac,
            classes: &self.classes,
            class_path: &class_path,
            needed: named
                .filter_map(|class| self.classes.declaring(class))
                .collect(),
        };
        class_path.insert(0, build.run()?);
        class_path.extend(self.classes.resource_folders.iter().cloned());
        let class_path = joined(&class_path)
            .map_err(|why| Diagnostic::error(format!("cannot make a class path: {why}")))?;
        let setup = json!({
            "environment": environment.map(|it| it.class.text()),
            "arguments": environment.map(|it| &it.arguments),
            "options": self.settings.options,
            "functions": self.classes.functions,
            "warning": self.classes.warning(),
            "has_virtual_threads": self.mentions("VirtualThread") || self.mentions("ofVirtual"),
        });
        let java = javac.with_file_name(format!("java{}", std::env::consts::EXE_SUFFIX));
        let (java, class_path) = (java.to_string_lossy(), class_path.to_string_lossy());
        let command = [
            &*java,
            "-cp",
            &class_path,
            "ragent.bridge.Bridge",
            &ascii(&setup.to_string()),
        ];
        Ok(Program {
            command: command.map(String::from).into(),
            folder: Path::new(".").join(&self.classes.root),
            timeout: self.settings.timeout,
            span: self.span().clone(),
            is_bridge: true,
        })
    }

    fn span(&self) -> &Span {
        (self.settings.environment.as_ref()).map_or(&self.settings.span, |it| &it.class)
    }
}

/// Java reads its arguments in the encoding of the locale, which may know only ASCII.
fn ascii(json: &str) -> String {
    let unit = |unit: u16| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii() => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    json.encode_utf16().map(unit).collect()
}

impl Launcher for JavaCode {
    /// As in Jason, `.name` stands for `jason.stdlib.name`.
    fn supplies(&self, name: &str) -> bool {
        let class = match self.classes.functions.get(name) {
            Some(class) => class.clone(),
            None if name.starts_with('.') => format!("jason.stdlib{name}"),
            None => name.into(),
        };
        let is_supplied = name.contains('.') && self.has_class(&class);
        if is_supplied {
            locked(&self.used).insert(class);
        }
        is_supplied
    }

    fn program(&self) -> Result<Program, Diagnostic> {
        self.prepare()
            .map_err(|error| match (error.span(), self.has_environment()) {
                (None, true) => error.at(self.span(), "this is a Java class"),
                _ => error,
            })
    }
}
