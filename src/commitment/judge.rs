//! Works out the rows of an expression that match some keys, from what one agent has observed.

use std::cell::{Cell, OnceCell, RefCell};

use smallvec::SmallVec;

use super::keys::{Binding, is_within};
use super::model::{
    Bound, Contract, Event, Expression, Form, Offset, Parameter, Source, Value, Window,
};
use super::verdicts::Verdicts;
use crate::protocol::SchemaId;
use crate::protocol::adapter::{Adapter, LocalState, Observation};
use crate::syntax::cupid::{Arithmetic, Operator, Relation, Stage};
use crate::term::{Span, Term};

/// It has values for just the keys of its expression.
#[derive(Clone)]
pub(super) struct Row {
    pub keys: Binding,
    pub time: u64,
}

pub(super) type Rows = SmallVec<[Row; 1]>;

impl Row {
    #[inline]
    pub fn with(&self, other: &Row) -> Row {
        Row {
            keys: self.keys.merged(&other.keys),
            time: self.time.max(other.time),
        }
    }
}

/// What is judged by.
#[derive(Clone, Copy)]
pub(crate) struct Evidence<'a> {
    pub contract: &'a Contract,
    pub adapter: &'a Adapter,
    pub local: &'a LocalState,
}

pub(super) struct Judge<'a> {
    evidence: Evidence<'a>,
    /// For each level.
    verdicts: &'a [Verdicts],
    /// No message will be observed with an earlier time.
    horizon: u64,
    /// The keys that are being judged. Under them any clause may read the parameters of `create`.
    instance: &'a Binding,
    /// Times, conditions and exceptions are ignored, to find every binding that may come to have a row.
    is_lenient: bool,
    /// What is filed under just those keys, once it has been looked up. Most clauses name nothing else.
    own_messages: OnceCell<&'a [Observation]>,
    due: Cell<Option<u64>>,
    unreadable: RefCell<Option<(Span, Term)>>,
}

/// Of two moments that may never come.
fn earlier(one: Option<u64>, other: Option<u64>) -> Option<u64> {
    one.zip(other).map(|(a, b)| a.min(b)).or(one).or(other)
}

