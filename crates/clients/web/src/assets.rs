//! The files that pages load. Each is named after its content, so a browser keeps it for good.

use std::sync::LazyLock;

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use beeuni_api::Response;
use http::{HeaderValue, header};
use sha2::{Digest, Sha256};

use crate::respond;

pub static STYLES: LazyLock<Asset> = LazyLock::new(|| {
    let styles = concat!(
        include_str!("../assets/base.css"),
        include_str!("../assets/components.css"),
        include_str!("../assets/frame.css"),
    );
    Asset::new("app.css", "text/css; charset=utf-8", styles)
});
pub static SCRIPT: LazyLock<Asset> =
    LazyLock::new(|| Asset::new("app.js", "text/javascript; charset=utf-8", include_str!("../assets/app.js")));
pub static MARK: LazyLock<Asset> =
    LazyLock::new(|| Asset::new("mark.svg", "image/svg+xml", include_str!("../assets/mark.svg")));

pub struct Asset {
    pub path: String,
    content_type: &'static str,
    content: &'static str,
}

impl Asset {
    fn new(name: &str, content_type: &'static str, content: &'static str) -> Self {
        let hash = BASE64_URL_SAFE_NO_PAD.encode(&Sha256::digest(content)[..9]);
        Self { path: format!("/assets/{hash}/{name}"), content_type, content }
    }
}

pub fn at(path: &str) -> Option<Response> {
    let asset = [&STYLES, &SCRIPT, &MARK].into_iter().find(|asset| asset.path == path)?;
    let mut response = respond::typed(asset.content_type, asset.content);
    let for_good = HeaderValue::from_static("public, max-age=31536000, immutable");
    response.headers_mut().insert(header::CACHE_CONTROL, for_good);
    Some(response)
}
