//! Actions on beliefs, rules and namespaces.

use super::arguments::{name, pattern};
use super::{Action, Behaviour, Outcome, YES, action, declare};
use crate::agent::code::Gathering;
use crate::agent::cycle::Run;
use crate::agent::error::Fallible;
use crate::term::{Prefix, Sym, Term, names, plan_text};

#[rustfmt::skip]
pub(super) const ACTIONS: &[Action] = &[
    action(".abolish Pattern", 1..=1, "Deletes every belief that matches, whatever its source. Rules stay.",
        "+seen(1); +seen(2); .abolish(seen(_)); ?not seen(_)",
        |run, args| run.abolish(&args[0]).and(YES)),
    action(".asserta Belief", 1..=1, "Adds a belief or a rule before the others. Its plan runs in a new intention.",
        "+n(1); .asserta(n(0)); ?n(X); X == 0",
        |run, args| assert(run, Prefix::AddFirst, &args[0])),
    action(".assertz Belief", 1..=1, "Adds a belief or a rule after the others. Its plan runs in a new intention.",
        "+n(1); .assertz(n(2)); ?n(X); X == 1",
        |run, args| assert(run, Prefix::AddLast, &args[0])),
    action(".belief Pattern", 1..=1, "Matches facts only, without using rules.",
        "+n(1); .belief(n(X)); X == 1",
        belief),
    declare(".count Formula, Number", 2..=2, "Counts the solutions of a formula.",
        ".count(.member(_, [a, b]), 2)",
        Behaviour::Gathers(Gathering::Count, None)),
    declare(".findall Template, Formula, List", 3..=3, "Lists the template as each solution binds it.",
        ".findall(X * 2, .member(X, [1, 2]), [2, 4])",
        Behaviour::Gathers(Gathering::All, None)),
    declare(".setof Template, Formula, List", 3..=3, "Like `.findall`, but sorted and without repeats.",
        ".setof(X, .member(X, [b, a, b]), [a, b])",
        Behaviour::Gathers(Gathering::Set, None)),
    action(".relevant_rules Literal, Rules", 2..=2, "Lists the rules whose head unifies with the literal.",
        "+{ big(X) :- X > 9 }; .relevant_rules(big(_), [_])",
        relevant_rules),
    action(".list_rules", 0..=0, "Prints the agent's rules.",
        ".list_rules",
        list_rules),
    action(".namespace Name", 1..=1, "Holds for each namespace that has beliefs or properties.",
        "+shop::open; .namespace(shop)",
        namespaces),
    action(".namespace_set_prop Namespace, Key, Value", 3..=3, "Gives a namespace a property.",
        ".namespace_set_prop(shop, owner, ann)",
        |run, args| {
            let key = (name(&args[0])?, run.bindings.export(&args[1], 0));
            run.state.rare().namespace_properties.insert(key, run.bindings.export(&args[2], 0));
            YES
        }),
    action(".namespace_get_prop Namespace, Key [, Value [, Default]]", 2..=4, "Reads the properties of a namespace.",
        ".namespace_get_prop(shop, colour, C, none); C == none",
        property),
];

fn assert(run: &mut Run, prefix: Prefix, belief: &Term) -> Fallible<Outcome> {
    run.change(prefix, belief, 0)?
        .into_iter()
        .for_each(|event| run.post(event));
    YES
}

fn belief(run: &mut Run, args: &[Term]) -> Fallible<Outcome> {
    let (wanted, beliefs) = (pattern(&args[0])?, &run.state.beliefs);
    let is_named = wanted.is_literal() && wanted.namespace().is_none_or(Term::is_ground);
    let clauses: Vec<_> = if is_named {
        beliefs.clauses_like(wanted).collect()
    } else {
        beliefs.clauses().collect()
    };
    let facts: Vec<Term> = clauses
        .into_iter()
        .filter(|clause| clause.rule.is_none())
        .map(|fact| fact.annotated())
        .collect();
    let is_native = !is_named
        || run
            .program
            .roles
            .as_ref()
            .is_some_and(|roles| roles.concerns(wanted));
    let native = if is_native {
        run.protocol_beliefs()
    } else {
        Vec::new()
    };
    Ok(Outcome::fresh(
        wanted.clone(),
        facts.into_iter().chain(native),
    ))
}

fn relevant_rules(run: &mut Run, args: &[Term]) -> Fallible<Outcome> {
    let rules = run
        .state
        .beliefs
        .rules_like(pattern(&args[0])?)
        .map(|rule| run.program.get(rule).term.clone());
    let rules: Vec<Term> = rules
        .filter(|rule| run.bindings.matches(&args[0], 0, &rule.args()[0]))
        .collect();
    run.give_fresh(&args[1], &rules)
}

fn list_rules(run: &mut Run, _: &[Term]) -> Fallible<Outcome> {
    let rules = run
        .state
        .beliefs
        .clauses()
        .filter_map(|clause| clause.rule.as_ref());
    let lines: Vec<String> = rules
        .map(|rule| format!("{}.", plan_text(&run.program.get(rule).term)))
        .collect();
    lines.into_iter().for_each(|line| run.print(line));
    YES
}

fn namespaces(run: &mut Run, args: &[Term]) -> Fallible<Outcome> {
    let of_beliefs = run
        .state
        .beliefs
        .predicates()
        .into_iter()
        .filter_map(|predicate| predicate.sample.namespace().cloned());
    let properties = run
        .state
        .rare
        .iter()
        .flat_map(|rare| rare.namespace_properties.keys());
    let mut all: Vec<Term> = of_beliefs
        .chain(properties.map(|(name, _)| name.into()))
        .chain([Term::from(&names::DEFAULT)])
        .collect();
    all.sort();
    all.dedup();
    Ok(Outcome::each(args[0].clone(), all))
}

fn property(run: &mut Run, args: &[Term]) -> Fallible<Outcome> {
    let namespace: Sym = name(&args[0])?;
    let properties = run
        .state
        .rare
        .iter()
        .flat_map(|rare| &rare.namespace_properties)
        .filter(|((owner, _), _)| *owner == namespace);
    let width = args.len().min(3) - 1;
    let entries: Vec<Term> = properties
        .map(|((_, key), value)| Term::list([key.clone(), value.clone()].into_iter().take(width)))
        .collect();
    match args {
        [_, key, value, default]
            if !entries
                .iter()
                .any(|entry| entry.items().next() == Some(key)) =>
        {
            run.give(value, default.clone())
        }
        _ => Ok(Outcome::fresh(
            Term::list(args[1..=width].to_vec()),
            entries,
        )),
    }
}
