//! The modules of a crate without its tests, and what a path written in one of them refers to.

use std::collections::{BTreeMap, BTreeSet};

use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};
use syn::{Attribute, Item, Meta, Token, UseTree};

/// The text of each file, by its path under `src`.
pub type Sources = BTreeMap<String, String>;

/// An index into `Crate::modules`. The root is 0.
pub type ModuleId = usize;

/// A type, function or constant: the module that defines it, and its name there.
pub type ItemId = (ModuleId, String);

#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    Module(ModuleId),
    Item(ItemId),
    /// The whole path of something in another crate, or of a name that no module declares.
    Outside(Vec<String>),
}

pub struct Module {
    pub file: String,
    /// The top-level module that holds this one. It is empty for the root.
    pub folder: String,
    pub items: Vec<Item>,
    parent: ModuleId,
    children: BTreeMap<String, ModuleId>,
    defined: BTreeSet<String>,
    imports: Vec<Import>,
    /// It calls a macro among its items, so it may define names that cannot be seen.
    calls_macros: bool,
}

/// One leaf of a `use` tree.
pub struct Import {
    /// `None` for a `*`.
    pub name: Option<String>,
    pub path: Vec<String>,
}

pub struct Crate {
    pub modules: Vec<Module>,
}

impl Crate {
    pub fn parse(sources: &Sources) -> Crate {
        let mut parsed = Crate {
            modules: Vec::new(),
        };
        parsed.add(sources, "lib.rs", "", 0, parse_file(sources, "lib.rs"));
        parsed
    }

    /// `directory` is where the files of the module's children are: empty, or with a final `/`.
    fn add(
        &mut self,
        sources: &Sources,
        file: &str,
        directory: &str,
        parent: ModuleId,
        mut items: Vec<Item>,
    ) -> ModuleId {
        items.retain(|item| !is_test_only(attributes(item)));
        let inner: Vec<Item> = items
            .extract_if(.., |item| matches!(item, Item::Mod(_)))
            .collect();
        let mut imports = Imports(Vec::new());
        items.iter().for_each(|item| imports.visit_item(item));
        let is_call = |item: &Item| matches!(item, Item::Macro(call) if call.ident.is_none());
        let id = self.modules.len();
        self.modules.push(Module {
            file: file.to_owned(),
            folder: directory.split('/').next().unwrap().to_owned(),
            parent,
            children: BTreeMap::new(),
            defined: items.iter().filter_map(defined_name).collect(),
            imports: imports.0,
            calls_macros: items.iter().any(is_call),
            items,
        });
        for item in inner {
            let Item::Mod(child) = item else { continue };
            let stem = format!("{directory}{}", child.ident);
            let (file, items) = match child.content {
                Some((_, items)) => (file.to_owned(), items),
                None => {
                    let file = [format!("{stem}.rs"), format!("{stem}/mod.rs")]
                        .into_iter()
                        .find(|file| sources.contains_key(file))
                        .unwrap_or_else(|| panic!("the module {stem} has no file"));
                    let items = parse_file(sources, &file);
                    (file, items)
                }
            };
            let added = self.add(sources, &file, &format!("{stem}/"), id, items);
            self.modules[id]
                .children
                .insert(child.ident.to_string(), added);
        }
        id
    }

    /// What each segment of a path refers to, through re-exports, up to the first that is not a module.
    pub fn resolve(&self, from: ModuleId, path: &[String]) -> Vec<Target> {
        self.resolve_within(from, path, false, &mut Vec::new())
    }

    /// The type that a path names, if the crate defines it.
    pub fn resolve_type(&self, from: ModuleId, path: &[String]) -> Option<ItemId> {
        match (self.resolve(from, path).pop()?, path) {
            (Target::Item(item), _) => Some(item),
            (_, [name]) if self.modules[from].calls_macros => Some((from, name.clone())),
            _ => None,
        }
    }

    /// `open` holds the lookups under way, since imports may refer to each other.
    fn resolve_within(
        &self,
        from: ModuleId,
        path: &[String],
        ends_in_module: bool,
        open: &mut Vec<ItemId>,
    ) -> Vec<Target> {
        let mut targets = Vec::new();
        let mut module = from;
        for (index, name) in path.iter().enumerate() {
            let rest = &path[index + 1..];
            let wants_module = ends_in_module || !rest.is_empty();
            let target = match name.as_str() {
                "crate" => Target::Module(0),
                "self" => Target::Module(module),
                "super" => Target::Module(self.modules[module].parent),
                _ => match self.look_up(module, name, wants_module, open) {
                    Some(Target::Outside(start)) => Target::Outside([&start, rest].concat()),
                    Some(target) => target,
                    // The code compiles, so a macro made the name in that module.
                    None if index > 0 && self.modules[module].calls_macros => {
                        Target::Item((module, name.clone()))
                    }
                    None => Target::Outside(path.to_vec()),
                },
            };
            targets.push(target.clone());
            match target {
                Target::Module(inner) => module = inner,
                _ => break,
            }
        }
        targets
    }

