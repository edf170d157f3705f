//! Every page, with its forms. Each module has a template of the same name.

mod action;
mod agents;
mod approval;
mod audit;
mod audit_keeping;
mod catalogue;
mod change;
mod changes;
mod changes_panel;
mod connect;
mod connect_account;
mod connector;
mod connector_accounts;
mod connectors;
mod consent;
mod device;
mod directory;
pub mod error;
mod files_panel;
mod first_steps;
mod grants;
mod invitation;
mod invitations;
mod keys;
mod new_project;
mod oauth_client;
mod oauth_clients;
mod own_connector;
mod policy;
mod preview;
mod project;
mod project_settings;
mod projects;
mod providers;
mod repository;
mod reset_password;
mod review;
mod secrets;
mod security;
mod session;
mod setup;
mod share;
mod sign_in;
mod skills;
mod sso;
mod sso_sign_in;
mod team;
mod terminal;

use beeuni_api::{
    connections::CALLBACK_PATH,
    invitations::{INVITATION_PATH, RESET_PATH},
    logins::APPROVAL_PATH,
    oauth::CONSENT_PATH,
};

use crate::router::Page;

pub fn all() -> Vec<Page> {
    let mut pages = vec![
        Page::at("/", first_steps::home),
        Page::at("/setup", setup::show).action("", setup::complete),
        Page::at("/sign-in", sign_in::show).action("", sign_in::sign_in).action("code", sign_in::give_code),
        Page::at("/sso", sso_sign_in::ask_name).action("", sso_sign_in::find),
        Page::at("/sso/{name}", sso_sign_in::show).action("", sso_sign_in::start).action("link", sso_sign_in::start),
        Page::at("/sso/callback/{accountId}", sso_sign_in::call_back),
        Page::at("/sign-out", sign_in::show).action("", sign_in::sign_out),
        Page::at(INVITATION_PATH, invitation::show)
            .action("accept", invitation::accept)
            .action("sign-up", invitation::sign_up),
        Page::at(RESET_PATH, reset_password::show)
            .action("request", reset_password::request)
            .action("reset", reset_password::reset),
        Page::at(CONSENT_PATH, consent::show).action("approve", consent::approve).action("deny", consent::deny),
        Page::at(APPROVAL_PATH, device::show)
            .action("find", device::find)
            .action("approve", device::answer)
            .action("deny", device::answer),
        Page::at("/first-steps", first_steps::show),
        Page::at("/connect", connect::show),
        Page::at("/review", review::show).action("answer", review::answer),
        Page::at("/projects/{projectId}/changes", changes::show),
        change::at("/projects/{projectId}/changes/{number}"),
        change::at("/projects/{projectId}/changes/{number}/commits"),
        change::at("/projects/{projectId}/changes/{number}/files"),
        Page::at("/projects/{projectId}/sessions/{sessionId}/changes", changes_panel::show)
            .action("propose", changes_panel::propose),
        Page::at("/approvals/{approvalId}", approval::show)
            .action("approve", approval::approve)
            .action("always", approval::always_allow)
            .action("deny", approval::deny),
        Page::at("/projects", projects::show).action("restore", projects::restore),
        Page::at("/projects/new", new_project::show).action("create", new_project::create),
        Page::at("/projects/{projectId}", project::show)
            .action("start", project::start)
            .action("restore", project::restore),
        Page::at("/projects/{projectId}/sessions/{sessionId}", session::show)
            .action("", session::send)
            .action("interrupt", session::interrupt)
            .action("rename", session::rename)
            .action("share", share::share)
            .action("unshare", share::unshare)
            .action("share-project", share::set_for_project)
            .action("dismiss", share::dismiss)
            .action("fork", session::fork)
            .action("wake", session::wake)
            .action("stop", session::stop)
            .action("delete", session::delete),
        Page::at("/projects/{projectId}/sessions/{sessionId}/live", crate::conversation::live::follow),
        Page::at("/projects/{projectId}/sessions/{sessionId}/preview", preview::panel),
        Page::at("/previews/{sessionId}/{port}", preview::enter),
        Page::at("/projects/{projectId}/sessions/{sessionId}/terminal", terminal::show),
        Page::at("/projects/{projectId}/sessions/{sessionId}/terminal/{terminalId}", terminal::attach),
        Page::at("/projects/{projectId}/files", repository::files::show),
        Page::at("/projects/{projectId}/files/{*path}", repository::files::show),
        Page::at("/projects/{projectId}/download", repository::download::send),
        Page::at("/projects/{projectId}/search", repository::search::show),
        Page::at("/projects/{projectId}/edit", repository::edit::show)
            .action("save", repository::edit::save)
            .action("propose", repository::edit::save)
            .action("delete", repository::edit::delete),
        Page::at("/projects/{projectId}/history", repository::history::show),
        Page::at("/projects/{projectId}/commits/{commit}", repository::history::show_commit),
        Page::at("/projects/{projectId}/branches", repository::branches::show)
            .action("open", repository::branches::open_change)
            .action("push", repository::branches::push_upstream),
        Page::at("/projects/{projectId}/sessions/{sessionId}/files", files_panel::show)
            .action("preview", files_panel::preview),
        Page::at("/projects/{projectId}/catalogue", catalogue::show).action("add", catalogue::add),
        Page::at("/projects/{projectId}/catalogue/own", own_connector::show).action("add", own_connector::add),
        Page::at("/projects/{projectId}/connectors", connectors::show),
        Page::at("/projects/{projectId}/connectors/{connector}", connector::show)
            .action("sync", connector::sync)
            .action("remove", connector::remove)
            .action("edit-account", connector_accounts::edit)
            .action("remove-account", connector_accounts::remove),
        Page::at("/projects/{projectId}/connectors/{connector}/connect", connect_account::show)
            .action("", connect_account::connect)
            .action("reuse", connect_account::reuse),
        Page::at(CALLBACK_PATH, connect_account::call_back),
        Page::at("/projects/{projectId}/connectors/{connector}/connected", connect_account::show_done),
        Page::at("/projects/{projectId}/connectors/{connector}/oauth-client", oauth_client::show)
            .action("set", oauth_client::set)
            .action("remove", oauth_client::remove),
        Page::at("/projects/{projectId}/actions/{tool}", action::show).action("run", action::run),
        Page::at("/projects/{projectId}/policy", policy::show)
            .action("default", policy::set_default)
            .action("add", policy::add)
            .action("remove", policy::remove)
            .action("explain", policy::explain),
        Page::at("/projects/{projectId}/agents", agents::list),
        // No agent or skill can be given this name.
        Page::at("/projects/{projectId}/agents/+", agents::show_new).action("add", agents::add),
        Page::at("/projects/{projectId}/agents/{agent}", agents::show)
            .action("save", agents::save)
            .action("default", agents::make_default)
            .action("remove", agents::remove),
        Page::at("/projects/{projectId}/skills", skills::list),
        Page::at("/projects/{projectId}/skills/+", skills::show_new).action("add", skills::add),
        Page::at("/projects/{projectId}/skills/{skill}", skills::show),
        Page::at("/projects/{projectId}/grants", grants::show)
            .action("assign", grants::assign)
            .action("add", grants::assign)
            .action("revoke", grants::revoke)
            .action("reopen", grants::reopen),
        Page::at("/projects/{projectId}/secrets", secrets::show)
            .action("import", secrets::import)
            .action("set", secrets::set)
            .action("unset", secrets::unset),
        Page::at("/projects/{projectId}/settings", project_settings::show)
            .action("rename", project_settings::rename)
            .action("model", project_settings::set_model)
            .action("protect", project_settings::protect)
            .action("link", project_settings::link)
            .action("unlink", project_settings::unlink)
            .action("sync", project_settings::sync)
            .action("delete", project_settings::delete),
        Page::at("/settings/providers", providers::show)
            .action("add", providers::add)
            .action("test", providers::test)
            .action("default", providers::set_default)
            .action("remove", providers::remove),
        Page::at("/settings/directory", directory::show)
            .action("create", directory::create)
            .action("delete", directory::delete),
        Page::at("/settings/oauth-clients", oauth_clients::show)
            .action("create", oauth_clients::create)
            .action("rotate", oauth_clients::rotate)
            .action("delete", oauth_clients::delete),
        Page::at("/settings/sso", sso::show)
            .action("save", sso::save)
            .action("unlink", sso::unlink)
            .action("remove", sso::remove),
        Page::at("/settings/security", security::show)
            .action("password", security::change_password)
            .action("start", security::start_totp)
            .action("confirm", security::confirm_totp)
            .action("renew", security::renew_recovery_codes)
            .action("disable", security::disable_totp)
            .action("sign-out", security::sign_out)
            .action("sign-out-others", security::sign_out_others),
        Page::at("/settings/invitations", invitations::show)
            .action("invite", invitations::invite)
            .action("withdraw", invitations::withdraw),
        Page::at("/settings/audit", audit::show),
        Page::at("/settings/audit/export", audit::export),
        Page::at("/settings/audit/keeping", audit_keeping::show)
            .action("add", audit_keeping::add)
            .action("retry", audit_keeping::retry)
            .action("remove", audit_keeping::remove)
            .action("keep", audit_keeping::keep),
        Page::at("/settings/keys", keys::show)
            .action("create", keys::create)
            .action("delete", keys::delete)
            .action("revoke", keys::revoke_app),
    ];
    pages.extend(team::pages());
    pages
}
