//! The files that pages load. Their folder is named after their content, so a browser keeps them for good.

use std::sync::LazyLock;

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use beeuni_api::Response;
use http::{HeaderValue, header};
use sha2::{Digest, Sha256};

use crate::respond;

macro_rules! assets {
    (styles: $($style:literal,)* scripts: $($script:literal,)*) => {
        &[
            ("app.css", "text/css; charset=utf-8", concat!($(include_str!(concat!("../assets/", $style))),*)),
            ("mark.svg", "image/svg+xml", include_str!("../assets/mark.svg")),
            $(($script, "text/javascript; charset=utf-8", include_str!(concat!("../assets/", $script)))),*
        ]
    };
}

/// Each one's name, type and content.
const ASSETS: &[(&str, &str, &str)] = assets! {
    styles:
    "base.css",
    "components.css",
    "audit.css",
    "conversation.css",
    "changes.css",
    "diff.css",
    "files-panel.css",
    "frame.css",
    "session.css",
    "sharing.css",
    "highlight.css",
    "markdown.css",
    "preview.css",
    "terminal.css",
    "repository.css",
    scripts:
    "app.js",
    "typed-text.js",
    "composer.js",
    "conversation.js",
    "outbox.js",
    "pane.js",
    "session.js",
    "sessions.js",
    "change.js",
    "changes-panel.js",
    "diff-comments.js",
    "diff-lines.js",
    "diff.js",
    "ask.js",
    "code-editor.js",
    "drafts.js",
    "file-search.js",
    "file-tree.js",
    "file-view.js",
    "files-panel.js",
    "line-endings.js",
    "sandbox-files.js",
    "uploads.js",
    "highlight.js",
    "languages.js",
    "page.js",
    "preview-panel.js",
    "terminal-input.js",
    "terminal-keys.js",
    "terminal-panel.js",
    "terminal-screen.js",
    "repository.js",
};

/// One for all, so that scripts can import each other by name.
static FOLDER: LazyLock<String> = LazyLock::new(|| {
    let hash = ASSETS.iter().fold(Sha256::new(), |hash, (.., content)| hash.chain_update(content)).finalize();
    format!("/assets/{}/", BASE64_URL_SAFE_NO_PAD.encode(&hash[..9]))
});

pub fn path(name: &str) -> String {
    format!("{}{name}", *FOLDER)
}

pub fn at(path: &str) -> Option<Response> {
    let name = path.strip_prefix(&*FOLDER)?;
    let (_, content_type, content) = ASSETS.iter().find(|(known, ..)| *known == name)?;
    let mut response = respond::typed(content_type, *content);
    let for_good = HeaderValue::from_static("public, max-age=31536000, immutable");
    response.headers_mut().insert(header::CACHE_CONTROL, for_good);
    Some(response)
}
