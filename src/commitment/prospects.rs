//! What could ever become of a commitment, as far as its text shows. `ragent check` asks this.

use std::collections::BTreeSet;

use super::model::{Commitment, Contract, Expression, Form, Offset, Source, Window};
use crate::protocol::SchemaId;
use crate::syntax::cupid::{Operator, Stage};

/// Each is a set of messages that must all be sent.
type Ways = Vec<BTreeSet<SchemaId>>;

/// With more ways than this, the question is left open.
const MOST_WAYS: usize = 16;

impl Commitment {
    /// Whether a time can come at which it is too late to discharge it.
    pub fn may_be_violated(&self) -> bool {
        may_close(&self.discharge)
    }
}

fn may_close(expression: &Expression) -> bool {
    match &expression.form {
        Form::Window(window) => window.from.is_some() || window.until.is_some(),
        Form::Where(..) | Form::Both(Operator::Except, _) => true,
        Form::Both(Operator::And, sides) => sides.iter().any(may_close),
        Form::Both(Operator::Or, sides) => sides.iter().all(may_close),
    }
}

fn is_empty(Window { from, until, .. }: &Window) -> bool {
    from.iter()
        .zip(until)
        .any(|(from, until)| match (&from.offset, &until.offset) {
            (Offset::Millis(start), Offset::Millis(end)) => {
                from.event == until.event && start >= end
            }
            _ => false,
        })
}

fn together(one: Ways, other: Ways) -> Option<Ways> {
    let pairs = one.iter().flat_map(|a| other.iter().map(move |b| a | b));
    (one.len() * other.len() <= MOST_WAYS).then(|| pairs.collect())
}

impl Contract {
    /// For each commitment, the ways to discharge it. `None` where they are too many.
    pub fn ways_to_discharge(&self) -> Vec<Option<Ways>> {
        // For each so far: the ways to create, to detach and to discharge it.
        let mut found: Vec<[Option<Ways>; 3]> = Vec::new();
        for it in &self.commitments {
            let create = ways(&it.create, &found);
            let with = |clause| together(create.clone()?, ways(clause, &found)?);
            let (detach, discharge) = (
                it.detach.as_ref().map_or(create.clone(), with),
                with(&it.discharge),
            );
            found.push([create, detach, discharge]);
        }
        found.into_iter().map(|[.., discharge]| discharge).collect()
    }
}

fn ways(expression: &Expression, earlier: &[[Option<Ways>; 3]]) -> Option<Ways> {
    match &expression.form {
        Form::Window(window) if is_empty(window) => Some(Vec::new()),
        Form::Window(Window { event, from, until }) => {
            let mut events = [event]
                .into_iter()
                .chain(from.iter().chain(until).map(|it| &it.event));
            events.try_fold(vec![BTreeSet::new()], |all, event| {
                let own = match event.source {
                    Source::Message(schema) => vec![[schema].into()],
                    Source::Commitment(Stage::Created | Stage::Expired, at) => {
                        earlier[at][0].clone()?
                    }
                    Source::Commitment(Stage::Discharged, at) => earlier[at][2].clone()?,
                    Source::Commitment(_, at) => earlier[at][1].clone()?,
                };
                together(all, own)
            })
        }
        Form::Where(inner, ..) => ways(inner, earlier),
        Form::Both(operator, sides) => {
            let (left, right) = (ways(&sides[0], earlier)?, || ways(&sides[1], earlier));
            match operator {
                Operator::And => together(left, right()?),
                Operator::Or => {
                    Some([left, right()?].concat()).filter(|all| all.len() <= MOST_WAYS)
                }
                Operator::Except => Some(left),
            }
        }
    }
}
