//! What each file of a crate refers to.
//!
//! A method call counts when the receiver's type is written down: `self`, a parameter, a typed `let`, or a field of one
//! of those. Other calls, and calls through a trait, would need the compiler's inference and are not seen.

use std::collections::BTreeMap;

use proc_macro2::{Span, TokenStream, TokenTree};
use syn::visit::{self, Visit};
use syn::{Expr, GenericArgument, ImplItem, Item, Member, Pat, PathArguments, Type, Visibility};

use super::modules::{Crate, ItemId, ModuleId, Target, attributes, is_test_only, leaves};

pub struct Reference {
    pub from: ModuleId,
    pub line: usize,
    pub written: String,
    pub to: Target,
}

pub fn references(parsed: &Crate) -> Vec<Reference> {
    let members = Members::of(parsed);
    let mut found = Vec::new();
    for (id, module) in parsed.modules.iter().enumerate() {
        let mut reader = Reader {
            parsed,
            members: &members,
            module: id,
            self_type: None,
            locals: Vec::new(),
            found: &mut found,
        };
        module.items.iter().for_each(|item| reader.visit_item(item));
    }
    found
}

#[derive(Default)]
struct Members {
    /// The module whose inherent `impl` defines each method or constant of a type.
    methods: BTreeMap<(ItemId, String), ModuleId>,
    field_types: BTreeMap<(ItemId, String), ItemId>,
}

impl Members {
    fn of(parsed: &Crate) -> Members {
        let mut members = Members::default();
        for (id, module) in parsed.modules.iter().enumerate() {
            for item in &module.items {
                match item {
                    Item::Impl(block) if block.trait_.is_none() => {
                        members.add_methods(parsed, id, block);
                    }
                    Item::Struct(declared) => members.add_fields(parsed, id, declared),
                    _ => {}
                }
            }
        }
        members
    }

    fn add_methods(&mut self, parsed: &Crate, module: ModuleId, block: &syn::ItemImpl) {
        let Some(owner) = named_type(parsed, module, &block.self_ty) else {
            return;
        };
        for member in &block.items {
            let name = match member {
                ImplItem::Fn(method) => &method.sig.ident,
                ImplItem::Const(constant) => &constant.ident,
                _ => continue,
            };
            self.methods
                .insert((owner.clone(), name.to_string()), module);
        }
    }

    fn add_fields(&mut self, parsed: &Crate, module: ModuleId, declared: &syn::ItemStruct) {
        let owner = (module, declared.ident.to_string());
        for (member, field) in declared.fields.members().zip(&declared.fields) {
            if let Some(held) = named_type(parsed, module, &field.ty) {
                self.field_types
                    .insert((owner.clone(), member_name(&member)), held);
            }
        }
    }
}

/// The type of the crate whose methods a value of this type has, behind references and pointers.
fn named_type(parsed: &Crate, module: ModuleId, written: &Type) -> Option<ItemId> {
    let path = match written {
        Type::Reference(reference) => return named_type(parsed, module, &reference.elem),
        Type::Path(path) => &path.path,
        _ => return None,
    };
    let last = path.segments.last()?;
    if ["Box", "Arc", "Rc"].iter().any(|name| last.ident == name)
        && let PathArguments::AngleBracketed(generic) = &last.arguments
        && let Some(GenericArgument::Type(inner)) = generic.args.first()
    {
        return named_type(parsed, module, inner);
    }
    parsed.resolve_type(module, &segments(path))
}

fn segments(path: &syn::Path) -> Vec<String> {
    let names = path.segments.iter();
    names.map(|segment| segment.ident.to_string()).collect()
}

fn member_name(member: &Member) -> String {
    match member {
        Member::Named(name) => name.to_string(),
        Member::Unnamed(position) => position.index.to_string(),
    }
}

/// The names in `a.b.c`.
fn field_chain(expression: &Expr) -> Option<Vec<String>> {
    match expression {
        Expr::Path(path) => Some(vec![path.path.get_ident()?.to_string()]),
        Expr::Field(field) => {
            Some([field_chain(&field.base)?, vec![member_name(&field.member)]].concat())
        }
        _ => None,
    }
}

