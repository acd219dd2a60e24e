//! Which runs a sweep has, and in which order.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;

use super::axis::Axis;
use crate::agent::Micros;
use crate::project::{Given, Parameters, Project, as_count, as_text, given_twice};
use crate::sources::{Files, Remembering, disk};
use crate::syntax::Diagnostic;

const MOST_RUNS: u64 = 1_000_000_000;

/// Runs are numbered from 0. The seed changes fastest, and the first axis slowest.
pub(crate) struct Plan {
    /// As the user wrote it.
    path: PathBuf,
    files: Arc<Remembering>,
    /// With no parameter set.
    pub project: Project,
    axes: Vec<Axis>,
    first_seed: u64,
    seeds: u64,
    /// The virtual time at which each run is ended.
    pub until: Option<Micros>,
}

impl Plan {
    /// One run, until more are added. It is of use only if no diagnostic is an error.
    pub fn open(path: &Path, diagnostics: &mut Vec<Diagnostic>) -> Plan {
        let files = Remembering::frozen(disk());
        Plan {
            project: Project::open(&(files.clone() as Arc<dyn Files>), path, diagnostics),
            path: path.into(),
            files,
            axes: Vec::new(),
            first_seed: 0,
            seeds: 1,
            until: None,
        }
    }

    pub fn parameters(&self) -> &Parameters {
        &self.project.parameters
    }

    pub fn vary(&mut self, axes: Vec<Axis>, first_seed: u64, seeds: u64) -> Result<(), Diagnostic> {
        for (at, axis) in axes.iter().enumerate() {
            if axes[..at].iter().any(|earlier| earlier.name == axis.name) {
                return Err(given_twice(&axis.name));
            }
        }
        let runs = (axes.iter()).try_fold(seeds, |runs, axis| {
            runs.checked_mul(axis.values.len() as u64)
        });
        if runs.is_none_or(|runs| runs == 0 || runs > MOST_RUNS) {
            return Err(Diagnostic::error(format!(
                "a sweep must have from 1 to {MOST_RUNS} runs"
            )));
        }
        if first_seed.checked_add(seeds - 1).is_none() {
            return Err(Diagnostic::error(format!(
                "a seed may be at most {}",
                u64::MAX
            )));
        }
        for axis in axes.iter().filter(|axis| {
            self.project
                .groups
                .iter()
                .any(|it| it.counted_by.as_ref() == Some(&axis.name))
        }) {
            (axis.values.iter()).try_for_each(|value| as_count(&axis.name, value).map(drop))?;
        }
        (self.axes, self.first_seed, self.seeds) = (axes, first_seed, seeds);
        Ok(())
    }

    pub fn runs(&self) -> u64 {
        (self.axes.iter()).fold(self.seeds, |runs, axis| runs * axis.values.len() as u64)
    }

    pub fn seed_of(&self, run: u64) -> u64 {
        self.first_seed + run % self.seeds
    }

    /// The same for the runs that differ only in their seed.
    pub(super) fn combination_of(&self, run: u64) -> u64 {
        run / self.seeds
    }

    /// The parameters that the sweep sets.
    pub fn set_in(&self, run: u64) -> Vec<(&str, &Value)> {
        let mut rest = self.combination_of(run);
        let mut set = Vec::new();
        for axis in self.axes.iter().rev() {
            let count = axis.values.len() as u64;
            set.push((axis.name.as_str(), &axis.values[(rest % count) as usize]));
            rest /= count;
        }
        set.reverse();
        set
    }

    /// All the project's parameters.
    pub fn parameters_of(&self, run: u64) -> Vec<(&str, &Value)> {
        let set = self.set_in(run);
        let own = |(name, default)| {
            set.iter()
                .copied()
                .find(|(own, _)| *own == name)
                .unwrap_or((name, default))
        };
        self.parameters().iter().map(own).collect()
    }

    pub fn project_of(&self, run: u64, diagnostics: &mut Vec<Diagnostic>) -> Project {
        let given = |(name, value): (&str, &Value)| (name.into(), Given::Value(value.clone()));
        let given = Vec::from_iter(self.set_in(run).into_iter().map(given));
        Project::open_with(
            &(self.files.clone() as Arc<dyn Files>),
            &self.path,
            &given,
            diagnostics,
        )
    }

    /// The shell command that repeats one run.
    pub fn command_of(&self, run: u64) -> String {
        let quoted =
            |text: &str| shlex::try_quote(text).map_or_else(|_| format!("{text:?}"), Into::into);
        let path = self.path.to_string_lossy();
        let path = if path.starts_with('-') {
            format!("./{path}")
        } else {
            path.into()
        };
        let mut command = format!(
            "ragent run {} --virtual-time --strict --seed {}",
            quoted(&path),
            self.seed_of(run)
        );
        for (name, value) in self.set_in(run) {
            command += &format!(" --set {name}={}", quoted(&as_text(value)));
        }
        command.extend(
            self.until
                .map(|until| format!(" --until {}ms", until as f64 / 1000.0)),
        );
        command
    }

    /// Differs between sweeps whose results may differ. The agents' programs must have been loaded.
    pub fn fingerprint(&self) -> u32 {
        let mut hasher = crc32fast::Hasher::new();
        let axes = Vec::from_iter(self.axes.iter().map(|axis| (&axis.name, &axis.values)));
        let settings = (
            env!("CARGO_PKG_VERSION"),
            axes,
            self.first_seed,
            self.seeds,
            self.until,
        );
        hasher.update(&serde_json::to_vec(&settings).unwrap_or_default());
        let mut texts = Vec::from_iter(self.files.all_read().into_values());
        let scripts = self.project.child_files.iter();
        texts.extend(scripts.filter_map(|path| std::fs::read(path).ok()));
        // The project may be named by another path the next time.
        texts.sort();
        texts.iter().for_each(|text| hasher.update(text));
        hasher.finalize()
    }
}
