//! At load: fits the FIPA libraries to the uses that an agent's protocols make of their templates.
//!
//! A library is written for the template's own message names and the namespace `fipa`. The agent gets a copy of it
//! for each use in which it has the library's role, with that use's names and a namespace of its own.

use std::collections::{BTreeMap, BTreeSet};

use super::ids::SchemaRef;
use super::roles::{Roles, plain_parts};
use crate::protocol::Use;
use crate::syntax::asl::{Clause, Item};
use crate::term::{Sym, Term, deep};

const NAMESPACE: &str = "fipa";
const FOLDER: &str = "std/fipa/";

/// Each library, with its template and the place of its role there. The other files of the folder serve them all.
const LIBRARIES: [(&str, &str, usize); 13] = [
    ("requester.asl", "FipaRequest", 0),
    ("performer.asl", "FipaRequest", 1),
    ("asker.asl", "FipaQuery", 0),
    ("informer.asl", "FipaQuery", 1),
    ("client.asl", "FipaRequestWhen", 0),
    ("watcher.asl", "FipaRequestWhen", 1),
    ("manager.asl", "FipaContractNet", 0),
    ("contractor.asl", "FipaContractNet", 1),
    ("iterated_manager.asl", ITERATED, 0),
    ("auctioneer.asl", "FipaEnglishAuction", 0),
    ("bidder.asl", "FipaEnglishAuction", 1),
    ("vendor.asl", "FipaDutchAuction", 0),
    ("taker.asl", "FipaDutchAuction", 1),
];
const ITERATED: &str = "FipaIteratedContractNet";

/// How one copy of a file differs from the file.
#[derive(Clone)]
struct Fitting {
    namespace: Sym,
    /// By the template's name for a message.
    messages: BTreeMap<String, SchemaRef>,
}

impl Fitting {
    fn in_namespace(namespace: &str) -> Fitting {
        Fitting {
            namespace: Sym::new(namespace),
            messages: BTreeMap::new(),
        }
    }
}

fn library_of(item: &Item) -> Option<&str> {
    match item {
        Item::Belief(clause) | Item::Rule(clause) | Item::Plan(clause) => {
            clause.span.source.name.strip_prefix(FOLDER)
        }
        _ => None,
    }
}

impl Roles {
    pub fn fit_libraries(&self, items: &mut Vec<Item>) {
        let files: BTreeSet<&str> = items.iter().filter_map(library_of).collect();
        let included = LIBRARIES.iter().filter(|(file, ..)| files.contains(file));
        let copies: BTreeMap<&str, Vec<Fitting>> = (included
            .map(|&(file, template, role)| (file, self.fittings(template, role))))
        .collect();
        if copies.is_empty() {
            return;
        }
        let namespaces =
            BTreeSet::from_iter(copies.values().flatten().map(|it| it.namespace.as_str()));
        let shared = Vec::from_iter(namespaces.into_iter().map(Fitting::in_namespace));
        for item in std::mem::take(items) {
            let Some(fittings) = library_of(&item).map(|file| copies.get(file).unwrap_or(&shared))
            else {
                items.push(item);
                continue;
            };
            items.extend(fittings.iter().map(|fitting| {
                let copy = |clause: &Clause| Clause {
                    term: self.fitted_code(&clause.term, fitting),
                    ..clause.clone()
                };
                match &item {
                    Item::Belief(clause) => Item::Belief(copy(clause)),
                    Item::Rule(clause) => Item::Rule(copy(clause)),
                    Item::Plan(clause) => Item::Plan(copy(clause)),
                    other => other.clone(),
                }
            }));
        }
    }

    /// Each use in which the agent has the role, after the index of its protocol.
    fn uses_of(&self, template: &str, role: usize) -> impl Iterator<Item = (usize, &Use)> {
        self.adapters
            .iter()
            .enumerate()
            .flat_map(move |(at, adapter)| {
                let has_role =
                    move |it: &&Use| it.roles.get(role).is_some_and(|&it| adapter.plays(it));
                let uses = adapter
                    .protocol
                    .uses
                    .iter()
                    .filter(move |it| it.template == template);
                uses.filter(has_role).map(move |it| (at, it))
            })
    }

    /// Never none: a library whose template is not in use stays as it is.
    fn fittings(&self, template: &str, role: usize) -> Vec<Fitting> {
        let (mut fittings, mut counts) = (Vec::new(), BTreeMap::new());
        for (protocol, used) in self.uses_of(template, role) {
            let name = used.alias.as_deref().unwrap_or(NAMESPACE);
            let mut fitting = match counts.entry(name).and_modify(|it| *it += 1).or_insert(1) {
                1 => Fitting::in_namespace(name),
                number => Fitting::in_namespace(&format!("{name}{number}")),
            };
            let messages = used.messages.iter().cloned();
            fitting.messages =
                (messages.map(|(name, schema)| (name, SchemaRef { protocol, schema }))).collect();
            fittings.push(fitting);
        }
        // The iterated manager goes on with the work of the plain one inside it.
        if template == ITERATED {
            let plain = self.fittings("FipaContractNet", role);
            for fitting in &mut fittings {
                let is_inside =
                    |it: &&Fitting| it.messages.get("cfp") == fitting.messages.get("cfp");
                if let Some(inner) = plain.iter().find(is_inside) {
                    fitting.namespace = inner.namespace.clone();
                }
            }
        }
        if fittings.is_empty() {
            fittings.push(Fitting::in_namespace(NAMESPACE));
        }
        fittings
    }

    fn fitted_code(&self, term: &Term, fitting: &Fitting) -> Term {
        let mut copy = deep(|| term.map_parts(|part| self.fitted_code(part, fitting)));
        if (copy.namespace().and_then(Term::as_atom)).is_some_and(|it| it.as_str() == NAMESPACE) {
            return copy.in_namespace(Some(Term::from(&fitting.namespace)));
        }
        if let Some(plan) = copy.as_plan()
            && let Some(rest) = plan
                .label()
                .name()
                .and_then(|it| it.as_str().strip_prefix(NAMESPACE))
        {
            let label = Sym::new(&format!("{}{rest}", fitting.namespace));
            return plan.with_label(plan.label().edited(|it| it.name = label));
        }
        if let Some((name, args)) = plain_parts(&copy)
            && let Some(&target) = fitting.messages.get(name.as_str())
            && args.len() == self.schema(target).slots.len()
        {
            let terms = self.terms(target);
            let annots = Term::list(copy.annots().items().cloned().chain(terms.tag.clone()));
            copy = copy.edited(|message| {
                message.name = terms.name.clone();
                message.set_annots(annots);
            });
        }
        copy
    }
}
