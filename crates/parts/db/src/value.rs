//! Arguments: from Rust values to what both engines can bind.

use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{DeserializeOwned, Error as _},
    ser::{Error as _, Impossible},
};

use crate::{Error, Result};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    Null,
    Bool(bool),
    Integer(i64),
    Text(String),
    Bytes(Vec<u8>),
}

impl Value {
    pub fn of<T: Serialize + ?Sized>(argument: &T) -> Result<Self> {
        argument.serialize(Scalar)
    }
}

/// Built by [`params!`](crate::params). A bad argument fails the statement that is given it.
pub struct Params(pub(crate) Result<Vec<Value>>);

impl Params {
    pub fn new<const N: usize>(arguments: [Result<Value>; N]) -> Self {
        let mut values = Vec::with_capacity(N);
        let bound = arguments.into_iter().try_for_each(|argument| argument.map(|value| values.push(value)));
        Self(bound.map(|()| values))
    }
}

/// Binds a `BLOB`. Read one back as `bytes::Bytes`.
pub struct Blob<'a>(pub &'a [u8]);

impl Serialize for Blob<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.0)
    }
}

/// Binds or reads a `TEXT` column that holds JSON.
#[derive(Clone, Debug)]
pub struct Json<T>(pub T);

impl<T: Serialize> Serialize for Json<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&serde_json::to_string(&self.0).map_err(S::Error::custom)?)
    }
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for Json<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        serde_json::from_str(&String::deserialize(deserializer)?).map(Self).map_err(D::Error::custom)
    }
}

struct Scalar;

type Compound = Impossible<Value, Error>;

fn not_a_scalar<T>() -> Result<T> {
    Err(Error::Conversion("an argument must be a scalar, or wrapped in Json or Blob".into()))
}

macro_rules! integers {
    ($($method:ident: $type:ty),*) => {$(
        fn $method(self, number: $type) -> Result<Value> {
            Ok(Value::Integer(number.into()))
        }
    )*};
}

macro_rules! compounds {
    ($($method:ident($($argument:ty),*)),*) => {$(
        fn $method(self, $(_: $argument),*) -> Result<Compound> {
            not_a_scalar()
        }
    )*};
}

impl Serializer for Scalar {
    type Ok = Value;
    type Error = Error;
    type SerializeSeq = Compound;
    type SerializeTuple = Compound;
    type SerializeTupleStruct = Compound;
    type SerializeTupleVariant = Compound;
    type SerializeMap = Compound;
    type SerializeStruct = Compound;
    type SerializeStructVariant = Compound;

    integers!(serialize_i8: i8, serialize_i16: i16, serialize_i32: i32, serialize_i64: i64);
    integers!(serialize_u8: u8, serialize_u16: u16, serialize_u32: u32);
    compounds!(
        serialize_seq(Option<usize>),
        serialize_tuple(usize),
        serialize_tuple_struct(&'static str, usize),
        serialize_tuple_variant(&'static str, u32, &'static str, usize),
        serialize_map(Option<usize>),
        serialize_struct(&'static str, usize),
        serialize_struct_variant(&'static str, u32, &'static str, usize)
    );

    // Times then bind as integers, not as text.
    fn is_human_readable(&self) -> bool {
        false
    }

    fn serialize_bool(self, flag: bool) -> Result<Value> {
        Ok(Value::Bool(flag))
    }

    fn serialize_u64(self, number: u64) -> Result<Value> {
        number.try_into().map(Value::Integer).map_err(|error| Error::Conversion(format!("{number}: {error}")))
    }

    fn serialize_f32(self, number: f32) -> Result<Value> {
        self.serialize_f64(number.into())
    }

    fn serialize_f64(self, number: f64) -> Result<Value> {
        Err(Error::Conversion(format!("{number} is inexact: store an integer of some small unit")))
    }

    fn serialize_char(self, character: char) -> Result<Value> {
        self.serialize_str(character.encode_utf8(&mut [0; 4]))
    }

    // PostgreSQL cannot store NUL, so neither engine is given it.
    fn serialize_str(self, text: &str) -> Result<Value> {
        if text.contains('\0') { Err(Error::NulInText) } else { Ok(Value::Text(text.to_owned())) }
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Result<Value> {
        Ok(Value::Bytes(bytes.to_vec()))
    }

    fn serialize_none(self) -> Result<Value> {
        Ok(Value::Null)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, inner: &T) -> Result<Value> {
        inner.serialize(self)
    }

    fn serialize_unit(self) -> Result<Value> {
        Ok(Value::Null)
    }

    fn serialize_unit_struct(self, _: &'static str) -> Result<Value> {
        Ok(Value::Null)
    }

    fn serialize_unit_variant(self, _: &'static str, _: u32, variant: &'static str) -> Result<Value> {
        self.serialize_str(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &'static str, inner: &T) -> Result<Value> {
        inner.serialize(self)
    }

    fn serialize_newtype_variant<T: ?Sized>(self, _: &'static str, _: u32, _: &'static str, _: &T) -> Result<Value> {
        not_a_scalar()
    }
}
