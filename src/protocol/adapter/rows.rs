//! A persistent B-tree from keys to rows.
//!
//! Searching it is much of what an adapter does, and a search is mostly for the key of the last one or for the next.
//! So each node first tries where it was searched last. Keys that count up leave their nodes full.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use smallvec::SmallVec;
use triomphe::Arc;

use super::Key;

/// A write after a clone copies a leaf, with all its rows.
const MOST_ROWS: usize = 16;
const MOST_CHILDREN: usize = 32;

#[derive(Clone)]
pub(crate) struct Rows<R>(Option<Arc<Node<R>>>);

/// It is never empty. Nodes that lose entries are not merged.
struct Node<R> {
    /// Of a leaf, those of its rows. Of a branch, the least that may be in each child but the first.
    keys: Vec<Key>,
    rows: Vec<R>,
    children: Vec<Arc<Node<R>>>,
    /// 0 for a leaf.
    height: u8,
    /// The last result of `rank`. It affects only speed.
    hint: AtomicUsize,
}

impl<R> Default for Rows<R> {
    fn default() -> Self {
        Rows(None)
    }
}

impl<R: Clone> Clone for Node<R> {
    #[inline(never)]
    fn clone(&self) -> Self {
        let (keys, rows, children) = (self.keys.clone(), self.rows.clone(), self.children.clone());
        Node::new(self.height, keys, rows, children)
    }
}

#[inline(always)]
fn unshared<R: Clone>(node: &mut Arc<Node<R>>) -> &mut Node<R> {
    Arc::make_mut(node)
}

fn remove_at<T>(items: &mut Vec<T>, at: usize) -> T {
    let item = items.remove(at);
    if items.len() < items.capacity() / 4 {
        items.shrink_to(items.capacity() / 2);
    }
    item
}

impl<R: Clone> Node<R> {
    fn new(height: u8, keys: Vec<Key>, rows: Vec<R>, children: Vec<Arc<Node<R>>>) -> Node<R> {
        let hint = AtomicUsize::new(keys.len());
        Node {
            keys,
            rows,
            children,
            height,
            hint,
        }
    }

    /// How many of its keys are at most this one.
    #[inline(always)]
    fn rank(&self, key: &Key) -> usize {
        let (keys, hint) = (&self.keys[..], self.hint.load(Relaxed));
        let is_within = keys
            .get(hint.wrapping_sub(1))
            .map_or(hint == 0, |it| it.is_at_most(key))
            && keys.get(hint).is_none_or(|next| !next.is_at_most(key));
        if is_within {
            hint
        } else {
            self.search(key, hint)
        }
    }

    #[inline(never)]
    fn search(&self, key: &Key, hint: usize) -> usize {
        let rank = match self.keys.get(hint) {
            Some(next) if next == key => hint + 1,
            // A queue is used at both ends in turn.
            _ if self.keys.last().is_some_and(|last| last.is_at_most(key)) => self.keys.len(),
            _ if self
                .keys
                .get(1)
                .is_some_and(|second| !second.is_at_most(key)) =>
            {
                self.keys[0].is_at_most(key).into()
            }
            _ => self.keys.partition_point(|own| own.is_at_most(key)),
        };
        self.hint.store(rank, Relaxed);
        rank
    }

    /// In a leaf.
    #[inline(always)]
    fn place_of(&self, key: &Key) -> Option<usize> {
        let last = self.hint.load(Relaxed).wrapping_sub(1);
        if self.keys.get(last) == Some(key) {
            return Some(last);
        }
        (self.rank(key).checked_sub(1)).filter(|&at| self.keys[at] == *key)
    }

    /// The node at this height, or else this one, under which a key belongs.
    #[inline(always)]
    fn descend(&self, key: &Key, height: u8) -> &Node<R> {
        let mut node = self;
        while node.height > height {
            node = &node.children[node.rank(key)];
        }
        node
    }

