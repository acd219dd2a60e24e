//! Actions on beliefs, rules and namespaces.

use super::action::{Action, Done, Perform, YES, action};
use super::arguments::{name, pattern};
use super::context::{Call, Inspector};
use super::text::Text;
use crate::agent::cursor::Outcome;
use crate::agent::effect::Effects;
use crate::agent::revision::Reviser;
use crate::agent::settings::Settings;
use crate::compile::{Access, Gathering};
use crate::query::Clause;
use crate::term::{Prefix, Sym, Term, names};

pub(super) const ACTIONS: &[Action] = &[
    action(
        ".abolish Pattern",
        1..=1,
        "Deletes every belief that matches, whatever its source. Rules stay.",
        "+seen(1); +seen(2); .abolish(seen(_)); ?not seen(_)",
        Perform::Revises(abolish),
    ),
    action(
        ".asserta Belief",
        1..=1,
        "Adds a belief or a rule before the others. Its plan runs in a new intention.",
        "+n(1); .asserta(n(0)); ?n(X); X == 0",
        Perform::Revises(asserta),
    ),
    action(
        ".assertz Belief",
        1..=1,
        "Adds a belief or a rule after the others. Its plan runs in a new intention.",
        "+n(1); .assertz(n(2)); ?n(X); X == 1",
        Perform::Revises(assertz),
    ),
    action(
        ".belief Pattern",
        1..=1,
        "Matches facts only, without using rules.",
        "+n(1); .belief(n(X)); X == 1",
        Perform::Inspects(Access::Beliefs, belief),
    ),
    action(
        ".count Formula, Number",
        2..=2,
        "Counts the solutions of a formula.",
        ".count(.member(_, [a, b]), 2)",
        Perform::Gathers(Gathering::Count, None),
    ),
    action(
        ".findall Template, Formula, List",
        3..=3,
        "Lists the template as each solution binds it.",
        ".findall(X * 2, .member(X, [1, 2]), [2, 4])",
        Perform::Gathers(Gathering::All, None),
    ),
    action(
        ".setof Template, Formula, List",
        3..=3,
        "Like `.findall`, but sorted and without repeats.",
        ".setof(X, .member(X, [b, a, b]), [a, b])",
        Perform::Gathers(Gathering::Set, None),
    ),
    action(
        ".relevant_rules Literal, Rules",
        2..=2,
        "Lists the rules whose head unifies with the literal.",
        "+{ big(X) :- X > 9 }; .relevant_rules(big(_), [_])",
        Perform::Inspects(Access::Beliefs, relevant_rules),
    ),
    action(
        ".list_rules",
        0..=0,
        "Prints the agent's rules.",
        ".list_rules",
        Perform::Outputs(list_rules),
    ),
    action(
        ".namespace Name",
        1..=1,
        "Holds for each namespace that has beliefs or properties.",
        "+shop::open; .namespace(shop)",
        Perform::Inspects(Access::Untracked, namespaces),
    ),
    action(
        ".namespace_set_prop Namespace, Key, Value",
        3..=3,
        "Gives a namespace a property.",
        ".namespace_set_prop(shop, owner, ann)",
        Perform::Sets(set_property),
    ),
    action(
        ".namespace_get_prop Namespace, Key [, Value [, Default]]",
        2..=4,
        "Reads the properties of a namespace.",
        ".namespace_get_prop(shop, colour, C, none); C == none",
        Perform::Inspects(Access::Untracked, property),
    ),
];

fn abolish(call: &mut Call, reviser: &mut Reviser, args: &[Term]) -> Done {
    reviser.abolish(&args[0], call.bindings).and(YES)
}

fn asserta(call: &mut Call, reviser: &mut Reviser, args: &[Term]) -> Done {
    assert(call, reviser, Prefix::AddFirst, &args[0])
}

fn assertz(call: &mut Call, reviser: &mut Reviser, args: &[Term]) -> Done {
    assert(call, reviser, Prefix::AddLast, &args[0])
}

fn assert(call: &mut Call, reviser: &mut Reviser, prefix: Prefix, belief: &Term) -> Done {
    reviser
        .change(prefix, belief, 0, call.bindings)?
        .event()
        .into_iter()
        .for_each(|event| reviser.post(event));
    YES
}

