//! The schemas of actions' arguments: made sound on the way in, then shown to callers and checked against.
//!
//! One rule runs through all of it. Where a vendor's schema is faulty or unclear, the result takes more and never less,
//! since the service has the last word and a right call must stay possible.

mod check;
mod convert;
mod faults;
mod keywords;
mod nesting;
mod place;
mod takes;
mod trim;
mod validator;
mod whole;

use serde_json::{Value, value::RawValue};

pub use self::check::Validators;
pub(crate) use self::convert::{Converter, Dialect};

pub(crate) fn to_text(schema: &Value) -> Box<RawValue> {
    // Writing a `Value` cannot fail.
    serde_json::value::to_raw_value(schema).unwrap_or_default()
}
