//! An effect in progress. It changes the blackboard in place, and keeps what it needs to undo or commit that.

use super::Machine;
use crate::blackboard::{Flag, Found, HEADER, Key, Place};
use crate::control_plan::Adoption;
use crate::error::{Fallible, fault};
use crate::matcher::Query;
use crate::value::{Kind, Object, Value};
use opportune_lang::Span;
use opportune_lang::ir::{ClassId, Micros};
use std::sync::Arc;

/// What an effect did, in order.
#[derive(Clone)]
pub enum Deed {
    Add(Object),
    /// The first change to an older object. Its earlier values start at `before` in [`Transaction::saved`].
    Touch {
        object: Object,
        stamp: u64,
        before: usize,
    },
    Emit {
        event: Object,
        after: Option<Micros>,
    },
    /// An event that another agent sent.
    Deliver(Object),
    Post(Box<crate::society::Letter>),
    Print(String),
    /// An object, as a line of JSON.
    Export(String),
    Lifetime(Box<Lifetime>),
    Start(Box<Adoption>),
    Halt,
}

/// The `lasting` and `until` of an `add`; the second with the variables that it sees.
#[derive(Clone)]
pub struct Lifetime {
    pub object: Object,
    pub lasting: Option<Micros>,
    pub until: Option<(Arc<Until>, Box<[Value]>)>,
}

pub struct Until {
    pub query: Query,
    pub slots: u32,
    pub span: Option<Span>,
    /// Its words and slots, by which a reloaded program finds it again.
    pub print: String,
}

#[derive(Clone, Default)]
pub struct Transaction {
    pub deeds: Vec<Deed>,
    pub saved: Vec<Value>,
}

/// Where a loop began. Nothing outside the machine can hold a text or list that is made later.
pub struct Nursery {
    first: usize,
    /// The heap's weight at which to look for garbage.
    threshold: usize,
}

const NURSERY_WEIGHT: usize = 1 << 19;

impl Machine {
    /// The value of a field that was not given.
    pub fn default(&mut self, class: ClassId, offset: u32) -> Fallible<Value> {
        let knowledge = self.knowledge.clone();
        let Some(Some((formula, span))) = knowledge.classes[class.index()].defaults.get(offset as usize) else {
            return Ok(Value::NONE);
        };
        if self.depth >= self.limits.depth {
            return fault(*span, "this default needs itself");
        }
        self.depth += 1;
        let value = opportune_lang::with_stack(|| formula.get(self, &[]));
        self.depth -= 1;
        value
    }

    /// A new object or event that is not on the blackboard, and has no serial yet.
    #[inline]
    pub fn create(&mut self, class: ClassId, offsets: &[u32], values: &[Value], span: Span) -> Fallible<Object> {
        let size = self.knowledge.program[class].size;
        let Some(object) = self.board.store.allocate(class, size, 0) else {
            return fault(span, "the blackboard is full");
        };
        offsets.iter().zip(values).for_each(|(offset, value)| self.board.store.put(object, *offset, *value));
        if offsets.len() < size as usize {
            self.fill_defaults(object, class, span)?;
        }
        Ok(object)
    }

    fn fill_defaults(&mut self, object: Object, class: ClassId, span: Span) -> Fallible<()> {
        let own = &self.knowledge.program[class];
        let is_unset = |m: &Self, offset| m.board.store.get(object, offset).kind == Kind::Unset;
        if let Some(missing) =
            own.members.iter().find(|m| m.is_required() && is_unset(self, self.knowledge.program[m.field].offset))
        {
            return fault(span, format!("a new `{}` needs a value for `{}`", own.name, missing.name));
        }
        for offset in 0..own.size {
            if is_unset(self, offset) {
                let value = self.default(class, offset)?;
                self.board.store.put(object, offset, value);
            }
        }
        if self.is_agent(object) { self.enrol(object, span) } else { Ok(()) }
    }

    pub fn litter(&mut self, object: Object) {
        self.litter += (HEADER + self.knowledge.program[self.board.store.class(object)].size) as usize;
    }

    /// Puts an object that [`Self::create`] made on the blackboard.
    #[inline]
    pub fn insert(&mut self, object: Object) {
        let serial = self.next_stamp();
        self.board.store.set_serial(object, serial);
        self.board.store.set_flag(object, Flag::Touched, true);
        self.board.list(&self.knowledge.program, object);
        self.transaction.deeds.push(Deed::Add(object));
    }

    /// The live object that has the key among these fields.
    pub fn find_by_key(&mut self, class: ClassId, offsets: &[u32], values: &[Value]) -> Fallible<Option<Object>> {
        let Some(shape) = &self.knowledge.classes[class.index()].key else { return Ok(None) };
        let given = |place: &Place| offsets.iter().position(|given| *given == place.offset).map(|given| values[given]);
        let (id, found) =
            match (&shape.places[..], shape.places.first().and_then(given), shape.places.get(1).and_then(given)) {
                ([_], Some(only), _) => (shape.id, self.board.find(shape, &[only])),
                ([_, _], Some(first), Some(second)) => (shape.id, self.board.find(shape, &[first, second])),
                _ => {
                    let shape = shape.clone();
                    let value = |place: &Place| given(place).map_or_else(|| self.default(class, place.offset), Ok);
                    let key: Key = shape.places.iter().map(value).collect::<Fallible<_>>()?;
                    (shape.id, self.board.find(&shape, &key))
                }
            };
        Ok(match found {
            Found::Nothing => None,
            Found::One(object) => Some(object),
            Found::Many(bucket) => self.board.index(id).bucket(bucket).first(),
        })
    }