impl<'a> Judge<'a> {
    pub fn new(
        evidence: Evidence<'a>,
        verdicts: &'a [Verdicts],
        horizon: u64,
        instance: &'a Binding,
    ) -> Judge<'a> {
        Judge {
            evidence,
            verdicts,
            horizon,
            instance,
            is_lenient: false,
            own_messages: OnceCell::new(),
            due: Cell::new(None),
            unreadable: RefCell::new(None),
        }
    }

    pub fn lenient(self) -> Judge<'a> {
        Judge {
            is_lenient: true,
            ..self
        }
    }

    /// The next time at which what it has worked out may change by itself, and a deadline that was no number.
    pub fn finish(self) -> (Option<u64>, Option<(Span, Term)>) {
        (self.due.get(), self.unreadable.into_inner())
    }

    #[inline]
    pub fn rows(&self, expression: &Expression, given: &Binding) -> Rows {
        match &expression.form {
            Form::Window(window) if is_within(expression.keys, given.keys()) => {
                match self.time_in_window(window, given) {
                    Some(time) => Rows::from_buf([Row {
                        keys: given.only(expression.keys),
                        time,
                    }]),
                    None => Rows::new(),
                }
            }
            Form::Window(window) => self.in_window(window, given),
            Form::Where(inner, relation, sides) => {
                let mut rows = self.rows(inner, given);
                rows.retain(|row| self.is_lenient || self.holds(*relation, sides, &row.keys));
                rows
            }
            Form::Both(operator, sides) => {
                let [left, right] = &**sides;
                let mut rows = self.rows(left, given);
                match operator {
                    Operator::And => self.and(&rows, right, given),
                    Operator::Or => {
                        rows.extend(self.rows(right, given));
                        rows.sort_by(|a, b| (&a.keys, a.time).cmp(&(&b.keys, b.time)));
                        rows.dedup_by(|later, first| later.keys == first.keys);
                        rows
                    }
                    Operator::Except if self.is_lenient => rows,
                    Operator::Except => {
                        let beyond = |row: &Row| {
                            let time = row.time.max(self.passed(self.exclusion(right, &row.keys))?);
                            Some(Row {
                                time,
                                ..row.clone()
                            })
                        };
                        rows.iter().filter_map(beyond).collect()
                    }
                }
            }
        }
    }

    /// The time of the first row. Once there is one, it no longer matters when others may come.
    #[inline]
    pub fn earliest(&self, expression: &Expression, given: &Binding) -> Option<u64> {
        let due = self.due.get();
        let time = match &expression.form {
            Form::Window(window) if is_within(expression.keys, given.keys()) => {
                self.time_in_window(window, given)
            }
            _ => self
                .rows(expression, given)
                .iter()
                .map(|row| row.time)
                .min(),
        };
        time.inspect(|_| self.due.set(due))
    }

    /// The time of some instance that has already been found to be at a stage.
    pub fn known(&self, level: usize, stage: Stage, given: &Binding) -> Option<u64> {
        Some(self.verdict_rows(level, stage, given).next()?.time)
    }

    fn verdict_rows<'g>(
        &self,
        level: usize,
        stage: Stage,
        given: &'g Binding,
    ) -> impl Iterator<Item = Row> + use<'a, 'g> {
        let verdicts = &self.verdicts[level];
        verdicts.under(given).filter_map(move |(key, instance)| {
            let (time, keys) = (instance.facts.time(stage)?, verdicts.binding_of(key));
            keys.matches(given).then_some(Row { keys, time })
        })
    }

    fn and(&self, rows: &[Row], right: &Expression, given: &Binding) -> Rows {
        let mut found = Rows::new();
        for row in rows {
            let others = self.rows(right, &given.merged(&row.keys));
            found.extend(others.iter().map(|other| row.with(other)));
        }
        found
    }

    /// The moment, if it has come. One that is still to come is noted.
    #[inline]
    pub fn passed(&self, moment: Option<u64>) -> Option<u64> {
        if moment? > self.horizon {
            self.due.set(earlier(self.due.get(), moment));
            return None;
        }
        moment
    }

    /// From when it is sure that no row matches these keys, unless a message comes before that.
    pub fn exclusion(&self, expression: &Expression, keys: &Binding) -> Option<u64> {
        (self.rows(expression, keys).is_empty()).then(|| self.closing(expression, keys))?
    }

    /// From when no further row can come to match these keys.
    pub fn closing(&self, expression: &Expression, keys: &Binding) -> Option<u64> {
        match &expression.form {
            Form::Window(window) => self.window_closing(window, keys),
            Form::Where(inner, ..) => self.settling(inner, keys),
            Form::Both(operator, sides) => {
                let [left, right] = &**sides;
                let both = || Some(self.settling(left, keys)?.max(self.settling(right, keys)?));
                match operator {
                    Operator::Or => both(),
                    Operator::And => {
                        let either =
                            earlier(self.exclusion(left, keys), self.exclusion(right, keys));
                        earlier(either, both())
                    }
                    Operator::Except => {
                        // One row of the right side must rule out every row of the left that could match.
                        let rules_out = is_within(left.keys & right.keys, keys.keys());
                        let rows = rules_out.then(|| self.rows(right, &keys.only(left.keys)));
                        let first = rows.iter().flatten().map(|row| row.time).min();
                        earlier(self.exclusion(left, keys), first)
                    }
                }
            }
        }
    }

    /// The same, or sooner if the one row that can match has come.
    fn settling(&self, expression: &Expression, keys: &Binding) -> Option<u64> {
        let only = is_within(expression.keys, keys.keys()).then(|| self.rows(expression, keys));
        match only.as_ref().and_then(|rows| rows.first()) {
            Some(row) => Some(row.time),
            None => self.closing(expression, keys),
        }
    }

    /// An event or a bound with further keys could always come again, so it closes nothing.
    fn window_closing(&self, window: &Window, keys: &Binding) -> Option<u64> {
        let only =
            |event: Event| is_within(event.keys, keys.keys()).then(|| self.time_of(event, keys))?;
        let limit = |bound: &Option<Bound>| {
            let bound = bound.as_ref()?;
            let since = only(bound.event)?;
            Some((since, self.limit(bound, keys, since)?))
        };
        let too_early = limit(&window.from).and_then(|(known, start)| {
            let time = only(window.event)?;
            (time < start).then_some(time.max(known))
        });
        earlier(too_early, limit(&window.until).map(|(_, end)| end))
    }

    fn in_window(&self, window: &Window, given: &Binding) -> Rows {
        let mut found = Rows::new();
        for event in self.occurrences(window.event, given) {
            let is_after = |start| event.time >= start;
            for row in self.bounded(&window.from, event.clone(), given, is_after) {
                found.extend(self.bounded(&window.until, row, given, |end| event.time < end));
            }
        }
        found
    }

    /// The time of the one row that there can be, as all keys are given.
    #[inline]
    fn time_in_window(&self, window: &Window, given: &Binding) -> Option<u64> {
        let time = self.time_of(window.event, given)?;
        let mut latest = time;
        for (bound, is_start) in [(&window.from, true), (&window.until, false)] {
            if let Some(bound) = bound {
                let since = self.time_of(bound.event, given)?;
                latest = latest.max(since);
                let is_met = |limit| (time >= limit) == is_start;
                (self.is_lenient || self.limit(bound, given, since).is_none_or(is_met))
                    .then_some(())?;
            }
        }
        Some(latest)
    }

    /// The row with each of a bound's rows whose limit it meets.
    fn bounded(
        &self,
        bound: &Option<Bound>,
        row: Row,
        given: &Binding,
        meets: impl Fn(u64) -> bool,
    ) -> Rows {
        let Some(bound) = bound else {
            return Rows::from_buf([row]);
        };
        let mut others = self.occurrences(bound.event, &given.merged(&row.keys));
        others.retain(|other| {
            self.is_lenient
                || self
                    .limit(bound, &other.keys, other.time)
                    .is_none_or(&meets)
        });
        others.iter().map(|other| row.with(other)).collect()
    }

    /// `None` if it is negotiated, and no number. It then limits nothing.
    #[inline]
    fn limit(&self, bound: &Bound, keys: &Binding, since: u64) -> Option<u64> {
        let millis = match &bound.offset {
            Offset::Millis(millis) => *millis,
            Offset::Parameter(parameter) => {
                let value = self.value_of(parameter, keys)?;
                let millis = value.as_number().filter(|it| !it.is_nan());
                if millis.is_none() {
                    self.unreadable
                        .replace(Some((parameter.span.clone(), value.clone())));
                }
                millis?.ceil() as u64
            }
        };
        since.checked_add(millis).filter(|&time| time < 1 << 48)
    }

    /// For an event whose keys are all given.
    #[inline]
    fn time_of(&self, event: Event, given: &Binding) -> Option<u64> {
        match event.source {
            Source::Message(schema) => Some(self.message(schema, given)?.time.millis()),
            Source::Commitment(..) => Some(self.occurrences(event, given).first()?.time),
        }
    }

    /// `None` too if some key of the message is not given.
    #[inline(always)]
    fn message(&self, schema: SchemaId, given: &Binding) -> Option<&'a Observation> {
        let is_own = self.evidence.contract.key_sets[schema] == self.instance.keys()
            && (std::ptr::eq(given, self.instance) || given == self.instance);
        let filed = match is_own {
            true => self
                .own_messages
                .get_or_init(|| self.filed_under(schema, given)),
            false => self.filed_under(schema, given),
        };
        filed.iter().find(|seen| seen.message.schema == schema)
    }

    #[inline(never)]
    fn filed_under(&self, schema: SchemaId, given: &Binding) -> &'a [Observation] {
        let Evidence {
            contract,
            adapter,
            local,
        } = self.evidence;
        let filed = local.filed_under(adapter, schema, |slot| {
            contract.value_for_slot(schema, slot, given)
        });
        filed.unwrap_or_default()
    }

    fn occurrences(&self, event: Event, given: &Binding) -> Rows {
        let mut rows = Rows::new();
        match event.source {
            Source::Message(schema) => self.each_message(schema, given, |keys, seen| {
                let time = seen.time.millis();
                rows.push(Row { keys, time });
            }),
            Source::Commitment(stage, place) => {
                let level = self.evidence.contract.commitments[place].levels[stage as usize];
                rows.extend(self.verdict_rows(level, stage, given));
            }
        }
        rows
    }

    pub fn each_message(
        &self,
        schema: SchemaId,
        given: &Binding,
        mut visit: impl FnMut(Binding, &'a Observation),
    ) {
        let Evidence {
            contract,
            adapter,
            local,
        } = self.evidence;
        let value_in = |slot| contract.value_for_slot(schema, slot, given);
        local.each_observed(adapter, schema, value_in, |seen| {
            let keys = contract.keys_of(schema, &seen.message.values);
            if keys.matches(given) {
                visit(keys, seen);
            }
        });
    }

    fn value_of(&self, parameter: &Parameter, keys: &Binding) -> Option<&'a Term> {
        let keys = keys.merged(self.instance);
        parameter.carriers.iter().find_map(|&(schema, slot)| {
            let mut found = self
                .message(schema, &keys)
                .and_then(|seen| seen.message.values.get(slot));
            if found.is_some() {
                return found;
            }
            self.each_message(schema, &keys, |_, seen| {
                found = seen.message.values.get(slot)
            });
            found
        })
    }

    /// `None` for arithmetic on what is no number.
    fn value(&self, value: &Value, keys: &Binding) -> Option<Term> {
        let (operator, [left, right]) = match value {
            Value::Constant(term) => return Some(term.clone()),
            Value::Parameter(parameter) => return self.value_of(parameter, keys).cloned(),
            Value::Both(operator, sides) => (operator, &**sides),
        };
        let (left, right) = (
            self.value(left, keys)?.as_number()?,
            self.value(right, keys)?.as_number()?,
        );
        let result = match operator {
            Arithmetic::Plus => left + right,
            Arithmetic::Minus => left - right,
            Arithmetic::Times => left * right,
            Arithmetic::Over => left / right,
            Arithmetic::Div => (left.trunc() / right.trunc()).trunc(),
            Arithmetic::Mod => left.trunc() % right.trunc(),
        };
        (!result.is_nan()).then(|| Term::num(result))
    }

    fn holds(&self, relation: Relation, [left, right]: &[Value; 2], keys: &Binding) -> bool {
        let Some((left, right)) = self.value(left, keys).zip(self.value(right, keys)) else {
            return false;
        };
        match relation {
            Relation::Less => left < right,
            Relation::AtMost => left <= right,
            Relation::Greater => left > right,
            Relation::AtLeast => left >= right,
            Relation::Equal => left == right,
            Relation::Unequal => left != right,
        }
    }
}
