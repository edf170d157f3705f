//! An account's people, groups, roles and service accounts, and who has access to what.

mod access;
mod groups;
mod members;
mod roles;
mod service_accounts;

use crate::router::Page;

pub fn pages() -> Vec<Page> {
    let access = |path| Page::at(path, access::show).action("grant", access::grant).action("revoke", access::revoke);
    vec![
        access("/projects/{projectId}/access"),
        access("/settings/access"),
        Page::at("/settings/members", members::show)
            .action("add", members::add)
            .action("set-role", members::set_role)
            .action("remove", members::remove),
        Page::at("/settings/groups", groups::list).action("create", groups::create),
        Page::at("/settings/groups/{groupId}", groups::show)
            .action("add", groups::add)
            .action("remove", groups::remove)
            .action("rename", groups::rename)
            .action("delete", groups::delete),
        Page::at("/settings/roles", roles::list),
        // No role can be given this name.
        Page::at("/settings/roles/+", roles::show).action("save", roles::create),
        Page::at("/settings/roles/{role}", roles::show).action("save", roles::save).action("delete", roles::delete),
        Page::at("/settings/service-accounts", service_accounts::list).action("create", service_accounts::create),
        Page::at("/settings/service-accounts/{name}", service_accounts::show)
            .action("create", service_accounts::create_token)
            .action("revoke", service_accounts::revoke_token)
            .action("delete", service_accounts::delete),
    ]
}