/// The names that `separator` joins at the start of the tokens, and the tokens after them.
fn joined<'t>(mut tokens: &'t [TokenTree], separator: &str) -> (Vec<String>, &'t [TokenTree]) {
    let mut names = Vec::new();
    while let [TokenTree::Ident(name), rest @ ..] = tokens {
        names.push(name.to_string());
        tokens = rest;
        match rest.split_at_checked(separator.len()) {
            Some((marks, after))
                if marks.iter().map(ToString::to_string).collect::<String>() == separator =>
            {
                tokens = after;
            }
            _ => break,
        }
    }
    (names, tokens)
}

struct Reader<'c> {
    parsed: &'c Crate,
    members: &'c Members,
    module: ModuleId,
    self_type: Option<ItemId>,
    /// The variables in scope, innermost last, each with its type if that is written.
    locals: Vec<(String, Option<ItemId>)>,
    found: &'c mut Vec<Reference>,
}

impl Reader<'_> {
    fn note(&mut self, span: Span, written: String, to: Target) {
        self.found.push(Reference {
            from: self.module,
            line: span.start().line,
            written,
            to,
        });
    }

    fn local(&self, name: &str) -> Option<&Option<ItemId>> {
        let (_, declared) = self.locals.iter().rfind(|(local, _)| local == name)?;
        Some(declared)
    }

    fn path(&mut self, span: Span, path: &[String]) {
        if matches!(path, [name] if name == "self" || self.local(name).is_some()) {
            return;
        }
        let targets = match &self.self_type {
            Some(own) if path[0] == "Self" => vec![Target::Item(own.clone())],
            _ => self.parsed.resolve(self.module, path),
        };
        if let (Some(Target::Item(owner)), Some(member)) = (targets.last(), path.get(targets.len()))
        {
            self.member(span, owner.clone(), member);
        }
        for target in targets {
            self.note(span, path.join("::"), target);
        }
    }

    fn member(&mut self, span: Span, owner: ItemId, name: &str) {
        let written = format!("{}::{name}", owner.1);
        if let Some(&module) = self.members.methods.get(&(owner, name.to_owned())) {
            self.note(span, written, Target::Item((module, name.to_owned())));
        }
    }

    fn type_of(&self, chain: &[String]) -> Option<ItemId> {
        let (variable, fields) = chain.split_first()?;
        let start = match variable.as_str() {
            "self" => self.self_type.clone()?,
            _ => self.local(variable)?.clone()?,
        };
        fields.iter().try_fold(start, |owner, field| {
            let key = (owner, field.clone());
            self.members.field_types.get(&key).cloned()
        })
    }

    fn scoped(&mut self, read: impl FnOnce(&mut Self)) {
        let outer = self.locals.len();
        read(self);
        self.locals.truncate(outer);
    }

    /// Reads the paths and method calls in a macro or an attribute, whose grammar is unknown.
    fn tokens(&mut self, stream: TokenStream) {
        let tokens: Vec<TokenTree> = stream.into_iter().collect();
        let mut rest = &tokens[..];
        while let [first, after @ ..] = rest {
            rest = match first {
                TokenTree::Group(group) => {
                    self.tokens(group.stream());
                    after
                }
                TokenTree::Ident(_) => self.path_or_call(first.span(), rest),
                // A name after one dot is a member of something else. After two, it ends a range.
                TokenTree::Punct(dot) if dot.as_char() == '.' => match after {
                    [TokenTree::Punct(_), after @ ..] => after,
                    _ => joined(after, ".").1,
                },
                // Serde's attributes hold paths in strings.
                TokenTree::Literal(literal) => {
                    if let syn::Lit::Str(text) = syn::Lit::new(literal.clone())
                        && let Ok(path) = text.parse::<syn::Path>()
                        && path.segments.len() > 1
                    {
                        self.path(first.span(), &segments(&path));
                    }
                    after
                }
                TokenTree::Punct(_) => after,
            };
        }
    }

    /// Reads `a::b::c` or `a.b.c(..)`, and gives the tokens after it.
    fn path_or_call<'t>(&mut self, span: Span, tokens: &'t [TokenTree]) -> &'t [TokenTree] {
        if let (chain, [TokenTree::Group(_), ..]) = joined(tokens, ".")
            && let Some((method, receiver)) = chain.split_last()
            && let Some(owner) = self.type_of(receiver)
        {
            self.member(span, owner, method);
        }
        let (path, rest) = joined(tokens, "::");
        self.path(span, &path);
        if matches!(rest, [TokenTree::Punct(mark), TokenTree::Group(_), ..] if mark.as_char() == '!')
        {
            self.macro_call(span, &path);
        }
        rest
    }

    /// A macro is noted as `name!`, to tell `print!` from a function called `print`.
    fn macro_call(&mut self, span: Span, path: &[String]) {
        let name = format!("{}!", path[path.len() - 1]);
        self.note(span, name.clone(), Target::Outside(vec![name]));
    }
}

