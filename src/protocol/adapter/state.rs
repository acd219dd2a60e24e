//! The local state: it only grows, and the enabled set is updated from each new observation.

use std::hash::{Hash, Hasher};

use im::OrdSet;
use smallvec::{SmallVec, smallvec};

use super::ages::Ages;
use super::facts::Facts;
use super::layout::{Projection, TableId, View, ViewId};
use super::owner::Owner;
use super::retired::Retired;
use super::table::{self, Pattern, Table};
use super::{Adapter, Change, Draft, Key, Observation, Players, Stamp};
use crate::footprint::Use;
use crate::protocol::{ParameterId, SchemaId};
use crate::term::{Sym, Term};

/// Every method takes the [`Adapter`] that the state was made with.
#[derive(Clone)]
pub(crate) struct LocalState {
    pub(super) owner: Owner,
    pub(super) tables: Vec<Table>,
    /// For each condition, the key bindings that meet it.
    pub(super) met: Vec<OrdSet<Key>>,
    /// Whether `met` also has the conditions that rows keep. Only a search with open keys needs that.
    pub(super) lists_all: bool,
    /// How many messages of each schema are held.
    pub(super) counts: Vec<usize>,
    /// For each condition that rows keep, how many meet it.
    pub(super) rows_meeting: Vec<usize>,
    pub(super) retired: Retired,
    pub(super) ages: Ages,
    /// The time of what is observed next.
    pub(super) now: Stamp,
    /// Each agent with each enactment that names it. It is made when it is first needed.
    pub(super) partners: Option<OrdSet<(Sym, Key)>>,
}

fn pattern(given: &[Option<Term>], positions: &[usize]) -> Pattern {
    positions.iter().map(|&at| given[at].clone()).collect()
}

impl LocalState {
    /// `changes` gets the messages that can start an enactment.
    pub fn new(
        adapter: &Adapter,
        name: Sym,
        players: &Players,
        changes: &mut Vec<Change>,
    ) -> LocalState {
        let roles = adapter.roles.iter().copied();
        let roles = roles.filter(|&role| players.plays(role, &name)).collect();
        let mut state = LocalState {
            owner: Owner { name, roles },
            partners: None,
            now: Stamp::default(),
            tables: vec![Table::default(); adapter.layout.tables.len()],
            met: vec![OrdSet::new(); adapter.conditions.len()],
            lists_all: false,
            counts: vec![0; adapter.protocol.schemas.len()],
            rows_meeting: vec![0; adapter.conditions.len()],
            retired: Retired::default(),
            ages: Default::default(),
        };
        let mut views = adapter.layout.views.iter();
        if let Some(keyless) = views.position(|view| view.keys.is_empty()) {
            state.review(adapter, keyless, &Key::default(), changes);
        }
        state
    }

