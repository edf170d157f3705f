//! The database's schema. A migration that has been released never changes: add another.

use beeuni_db::Migration;

macro_rules! migrations {
    ($($name:literal),* $(,)?) => {
        &[$(Migration { name: $name, script: include_str!(concat!("../migrations/", $name, ".sql")) }),*]
    };
}

pub const MIGRATIONS: &[Migration] = migrations! {
    "0001_identity",
    "0002_projects",
    "0003_sessions",
    "0004_gateway",
    "0005_connectors",
    "0006_connector_accounts",
    "0007_approvals",
    "0008_embeddings",
    "0009_tokens_made_by_models",
    "0010_action_names",
    "0011_session_search",
    "0012_logins",
    "0012_changes",
    "0013_groups",
    "0014_roles",
    "0014_members_by_role",
    "0015_sharing",
    "0016_clients",
    "0017_sign_in",
    "0018_scim",
    "0019_invitations",
    "0020_audit",
};