    /// If the node splits, gives the new one that comes after it, with the least key that may be in that.
    /// `is_last` if no node at its height comes after it.
    fn insert(&mut self, key: Key, row: R, is_last: bool) -> Option<(Key, Node<R>)> {
        let at = self.rank(&key);
        let is_last = is_last && at == self.keys.len();
        if self.height == 0 && self.rows.len() < MOST_ROWS {
            self.keys.insert(at, key);
            self.rows.insert(at, row);
            *self.hint.get_mut() = at + 1;
            return None;
        }
        if self.height == 0 {
            let cut = if is_last { MOST_ROWS } else { MOST_ROWS / 2 };
            let mut upper = Node::new(0, Vec::new(), Vec::new(), Vec::new());
            upper.keys.reserve_exact(MOST_ROWS);
            upper.rows.reserve_exact(MOST_ROWS);
            upper.keys.extend(self.keys.drain(cut..));
            upper.rows.extend(self.rows.drain(cut..));
            (if at < cut { self } else { &mut upper }).insert(key, row, false);
            return Some((upper.keys[0].clone(), upper));
        }
        let (least, child) = unshared(&mut self.children[at]).insert(key, row, is_last)?;
        self.keys.insert(at, least);
        self.children.insert(at + 1, Arc::new(child));
        if self.children.len() <= MOST_CHILDREN {
            return None;
        }
        let cut = if is_last {
            MOST_CHILDREN
        } else {
            MOST_CHILDREN / 2
        };
        let (keys, children) = (self.keys.split_off(cut), self.children.split_off(cut));
        let upper = Node::new(self.height, keys, Vec::new(), children);
        Some((self.keys.pop()?, upper))
    }

    fn remove(&mut self, key: &Key) -> Option<R> {
        if self.height == 0 {
            let at = self.place_of(key)?;
            remove_at(&mut self.keys, at);
            return Some(remove_at(&mut self.rows, at));
        }
        let at = self.rank(key);
        let row = unshared(&mut self.children[at]).remove(key);
        if self.children[at].is_empty() {
            remove_at(&mut self.children, at);
            if !self.keys.is_empty() {
                remove_at(&mut self.keys, at.saturating_sub(1));
            }
        }
        row
    }

    fn is_empty(&self) -> bool {
        self.rows.is_empty() && self.children.is_empty()
    }

    fn first_key(&self) -> &Key {
        (self.children.first()).map_or_else(|| &self.keys[0], |first| first.first_key())
    }

    /// Adds the leaves below that are not also under `earlier`.
    fn add_new_leaves<'n>(&'n self, earlier: Option<&Node<R>>, leaves: &mut Vec<&'n Node<R>>) {
        let old = earlier.map(|root| root.descend(self.first_key(), self.height));
        if old.is_some_and(|old| std::ptr::eq(old, self)) {
            return;
        }
        leaves.extend((self.height == 0).then_some(self));
        for (at, child) in self.children.iter().enumerate() {
            let old = old.and_then(|old| old.children.get(at));
            if !old.is_some_and(|old| Arc::ptr_eq(old, child)) {
                child.add_new_leaves(earlier, leaves);
            }
        }
    }
}

impl<R: Clone> Rows<R> {
    #[inline]
    pub fn get_key_value(&self, key: &Key) -> Option<(&Key, &R)> {
        let leaf = self.0.as_ref()?.descend(key, 0);
        leaf.place_of(key)
            .map(|at| (&leaf.keys[at], &leaf.rows[at]))
    }

    #[inline]
    pub fn get(&self, key: &Key) -> Option<&R> {
        Some(self.get_key_value(key)?.1)
    }

    #[inline]
    pub fn get_mut(&mut self, key: &Key) -> Option<&mut R> {
        let mut node = unshared(self.0.as_mut()?);
        while node.height > 0 {
            let at = node.rank(key);
            node = unshared(&mut node.children[at]);
        }
        node.place_of(key).map(|at| &mut node.rows[at])
    }

    /// The key must be new.
    pub fn insert(&mut self, key: Key, row: R) {
        let Some(root) = &mut self.0 else {
            return self.0 = Some(Arc::new(Node::new(0, vec![key], vec![row], Vec::new())));
        };
        if let Some((least, upper)) = unshared(root).insert(key, row, true) {
            let children = vec![root.clone(), Arc::new(upper)];
            *root = Arc::new(Node::new(
                root.height + 1,
                vec![least],
                Vec::new(),
                children,
            ));
        }
    }

