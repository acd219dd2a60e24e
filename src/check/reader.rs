//! Reads the programs of a project as they are written. The loader reports what is wrong with them.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::code::{Unit, name_of};
use crate::agent::enactment::{find_role, roles_in_option};
use crate::agent::{LoadOptions, Part, Repertoire, Roles, Sources, load};
use crate::project::{Group, Project};
use crate::sources::ProjectSources;
use crate::syntax::asl::{self, Clause, Item, Options};
use crate::term::{Source, Term};

pub(super) struct Programs {
    /// First one for each group, in order.
    pub units: Vec<Unit>,
    pub repertoire: Repertoire,
    /// The names of the files that they are in.
    pub files: BTreeSet<String>,
    /// A plan that did not parse is missing, and would be missed wherever it is needed.
    pub is_whole: bool,
}

pub(super) fn read(project: &Project) -> Programs {
    let (repertoire, roles) = project.roles(&mut Vec::new());
    let mut reader = Reader {
        repertoire: &repertoire,
        sources: &project.sources,
        files: BTreeSet::new(),
        is_whole: true,
    };
    let groups = project.groups.iter().zip(roles);
    let mut units = Vec::from_iter(groups.map(|(group, roles)| reader.group(group, roles)));
    reader.add_created(&mut units);
    let Reader {
        files, is_whole, ..
    } = reader;
    Programs {
        units,
        repertoire,
        files,
        is_whole,
    }
}

struct Reader<'s> {
    sources: &'s ProjectSources,
    repertoire: &'s Repertoire,
    files: BTreeSet<String>,
    is_whole: bool,
}

impl Reader<'_> {
    fn group(&mut self, group: &Group, roles: Option<Arc<Roles>>) -> Unit {
        let files = group.source_files();
        let sources: Vec<_> = files
            .iter()
            .filter_map(|file| self.sources.read(&file.text, None).ok())
            .collect();
        self.is_whole &=
            sources.len() == files.len() && (roles.is_some() || group.roles.is_empty());
        let mut unit = self.unit(&sources, roles);
        unit.agents = group
            .agent_names()
            .take(self.sources.limits.agents as usize)
            .collect();
        unit.span = Some(group.name.span.clone());
        unit.is_remote = files.is_empty() || group.is_outside;
        unit.is_alone = group.name.span.range().is_empty();
        let mut items = Vec::new();
        for (list, item) in [
            (&group.beliefs, Item::Belief as fn(Clause) -> Item),
            (&group.goals, Item::Goal),
        ] {
            for written in list {
                let text = asl::loose_text("", written.text.trim_end().trim_end_matches('.'));
                let literals = asl::parse_terms(&text, &Options::default())
                    .map(|list| list.term)
                    .unwrap_or_default();
                let clause = |term| Clause {
                    term: without_spans(term),
                    span: written.span.clone(),
                    uses: Arc::default(),
                };
                items.extend(literals.items().map(clause).map(item));
            }
        }
        unit.roles
            .iter()
            .for_each(|roles| roles.expand_items(&mut items, &mut Vec::new()));
        unit.items.extend(items);
        unit
    }

    fn unit(&mut self, sources: &[Arc<Source>], roles: Option<Arc<Roles>>) -> Unit {
        let (files, limits) = (self.sources, &self.sources.limits);
        let loaded = load(
            &Vec::from_iter(sources.iter().chain(&files.parameters).cloned()),
            None,
            LoadOptions {
                sources: files,
                limits,
                supplies: &|_| true,
                is_background: &|_| false,
                at_load: true,
                roles: roles.as_ref(),
                repertoire: Some(self.repertoire),
            },
        );
        self.is_whole &= !crate::syntax::has_errors(&loaded.diagnostics);
        let unit = Unit {
            joins: Vec::from_iter(self.repertoire.adopted_in(&loaded.items, &mut Vec::new())),
            has_deadlines: loaded
                .sources
                .iter()
                .any(|it| it.name == "std/deadlines.asl"),
            items: loaded.items,
            sources: loaded.sources,
            roles: loaded.roles,
            ..Unit::default()
        };
        (self.files).extend(unit.sources.iter().map(|source| source.name.clone()));
        unit
    }

    /// Adds the programs that `.create_agent` names.
    fn add_created(&mut self, units: &mut Vec<Unit>) {
        let mut seen = BTreeSet::new();
        for at in 0.. {
            let Some(unit) = units.get(at) else { break };
            let (mut created, mut included) = (Vec::new(), Vec::new());
            for (call, _) in unit.calls_if_it_has(&[".create_agent", ".include"]) {
                let read = |at: usize| self.sources.read(call.args().get(at)?.as_str()?, None).ok();
                match name_of(call) {
                    ".create_agent" => created.extend(read(1).zip(Some(self.parts_given(call)))),
                    ".include" => included.extend(read(0)),
                    _ => {}
                }
            }
            // What is included at run time is no program by itself, so it is only noted as in use.
            self.unit(&included, None);
            for (source, parts) in created {
                let is_new = seen.insert((source.name.clone(), parts.clone()));
                if is_new && (!parts.is_empty() || !self.files.contains(&source.name)) {
                    let mut unit = self.unit(&[source], self.repertoire.roles(&parts));
                    unit.joins.extend(parts);
                    units.push(unit);
                }
            }
        }
    }

    /// The roles that a call of `.create_agent` names.
    fn parts_given(&self, call: &Term) -> BTreeSet<Part> {
        let options = call.args().iter().skip(2).flat_map(Term::one_or_many);
        let roles = options.filter_map(roles_in_option).flatten();
        let find =
            |role: &Term| find_role(role.to_name()?.as_str(), &self.repertoire.protocols).ok();
        roles.filter_map(find).collect()
    }
}

fn without_spans(term: &Term) -> Term {
    let copy = term.map_parts(without_spans);
    if copy.span().is_some() {
        copy.edited(|compound| compound.span = None)
    } else {
        copy
    }
}