    /// The live object that has the same key as one that is not on the blackboard yet.
    pub fn holder_of_key(&mut self, object: Object) -> Fallible<Option<Object>> {
        let (offsets, values): (Vec<u32>, Vec<Value>) = (0..).zip(self.fields_of(object)).unzip();
        self.find_by_key(self.board.store.class(object), &offsets, &values)
    }

    pub fn add(&mut self, class: ClassId, offsets: &[u32], values: &[Value], span: Span) -> Fallible<Object> {
        let Some(existing) = self.find_by_key(class, offsets, values)? else {
            let object = self.create(class, offsets, values, span)?;
            self.insert(object);
            return Ok(object);
        };
        let (program, own) = (&self.knowledge.program, self.board.store.class(existing));
        if own != class {
            let (holder, own, new) = (self.show(existing.into()), &program[own].name, &program[class].name);
            return fault(span, format!("this key belongs to `{holder}`, whose concept is `{own}` and not `{new}`"));
        }
        offsets.iter().zip(values).for_each(|(offset, value)| self.set(existing, *offset, *value));
        Ok(existing)
    }

    #[inline]
    fn touch(&mut self, object: Object) {
        if !self.board.store.is(object, Flag::Touched) {
            self.board.store.set_flag(object, Flag::Touched, true);
            let (stamp, before) = (self.next_stamp(), self.transaction.saved.len());
            let size = self.knowledge.program[self.board.store.class(object)].size;
            self.transaction.saved.extend((0..size).map(|offset| self.board.store.get(object, offset)));
            self.transaction.deeds.push(Deed::Touch { object, stamp, before });
        }
    }

    /// Sets a field of a live object.
    #[inline]
    pub fn set(&mut self, object: Object, offset: u32, value: Value) {
        if self.board.store.get(object, offset) != value {
            self.touch(object);
            self.board.update(&self.knowledge.program, object, offset, value);
        }
    }

    pub fn remove(&mut self, object: Object) {
        if self.board.is_live(object) {
            self.touch(object);
            self.board.unlist(&self.knowledge.program, object);
            self.litter(object);
        }
    }

    #[inline]
    pub fn emit(
        &mut self,
        class: ClassId,
        offsets: &[u32],
        values: &[Value],
        after: Option<Micros>,
        span: Span,
    ) -> Fallible<()> {
        let event = self.create(class, offsets, values, span)?;
        self.litter(event);
        self.send(event, after);
        Ok(())
    }

    #[inline]
    pub fn send(&mut self, event: Object, after: Option<Micros>) {
        let serial = self.next_stamp();
        self.board.store.set_serial(event, serial);
        self.transaction.deeds.push(Deed::Emit { event, after });
    }

    pub fn deliver(&mut self, event: Object) {
        let serial = self.next_stamp();
        self.board.store.set_serial(event, serial);
        self.transaction.deeds.push(Deed::Deliver(event));
    }

    pub fn undo(&mut self) {
        while let Some(deed) = self.transaction.deeds.pop() {
            let (Deed::Add(object) | Deed::Touch { object, .. }) = deed else { continue };
            let program = &self.knowledge.program;
            if self.board.is_live(object) {
                self.board.unlist(program, object);
            }
            self.board.store.set_flag(object, Flag::Touched, false);
            if let Deed::Touch { before, .. } = deed {
                (0..)
                    .zip(self.transaction.saved.drain(before..))
                    .for_each(|(offset, value)| self.board.store.put(object, offset, value));
                self.board.list(program, object);
            } else {
                self.litter(object);
            }
        }
    }

    pub(super) fn nursery(&self) -> Nursery {
        Nursery { first: self.heap.young_count(), threshold: self.heap.weight() + NURSERY_WEIGHT }
    }

    /// Between two rounds of a loop, frees the texts and lists that earlier rounds made and dropped.
    #[inline]
    pub(super) fn tidy(&mut self, nursery: &mut Nursery) {
        if self.heap.weight() > nursery.threshold {
            let mut roots = self.stacked_values();
            for deed in &self.transaction.deeds {
                match deed {
                    Deed::Add(object) | Deed::Touch { object, .. } | Deed::Emit { event: object, .. } => {
                        roots.extend(self.fields_of(*object))
                    }
                    Deed::Lifetime(lifetime) => roots.extend(lifetime.until.iter().flat_map(|(_, frame)| frame)),
                    Deed::Start(adoption) => roots.extend(&adoption.frame),
                    Deed::Deliver(_) | Deed::Post(_) | Deed::Print(_) | Deed::Export(_) | Deed::Halt => {}
                }
            }
            let work = roots.len() + 8 * (self.heap.young_count() - nursery.first);
            self.heap.sweep_young(nursery.first, roots);
            self.board.version += 1;
            nursery.threshold = self.heap.weight() + NURSERY_WEIGHT.max(2 * work);
        }
    }

    pub fn fields_of(&self, object: Object) -> impl Iterator<Item = Value> {
        let size = self.knowledge.program[self.board.store.class(object)].size;
        (0..size).map(move |offset| self.board.store.get(object, offset))
    }
}