    pub fn remove(&mut self, key: &Key) -> Option<R> {
        let root = self.0.as_mut()?;
        let row = unshared(root).remove(key);
        while let [only] = &root.children[..] {
            *root = only.clone();
        }
        self.0.take_if(|root| root.is_empty());
        row
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub fn first_key(&self) -> Option<&Key> {
        self.0.as_deref().map(Node::first_key)
    }

    /// In order, from this key on.
    pub fn from(&self, key: &Key) -> impl Iterator<Item = (&Key, &R)> + use<'_, R> {
        // The nodes on the way down, each with the next child or row to visit.
        let (mut path, mut next) = (SmallVec::<[(&Node<R>, usize); 6]>::new(), self.0.as_deref());
        while let Some(node) = next {
            let at = node.rank(key);
            next = node.children.get(at).map(|child| &**child);
            path.push(match node.height {
                0 => (node, node.place_of(key).unwrap_or(at)),
                _ => (node, at + 1),
            });
        }
        std::iter::from_fn(move || {
            loop {
                let (node, next) = path.last_mut()?;
                let (node, at) = (*node, std::mem::replace(next, *next + 1));
                match (node.rows.get(at), node.children.get(at)) {
                    (Some(row), _) => return Some((&node.keys[at], row)),
                    (_, Some(child)) => path.push((child, 0)),
                    _ => drop(path.pop()),
                }
            }
        })
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Key, &R)> {
        self.from(&Key::default())
    }

    /// In order, the rows that may have come or changed since `earlier` was cloned. Shared nodes are not visited.
    pub fn unshared_with(
        &self,
        earlier: &Rows<R>,
    ) -> impl Iterator<Item = (&Key, &R)> + use<'_, R> {
        let mut leaves = Vec::new();
        if let Some(root) = &self.0 {
            root.add_new_leaves(earlier.0.as_deref(), &mut leaves);
        }
        (leaves.into_iter()).flat_map(|leaf| leaf.keys.iter().zip(&leaf.rows))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn key(number: usize) -> Key {
        Key::One(number.into())
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 12, rng_seed: RngSeed::Fixed(4), ..Default::default() })]

        #[test]
        fn it_is_an_ordered_map(runs in prop::collection::vec((0..5_u8, 0..3000_usize, 1..400_usize, 1..9_usize), 0..40)) {
            let (mut rows, mut model) = (Rows::default(), BTreeMap::new());
            for (run, (kind, start, count, stride)) in runs.into_iter().enumerate() {
                let (earlier, before) = (rows.clone(), model.clone());
                let mut keys: Vec<Key> = (0..count).map(|at| key(start + at * stride)).collect();
                if kind % 2 == 1 {
                    keys.reverse();
                }
                for key in keys {
                    prop_assert_eq!(rows.get(&key), model.get(&key));
                    if kind > 2 {
                        prop_assert_eq!(rows.remove(&key), model.remove(&key));
                    } else if model.insert(key.clone(), run).is_none() {
                        rows.insert(key, run);
                    } else {
                        *rows.get_mut(&key).unwrap() = run;
                    }
                }
                prop_assert!(rows.from(&key(start + 5)).eq(model.range(key(start + 5)..)));
                prop_assert!(earlier.iter().eq(&before));
                let is_new = |(key, row): &(&Key, &usize)| before.get(*key) != Some(*row);
                prop_assert!(rows.unshared_with(&earlier).filter(is_new).eq(model.iter().filter(is_new)));
            }
            model.keys().for_each(|key| _ = rows.remove(key));
            prop_assert!(rows.0.is_none());
        }
    }

    #[test]
    fn a_change_leaves_all_other_leaves_shared() {
        let mut rows = Rows::default();
        (0..5000).for_each(|number| rows.insert(key(2 * number), 0));
        let earlier = rows.clone();
        rows.insert(key(777), 1);
        assert_eq!(rows.unshared_with(&earlier).count(), MOST_ROWS + 1);
    }
}
