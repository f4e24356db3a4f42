//! An index from the values of some fields to the objects that have them.

use super::bucket::{Bucket, Member};
use super::store::{Place, Store};
use crate::prefetch::prefetch;
use crate::value::{Kind, Object, Value};
use foldhash::fast::RandomState;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry as Slot;
use opportune_lang::ir::ClassId;
use smallvec::SmallVec;
use std::hash::{BuildHasher, Hasher};
use std::sync::Arc;

pub type Key = SmallVec<[Value; 4]>;

/// What an index is over. All queries that probe the same fields share one.
#[derive(Debug)]
pub struct IndexShape {
    pub id: usize,
    pub class: ClassId,
    pub places: Vec<Place>,
}

/// In a digest: the values did not fit, so it is a hash and objects must be compared.
const HASHED: u64 = 1 << 63;
/// In a head: the rest is a bucket's number, not an object.
const MANY: u32 = 1 << 31;
const CACHED_SLOTS: usize = 1 << 14;

#[derive(Debug, Clone, Copy)]
#[repr(C, packed(4))]
struct Entry {
    digest: u64,
    head: u32,
}

#[derive(Debug, Clone)]
pub struct Index {
    pub shape: Arc<IndexShape>,
    /// Something has waited for one of its buckets to change.
    pub watched: bool,
    table: HashTable<Entry>,
    /// Where the table's first slot was at the last insertion. The others lie below it.
    first_slot: usize,
    buckets: Vec<Bucket>,
    free: Vec<u32>,
    hasher: RandomState,
}

#[derive(Debug, Clone, Copy)]
pub enum Found {
    Nothing,
    One(Object),
    Many(u32),
}

impl Entry {
    fn found(self) -> Found {
        if self.head & MANY == 0 { Found::One(Object(self.head)) } else { Found::Many(self.head & !MANY) }
    }

    #[inline(always)]
    fn has(self, digest: u64, key: &[Value], shape: &IndexShape, buckets: &[Bucket], store: &Store) -> bool {
        self.digest == digest && (digest & HASHED == 0 || self.has_values(key, shape, buckets, store))
    }

    #[inline(never)]
    fn has_values(self, key: &[Value], shape: &IndexShape, buckets: &[Bucket], store: &Store) -> bool {
        let sample = match self.found() {
            Found::Many(bucket) => buckets[bucket as usize].first(),
            _ => Some(Object(self.head)),
        };
        sample.is_some_and(|object| {
            shape.places.iter().zip(key).all(|(place, value)| store.get(object, place.offset) == *value)
        })
    }
}

impl Index {
    pub fn new(shape: Arc<IndexShape>) -> Self {
        let (table, hasher) = (HashTable::new(), RandomState::default());
        Self { shape, watched: false, table, first_slot: 0, buckets: Vec::new(), free: Vec::new(), hasher }
    }

    /// One word for a key. Small values are packed into it, which spares a probe the look at the object.
    #[inline(always)]
    pub fn digest(&self, key: &[Value]) -> u64 {
        let width = 63 / key.len();
        let (mut packed, mut fits) = (0, true);
        for value in key {
            fits &= value.bits >> width == 0 && !matches!(value.kind, Kind::None | Kind::Real);
            packed = packed << width | value.bits;
        }
        if fits { packed } else { self.hashed(key) }
    }

    fn hashed(&self, key: &[Value]) -> u64 {
        let mut hasher = self.hasher.build_hasher();
        key.iter().for_each(|value| hasher.write_u64(value.bits));
        hasher.finish() | HASHED
    }

    #[inline]
    pub fn key_of(&self, read: impl Fn(u32) -> Value) -> Key {
        let mut key = Key::new();
        for place in &self.shape.places {
            key.push(read(place.offset));
        }
        key
    }

    #[inline(always)]
    pub fn find(&self, key: &[Value], store: &Store) -> Found {
        let digest = self.digest(key);
        let has = |entry: &Entry| entry.has(digest, key, &self.shape, &self.buckets, store);
        let hash = self.hasher.hash_one(digest);
        // In a large table the slot is a cache miss, for this probe or for the insertion that often follows a vain one.
        let slots = self.table.num_buckets();
        if slots > CACHED_SLOTS {
            let slot = self.first_slot.wrapping_sub((hash as usize & (slots - 1)) * size_of::<Entry>());
            prefetch(slot);
            prefetch(slot.wrapping_sub(4 * size_of::<Entry>()));
        }
        self.table.find(hash, has).map_or(Found::Nothing, |entry| entry.found())
    }

    #[inline]
    pub fn bucket(&self, number: u32) -> &Bucket {
        &self.buckets[number as usize]
    }

    /// Calls `change` with the object's key. Short keys get code of their own length.
    #[inline(always)]
    fn with_key(&mut self, object: Object, store: &Store, change: impl FnOnce(&mut Self, &[Value], u64)) {
        let get = |place: Place| store.get(object, place.offset);
        let (one, two, many);
        let (key, digest): (&[Value], u64) = match self.shape.places[..] {
            [a] => {
                one = [get(a)];
                (&one, self.digest(&one))
            }
            [a, b] => {
                two = [get(a), get(b)];
                (&two, self.digest(&two))
            }
            _ => {
                many = self.key_of(|offset| store.get(object, offset));
                (&many, self.digest(&many))
            }
        };
        change(self, key, digest);
    }

    pub fn insert(&mut self, object: Object, store: &Store) {
        self.with_key(object, store, |index, key, digest| index.insert_at(key, digest, object, store));
    }

    /// The object must still have the values that it was inserted with.
    pub fn remove(&mut self, object: Object, store: &Store) {
        self.with_key(object, store, |index, key, digest| index.remove_at(key, digest, object, store));
    }

    fn insert_at(&mut self, key: &[Value], digest: u64, object: Object, store: &Store) {
        let Self { table, first_slot, shape, buckets, hasher, free, .. } = self;
        let has = |entry: &Entry| entry.has(digest, key, shape, buckets, store);
        let entry = match table.entry(hasher.hash_one(digest), has, |entry| hasher.hash_one(entry.digest)) {
            Slot::Occupied(entry) => entry.into_mut(),
            Slot::Vacant(vacant) => {
                let slot = vacant.insert(Entry { digest, head: object.0 });
                *first_slot = std::ptr::from_ref(slot.get()).addr() + slot.bucket_index() * size_of::<Entry>();
                return;
            }
        };
        let member = |object| Member { serial: store.serial(object), object };
        if let Found::One(only) = entry.found() {
            let number = free.pop().unwrap_or_else(|| {
                buckets.push(Bucket::default());
                buckets.len() as u32 - 1
            });
            buckets[number as usize].insert(member(only));
            entry.head = number | MANY;
        }
        buckets[(entry.head & !MANY) as usize].insert(member(object));
    }

    fn remove_at(&mut self, key: &[Value], digest: u64, object: Object, store: &Store) {
        let Self { table, shape, buckets, hasher, free, .. } = self;
        let has = |entry: &Entry| entry.has(digest, key, shape, buckets, store);
        let Ok(entry) = table.find_entry(hasher.hash_one(digest), has) else { return };
        if let Found::Many(number) = entry.get().found() {
            let bucket = &mut buckets[number as usize];
            bucket.remove(store.serial(object));
            if bucket.len() > 0 {
                return;
            }
            free.push(number);
        }
        entry.remove();
    }
}
