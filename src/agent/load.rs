//! Reads source files and what they include into one list of clauses.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::enactment::{Repertoire, Roles};
use super::host::Sources;
use super::plans::RuleFunction;
use super::trigger::Trigger;
use crate::limits::Limits;
use crate::syntax::Diagnostic;
use crate::syntax::asl::{Clause, Item, Options};
use crate::term::{Kind, Prefix, Source, Span, Sym, Term};

/// What loading needs to know of the project.
#[derive(Clone, Copy)]
pub(crate) struct LoadOptions<'a> {
    pub sources: &'a dyn Sources,
    pub limits: &'a Limits,
    /// Whether the user supplies an internal action or function of this name.
    pub supplies: &'a dyn Fn(&str) -> bool,
    /// Whether that runs in the background.
    pub is_background: &'a dyn Fn(&str) -> bool,
    /// False for files read while agents run.
    pub at_load: bool,
    pub roles: Option<&'a Arc<Roles>>,
    /// Where the roles come from that the sources adopt. `None` if they cannot get more.
    pub repertoire: Option<&'a Repertoire>,
}

/// Beliefs, rules, goals and plans, with includes in place.
#[derive(Default)]
pub(crate) struct Loaded {
    pub items: Vec<Item>,
    pub functions: Vec<RuleFunction>,
    /// Each file that was read.
    pub sources: Vec<Arc<Source>>,
    pub diagnostics: Vec<Diagnostic>,
    /// Those that were given, and those that the code may adopt.
    pub roles: Option<Arc<Roles>>,
}

pub(crate) fn load(
    sources: &[Arc<Source>],
    namespace: Option<&Sym>,
    options: LoadOptions,
) -> Loaded {
    let mut loader = Loader {
        loaded: Loaded::default(),
        open: Vec::new(),
        seen: BTreeSet::new(),
        options,
    };
    for source in sources {
        loader.file(source, namespace.cloned());
    }
    let mut loaded = loader.loaded;
    loaded.dot_function_names();
    loaded.roles = options.roles.cloned();
    if let Some(repertoire) = options.repertoire.filter(|it| !it.is_empty()) {
        let mut parts = repertoire.adopted_in(&loaded.items, &mut loaded.diagnostics);
        let given = BTreeSet::from_iter(options.roles.iter().flat_map(|roles| roles.parts()));
        if !parts.is_subset(&given) {
            parts.extend(given);
            loaded.roles = repertoire.roles(&parts);
        }
    }
    if let Some(roles) = &loaded.roles {
        roles.fit_libraries(&mut loaded.items);
        roles.expand_items(&mut loaded.items, &mut loaded.diagnostics);
        roles.warn_of_plays_by_hand(&loaded.items, &mut loaded.diagnostics);
    }
    loaded
}

struct Loader<'a> {
    loaded: Loaded,
    /// The chain of includes that leads here.
    open: Vec<String>,
    seen: BTreeSet<(String, Option<Sym>)>,
    options: LoadOptions<'a>,
}

impl Loader<'_> {
    fn file(&mut self, source: &Arc<Source>, namespace: Option<Sym>) {
        // A second copy could only repeat beliefs and goals, clash on labels, and hide behind the first.
        let identity = (source.name.clone(), namespace.clone());
        if !self.seen.insert(identity) {
            return;
        }
        self.open.push(source.name.clone());
        self.loaded.sources.push(source.clone());
        let parsing = Options {
            namespace,
            max_nesting: self.options.limits.source_nesting,
            at_load: self.options.at_load,
        };
        let (items, diagnostics) = self.options.sources.parse(source, &parsing);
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
            } => self
                .loaded
                .functions
                .push(RuleFunction { name, arity, rule }),
            Item::Function {
                name,
                rule: None,
                span,
            } if !(self.options.supplies)(name.as_str()) => {
                return Err(
                    Diagnostic::error(format!("nothing supplies the function `{name}`"))
                        .at(&span, "Jason would load a Java class here")
                        .hint(supply_hint(name.as_str())),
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
        let source = match self.options.sources.read(path, Some(&span.source)) {
            Ok(source) => source,
            // JaCaMo puts these lines in every new agent, and Jason goes on without the files.
            Err(_) if is_jacamo_template(path) => {
                return Err(Diagnostic::warning(format!("{path} is left out"))
                    .at(span, "included here")
                    .hint("it is part of a Java package; if you need its plans, put a copy of it beside the project"));
            }
            Err(error) => return Err(error.at(span, "included here")),
        };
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

fn is_jacamo_template(path: &str) -> bool {
    path.starts_with("$jacamo") || path.starts_with("$moise")
}

/// An initial belief with variables holds for all their values, and raises no event.
pub(super) fn fact_as_rule(belief: &Term) -> Term {
    Term::of_kind(
        Kind::Rule,
        [
            Trigger::own(Prefix::Add, belief.clone()).annotated(),
            Term::boolean(true),
        ],
    )
}

pub(super) fn supply_hint(name: &str) -> String {
    let package = name.split('.').next().unwrap_or(name);
    if ["http.get", "http.post", "http.request"].contains(&name) {
        return "list the hosts that it may call in mas.toml, under [http]; see docs/live.md"
            .into();
    }
    format!(
        "put its Java source beside a .mas2j, or write it in any language and name the program in mas.toml under [actions.{package}]; see docs/environments.md"
    )
}

impl Loaded {
    /// The compiler knows a function of the user's by the dot in its name, so plain names get one.
    fn dot_function_names(&mut self) {
        for RuleFunction { name, arity, .. } in self
            .functions
            .iter_mut()
            .filter(|function| !function.name.is_dotted())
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
