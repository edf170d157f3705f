//! Model providers, and the one path that model calls take.

mod address;
mod calls;
mod models;
mod providers;
mod upstream;

use std::sync::Arc;

use beeuni_core::{Core, Routes};
use beeuni_net::Egress;
pub use models::resolve;

struct Gateway {
    core: Arc<Core>,
    /// For the providers whose address the operator chose.
    unguarded: Egress,
}

pub fn mount(routes: &mut Routes, core: &Arc<Core>) {
    providers::mount(routes, core);
    models::mount(routes, core);
    calls::mount(routes, &Arc::new(Gateway { core: core.clone(), unguarded: Egress::unguarded() }));
}
