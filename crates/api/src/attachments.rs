//! Attachments: files that are staged for connector calls.

use base64::{
    Engine,
    prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD},
};

use crate::{
    AttachmentId, Client, Problem, ProjectId, SessionId, Timestamp, can,
    operation::{operation, types},
    sandbox::DownloadSandboxFile,
};

pub const MAX_ATTACHMENT_BYTES: usize = 25 << 20;

operation! {
    /// Upload a file of up to 25 MiB as an attachment for a connector's actions. Its `ref` goes in a call's `args`.
    /// It lasts 24 hours, and only its uploader can use it.
    UploadAttachment: POST "/v1/projects/{projectId}/connectors/{connector}/attachments",
    input: {
        project_id: ProjectId,
        connector: String,
        /// The name that the service sees.
        filename: String,
        content_base64: String,
        /// By default, what the name's ending suggests.
        content_type: Option<String>,
    },
    output: Attachment,
    requires: can::UseConnectors,
    credentials: Any,
    audit: "attachment.upload",
    max_body_bytes: MAX_ATTACHMENT_BYTES * 3 / 2,
}

types! {
    Attachment {
        /// Put it in `args`, where the file goes.
        #[serde(rename = "ref")]
        reference: Reference,
        #[serde(flatten)]
        file: AttachedFile,
        expires_at: Timestamp,
    }
    Reference {
        #[serde(rename = "$beeuni_attachment")]
        attachment_id: AttachmentId,
    }
    AttachedFile { attachment_id: AttachmentId, filename: String, content_type: String, bytes: u64, sha256: String }
}

pub fn too_large() -> Problem {
    let limit = MAX_ATTACHMENT_BYTES >> 20;
    Problem::too_large(format!("The file is over the limit of {limit} MiB for an attachment. Compress it or split it."))
}

/// A file of a session's sandbox, as `content_base64`.
pub async fn base64_of_sandbox_file(client: &Client, session_id: SessionId, path: String) -> Result<String, Problem> {
    match client.call(DownloadSandboxFile { session_id, path }).await?.0.bytes(MAX_ATTACHMENT_BYTES).await {
        Ok(content) => Ok(BASE64_STANDARD.encode(content)),
        Err(problem) if problem.code == too_large().code => Err(too_large()),
        Err(problem) => Err(problem),
    }
}

/// Reads base64 as programs write it: in lines or not, padded or not, in the usual alphabet or that for URLs.
pub fn decode_base64(text: String) -> Result<Vec<u8>, base64::DecodeError> {
    let mut text = text.into_bytes();
    text.retain_mut(|byte| {
        match byte {
            b'-' => *byte = b'+',
            b'_' => *byte = b'/',
            _ => {}
        }
        !byte.is_ascii_whitespace()
    });
    while text.pop_if(|byte| *byte == b'=').is_some() {}
    BASE64_STANDARD_NO_PAD.decode(text)
}
