//! Mounts the web app, which is a client of the API like any other.

use std::sync::Arc;

use beeuni_api::{Raw, server::ServePage};
use beeuni_core::{Channel, Core, PublicCall, Result, Routes};
use beeuni_web::WebApp;

struct Web {
    app: WebApp,
    core: Arc<Core>,
}

pub fn mount(routes: &mut Routes, core: &Arc<Core>) -> Result<()> {
    routes
        .of(&Arc::new(Web { app: WebApp::new(&core.public_url, core.sites.origin("*"))?, core: core.clone() }))
        .add_public(serve_page);
    Ok(())
}

async fn serve_page(web: Arc<Web>, PublicCall { request, .. }: PublicCall<ServePage>) -> Result<Raw> {
    Ok(Raw(web.app.serve(web.core.client(Channel::of(&request)), request).await))
}
