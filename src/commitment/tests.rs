//! Compares the record with a naive reading of the manual's tables, over random commitments and timed histories.
//!
//! The naive side shares only the parser. Its rows hold every parameter, and it works out each expression whole.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{Bulletin, Evidence, News, Record, Stage};
use crate::protocol::adapter::{self, Adapter, LocalState, Observation, Players, Stamp};
use crate::syntax::cupid::{
    self, Arithmetic, Bound, Comparison, Event, Expression, Form, Offset, Operator, Relation, Value,
};
use crate::term::{Source, Sym, Term};

/// `a`, `b` and `c` belong to an order, and `d` and `e` to one of its items.
const PROTOCOL: &str = "P { roles X, Y
  parameters out id key, out item key, out p, out q, out r, out s, out t
  X -> Y: a[out id key, out p]
  X -> Y: b[in id key, out q]
  X -> Y: c[in id key, in p, out r]
  X -> Y: d[in id key, out item key, out s]
  X -> Y: e[in id key, in item key, out t] }";
const MESSAGES: [(&str, &[&str]); 5] = [
    ("a", &["id", "p"]),
    ("b", &["id", "q"]),
    ("c", &["id", "p", "r"]),
    ("d", &["id", "item", "s"]),
    ("e", &["id", "item", "t"]),
];

type Values = BTreeMap<&'static str, u64>;
/// Each with its time.
type Rows = BTreeMap<Values, u64>;

fn merged(one: &Values, other: &Values) -> Option<Values> {
    let agrees = one
        .iter()
        .all(|(name, value)| other.get(name).is_none_or(|it| it == value));
    agrees.then(|| {
        one.iter()
            .chain(other)
            .map(|(name, value)| (*name, *value))
            .collect()
    })
}

fn earliest(rows: impl IntoIterator<Item = (Values, u64)>) -> Rows {
    let mut all = Rows::new();
    for (values, time) in rows {
        let old = all.entry(values).or_insert(time);
        *old = time.min(*old);
    }
    all
}

fn and(left: &Rows, right: &Rows) -> Rows {
    let pairs = left.iter().flat_map(|a| right.iter().map(move |b| (a, b)));
    earliest(pairs.filter_map(|(a, b)| Some((merged(a.0, b.0)?, *a.1.max(b.1)))))
}

/// Rows with the same keys are merged.
fn or(left: Rows, right: Rows) -> Rows {
    let mut by_keys = BTreeMap::<Values, (Values, u64)>::new();
    for (values, time) in left.into_iter().chain(right) {
        let (all, first) = by_keys
            .entry(only(&values, &["id", "item"]))
            .or_insert((Values::new(), time));
        all.extend(values);
        *first = time.min(*first);
    }
    by_keys.into_values().collect()
}

fn only(values: &Values, names: &[&str]) -> Values {
    let kept = values.iter().filter(|(name, _)| names.contains(name));
    kept.map(|(name, value)| (*name, *value)).collect()
}

struct Naive<'h> {
    history: &'h [(usize, Values, u64)],
    now: u64,
    stages: BTreeMap<(String, Stage), Rows>,
}

