//! Texts, lists and records. Each is stored once, so that comparing two is comparing their numbers.

use crate::value::{Kind, Value};
use foldhash::HashSet;
use foldhash::fast::{FixedState, RandomState};
use hashbrown::HashTable;
use serde::{Deserialize, Serialize};
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

#[derive(Debug)]
struct Interner<T: ?Sized> {
    items: Vec<Option<Arc<T>>>,
    free: Vec<u32>,
    table: HashTable<(u32, u32)>,
    hasher: RandomState,
}

impl<T: ?Sized> Default for Interner<T> {
    fn default() -> Self {
        Self { items: Vec::new(), free: Vec::new(), table: HashTable::new(), hasher: RandomState::default() }
    }
}

impl<T: ?Sized> Clone for Interner<T> {
    fn clone(&self) -> Self {
        Self {
            items: self.items.clone(),
            free: self.free.clone(),
            table: self.table.clone(),
            hasher: self.hasher.clone(),
        }
    }
}

impl<T: ?Sized + Serialize> Serialize for Interner<T> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.items.serialize(serializer)
    }
}

impl<'de, T: ?Sized + Hash> Deserialize<'de> for Interner<T>
where
    Arc<T>: Deserialize<'de>,
{
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Self { mut free, mut table, hasher, .. } = Self::default();
        let items = Vec::<Option<Arc<T>>>::deserialize(deserializer)?;
        for (item, id) in items.iter().zip(0..) {
            match item.as_ref().map(|item| hasher.hash_one(&**item) as u32) {
                Some(half) => _ = table.insert_unique(spread(half), (id, half), |(_, half)| spread(*half)),
                None => free.push(id),
            }
        }
        Ok(Self { items, free, table, hasher })
    }
}

/// The table keeps half of each hash, and rebuilds the whole from it when it grows.
fn spread(half: u32) -> u64 {
    u64::from(half) << 32 | u64::from(half)
}

