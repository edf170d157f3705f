//! The two kinds of resource, and the attributes that are kept of each.

use beeuni_api::Problem;
use serde_json::{Value, json};

use super::{
    attribute::{Attribute, Path, Shape},
    fault,
};

pub struct ResourceType {
    pub name: &'static str,
    pub endpoint: &'static str,
    /// The whole resource, under its schema's URN. An extension is a part of it, under its own.
    pub(super) root: Attribute,
    extension: Option<&'static Attribute>,
}

const fn text(name: &'static str) -> Attribute {
    Attribute::new(name, Shape::Text)
}

const fn complex(name: &'static str, parts: &'static [Attribute]) -> Attribute {
    Attribute::new(name, Shape::Complex(parts))
}

const fn list(name: &'static str, parts: &'static [Attribute]) -> Attribute {
    Attribute { is_list: true, ..complex(name, parts) }
}

const fn required(attribute: Attribute) -> Attribute {
    Attribute { is_required: true, ..attribute }
}

const fn read_only(attribute: Attribute) -> Attribute {
    Attribute { is_read_only: true, ..attribute }
}

const fn exact(name: &'static str) -> Attribute {
    Attribute { is_case_exact: true, ..text(name) }
}

const fn unique(name: &'static str) -> Attribute {
    Attribute { is_unique: true, ..required(text(name)) }
}

const ID: Attribute = read_only(exact("id"));
const EXTERNAL_ID: Attribute = exact("externalId");
const META: Attribute = read_only(complex(
    "meta",
    &[
        text("resourceType"),
        Attribute::new("created", Shape::Time),
        Attribute::new("lastModified", Shape::Time),
        text("location"),
    ],
));
/// Every resource has these, so no schema lists them.
const COMMON: [&str; 3] = [ID.name, EXTERNAL_ID.name, META.name];

const PRIMARY: Attribute = Attribute::new("primary", Shape::Flag);
const USER_URL: Attribute = Attribute::new("$ref", Shape::Reference("User"));
const LABELLED: &[Attribute] = &[text("value"), text("display"), text("type"), PRIMARY];

pub const ENTERPRISE: Attribute = complex(
    "urn:ietf:params:scim:schemas:extension:enterprise:2.0:User",
    &[
        text("employeeNumber"),
        text("costCenter"),
        text("organization"),
        text("division"),
        text("department"),
        complex("manager", &[text("value"), USER_URL, text("displayName")]),
    ],
);

pub static USER: ResourceType = ResourceType {
    name: "User",
    endpoint: "/Users",
    root: complex(
        "urn:ietf:params:scim:schemas:core:2.0:User",
        &[
            ID,
            EXTERNAL_ID,
            META,
            unique("userName"),
            required(list("emails", &[required(text("value")), text("display"), text("type"), PRIMARY])),
            Attribute::new("active", Shape::Flag),
            complex(
                "name",
                &[
                    text("formatted"),
                    text("familyName"),
                    text("givenName"),
                    text("middleName"),
                    text("honorificPrefix"),
                    text("honorificSuffix"),
                ],
            ),
            text("displayName"),
            text("nickName"),
            Attribute::new("profileUrl", Shape::Reference("external")),
            text("title"),
            text("userType"),
            text("preferredLanguage"),
            text("locale"),
            text("timezone"),
            list("phoneNumbers", LABELLED),
            list("ims", LABELLED),
            list("photos", LABELLED),
            list("entitlements", LABELLED),
            list("roles", LABELLED),
            list(
                "addresses",
                &[
                    text("formatted"),
                    text("streetAddress"),
                    text("locality"),
                    text("region"),
                    text("postalCode"),
                    text("country"),
                    text("type"),
                    PRIMARY,
                ],
            ),
            ENTERPRISE,
        ],
    ),
    extension: Some(&ENTERPRISE),
};

pub static GROUP: ResourceType = ResourceType {
    name: "Group",
    endpoint: "/Groups",
    root: complex(
        "urn:ietf:params:scim:schemas:core:2.0:Group",
        &[
            ID,
            EXTERNAL_ID,
            META,
            unique("displayName"),
            list("members", &[text("value"), USER_URL, read_only(text("display"))]),
        ],
    ),
    extension: None,
};

/// What follows `urn:` in a path, if the path starts with it.
fn after<'a>(urn: &str, path: &'a str) -> Option<&'a str> {
    let (start, rest) = path.split_at_checked(urn.len())?;
    rest.strip_prefix(':').filter(|_| start.eq_ignore_ascii_case(urn))
}

impl ResourceType {
    pub fn urn(&self) -> &'static str {
        self.root.name
    }

    /// Reads `name.givenName`, with or without its schema's URN before it.
    pub(super) fn resolve(&self, path: &str) -> Option<Path> {
        let in_core = self.root.descend(after(self.urn(), path).unwrap_or(path));
        in_core.or_else(|| {
            let extension = self.extension?;
            if path.eq_ignore_ascii_case(extension.name) {
                return Some(vec![extension]);
            }
            Some([vec![extension], extension.descend(after(extension.name, path).unwrap_or(path))?].concat())
        })
    }

    /// What is stored of a resource that a directory sent, or changed. It has the attribute that names it.
    pub fn clean(&self, resource: &Value) -> Result<Value, Problem> {
        let cleaned = self.root.clean_one(resource)?;
        let is_blank = |name: &str| cleaned[name].as_str().is_none_or(|text| text.trim().is_empty());
        match self.root.parts().iter().find(|part| part.is_unique && is_blank(part.name)) {
            Some(missing) => {
                Err(fault("invalidValue", format!("A {} needs a `{}`. Send one.", self.name, missing.name)))
            }
            None => Ok(cleaned),
        }
    }

    /// Its entry in /ResourceTypes.
    pub fn description(&self) -> Value {
        let mut description =
            json!({ "id": self.name, "name": self.name, "endpoint": self.endpoint, "schema": self.urn() });
        if let Some(extension) = self.extension {
            description["schemaExtensions"] = json!([{ "schema": extension.name, "required": false }]);
        }
        description
    }

    /// Its entries in /Schemas.
    pub fn schemas(&self) -> Vec<Value> {
        let schema = |name: String, root: &Attribute| {
            let own = root.parts().iter().filter(|part| !COMMON.contains(&part.name) && !part.name.starts_with("urn:"));
            json!({ "id": root.name, "name": name, "attributes": own.map(Attribute::definition).collect::<Value>() })
        };
        let extension = self.extension.map(|extension| schema(format!("Enterprise{}", self.name), extension));
        [schema(self.name.into(), &self.root)].into_iter().chain(extension).collect()
    }
}