impl Naive<'_> {
    fn event(&self, event: &Event) -> Rows {
        if let Some(stage) = event.stage {
            return self.stages[&(event.name.text.clone(), stage)].clone();
        }
        let own = self
            .history
            .iter()
            .filter(|it| MESSAGES[it.0].0 == event.name.text);
        own.map(|(_, values, time)| (values.clone(), *time))
            .collect()
    }

    /// Each row of the bound's event, with the limit that it sets.
    fn limits(&self, bound: &Bound) -> Vec<(Values, u64, u64)> {
        let limit = |(values, time): (Values, u64)| {
            let offset = match &bound.offset {
                Offset::Millis(millis) => *millis,
                Offset::Parameter(name) => values[name.text.as_str()],
            };
            (values, time, time + offset)
        };
        self.event(&bound.event).into_iter().map(limit).collect()
    }

    fn rows(&self, expression: &Expression) -> Rows {
        match &expression.form {
            Form::Window { event, from, until } => {
                let mut rows = Vec::from_iter(
                    self.event(event)
                        .into_iter()
                        .map(|(it, time)| (it, time, time)),
                );
                for (bound, is_start) in [(from, true), (until, false)] {
                    let Some(limits) = bound.as_ref().map(|it| self.limits(it)) else {
                        continue;
                    };
                    let pairs = rows.iter().flat_map(|a| limits.iter().map(move |b| (a, b)));
                    let inside =
                        pairs.filter(|((_, _, own), (_, _, limit))| (own >= limit) == is_start);
                    rows = Vec::from_iter(
                        inside.filter_map(|(a, b)| Some((merged(&a.0, &b.0)?, a.1.max(b.1), a.2))),
                    );
                }
                earliest(rows.into_iter().map(|(values, time, _)| (values, time)))
            }
            Form::Both(Operator::And, left, right) => and(&self.rows(left), &self.rows(right)),
            Form::Both(Operator::Or, left, right) => or(self.rows(left), self.rows(right)),
            Form::Both(Operator::Except, left, right) => self.except(&self.rows(left), right),
            Form::Where(inner, comparison) => {
                let mut rows = self.rows(inner);
                rows.retain(|values, _| holds(comparison, values));
                rows
            }
        }
    }

    fn except(&self, left: &Rows, right: &Expression) -> Rows {
        match &right.form {
            Form::Both(Operator::And, a, b) => or(self.except(left, a), self.except(left, b)),
            Form::Both(Operator::Or, a, b) => and(&self.except(left, a), &self.except(left, b)),
            Form::Both(Operator::Except, a, b) => {
                or(self.except(left, a), keeping(left, &self.rows(b)))
            }
            Form::Where(a, comparison) => {
                let mut failing = self.rows(a);
                failing.retain(|values, _| !holds(comparison, values));
                or(self.except(left, a), keeping(left, &failing))
            }
            Form::Window { event, from, until } => {
                earliest(left.iter().filter_map(|(values, time)| {
                    // One with a key that the row lacks could always come again.
                    let is_its = |other: &Values| {
                        merged(values, other).is_some()
                            && (values.contains_key("item") || !other.contains_key("item"))
                    };
                    let limit = |bound: &Option<Bound>| {
                        self.limits(bound.as_ref()?)
                            .into_iter()
                            .find(|it| is_its(&it.0))
                    };
                    let came = self.event(event).into_iter().find(|it| is_its(&it.0));
                    let early = came
                        .zip(limit(from))
                        .filter(|(came, start)| came.1 < start.2);
                    let early = early.map(|(came, start)| came.1.max(start.1));
                    let has_none = self
                        .rows(right)
                        .keys()
                        .all(|it| merged(values, it).is_none());
                    let late = limit(until)
                        .map(|it| it.2)
                        .filter(|&end| end <= self.now && has_none);
                    Some((
                        values.clone(),
                        early.into_iter().chain(late).min()?.max(*time),
                    ))
                }))
            }
        }
    }
}

/// The rows of the left that match one of the right, with their own values.
fn keeping(left: &Rows, right: &Rows) -> Rows {
    let pairs = left.iter().flat_map(|a| right.iter().map(move |b| (a, b)));
    earliest(pairs.filter_map(|(a, b)| merged(a.0, b.0).map(|_| (a.0.clone(), *a.1.max(b.1)))))
}

fn holds(comparison: &Comparison, values: &Values) -> bool {
    fn value(written: &Value, values: &Values) -> u64 {
        match written {
            Value::Constant(term) => term.as_number().unwrap() as u64,
            Value::Name(name) => values[name.text.as_str()],
            Value::Both(Arithmetic::Plus, sides) => {
                value(&sides[0], values) + value(&sides[1], values)
            }
            Value::Both(..) => unreachable!("it is never generated"),
        }
    }
    let [left, right] = comparison.sides.each_ref().map(|it| value(it, values));
    if comparison.relation == Relation::Less {
        left < right
    } else {
        left >= right
    }
}

