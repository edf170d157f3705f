//! The API behind a connector: `noop-api PORT FOLDER`. It serves the folder's files under /files, and does nothing else.

use anyhow::{Context, Result};
use axum::{Router, extract::Path, http::header::CONTENT_TYPE, routing::get, serve::ListenerExt};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let argument = |position| std::env::args().nth(position).context("usage: noop-api PORT FOLDER");
    let folder = std::path::PathBuf::from(argument(2)?);
    let file = move |Path(name): Path<String>| std::future::ready(std::fs::read(folder.join(name)).unwrap_or_default());
    let nothing = async |_: bytes::Bytes| ([(CONTENT_TYPE, "application/json")], r#"{"done":true}"#);
    let listener = tokio::net::TcpListener::bind(format!("127.0.0.1:{}", argument(1)?)).await?;
    let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
    Ok(axum::serve(listener, Router::new().route("/files/{name}", get(file)).fallback(nothing)).await?)
}
