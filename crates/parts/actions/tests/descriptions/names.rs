//! Policies refer to actions by name, so a name has to stay with its action.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;

use super::*;

/// From each tool's own name to its action's.
fn naming<'n>(written: impl IntoIterator<Item = &'n str>) -> BTreeMap<String, String> {
    let description = Description::of_tools(written.into_iter().map(|name| tool(name, Value::Null)));
    let entry = |action: Action| match action.binding {
        Binding::Tool(written) => (written, action.name),
        other => panic!("{other:?}"),
    };
    description.actions.into_iter().map(entry).collect()
}

#[test]
fn a_name_is_in_snake_case() {
    for (written, name) in [
        ("repos/list-for-org", "repos_list_for_org"),
        ("chat.postMessage", "chat_post_message"),
        ("listCoreV1NamespacedPod", "list_core_v1_namespaced_pod"),
        ("GMAIL_SEND_EMAIL", "gmail_send_email"),
        ("getHTTPStatus", "get_http_status"),
        ("*", "action"),
    ] {
        assert_eq!(naming([written])[written], name);
    }
}

#[test]
fn operations_with_one_id_are_told_apart_by_what_they_call() {
    let (get, put) = ("/a: { get: { operationId: run } }", "/b: { put: { operationId: run } }");
    let of = |first, second| import(format!("openapi: 3.0.0\npaths: {{ {first}, {second} }}"));
    // Pinned, as policies hold these names.
    assert_eq!(names(&of(get, put)), ["run_f302df", "run_843e62"]);
    assert_eq!(names(&of(put, get)), ["run_843e62", "run_f302df"]);
}

#[test]
fn a_tool_that_is_listed_twice_or_has_no_name_is_skipped() {
    let description =
        Description::of_tools(["get_user", "getUser", "get_user", ""].map(|name| tool(name, Value::Null)));
    assert!(names(&description)[0] == "get_user" && names(&description)[1].starts_with("get_user_"));
    assert_eq!((description.actions.len(), description.skipped.len()), (2, 2));
}

#[test]
fn an_operation_keeps_its_name_when_it_moves_and_when_its_rival_goes() {
    let mut earlier = Vec::new();
    for (paths, expected) in [
        ("/a: { get: { operationId: run } }", &["run"][..]),
        ("/b: { put: { operationId: run } }, /a: { get: { operationId: run } }", &["run_843e62", "run"]),
        ("/b: { put: { operationId: run } }, /v2/a: { get: { operationId: run } }", &["run_843e62", "run"]),
        ("/b: { put: { operationId: run } }", &["run_843e62"]),
    ] {
        let mut description = import(format!("openapi: 3.0.0\npaths: {{ {paths} }}"));
        description.keep_names(&earlier);
        assert_eq!(names(&description), expected, "{paths}");
        earlier = description.given_names();
    }
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn no_tool_that_is_added_changes_or_takes_a_name(
        written in prop::collection::vec("[abAB_]{1,3}", 1..30),
        added in prop::collection::vec("[abAB_]{1,3}", 1..30),
    ) {
        let of = |written: &[String]| Description::of_tools(written.iter().map(|name| tool(name, Value::Null)));
        let (first, mut later) = (of(&written), of(&[written, added].concat()));
        later.keep_names(&first.given_names());
        prop_assert_eq!(&names(&later)[..first.actions.len()], names(&first));
        prop_assert_eq!(BTreeSet::from_iter(names(&later)).len(), later.actions.len());
    }

    #[test]
    fn names_are_unique_whatever_the_order_and_whatever_else_is_added(
        written in prop::collection::btree_set("[abAB_.-]{1,3}", 1..30),
        other in "z[a-z]{0,3}",
    ) {
        let written: Vec<&str> = written.iter().map(String::as_str).collect();
        let named = naming(written.iter().copied());
        prop_assert_eq!(named.values().collect::<BTreeSet<_>>().len(), written.len());
        let mut later = naming([other.as_str()].into_iter().chain(written.iter().rev().copied()));
        later.remove(&other);
        prop_assert_eq!(later, named);
    }
}
