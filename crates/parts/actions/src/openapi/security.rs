//! The one credential that serves most of a description's operations.

use std::{
    cmp::Reverse,
    collections::{BTreeSet, HashMap},
};

use beeuni_manifest::{Auth, AuthType, KeyPlace};
use serde_json::Value;
use url::Url;

use super::{Version, operation::Operation};
use crate::document::{Document, items, members};

/// Among schemes that serve as many operations. OAuth is last, as it needs a client to be registered.
const EASIEST_FIRST: [AuthType; 4] = [AuthType::Bearer, AuthType::ApiKey, AuthType::Basic, AuthType::Oauth];

/// What the operations that can use one scheme need of it.
#[derive(Default)]
struct Demand<'d> {
    operations: usize,
    scopes: BTreeSet<&'d str>,
}

pub(super) fn choose<'d>(
    document: &'d Document<'d>,
    version: Version,
    operations: &[Operation<'d>],
    base_url: Option<&Url>,
) -> Option<Auth> {
    let root = &document.root;
    let own: Vec<_> =
        operations.iter().map(|operation| operation.node.field("security")).filter(|own| !own.is_null()).collect();
    let mut demands = HashMap::new();
    add_demands(root.field("security"), operations.len() - own.len(), &mut demands);
    own.iter().for_each(|requirements| add_demands(requirements, 1, &mut demands));
    // Many vendors declare a scheme and forget to say that it is needed.
    let says_nothing = own.is_empty() && root.get("security").is_none();

    let schemes = match version {
        Version::Swagger2 => root.entries_of("securityDefinitions"),
        _ => root.get("components")?.entries_of("securitySchemes"),
    };
    let usable = schemes.into_iter().filter_map(|(name, scheme)| {
        let demand = demands.remove(name).or(says_nothing.then(Demand::default))?;
        let auth = auth(name, document.follow(scheme).ok()?.value().ok()?, &demand, base_url)?;
        Some((Reverse(demand.operations), EASIEST_FIRST.iter().position(|kind| *kind == auth.kind), auth))
    });
    usable.min_by_key(|(served, ease, _)| (*served, *ease)).map(|(.., auth)| auth)
}

/// `requirements` are alternatives, of which an empty one means that no credential is needed.
fn add_demands<'d>(requirements: &'d Value, operations: usize, demands: &mut HashMap<&'d str, Demand<'d>>) {
    if operations == 0 || items(requirements).iter().any(|requirement| members(requirement).next().is_none()) {
        return;
    }
    let mut seen = BTreeSet::new();
    for (name, scopes) in items(requirements).iter().flat_map(members).filter(|(name, _)| seen.insert(*name)) {
        let demand = demands.entry(name).or_default();
        demand.operations += operations;
        demand.scopes.extend(items(scopes).iter().filter_map(Value::as_str));
    }
}

fn auth(name: &str, scheme: &Value, demand: &Demand<'_>, base_url: Option<&Url>) -> Option<Auth> {
    let word = |key: &str| scheme[key].as_str().unwrap_or_default().to_lowercase();
    let plain = |kind| Some(Auth { kind, ..Auth::default() });
    // Swagger 2.0 has no other way to ask for a bearer token.
    let is_bearer_key =
        word("name") == "authorization" && (name.to_lowercase() + &word("description")).contains("bearer");
    match (word("type").as_str(), word("scheme").as_str()) {
        ("basic", _) | ("http", "basic") => plain(AuthType::Basic),
        ("openidconnect", _) | ("http", "bearer") => plain(AuthType::Bearer),
        ("apikey", _) if is_bearer_key => plain(AuthType::Bearer),
        ("apikey", _) => {
            let place = match word("in").as_str() {
                "query" => KeyPlace::Query,
                "cookie" => KeyPlace::Cookie,
                _ => KeyPlace::Header,
            };
            let name = Some(scheme["name"].as_str()?.to_owned());
            Some(Auth { kind: AuthType::ApiKey, place: Some(place), name, ..Auth::default() })
        }
        // Any other flow ends in a token too, which a person can paste.
        ("oauth2", _) => oauth(scheme, demand, base_url).or(plain(AuthType::Bearer)),
        _ => None,
    }
}

/// The authorization code flow, or else client credentials, which have no page to sign in at.
fn oauth(scheme: &Value, demand: &Demand<'_>, base_url: Option<&Url>) -> Option<Auth> {
    let flows = &scheme["flows"];
    let flow = flows.get("authorizationCode").or(flows.get("clientCredentials")).unwrap_or(scheme);
    let is_for_machines = *flow == flows["clientCredentials"] || scheme["flow"] == "application";
    let address = |key: &str| {
        let written = flow[key].as_str().filter(|written| !written.is_empty())?;
        let url = Url::options().base_url(base_url).parse(written).ok()?;
        matches!(url.scheme(), "http" | "https").then(|| url.to_string())
    };
    Some(Auth {
        kind: AuthType::Oauth,
        authorization_url: if is_for_machines { None } else { Some(address("authorizationUrl")?) },
        token_url: Some(address("tokenUrl")?),
        // Slack marks the operations that need no scope with `none`, which it does not list as one.
        scopes: demand.scopes.iter().filter(|scope| **scope != "none").map(|scope| (*scope).to_owned()).collect(),
        ..Auth::default()
    })
}
