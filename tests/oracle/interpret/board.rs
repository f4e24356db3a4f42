//! Values, objects and variables.

use super::{Open, Outcome};
use crate::model::{Name, Var};

/// An object's place on the board, which is also its place in the order of creation.
pub type ObjectId = usize;
pub type Stamp = u64;

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    None,
    Bool(bool),
    Num(f64),
    Text(Name),
    Object(ObjectId),
    List(Vec<Value>),
    /// A possible action, as a modifier sees it.
    Action(Fields),
}

impl Value {
    pub fn number(&self) -> Outcome<f64> {
        match self {
            Value::Num(number) => Ok(*number),
            _ => Err(Open::INVALID),
        }
    }

    pub fn object(&self) -> Outcome<ObjectId> {
        match self {
            Value::Object(id) => Ok(*id),
            _ => Err(Open::INVALID),
        }
    }

    pub fn printed(&self) -> Outcome<String> {
        match self {
            Value::None => Ok("none".into()),
            Value::Bool(value) => Ok(value.to_string()),
            // Adding zero turns -0 into 0.
            Value::Num(number) => Ok((number + 0.0).to_string()),
            Value::Text(text) => Ok(text.to_string()),
            _ => Err(Open::INVALID),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Table<K, V>(pub Vec<(K, V)>);

impl<K, V> Default for Table<K, V> {
    fn default() -> Self {
        Table(Vec::new())
    }
}

impl<K: PartialEq, V> Table<K, V> {
    pub fn get(&self, key: K) -> Option<&V> {
        self.0.iter().find(|(known, _)| *known == key).map(|(_, value)| value)
    }

    pub fn set(&mut self, key: K, value: V) {
        match self.0.iter_mut().find(|(known, _)| *known == key) {
            Some((_, slot)) => *slot = value,
            None => self.0.push((key, value)),
        }
    }
}

pub type Env = Table<Var, Value>;
pub type Fields = Table<Name, Value>;

/// An object or an event. A removed object stays on the board, for those who still hold it.
#[derive(Clone, Default)]
pub struct Object {
    /// Its own class first.
    pub classes: Vec<Name>,
    pub fields: Fields,
    pub removed: bool,
    /// When it was created.
    pub stamp: Stamp,
    /// When each field last changed.
    pub changes: Table<Name, Stamp>,
}

impl Object {
    pub fn is(&self, class: Name) -> bool {
        self.classes.contains(&class)
    }

    pub fn changed_at(&self, field: Name) -> Stamp {
        self.changes.get(field).copied().unwrap_or(0)
    }
}
