//! A host's value, as a [`Value`].

use super::Misfit;
use crate::Value;
use opportune_lang::ir::SECOND;
use serde::Serialize;
use serde::ser::{self, Error as _, Impossible};

type Written = Result<Value, Misfit>;

pub struct Writer;

pub struct Items(Vec<Value>);

pub struct Fields {
    fields: Vec<(compact_str::CompactString, Value)>,
    is_duration: bool,
}

fn no_variant<T>(name: &str, variant: &str) -> Result<T, Misfit> {
    Err(Misfit::custom(format!("`{name}::{variant}` holds values; make its enum `#[serde(untagged)]`")))
}

macro_rules! integers {
    ($($method:ident $ty:ty),*) => {$(
        fn $method(self, int: $ty) -> Written {
            Ok(i64::try_from(i128::try_from(int).unwrap_or(i128::MAX)).map_or(Value::Number(int as f64), Value::Int))
        }
    )*};
}

impl ser::Serializer for Writer {
    type Ok = Value;
    type Error = Misfit;
    type SerializeSeq = Items;
    type SerializeTuple = Items;
    type SerializeTupleStruct = Items;
    type SerializeTupleVariant = Impossible<Value, Misfit>;
    type SerializeMap = Fields;
    type SerializeStruct = Fields;
    type SerializeStructVariant = Impossible<Value, Misfit>;

    integers!(serialize_i8 i8, serialize_i16 i16, serialize_i32 i32, serialize_i64 i64, serialize_i128 i128);
    integers!(serialize_u8 u8, serialize_u16 u16, serialize_u32 u32, serialize_u64 u64, serialize_u128 u128);

    fn serialize_bool(self, truth: bool) -> Written {
        Ok(Value::Bool(truth))
    }

    fn serialize_f32(self, number: f32) -> Written {
        self.serialize_f64(number.into())
    }

    fn serialize_f64(self, number: f64) -> Written {
        if number.is_finite() {
            Ok(Value::Number(number))
        } else {
            Err(Misfit::custom(format!("{number} is not a finite number")))
        }
    }

    fn serialize_char(self, character: char) -> Written {
        self.serialize_str(character.encode_utf8(&mut [0; 4]))
    }

    fn serialize_str(self, text: &str) -> Written {
        Ok(Value::Text(text.into()))
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Written {
        self.collect_seq(bytes)
    }

    fn serialize_none(self) -> Written {
        Ok(Value::Null)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Written {
        value.serialize(self)
    }

    fn serialize_unit(self) -> Written {
        Ok(Value::Null)
    }

    fn serialize_unit_struct(self, _: &str) -> Written {
        Ok(Value::Null)
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Written {
        self.serialize_str(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Written {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(self, name: &str, _: u32, variant: &str, _: &T) -> Written {
        no_variant(name, variant)
    }

    fn serialize_seq(self, length: Option<usize>) -> Result<Items, Misfit> {
        Ok(Items(Vec::with_capacity(length.unwrap_or(0))))
    }

    fn serialize_tuple(self, length: usize) -> Result<Items, Misfit> {
        self.serialize_seq(Some(length))
    }

    fn serialize_tuple_struct(self, _: &str, length: usize) -> Result<Items, Misfit> {
        self.serialize_seq(Some(length))
    }

    fn serialize_tuple_variant(
        self,
        name: &str,
        _: u32,
        variant: &str,
        _: usize,
    ) -> Result<Impossible<Value, Misfit>, Misfit> {
        no_variant(name, variant)
    }

    fn serialize_map(self, length: Option<usize>) -> Result<Fields, Misfit> {
        self.serialize_struct("", length.unwrap_or(0))
    }

    fn serialize_struct(self, name: &str, length: usize) -> Result<Fields, Misfit> {
        Ok(Fields { fields: Vec::with_capacity(length), is_duration: name == "Duration" })
    }

    fn serialize_struct_variant(
        self,
        name: &str,
        _: u32,
        variant: &str,
        _: usize,
    ) -> Result<Impossible<Value, Misfit>, Misfit> {
        no_variant(name, variant)
    }
}

macro_rules! sequences {
    ($($sequence:ident $method:ident),*) => {$(
        impl ser::$sequence for Items {
            type Ok = Value;
            type Error = Misfit;

            fn $method<T: Serialize + ?Sized>(&mut self, item: &T) -> Result<(), Misfit> {
                item.serialize(Writer).map(|item| self.0.push(item))
            }

            fn end(self) -> Written {
                Ok(Value::List(self.0.into()))
            }
        }
    )*};
}

sequences!(SerializeSeq serialize_element, SerializeTuple serialize_element, SerializeTupleStruct serialize_field);

impl ser::SerializeMap for Fields {
    type Ok = Value;
    type Error = Misfit;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), Misfit> {
        match key.serialize(Writer)? {
            Value::Text(name) => self.fields.push((name, Value::Null)),
            other => return Err(Misfit::custom(format!("a field's name must be a text, not {}", other.describe()))),
        }
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Misfit> {
        let (name, slot) = self.fields.last_mut().ok_or_else(|| Misfit::custom("a field has no name"))?;
        *slot = value.serialize(Writer).map_err(|problem| Misfit::custom(format!("the field `{name}`: {problem}")))?;
        Ok(())
    }

    fn end(self) -> Written {
        match &self.fields[..] {
            [(name, seconds), (_, Value::Int(nanos))] if self.is_duration && name == "secs" => {
                let time =
                    seconds.seconds().and_then(|time| time.checked_add((nanos + 500) / (1_000_000_000 / SECOND)));
                time.map(Value::Time).ok_or_else(|| Misfit::custom("this time is too long"))
            }
            _ => Ok(Value::Fields(self.fields.into())),
        }
    }
}

impl ser::SerializeStruct for Fields {
    type Ok = Value;
    type Error = Misfit;

    fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Result<(), Misfit> {
        ser::SerializeMap::serialize_entry(self, name, value)
    }

    fn end(self) -> Written {
        ser::SerializeMap::end(self)
    }
}
