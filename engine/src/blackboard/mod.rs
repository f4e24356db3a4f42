//! The blackboard: objects, listed by class and by the fields that conditions probe.

mod bucket;
mod index;
mod store;

pub use bucket::Bucket;
pub use index::{Found, Index, IndexShape, Key};
pub use store::{Flag, HEADER, Place, Store};

use crate::prefetch::prefetch_all;
use crate::value::{Object, Value};
use bucket::Member;
use opportune_lang::ir::{ClassId, Program};
use std::sync::Arc;

/// The live objects of one class, its subclasses included.
#[derive(Debug, Clone, Default)]
struct Table {
    extent: Bucket,
    indexes: Vec<usize>,
}

#[derive(Debug, Clone)]
pub struct Blackboard {
    pub store: Store,
    tables: Vec<Option<Box<Table>>>,
    /// By the number of their shape. Each is built by its first probe.
    indexes: Vec<Option<Index>>,
    /// Moves with every change, so that what was found earlier can be known to still hold.
    pub version: u64,
    empty: Bucket,
}

impl Blackboard {
    pub fn new(program: &Program) -> Self {
        let tables = vec![None; program.classes.len()];
        Self { store: Store::default(), tables, indexes: Vec::new(), version: 1, empty: Bucket::default() }
    }

    /// A blackboard with the live objects of a store that was saved.
    pub fn with_store(program: &Program, store: Store) -> Self {
        let objects =
            std::iter::successors(store.following(None, program), |object| store.following(Some(*object), program));
        let mut live: Vec<_> = objects
            .filter(|object| store.is(*object, Flag::Live))
            .map(|object| (store.serial(object), object))
            .collect();
        live.sort_unstable();
        let mut board = Self { store, ..Self::new(program) };
        live.into_iter().for_each(|(_, object)| board.list(program, object));
        board
    }

    #[inline]
    pub fn extent(&self, class: ClassId) -> &Bucket {
        self.tables[class.index()].as_ref().map_or(&self.empty, |table| &table.extent)
    }

    pub fn prefetch(&self) {
        self.store.prefetch();
        prefetch_all(&self.tables[..self.tables.len().min(24)]);
    }

    pub fn prefetch_further(&self) {
        self.tables.iter().take(24).flatten().for_each(|table| prefetch_all(&**table));
        self.store.prefetch_further();
    }

    #[inline]
    pub fn is_live(&self, object: Object) -> bool {
        self.store.is(object, Flag::Live)
    }

    /// Builds the index unless it exists.
    #[inline]
    pub fn ensure(&mut self, shape: &Arc<IndexShape>) -> &mut Index {
        if !matches!(self.indexes.get(shape.id), Some(Some(_))) {
            self.build(shape);
        }
        self.indexes[shape.id].as_mut().expect("it was just built")
    }

    #[cold]
    fn build(&mut self, shape: &Arc<IndexShape>) {
        let table = self.tables[shape.class.index()].get_or_insert_default();
        let mut index = Index::new(shape.clone());
        table.extent.iter().for_each(|member| index.insert(member.object, &self.store));
        table.indexes.push(shape.id);
        self.indexes.resize(self.indexes.len().max(shape.id + 1), None);
        self.indexes[shape.id] = Some(index);
    }

    /// An index that [`Self::ensure`] has built.
    #[inline]
    pub fn index(&self, id: usize) -> &Index {
        self.indexes[id].as_ref().expect("an index is built before it is read")
    }

    #[inline(always)]
    pub fn find(&mut self, shape: &Arc<IndexShape>, key: &[Value]) -> Found {
        loop {
            match self.indexes.get(shape.id) {
                Some(Some(index)) => return index.find(key, &self.store),
                _ => self.build(shape),
            }
        }
    }

    /// The built indexes on exactly this class.
    pub fn indexes_on(&self, class: ClassId) -> impl Iterator<Item = &Index> {
        self.tables[class.index()].iter().flat_map(|table| &table.indexes).map(|&id| self.index(id))
    }

    /// Calls `change` for each built index that holds the object.
    #[inline]
    fn each_index(&mut self, program: &Program, object: Object, mut change: impl FnMut(&mut Index, &Store)) {
        for class in &program[self.store.class(object)].lineage {
            for &id in self.tables[class.index()].iter().flat_map(|table| &table.indexes) {
                if let Some(index) = &mut self.indexes[id] {
                    change(index, &self.store);
                }
            }
        }
    }

    pub fn list(&mut self, program: &Program, object: Object) {
        let member = Member { serial: self.store.serial(object), object };
        for class in &program[self.store.class(object)].lineage {
            self.tables[class.index()].get_or_insert_default().extent.insert(member);
        }
        self.each_index(program, object, |index, store| index.insert(object, store));
        self.store.set_flag(object, Flag::Live, true);
        self.version += 1;
    }

    /// Takes a live object off the blackboard. It stays readable.
    pub fn unlist(&mut self, program: &Program, object: Object) {
        let serial = self.store.serial(object);
        for class in &program[self.store.class(object)].lineage {
            self.tables[class.index()].get_or_insert_default().extent.remove(serial);
        }
        self.each_index(program, object, |index, store| index.remove(object, store));
        self.store.set_flag(object, Flag::Live, false);
        self.version += 1;
    }

    /// Sets a field of a live object.
    pub fn update(&mut self, program: &Program, object: Object, offset: u32, value: Value) {
        let covers = |index: &Index| index.shape.places.iter().any(|place| place.offset == offset);
        let mut indexed = false;
        self.each_index(program, object, |index, store| {
            if covers(index) {
                index.remove(object, store);
                indexed = true;
            }
        });
        self.store.put(object, offset, value);
        if indexed {
            self.each_index(program, object, |index, store| {
                if covers(index) {
                    index.insert(object, store);
                }
            });
        }
        self.version += 1;
    }
}
