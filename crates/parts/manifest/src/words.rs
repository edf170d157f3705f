//! Values that are one word from a few, such as a provider. Letter case does not matter in them.

use serde::{
    Deserialize, Deserializer, Serialize,
    de::{DeserializeOwned, Error},
};
use serde_json::Value;

use crate::{AuthType, Effect, Fallback, KeyPlace, Provider, Risk, Transport, fault::quoted};

fn parse<T: DeserializeOwned>(word: Option<&str>) -> Result<T, String> {
    let plain = word.map(|word| word.trim().to_lowercase().replace('-', "_"));
    T::deserialize(Value::from(plain)).map_err(|error| match (word, error.to_string().split_once(", expected ")) {
        (Some(word), Some((_, choices))) => format!("{} is not known here. Write {choices}.", quoted(word)),
        _ => "The value is missing. Write one.".into(),
    })
}

pub(crate) fn any_case<'de, D: Deserializer<'de>, T: DeserializeOwned>(deserializer: D) -> Result<T, D::Error> {
    parse(Option::<String>::deserialize(deserializer)?.as_deref()).map_err(D::Error::custom)
}

/// Lets unit enums be shown and typed as `beeuni.yaml` spells them.
macro_rules! as_written {
    ($($name:ty),*) => {$(
        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.serialize(formatter)
            }
        }

        impl std::str::FromStr for $name {
            type Err = String;

            fn from_str(word: &str) -> Result<Self, String> {
                parse(Some(word))
            }
        }
    )*};
}

as_written!(AuthType, Effect, Fallback, KeyPlace, Provider, Risk, Transport);
