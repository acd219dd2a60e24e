//! Reads source files and what they include into one list of clauses.

use std::sync::Arc;

use crate::agent::Limits;
use crate::syntax::Diagnostic;
use crate::syntax::asl::{self, Clause, Item, Options};
use crate::term::{Kind, Source, Span, Sym, Term};

/// Where sources come from.
pub(crate) trait Sources {
    /// Finds a file as a program names it; `from` is the file that asks. The error has no place yet.
    fn read(&self, path: &str, from: Option<&Source>) -> Result<Arc<Source>, Diagnostic>;
    /// The files under a folder, at any depth, in order.
    fn list(&self, folder: &str) -> Vec<String>;
}

/// What loading needs to know of the project.
#[derive(Clone, Copy)]
pub(crate) struct Setting<'a> {
    pub files: &'a dyn Sources,
    pub limits: &'a Limits,
    /// Whether the user supplies an internal action or function of this name.
    pub supplies: &'a dyn Fn(&str) -> bool,
    /// False for files read while agents run.
    pub at_load: bool,
    pub roles: Option<&'a Arc<crate::agent::Roles>>,
}

/// Beliefs, rules, goals and plans, with includes in place.
#[derive(Default)]
pub(crate) struct Loaded {
    pub items: Vec<Item>,
    /// Name, arity and rule.
    pub functions: Vec<(Sym, usize, Sym)>,
    pub diagnostics: Vec<Diagnostic>,
}

pub(crate) fn load(sources: &[Arc<Source>], namespace: Option<&Sym>, setting: Setting) -> Loaded {
    let mut loader = Loader {
        loaded: Loaded::default(),
        open: Vec::new(),
        seen: Vec::new(),
        setting,
    };
    for source in sources {
        loader.file(source, namespace.cloned());
    }
    loader.loaded.dot_function_names();
    if let Some(roles) = setting.roles {
        roles.expand_items(&mut loader.loaded.items, &mut loader.loaded.diagnostics);
    }
    loader.loaded
}

struct Loader<'a> {
    loaded: Loaded,
    /// The chain of includes that leads here.
    open: Vec<String>,
    seen: Vec<(String, Option<Sym>)>,
    setting: Setting<'a>,
}

impl Loader<'_> {
    fn file(&mut self, source: &Arc<Source>, namespace: Option<Sym>) {
        // A second copy could only repeat beliefs and goals, clash on labels, and hide behind the first.
        let identity = (source.name.clone(), namespace.clone());
        if self.seen.contains(&identity) {
            return;
        }
        self.seen.push(identity);
        self.open.push(source.name.clone());
        let options = Options {
            namespace,
            max_nesting: self.setting.limits.source_nesting,
            at_load: self.setting.at_load,
        };
        let (items, diagnostics) = asl::parse_program(source, &options);
        self.loaded.diagnostics.extend(diagnostics);
        for item in items {
            if let Err(error) = self.item(item) {
                self.loaded.diagnostics.push(error);
            }
        }
        self.open.pop();
    }

    fn item(&mut self, item: Item) -> Result<(), Diagnostic> {
        match item {
            Item::Include {
                path,
                namespace,
                span,
            } => self.include(&path, namespace, &span)?,
            Item::Function {
                name,
                rule: Some((arity, rule)),
                ..
            } => self.loaded.functions.push((name, arity, rule)),
            Item::Function {
                name,
                rule: None,
                span,
            } if !(self.setting.supplies)(name.as_str()) => {
                return Err(
                    Diagnostic::error(format!("nothing supplies the function `{name}`"))
                        .at(&span, "Jason would load a Java class here")
                        .hint(super::program::supply_hint(name.as_str())),
                );
            }
            Item::Function { .. } => {}
            Item::Unknown(Clause { term, span, .. }) => {
                let name = term.name().map_or("", Sym::as_str);
                return Err(Diagnostic::error(format!("there is no directive `{name}`"))
                    .at(&span, "directives written in Java cannot run here")
                    .suggest(
                        name,
                        ["include", "namespace", "register_function", "begin", "end"],
                    ));
            }
            clause => self.loaded.items.push(clause),
        }
        Ok(())
    }

    fn include(
        &mut self,
        path: &str,
        namespace: Option<Sym>,
        span: &Span,
    ) -> Result<(), Diagnostic> {
        let source = self
            .setting
            .files
            .read(path, Some(&span.source))
            .map_err(|error| error.at(span, "included here"))?;
        if self.open.contains(&source.name) {
            return Err(
                Diagnostic::error(format!("{} includes itself", source.name))
                    .at(span, "included again here")
                    .note(format!(
                        "the chain is {} -> {}",
                        self.open.join(" -> "),
                        source.name
                    )),
            );
        }
        crate::term::deep(|| self.file(&source, namespace));
        Ok(())
    }
}

impl Loaded {
    /// The compiler knows a function of the user's by the dot in its name, so plain names get one.
    fn dot_function_names(&mut self) {
        for (name, arity, _) in self
            .functions
            .iter_mut()
            .filter(|(name, ..)| !name.is_dotted())
        {
            let dotted = Sym::new(&format!("user.{name}"));
            for item in &mut self.items {
                if let Item::Rule(clause) | Item::Plan(clause) = item {
                    clause.term = rename_function(&clause.term, false, (name, *arity), &dotted);
                }
            }
            *name = dotted;
        }
    }
}

fn rename_function(term: &Term, is_argument: bool, function: (&Sym, usize), dotted: &Sym) -> Term {
    let holds_formulas = term.is_control()
        || term
            .kind()
            .is_some_and(|kind| kind.is_code() || matches!(kind, Kind::And | Kind::Or | Kind::Not));
    let holds_plans = term.items().any(|item| item.kind() == Some(Kind::Plan));
    let copy = term
        .map_parts(|part| rename_function(part, !holds_formulas && !holds_plans, function, dotted));
    if is_argument && term.args_of(function.0, function.1).is_some() {
        copy.edited(|call| call.name = dotted.clone())
    } else {
        copy
    }
}
