//! One agent's goals and events, the plans for each, and the goals that those plans start.

use std::collections::{BTreeSet, HashMap};

use super::system::file_name;
use crate::check::{Design, designs};
use crate::draw::graph::{Course, Graph, Node, Shape};
use crate::draw::no_such;
use crate::draw::svg::{ALARM, Dash, FAINT, INK, Pen, tone, wrapped};
use crate::project::{Group, Project};
use crate::syntax::Diagnostic;
use crate::term::{Prefix, in_one_line};

const LINE: usize = 32;

/// One graph for each of these agents or groups, or for every group if none is named.
pub(crate) fn plans(project: &Project, names: &[String]) -> Result<Vec<Graph>, Diagnostic> {
    let (groups, designs) = (&project.groups, designs(project));
    let is_called = |group: &Group, name: &str| {
        group.name.text == name || group.agent_names().any(|it| it.as_str() == name)
    };
    let find = |name: &String| {
        let found = groups.iter().position(|group| is_called(group, name));
        found.ok_or_else(|| no_such("agent", name, groups.iter().map(|it| &*it.name.text)))
    };
    let chosen: Vec<usize> = match names {
        [] => (0..groups.len()).collect(),
        _ => names.iter().map(find).collect::<Result<_, _>>()?,
    };
    Ok(chosen
        .into_iter()
        .map(|at| draw(&groups[at].name.text, &designs[at]))
        .collect())
}

struct Drawing {
    graph: Graph,
    events: HashMap<String, usize>,
}

impl Drawing {
    fn event(&mut self, name: String) -> usize {
        let (shape, colours) = if name.starts_with('!') {
            (Shape::Round, tone(0))
        } else {
            (Shape::Store, tone(1))
        };
        *(self.events.entry(name))
            .or_insert_with_key(|name| self.graph.add(Node::new(name, shape, colours)))
    }
}

fn draw(name: &str, design: &Design) -> Graph {
    let mut drawing = Drawing {
        graph: Graph::new(format!("Goals and plans of {name}")),
        events: HashMap::new(),
    };
    for goal in BTreeSet::from_iter(&design.goals) {
        let node = drawing.event(format!("!{goal}"));
        drawing.graph.nodes[node]
            .details
            .push("initial goal".into());
        drawing.graph.nodes[node].pen.is_bold = true;
    }
    for plan in &design.plans {
        let (event, pen) = match plan.prefix {
            Prefix::Goal => (format!("!{}", plan.event), Pen::new(INK)),
            Prefix::GoalFailure => (
                format!("!{}", plan.event),
                Pen::new(ALARM).with(Dash::Dashed),
            ),
            prefix => (format!("{}{}", prefix.text(), plan.event), Pen::new(INK)),
        };
        let event = drawing.event(event);
        let mut details = vec![format!(
            "{}:{}",
            file_name(&plan.trigger.source.name),
            plan.trigger.line()
        )];
        let conditions = plan
            .context
            .iter()
            .flat_map(|it| it.split(" & "))
            .enumerate();
        details.extend(
            conditions.map(|(at, part)| format!("{} {part}", if at == 0 { "if" } else { " &" })),
        );
        details.extend(wrapped("", &plan.deeds, LINE));
        let title = in_one_line(plan.trigger.text());
        let node = drawing.graph.add(Node {
            details,
            ..Node::new(title, Shape::Box, (pen.colour, "#fff"))
        });
        drawing
            .graph
            .link(event, node, Vec::new(), pen, Course::Branch);
        for goal in BTreeSet::from_iter(&plan.subgoals) {
            match *goal == plan.event && plan.prefix == Prefix::Goal {
                true => drawing.graph.nodes[node]
                    .details
                    .push("starts its goal again".into()),
                false => {
                    let subgoal = drawing.event(format!("!{goal}"));
                    drawing
                        .graph
                        .link(node, subgoal, Vec::new(), Pen::new(FAINT), Course::Arrow);
                }
            }
        }
    }
    drawing.graph.caption = match design.plans.is_empty() {
        true => vec!["It has no plans of its own.".into()],
        false => vec![
            "Round boxes are goals, open ones are other events, and the rest are plans.".into(),
            "An arrow leads to a subgoal. A dashed line leads to a plan for failure.".into(),
        ],
    };
    drawing.graph
}