/// A commitment's label, a stage, the keys and the time.
type Facts = BTreeSet<(String, Stage, Values, u64)>;

fn naive_facts(text: &str, history: &[(usize, Values, u64)], now: u64) -> Facts {
    let (mut facts, stages) = (Facts::new(), BTreeMap::new());
    let mut naive = Naive {
        history,
        now,
        stages,
    };
    for it in cupid::parse(&Source::new("c.cupid", text)).0 {
        let (created, discharges) = (naive.rows(&it.create), naive.rows(&it.discharge));
        let detach = it.detach.as_ref().unwrap_or(&it.create);
        let detached = and(&created, &naive.rows(detach));
        let (mut discharged, violated) = (
            and(&created, &discharges),
            naive.except(&detached, &it.discharge),
        );
        let mut pending = detached.clone();
        pending.retain(|values, _| {
            discharged
                .keys()
                .chain(violated.keys())
                .all(|it| merged(values, it).is_none())
        });
        // An instance has no key that only its discharge has.
        if ![&it.create, detach].into_iter().any(has_items) {
            discharged = earliest(
                discharged
                    .into_iter()
                    .map(|(values, time)| (only(&values, &["id"]), time)),
            );
        }
        let expired = it
            .detach
            .as_ref()
            .map(|it| naive.except(&created, it))
            .unwrap_or_default();
        for (stage, rows) in Stage::ALL
            .into_iter()
            .zip([created, detached, discharged, expired, violated, pending])
        {
            let rows = earliest(
                rows.into_iter()
                    .map(|(values, time)| (only(&values, &["id", "item"]), time)),
            );
            facts.extend(
                rows.iter()
                    .map(|(keys, time)| (it.label.text.clone(), stage, keys.clone(), *time)),
            );
            naive.stages.insert((it.label.text.clone(), stage), rows);
        }
    }
    facts
}

/// Commitments are named only where they have no items.
fn has_items(expression: &Expression) -> bool {
    match &expression.form {
        Form::Window { event, from, until } => {
            let mut events = [event]
                .into_iter()
                .chain(from.iter().chain(until).map(|it| &it.event));
            events.any(|it| ["d", "e"].contains(&it.name.text.as_str()))
        }
        Form::Both(Operator::Except, left, _) | Form::Where(left, _) => has_items(left),
        Form::Both(_, left, right) => has_items(left) || has_items(right),
    }
}

/// Over these events. Each is given with a parameter that it carries, if it has one.
fn window(events: &[(&'static str, &'static str)]) -> BoxedStrategy<String> {
    let event = prop::sample::select(events.to_vec());
    let bound = (event.clone(), 0..8_u64).prop_map(|((event, parameter), offset)| match offset {
        7 if !parameter.is_empty() => format!("{event} + {parameter}"),
        _ => format!("{event} + {offset}ms"),
    });
    let bounds = (
        prop::option::weighted(0.25, bound.clone()),
        prop::option::weighted(0.7, bound),
    );
    (event, bounds, 0..10_u64)
        .prop_map(|((event, parameter), (from, until), test)| {
            let window = format!(
                "{event}[{}, {}]",
                from.unwrap_or_default(),
                until.unwrap_or_default()
            );
            match test {
                _ if parameter.is_empty() => window,
                0 => format!("{window} where {parameter} < 3"),
                1 => format!("{window} where {parameter} + id >= 3"),
                _ => window,
            }
        })
        .boxed()
}

fn expression(events: &[(&'static str, &'static str)]) -> BoxedStrategy<String> {
    window(events)
        .prop_recursive(2, 4, 2, |inner| {
            let operator = prop::sample::select(vec!["and", "or", "except"]);
            (inner.clone(), operator, inner)
                .prop_map(|(a, operator, b)| format!("({a} {operator} {b})"))
        })
        .boxed()
}

