//! SCIM 2.0: an account's directory changes who is in that account and in its groups, and nothing beyond it.

mod discovery;
mod group_members;
mod groups;
mod people;
mod protocol;
mod query;
mod tokens;
mod users;
mod wire;

use std::sync::Arc;

use beeuni_api::scim;
use beeuni_core::{Core, PublicCall, Routes};

use self::query::Collection;

pub(crate) fn mount(routes: &mut Routes, core: &Arc<Core>) {
    tokens::mount(routes, core);
    macro_rules! serve {
        ($($operation:ident => $endpoint:expr,)+) => {$(
            routes.of(core).add_public(|core, call: PublicCall<scim::$operation>| {
                wire::serve(core, call.request, call.writer, $endpoint)
            });
        )+};
    }
    serve! {
        DescribeScim => discovery::describe,
        RefuseScim => discovery::refuse,
        SearchScim => query::search,
        ListScimUsers => |exchange| query::list(exchange, Collection::Users),
        GetScimUser => |exchange| query::get(exchange, Collection::Users),
        CreateScimUser => users::create,
        ReplaceScimUser => users::replace,
        PatchScimUser => users::patch,
        DeleteScimUser => users::delete,
        ListScimGroups => |exchange| query::list(exchange, Collection::Groups),
        GetScimGroup => |exchange| query::get(exchange, Collection::Groups),
        CreateScimGroup => groups::create,
        ReplaceScimGroup => groups::replace,
        PatchScimGroup => groups::patch,
        DeleteScimGroup => groups::delete,
    }
}
