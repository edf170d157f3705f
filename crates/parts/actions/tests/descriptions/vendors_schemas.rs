//! However a vendor's schema is written, a right call stays possible, and what is sound in it still holds.

use proptest::prelude::*;

use super::*;

#[test]
fn old_and_faulty_keywords_leave_a_right_value_possible() {
    for (schema, right, wrong) in [
        ("{ type: string, nullable: true, enum: [a] }", json!(null), json!("b")),
        ("{ $ref: '#/s/schemas/Base', nullable: true }", json!(null), json!(1)),
        ("{ $ref: '#/s/schemas/Base', type: string }", json!({}), json!("a")),
        ("{ type: String, enum: [1, 2] }", json!("1"), json!("3")),
        ("{ type: array, enum: [a, b], items: { type: string } }", json!(["a"]), json!([1])),
        ("{ type: object, oneOf: [{ type: string }, { type: array }] }", json!("a"), json!(1)),
        ("{ type: string, format: int-or-string }", json!(8080), json!(true)),
        ("{ type: string, x-kubernetes-int-or-string: true }", json!(8080), json!(1.5)),
        (
            "{ properties: { a: { type: string } }, additionalProperties: { type: object } }",
            json!({ "@type": "t" }),
            json!({ "a": 1 }),
        ),
        ("{ additionalProperties: { type: object, required: [b] } }", json!({ "a": { "b": 1 } }), json!({ "a": 1 })),
        ("{ $ref: '#/s/schemas/Labels' }", json!({ "a": "a" }), json!({ "a": 1 })),
        (
            "{ allOf: [{ $ref: '#/s/schemas/Labels' }, { properties: { a: { type: integer } } }] }",
            json!({ "a": 1 }),
            json!({ "id": "1" }),
        ),
        ("{ type: int64, minimum: 0, exclusiveMinimum: true }", json!(1), json!(0)),
        ("{ type: integer, minimum: 9, maximum: 1, multipleOf: 0, required: true }", json!(5), json!("5")),
        ("{ type: string, format: date-time }", json!("2024-01-31"), json!(1)),
        ("{ maxLength: '3', minLength: 1.0, maxItems: -1 }", json!("abc"), json!("abcd")),
        ("{ type: string, pattern: '([a-z' }", json!("a"), json!(1)),
        ("{ type: string, pattern: '/^[a-z]+$/i' }", json!("A"), json!(1)),
        ("{ type: string, not: { pattern: '([a-z' } }", json!("a"), json!(1)),
        ("{ type: string, not: { type: text } }", json!("a"), json!(1)),
        ("{ not: { required: [a] } }", json!({}), json!({ "a": 1 })),
        ("{ oneOf: [{ type: number }, { type: integer }] }", json!(1), json!("a")),
        ("{ items: [{ type: string }], additionalItems: false }", json!(["a"]), json!(["a", "b"])),
        ("{ dependencies: { a: [b] } }", json!({ "a": 1, "b": 1 }), json!({ "a": 1 })),
        ("{ required: [id, a, a], properties: { id: { readOnly: true } } }", json!({ "a": 1 }), json!({ "id": 1 })),
        ("{ allOf: [{ $ref: '#/s/schemas/Base' }, { required: [id, a] }] }", json!({ "a": 1 }), json!({})),
        ("{ required: [a], additionalProperties: false }", json!({ "a": 1 }), json!({})),
        ("{ type: object, properties: { a: { $ref: '#/gone' } } }", json!({ "a": 1 }), json!(1)),
        ("{ $ref: '#/s/schemas/Base' }", json!({ "id": 1 }), json!({ "a": 1 })),
        ("{ $ref: '#/s/schemas/a~1b%20c' }", json!(true), json!(1)),
        (
            "{ allOf: [{ $ref: '#/s/schemas/Base' }], properties: { a: { type: string } }, additionalProperties: false }",
            json!({ "name": "n", "a": "a" }),
            json!({ "name": 1 }),
        ),
    ] {
        let description = with_body(&format!(
            "
    Body: {schema}
    a/b c: {{ type: boolean }}
    Labels: {{ properties: {{ id: {{ type: integer }} }}, additionalProperties: {{ type: string }} }}
    Base: {{ type: object, additionalProperties: false, properties: {{ id: {{ readOnly: true }}, name: {{ type: string }} }} }}"
        ));
        let shown = jsonschema::draft202012::new(&input_schema(&description)).unwrap();
        assert!(shown.is_valid(&json!({ "body": right })), "{schema}");
        assert_eq!(check_body(&description, right), Ok(()), "{schema}");
        assert!(check_body(&description, wrong).is_err(), "{schema}");
    }
}

