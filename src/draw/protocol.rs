//! A protocol's flow of information, and the run that shows a fault in it.

use std::collections::{BTreeMap, BTreeSet};

use super::Picture;
use super::graph::{Course, Graph, Node, Shape};
use super::sequence::{Message, Note, Sequence};
use super::svg::{ALARM, Dash, FAINT, INK, Pen, tone, wrapped};
use crate::protocol::verify::{Answer, Step, verify};
use crate::protocol::{ParameterId, Protocol, Schema};

const LINE_LENGTH: usize = 30;

pub(crate) fn flow(protocol: &Protocol) -> Graph {
    let mut graph = Graph::new(format!("Information flow of {}", protocol.name));
    protocol
        .schemas
        .iter()
        .for_each(|schema| _ = graph.add(message_node(protocol, schema)));
    let mut flows: BTreeMap<(usize, usize), Vec<&str>> = BTreeMap::new();
    let (mut choices, mut bans) = (Vec::new(), Vec::new());
    for (id, parameter) in protocol.parameters.iter().enumerate() {
        let name = parameter.name.written.as_str();
        let with = |test: fn(&Schema, ParameterId) -> bool| {
            (0..protocol.schemas.len()).filter(move |&at| test(&protocol.schemas[at], id))
        };
        let source = match with(Schema::binds).collect::<Vec<_>>()[..] {
            [] => continue,
            [only] => only,
            ref rivals => {
                let choice = graph.add(Node::new(name, Shape::Round, (INK, "#fff")));
                choices.extend(rivals.iter().map(|&rival| (rival, choice)));
                choice
            }
        };
        for user in with(|schema, id| schema.carries(id) && !schema.binds(id)) {
            flows
                .entry((source, user))
                .or_default()
                .extend((source < protocol.schemas.len()).then_some(name));
        }
        for banned in with(|schema, id| schema.nils.contains(&id)) {
            let reaches =
                |&at: &usize| can_disable(&protocol.schemas[at], &protocol.schemas[banned]);
            let binders: Vec<usize> = with(Schema::binds).filter(reaches).collect();
            if binders.len() == with(Schema::binds).count() {
                bans.push((source, banned, format!("{name} rules out")));
                continue;
            }
            bans.extend(
                binders
                    .into_iter()
                    .map(|binder| (binder, banned, format!("{name} rules out"))),
            );
            let relays = with(|schema, id| schema.carries(id) && !schema.binds(id)).filter(reaches);
            bans.extend(relays.map(|relay| (relay, banned, format!("passing on {name} stops"))));
        }
    }
    // Where several messages can bind a parameter, only what precedes all of them is sure to have happened.
    let earlier = ancestors(graph.nodes.len(), flows.keys().copied(), &choices);
    for (&(from, to), names) in &flows {
        let is_implied = flows.keys().any(|&(other, user)| {
            user == to
                && other != from
                && earlier[other].contains(&from)
                && !earlier[from].contains(&other)
        });
        if !is_implied {
            graph.link(
                from,
                to,
                wrapped("", names, LINE_LENGTH),
                Pen::new(INK),
                Course::Arrow,
            );
        }
    }
    graph.caption.push(
        "An arrow leads from where a parameter is bound to where it is next needed. * marks a key."
            .into(),
    );
    graph.caption.extend((!choices.is_empty()).then(|| {
        "Of the messages that point at a rounded parameter, only one may bind it.".into()
    }));
    choices.into_iter().for_each(|(rival, choice)| {
        graph.link(
            rival,
            choice,
            Vec::new(),
            Pen::new(FAINT).with(Dash::Dashed),
            Course::Arrow,
        )
    });
    for (source, banned, label) in bans {
        graph.link(
            source,
            banned,
            vec![label],
            Pen::new(ALARM).with(Dash::Dotted),
            Course::Arrow,
        );
    }
    graph
}

/// What is known under one value of a sub-key says nothing about a message that makes a new value of it.
fn can_disable(carrier: &Schema, banned: &Schema) -> bool {
    let is_inherited = |key: ParameterId| carrier.keys().any(|slot| slot.parameter == key);
    let is_sub_key = banned.keys().any(|slot| !slot.out);
    !is_sub_key
        || !banned
            .keys()
            .any(|slot| slot.out && is_inherited(slot.parameter))
}