/// The manual's rewriting rules are for sides with the same keys, so the right of an `except` that has more is plain.
fn contract() -> impl Strategy<Value = String> {
    let (order, item) = (
        [("a", "p"), ("b", "q"), ("c", "r")],
        [("d", "s"), ("e", "t")],
    );
    let stages = [
        "created A",
        "detached A",
        "discharged A",
        "expired A",
        "violated A",
    ]
    .map(|it| (it, ""));
    let (nested, mixed) = ([&order[..], &stages].concat(), [&order[..], &item].concat());
    let plain = || window(&mixed).prop_map(|it| it.split(" where").next().unwrap().to_owned());
    let commitment =
        |label: &'static str, create: BoxedStrategy<String>, rest: BoxedStrategy<String>| {
            (create, prop::option::of(rest.clone()), rest).prop_map(
                move |(create, detach, discharge)| {
                    let detach = detach.map_or(String::new(), |it| format!("detach {it}"));
                    format!(
                        "commitment {label} X to Y create {create} {detach} discharge {discharge}\n"
                    )
                },
            )
        };
    let sibling =
        (plain(), plain(), plain()).prop_map(|(a, b, c)| format!("{a} and ({b} except {c})"));
    (
        commitment("A", expression(&order), expression(&order)),
        commitment("B", expression(&nested), expression(&nested)),
        commitment(
            "C",
            expression(&item),
            prop_oneof![expression(&item), expression(&order)].boxed(),
        ),
        commitment("D", prop_oneof![plain(), sibling].boxed(), plain().boxed()),
    )
        .prop_map(|(a, b, c, d)| a + &b + &c + &d)
}

/// A parameter has one value under its keys, as integrity demands.
fn values_of(schema: usize, (id, item): (u64, u64), salt: u64) -> Values {
    let value = |name: &str| match name {
        "id" => id,
        "item" => item,
        _ => {
            let part = if ["s", "t"].contains(&name) {
                item + 1
            } else {
                0
            };
            (salt / u64::from(name.as_bytes()[0]) + id * 2 + part * 3) % 6
        }
    };
    MESSAGES[schema]
        .1
        .iter()
        .map(|name| (*name, value(name)))
        .collect()
}

/// A message, its keys, and the time before it.
type Step = (usize, u64, u64, u64);

/// The same case over a protocol with one key, which is kept in another way.
fn without_items(text: &str, mut steps: Vec<Step>) -> (String, String, Vec<Step>) {
    let start = PROTOCOL.split_once("X -> Y: d").unwrap().0;
    let protocol = start
        .replace(" out item key,", "")
        .replace(", out s, out t", "")
        + "}";
    let swap = |word: &str| {
        let (name, rest) = word.split_at(
            word.find(|c: char| !c.is_alphanumeric())
                .unwrap_or(word.len()),
        );
        let swaps = [
            ("d", "b"),
            ("e", "c"),
            ("s", "q"),
            ("t", "r"),
            ("item", "id"),
        ];
        swaps
            .iter()
            .find(|it| it.0 == name)
            .map_or(name, |it| it.1)
            .to_owned()
            + rest
    };
    steps.retain(|(schema, ..)| ![3, 4].contains(schema));
    (
        protocol,
        text.split_inclusive(|c: char| !c.is_alphanumeric())
            .map(swap)
            .collect(),
        steps,
    )
}

fn facts_in(record: &Record, evidence: Evidence) -> Facts {
    let (contract, mut all) = (evidence.contract, Facts::new());
    for (place, commitment) in contract.commitments.iter().enumerate() {
        let (any, mut by_stage) = (contract.no_keys(), Vec::new());
        for stage in Stage::ALL {
            let next = |after| record.next_at((commitment, stage), &any, after);
            let found = std::iter::successors(next(None), |(key, _)| next(Some(*key)));
            by_stage.extend(found.map(|(_, fact)| fact));
        }
        let mut facts = record.facts(contract, place, &any).concat();
        facts.sort_by_key(|fact| fact.stage);
        assert_eq!(facts, by_stage);
        all.extend(facts.iter().map(|fact| named(evidence, place, fact)));
    }
    all
}

