//! Attachments: files that arguments refer to as `{"$beeuni_attachment": "<id>"}`.

use std::collections::{BTreeMap, BTreeSet};

use base64::{Engine, prelude::BASE64_STANDARD};
use bytes::Bytes;
use serde_json::{Map, Value};

/// The one key of a reference to an attachment.
pub const ATTACHMENT_KEY: &str = "$beeuni_attachment";

/// A few bytes of arguments can name one large file many times, so each mention counts.
const MAX_BYTES_IN_A_CALL: usize = 100 << 20;

#[derive(Clone, Debug)]
pub struct File {
    pub name: String,
    pub content_type: String,
    pub bytes: Bytes,
}

/// The attachments of one call, by id.
#[derive(Clone, Debug, Default)]
pub struct Files(pub BTreeMap<String, File>);

impl Files {
    /// The attachments that the arguments refer to, at any depth.
    pub fn ids_in(args: &Map<String, Value>) -> BTreeSet<&str> {
        mentions(args).into_iter().collect()
    }

    /// The arguments, with base64 in place of each reference.
    pub fn inline(&self, args: &Map<String, Value>) -> Result<Map<String, Value>, String> {
        self.check_size(args)?;
        self.inline_fields(args)
    }

    pub(crate) fn check_size(&self, args: &Map<String, Value>) -> Result<(), String> {
        let sizes = mentions(args).into_iter().map(|id| self.get(id).map(|file| file.bytes.len()));
        if sizes.sum::<Result<usize, _>>()? > MAX_BYTES_IN_A_CALL {
            let limit = MAX_BYTES_IN_A_CALL >> 20;
            return Err(format!("The attachments of one call can add up to {limit} MiB. Send them in several calls."));
        }
        Ok(())
    }

    /// The file that `value` refers to, if it is a reference.
    pub(crate) fn referred_to(&self, value: &Value) -> Result<Option<&File>, String> {
        attachment_id(value).map(|id| self.get(id)).transpose()
    }

    pub(crate) fn inline_value(&self, value: &Value) -> Result<Value, String> {
        if let Some(file) = self.referred_to(value)? {
            return Ok(BASE64_STANDARD.encode(&file.bytes).into());
        }
        match value {
            Value::Array(items) => items.iter().map(|item| self.inline_value(item)).collect(),
            Value::Object(fields) => self.inline_fields(fields).map(Value::Object),
            scalar => Ok(scalar.clone()),
        }
    }

    fn inline_fields(&self, fields: &Map<String, Value>) -> Result<Map<String, Value>, String> {
        fields.iter().map(|(name, value)| Ok((name.clone(), self.inline_value(value)?))).collect()
    }

    fn get(&self, id: &str) -> Result<&File, String> {
        self.0.get(id).ok_or_else(|| format!("There is no attachment `{id}`. Upload the file again."))
    }
}

pub(crate) fn attachment_id(value: &Value) -> Option<&str> {
    value.as_object().filter(|fields| fields.len() == 1)?.get(ATTACHMENT_KEY)?.as_str()
}

fn mentions(args: &Map<String, Value>) -> Vec<&str> {
    let (mut ids, mut unread) = (Vec::new(), Vec::from_iter(args.values()));
    while let Some(value) = unread.pop() {
        match (attachment_id(value), value) {
            (Some(id), _) => ids.push(id),
            (None, Value::Array(items)) => unread.extend(items),
            (None, Value::Object(fields)) => unread.extend(fields.values()),
            (None, _) => {}
        }
    }
    ids
}
