//! The argument `select`: a selection set, which can reach nothing but the result of its own action.

use apollo_parser::{
    Parser, SyntaxKind,
    cst::{self, CstNode},
};
use beeuni_manifest::did_you_mean;

use super::{Service, advice, schema::Type};

const MAX_BYTES: usize = 32 << 10;
const MAX_DEPTH: usize = 32;

/// The selection in its braces, written anew from its tokens so that no server can read it in another way.
pub(super) fn parse(service: &Service, result: &Type, text: &str) -> Result<String, String> {
    if text.len() > MAX_BYTES {
        return Err(format!("`select` can be {} KiB long. Select fewer fields.", MAX_BYTES >> 10));
    }
    let source = if text.trim_start().starts_with('{') { text.to_owned() } else { format!("{{{text}\n}}") };
    let tree = Parser::new(&source).recursion_limit(MAX_DEPTH).parse();
    let invalid = |cause: &str| {
        let name = &result.name;
        format!("`select` {cause}. Give only fields of {name} in GraphQL's syntax, such as `a b {{ c }}`.")
    };
    match tree.errors().next() {
        Some(error) if error.is_limit() => return Err(invalid(&format!("nests more than {MAX_DEPTH} deep"))),
        Some(error) => return Err(invalid(&format!("is no selection set: {}", error.message()))),
        None => {}
    }
    let mut definitions = tree.document().definitions();
    let selection = match (definitions.next(), definitions.next()) {
        (Some(cst::Definition::OperationDefinition(operation)), None) => operation.selection_set(),
        _ => None,
    };
    let selection = selection.ok_or_else(|| invalid("goes on after its closing brace"))?;
    check(service, result, &selection)?;

    let tokens = selection.syntax().descendants_with_tokens().filter_map(|element| element.into_token());
    let is_ignored = |kind| matches!(kind, SyntaxKind::WHITESPACE | SyntaxKind::COMMENT | SyntaxKind::COMMA);
    let words = tokens.filter(|token| !is_ignored(token.kind())).map(|token| token.text().to_owned());
    Ok(words.collect::<Vec<_>>().join(" "))
}

fn check(service: &Service, parent: &Type, selection: &cst::SelectionSet) -> Result<(), String> {
    if service.holds_actions(parent) {
        return Err(format!(
            "`select` cannot enter {}, whose fields are actions of their own. Call those.",
            parent.name
        ));
    }
    for each in selection.selections() {
        match each {
            cst::Selection::Field(field) => check_field(service, parent, &field)?,
            cst::Selection::InlineFragment(fragment) => {
                let condition = fragment.type_condition().map(|on| text(on.named_type().and_then(|on| on.name())));
                let name = condition.as_deref().unwrap_or(&parent.name);
                let narrower = service.schema.types.get(name).ok_or_else(|| {
                    let hint = did_you_mean(name, parent.possible_types.iter().map(|possible| possible.name.as_str()));
                    format!("`select`: there is no type {name}.{hint} {}", advice::outline(service, parent))
                })?;
                fragment.selection_set().map_or(Ok(()), |inner| check(service, narrower, &inner))?;
            }
            cst::Selection::FragmentSpread(_) => {
                return Err("`select` has no named fragments. Write the fields in place: `... on Type { a }`.".into());
            }
        }
    }
    Ok(())
}

fn check_field(service: &Service, parent: &Type, selected: &cst::Field) -> Result<(), String> {
    let name = text(selected.name());
    let result = match parent.field(&name) {
        Some(field) => service.schema.composite(&field.result),
        None if name == "__typename" => None,
        None => {
            let hint = did_you_mean(&name, parent.fields().map(|field| field.name.as_str()));
            let outline = advice::outline(service, parent);
            return Err(format!("`select`: {} has no field `{name}`.{hint} {outline}", parent.name));
        }
    };
    match (result, selected.selection_set()) {
        (Some(result), Some(inner)) => check(service, result, &inner),
        (None, None) => Ok(()),
        (Some(result), None) => {
            Err(format!("`select`: `{name}` needs fields of its own, in braces. {}", advice::outline(service, result)))
        }
        (None, Some(_)) => Err(format!("`select`: `{name}` has no fields. Take out the braces after it.")),
    }
}

fn text(name: Option<cst::Name>) -> String {
    name.map(|name| name.text().to_string()).unwrap_or_default()
}
