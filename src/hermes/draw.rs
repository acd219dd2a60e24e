//! A Hermes design, in the notation of its authors: the goal hierarchy, and an action map for each leaf goal.

use std::collections::BTreeMap;

use crate::draw::graph::{Course, Graph, Node, Shape};
use crate::draw::run::Names;
use crate::draw::svg::{ALARM, Dash, FAINT, INK, Pen, tone};
use crate::hermes::design::{Action, Design, Failure, Link, Remedy};

pub(crate) fn goals(design: &Design) -> Graph {
    let roots: Vec<_> = design
        .interactions
        .iter()
        .map(|interaction| interaction.goal.as_str())
        .collect();
    let mut graph = Graph::new(format!("Goal hierarchy of {}", roots.join(", ")));
    let mut names = Names::default();
    roots.iter().for_each(|root| _ = names.number(root));
    let mut ends = |link: &Link| (names.number(&link.from), names.number(&link.to));
    let (parts, constraints): (Vec<_>, Vec<_>) = (
        design.parts.iter().map(&mut ends).collect(),
        design.constraints.iter().map(&mut ends).collect(),
    );
    for goal in &names.list {
        let is_leaf = design.parts_of(goal).next().is_none();
        let mut node = Node::new(goal, Shape::Round, tone(if is_leaf { 2 } else { 0 }));
        let mut roles = Names::default();
        design
            .actions_of(goal)
            .for_each(|action| _ = roles.number(&action.role));
        node.details = roles.list;
        graph.add(node);
    }
    parts.into_iter().for_each(|(whole, part)| {
        graph.link(whole, part, Vec::new(), Pen::new(FAINT), Course::Branch)
    });
    graph
        .caption
        .push("Lines join a goal to its parts; a leaf lists the roles that act in it.".into());
    graph.caption.extend(
        (!constraints.is_empty()).then(|| "An arrow leads to a goal that must wait.".into()),
    );
    constraints.into_iter().for_each(|(first, then)| {
        graph.link(first, then, Vec::new(), Pen::new(INK), Course::Aside)
    });
    graph
}

/// One map for each goal that has actions, at or under `goal`.
pub(crate) fn action_maps(design: &Design, goal: Option<&str>) -> Vec<Graph> {
    let mut goals = Names::default();
    let roots = design
        .interactions
        .iter()
        .map(|interaction| interaction.goal.as_str());
    let tops = goal.map_or_else(
        || {
            roots
                .chain(design.actions.iter().map(|action| action.goal.as_str()))
                .collect()
        },
        |goal| vec![goal],
    );
    tops.into_iter()
        .flat_map(|top| design.leaves(top))
        .for_each(|leaf| _ = goals.number(leaf));
    let goals = goals
        .list
        .iter()
        .filter(|goal| design.actions_of(goal).next().is_some());
    let mut maps: Vec<Graph> = goals.map(|goal| action_map(design, goal)).collect();
    if let Some(last) = maps.last_mut() {
        last.caption.push(
            "A dashed action may start by itself; a bold one ends the goal for its role.".into(),
        );
        last.caption.push(
            "Solid arrows cause an action, dotted ones carry data, and red ones recover from a failure."
                .into(),
        );
    }
    maps
}

fn action_map(design: &Design, goal: &str) -> Graph {
    let mut graph = Graph::new(format!("Action map of {goal}"));
    let mut roles = Names::default();
    let mut nodes = BTreeMap::new();
    for action in design.actions_of(goal) {
        nodes.insert(
            &action.name,
            graph.add(action_node(design, action, roles.number(&action.role))),
        );
    }
    for cause in &design.causes {
        if let (Some(&from), Some(&to)) = (nodes.get(&cause.link.from), nodes.get(&cause.link.to)) {
            let label = cause
                .condition
                .iter()
                .map(|condition| format!("[{}]", condition.brief()))
                .collect();
            graph.link(from, to, label, Pen::new(INK), Course::Arrow);
        }
    }
    for failure in &design.failures {
        let Some(&from) = nodes.get(&failure.action) else {
            continue;
        };
        let reason = reason(failure);
        let limit = failure
            .limit
            .map(|times| format!(", up to {times}×"))
            .unwrap_or_default();
        let remedy = match &failure.remedy {
            Remedy::Try(action) if nodes.contains_key(action) => {
                graph.link(
                    from,
                    nodes[action],
                    vec![format!("{reason}{limit}")],
                    Pen::new(ALARM).with(Dash::Dashed),
                    Course::Arrow,
                );
                continue;
            }
            Remedy::Try(action) => format!("try {action}"),
            Remedy::Retry => "retry".into(),
            Remedy::Rollback(goal) => format!("back to {goal}"),
            Remedy::Terminate => "terminate".into(),
        };
        let end = graph.add(Node {
            lane: graph.nodes[from].lane,
            ..Node::new(remedy + &limit, Shape::Round, (ALARM, "#fdecec"))
        });
        graph.link(
            from,
            end,
            vec![reason],
            Pen::new(ALARM).with(Dash::Dashed),
            Course::Arrow,
        );
    }
    // A store is drawn beside each action that uses it, so that data adds no long arrows.
    for (link, is_read) in design
        .reads
        .iter()
        .map(|link| (link, true))
        .chain(design.writes.iter().map(|link| (link, false)))
    {
        let Some(&action) = nodes.get(&link.from) else {
            continue;
        };
        let owner = design.stores.iter().find(|store| store.from == link.to);
        let lane = owner.map_or(graph.nodes[action].lane, |store| roles.number(&store.to));
        let store = graph.add(Node {
            lane,
            beside: Some(action),
            ..Node::new(&link.to, Shape::Store, tone(7))
        });
        let (from, to) = if is_read {
            (store, action)
        } else {
            (action, store)
        };
        graph.link(
            from,
            to,
            Vec::new(),
            Pen::new(tone(7).0).with(Dash::Dotted),
            Course::Aside,
        );
    }
    graph.lanes = roles.list;
    graph
}

fn reason(failure: &Failure) -> String {
    if failure.reason.is_var() {
        "any failure".into()
    } else {
        failure.reason.brief()
    }
}

fn action_node(design: &Design, action: &Action, lane: usize) -> Node {
    let mut node = Node {
        lane,
        ..Node::new(&action.name, Shape::Box, tone(lane))
    };
    node.pen.dash = if action.is_independent {
        Dash::Dashed
    } else {
        Dash::Solid
    };
    node.pen.is_bold = action.is_final;
    let timeouts = design
        .timeouts
        .iter()
        .filter(|link| link.from == action.name);
    node.details
        .extend(timeouts.map(|link| format!("within {} ms", link.to)));
    node
}
