//! Makes a program smaller while it still shows a difference.

use std::collections::HashSet;

use crate::program::{Generator, Node};

pub fn shrink(mut program: Node, mut differs: impl FnMut(&str) -> bool) -> Node {
    let mut tried = HashSet::new();
    loop {
        let before = program.to_string().len();
        let mut pending = vec![Vec::new()];
        while let Some(path) = pending.pop() {
            for smaller in replacements(at(&mut program, &path)) {
                let old = std::mem::replace(at(&mut program, &path), smaller);
                let text = program.to_string();
                if tried.insert(text.clone()) && differs(&text) {
                    break;
                }
                *at(&mut program, &path) = old;
            }
            let children = at(&mut program, &path).children.iter().enumerate();
            let choices = children.filter(|(_, child)| !child.sort.is_empty());
            pending.extend(choices.map(|(index, _)| [&path[..], &[index]].concat()));
        }
        if program.to_string().len() == before {
            return program;
        }
    }
}

fn at<'n>(root: &'n mut Node, path: &[usize]) -> &'n mut Node {
    path.iter()
        .fold(root, |node, &index| &mut node.children[index])
}

/// Shorter nodes of the same sort, shortest first: the simplest of all, and those inside this one.
fn replacements(node: &Node) -> Vec<Node> {
    let mut found = vec![Generator::new(None).draw(node.sort, node.level, 0)];
    let mut inside: Vec<&Node> = node.children.iter().collect();
    while let Some(part) = inside.pop() {
        if part.sort == node.sort {
            found.push(part.clone());
        }
        inside.extend(&part.children);
    }
    let length = node.to_string().len();
    found.retain(|other| other.to_string().len() < length);
    found.sort_by_cached_key(|other| other.to_string().len());
    found
}
