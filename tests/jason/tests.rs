//! The harness itself, without Jason.

use std::collections::HashSet;

use crate::outcome::{Outcome, on_ragent};
use crate::program::{self, Node};
use crate::verdict::first_difference;
use crate::{built_ins, listed, shrink};

fn source(seed: u64) -> String {
    Node::from_seed("program", seed).to_string()
}

fn printing(lines: &[&str]) -> Outcome {
    let mut outcome = Outcome::default();
    lines.iter().for_each(|line| outcome.print("a", line));
    outcome
}

#[test]
fn a_seed_names_one_program() {
    assert_eq!(source(7), source(7));
    assert_eq!((0..50).map(source).collect::<HashSet<_>>().len(), 50);
}

#[test]
fn the_programs_reach_every_built_in() {
    let all: String = (0..6000).map(source).collect();
    let used: HashSet<&str> = built_ins::used_in(&all).collect();
    let missed: Vec<&str> = built_ins::names()
        .filter(|name| !used.contains(name))
        .collect();
    assert!(built_ins::names().count() > 150);
    assert_eq!(missed, [""; 0]);
}

#[test]
fn the_programs_load_and_end_without_a_panic() {
    let mut printing = 0;
    for seed in 0..300 {
        let folder = tempfile::tempdir().unwrap();
        program::write(&source(seed), folder.path()).unwrap();
        let outcome = on_ragent(&folder.path().join("case.mas2j"), &[]);
        assert_eq!(outcome.crash, None, "seed {seed}");
        printing += usize::from(!outcome.printed.is_empty());
    }
    assert!(printing > 240, "only {printing} of 300 print anything");
}

#[test]
fn shrinking_keeps_the_cause_and_little_else() {
    let has_cause = |source: &str| source.contains(".wait(") && source.contains("for (");
    let mut programs = (0..).map(|seed| Node::from_seed("of_plans", seed));
    let large = programs
        .find(|program| has_cause(&program.to_string()) && program.to_string().len() > 1500)
        .unwrap();
    let small = shrink::shrink(large, has_cause).to_string();
    assert!(has_cause(&small) && small.len() < 400, "{small}");
}

#[test]
fn made_up_names_are_no_difference_but_values_and_beliefs_are() {
    let jason = printing(&["t1 f(_12X,Y)", "why not", "t2 1"]);
    assert!(first_difference(&jason, &printing(&["t1 f(X,_3)", "t2 1"])).is_none());
    let found = first_difference(&jason, &printing(&["t1 f(X,_3)", "t2 2"])).unwrap();
    assert_eq!((&*found.jason, &*found.ragent), ("t2 1", "t2 2"));
    assert!(listed::explain(&found, "").is_none());
    let mut believing = jason.clone();
    believing.beliefs.insert("a".into(), vec!["b".into()]);
    let found = first_difference(&jason, &believing).unwrap();
    assert_eq!(found.ragent, "believes b");
}

#[test]
fn a_java_exception_excuses_only_what_comes_after_it() {
    let mut jason = printing(&["t1", "t2"]);
    jason.crash = Some((1, "java.lang.NullPointerException".into()));
    let is_excused = |lines| {
        let found = first_difference(&jason, &printing(lines)).unwrap();
        found.crash.is_some()
    };
    assert!(is_excused(&["t1", "other"]));
    assert!(!is_excused(&["other", "t2"]));
}

#[test]
fn the_manual_has_every_difference_that_is_excused() {
    let manual = include_str!("../../docs/from-jason.md");
    let manual = manual.split_whitespace().collect::<Vec<_>>().join(" ");
    let missing = listed::ALL.iter().map(|listed| listed.entry);
    let missing: Vec<&str> = missing.filter(|entry| !manual.contains(entry)).collect();
    assert_eq!(missing, [""; 0]);
}