fn named(evidence: Evidence, place: usize, fact: &super::Fact) -> (String, Stage, Values, u64) {
    let value = |(at, name)| Some((name, fact.keys.get(at)?.as_number()? as u64));
    let keys = ["id", "item"]
        .into_iter()
        .take(evidence.contract.keys.len())
        .enumerate()
        .filter_map(value)
        .collect();
    (
        evidence.contract.commitments[place].label.written.clone(),
        fact.stage,
        keys,
        fact.time,
    )
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 250, rng_seed: RngSeed::Fixed(19), ..Default::default() })]

    #[test]
    fn the_record_agrees_with_the_tables_and_tells_each_change_once(
        text in contract(),
        steps in prop::collection::vec((0..6_usize, 0..2_u64, 0..2_u64, 0..4_u64), 1..20),
        salt in 0..10_000_u64,
        has_items in prop::bool::weighted(0.7),
    ) {
        let (protocol, text, steps) = match has_items {
            true => (PROTOCOL.into(), text, steps),
            false => without_items(&text, steps),
        };
        let protocols = crate::protocol::load(&[Source::new("p.bspl", protocol)]).0;
        let mut errors = Vec::new();
        let contracts = super::load(&[Source::new("c.cupid", &*text)], &protocols, &mut errors);
        prop_assert_eq!(errors, []);
        let players = Arc::new(Players::new(0, vec![vec![Sym::new("x")], vec![Sym::new("y")]]));
        let (contract, adapter) = (contracts[0].as_ref().unwrap(), &Adapter::new(protocols[0].clone(), vec![1], players));
        let mut local = LocalState::new(adapter, Sym::new("y"), &adapter.players, &mut Vec::new());
        let judged: Arc<[bool]> = [true; 4].into();
        let mut record = Record::new(Evidence { contract, adapter, local: &local }, judged.clone(), 0);
        let (mut history, mut now, mut told) = (Vec::new(), 1, BTreeSet::new());
        for (schema, id, item, pause) in steps.into_iter().chain([(5, 0, 0, 100)]) {
            let mut bulletin = Bulletin::of(u8::MAX);
            now += pause;
            if (salt + now) % 7 == 0 {
                contract.commitments.iter().for_each(|it| record.prepare_search((it, Stage::Pending), &contract.no_keys()));
            }
            let due = record.next_due();
            record.advance(Evidence { contract, adapter, local: &local }, now, &mut bulletin);
            prop_assert!(bulletin.news.is_empty() || due <= Some(now));
            let values = (schema < 5).then(|| values_of(schema, (id, item), salt));
            if let Some(values) = values.filter(|it| history.iter().all(|(own, old, _)| (*own, old) != (schema, it))) {
                let terms = Vec::from_iter(MESSAGES[schema].1.iter().map(|it| Term::num(values[it] as f64)));
                let message = Arc::new(adapter.among_sole_players(schema, &terms).unwrap());
                let seen = Observation { message: message.clone(), sent: false, received: true, time: Stamp::of(now) };
                prop_assert!(local.replay(adapter, adapter::Record::Observed(seen), &mut Vec::new()));
                record.note_message(Evidence { contract, adapter, local: &local }, &message, &mut bulletin);
                history.push((schema, values, now));
            }
            let evidence = Evidence { contract, adapter, local: &local };
            let without_time = |(label, stage, keys, _)| (label, stage, keys);
            for news in bulletin.news {
                match news {
                    News::Came(place, fact) => prop_assert!(told.insert(without_time(named(evidence, place, &fact)))),
                    News::Went(place, fact) => prop_assert!(told.remove(&without_time(named(evidence, place, &fact)))),
                    News::Changed(..) | News::Unreadable(..) => {}
                }
            }
            let facts = facts_in(&record, evidence);
            prop_assert_eq!(&facts, &naive_facts(&text, &history, now), "{} {:?} at {}", text, history, now);
            prop_assert_eq!(&told, &facts.iter().cloned().map(without_time).collect());
            let restored = Record::new(evidence, judged.clone(), now);
            prop_assert_eq!(facts_in(&restored, evidence), facts);
            if (salt + now) % 5 == 0 {
                record = restored;
            }
        }
    }
}
