//! Between the host's serde types and the engine's values.
//!
//! JSON would not do in between: it turns NaN into `null`, has no times, and sorts fields.

mod read;
mod write;

use crate::Value;
use crate::error::{Error, ErrorKind, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Why a value does not fit.
type Misfit = serde::de::value::Error;

fn misfit(problem: impl ToString) -> Error {
    Error::new(ErrorKind::Data, problem.to_string())
}

pub fn to_value(value: &(impl Serialize + ?Sized)) -> Result<Value> {
    value.serialize(write::Writer).map_err(misfit)
}

pub fn from_value<T: DeserializeOwned>(value: &Value) -> Result<T> {
    T::deserialize(read::Reader(value)).map_err(misfit)
}

/// An output event or the arguments of a call, as the engine reports them.
pub fn parse(json: &str) -> Result<Value> {
    serde_json::from_str(json).map_err(misfit)
}

/// Whether the host writes the program's `name` so. Its own names cannot have a `-`.
pub fn is_spelled(name: &str, written: &str) -> bool {
    name.len() == written.len() && name.bytes().zip(written.bytes()).all(|(a, b)| a == b || (a, b) == (b'-', b'_'))
}
