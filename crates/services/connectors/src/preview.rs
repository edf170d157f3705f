//! Makes long data short, and keeps its shape, so that a reader can tell what to `select`.

use std::fmt;

use beeuni_api::json;
use serde::{
    Deserializer,
    de::{MapAccess, SeqAccess, Visitor},
};
use serde_json::value::RawValue;

const MAX_DEPTH: usize = 16;
/// Kept free for brackets, and for the note of what was left out.
const MARGIN: usize = 48;
/// The least room in which a field is worth showing.
const FIELD_ROOM: usize = 2 * MARGIN;

/// The data with no white space, in at most `room` characters, and whether any of it was left out.
pub(crate) fn preview(data: &RawValue, room: usize) -> (Box<RawValue>, bool) {
    let compact: String = json::tokens(data.get()).collect();
    let fits = compact.chars().count() <= room;
    let shown = if fits { compact } else { shorten(&compact, room, MAX_DEPTH) };
    (RawValue::from_string(shown).unwrap_or_default(), !fits)
}

fn shorten(value: &str, room: usize, depth: usize) -> String {
    match value.as_bytes().first() {
        _ if value.len() <= room => value.into(),
        _ if depth == 0 || room < MARGIN => json::quote("…"),
        Some(b'[') => first_items(value, room - MARGIN, depth),
        Some(b'{') => every_field(value, room - MARGIN, depth),
        _ => start_of_text(&json::text(value), room - MARGIN),
    }
}

fn start_of_text(text: &str, mut room: usize) -> String {
    let no_room_for = |letter: char| {
        let width = match letter {
            '"' | '\\' | '\n' | '\t' | '\r' => 2,
            ..' ' => 6,
            _ => letter.len_utf8(),
        };
        room.checked_sub(width).map(|left| room = left).is_none()
    };
    let (start, rest) = text.split_at(text.find(no_room_for).unwrap_or(text.len()));
    json::quote(&format!("{start}… {} more characters", rest.chars().count()))
}

/// Whole items, and part of one only if it is the first.
fn first_items(list: &str, mut room: usize, depth: usize) -> String {
    let (items, count) = members(list, room / 2 + 1);
    let mut shown = Vec::new();
    for (_, item) in items {
        if item.len() >= room && !shown.is_empty() {
            break;
        }
        let item = shorten(item, room, depth - 1);
        room = room.saturating_sub(item.len() + 1);
        shown.push(item);
    }
    shown.extend((count > shown.len()).then(|| json::quote(&format!("… {} more items", count - shown.len()))));
    format!("[{}]", shown.join(","))
}

/// Short fields stay whole, since ids and cursors are among them. The long ones share the room that is left.
fn every_field(object: &str, mut room: usize, depth: usize) -> String {
    let (mut fields, count) = members(object, room / 4);
    let mut least = 0;
    let fitting = fields.iter().take_while(|(name, value)| {
        least += name.len() + value.len().min(FIELD_ROOM) + 2;
        least <= room
    });
    fields.truncate(fitting.count());
    room -= fields.iter().map(|(name, _)| name.len() + 2).sum::<usize>();

    let mut shortest_first: Vec<_> = (0..fields.len()).collect();
    shortest_first.sort_by_key(|at| fields[*at].1.len());
    let mut shown = vec![String::new(); fields.len()];
    for (done, at) in shortest_first.into_iter().enumerate() {
        let (name, value) = fields[at];
        let value = shorten(value, room / (fields.len() - done), depth - 1);
        room = room.saturating_sub(value.len());
        shown[at] = format!("{name}:{value}");
    }
    shown.extend((count > fields.len()).then(|| format!(r#""…":"{} more fields""#, count - fields.len())));
    format!("{{{}}}", shown.join(","))
}

/// The first names and values, as JSON, and how many there are. The items of a list have no names.
type Members<'a> = (Vec<(&'a str, &'a str)>, usize);

fn members(container: &str, most: usize) -> Members<'_> {
    struct First(usize);

    impl First {
        fn take<'a, E>(
            self,
            mut next: impl FnMut() -> Result<Option<(&'a str, &'a RawValue)>, E>,
        ) -> Result<Members<'a>, E> {
            let (mut kept, mut count) = (Vec::new(), 0);
            while let Some((name, value)) = next()? {
                count += 1;
                kept.extend((count <= self.0).then(|| (name, value.get())));
            }
            Ok((kept, count))
        }
    }

    impl<'a> Visitor<'a> for First {
        type Value = Members<'a>;

        fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
            formatter.write_str("a list or an object")
        }

        fn visit_seq<A: SeqAccess<'a>>(self, mut items: A) -> Result<Self::Value, A::Error> {
            self.take(|| Ok(items.next_element()?.map(|item| ("", item))))
        }

        fn visit_map<A: MapAccess<'a>>(self, mut fields: A) -> Result<Self::Value, A::Error> {
            self.take(|| Ok(fields.next_entry::<&RawValue, _>()?.map(|(name, value)| (name.get(), value))))
        }
    }

    serde_json::Deserializer::from_str(container).deserialize_any(First(most)).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};
    use serde_json::{Value, json, value::to_raw_value};

    use super::*;

    fn shown(data: &Value, room: usize) -> (Value, bool) {
        let (shown, is_truncated) = preview(&to_raw_value(data).unwrap(), room);
        assert!(shown.get().chars().count() <= room, "{} in {room}", shown.get().len());
        (serde_json::from_str(shown.get()).unwrap(), is_truncated)
    }

    #[test]
    fn a_cursor_after_a_long_list_is_kept() {
        let items: Vec<_> = (0..1000).map(|id| json!({ "id": id })).collect();
        let (page, is_truncated) = shown(&json!({ "items": items, "next": "abc" }), 170);
        assert_eq!((&page["items"][0], &page["next"], is_truncated), (&json!({ "id": 0 }), &json!("abc"), true));
        let items = page["items"].as_array().unwrap();
        assert_eq!(items[items.len() - 1], format!("… {} more items", 1001 - items.len()));
    }

    #[test]
    fn endless_nesting_is_cut_short() {
        let deep = RawValue::from_string(["[".repeat(100_000), "]".repeat(100_000)].concat()).unwrap();
        assert!(preview(&deep, 40_000).0.get().len() < 100);
    }

    fn any_json() -> impl Strategy<Value = Value> {
        let leaf = prop_oneof![any::<i64>().prop_map(Value::from), "[a\"\\\\\n\u{1}é🐝]{0,150}".prop_map(Value::from)];
        leaf.prop_recursive(4, 200, 12, |inner| {
            let fields = prop::collection::vec(("[a-z\"]{0,20}", inner.clone()), 0..12);
            prop_oneof![prop::collection::vec(inner, 0..12).prop_map(Value::from), fields.prop_map(Value::from_iter)]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Default::default() })]

        #[test]
        fn it_is_valid_fits_and_says_when_it_differs(data in any_json(), room in 100..3000_usize) {
            let (shown, is_truncated) = shown(&data, room);
            prop_assert!(!shown.is_null());
            prop_assert_eq!(is_truncated, shown != data);
        }
    }
}
