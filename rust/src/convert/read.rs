//! A [`Value`], as a host's type.

use super::{Misfit, is_spelled};
use crate::Value;
use opportune_engine::NAME;
use opportune_lang::ir::SECOND;
use serde::de::value::{MapAccessDeserializer, SeqDeserializer};
use serde::de::{DeserializeSeed, Deserializer, Error as _, IntoDeserializer, MapAccess, Visitor};

#[derive(Clone, Copy)]
pub struct Reader<'a>(pub &'a Value);

/// Reads fields, and names the one that does not fit.
struct Fields<'a, I>(I, Option<(&'a str, &'a Value)>);

fn read_fields<'a, V: Visitor<'a>>(
    fields: impl Iterator<Item = (&'a str, &'a Value)>,
    visitor: V,
) -> Result<V::Value, Misfit> {
    MapAccessDeserializer::new(Fields(fields, None)).deserialize_any(visitor)
}

fn read_items<'a, V: Visitor<'a>>(items: impl Iterator<Item = &'a Value>, visitor: V) -> Result<V::Value, Misfit> {
    SeqDeserializer::new(items.map(Reader)).deserialize_any(visitor)
}

/// What an object or an event has besides its fields.
fn is_label(name: &str) -> bool {
    name == "concept" || name == NAME
}

impl<'a> Reader<'a> {
    /// A text, or the name of a declared object.
    fn name(self) -> Option<&'a str> {
        match self.0 {
            Value::Text(text) => Some(text),
            Value::Fields(fields) => Reader(&fields.iter().find(|(name, _)| name == NAME)?.1).name(),
            _ => None,
        }
    }
}

macro_rules! integers {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Misfit> {
            match *self.0 {
                Value::Number(whole) if whole.fract() == 0.0 && whole.abs() < 9e15 => visitor.visit_i64(whole as i64),
                _ => self.deserialize_any(visitor),
            }
        }
    )*};
}

impl<'a> Deserializer<'a> for Reader<'a> {
    type Error = Misfit;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Misfit> {
        match self.0 {
            Value::Null => visitor.visit_unit(),
            Value::Bool(truth) => visitor.visit_bool(*truth),
            Value::Int(int) => visitor.visit_i64(*int),
            Value::Number(number) => visitor.visit_f64(*number),
            Value::Time(time) => visitor.visit_f64(*time as f64 / SECOND as f64),
            Value::Text(text) => visitor.visit_borrowed_str(text),
            Value::List(items) => read_items(items.iter(), visitor),
            Value::Fields(fields) => read_fields(fields.iter().map(|(name, value)| (name.as_str(), value)), visitor),
        }
    }

    integers!(deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128);
    integers!(deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128);

    fn deserialize_string<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Misfit> {
        match self.name() {
            Some(name) => visitor.visit_borrowed_str(name),
            None => self.deserialize_any(visitor),
        }
    }

    fn deserialize_enum<V: Visitor<'a>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, Misfit> {
        match self.name() {
            Some(name) => visitor.visit_enum(name.into_deserializer()),
            None => self.deserialize_any(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Misfit> {
        if *self.0 == Value::Null { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    /// `()` stands for no arguments.
    fn deserialize_unit<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Misfit> {
        match self.0 {
            Value::List(items) if items.is_empty() => visitor.visit_unit(),
            Value::Fields(fields) if fields.iter().all(|(name, _)| is_label(name)) => visitor.visit_unit(),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(self, _: &str, visitor: V) -> Result<V::Value, Misfit> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_tuple<V: Visitor<'a>>(self, _: usize, visitor: V) -> Result<V::Value, Misfit> {
        let Value::Fields(fields) = self.0 else { return self.deserialize_any(visitor) };
        read_items(fields.iter().filter(|(name, _)| !is_label(name)).map(|(_, value)| value), visitor)
    }

    fn deserialize_tuple_struct<V: Visitor<'a>>(self, _: &str, length: usize, visitor: V) -> Result<V::Value, Misfit> {
        self.deserialize_tuple(length, visitor)
    }

    fn deserialize_struct<V: Visitor<'a>>(
        self,
        name: &str,
        wanted: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Misfit> {
        match (self.0, self.0.seconds()) {
            (Value::Fields(fields), _) => {
                let spelled = fields.iter().filter_map(|(name, value)| {
                    let own =
                        wanted.iter().find(|own| **own == name).or(wanted.iter().find(|own| is_spelled(name, own)));
                    own.copied().or((!is_label(name)).then_some(name)).map(|name| (name, value))
                });
                read_fields(spelled, visitor)
            }
            (_, Some(..0)) if name == "Duration" => Err(Misfit::custom("a `Duration` cannot be negative")),
            (_, Some(time)) if name == "Duration" => {
                SeqDeserializer::new([time / SECOND, time % SECOND * 1_000].into_iter()).deserialize_any(visitor)
            }
            _ => self.deserialize_any(visitor),
        }
    }

    serde::forward_to_deserialize_any! {
        <W: Visitor<'a>>
        bool f32 f64 char str bytes byte_buf unit_struct seq map identifier ignored_any
    }
}

impl<'a> IntoDeserializer<'a, Misfit> for Reader<'a> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'a, I: Iterator<Item = (&'a str, &'a Value)>> MapAccess<'a> for Fields<'a, I> {
    type Error = Misfit;

    fn next_key_seed<K: DeserializeSeed<'a>>(&mut self, seed: K) -> Result<Option<K::Value>, Misfit> {
        self.1 = self.0.next();
        self.1.map(|(name, _)| seed.deserialize(name.into_deserializer())).transpose()
    }

    fn next_value_seed<V: DeserializeSeed<'a>>(&mut self, seed: V) -> Result<V::Value, Misfit> {
        let (name, value) = self.1.ok_or_else(|| Misfit::custom("a field has no name"))?;
        seed.deserialize(Reader(value)).map_err(|problem| Misfit::custom(format!("the field `{name}`: {problem}")))
    }
}
