//! Values as they come from outside, before they are checked against a type.

use compact_str::CompactString;
use opportune_lang::ir::{Micros, SECOND, Seconds};
use opportune_lang::syntax::literal::rounded;
use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};

#[derive(Debug, Clone, PartialEq)]
pub enum Datum {
    Null,
    Bool(bool),
    Int(i64),
    Number(f64),
    Time(Micros),
    Text(CompactString),
    List(Box<[Datum]>),
    Fields(Box<[(CompactString, Datum)]>),
}

impl Datum {
    /// The value as its JSON would read.
    pub fn of(value: &impl serde::Serialize) -> Result<Self, String> {
        serde_json::to_value(value).and_then(Self::deserialize).map_err(|error| error.to_string())
    }

    /// A number of seconds, as a time.
    pub fn seconds(&self) -> Option<Micros> {
        match self {
            Datum::Int(seconds) => seconds.checked_mul(SECOND),
            Datum::Number(seconds) => rounded(seconds * SECOND as f64),
            Datum::Time(time) => Some(*time),
            _ => None,
        }
    }

    /// For a message.
    pub fn describe(&self) -> String {
        match self {
            Datum::Null => "empty".into(),
            Datum::Bool(truth) => format!("`{truth}`"),
            Datum::Int(int) => format!("the number {int}"),
            Datum::Number(number) => format!("the number {number:?}"),
            Datum::Text(text) => {
                format!("the text {}", crate::trace::quoted(&text.chars().take(60).collect::<String>()))
            }
            Datum::Time(time) => format!("the time {}s", Seconds(*time)),
            Datum::List(_) => "a list".into(),
            Datum::Fields(_) => "a JSON object".into(),
        }
    }
}

impl serde::Serialize for Datum {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Datum::Null => serializer.serialize_unit(),
            Datum::Bool(truth) => serializer.serialize_bool(*truth),
            Datum::Int(int) => serializer.serialize_i64(*int),
            Datum::Number(number) => serializer.serialize_f64(*number),
            Datum::Time(time) if serializer.is_human_readable() => crate::trace::seconds(time, serializer),
            // Bytes are otherwise unused, and keep every digit.
            Datum::Time(time) => serializer.serialize_bytes(&time.to_le_bytes()),
            Datum::Text(text) => serializer.serialize_str(text),
            Datum::List(items) => serializer.collect_seq(items),
            Datum::Fields(fields) => serializer.collect_map(fields.iter().map(|(name, datum)| (name.as_str(), datum))),
        }
    }
}

impl<'de> Deserialize<'de> for Datum {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AnyDatum)
    }
}

struct AnyDatum;

impl<'de> Visitor<'de> for AnyDatum {
    type Value = Datum;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("a value")
    }

    fn visit_unit<E>(self) -> Result<Datum, E> {
        Ok(Datum::Null)
    }

    fn visit_bool<E>(self, truth: bool) -> Result<Datum, E> {
        Ok(Datum::Bool(truth))
    }

    fn visit_i64<E>(self, int: i64) -> Result<Datum, E> {
        Ok(Datum::Int(int))
    }

    fn visit_u64<E>(self, int: u64) -> Result<Datum, E> {
        Ok(i64::try_from(int).map_or(Datum::Number(int as f64), Datum::Int))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Datum, E> {
        Ok(Datum::Number(number))
    }

    fn visit_str<E>(self, text: &str) -> Result<Datum, E> {
        Ok(Datum::Text(text.into()))
    }

    fn visit_bytes<E: serde::de::Error>(self, bytes: &[u8]) -> Result<Datum, E> {
        bytes.try_into().map(|bytes| Datum::Time(Micros::from_le_bytes(bytes))).map_err(E::custom)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Datum, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose()).collect::<Result<_, _>>().map(Datum::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Datum, A::Error> {
        let entries = std::iter::from_fn(|| fields.next_entry::<String, Datum>().transpose());
        entries
            .map(|entry| entry.map(|(name, datum)| (name.into(), datum)))
            .collect::<Result<_, _>>()
            .map(Datum::Fields)
    }
}