#[test]
fn a_family_whose_base_lists_its_members_is_checked() {
    let description = with_body(
        "
    Body: { properties: { pet: { $ref: '#/s/schemas/Pet' } } }
    Pet: { required: [name], oneOf: [{ $ref: '#/s/schemas/Cat' }, { $ref: '#/s/schemas/Dog' }] }
    Cat: { allOf: [{ $ref: '#/s/schemas/Pet' }, { required: [lives] }] }
    Dog: { allOf: [{ $ref: '#/s/schemas/Pet' }, { required: [breed] }] }",
    );
    assert_eq!(check_body(&description, json!({ "pet": { "name": "Rex", "breed": "pug" } })), Ok(()));
    assert!(check_body(&description, json!({ "pet": { "breed": "pug" } })).unwrap_err().contains("`body.pet.name`"));
    assert!(check_body(&description, json!({ "pet": { "name": "Rex" } })).unwrap_err().contains("`body.pet.lives`"));
}

#[test]
fn a_long_chain_of_references_does_not_exhaust_the_stack() {
    let link = |index| {
        (format!("s{index}"), json!({ "type": "object", "allOf": [{ "$ref": format!("#/$defs/s{}", index + 1) }] }))
    };
    let chain: Value = (0..2_000).map(link).collect();
    let description = with_schema(json!({ "properties": { "a": { "$ref": "#/$defs/s0" } }, "$defs": chain }));
    input_schema(&description);
    assert_eq!(check(&description, json!({ "a": {} })), Ok(()));
    assert!(check(&description, json!({ "a": 1 })).is_err());
}

#[test]
fn two_tools_keep_their_own_definitions_of_one_name() {
    let schema = |kind| json!({ "properties": { "a": { "$ref": "#/definitions/A" } }, "definitions": { "A": { "type": kind } } });
    let description = Description::of_tools([tool("text", schema("string")), tool("count", schema("integer"))]);
    let args = json!({ "a": 1 });
    let takes_it =
        description.actions.iter().map(|action| description.check(action, args.as_object().unwrap()).is_ok());
    assert_eq!(takes_it.collect::<Vec<_>>(), [false, true]);
}

/// Keywords with values of every kind, right and wrong.
fn junk() -> impl Strategy<Value = Value> {
    let keyword = "type|enum|const|required|properties|patternProperties|additionalProperties|unevaluatedProperties|items|\
        additionalItems|prefixItems|contains|allOf|anyOf|oneOf|not|if|then|dependencies|dependentRequired|propertyNames|\
        pattern|format|minimum|exclusiveMinimum|multipleOf|minLength|nullable|description|default|examples|\
        \\$ref|\\$id|\\$schema|\\$defs|a|\\(";
    let word = "object|string|array|null|file|binary|a|\\(|#|#/properties/a|#/\\$defs/a|#/allOf/0|http://far\\.test/a";
    let leaf = prop_oneof![
        word.prop_map(Value::from),
        any::<bool>().prop_map(Value::from),
        (-1..3).prop_map(Value::from),
        Just(Value::Null)
    ];
    let object = move |inner| prop::collection::vec((keyword, inner), 0..5).prop_map(Value::from_iter);
    object(leaf.prop_recursive(4, 40, 4, move |inner| {
        prop_oneof![1 => prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from), 3 => object(inner)]
    }).boxed())
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn any_junk_gives_a_valid_schema_that_agrees_with_the_check(schema in junk(), args in junk()) {
        let description = with_schema(schema);
        let shown = jsonschema::draft202012::new(&input_schema(&description)).unwrap();
        prop_assert_eq!(shown.is_valid(&args), check(&description, args.clone()).is_ok());
    }
}
