//! The compiler's numbers for the steps of a plan, and the paths by which the stored format knows them.

use rustc_hash::FxHashMap;

use crate::compile::Code;
use crate::snapshot::{Path, blocks_of, steps_of};
use crate::term::{Step, Term, deep};

/// For each plan that it has been asked about, the path of each compiled step. The paths are in rising order.
#[derive(Default)]
pub(super) struct StepPaths(FxHashMap<usize, (Term, Vec<Path>)>);

impl StepPaths {
    pub fn path(&mut self, plan: &Code, step: u32) -> Path {
        self.of(plan)[step as usize].clone()
    }

    /// The end of a block that has no step of its own is the step after it.
    pub fn step(&mut self, plan: &Code, path: &Path) -> u32 {
        self.of(plan).partition_point(|other| other < path) as u32
    }

    fn of(&mut self, plan: &Code) -> &[Path] {
        let address = plan.term.as_compound().map_or(0, |plan| plan.address());
        // The term is kept so that no other gets its address.
        let (_, paths) = self.0.entry(address).or_insert_with(|| {
            let mut paths = Vec::new();
            let end = plan
                .term
                .as_plan()
                .map(|plan| add_block(plan.body(), &[], &mut paths));
            paths.extend(end);
            debug_assert_eq!(paths.len(), plan.steps.len());
            (plan.term.clone(), paths)
        });
        paths
    }
}

/// Adds a path for each step that the compiler makes of a block. Gives the path of the block's end.
fn add_block(block: &Term, outer: &[u32], paths: &mut Vec<Path>) -> Path {
    let mut count = 0;
    for step in steps_of(block) {
        let (path, blocks) = ([outer, &[count]].concat(), blocks_of(step));
        paths.push(path.clone());
        // How many of its blocks end in a step that jumps or joins.
        let closed = match step.as_step() {
            Step::If { .. } => blocks.len() - 1,
            Step::While { .. } | Step::For { .. } => {
                // One step enters the loop, and a second begins each round.
                paths.push(path.clone());
                1
            }
            _ => blocks.len(),
        };
        for (index, block) in blocks.into_iter().enumerate() {
            let end = deep(|| add_block(block, &[&path[..], &[index as u32]].concat(), paths));
            paths.extend((index < closed).then_some(end));
        }
        count += 1;
    }
    [outer, &[count]].concat()
}