    /// A module and a function may share a name; `wants_module` chooses between them.
    fn look_up(
        &self,
        id: ModuleId,
        name: &str,
        wants_module: bool,
        open: &mut Vec<ItemId>,
    ) -> Option<Target> {
        let module = &self.modules[id];
        let child = module.children.get(name).copied().map(Target::Module);
        let key = (id, name.to_owned());
        if wants_module && child.is_some() || open.contains(&key) {
            return child;
        }
        if module.defined.contains(name) {
            return Some(Target::Item(key));
        }
        open.push(key);
        let named = module
            .imports
            .iter()
            .find(|import| import.name.as_deref() == Some(name))
            .and_then(|import| {
                self.resolve_within(id, &import.path, wants_module, open)
                    .pop()
            });
        let found = named.or(child).or_else(|| {
            let mut globs = module.imports.iter().filter(|import| import.name.is_none());
            globs.find_map(
                |glob| match self.resolve_within(id, &glob.path, true, open).pop()? {
                    Target::Module(other) => self.look_up(other, name, wants_module, open),
                    _ => None,
                },
            )
        });
        open.pop();
        found
    }
}

fn parse_file(sources: &Sources, file: &str) -> Vec<Item> {
    let parsed = syn::parse_file(&sources[file]).unwrap_or_else(|error| panic!("{file}: {error}"));
    if is_test_only(&parsed.attrs) {
        Vec::new()
    } else {
        parsed.items
    }
}

/// Whether a `#[cfg]` leaves the code out of every build but that of the tests.
pub fn is_test_only(attributes: &[Attribute]) -> bool {
    attributes
        .iter()
        .filter(|attribute| attribute.path().is_ident("cfg"))
        .any(|cfg| needs_test(&cfg.parse_args().unwrap()))
}

fn needs_test(condition: &Meta) -> bool {
    let Meta::List(list) = condition else {
        return condition.path().is_ident("test");
    };
    let parts = list
        .parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)
        .unwrap();
    list.path.is_ident("all") && parts.iter().any(needs_test)
        || list.path.is_ident("any") && parts.iter().all(needs_test)
}

pub fn attributes(item: &Item) -> &[Attribute] {
    match item {
        Item::Const(item) => &item.attrs,
        Item::Enum(item) => &item.attrs,
        Item::Fn(item) => &item.attrs,
        Item::Impl(item) => &item.attrs,
        Item::Macro(item) => &item.attrs,
        Item::Mod(item) => &item.attrs,
        Item::Static(item) => &item.attrs,
        Item::Struct(item) => &item.attrs,
        Item::Trait(item) => &item.attrs,
        Item::Type(item) => &item.attrs,
        Item::Use(item) => &item.attrs,
        _ => &[],
    }
}

fn defined_name(item: &Item) -> Option<String> {
    let name = match item {
        Item::Const(item) => &item.ident,
        Item::Enum(item) => &item.ident,
        Item::Fn(item) => &item.sig.ident,
        Item::Macro(item) => item.ident.as_ref()?,
        Item::Static(item) => &item.ident,
        Item::Struct(item) => &item.ident,
        Item::Trait(item) => &item.ident,
        Item::Type(item) => &item.ident,
        _ => return None,
    };
    Some(name.to_string())
}

/// The leaves of a `use` tree that stands after `prefix`.
pub fn leaves(tree: &UseTree, prefix: &[String]) -> Vec<Import> {
    let extended = |segment: &syn::Ident| {
        let own = (segment != "self" || prefix.is_empty()).then(|| segment.to_string());
        prefix.iter().cloned().chain(own).collect::<Vec<_>>()
    };
    let (name, path) = match tree {
        UseTree::Path(path) => return leaves(&path.tree, &extended(&path.ident)),
        UseTree::Group(group) => {
            let trees = group.items.iter();
            return trees.flat_map(|tree| leaves(tree, prefix)).collect();
        }
        UseTree::Name(leaf) => (extended(&leaf.ident).pop(), extended(&leaf.ident)),
        UseTree::Rename(leaf) => (Some(leaf.rename.to_string()), extended(&leaf.ident)),
        UseTree::Glob(_) => (None, prefix.to_vec()),
    };
    vec![Import { name, path }]
}

/// Collects a module's imports. One inside a function counts for the whole module.
struct Imports(Vec<Import>);

impl Visit<'_> for Imports {
    fn visit_item(&mut self, item: &Item) {
        match item {
            _ if is_test_only(attributes(item)) => {}
            Item::Use(import) => self.0.extend(leaves(&import.tree, &[])),
            _ => visit::visit_item(self, item),
        }
    }
}
