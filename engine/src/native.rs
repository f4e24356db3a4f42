//! Native functions: declared in a program with `{ native }`, and supplied by its host.

use crate::datum::Datum;
use crate::executor::Machine;
use crate::value::{Kind, Value};
use foldhash::HashMap;
use opportune_lang::ir::SECOND;
use serde::de::value::{Error, MapDeserializer, SeqDeserializer};
use serde::de::{Deserializer, IntoDeserializer, Visitor};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

pub(crate) type Native = Arc<dyn Fn(Arguments) -> Result<Datum, String> + Send + Sync>;

/// The functions that a host supplies, by name. Each must give the same result for the same arguments.
#[derive(Clone, Default)]
pub struct Natives(HashMap<String, Native>);

impl Natives {
    /// The result is checked against the declared type. An `Err` is a run-time error at the call.
    pub fn bind<R: Serialize>(
        &mut self,
        name: &str,
        function: impl Fn(Arguments) -> Result<R, String> + Send + Sync + 'static,
    ) -> &mut Self {
        self.0.insert(name.into(), Arc::new(move |arguments| Datum::of(&function(arguments)?)));
        self
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Native> {
        self.0.get(name)
    }
}

/// The arguments of one call.
#[derive(Clone, Copy)]
pub struct Arguments<'a> {
    pub(crate) machine: &'a Machine,
    pub(crate) values: &'a [Value],
}

impl<'a> Arguments<'a> {
    /// All of them, as a tuple. Values read as they do in JSON, and a `&str` is not copied.
    pub fn read<T: Deserialize<'a>>(self) -> Result<T, String> {
        T::deserialize(self.reader())
            .map_err(|error| format!("its arguments are not those that the host expects: {error}"))
    }

    /// All of them, as a list.
    pub fn data(self) -> Result<Datum, String> {
        self.values.iter().map(|value| self.machine.datum(*value, false)).collect::<Result<_, _>>().map(Datum::List)
    }

    fn reader(self) -> SeqDeserializer<impl Iterator<Item = Reader<'a>>, Error> {
        SeqDeserializer::new(self.values.iter().map(move |value| Reader(self.machine, *value)))
    }
}

#[derive(Clone, Copy)]
struct Reader<'a>(&'a Machine, Value);

impl<'a> Deserializer<'a> for Reader<'a> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        let Reader(machine, value) = self;
        match value.kind {
            Kind::None | Kind::Unset => visitor.visit_unit(),
            Kind::Bool => visitor.visit_bool(value.is_true()),
            Kind::Int | Kind::Whole => visitor.visit_i64(value.as_int()),
            Kind::Real => visitor.visit_f64(value.as_number()),
            Kind::Time => visitor.visit_f64(value.as_number() / SECOND as f64),
            Kind::Text => visitor.visit_borrowed_str(machine.heap.text(value)),
            Kind::List => Arguments { machine, values: machine.heap.list(value) }.reader().deserialize_any(visitor),
            Kind::Record => {
                let fields =
                    machine.record(value).1.map(|(member, value)| (member.name.as_str(), Reader(machine, value)));
                MapDeserializer::new(fields).deserialize_any(visitor)
            }
            Kind::Object => match machine.identifying_key(value.as_object()) {
                Some(key) => Reader(machine, key).deserialize_any(visitor),
                None => visitor.visit_string(machine.show(value)),
            },
        }
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.1.is_none() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(self, _: &str, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    /// A text or a named object chooses among variants that hold nothing.
    fn deserialize_enum<V: Visitor<'a>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, Error> {
        visitor.visit_enum(String::deserialize(self)?.into_deserializer())
    }

    serde::forward_to_deserialize_any! {
        <W: Visitor<'a>>
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit unit_struct seq tuple
        tuple_struct map struct identifier ignored_any
    }
}

impl<'a> IntoDeserializer<'a> for Reader<'a> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
