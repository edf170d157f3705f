//! Results: from either engine's rows to Rust values.

use std::vec::Drain;

use serde::{
    Deserializer,
    de::{
        DeserializeOwned, IntoDeserializer, Visitor,
        value::{MapDeserializer, SeqDeserializer},
    },
    forward_to_deserialize_any,
};

use crate::{Error, Result, Value};

/// A whole result: the cells of each row follow those of the row before.
pub struct Rows {
    pub(crate) columns: Vec<String>,
    pub(crate) cells: Vec<Value>,
}

impl Rows {
    pub(crate) fn len(&self) -> usize {
        self.cells.len().checked_div(self.columns.len()).unwrap_or(0)
    }

    pub(crate) fn cell(&self, row: usize, column: &str) -> Option<&Value> {
        let position = self.columns.iter().position(|name| name == column)?;
        self.cells.get(row * self.columns.len() + position)
    }

    pub(crate) fn decode<T: DeserializeOwned>(mut self) -> Result<Vec<T>> {
        let mut decoded = Vec::with_capacity(self.len());
        // From the end, so that taking a row's cells moves no others.
        for row in (0..self.len()).rev() {
            let cells = self.cells.drain(row * self.columns.len()..);
            decoded.push(T::deserialize(Row { columns: &self.columns, cells })?);
        }
        decoded.reverse();
        Ok(decoded)
    }
}

struct Row<'a> {
    columns: &'a [String],
    cells: Drain<'a, Value>,
}

impl Row<'_> {
    fn first(mut self) -> Value {
        self.cells.next().unwrap_or(Value::Null)
    }
}

macro_rules! from_first_column {
    ($($method:ident($($argument:ident: $type:ty),*))*) => {$(
        fn $method<V: Visitor<'de>>(self, $($argument: $type,)* visitor: V) -> Result<V::Value> {
            self.first().$method($($argument,)* visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for Row<'_> {
    type Error = Error;

    from_first_column!(
        deserialize_any() deserialize_bool() deserialize_option() deserialize_seq()
        deserialize_newtype_struct(name: &'static str)
        deserialize_enum(name: &'static str, variants: &'static [&'static str])
    );
    forward_to_deserialize_any!(
        i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct tuple_struct identifier
        ignored_any
    );

    fn is_human_readable(&self) -> bool {
        false
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value> {
        visitor.visit_seq(SeqDeserializer::new(self.cells))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_map(MapDeserializer::new(self.columns.iter().map(String::as_str).zip(self.cells)))
    }

    fn deserialize_struct<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value> {
        self.deserialize_map(visitor)
    }
}

impl IntoDeserializer<'_, Error> for Value {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'de> Deserializer<'de> for Value {
    type Error = Error;

    forward_to_deserialize_any!(
        i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct tuple tuple_struct
        identifier ignored_any
    );

    fn is_human_readable(&self) -> bool {
        false
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self {
            Self::Null => visitor.visit_none(),
            Self::Bool(flag) => visitor.visit_bool(flag),
            Self::Integer(number) => visitor.visit_i64(number),
            Self::Text(text) => visitor.visit_string(text),
            Self::Bytes(bytes) => visitor.visit_byte_buf(bytes),
        }
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self {
            Self::Integer(number) => visitor.visit_bool(number != 0),
            other => other.deserialize_any(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self == Self::Null { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value> {
        match self {
            Self::Text(variant) => visitor.visit_enum(variant.into_deserializer()),
            other => other.deserialize_any(visitor),
        }
    }

    // A list, map or struct in one column was stored as JSON.
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self {
            Self::Text(json) => serde_json::Deserializer::from_reader(json.as_bytes())
                .deserialize_any(visitor)
                .map_err(|error| Error::Conversion(error.to_string())),
            other => other.deserialize_any(visitor),
        }
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_seq(visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value> {
        self.deserialize_seq(visitor)
    }
}
