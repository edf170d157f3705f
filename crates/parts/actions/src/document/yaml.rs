//! Rewrites YAML as JSON text, event by event, without building a tree.

use std::{collections::HashMap, ops::Range};

use serde_json::Number;
use serde_saphyr::granit_parser::{Event, Options, Parser, ScalarKind, StrInput};

use super::{MAX_EXPANDED_BYTES, Node, too_large};

/// The first document of `yaml`. Its depth is bounded by the parser.
pub(super) fn to_json(yaml: &str) -> Result<String, String> {
    let mut options = Options::default();
    options.set_emit_comments(false);
    let mut writer = Writer {
        parser: Parser::new_from_str_with_options(yaml, options),
        json: Vec::with_capacity(yaml.len()),
        anchors: HashMap::new(),
        copied_bytes: 0,
        line: 0,
    };
    loop {
        match writer.next()? {
            Event::StreamEnd { .. } => return Ok("null".to_owned()),
            event if event.is_node() => break writer.node(event)?,
            _ => {}
        }
    }
    String::from_utf8(writer.json).map_err(|error| error.to_string())
}

struct Writer<'y> {
    parser: Parser<'y, StrInput<'y>>,
    json: Vec<u8>,
    anchors: HashMap<usize, Vec<u8>>,
    copied_bytes: usize,
    line: usize,
}

impl<'y> Writer<'y> {
    fn next(&mut self) -> Result<Event<'y>, String> {
        match self.parser.next_event() {
            Some(Ok((event, span))) => {
                self.line = span.start.line();
                Ok(event)
            }
            Some(Err(error)) => {
                self.line = error.marker().line();
                Err(self.fault(&error.info()))
            }
            None => Err(self.fault("it ends too soon")),
        }
    }

    fn fault(&self, cause: &str) -> String {
        format!("It is not valid YAML, at line {}: {cause}. Correct the description.", self.line)
    }

    fn node(&mut self, event: Event<'y>) -> Result<(), String> {
        let (start, anchor) = (self.json.len(), event.anchor_id());
        match event {
            Event::MappingStart { .. } => self.mapping()?,
            Event::SequenceStart { .. } => self.sequence()?,
            Event::Scalar { value, style, tag, .. } => {
                let is_text =
                    style.kind() != ScalarKind::Plain || tag.is_some_and(|tag| tag.is_yaml_core_schema_tag("str"));
                match literal(&value).filter(|_| !is_text) {
                    Some(literal) => self.json.extend(literal.as_bytes()),
                    None => self.string(&value)?,
                }
            }
            Event::Alias { anchor_id, .. } => {
                let copy = self.anchors.get(&anchor_id).ok_or_else(|| self.fault("an alias contains itself"))?;
                self.json.extend(copy);
                self.count_copy(start)?;
            }
            _ => return Err(self.fault("a value is missing")),
        }
        if let Some(anchor) = anchor {
            self.count_copy(start)?;
            self.anchors.insert(anchor, self.json[start..].to_vec());
        }
        Ok(())
    }

    fn count_copy(&mut self, start: usize) -> Result<(), String> {
        self.copied_bytes += self.json.len() - start;
        if self.copied_bytes > MAX_EXPANDED_BYTES { Err(too_large()) } else { Ok(()) }
    }

    fn string(&mut self, text: &str) -> Result<(), String> {
        serde_json::to_writer(&mut self.json, text).map_err(|error| error.to_string())
    }

    fn sequence(&mut self) -> Result<(), String> {
        self.json.push(b'[');
        loop {
            match self.next()? {
                Event::SequenceEnd { .. } => break,
                item => self.node(item)?,
            }
            self.json.push(b',');
        }
        self.close(b']');
        Ok(())
    }

    fn mapping(&mut self) -> Result<(), String> {
        self.json.push(b'{');
        let first = self.json.len();
        let mut merged = Vec::new();
        loop {
            let (key, start) = (self.next()?, self.json.len());
            let is_merge = key.scalar().is_some_and(|(key, style)| key == "<<" && style.kind() == ScalarKind::Plain);
            match key {
                Event::MappingEnd { .. } => break,
                key => self.key(key)?,
            }
            self.json.push(b':');
            let (value, value_start) = (self.next()?, self.json.len());
            self.node(value)?;
            if is_merge {
                merged.append(&mut self.members_to_merge(value_start..self.json.len())?);
                self.json.truncate(start);
            } else {
                self.json.push(b',');
            }
        }
        // Of two members with one key the later counts, so those that were merged go first.
        if !merged.is_empty() {
            self.json.splice(first..first, merged);
        }
        self.close(b'}');
        Ok(())
    }

    /// JSON's keys are strings, while YAML's can be anything, such as the status `200`.
    fn key(&mut self, key: Event<'y>) -> Result<(), String> {
        if let (Some((text, _)), None) = (key.scalar(), key.anchor_id()) {
            return self.string(text);
        }
        let start = self.json.len();
        self.node(key)?;
        match self.json[start] {
            b'"' => Ok(()),
            // An unquoted `{{placeholder}}` in an example makes such a key, which nothing reads.
            b'{' | b'[' => {
                self.json.truncate(start);
                self.string("")
            }
            _ => {
                let written = self.json.split_off(start);
                self.string(&String::from_utf8_lossy(&written))
            }
        }
    }

    /// The members of the mapping, or the list of mappings, that `<<` holds, each followed by a comma.
    fn members_to_merge(&self, held: Range<usize>) -> Result<Vec<u8>, String> {
        let held = Node::new(str::from_utf8(&self.json[held]).map_err(|error| error.to_string())?);
        let mappings = if held.is_list() { held.entries() } else { vec![("", &held)] };
        let mut merged = Vec::new();
        for (_, mapping) in mappings.into_iter().rev() {
            let members = mapping.json.strip_prefix('{').and_then(|rest| rest.strip_suffix('}'));
            let members = members.ok_or_else(|| self.fault("`<<` takes only mappings"))?;
            if !members.is_empty() {
                merged.extend(members.bytes().chain(*b","));
            }
        }
        Ok(merged)
    }

    fn close(&mut self, bracket: u8) {
        self.json.pop_if(|last| *last == b',');
        self.json.push(bracket);
    }
}

/// The JSON for an unquoted scalar that is no string. As in YAML 1.2, `no`, `on` and dates are strings.
fn literal(plain: &str) -> Option<&str> {
    match plain {
        "" | "~" | "null" | "Null" | "NULL" => Some("null"),
        "true" | "True" | "TRUE" => Some("true"),
        "false" | "False" | "FALSE" => Some("false"),
        _ => (plain.ends_with(|last: char| last.is_ascii_digit()) && plain.parse::<Number>().is_ok()).then_some(plain),
    }
}
