//! Loads a project as a run would, and applies the lints to its programs.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use super::code::{Unit, name_of};
use super::contents::{Contents, Program};
use super::flow::Outside;
use super::{
    Finding, arity, casting, commitments, comparisons, completion, goals, hidden, messages, naming,
    soundness, steps, variables, whole,
};
use crate::agent::enactment::{find_role, roles_in_option};
use crate::agent::{LoadOptions, Part, Repertoire, Roles, Sources, load};
use crate::project::{Group, Located, Project};
use crate::protocol::Protocol;
use crate::protocol::verify::verify;
use crate::sources::{Files, ProjectSources};
use crate::syntax::asl::{self, Clause, Item, Options};
use crate::term::{Source, Term};
use crate::world::Clock;

#[derive(Default)]
pub(crate) struct Checked {
    pub findings: Vec<Finding>,
    /// The names of the files that the project reads.
    pub files: BTreeSet<String>,
    #[cfg_attr(
        not(feature = "lsp"),
        expect(dead_code, reason = "only an editor reads it")
    )]
    pub contents: Contents,
}

pub(super) fn check(files: &Arc<dyn Files>, path: &Path) -> Checked {
    let mut diagnostics = Vec::new();
    let project = Project::open(files, path, &mut diagnostics);
    let is_refused = crate::syntax::has_errors(&diagnostics);
    let world = project.world(0, Clock::Virtual(0), &mut diagnostics);
    let (repertoire, roles) = project.roles(&mut Vec::new());
    let mut reader = Reader {
        repertoire: &repertoire,
        sources: &project.sources,
        files: BTreeSet::new(),
        is_whole: true,
    };
    let protocols = project.load_protocols(&mut Vec::new());
    let read = |files: &[Located]| {
        Vec::from_iter(
            files
                .iter()
                .filter_map(|file| project.sources.read(&file.text, None).ok()),
        )
    };
    let (protocol_files, commitment_files) = (read(&project.protocols), read(&project.commitments));
    (reader.files).extend(
        protocol_files
            .iter()
            .chain(&commitment_files)
            .map(|it| it.name.clone()),
    );
    let mut units: Vec<Unit> = project
        .groups
        .iter()
        .zip(roles)
        .map(|(group, roles)| reader.group(group, roles))
        .collect();
    reader.add_created(&mut units);
    let mut findings: Vec<Finding> = diagnostics.into_iter().map(Finding::from).collect();
    let from_loader = findings.len();
    // A plan that did not parse is missing, and would be missed wherever it is needed.
    if reader.is_whole {
        goals::check(&units, &mut findings);
        findings.extend(crate::hermes::check(&world).into_iter().map(|fault| {
            if fault.is_error() {
                fault.into()
            } else {
                super::Lint::NoPlan.found(fault)
            }
        }));
    }
    messages::check(&units, &mut findings);
    let is_open = (project.deployment.nats.as_ref()).is_some_and(|nats| nats.is_open);
    check_protocols(
        &protocols,
        &units,
        (reader.is_whole, is_open),
        &mut findings,
    );
    for (protocol, contract) in repertoire.protocols.iter().zip(&repertoire.contracts) {
        (contract.iter())
            .for_each(|contract| commitments::check(protocol, contract, &mut findings));
    }
    let may_join = is_open || units.iter().any(|unit| !unit.joins.is_empty());
    for unit in &units {
        naming::check(unit, may_join, &mut findings);
        variables::check(unit, &mut findings);
        // A custom agent class, which is refused, may choose among plans in its own way.
        if !is_refused {
            hidden::check(unit, &mut findings);
        }
        arity::check(unit, &mut findings);
        steps::stray(unit, &mut findings);
        findings.extend(
            unit.formulas()
                .into_iter()
                .filter_map(comparisons::contradiction),
        );
    }
    let outside = Outside::of(&project, is_refused);
    if reader.is_whole {
        whole::check(&units, &outside, &mut findings);
    } else {
        // The other use may be in what did not parse.
        findings.retain(|finding| finding.lint != Some(super::Lint::UsedOnce));
    }
    let position = |finding: &Finding| {
        finding
            .diagnostic
            .span()
            .map(|span| (span.source.name.clone(), span.range().start))
    };
    findings[from_loader..].sort_by_cached_key(position);
    // The user cannot mend the library, but can mend a project that its protocols do not fit.
    let is_library_code =
        |(file, _): (String, _)| file.starts_with("std/") && file.ends_with(".asl");
    findings.retain(|finding| {
        finding.lint.is_none() || !position(finding).is_some_and(is_library_code)
    });
    let groups = project
        .groups
        .iter()
        .cloned()
        .map(Some)
        .chain(std::iter::repeat(None));
    let program = |(unit, group): (Unit, _)| Program {
        group,
        agents: unit.agents,
        sources: unit.sources,
        roles: unit.roles,
    };
    let contents = Contents {
        programs: units.into_iter().zip(groups).map(program).collect(),
        commitment_files,
        outside,
        ..Contents::of_protocols(protocols, protocol_files)
    };
    Checked {
        findings,
        files: reader.files,
        contents,
    }
}

/// Reads sources again, as written. The loader has already reported what is wrong with them.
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
                    uses: Vec::new(),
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
            for (call, _) in unit.calls() {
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

fn check_protocols(
    protocols: &[Arc<Protocol>],
    units: &[Unit],
    (is_whole, is_open): (bool, bool),
    findings: &mut Vec<Finding>,
) {
    let adapters = || {
        units
            .iter()
            .filter_map(|unit| unit.roles.as_ref())
            .flat_map(|roles| &roles.adapters)
    };
    for (index, protocol) in protocols.iter().enumerate() {
        let may_join = |role| is_open || units.iter().any(|it| it.joins.contains(&(index, role)));
        let adapter = adapters().find(|adapter| adapter.protocol.name == protocol.name);
        // A file may hold more protocols than a project uses.
        if adapter.is_some() || adapters().next().is_none() && !protocol.is_part {
            let verdict = verify(protocol);
            soundness::check(protocol, &verdict, findings);
            if is_whole {
                completion::unplayed_roles(protocol, adapter, may_join, findings);
                completion::unsent_messages(protocol, &verdict, units, findings);
            }
        }
        adapter
            .into_iter()
            .for_each(|adapter| casting::check(adapter, may_join, findings));
    }
}
