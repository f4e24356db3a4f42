//! Values. Each has one form, so two are equal exactly if their bits are.

use opportune_lang::ir::{Literal, Micros};
use serde::{Deserialize, Serialize};
use serde_repr::{Deserialize_repr, Serialize_repr};
use std::hash::{Hash, Hasher};

/// Kinds that differ only in their lowest bit are equal to each other.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize_repr, Deserialize_repr)]
#[repr(u8)]
pub enum Kind {
    Int = 0,
    /// A `number` with no fraction, held as an integer so that `1 == 1.0` in every index.
    Whole = 1,
    Real = 2,
    None = 4,
    Bool = 6,
    Time = 8,
    Text = 10,
    List = 12,
    Record = 14,
    Object = 16,
    /// A field that has not been given its value yet.
    Unset = 18,
}

#[derive(Debug, Clone, Copy, Eq, Serialize, Deserialize)]
pub struct Value {
    pub kind: Kind,
    pub bits: u64,
}

/// An object or an event: the position of its first cell on the blackboard.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Object(pub u32);

impl Value {
    pub const NONE: Self = Self { kind: Kind::None, bits: 0 };
    pub const UNSET: Self = Self { kind: Kind::Unset, bits: 0 };

    #[inline]
    pub fn int(int: i64) -> Self {
        Self { kind: Kind::Int, bits: int as u64 }
    }

    #[inline]
    pub fn number(number: f64) -> Self {
        let whole = number as i64;
        if whole as f64 == number && whole != i64::MAX {
            Self { kind: Kind::Whole, bits: whole as u64 }
        } else {
            Self { kind: Kind::Real, bits: number.to_bits() }
        }
    }

    #[inline]
    pub fn time(time: Micros) -> Self {
        Self { kind: Kind::Time, bits: time as u64 }
    }

    #[inline]
    pub fn widened(self) -> Self {
        if self.kind == Kind::Int { Self::number(self.as_number()) } else { self }
    }

    /// An `int`, a `time` or a `bool`.
    #[inline]
    pub fn as_int(self) -> i64 {
        self.bits as i64
    }

    #[inline]
    pub fn as_number(self) -> f64 {
        if self.kind == Kind::Real { f64::from_bits(self.bits) } else { self.as_int() as f64 }
    }

    #[inline]
    pub fn is_true(self) -> bool {
        self.bits != 0
    }

    #[inline]
    pub fn is_none(self) -> bool {
        self.kind == Kind::None
    }

    /// For a value that the checker knows to be an object.
    #[inline]
    pub fn as_object(self) -> Object {
        Object(self.bits as u32)
    }

    #[inline]
    pub fn object(self) -> Option<Object> {
        (self.kind == Kind::Object).then(|| self.as_object())
    }
}

impl PartialEq for Value {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.bits == other.bits && self.kind as u8 >> 1 == other.kind as u8 >> 1
    }
}

impl Hash for Value {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.bits);
    }
}

impl From<bool> for Value {
    #[inline]
    fn from(truth: bool) -> Self {
        Self { kind: Kind::Bool, bits: u64::from(truth) }
    }
}

impl From<Object> for Value {
    #[inline]
    fn from(object: Object) -> Self {
        Self { kind: Kind::Object, bits: u64::from(object.0) }
    }
}

impl From<Literal> for Value {
    fn from(literal: Literal) -> Self {
        match literal {
            Literal::None => Self::NONE,
            Literal::Bool(truth) => truth.into(),
            Literal::Int(int) => Self::int(int),
            Literal::Number(number) => Self::number(number),
            Literal::Time(time) => Self::time(time),
        }
    }
}
