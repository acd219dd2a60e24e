//! Finds the protocol of each commitment, and what its names mean there.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::keys::{KeySet, members};
use super::model::{
    Bound, Commitment, Contract, Event, Expression, Form, Level, Offset, Parameter, Source, Value,
    Window,
};
use crate::protocol::{Name, Protocol, RoleId, SchemaId};
use crate::syntax::Diagnostic;
use crate::syntax::bspl::Word;
use crate::syntax::cupid::{self as written, Declaration, Operator, Relation, Stage};
use crate::term::{self, Span, Term};

type Fallible<T> = Result<T, Box<Diagnostic>>;
/// The parameters that are sure to be known, each with the slots in which it may be found.
type Known = BTreeMap<String, BTreeSet<(SchemaId, usize)>>;

const MOST_COMMITMENTS: usize = 1000;

/// For each protocol, its contract if it has commitments. They are of use only if no diagnostic is an error.
pub(crate) fn load(
    sources: &[Arc<term::Source>],
    protocols: &[Arc<Protocol>],
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<Option<Arc<Contract>>> {
    let (mut declarations, before) = (Vec::new(), diagnostics.len());
    for source in sources {
        let (found, errors) = written::parse(source);
        declarations.extend(found);
        diagnostics.extend(errors);
    }
    if let Some(beyond) = declarations.get(MOST_COMMITMENTS) {
        let error = Diagnostic::error(format!(
            "a project has {MOST_COMMITMENTS} commitments at most"
        ));
        diagnostics.push(error.at(&beyond.label.span, "this is one more"));
    }
    // A commitment that did not parse would be missed wherever it is named.
    if declarations.is_empty() || diagnostics.len() > before {
        return vec![None; protocols.len()];
    }
    let mut drafts: Vec<Draft> = protocols.iter().map(|it| Draft::new(it)).collect();
    let mut labels = Labels {
        all: &declarations,
        defined: BTreeMap::new(),
    };
    for declaration in &declarations {
        let added = labels.check_new(&declaration.label).and_then(|()| {
            let protocol = protocol_of(declaration, protocols, &labels)?;
            Ok((
                protocol,
                drafts[protocol].add(declaration, protocol, &labels)?,
            ))
        });
        let place = added
            .map_err(|error| diagnostics.extend(Some(*error).filter(|it| !it.message.is_empty())));
        let label = &declaration.label;
        (labels.defined.entry(atom(label))).or_insert((label.span.clone(), place.ok()));
    }
    let finish =
        |draft: Draft| (!draft.contract.commitments.is_empty()).then(|| Arc::new(draft.contract));
    drafts.into_iter().map(finish).collect()
}

fn atom(word: &Word) -> String {
    Name::new(&word.text).atom
}

fn error<T>(message: String, span: &Span, label: &str) -> Fallible<T> {
    Err(Diagnostic::error(message).at(span, label).into())
}

struct Labels<'d> {
    all: &'d [Declaration],
    /// Each with its protocol and its place there, unless it has an error.
    defined: BTreeMap<String, (Span, Option<(usize, usize)>)>,
}

impl Labels<'_> {
    fn check_new(&self, label: &Word) -> Fallible<()> {
        let Some((first, _)) = self.defined.get(&atom(label)) else {
            return Ok(());
        };
        let error = Diagnostic::error(format!("the commitment `{}` is defined twice", label.text));
        Err(error
            .at(&label.span, "defined again here")
            .at(first, "first defined here")
            .into())
    }

    /// The error has no message if the cause has been reported.
    fn find(&self, label: &Word) -> Fallible<(usize, usize)> {
        if let Some((_, place)) = self.defined.get(&atom(label)) {
            return place.ok_or_else(|| Diagnostic::error("").into());
        }
        let error = match self.all.iter().find(|it| atom(&it.label) == atom(label)) {
            Some(later) => {
                Diagnostic::error(format!("`{}` is used before its definition", label.text))
                    .at(&label.span, "used here")
                    .at(&later.label.span, "defined here")
                    .hint("a commitment may name only those above it")
            }
            None => Diagnostic::error(format!("there is no commitment `{}`", label.text))
                .at(&label.span, "named here")
                .suggest(
                    &label.text,
                    self.all.iter().map(|it| it.label.text.as_str()),
                ),
        };
        Err(error.into())
    }
}

