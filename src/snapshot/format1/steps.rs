//! How 0.1 numbered the steps of a plan.

use crate::snapshot::body::Path;
use crate::term::{Kind, Term, deep};

/// The path of each step, by its number.
pub(super) fn paths(body: &Term) -> Vec<Path> {
    let mut paths = Vec::new();
    let end = add_block(body, &[], &mut paths);
    paths.push(end);
    paths
}

/// Gives the path of the block's end.
fn add_block(block: &Term, outer: &[u32], paths: &mut Vec<Path>) -> Path {
    let (mut pending, mut count) = (vec![block], 0);
    while let Some(term) = pending.pop() {
        match (term.kind(), term.args()) {
            (Some(Kind::Sequence), [first, rest]) => pending.extend([rest, first]),
            _ if term.as_atom().is_some_and(|name| name.as_str() == "true") => {}
            _ => {
                deep(|| add_step(term, &[outer, &[count]].concat(), paths));
                count += 1;
            }
        }
    }
    [outer, &[count]].concat()
}

fn add_step(step: &Term, path: &[u32], paths: &mut Vec<Path>) {
    paths.push(path.to_vec());
    let name = step.name().filter(|_| step.is_literal());
    // The blocks, and how many of them end in a step that jumps or joins.
    let (blocks, closed) = match (name.map_or("", |name| name.as_str()), step.args()) {
        (".if_then_else", [_, blocks @ ..]) if matches!(blocks.len(), 1 | 2) => {
            (blocks, blocks.len() - 1)
        }
        (".fork", [_, blocks @ ..]) if blocks.len() >= 2 => (blocks, blocks.len()),
        (".foreach" | ".loop", [_, blocks @ ..]) if blocks.len() == 1 => {
            // One step entered the loop, and a second began each round.
            paths.push(path.to_vec());
            (blocks, 1)
        }
        _ => return,
    };
    for (index, block) in blocks.iter().enumerate() {
        let end = add_block(block, &[path, &[index as u32]].concat(), paths);
        paths.extend((index < closed).then_some(end));
    }
}
