//! A look-up of a pattern's candidates: in an index, or else among all objects of its class.

use crate::blackboard::{Bucket, Found, IndexShape, Key};
use crate::dependency::Topic;
use crate::error::Fallible;
use crate::executor::{Machine, Operand};
use crate::value::Value;
use opportune_lang::ir::ClassId;
use std::sync::Arc;

pub enum Probe {
    Extent(ClassId),
    Index(Arc<IndexShape>, Box<[Operand]>),
}

impl Probe {
    #[inline(always)]
    pub(super) fn find(&self, m: &mut Machine) -> Fallible<Found> {
        match self {
            Probe::Extent(class) => {
                if m.reads.tracking && m.reads.classes[class.index()].read() {
                    m.reads.topics.push(Topic::extent(*class));
                }
                Ok(Found::Many(0))
            }
            Probe::Index(shape, operands) => match &operands[..] {
                [only] => only.get(m).map(|only| look_up(m, shape, &[only])),
                [first, second] => {
                    let key = [first.get(m)?, second.get(m)?];
                    Ok(look_up(m, shape, &key))
                }
                _ => look_up_long(m, shape, operands),
            },
        }
    }

    /// The bucket that [`Found::Many`] numbers.
    #[inline]
    pub(super) fn bucket<'a>(&self, m: &'a Machine, number: u32) -> &'a Bucket {
        match self {
            Probe::Extent(class) => m.board.extent(*class),
            Probe::Index(shape, _) => m.board.index(shape.id).bucket(number),
        }
    }

    #[inline(always)]
    pub(super) fn finds_any(&self, m: &mut Machine) -> Fallible<bool> {
        Ok(match (self.find(m)?, self) {
            (Found::Nothing, _) => false,
            (_, Probe::Extent(class)) => m.board.extent(*class).len() > 0,
            _ => true,
        })
    }

    #[inline(always)]
    pub fn count(&self, m: &mut Machine) -> Fallible<usize> {
        Ok(match self.find(m)? {
            Found::Nothing => 0,
            Found::One(_) => 1,
            Found::Many(number) => self.bucket(m, number).len(),
        })
    }
}

#[inline(always)]
fn look_up(m: &mut Machine, shape: &Arc<IndexShape>, key: &[Value]) -> Found {
    if m.reads.tracking {
        watch(m, shape, key);
    }
    m.board.find(shape, key)
}

#[inline(never)]
fn look_up_long(m: &mut Machine, shape: &Arc<IndexShape>, operands: &[Operand]) -> Fallible<Found> {
    let key: Key = operands.iter().map(|operand| operand.get(m)).collect::<Fallible<_>>()?;
    Ok(look_up(m, shape, &key))
}

#[inline(never)]
fn watch(m: &mut Machine, shape: &Arc<IndexShape>, key: &[Value]) {
    let reads = &mut m.reads;
    let volatile = shape
        .places
        .iter()
        .fold(reads.classes[shape.class.index()].read(), |any, place| any | reads.fields[place.field.index()].read());
    if volatile {
        let index = m.board.ensure(shape);
        index.watched = true;
        reads.topics.push(Topic::bucket(shape.id, m.heap.fingerprint(key)));
    }
}
