//! Loads a project as a run would, and applies the lints to its programs.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use super::code::Unit;
use super::contents::{Contents, Program};
use super::flow::Outside;
use super::reader::{self, Programs};
use super::{
    Finding, Lint, arity, casting, commitments, comparisons, completion, goals, hidden, messages,
    naming, soundness, steps, variables, whole,
};
use crate::agent::Sources;
use crate::project::{Located, Project};
use crate::protocol::Protocol;
use crate::protocol::verify::verify;
use crate::sources::{Files, Parses};
use crate::syntax::{Diagnostic, has_errors};
use crate::term::is_in_std;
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

pub(super) fn check(files: &Arc<dyn Files>, path: &Path, parses: &Parses) -> Checked {
    let mut refusals = Vec::new();
    let mut project = Project::open(files, path, &mut refusals);
    project.sources.parses = Some(parses.clone());
    let (is_refused, programs) = (has_errors(&refusals), reader::read(&project));
    let protocols = project.load_protocols(&mut Vec::new());
    let loaded = LazyLock::new(|| load(&project, refusals));
    // An editor waits for this at each key, so the two halves run side by side.
    let (mut findings, (outside, suspects)) = rayon::join(
        || {
            let designs = loaded.1.iter().filter(|_| programs.is_whole).cloned();
            let mut findings = Vec::from_iter(designs.map(|it| {
                if it.is_error() {
                    it.into()
                } else {
                    Lint::NoPlan.found(it)
                }
            }));
            check_programs(&project, &programs, &protocols, is_refused, &mut findings);
            findings
        },
        || {
            // Loading tells which Java classes the agents call.
            project
                .java
                .iter()
                .for_each(|_| _ = LazyLock::force(&loaded));
            let outside = Outside::of(&project, is_refused);
            let suspects = programs
                .is_whole
                .then(|| whole::check(&programs.units, &outside));
            (outside, suspects)
        },
    );
    match suspects {
        Some(suspects) => suspects.add_to(&mut findings, loaded.0.is_empty()),
        // The other use may be in what did not parse.
        None => findings.retain(|finding| finding.lint != Some(Lint::UsedOnce)),
    }
    let position = |finding: &Finding| {
        finding
            .diagnostic
            .span()
            .map(|span| (span.source.name.clone(), span.range().start))
    };
    findings.sort_by_cached_key(position);
    // The user cannot mend the library, but can mend a project that its protocols do not fit.
    let is_library_code = |(file, _): (String, _)| is_in_std(&file) && file.ends_with(".asl");
    findings.retain(|finding| {
        finding.lint.is_none() || !position(finding).is_some_and(is_library_code)
    });
    findings.splice(0..0, loaded.0.iter().cloned().map(Finding::from));
    let contents = contents(&project, programs.units, protocols, outside);
    let mut files = programs.files;
    files.extend(
        (contents
            .protocol_files
            .iter()
            .chain(&contents.commitment_files))
        .map(|it| it.name.clone()),
    );
    Checked {
        findings,
        files,
        contents,
    }
}

/// What a run would report at its start, and what is wrong with its Hermes designs.
fn load(project: &Project, mut diagnostics: Vec<Diagnostic>) -> (Vec<Diagnostic>, Vec<Diagnostic>) {
    let world = project.world(0, Clock::Virtual(0), &mut diagnostics);
    (diagnostics, crate::hermes::check(&world))
}

fn contents(
    project: &Project,
    units: Vec<Unit>,
    protocols: Vec<Arc<Protocol>>,
    outside: Outside,
) -> Contents {
    let read = |files: &[Located]| {
        Vec::from_iter(
            files
                .iter()
                .filter_map(|file| project.sources.read(&file.text, None).ok()),
        )
    };
    let groups = (project.groups.iter().cloned().map(Some)).chain(std::iter::repeat(None));
    let program = |(unit, group): (Unit, _)| Program {
        group,
        agents: unit.agents,
        sources: unit.sources,
        roles: unit.roles,
    };
    Contents {
        programs: units.into_iter().zip(groups).map(program).collect(),
        commitment_files: read(&project.commitments),
        outside,
        ..Contents::of_protocols(protocols, read(&project.protocols))
    }
}

/// The lints that need no analysis of values.
fn check_programs(
    project: &Project,
    programs: &Programs,
    protocols: &[Arc<Protocol>],
    is_refused: bool,
    findings: &mut Vec<Finding>,
) {
    let Programs {
        units,
        repertoire,
        is_whole,
        ..
    } = programs;
    if *is_whole {
        goals::check(units, findings);
    }
    messages::check(units, findings);
    let is_open = (project.deployment.nats.as_ref()).is_some_and(|nats| nats.is_open);
    check_protocols(protocols, units, (*is_whole, is_open), findings);
    for (protocol, contract) in repertoire.protocols.iter().zip(&repertoire.contracts) {
        (contract.iter()).for_each(|contract| commitments::check(protocol, contract, findings));
    }
    let may_join = is_open || units.iter().any(|unit| !unit.joins.is_empty());
    for unit in units {
        naming::check(unit, may_join, findings);
        variables::check(unit, findings);
        // A custom agent class, which is refused, may choose among plans in its own way.
        if !is_refused {
            hidden::check(unit, findings);
        }
        arity::check(unit, findings);
        steps::stray(unit, findings);
        findings.extend(
            unit.formulas()
                .into_iter()
                .filter_map(comparisons::contradiction),
        );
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