fn role_in(protocol: &Protocol, word: &Word) -> Option<RoleId> {
    let (qualifier, role) =
        (word.text.rsplit_once('.')).map_or((None, &*word.text), |(a, b)| (Some(a), b));
    let mut roles = protocol.roles.iter();
    let found = roles.position(|it| it.name.atom == Name::new(role).atom);
    found.filter(|_| qualifier.is_none_or(|it| Name::new(it).atom == protocol.name.atom))
}

fn schema_in(protocol: &Protocol, word: &Word) -> Option<SchemaId> {
    let name = atom(word);
    protocol.schemas.iter().position(|it| it.name.atom == name)
}

fn first_event(expression: &written::Expression) -> &written::Event {
    match &expression.form {
        written::Form::Window { event, .. } => event,
        written::Form::Both(_, first, _) | written::Form::Where(first, _) => first_event(first),
    }
}

/// The one that has both roles. Among several, the first event decides.
fn protocol_of(
    declaration: &Declaration,
    protocols: &[Arc<Protocol>],
    labels: &Labels,
) -> Fallible<usize> {
    let mut found = Vec::from_iter(0..protocols.len());
    for role in [&declaration.debtor, &declaration.creditor] {
        let all = found.iter().flat_map(|&it| &protocols[it].roles);
        let names = Vec::from_iter(all.map(|it| it.name.written.as_str()));
        found.retain(|&it| role_in(&protocols[it], role).is_some());
        if found.is_empty() {
            let error = Diagnostic::error(format!("there is no role `{}`", role.text))
                .at(&role.span, "named here");
            return Err(match names[..] {
                [] => error.hint("list a protocol under `protocols` in mas.toml"),
                _ => (error.note(format!("the roles are {}", names.join(", "))))
                    .suggest(&role.text, names),
            }
            .into());
        }
    }
    let first = first_event(&declaration.create);
    let has_first = |&it: &usize| match first.stage {
        Some(_) => labels
            .find(&first.name)
            .is_ok_and(|(protocol, _)| protocol == it),
        None => schema_in(&protocols[it], &first.name).is_some(),
    };
    let is_whole = |&it: &usize| !protocols[it].is_part;
    for is_likelier in [&has_first as &dyn Fn(&usize) -> bool, &is_whole] {
        if found.iter().any(is_likelier) {
            found.retain(is_likelier);
        }
    }
    if let [only] = found[..] {
        return Ok(only);
    }
    let error = Diagnostic::error("several protocols have these roles")
        .at(&declaration.debtor.span, "this role");
    let example = format!("{}.{}", protocols[found[0]].name, declaration.debtor.text);
    Err(error
        .hint(format!("name the protocol, as in `{example}`"))
        .into())
}

/// A contract while it is put together.
struct Draft<'p> {
    protocol: &'p Protocol,
    contract: Contract,
    /// For each commitment, what is known once it is created, and once it is detached.
    known: Vec<[Known; 2]>,
}