impl<T: ?Sized + Hash + Eq> Interner<T>
where
    for<'a> Arc<T>: From<&'a T>,
{
    fn get(&self, id: u64) -> &Arc<T> {
        self.items[id as usize].as_ref().expect("a value in use is never freed")
    }

    fn find(&self, item: &T) -> Result<u32, u32> {
        let half = self.hasher.hash_one(item) as u32;
        let same = |&(id, own): &(u32, u32)| own == half && **self.get(id.into()) == *item;
        self.table.find(spread(half), same).map(|(id, _)| *id).ok_or(half)
    }

    /// The item's number, and whether it is new.
    fn intern(&mut self, item: &T) -> (u32, bool) {
        let half = match self.find(item) {
            Ok(id) => return (id, false),
            Err(half) => half,
        };
        let id = self.free.pop().unwrap_or_else(|| {
            self.items.push(None);
            self.items.len() as u32 - 1
        });
        self.items[id as usize] = Some(item.into());
        self.table.insert_unique(spread(half), (id, half), |(_, half)| spread(*half));
        (id, true)
    }

    fn release(&mut self, id: u32) {
        if let Some(item) = self.items[id as usize].take() {
            let hash = spread(self.hasher.hash_one(&*item) as u32);
            if let Ok(entry) = self.table.find_entry(hash, |(own, _)| *own == id) {
                entry.remove();
            }
            self.free.push(id);
        }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Heap {
    texts: Interner<str>,
    /// A record is a list that starts with its class.
    lists: Interner<[Value]>,
    /// The texts below this number are the program's constants.
    pinned: usize,
    /// What was made since the last commit, oldest first.
    #[serde(skip)]
    young: Vec<Value>,
    /// The size of all that is stored, in about words.
    weight: usize,
}

/// Which of the heap's values are in use.
pub struct HeapMarks {
    texts: Vec<bool>,
    lists: Vec<bool>,
}

impl HeapMarks {
    /// Marks a text, list or record, and says whether it was unmarked.
    pub fn mark(&mut self, value: Value) -> bool {
        let marks = if value.kind == Kind::Text { &mut self.texts } else { &mut self.lists };
        !std::mem::replace(&mut marks[value.bits as usize], true)
    }
}

impl Heap {
    pub fn weight(&self) -> usize {
        self.weight
    }

    fn weight_of(&self, value: Value) -> usize {
        6 + if value.kind == Kind::Text { self.text(value).len() / 8 } else { 2 * self.list(value).len() }
    }

    fn made(&mut self, kind: Kind, (id, new): (u32, bool)) -> Value {
        let value = Value { kind, bits: id.into() };
        if new {
            self.weight += self.weight_of(value);
            self.young.push(Value { kind: if kind == Kind::Record { Kind::List } else { kind }, ..value });
        }
        value
    }

    pub fn new_text(&mut self, text: &str) -> Value {
        let interned = self.texts.intern(text);
        self.made(Kind::Text, interned)
    }

    pub fn new_list(&mut self, kind: Kind, elements: &[Value]) -> Value {
        let interned = self.lists.intern(elements);
        self.made(kind, interned)
    }

    pub fn find_text(&self, text: &str) -> Option<Value> {
        self.texts.find(text).ok().map(|id| Value { kind: Kind::Text, bits: id.into() })
    }

    pub fn text(&self, value: Value) -> &Arc<str> {
        self.texts.get(value.bits)
    }

    pub fn list(&self, value: Value) -> &Arc<[Value]> {
        self.lists.get(value.bits)
    }

    /// A word that stays the same if the values are freed and made again, which their numbers do not. It looks only
    /// at the start of a large value.
    pub fn fingerprint(&self, values: &[Value]) -> u64 {
        let mut hasher = FixedState::default().build_hasher();
        values.iter().for_each(|value| self.hash_content(*value, &mut 64, &mut hasher));
        hasher.finish()
    }

    fn hash_content(&self, value: Value, room: &mut usize, hasher: &mut impl Hasher) {
        match value.kind {
            Kind::Text => {
                let bytes = self.text(value).as_bytes();
                bytes[..bytes.len().min(1024)].hash(hasher);
            }
            Kind::List | Kind::Record => {
                let elements = self.list(value);
                let shown = elements.len().min(*room);
                *room -= shown;
                hasher.write_usize(elements.len());
                elements[..shown].iter().for_each(|element| self.hash_content(*element, room, hasher));
            }
            _ => hasher.write_u64(value.bits),
        }
    }

    /// Keeps for good the texts made so far.
    pub fn pin(&mut self) {
        self.pinned = self.texts.items.len();
        self.young = Vec::new();
    }

    /// The program's constants.
    pub fn pinned_texts(&self) -> &[Option<Arc<str>>] {
        &self.texts.items[..self.pinned]
    }

    pub fn young_count(&self) -> usize {
        self.young.len()
    }

    pub fn age(&mut self) {
        self.young.clear();
    }

    fn release(&mut self, value: Value) {
        self.weight -= self.weight_of(value);
        match value.kind {
            Kind::Text => self.texts.release(value.bits as u32),
            _ => self.lists.release(value.bits as u32),
        }
    }

    /// Frees the young values from number `first` on that `roots` do not reach.
    pub fn sweep_young(&mut self, first: usize, mut roots: Vec<Value>) {
        let mut unreached: HashSet<Value> = self.young[first..].iter().copied().collect();
        while let Some(mut value) = roots.pop() {
            if value.kind == Kind::Record {
                value.kind = Kind::List;
            }
            if unreached.remove(&value) && value.kind == Kind::List {
                roots.extend(self.list(value).iter());
            }
        }
        for value in self.young.split_off(first) {
            if unreached.contains(&value) { self.release(value) } else { self.young.push(value) }
        }
    }

    pub fn marks(&self) -> HeapMarks {
        HeapMarks { texts: vec![false; self.texts.items.len()], lists: vec![false; self.lists.items.len()] }
    }

    pub fn sweep(&mut self, marks: &HeapMarks) {
        self.young.clear();
        for id in self.pinned..marks.texts.len() {
            if !marks.texts[id] && self.texts.items[id].is_some() {
                self.release(Value { kind: Kind::Text, bits: id as u64 });
            }
        }
        for id in 0..marks.lists.len() {
            if !marks.lists[id] && self.lists.items[id].is_some() {
                self.release(Value { kind: Kind::List, bits: id as u64 });
            }
        }
    }
}
