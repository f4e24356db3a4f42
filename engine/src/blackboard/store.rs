//! Where objects and events live: rows of cells in one arena, each behind a header of two cells.

use crate::prefetch::{prefetch_all, prefetch_start};
use crate::value::{Kind, Object, Value};
use opportune_lang::ir::{ClassId, FieldId, Program};
use serde::{Deserialize, Serialize};

pub const HEADER: u32 = 2;
/// An index tells objects from buckets by the highest bit.
const MOST_CELLS: usize = 1 << 31;

/// A field, with its cell in every object that has it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Place {
    pub offset: u32,
    pub field: FieldId,
}

impl Place {
    pub fn of(program: &Program, field: FieldId) -> Self {
        Self { offset: program[field].offset, field }
    }
}

/// A value without its padding.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[repr(C, packed)]
struct Cell {
    bits: u64,
    kind: Kind,
}

#[derive(Debug, Clone, Copy)]
#[repr(u8)]
pub enum Flag {
    /// It is on the blackboard, and in the indexes.
    Live = 1,
    /// The open transaction has a record of it.
    Touched = 2,
    Marked = 4,
    Free = 8,
    /// A message that triggers nothing, and that no step has taken yet.
    Unheeded = 16,
}

/// The first header cell holds the class and where the change stamps are; the second the serial and the flags.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Store {
    cells: Vec<Cell>,
    /// For an object that was ever changed: the stamp of each field's last change.
    stamps: Vec<u64>,
    /// By number of fields.
    free: Vec<Vec<Object>>,
    /// The cells of all objects that are not free.
    used: usize,
}

impl Store {
    pub fn used(&self) -> usize {
        self.used
    }

    /// The declared objects, and where the next one may go.
    pub fn prefetch(&self) {
        prefetch_all(&self.cells[..self.cells.len().min(24)]);
        prefetch_start(&self.cells[self.cells.len()..]);
        prefetch_all(&self.free[..self.free.len().min(5)]);
        prefetch_start(&self.stamps);
    }

    /// What [`Self::prefetch`] has led to.
    pub fn prefetch_further(&self) {
        self.free
            .iter()
            .take(5)
            .filter_map(|free| free.last())
            .for_each(|next| prefetch_start(&self.cells[next.0 as usize..]));
    }

    /// A new object with its fields unset, or `None` if the arena is full.
    #[inline]
    pub fn allocate(&mut self, class: ClassId, size: u32, serial: u64) -> Option<Object> {
        let length = (HEADER + size) as usize;
        let unset = Cell { bits: 0, kind: Kind::Unset };
        let (object, stamps) = match self.free.get_mut(size as usize).and_then(Vec::pop) {
            Some(object) => {
                let stamps = self.stamps_at(object);
                self.cells[object.0 as usize..][..length].fill(unset);
                if let Some(first) = stamps.checked_sub(1) {
                    self.stamps[first..][..size as usize].fill(0);
                }
                (object, stamps)
            }
            None if self.cells.len() + length > MOST_CELLS => return None,
            None => {
                if self.cells.len() + length > self.cells.capacity() {
                    // Room that is not written to costs no memory, whereas each move touches fresh pages.
                    // That holds only for whole pages, so a small agent grows by less.
                    let spare = if self.cells.len() < 1 << 10 { 0 } else { (7 * self.cells.len()).min(1 << 24) };
                    self.cells.reserve(length + spare);
                }
                self.cells.resize(self.cells.len() + length, unset);
                (Object((self.cells.len() - length) as u32), 0)
            }
        };
        self.cells[object.0 as usize].bits = (stamps as u64) << 32 | u64::from(class.0);
        self.cells[object.0 as usize + 1].bits = serial << 8;
        self.used += length;
        Some(object)
    }

    #[inline]
    pub fn get(&self, object: Object, offset: u32) -> Value {
        let Cell { bits, kind } = self.cells[(object.0 + HEADER + offset) as usize];
        Value { kind, bits }
    }

    #[inline]
    pub fn put(&mut self, object: Object, offset: u32, Value { kind, bits }: Value) {
        self.cells[(object.0 + HEADER + offset) as usize] = Cell { bits, kind };
    }

    #[inline]
    pub fn class(&self, object: Object) -> ClassId {
        ClassId(self.cells[object.0 as usize].bits as u32)
    }

    /// The stamp of its creation.
    #[inline]
    pub fn serial(&self, object: Object) -> u64 {
        self.cells[object.0 as usize + 1].bits >> 8
    }

    pub fn set_serial(&mut self, object: Object, serial: u64) {
        let cell = &mut self.cells[object.0 as usize + 1];
        cell.bits = serial << 8 | (cell.bits & 0xff);
    }

    #[inline]
    pub fn is(&self, object: Object, flag: Flag) -> bool {
        self.cells[object.0 as usize + 1].bits & flag as u64 != 0
    }

    #[inline]
    pub fn set_flag(&mut self, object: Object, flag: Flag, on: bool) {
        let cell = &mut self.cells[object.0 as usize + 1];
        cell.bits = if on { cell.bits | flag as u64 } else { cell.bits & !(flag as u64) };
    }

    /// One more than the position of its stamps, or 0 if it has none.
    #[inline]
    fn stamps_at(&self, object: Object) -> usize {
        (self.cells[object.0 as usize].bits >> 32) as usize
    }

    /// The newest stamp among the object's creation and the changes to these fields.
    #[inline]
    pub fn stamp(&self, object: Object, places: &[Place]) -> u64 {
        let serial = self.serial(object);
        let Some(first) = self.stamps_at(object).checked_sub(1) else { return serial };
        places.iter().fold(serial, |newest, place| newest.max(self.stamps[first + place.offset as usize]))
    }

    pub fn stamp_change(&mut self, object: Object, size: u32, offset: u32, stamp: u64) {
        if self.stamps_at(object) == 0 {
            self.cells[object.0 as usize].bits |= (self.stamps.len() as u64 + 1) << 32;
            self.stamps.resize(self.stamps.len() + size as usize, 0);
        }
        let first = self.stamps_at(object) - 1;
        self.stamps[first + offset as usize] = stamp;
    }

    /// The object after this one in the arena, free ones included; with `None`, the first.
    pub fn following(&self, object: Option<Object>, program: &Program) -> Option<Object> {
        let next = object.map_or(0, |object| object.0 + HEADER + program[self.class(object)].size);
        ((next as usize) < self.cells.len()).then_some(Object(next))
    }

    pub fn release(&mut self, object: Object, size: u32) {
        if self.free.len() <= size as usize {
            self.free.resize(size as usize + 1, Vec::new());
        }
        self.free[size as usize].push(object);
        self.set_flag(object, Flag::Free, true);
        self.used -= (HEADER + size) as usize;
    }
}