    #[inline]
    pub(super) fn facts<'a>(
        &'a self,
        adapter: &'a Adapter,
        view: ViewId,
        key: &[Term],
        fresh: &'a [ParameterId],
    ) -> Facts<'a> {
        Facts::new(&self.tables, adapter, view, key, fresh)
    }

    pub(super) fn is_retired(
        &self,
        adapter: &Adapter,
        schema: SchemaId,
        value: impl Fn(usize) -> Option<Term>,
    ) -> bool {
        let slots = &adapter.layout.shapes[schema].home.positions[..adapter.layout.root];
        !self.retired.is_empty()
            && slots
                .iter()
                .map(|&at| value(at))
                .collect::<Option<Key>>()
                .is_some_and(|key| self.retired.contains(&key))
    }

    /// The messages of one schema in key order. `given` has a value for some slots; only keys narrow the search.
    /// To resume a search, pass the last key that it gave as `after`.
    pub fn observed<'a>(
        &'a self,
        adapter: &Adapter,
        schema: SchemaId,
        given: &[Option<Term>],
        after: Option<&Key>,
    ) -> impl Iterator<Item = (&'a Key, &'a Observation)> + use<'a> {
        let Projection { table, positions } = &adapter.layout.shapes[schema].home;
        adapter.note_search(positions, given);
        let rows = self.tables[*table].scan(
            pattern(given, positions),
            after,
            &adapter.layout.tables[*table],
        );
        let rows = rows.take(if self.counts[schema] == 0 {
            0
        } else {
            usize::MAX
        });
        rows.filter_map(move |(key, row)| {
            Some((
                key,
                row.at_home()
                    .find(|observation| observation.message.schema == schema)?,
            ))
        })
    }

    /// The bindings of its `in` keys for which a schema is enabled, in order, narrowed as in `observed`.
    pub fn enabled<'a>(
        &'a self,
        adapter: &Adapter,
        schema: SchemaId,
        given: &[Option<Term>],
        after: Option<&Key>,
    ) -> impl Iterator<Item = &'a Key> + use<'a> {
        adapter.note_search(&adapter.layout.shapes[schema].in_keys, given);
        self.meeting(
            adapter,
            schema,
            pattern(given, &adapter.layout.shapes[schema].in_keys),
            after,
        )
    }

    /// The key bindings that fit and meet a condition, in order.
    pub(super) fn meeting<'a>(
        &'a self,
        adapter: &Adapter,
        condition: usize,
        keys: Pattern,
        after: Option<&Key>,
    ) -> Box<dyn Iterator<Item = &'a Key> + 'a> {
        match adapter.conditions[condition]
            .in_rows
            .filter(|_| !self.lists_all)
        {
            Some((table, bit)) => {
                let rows = self.tables[table].scan(keys, after, &adapter.layout.tables[table]);
                Box::new(
                    rows.filter(move |(_, row)| row.met >> bit & 1 == 1)
                        .map(|(key, _)| key),
                )
            }
            None => Box::new(table::scan(&self.met[condition], keys, after)),
        }
    }

    fn count_meeting(&self, adapter: &Adapter, condition: usize) -> usize {
        match adapter.conditions[condition].in_rows {
            Some(_) => self.rows_meeting[condition],
            None => self.met[condition].len(),
        }
    }

    pub fn count_enabled(&self, adapter: &Adapter, schema: SchemaId) -> usize {
        self.count_meeting(adapter, schema)
    }

    pub fn count_completed(&self, adapter: &Adapter) -> usize {
        self.count_meeting(adapter, adapter.completion())
    }

    /// How many messages of a schema have been sent, or else received. `None` if the agent may have done both.
    pub fn count_observed(&self, adapter: &Adapter, schema: SchemaId, sent: bool) -> Option<usize> {
        let receivers = &adapter.protocol.schemas[schema].receivers;
        let (sends, receives) = (
            adapter.sends(schema),
            receivers.iter().any(|&it| adapter.plays(it)),
        );
        let is_asked = if sent { sends } else { receives };
        (!sends || !receives).then_some(if is_asked { self.counts[schema] } else { 0 })
    }

    /// Makes searches like this one for `enabled`, or for `completed` without a schema, cost only what they find.
    pub fn prepare_search(
        &mut self,
        adapter: &Adapter,
        schema: Option<SchemaId>,
        given: &[Option<Term>],
    ) {
        let layout = &adapter.layout;
        let keys = schema.map_or(&layout.views[layout.public_view].keys, |id| {
            &layout.shapes[id].in_keys
        });
        if self.lists_all || keys.iter().all(|&at| given[at].is_some()) {
            return;
        }
        for (index, condition) in adapter
            .conditions
            .iter()
            .enumerate()
            .filter(|(_, it)| it.in_rows.is_some())
        {
            let all = smallvec![None; layout.views[condition.view].keys.len()];
            self.met[index] = self.meeting(adapter, index, all, None).cloned().collect();
        }
        self.lists_all = true;
    }

    /// Like `form`, but `None` unless the message is enabled now.
    pub fn form_if_enabled(&self, adapter: &Adapter, schema: SchemaId, key: &Key) -> Option<Draft> {
        adapter.note_key(Use::Read, key);
        let condition = &adapter.conditions[schema];
        if let Some((table, bit)) = condition.in_rows {
            let row = self.tables[table]
                .rows
                .get(key)
                .filter(|row| row.met >> bit & 1 == 1)?;
            let value_of = |parameter| row.value_of(&adapter.layout, parameter).cloned();
            return Some(adapter.form(schema, value_of, |role| row.agent(role)));
        }
        let facts = self.facts(adapter, condition.view, key, &condition.fresh);
        facts
            .satisfy(condition, &self.owner)
            .then(|| facts.form(adapter, schema))
    }

    /// A message that is or was enabled, with its `in` slots and bound receivers filled in.
    pub fn form(&self, adapter: &Adapter, schema: SchemaId, key: &Key) -> Draft {
        adapter.note_key(Use::Read, key);
        let condition = &adapter.conditions[schema];
        self.facts(adapter, condition.view, key, &condition.fresh)
            .form(adapter, schema)
    }

    /// The keys of complete enactments, in order. `given` has a value for some public parameters.
    pub fn completed<'a>(
        &'a self,
        adapter: &Adapter,
        given: &[Option<Term>],
        after: Option<&Key>,
    ) -> impl Iterator<Item = &'a Key> + use<'a> {
        let keys = &adapter.layout.views[adapter.layout.public_view].keys;
        adapter.note_search(keys, given);
        self.meeting(adapter, adapter.completion(), pattern(given, keys), after)
    }

    /// The public parameters of an enactment: `nil` where unknown, `several` where sub-keys disagree.
    pub fn outcome(&self, adapter: &Adapter, key: &Key) -> Vec<Term> {
        let facts = self.facts(adapter, adapter.layout.public_view, key, &[]);
        adapter
            .protocol
            .public()
            .map(|(parameter, _)| facts.known(parameter).to_term())
            .collect()
    }

    /// Adds an observation that has been checked. Appends what follows from it, in order.
    /// False if the message was there already.
    pub(super) fn record(
        &mut self,
        adapter: &Adapter,
        observation: Observation,
        changes: &mut Vec<Change>,
    ) -> bool {
        let message = observation.message.clone();
        let shape = &adapter.layout.shapes[message.schema];
        let before = self.counts[message.schema];
        let first = changes.len();
        let mut grown: SmallVec<[(TableId, Key); 2]> = SmallVec::new();
        self.add_to_table(adapter, &shape.home, observation, &mut grown, changes);
        for projection in &shape.away {
            self.add_to_table(
                adapter,
                projection,
                Observation::witness(&message),
                &mut grown,
                changes,
            );
        }
        self.update_met(adapter, &changes[first..]);
        for (table, key) in &grown {
            self.review_readers(adapter, *table, key, changes);
        }
        changes[first..].sort_unstable();
        self.counts[message.schema] > before
    }

    /// Adds an observation to one table. If its row has grown, a flat view is reviewed at once, and other
    /// views are left for when all tables are up to date.
    fn add_to_table(
        &mut self,
        adapter: &Adapter,
        projection: &Projection,
        observation: Observation,
        grown: &mut SmallVec<[(TableId, Key); 2]>,
        changes: &mut Vec<Change>,
    ) {
        let key = Key::project(&observation.message.values, &projection.positions);
        let layout = &adapter.layout.tables[projection.table];
        self.tables[projection.table].edit(&key, layout, |row| {
            let is_recast = row.learn_cast(projection.table, &observation.message);
            let (schema, is_at_home) = (observation.message.schema, observation.is_at_home());
            let added = row.add(observation);
            self.counts[schema] += usize::from(added && is_at_home);
            match adapter.sole_reader[projection.table] {
                _ if !added && !is_recast => {}
                None => grown.push((projection.table, key.clone())),
                Some(view) => {
                    row.known |= adapter.layout.shapes[schema].slots.bits;
                    adapter.review_row(
                        view,
                        (&key, row),
                        (&self.owner, &mut self.rows_meeting),
                        changes,
                    );
                }
            }
        })
    }

    /// Brings `met` up to date with what rows have reported, if it lists their conditions.
    #[inline(always)]
    pub(super) fn update_met(&mut self, adapter: &Adapter, changes: &[Change]) {
        if self.lists_all {
            changes.iter().for_each(|change| self.list(adapter, change));
        }
    }

    #[inline(never)]
    fn list(&mut self, adapter: &Adapter, change: &Change) {
        match change {
            Change::Disabled(schema, key) => drop(self.met[*schema].remove(key)),
            Change::Enabled(schema, key) => drop(self.met[*schema].insert(key.clone())),
            Change::Completed(key) => drop(self.met[adapter.completion()].insert(key.clone())),
        }
    }

    /// Looks again at each key binding that the row at `key` bears on.
    fn review_readers(
        &mut self,
        adapter: &Adapter,
        table: TableId,
        key: &Key,
        changes: &mut Vec<Change>,
    ) {
        for &(id, source) in &adapter.layout.tables[table].readers {
            let view = &adapter.layout.views[id];
            if adapter.watched[id].is_empty() {
                continue;
            }
            if view.keys.len() == key.len() {
                self.review(adapter, id, key, changes);
                continue;
            }
            let mut partial: Pattern = smallvec![None; view.keys.len()];
            extend(&mut partial, &view.sources[source], key);
            let mut candidates = Vec::new();
            self.join(adapter, view, &partial, &mut candidates);
            candidates.sort_unstable();
            candidates.dedup();
            candidates
                .iter()
                .for_each(|candidate| self.review(adapter, id, candidate, changes));
        }
    }

    /// Finds every way to complete `partial` from observed bindings. The depth is at most the number of keys.
    pub(super) fn join(
        &self,
        adapter: &Adapter,
        view: &View,
        partial: &Pattern,
        found: &mut Vec<Key>,
    ) {
        let Some(open) = partial.iter().position(Option::is_none) else {
            return found.push(partial.iter().flatten().cloned().collect());
        };
        for source in view
            .sources
            .iter()
            .filter(|source| source.positions.contains(&open))
        {
            let layout = &adapter.layout.tables[source.table];
            for (key, _) in
                self.tables[source.table].scan(pattern(partial, &source.positions), None, layout)
            {
                let mut longer = partial.clone();
                extend(&mut longer, source, key);
                self.join(adapter, view, &longer, found);
            }
        }
    }

    pub(super) fn review(
        &mut self,
        adapter: &Adapter,
        view: ViewId,
        key: &Key,
        changes: &mut Vec<Change>,
    ) {
        let facts = self.facts(adapter, view, key, &[]);
        let verdict = |&index: &usize| {
            let condition = &adapter.conditions[index];
            let holds = match &condition.fresh[..] {
                [] => facts.satisfy(condition, &self.owner),
                fresh => self
                    .facts(adapter, view, key, fresh)
                    .satisfy(condition, &self.owner),
            };
            (holds != self.met[index].contains(key)).then_some((index, holds))
        };
        let flipped: SmallVec<[(usize, bool); 4]> =
            adapter.watched[view].iter().filter_map(verdict).collect();
        drop(facts);
        for (index, holds) in flipped {
            drop(if holds {
                self.met[index].insert(key.clone())
            } else {
                self.met[index].remove(key)
            });
            changes.push(adapter.change(index, key, holds));
        }
    }
}

fn extend(partial: &mut Pattern, source: &Projection, key: &Key) {
    for (&at, value) in source.positions.iter().zip(key.iter()) {
        partial[at] = Some(value.clone());
    }
}

/// Equal for equal sets of observations, in whatever order they were made.
impl Hash for LocalState {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.counts, &self.owner.roles).hash(state);
        for (_, row) in self.tables.iter().flat_map(|table| table.rows.iter()) {
            row.cast.hash(state);
            for Observation {
                message,
                sent,
                received,
                time: _,
            } in row.at_home()
            {
                (message.schema, &message.values, sent, received).hash(state);
            }
        }
        self.retired.iter().for_each(|key| key.hash(state));
    }
}