fn belief(_: &mut Call, agent: &Inspector, args: &[Term]) -> Done {
    if args[0].is_list() || args[0].as_structure().is_some() {
        return Ok(Outcome::No);
    }
    let wanted = pattern(&args[0])?;
    let beliefs = &agent.state.beliefs;
    let program = agent.runtime.program;
    // An initial belief with variables is kept as a rule whose body is `true`.
    let as_fact = |clause: &Clause| {
        let rule = (clause.rule.as_ref()).and_then(|rule| program.code.get(rule).term.as_rule());
        (rule.is_none_or(|rule| rule.body.is_atom(&names::TRUE))).then(|| clause.annotated())
    };
    let is_named = wanted.is_literal() && wanted.namespace().is_none_or(Term::is_ground);
    let mut facts: Vec<Term> = if is_named {
        beliefs
            .clauses_for(wanted)
            .into_iter()
            .filter_map(as_fact)
            .collect()
    } else {
        beliefs.clauses().filter_map(as_fact).collect()
    };
    if !is_named || program.roles().is_some_and(|roles| roles.concerns(wanted)) {
        facts.extend(agent.state.protocol_beliefs(program));
    }
    facts.retain(|fact| wanted.reaches(fact));
    Ok(Outcome::fresh(wanted.clone(), facts))
}

fn relevant_rules(call: &mut Call, agent: &Inspector, args: &[Term]) -> Done {
    let (wanted, beliefs) = (pattern(&args[0])?, &agent.state.beliefs);
    let candidates: Vec<&Clause> =
        match wanted.is_literal() && wanted.namespace().is_none_or(Term::is_ground) {
            true => beliefs.clauses_for(wanted),
            false => beliefs.clauses().collect(),
        };
    let mut rules = Vec::new();
    for clause in candidates {
        if let Some(rule) = &clause.rule
            && wanted.reaches(&clause.head)
            && call.bindings.matches(wanted, 0, &clause.annotated())
        {
            let head = clause.annots.without_sources().on(&clause.head);
            let rule = &agent.runtime.program.code.get(rule).term;
            rules.push(rule.edited(|rule| rule.args[0] = head));
        }
    }
    call.give_fresh(&args[1], &rules)
}

fn list_rules(call: &mut Call, agent: &Inspector, effects: &mut Effects, _: &[Term]) -> Done {
    for rule in agent
        .state
        .beliefs
        .clauses()
        .filter_map(|clause| clause.rule.as_ref())
    {
        let rule = &agent.runtime.program.code.get(rule).term;
        effects.print(Text::of_clause(rule, call.limits)?);
    }
    YES
}

fn namespaces(_: &mut Call, agent: &Inspector, args: &[Term]) -> Done {
    if let wanted @ Term::Atom(name) = &args[0] {
        // No term comes before this one.
        let first = (name.clone(), Term::num(f64::NEG_INFINITY));
        let property = agent
            .state
            .settings
            .namespace_properties
            .range(first..)
            .next();
        let has_beliefs = agent.state.beliefs.has_clause_in(wanted) && !wanted.is_local_namespace();
        let has_property = property.is_some_and(|((owner, _), _)| owner == name);
        return Ok((has_beliefs || has_property || *name == names::DEFAULT).into());
    }
    let of_beliefs = agent
        .state
        .beliefs
        .predicates()
        .into_iter()
        .filter_map(|predicate| predicate.namespace().cloned());
    let properties = agent.state.settings.namespace_properties.keys();
    let of_beliefs = of_beliefs.filter(|name| !name.is_local_namespace());
    let mut all: Vec<Term> = of_beliefs
        .chain(properties.map(|(name, _)| name.into()))
        .chain([Term::from(&names::DEFAULT)])
        .collect();
    all.sort();
    all.dedup();
    Ok(Outcome::each(args[0].clone(), all))
}

fn set_property(call: &mut Call, settings: &mut Settings, args: &[Term]) -> Done {
    let key = (name(&args[0])?, call.bindings.export(&args[1], 0));
    settings
        .namespace_properties
        .insert(key, call.bindings.export(&args[2], 0));
    YES
}

fn property(call: &mut Call, agent: &Inspector, args: &[Term]) -> Done {
    let namespace: Sym = name(&args[0])?;
    let all = &agent.state.settings.namespace_properties;
    // No term comes before this one.
    let first = (namespace.clone(), Term::num(f64::NEG_INFINITY));
    let exact = (namespace.clone(), args[1].clone());
    let is_there = args[1].is_ground() && all.contains_key(&exact);
    let properties = all
        .range(if is_there { exact } else { first }..)
        .take(if is_there { 1 } else { usize::MAX })
        .take_while(|((owner, _), _)| *owner == namespace);
    let width = args.len().min(3) - 1;
    let entries: Vec<Term> = properties
        .map(|((_, key), value)| Term::list([key.clone(), value.clone()].into_iter().take(width)))
        .collect();
    let has = |key| {
        entries
            .iter()
            .any(|entry| entry.items().next() == Some(key))
    };
    match args {
        [_, key, value, default] if !key.is_var() && !has(key) => call.give(value, default.clone()),
        // As in Jason, a missing property leaves its value open.
        [_, key, _] if !key.is_var() && !has(key) => YES,
        _ => Ok(Outcome::fresh(
            Term::list(args[1..=width].to_vec()),
            entries,
        )),
    }
}