impl<'p> Draft<'p> {
    fn new(protocol: &'p Protocol) -> Draft<'p> {
        let slots = protocol.schemas.iter().flat_map(|schema| schema.keys());
        let mut keys = Vec::from_iter(BTreeSet::from_iter(slots.map(|slot| slot.parameter)));
        keys.sort_by_cached_key(|&key| !protocol.schemas.iter().all(|it| it.carries(key)));
        let key_slots = protocol.schemas.iter().map(|schema| {
            let place = |(at, slot): (usize, &crate::protocol::Slot)| {
                Some((at, keys.iter().position(|&key| key == slot.parameter)?))
            };
            schema.slots.iter().enumerate().filter_map(place).collect()
        });
        let key_slots: Vec<Vec<_>> = key_slots.collect();
        let key_set = |slots: &Vec<(usize, usize)>| {
            slots
                .iter()
                .fold(0, |all, &(_, key)| all | 1_u64.unbounded_shl(key as u32))
        };
        let contract = Contract {
            key_sets: key_slots.iter().map(key_set).collect(),
            key_slots,
            readers: vec![Vec::new(); protocol.schemas.len()],
            keys,
            commitments: Vec::new(),
            levels: Vec::new(),
        };
        Draft {
            protocol,
            contract,
            known: Vec::new(),
        }
    }

    /// Gives its place. `index` is that of the protocol.
    fn add(&mut self, declaration: &Declaration, index: usize, labels: &Labels) -> Fallible<usize> {
        if self.contract.keys.len() > KeySet::BITS as usize {
            let message = format!(
                "`{}` has more than {} keys",
                self.protocol.name,
                KeySet::BITS
            );
            return error(
                message,
                &declaration.label.span,
                "so it can have no commitment",
            );
        }
        let mut reader = Reader {
            draft: self,
            index,
            labels,
            created: None,
            messages: BTreeSet::new(),
            uses: BTreeSet::new(),
            unmatched: 0,
        };
        let (create, once_created) = reader.expression(&declaration.create)?;
        reader.created = Some((create.keys, once_created.clone()));
        let detach = (declaration.detach.as_ref().map(|it| reader.expression(it))).transpose()?;
        let (detach, more) = detach.unzip();
        let (discharge, _) = reader.expression(&declaration.discharge)?;
        let Reader {
            messages,
            uses,
            unmatched,
            ..
        } = reader;
        let used = uses
            .iter()
            .flat_map(|&(it, _)| &self.contract.commitments[it].evidence);
        let role = |word| role_in(self.protocol, word).unwrap_or_default();
        self.contract.commitments.push(Commitment {
            label: Name::new(&declaration.label.text),
            span: declaration.label.span.clone(),
            debtor: role(&declaration.debtor),
            creditor: role(&declaration.creditor),
            evidence: used.chain(&messages).copied().collect(),
            levels: [0; 6],
            create,
            detach,
            discharge,
            uses,
            users: Vec::new(),
        });
        (self.known).push([
            once_created.clone(),
            both(once_created, more.unwrap_or_default()),
        ]);
        self.add_levels(&messages, unmatched);
        Ok(self.known.len() - 1)
    }

    /// For the last commitment, given the messages that it names.
    fn add_levels(&mut self, messages: &BTreeSet<SchemaId>, unmatched: KeySet) {
        let Contract {
            commitments,
            levels,
            readers,
            ..
        } = &mut self.contract;
        let Some((own, earlier)) = commitments.split_last_mut() else {
            return;
        };
        let (place, first) = (earlier.len(), levels.len());
        for stage in Stage::ALL {
            let keys = own.keys_at(stage);
            let at = (first..levels.len())
                .find(|&at| levels[at].keys == keys)
                .unwrap_or(levels.len());
            let narrowing = keys & !unmatched;
            levels.extend((at == levels.len()).then_some(Level {
                place,
                stages: 0,
                keys,
                narrowing,
            }));
            levels[at].stages |= stage.bit();
            own.levels[stage as usize] = at;
        }
        for level in first..levels.len() {
            messages
                .iter()
                .for_each(|&schema| readers[schema].push(level));
            (own.uses.iter()).for_each(|&(used, stage)| earlier[used].users.push((stage, level)));
        }
    }

    fn key_names(&self, keys: KeySet) -> String {
        let name = |at: usize| {
            format!(
                "`{}`",
                self.protocol.parameters[self.contract.keys[at]].name
            )
        };
        Vec::from_iter(members(keys).map(name)).join(", ")
    }
}

fn both(mut one: Known, other: Known) -> Known {
    for (name, slots) in other {
        one.entry(name).or_default().extend(slots);
    }
    one
}

/// Resolves the clauses of one commitment.
struct Reader<'r> {
    draft: &'r Draft<'r>,
    index: usize,
    labels: &'r Labels<'r>,
    /// The keys of `create`, and what it makes known, once that has been read.
    created: Option<(KeySet, Known)>,
    messages: BTreeSet<SchemaId>,
    uses: BTreeSet<(usize, Stage)>,
    /// The keys that the right side of some `except` has, and its left side lacks.
    unmatched: KeySet,
}