impl Visit<'_> for Reader<'_> {
    fn visit_item(&mut self, item: &Item) {
        if !is_test_only(attributes(item)) {
            self.scoped(|reader| visit::visit_item(reader, item));
        }
    }

    fn visit_item_use(&mut self, import: &syn::ItemUse) {
        let is_reexport = !matches!(import.vis, Visibility::Inherited);
        for leaf in leaves(&import.tree, &[]) {
            for target in self.parsed.resolve(self.module, &leaf.path) {
                if !(is_reexport && matches!(target, Target::Item(_))) {
                    self.note(import.use_token.span, leaf.path.join("::"), target);
                }
            }
        }
    }

    fn visit_item_impl(&mut self, block: &syn::ItemImpl) {
        let own = named_type(self.parsed, self.module, &block.self_ty);
        let outer = std::mem::replace(&mut self.self_type, own);
        visit::visit_item_impl(self, block);
        self.self_type = outer;
    }

    fn visit_impl_item_fn(&mut self, method: &syn::ImplItemFn) {
        if !is_test_only(&method.attrs) {
            self.scoped(|reader| visit::visit_impl_item_fn(reader, method));
        }
    }

    fn visit_block(&mut self, block: &syn::Block) {
        self.scoped(|reader| visit::visit_block(reader, block));
    }

    fn visit_arm(&mut self, arm: &syn::Arm) {
        self.scoped(|reader| visit::visit_arm(reader, arm));
    }

    fn visit_expr_closure(&mut self, closure: &syn::ExprClosure) {
        self.scoped(|reader| visit::visit_expr_closure(reader, closure));
    }

    /// The value comes first, since it cannot see the variables that the pattern binds.
    fn visit_local(&mut self, local: &syn::Local) {
        if let Some(value) = &local.init {
            self.visit_local_init(value);
        }
        self.visit_pat(&local.pat);
    }

    fn visit_pat_ident(&mut self, pattern: &syn::PatIdent) {
        visit::visit_pat_ident(self, pattern);
        self.locals.push((pattern.ident.to_string(), None));
    }

    fn visit_pat_type(&mut self, pattern: &syn::PatType) {
        visit::visit_pat_type(self, pattern);
        if let Pat::Ident(variable) = &*pattern.pat {
            let declared = named_type(self.parsed, self.module, &pattern.ty);
            self.locals.push((variable.ident.to_string(), declared));
        }
    }

    fn visit_expr_method_call(&mut self, call: &syn::ExprMethodCall) {
        if let Some(owner) = field_chain(&call.receiver).and_then(|chain| self.type_of(&chain)) {
            self.member(call.method.span(), owner, &call.method.to_string());
        }
        visit::visit_expr_method_call(self, call);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.path(path.segments[0].ident.span(), &segments(path));
        visit::visit_path(self, path);
    }

    /// `pub(in path)` uses nothing.
    fn visit_visibility(&mut self, _: &Visibility) {}

    fn visit_attribute(&mut self, attribute: &syn::Attribute) {
        if let syn::Meta::List(list) = &attribute.meta {
            self.tokens(list.tokens.clone());
        }
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.visit_path(&call.path);
        self.macro_call(call.bang_token.span, &segments(&call.path));
        self.tokens(call.tokens.clone());
    }
}
