//! What the analysis knows of each program that a picture can show.

use std::collections::BTreeSet;

use super::code::{Plan, Unit, is_written, name_of, signature, started_goal};
use super::evidence::Evidence;
use super::flow::{Channel, Outside, Usage};
use super::reader;
use crate::agent::Part;
use crate::project::Project;
use crate::term::{Prefix, Span, Step, Term, in_one_line};

/// First one for each group of the project, in order, and then one for each file that `.create_agent` names.
#[derive(Default)]
pub(crate) struct Design {
    pub file: String,
    pub roles: Vec<Part>,
    /// It may take these up as it runs.
    pub joins: Vec<Part>,
    /// The program that gets it, or `None` if that is not known, and a text such as `achieve order`.
    pub mail: BTreeSet<(Option<usize>, String)>,
    pub actions: BTreeSet<String>,
    /// The beliefs that it reads and that no agent's code gives it.
    pub percepts: BTreeSet<String>,
    /// The nodes that it names in `.move_to`.
    pub moves: BTreeSet<String>,
    pub goals: Vec<String>,
    pub plans: Vec<PlanDesign>,
}

pub(crate) struct PlanDesign {
    pub prefix: Prefix,
    /// As in `order/2`.
    pub event: String,
    pub trigger: Span,
    pub context: Option<String>,
    pub subgoals: Vec<String>,
    /// What it sends, does and adds, in order.
    pub deeds: Vec<String>,
}

pub(crate) fn designs(project: &Project) -> Vec<Design> {
    let (programs, outside) = (reader::read(project), Outside::of(project, false));
    let evidence = Evidence::of(&programs.units, &outside);
    let mut designs = Vec::from_iter(programs.units.iter().map(design));
    for (design, group) in designs.iter_mut().zip(&project.groups) {
        design
            .roles
            .extend(group.parts(&programs.repertoire.protocols, &mut Vec::new()));
    }
    for sight in evidence
        .sights
        .iter()
        .filter(|it| !it.clause.span.is_in_std())
    {
        let (design, key) = (&mut designs[sight.unit], sight.key());
        let name = if is_written(sight.term) {
            key.name
        } else {
            ".."
        };
        match &sight.usage {
            Usage::Mail {
                performative,
                receivers,
            } => {
                let text = format!("{performative} {name}");
                let guessed = || {
                    evidence
                        .named(key.name)
                        .filter(|it| it.key() == key && !it.usage.reads().is_empty())
                        .map(|it| it.unit)
                };
                let units = receivers.clone().unwrap_or_else(|| guessed().collect());
                design
                    .mail
                    .extend(units.iter().map(|&unit| (Some(unit), text.clone())));
                design.mail.extend(units.is_empty().then_some((None, text)));
            }
            Usage::Action => _ = design.actions.insert(name.into()),
            usage
                if usage.reads().first() == Some(&Channel::Belief)
                    && !evidence.system.is_native(sight.unit, sight.term) =>
            {
                let is_given = evidence
                    .supplier(
                        sight.unit,
                        &[Channel::Belief, Channel::Rule, Channel::Signal],
                        key,
                    )
                    .is_some();
                design.percepts.extend((!is_given).then(|| name.into()));
            }
            _ => {}
        }
    }
    designs
}

fn design(unit: &Unit) -> Design {
    let moves = unit
        .calls()
        .into_iter()
        .filter(|(call, _)| name_of(call) == ".move_to");
    let initial = unit.items.iter().filter_map(|item| match item {
        crate::syntax::asl::Item::Goal(goal) if !goal.span.is_in_std() => {
            Some(signature(&goal.term))
        }
        _ => None,
    });
    let plans = unit
        .plans()
        .into_iter()
        .filter(|plan| !plan.span().is_in_std() && plan.is_written_by_hand());
    Design {
        file: unit
            .sources
            .first()
            .map(|it| it.name.clone())
            .unwrap_or_default(),
        joins: unit.joins.clone(),
        moves: moves
            .filter_map(|(call, _)| Some(call.args().first()?.to_name()?.to_string()))
            .collect(),
        goals: initial.collect(),
        plans: plans.map(|plan| plan_design(plan, unit)).collect(),
        ..Design::default()
    }
}

fn plan_design(plan: Plan, unit: &Unit) -> PlanDesign {
    let is_message = |term: &Term| unit.roles.as_ref().is_some_and(|it| it.is_message(term));
    let (mut subgoals, mut deeds) = (Vec::new(), Vec::new());
    for (step, _) in plan.steps() {
        match (step.as_step(), name_of(step), step.args()) {
            _ if let Some(goal) = started_goal(step) => {
                let messages = Vec::from_iter(
                    super::messages::arguments(goal)
                        .filter(|it| is_message(it))
                        .map(name_of),
                );
                match messages.is_empty() || !super::messages::VERBS.contains(&name_of(goal)) {
                    true => subgoals.extend(is_written(goal).then(|| signature(goal))),
                    false => deeds.push(format!("{}s {}", name_of(goal), messages.join(", "))),
                }
            }
            (_, ".send", [to, how, what, ..]) => deeds.push(format!(
                "sends {how} {} to {to}",
                what.name().map_or("..", |it| it.as_str())
            )),
            (_, ".broadcast", [how, what]) => deeds.push(format!(
                "sends {how} {} to all",
                what.name().map_or("..", |it| it.as_str())
            )),
            (Step::Action, name, _) if is_written(step) => deeds.push(format!("does {name}")),
            (Step::Prefixed(prefix, belief), ..)
                if prefix != Prefix::Test && is_written(belief) =>
            {
                deeds.push(format!("{}{}", prefix.text(), name_of(belief)))
            }
            _ => {}
        }
    }
    let (context, head) = (plan.context(), plan.head);
    let one_line = |span: &Span| in_one_line(span.text());
    PlanDesign {
        prefix: plan.prefix,
        event: match head.args() {
            [message] if is_message(message) => format!("{}({})", name_of(head), name_of(message)),
            _ if is_written(head) => signature(head),
            _ => "anything".into(),
        },
        trigger: plan.span().clone(),
        context: (*context != Term::boolean(true))
            .then(|| context.span().map_or_else(|| context.brief(), one_line)),
        subgoals,
        deeds,
    }
}