impl Reader<'_> {
    fn expression(&mut self, written: &written::Expression) -> Fallible<(Expression, Known)> {
        let (form, keys, known) = match &written.form {
            written::Form::Window { event, from, until } => {
                let (event, mut known) = self.event(event)?;
                let (mut keys, mut bounds) = (event.keys, [None, None]);
                for (bound, written) in bounds.iter_mut().zip([from, until]) {
                    if let Some(written) = written {
                        let (found, more) = self.bound(written, event.keys)?;
                        (keys, known) = (keys | found.event.keys, both(known, more));
                        *bound = Some(found);
                    }
                }
                let [from, until] = bounds;
                (Form::Window(Window { event, from, until }), keys, known)
            }
            written::Form::Both(operator, left, right) => {
                let ((left, mut known), (right, mut more)) =
                    (self.expression(left)?, self.expression(right)?);
                let keys = match operator {
                    Operator::Or => self.same_keys(&left, &right)?,
                    Operator::And => left.keys | right.keys,
                    Operator::Except => {
                        self.unmatched |= right.all_keys() & !left.keys;
                        left.keys
                    }
                };
                if self.created.is_none() {
                    self.check_related(right.keys, left.keys, &right.span, "what is to its left")?;
                }
                if *operator == Operator::Or {
                    known.retain(|name, _| more.contains_key(name));
                    more.retain(|name, _| known.contains_key(name));
                }
                if *operator != Operator::Except {
                    known = both(known, more);
                }
                (Form::Both(*operator, [left, right].into()), keys, known)
            }
            written::Form::Where(inner, comparison) => {
                let (inner, known) = self.expression(inner)?;
                let (keys, sides) = (inner.keys, self.sides(comparison, &known)?);
                (
                    Form::Where(inner.into(), comparison.relation, sides),
                    keys,
                    known,
                )
            }
        };
        let span = written.span.clone();
        Ok((Expression { form, keys, span }, known))
    }

    fn same_keys(&self, left: &Expression, right: &Expression) -> Fallible<KeySet> {
        if left.keys == right.keys {
            return Ok(left.keys);
        }
        let has = |side: &Expression| format!("this has {}", self.draft.key_names(side.keys));
        let error = Diagnostic::error("the sides of an `or` have different keys");
        Err(error
            .at(&right.span, has(right))
            .at(&left.span, has(left))
            .into())
    }

    fn check_related(&self, keys: KeySet, others: KeySet, span: &Span, what: &str) -> Fallible<()> {
        if keys & others != 0 {
            return Ok(());
        }
        let (own, others) = (self.draft.key_names(keys), self.draft.key_names(others));
        let error = Diagnostic::error(format!("`{}` cannot be related to {what}", span.text()));
        let error = error.at(span, format!("this has {own}"));
        Err(error
            .note(format!("they share no key: that has {others}"))
            .into())
    }

    fn event(&mut self, written: &written::Event) -> Fallible<(Event, Known)> {
        let (name, protocol) = (&written.name, self.draft.protocol);
        let (source, keys, known) = match written.stage {
            None => {
                let Some(schema) = schema_in(protocol, name) else {
                    let names = protocol.schemas.iter().map(|it| it.name.atom.as_str());
                    let error = Diagnostic::error(format!(
                        "`{}` has no message `{}`",
                        protocol.name, name.text
                    ));
                    let error = error.at(&name.span, "named here");
                    return Err(match self.labels.find(name) {
                        Ok(_) => error.hint(format!(
                            "say what has happened to it, as in `violated {}`",
                            name.text
                        )),
                        Err(_) => error.suggest(&name.text, names),
                    }
                    .into());
                };
                self.messages.insert(schema);
                let keys = self.draft.contract.key_sets[schema];
                let slots = protocol.schemas[schema].slots.iter().enumerate();
                let known = slots.map(|(at, slot)| (slot.name.atom.clone(), [(schema, at)].into()));
                (Source::Message(schema), keys, known.collect())
            }
            Some(Stage::Pending) => {
                let message = "`pending` comes and goes, so it is no event".into();
                return error(message, &name.span, "write `detached` for this");
            }
            Some(stage) => {
                let (index, place) = self.labels.find(name)?;
                if index != self.index {
                    let message =
                        format!("`{}` cannot be related to `{}`", name.text, protocol.name);
                    return error(
                        message,
                        &name.span,
                        "it is a commitment over another protocol",
                    );
                }
                self.uses.insert((place, stage));
                let is_detached = matches!(stage, Stage::Detached | Stage::Violated);
                let keys = self.draft.contract.commitments[place].keys_at(stage);
                let known = self.draft.known[place][usize::from(is_detached)].clone();
                (Source::Commitment(stage, place), keys, known)
            }
        };
        if let Some((created, _)) = &self.created {
            self.check_related(keys, *created, &name.span, "what creates the commitment")?;
        }
        Ok((Event { source, keys }, known))
    }

    /// `keys` are those of the event in whose window it stands.
    fn bound(&mut self, written: &written::Bound, keys: KeySet) -> Fallible<(Bound, Known)> {
        let (event, known) = self.event(&written.event)?;
        if self.created.is_none() {
            self.check_related(
                event.keys,
                keys,
                &written.event.name.span,
                "the event that it bounds",
            )?;
        }
        let offset = match &written.offset {
            written::Offset::Millis(millis) => Offset::Millis(*millis),
            written::Offset::Parameter(name) => Offset::Parameter(self.parameter(name, &known).map_err(|error| {
                error.note("a deadline is a time such as `5s`, or a parameter that counts milliseconds")
            })?),
        };
        Ok((Bound { event, offset }, known))
    }

    fn parameter(&self, name: &Word, known: &Known) -> Fallible<Parameter> {
        let all = [known]
            .into_iter()
            .chain(self.created.iter().map(|(_, known)| known));
        if let Some(slots) = all.clone().find_map(|known| known.get(&atom(name))) {
            let (span, carriers) = (name.span.clone(), slots.iter().copied().collect());
            return Ok(Parameter { span, carriers });
        }
        let names = Vec::from_iter(BTreeSet::from_iter(
            all.flat_map(Known::keys).map(String::as_str),
        ));
        let message = match self.is_parameter(name) {
            true => format!("the parameter `{}` is not sure to be known here", name.text),
            false => format!("there is no parameter `{}`", name.text),
        };
        let error =
            Diagnostic::error(message).at(&name.span, format!("known here: {}", names.join(", ")));
        Err(error.suggest(&name.text, names).into())
    }

    fn is_parameter(&self, name: &Word) -> bool {
        let name = atom(name);
        (self.draft.protocol.parameters.iter()).any(|it| it.name.atom == name)
    }

    /// A name that is no parameter is an atom, but only where a parameter is said to equal it or not.
    fn sides(&self, comparison: &written::Comparison, known: &Known) -> Fallible<[Value; 2]> {
        let is_equation = matches!(comparison.relation, Relation::Equal | Relation::Unequal);
        let side = |own: &written::Value, other: &written::Value| match (own, other) {
            (written::Value::Name(own), written::Value::Name(other))
                if is_equation
                    && !self.is_parameter(own)
                    && self.is_parameter(other)
                    && own.text.starts_with(char::is_lowercase) =>
            {
                Ok(Value::Constant(Term::atom(&own.text)))
            }
            _ => self.value(own, known),
        };
        let [left, right] = &comparison.sides;
        Ok([side(left, right)?, side(right, left)?])
    }

    fn value(&self, written: &written::Value, known: &Known) -> Fallible<Value> {
        Ok(match written {
            written::Value::Constant(term) => Value::Constant(term.clone()),
            written::Value::Name(name) => Value::Parameter(self.parameter(name, known)?),
            written::Value::Both(operator, sides) => {
                let [left, right] = &**sides;
                Value::Both(
                    *operator,
                    [self.value(left, known)?, self.value(right, known)?].into(),
                )
            }
        })
    }
}
