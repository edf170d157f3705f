//! A file's bytes, or a folder as a zip archive, under its name. Pages also load a repository's images from here.

use beeuni_api::{browse::DownloadRepositoryArchive, files::EntryKind};
use http::{HeaderValue, header};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::spot::{Spot, extension_of, name_of};
use crate::{
    Result,
    respond::{header_value, typed},
    visit::Visit,
};

pub fn image_type(path: &str) -> Option<&'static str> {
    Some(match &*extension_of(path) {
        "png" => "image/png",
        "jpg" | "jpeg" => "image/jpeg",
        "gif" => "image/gif",
        "webp" => "image/webp",
        "avif" => "image/avif",
        "ico" => "image/x-icon",
        "svg" => "image/svg+xml",
        _ => return None,
    })
}

pub async fn send(visit: Visit) -> Result {
    let spot = Spot::of(&visit).await?;
    let entry = spot.entry(&visit, &spot.path, Some(u64::MAX)).await?;
    let mut name = Some(name_of(&spot.path)).filter(|name| !name.is_empty()).unwrap_or(&spot.project.name).to_owned();
    let download = if entry.kind == EntryKind::Folder {
        name += ".zip";
        let (project_id, path, r#ref) = (spot.project.project_id, Some(entry.path), Some(entry.commit));
        visit.call(DownloadRepositoryArchive { project_id, path, r#ref, format: None }).await?
    } else {
        visit.call(spot.download(&entry)).await?
    };

    let mut response = typed(image_type(&name).unwrap_or("application/octet-stream"), download.0);
    let disposition = format!("attachment; filename*=UTF-8''{}", utf8_percent_encode(&name, NON_ALPHANUMERIC));
    response.headers_mut().insert(header::CONTENT_DISPOSITION, header_value(&disposition)?);
    // An SVG can hold scripts. As an image it runs none, and it is never opened as a page of ours.
    let policy = HeaderValue::from_static("default-src 'none'; style-src 'unsafe-inline'; sandbox");
    response.headers_mut().insert(header::CONTENT_SECURITY_POLICY, policy);
    Ok(response)
}
