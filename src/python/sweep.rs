//! A sweep whose rows go to Python.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use pyo3::prelude::*;
use serde::Deserialize;
use serde_json::{Value, json};

use super::guest::{refuse, warnings_in};
use super::waiting::on_thread;
use crate::memory::Watch;
use crate::sweep::{Axis, Plan, Pool};
use crate::world::Clock;

#[derive(Deserialize)]
struct Settings {
    axes: Vec<(String, Vec<Value>)>,
    seed: u64,
    seeds: u64,
    /// In microseconds.
    until: Option<u64>,
    threads: usize,
}

fn plan_of(path: &std::path::Path, settings: &str) -> PyResult<(Plan, usize)> {
    let settings: Settings = serde_json::from_str(settings).map_err(refuse)?;
    let mut diagnostics = Vec::new();
    let mut plan = Plan::open(path, &mut diagnostics);
    warnings_in(diagnostics)?;
    let axis = |(name, values): (String, _)| Axis::of(&name, values, plan.parameters());
    let axes = settings
        .axes
        .into_iter()
        .map(axis)
        .collect::<Result<_, _>>();
    (plan.vary(axes.map_err(refuse)?, settings.seed, settings.seeds)).map_err(refuse)?;
    plan.until = settings.until;
    Ok((plan, settings.threads))
}

fn describe(plan: &Plan, run: u64) -> Value {
    let parameters = plan.parameters_of(run);
    json!({ "seed": plan.seed_of(run), "parameters": parameters })
}

/// The seed and parameters of each run, for a sweep that Python makes itself.
#[pyfunction]
pub(super) fn runs(path: PathBuf, settings: &str) -> PyResult<Vec<String>> {
    let (plan, _) = plan_of(&path, settings)?;
    Ok((0..plan.runs())
        .map(|run| describe(&plan, run).to_string())
        .collect())
}

/// The same, each with its outcome.
#[pyfunction]
pub(super) fn sweep(py: Python, path: PathBuf, settings: &str) -> PyResult<Vec<String>> {
    let (plan, threads) = plan_of(&path, settings)?;
    let interrupted = Arc::new(AtomicBool::new(false));
    let flag = interrupted.clone();
    let work = move || {
        let mut diagnostics = Vec::new();
        plan.project.world(0, Clock::Virtual(0), &mut diagnostics);
        warnings_in(diagnostics)?;
        let pool = Pool {
            plan: &plan,
            threads,
            watch: &Watch::start(|_| {})?,
            megabytes: plan.project.sources.limits.memory,
            interrupted: &flag,
        };
        let mut outcomes = Vec::new();
        let outcome = pool.run(0, &mut |run, outcome| {
            let command = outcome.failure.as_ref().map(|_| plan.command_of(run));
            outcomes.push(json!([describe(&plan, run), outcome, command]).to_string());
            Ok(())
        });
        outcome.map(|_| outcomes).map_err(refuse)
    };
    on_thread(py, work).inspect_err(|_| interrupted.store(true, Relaxed))?
}