/// For each node, those that must come before it.
fn ancestors(
    count: usize,
    flows: impl Iterator<Item = (usize, usize)> + Clone,
    choices: &[(usize, usize)],
) -> Vec<BTreeSet<usize>> {
    let mut earlier = vec![BTreeSet::new(); count];
    loop {
        let before = earlier.clone();
        for (from, to) in flows.clone() {
            let inherited = earlier[from].clone();
            earlier[to].extend(inherited.into_iter().chain([from]));
        }
        for rivals in choices.chunk_by(|a, b| a.1 == b.1) {
            let common = rivals
                .iter()
                .map(|(rival, _)| earlier[*rival].clone())
                .reduce(|a, b| &a & &b);
            earlier[rivals[0].1] = common.unwrap_or_default();
        }
        if earlier == before {
            return earlier;
        }
    }
}

fn message_node(protocol: &Protocol, schema: &Schema) -> Node {
    let mut node = Node::new(&schema.name.written, Shape::Box, tone(schema.sender));
    let receivers = schema
        .receivers
        .iter()
        .map(|&role| &protocol.roles[role].name.written);
    node.details = wrapped(
        &format!("{} → ", protocol.roles[schema.sender].name),
        receivers,
        LINE_LENGTH,
    );
    for (lead, out) in [("in ", false), ("out ", true)] {
        let slots = schema.slots.iter().filter(|slot| slot.out == out);
        let names = slots.map(|slot| {
            format!(
                "{}{}",
                protocol.parameters[slot.parameter].name,
                if slot.key { "*" } else { "" }
            )
        });
        node.details.extend(wrapped(lead, names, LINE_LENGTH));
    }
    node.details.extend(wrapped(
        "nil ",
        schema
            .nils
            .iter()
            .map(|&id| &protocol.parameters[id].name.written),
        LINE_LENGTH,
    ));
    node
}

/// For safety if that fails, and else for liveness. `None` if the verifier finds no fault.
pub(crate) fn counterexample(protocol: &Protocol) -> Option<Picture> {
    let verdict = verify(protocol);
    let ((Answer::No(fault), _) | (_, Answer::No(fault))) = (&verdict.safe, &verdict.live) else {
        return None;
    };
    let report = verdict
        .diagnostics(protocol)
        .into_iter()
        .find(|diagnostic| diagnostic.is_error())?;
    let lifelines = protocol
        .roles
        .iter()
        .map(|role| format!("/{}", role.name))
        .collect();
    let mut sequence = Sequence {
        title: report.message,
        lifelines,
        ..Sequence::default()
    };
    let mut under_way = BTreeMap::new();
    for (at, step) in fault.trace.iter().enumerate() {
        if !step.sends {
            under_way
                .remove(&(step.schema, &step.keys, step.role))
                .into_iter()
                .for_each(|id| sequence.receive(at, id));
            continue;
        }
        for &to in &protocol.schemas[step.schema].receivers {
            let message = Message {
                from: step.role,
                to,
                label: label(protocol, step),
                enactment: None,
                is_reply: false,
                may_arrive_unseen: false,
            };
            under_way.insert((step.schema, &step.keys, to), sequence.send(at, message));
        }
    }
    // These come too late to matter, but show what has overtaken them.
    under_way
        .into_values()
        .collect::<BTreeSet<_>>()
        .into_iter()
        .for_each(|id| sequence.receive(fault.trace.len(), id));
    sequence.caption.extend(
        fault
            .trace
            .is_empty()
            .then(|| "No enactment completes.".into()),
    );
    let mut sequence = sequence.finished();
    for ((schema, _), (_, text)) in fault.causes.iter().zip(report.labels) {
        sequence.note(
            fault.trace.len(),
            protocol.schemas[*schema].sender,
            Note::fault(text),
        );
    }
    Some(Picture::Sequence(sequence))
}

fn label(protocol: &Protocol, step: &Step) -> String {
    let schema = &protocol.schemas[step.schema];
    let keys = step
        .keys
        .iter()
        .map(|&(key, value)| format!("{} = {}", protocol.parameters[key].name, value + 1));
    let bound = schema
        .slots
        .iter()
        .filter(|slot| slot.out && !slot.key)
        .map(|slot| format!("out {}", protocol.parameters[slot.parameter].name));
    match keys.chain(bound).collect::<Vec<_>>().join(", ") {
        details if details.is_empty() => schema.name.written.clone(),
        details => format!("{}[{details}]", schema.name),
    }
}
