//! Arguments that miss the schema are refused, with the field and what it takes.

use super::*;

const ORDERS: &str = "openapi: 3.1.0
paths:
  /shops/{shop}/orders:
    post:
      parameters:
        - { name: shop, in: path, schema: { type: integer } }
        - { $ref: '#/components/parameters/limit' }
      requestBody: { content: { application/json: { schema: { $ref: '#/components/schemas/Order' } } } }
components:
  parameters:
    limit: { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 100 } }
  schemas:
    Order:
      type: object
      additionalProperties: false
      properties:
        id: { type: integer }
        state: { enum: [open, closed] }
        label: { type: string, pattern: '^[A-Za-z0-9+/=]{40,}$' }
        lines:
          type: array
          minItems: 1
          items: { type: object, required: [sku], properties: { sku: { type: string }, price: { multipleOf: 0.01 } } }
        payment:
          oneOf:
            - { type: object, required: [kind, number], properties: { kind: { const: card }, number: { type: string } } }
            - { type: object, required: [kind], properties: { kind: { const: cash } } }
            - { type: string }
        contact:
          properties: { mail: { type: string }, phone: { type: integer } }
          anyOf: [{ required: [mail] }, { required: [phone] }]";

#[test]
fn a_refusal_names_the_field_and_what_it_takes() {
    let orders = import(ORDERS);
    let body = |body| json!({ "shop": 1, "body": body });
    for (args, refusal) in [
        (json!({}), "`shop` is required, and takes an integer."),
        (json!({ "shop": "1" }), r#"`shop` takes an integer, not "1"."#),
        (json!({ "shop": null }), "`shop` takes an integer, not null."),
        (json!({ "shop": 1, "limit": 101 }), "`limit` takes an integer (at least 1, at most 100), not 101."),
        (
            body(json!({ "lines": [] })),
            r#"`body.lines` takes a list (at least 1 item), each item an object with "sku", not a list of 0."#,
        ),
        (json!({ "shop": 1, "limt": 1 }), "There is no argument `limt`. Did you mean `limit`?"),
        (json!({ "shop": 1, "state": "open" }), "There is no argument `state`. It goes inside `body`."),
        (json!({ "shop": 1, "zzz": 1 }), "There is no argument `zzz`. The known ones are `shop`, `limit`, `body`."),
        (body(json!("{}")), r#"`body` takes an object, not "{}"."#),
        (body(json!({ "lable": "" })), "There is no field `body.lable`. Did you mean `label`?"),
        (
            body(json!({ "state": "Open" })),
            r#"`body.state` takes one of "open", "closed", not "Open". Did you mean `open`?"#,
        ),
        (
            body(json!({ "lines": [{ "sku": 1 }, {}] })),
            "`body.lines[0].sku` takes a string, not 1. `body.lines[1].sku` is required, and takes a string.",
        ),
        (body(json!({ "payment": { "kind": "card" } })), "`body.payment.number` is required, and takes a string."),
        (
            body(json!({ "payment": 7 })),
            r#"`body.payment` takes an object with "kind", "number" or an object with "kind" or a string, not 7."#,
        ),
        (
            body(json!({ "contact": {} })),
            "`body.contact.mail` is required, and takes a string. \
             Or else: `body.contact.phone` is required, and takes an integer.",
        ),
    ] {
        assert_eq!(check(&orders, args).unwrap_err(), refusal);
    }
    let right =
        json!({ "shop": 1, "limit": null, "body": { "lines": [{ "sku": "a", "price": 19.99 }], "payment": "later" } });
    assert_eq!(check(&orders, right), Ok(()));
}

#[test]
fn an_attachment_goes_wherever_a_string_does() {
    let (orders, file) = (import(ORDERS), json!({ "$beeuni_attachment": "a" }));
    assert_eq!(check(&orders, json!({ "shop": 1, "body": { "label": file, "payment": file } })), Ok(()));
    assert_eq!(check(&orders, json!({ "shop": file })).unwrap_err(), "`shop` takes an integer, not an attachment.");
    assert!(check(&orders, json!({ "shop": 1, "body": { "label": "short" } })).is_err());
}

#[test]
fn a_number_is_sent_exactly_or_not_at_all() {
    let orders = import(ORDERS);
    let of = |args: &str| check(&orders, serde_json::from_str(args).unwrap());
    assert_eq!(of(r#"{"shop": 18446744073709551615, "body": {"id": -9223372036854775808}}"#), Ok(()));
    for rounded in ["18446744073709551617", "-9223372036854775809", "9007199254740993.0"] {
        let refusal = of(&format!(r#"{{"shop": 1, "body": {{"lines": [{{"any": {rounded}}}]}}}}"#)).unwrap_err();
        assert!(refusal.starts_with("`body.lines[0].any` is too large"), "{refusal}");
    }
    // In a path a string is the same on the wire, and in a body it is not.
    assert_eq!(of(r#"{"shop": "18446744073709551617"}"#), Ok(()));
    assert!(of(r#"{"shop": 1, "body": {"id": "18446744073709551617"}}"#).is_err());
}

#[test]
fn a_fault_deep_in_a_recursive_choice_is_found_without_trying_every_path() {
    let form =
        |op| json!({ "type": "object", "properties": { "op": { "const": op }, "of": { "$ref": "#/$defs/Term" } } });
    let term = json!({ "oneOf": [form("a"), form("b"), form("c"), form("d"), { "type": "integer" }] });
    let terms = with_schema(json!({ "properties": { "of": { "$ref": "#/$defs/Term" } }, "$defs": { "Term": term } }));
    let nested = |depth, leaf| (0..depth).fold(leaf, |inner, _| json!({ "of": inner, "op": "d" }));
    assert_eq!(check(&terms, nested(64, json!(1))), Ok(()));
    let refusal = check(&terms, nested(30, json!("x"))).unwrap_err();
    assert_eq!(refusal, format!(r#"`of{}` takes an object or an integer, not "x"."#, ".of".repeat(29)));
    assert!(check(&terms, nested(64, json!("x"))).unwrap_err().starts_with("Something within `of.of"));
    assert_eq!(check(&terms, nested(65, json!(1))).unwrap_err(), "`of` is nested more than 64 deep. Flatten it.");
}

#[test]
fn a_refusal_stays_short_however_much_is_wrong() {
    let lines = vec![json!("x".repeat(1_000)); 5_000];
    let refusal = check(&import(ORDERS), json!({ "shop": 1, "body": { "lines": lines } })).unwrap_err();
    assert!(refusal.len() < 2_000 && refusal.ends_with("There are more faults."), "{refusal}");
}
